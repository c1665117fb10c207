//! The folder that one run writes to.

use std::path::{Path, PathBuf};

use super::claim::Claim;
use super::history::{History, Rows};
use super::layout::{CASE, CHECKPOINTS, HISTORY, SUMMARY};
use super::pruning::Pruner;
use super::rewind::{self, Earlier};
use super::samples::{self, Sampled, Samples};
use super::snapshot::Writer;
use super::{CellData, Identity, Occasion, Restart, Summary, atomic, checkpoint, surface};
use crate::case::Case;
use crate::error::Result;
use crate::fields::{Solution, Surface};
use crate::mesh::Mesh;
use crate::ranks::World;

/// An output folder, which no other run can take until this is dropped.
/// Its methods that return a `Result` are collective, and fail on every rank or on none.
pub struct Folder {
    world: World,
    root: PathBuf,
    /// It comes first, so that it has finished before the claim is given up.
    snapshots: Writer,
    /// Only the leader has a claim and a history.
    claim: Option<Claim>,
    history: Option<History>,
    pruner: Pruner,
    samples: Samples,
}

impl Folder {
    /// Takes the folder and writes `case.toml`. An earlier run's files are deleted with
    /// `overwrite`, and moved aside without. Other files are never touched.
    pub fn create(world: &World, path: &Path, overwrite: bool, case: &Case) -> Result<Self> {
        let claim = world.on_root(|| Claim::new(path, overwrite, case))?;
        Self::new(world, path, claim, case)
    }

    /// Takes the folder, and leaves in it what the run had written when it made the checkpoint.
    /// `columns` are the history's at that step, which gets a row if `keeps_row` or it has none.
    pub fn resume(
        world: &World,
        path: &Path,
        overwrite: bool,
        case: &Case,
        restart: &Restart,
        (columns, keeps_row): (&[(&str, f64)], bool),
    ) -> Result<Self> {
        let step = restart.run_state.step;
        let (mut earlier, rows_before) = (Earlier::default(), step + u64::from(keeps_row));
        let claim = world.on_root(|| {
            let claim;
            (claim, earlier) = rewind::take(path, overwrite, case, restart, rows_before)?;
            Ok(claim)
        })?;
        let mut folder = Self::new(world, path, claim, case)?;
        (folder.snapshots.series, folder.samples) = (earlier.series, earlier.samples);
        folder.history = world.on_root(|| {
            let mut history = History::create(path.join(HISTORY), columns, &earlier.rows)?;
            if keeps_row || earlier.rows.last_step().is_none() {
                history.append(step, columns)?;
            }
            Ok(history)
        })?;
        Ok(folder)
    }

    fn new(world: &World, path: &Path, claim: Option<Claim>, case: &Case) -> Result<Self> {
        world.on_root(|| atomic::write_text(&path.join(CASE), &case.filled_in))?;
        Ok(Self {
            world: world.clone(),
            root: path.to_owned(),
            claim,
            history: None,
            pruner: Pruner::default(),
            samples: Samples::default(),
            snapshots: Writer::new(case.output.layout),
        })
    }

    /// Where an earlier run's files went, which the user should be told.
    pub fn moved_aside(&self) -> Option<&Path> {
        self.claim.as_ref()?.moved_aside.as_deref()
    }

    /// The first row sets the columns, and later rows must have the same. A step gets one row.
    pub fn append_history(&mut self, step: u64, columns: &[(&str, f64)]) -> Result<()> {
        let append = || {
            let history = match &mut self.history {
                Some(history) => history,
                empty => {
                    let path = self.root.join(HISTORY);
                    empty.insert(History::create(path, columns, &Rows::default())?)
                }
            };
            history.append(step, columns)?;
            self.snapshots.check()
        };
        self.world.on_root(append).map(drop)
    }

    /// Has a further row of the last step take the place of the one that it has.
    pub fn outdate_history(&mut self) {
        if let Some(history) = &mut self.history {
            history.is_outdated = true;
        }
    }

    /// Adds a snapshot to the series, or replaces the last if the time is the same.
    pub fn write_snapshot(&mut self, mesh: &Mesh, time: f64, fields: &[CellData]) -> Result<()> {
        self.snapshots
            .add(&self.world, &self.root, mesh, time, fields)
    }

    /// They get the number of the snapshot that is to be written next, or that has this time.
    pub fn write_surfaces(&mut self, time: f64, surfaces: &[Surface]) -> Result<()> {
        if surfaces.is_empty() {
            return Ok(());
        }
        self.finish_snapshots()?;
        let number = self.snapshots.series.number_for(time);
        let write = |surface| surface::write_snapshot(&self.root, surface, number, time);
        self.world
            .on_root(|| surfaces.iter().try_for_each(write))
            .map(drop)
    }

    pub fn write_surface_tables(&self, surfaces: &[Surface]) -> Result<()> {
        let write = |surface| surface::write_table(&self.root, surface);
        self.world
            .on_root(|| surfaces.iter().try_for_each(write))
            .map(drop)
    }

    /// `number` is its place in the case, among those of its kind.
    pub fn write_sample(&mut self, number: usize, time: f64, sampled: &Sampled) -> Result<()> {
        self.finish_snapshots()?;
        let add = || self.samples.add(&self.root, number, time, sampled);
        self.world.on_root(add).map(drop)
    }

    pub fn write_profile(&self, fields: &[CellData]) -> Result<()> {
        let write = || samples::write_profile(&self.root, fields);
        self.world.on_root(write).map(drop)
    }

    /// Waits for a snapshot that is being written in the background.
    pub fn finish_snapshots(&mut self) -> Result<()> {
        self.world.agree(self.snapshots.finish())
    }

    /// A restart from it keeps the snapshots up to `snapshots_until`, so it fails unless they are there.
    pub fn write_checkpoint(
        &mut self,
        identity: &Identity,
        solution: &Solution,
        snapshots_until: f64,
        occasion: Occasion,
    ) -> Result<()> {
        self.finish_snapshots()?;
        self.world.on_root(|| self.sync_history())?;
        let step = solution.run_state.step;
        let path = self.root.join(CHECKPOINTS.name(step));
        checkpoint::write(
            &self.world,
            &path,
            identity,
            solution,
            snapshots_until,
            occasion,
        )?;
        self.pruner
            .note_written(step, occasion == Occasion::Periodic);
        Ok(())
    }

    /// See [`Pruner::prune`].
    pub fn prune_checkpoints(&mut self, newest: u64, kept: usize) -> Result<()> {
        let prune = || self.pruner.prune(&self.root, newest, kept);
        self.world.on_root(prune).map(drop)
    }

    /// Writes `summary.json`, adding the name of the last snapshot.
    pub fn write_summary(&mut self, summary: &Summary) -> Result<()> {
        let write = || {
            self.sync_history()?;
            let last = self.snapshots.series.names().next_back();
            summary.write(&self.root.join(SUMMARY), last.as_deref())
        };
        self.world.on_root(write).map(drop)
    }

    /// Keeps the history on disk from falling behind a file that says how far the run came.
    fn sync_history(&self) -> Result<()> {
        self.history.as_ref().map_or(Ok(()), History::sync)
    }
}
