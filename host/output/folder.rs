//! The folder that one run writes to.

use std::path::{Path, PathBuf};

use super::claim::Claim;
use super::history::History;
use super::layout::{CASE, CHECKPOINTS, HISTORY, SUMMARY};
use super::snapshot::Series;
use super::{CellData, Solution, Summary, atomic, checkpoint};
use crate::case::{Case, Gas};
use crate::error::Result;
use crate::mesh::Mesh;

/// An output folder, which no other run can take until this is dropped.
pub struct Folder {
    root: PathBuf,
    claim: Claim,
    history: Option<History>,
    series: Series,
}

impl Folder {
    /// Takes the folder and writes `case.toml`. An earlier run's files are deleted with
    /// `overwrite`, and moved aside without. Other files are never touched.
    pub fn create(path: &Path, overwrite: bool, case: &Case) -> Result<Self> {
        let claim = Claim::new(path, overwrite, case)?;
        atomic::write_text(&path.join(CASE), &case.filled_in)?;
        Ok(Self {
            root: path.to_owned(),
            claim,
            history: None,
            series: Series::default(),
        })
    }

    /// Where an earlier run's files went, which the user should be told.
    pub fn moved_aside(&self) -> Option<&Path> {
        self.claim.moved_aside.as_deref()
    }

    /// The first row sets the columns, and later rows must have the same.
    pub fn append_history(&mut self, step: u64, columns: &[(&str, f64)]) -> Result<()> {
        let history = match &mut self.history {
            Some(history) => history,
            empty => empty.insert(History::create(self.root.join(HISTORY), columns)?),
        };
        history.append(step, columns)
    }

    /// Adds a snapshot to the series, or replaces the last if the time is the same.
    pub fn write_snapshot(&mut self, mesh: &Mesh, time: f64, fields: &[CellData]) -> Result<()> {
        self.series.add(&self.root, mesh, time, fields)
    }

    pub fn write_checkpoint(
        &mut self,
        mesh_fingerprint: u64,
        gas: &Gas,
        solution: &Solution,
    ) -> Result<()> {
        self.sync_history()?;
        let path = self.root.join(CHECKPOINTS.name(solution.step));
        checkpoint::write(&path, mesh_fingerprint, gas, solution)
    }

    /// Writes `summary.json`, adding the name of the last snapshot.
    pub fn write_summary(&mut self, summary: &Summary) -> Result<()> {
        self.sync_history()?;
        summary.write(&self.root.join(SUMMARY), self.series.last())
    }

    /// Keeps the history on disk from falling behind a file that says how far the run came.
    fn sync_history(&self) -> Result<()> {
        self.history.as_ref().map_or(Ok(()), History::sync)
    }
}
