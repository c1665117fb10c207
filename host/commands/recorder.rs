//! Turns a solver's state into the files of an output folder.

use std::path::Path;
use std::time::{Duration, Instant};

use super::note;
use crate::backend::in_range;
use crate::case::{Case, Field};
use crate::error::Result;
use crate::mesh::Mesh;
use crate::output::{CellData, Folder, Identity, Occasion, Restart};
use crate::ranks::World;
use crate::simulation::Simulation;
use crate::solution::Readout;

/// Its methods that return a `Result` are collective.
pub struct Recorder<'a> {
    case: &'a Case,
    mesh: &'a Mesh,
    identity: Identity,
    pub folder: Folder,
    /// The time of the last timed snapshot that the run has stepped past.
    pub snapshots_until: f64,
    last_checkpoint: Option<u64>,
    /// When that was finished, or else when the steps began.
    pub saved_at: Instant,
    /// How long the last checkpoint took.
    pub checkpoint_time: Option<Duration>,
}

/// Where a run writes.
pub struct Destination<'a> {
    pub world: &'a World,
    pub path: &'a Path,
    pub overwrite: bool,
}

impl<'a> Recorder<'a> {
    /// Takes the folder for a solver that is at the start, or has been put at `restart`.
    pub fn new(
        case: &'a Case,
        mesh: &'a Mesh,
        identity: Identity,
        solver: &dyn Simulation,
        to: &Destination,
        restart: Option<&Restart>,
    ) -> Result<Self> {
        let (clock, columns) = (solver.clock(), solver.observe()?);
        let columns = borrowed(&columns);
        let folder = if let Some(restart) = restart {
            let is_due = clock.step.is_multiple_of(case.output.history_every);
            let row = (&columns[..], is_due || !clock.is_running());
            Folder::resume(to.world, to.path, to.overwrite, case, restart, row)?
        } else {
            let mut folder = Folder::create(to.world, to.path, to.overwrite, case)?;
            folder.append_history(clock.step, &columns)?;
            folder
        };
        let is_in_place = restart.is_some_and(|restart| restart.is_in_place);
        let mut recorder = Self {
            case,
            mesh,
            identity,
            folder,
            snapshots_until: restart.map_or(f64::NEG_INFINITY, |restart| restart.snapshots_until),
            last_checkpoint: is_in_place.then_some(clock.step),
            saved_at: Instant::now(),
            checkpoint_time: None,
        };
        if restart.is_some() {
            // The folder must have its own, or `--restart latest` would start from the beginning.
            recorder.checkpoint(solver, Occasion::Milestone)?;
        }
        Ok(recorder)
    }

    /// Adds a row to the history, unless this step has one.
    pub fn history(&mut self, solver: &dyn Simulation) -> Result<()> {
        let (step, columns) = (solver.clock().step, solver.observe()?);
        self.folder.append_history(step, &borrowed(&columns))
    }

    /// Writes a checkpoint, unless this step has one.
    pub fn checkpoint(&mut self, solver: &dyn Simulation, occasion: Occasion) -> Result<()> {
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

    /// Deletes the checkpoints that the last one has made needless. A failure loses nothing.
    pub fn prune(&mut self) {
        if let (Some(newest), Some(kept)) =
            (self.last_checkpoint, self.case.output.keep_checkpoints)
            && let Err(error) = self.folder.prune_checkpoints(newest, kept)
        {
            note(format!(
                "warning: older checkpoints are kept after step {newest}: {}",
                error.message()
            ));
        }
    }

    pub fn snapshot(
        &mut self,
        solver: &dyn Simulation,
        time: f64,
        readout: &Readout,
    ) -> Result<()> {
        let (wanted, species) = (&self.case.output.fields, self.case.species());
        let volumes = solver.volumes();
        let has_all = wanted.contains(&Field::Fractions);
        let is_in_all = |field: &&Field| matches!(field, Field::Fraction(_)) && has_all;
        let fields = wanted.iter().filter(|field| !is_in_all(field));
        let fields: Vec<_> = fields
            .flat_map(|&field| cell_data(field, &species, readout, &volumes))
            .collect();
        in_range("snapshot", || {
            self.folder.write_snapshot(self.mesh, time, &fields)
        })
    }
}

fn cell_data(field: Field, species: &[&str], readout: &Readout, volumes: &[f64]) -> Vec<CellData> {
    let states = readout.states.iter();
    let values: Vec<_> = match field {
        Field::Density => states.map(|state| state.density).collect(),
        Field::Velocity => states.flat_map(|state| state.velocity).collect(),
        Field::Pressure => states.map(|state| state.pressure).collect(),
        Field::Temperature => readout.temperatures.clone(),
        Field::Magnetic => readout.magnetic_fields.concat(),
        Field::Volume => volumes.to_vec(),
        Field::Fraction(index) => readout.fractions[index].clone(),
        Field::Fractions => {
            let one = |index| cell_data(Field::Fraction(index), species, readout, volumes);
            return (0..species.len()).flat_map(one).collect();
        }
    };
    let name = field.name(species);
    vec![CellData {
        name,
        components: if matches!(field, Field::Velocity | Field::Magnetic) {
            3
        } else {
            1
        },
        values,
    }]
}

fn borrowed(columns: &[(String, f64)]) -> Vec<(&str, f64)> {
    let columns = columns.iter();
    columns.map(|(name, value)| (&name[..], *value)).collect()
}
