//! Turns a solver's state into the files of an output folder.

use eider_device::flow::gas::{Gas, Primitive};

use crate::backend::in_range;
use crate::case::{Case, Field};
use crate::error::Result;
use crate::flow::{Solver, primitive};
use crate::mesh::Mesh;
use crate::output::{CellData, Folder, Solution};

pub struct Recorder<'a> {
    case: &'a Case,
    mesh: &'a Mesh,
    pub folder: Folder,
    last_row: Option<u64>,
}

impl<'a> Recorder<'a> {
    pub fn new(case: &'a Case, mesh: &'a Mesh, folder: Folder) -> Self {
        Self {
            case,
            mesh,
            folder,
            last_row: None,
        }
    }

    /// Adds a row to the history, unless this step has one.
    pub fn history(&mut self, solver: &Solver) -> Result<()> {
        let clock = solver.clock();
        if self.last_row.replace(clock.step) == Some(clock.step) {
            return Ok(());
        }
        let columns = solver.observe()?;
        let columns: Vec<_> = columns
            .iter()
            .map(|(name, value)| (name.as_str(), *value))
            .collect();
        self.folder.append_history(clock.step, &columns)
    }

    pub fn checkpoint(&mut self, solution: &Solution) -> Result<()> {
        in_range("checkpoint", || {
            self.folder
                .write_checkpoint(self.mesh.fingerprint(), &self.case.gas, solution)
        })
    }

    pub fn snapshot(&mut self, solver: &Solver, time: f64, conserved: &[f64]) -> Result<()> {
        let (gas, dimension) = (Gas::new(self.case.gas.gamma), self.mesh.dimension);
        let states: Vec<_> = conserved
            .chunks(dimension + 2)
            .map(|state| primitive(gas, state))
            .collect();
        let fields: Vec<_> = self
            .case
            .output
            .fields
            .iter()
            .map(|&field| self.cell_data(field, &states, solver.volumes()))
            .collect();
        in_range("snapshot", || {
            self.folder.write_snapshot(self.mesh, time, &fields)
        })
    }

    fn cell_data(&self, field: Field, states: &[Primitive<3>], volumes: &[f64]) -> CellData {
        let (states, gas_constant) = (states.iter(), self.case.gas.gas_constant);
        let values: Vec<_> = match field {
            Field::Density => states.map(|state| state.density).collect(),
            Field::Velocity => states.flat_map(|state| state.velocity).collect(),
            Field::Pressure => states.map(|state| state.pressure).collect(),
            Field::Temperature => states.map(|state| state.warmth() / gas_constant).collect(),
            Field::Volume => volumes.to_vec(),
        };
        CellData {
            name: field.name().into(),
            components: values.len() / self.mesh.owned,
            values,
        }
    }
}

pub fn solution(mesh: &Mesh, solver: &Solver) -> Result<Solution> {
    let clock = solver.clock();
    Ok(Solution {
        dimension: mesh.dimension,
        step: clock.step,
        time: clock.time,
        values: solver.conserved()?,
    })
}
