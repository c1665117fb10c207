//! Turns a solver's state into the files of an output folder.

use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::listener::Listener;
use crate::backend::in_range;
use crate::case::Case;
use crate::error::Result;
use crate::monitors::COEFFICIENTS;

use crate::mesh::Mesh;
use crate::output::{CellData, Folder, Identity, Occasion, Restart};
use crate::solver::{Frame, Solver, observe};

/// Its methods that return a `Result` are collective.
pub struct Recorder {
    case: Rc<Case>,
    mesh: Rc<Mesh>,
    identity: Identity,
    pub folder: Folder,
    /// The time of the last timed snapshot that the run has stepped past.
    pub snapshots_until: f64,
    /// That of the last one, which may lie within the step that is to come.
    pub last_snapshot: f64,
    last_checkpoint: Option<u64>,
    /// When that was finished, or else when the steps began.
    pub saved_at: Instant,
    /// How long the last checkpoint took.
    pub checkpoint_time: Option<Duration>,
    /// The coefficients in the last row of the history, with their names.
    pub loads: Vec<(String, f64)>,
}

impl Recorder {
    /// Takes the folder for a solver that is at the start, or has been put at `restart`.
    pub fn new(
        case: &Rc<Case>,
        identity: Identity,
        solver: &dyn Solver,
        (path, overwrite): (&Path, bool),
        restart: Option<&Restart>,
        listener: &mut Listener,
    ) -> Result<Self> {
        let (clock, columns, world) = (solver.clock(), observe(solver)?, &solver.world());
        let columns = borrowed(&columns);
        let folder = if let Some(restart) = restart {
            let is_due = clock.step.is_multiple_of(case.output.history_every);
            let row = (&columns[..], is_due || !clock.is_running());
            Folder::resume(world, path, overwrite, case, restart, row)?
        } else {
            let mut folder = Folder::create(world, path, overwrite, case)?;
            folder.append_history(clock.step, &columns)?;
            folder
        };
        let is_in_place = restart.is_some_and(|restart| restart.is_in_place);
        if let Some(earlier) = folder.moved_aside() {
            let which = if is_in_place {
                "the files that this restart replaces"
            } else {
                "the results of an earlier run"
            };
            listener.note(format!("{which} are now in {}", earlier.display()));
        }
        let snapshots_until = restart.map_or(f64::NEG_INFINITY, |restart| restart.snapshots_until);
        let mut recorder = Self {
            case: case.clone(),
            mesh: solver.mesh(),
            identity,
            folder,
            snapshots_until,
            last_snapshot: snapshots_until,
            last_checkpoint: is_in_place.then_some(clock.step),
            saved_at: Instant::now(),
            checkpoint_time: None,
            loads: Vec::new(),
        };
        if restart.is_some() {
            // The folder must have its own, or `--restart latest` would start from the beginning.
            recorder.checkpoint(solver, Occasion::Milestone)?;
        }
        Ok(recorder)
    }

    /// Adds a row to the history, unless this step has one.
    pub fn history(&mut self, solver: &dyn Solver) -> Result<()> {
        let (step, columns) = (solver.clock().step, observe(solver)?);
        self.loads = loads(&self.case, &columns);
        self.folder.append_history(step, &borrowed(&columns))
    }

    /// Writes a checkpoint, unless this step has one.
    pub fn checkpoint(&mut self, solver: &dyn Solver, occasion: Occasion) -> Result<()> {
        let (step, start) = (solver.clock().step, Instant::now());
        if self.last_checkpoint != Some(step) {
            in_range("checkpoint", || {
                let (solution, until) = (solver.solution()?, self.snapshots_until);
                self.folder
                    .write_checkpoint(&self.identity, &solution, until, occasion)
            })?;
            (self.last_checkpoint, self.checkpoint_time) = (Some(step), Some(start.elapsed()));
            self.saved_at = Instant::now();
        }
        Ok(())
    }

    /// For a state that has changed without a step.
    pub fn forget_checkpoint(&mut self) {
        self.last_checkpoint = None;
    }

    /// Deletes the checkpoints that the last one has made needless. A failure loses nothing.
    pub fn prune(&mut self, listener: &mut Listener) {
        if let (Some(newest), Some(kept)) =
            (self.last_checkpoint, self.case.output.keep_checkpoints)
            && let Err(error) = self.folder.prune_checkpoints(newest, kept)
        {
            listener.warn(format!(
                "older checkpoints are kept after step {newest}: {}",
                error.message()
            ));
        }
    }

    pub fn snapshot(
        &mut self,
        time: f64,
        Frame {
            cells: readout,
            surfaces,
        }: &Frame,
    ) -> Result<()> {
        let data = |name: &String| {
            let (components, values) = readout
                .field(name)
                .expect("a case names only its own fields");
            CellData {
                name: name.clone(),
                components,
                values,
            }
        };
        let fields: Vec<_> = self.case.output.fields.iter().map(data).collect();
        in_range("snapshot", || {
            self.folder.write_surfaces(time, surfaces)?;
            self.folder.write_snapshot(&self.mesh, time, &fields)
        })
    }
}

fn borrowed(columns: &[(String, f64)]) -> Vec<(&str, f64)> {
    let columns = columns.iter();
    columns.map(|(name, value)| (&name[..], *value)).collect()
}

fn loads(case: &Case, columns: &[(String, f64)]) -> Vec<(String, f64)> {
    let names = case
        .output
        .forces
        .iter()
        .flat_map(|name| COEFFICIENTS.map(|suffix| format!("{name}_{suffix}")));
    let values: FxHashMap<_, _> = borrowed(columns).into_iter().collect();
    names
        .filter_map(|name| values.get(&name[..]).map(|&value| (name, value)))
        .collect()
}
