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

use super::profile::Layers;
use super::samples::Sampler;
use crate::fields::Readout;
use crate::mesh::Mesh;
use crate::output::{Folder, Identity, Occasion, Restart};
use crate::ranks::World;
use crate::solver::{Frame, Solver, observe};

/// Which output is to be written.
#[derive(Clone, Copy)]
pub enum Due<'a> {
    All,
    /// That which has one of these times between its files.
    Every(&'a [f64]),
}

impl Due<'_> {
    pub fn has(self, every: Option<f64>) -> bool {
        match self {
            Self::All => true,
            Self::Every(intervals) => every.is_some_and(|every| intervals.contains(&every)),
        }
    }
}

/// Its methods that return a `Result` are collective.
pub struct Recorder {
    case: Rc<Case>,
    mesh: Rc<Mesh>,
    world: World,
    identity: Identity,
    samplers: Vec<Sampler>,
    layers: Option<Layers>,
    pub folder: Folder,
    /// The time of the last timed snapshot, slice or line that the run has stepped past.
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
        let (columns, output) = (borrowed(&columns), &case.output);
        let samplers = samplers(case, solver)?;
        let profile = output.average.as_ref().filter(|_| output.has_profile());
        let layers = profile.map(|average| Layers::new(&solver.mesh(), &average.over, world));
        let layers = layers.transpose()?;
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
            world: world.clone(),
            identity,
            samplers,
            layers,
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

    /// Keeps up with a mesh that adapts.
    pub fn follow(&mut self, solver: &dyn Solver) -> Result<()> {
        let mesh = solver.mesh();
        if !Rc::ptr_eq(&mesh, &self.mesh) {
            self.identity = Identity::new(&self.case, &mesh, &self.world)?;
            (self.samplers, self.mesh) = (samplers(&self.case, solver)?, mesh);
        }
        Ok(())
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
            self.follow(solver)?;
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
    pub fn outdate(&mut self) {
        self.folder.outdate_history();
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

    /// Those that a frame needs for the output that is due.
    pub fn fields_for(&self, due: Due) -> Vec<String> {
        let output = &self.case.output;
        let samples = output.samples.iter().filter(|sample| due.has(sample.every));
        let mut names: Vec<_> = samples.flat_map(|sample| sample.fields.clone()).collect();
        if due.has(output.every) {
            names.extend(output.fields.iter().chain(&output.means).cloned());
        }
        names
    }

    /// Whether the last state has more to write than its surfaces.
    pub fn has_samples(&self) -> bool {
        !self.samplers.is_empty() || self.layers.is_some()
    }

    pub fn snapshot(&mut self, time: f64, frame: &Frame) -> Result<()> {
        let names = self.case.output.fields.iter();
        let fields: Vec<_> = names.map(|name| frame.cells.named(name)).collect();
        in_range("snapshot", || {
            self.folder.write_surfaces(time, &frame.surfaces)?;
            self.folder.write_snapshot(&self.mesh, time, &fields)
        })
    }

    /// The slices and lines that are due, and the profile along with a snapshot.
    pub fn samples(&mut self, time: f64, cells: &Readout, due: Due) -> Result<()> {
        let (output, world) = (&self.case.output, &self.world);
        for (sample, sampler) in output.samples.iter().zip(&self.samplers) {
            if due.has(sample.every) {
                let sampled = sampler.gather(&sample.fields, cells, world)?;
                self.folder.write_sample(sample.number, time, &sampled)?;
            }
        }
        match self.layers.as_ref().filter(|_| due.has(output.every)) {
            Some(layers) => (self.folder).write_profile(&layers.profile(
                &self.mesh,
                &output.means,
                cells,
                world,
            )?),
            None => Ok(()),
        }
    }
}

fn samplers(case: &Case, solver: &dyn Solver) -> Result<Vec<Sampler>> {
    let samples = case.output.samples.iter();
    samples.map(|sample| Sampler::new(sample, solver)).collect()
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
