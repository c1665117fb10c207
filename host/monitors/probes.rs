//! The values in the cells that hold some points.

use crate::case::Case;
use crate::error::Result;
use crate::fields::Readout;
use crate::ranks::Reduction;
use crate::solver::{Monitor, Solver};

pub struct Probes {
    names: Vec<String>,
    /// Each one's cell, if this rank owns it.
    cells: Vec<Option<usize>>,
}

impl Probes {
    pub fn new(case: &Case, cells: Vec<Option<usize>>) -> Self {
        let magnetic = case.mhd.map(|_| ["Bx", "By", "Bz"]).into_iter().flatten();
        let names = ["rho", "u", "v", "w", "p", "T"]
            .into_iter()
            .chain(magnetic)
            .map(String::from);
        Self {
            names: names.chain(case.transported_names(["Y_", ""])).collect(),
            cells,
        }
    }
}

fn values(cell: Readout) -> Vec<f64> {
    let flow = cell.states[0]
        .to_array()
        .into_iter()
        .chain(cell.temperatures);
    let transported = cell.transported.into_iter().flat_map(|(_, values)| values);
    flow.chain(cell.magnetic_fields.into_flattened())
        .chain(transported)
        .collect()
}

impl Monitor for Probes {
    fn columns(&self, solver: &dyn Solver) -> Result<Vec<(String, f64)>> {
        let mut all = Vec::new();
        for &cell in &self.cells {
            all.extend(match cell {
                Some(cell) => values(solver.read_cell(cell)?),
                None => vec![0.0; self.names.len()],
            });
        }
        // Only one rank has any bits set for each probe.
        solver
            .world()
            .reduce(bytemuck::cast_slice_mut(&mut all), Reduction::Sum)?;
        let names = (0..self.cells.len()).flat_map(|number| {
            self.names
                .iter()
                .map(move |name| format!("probe{number}_{name}"))
        });
        Ok(names.zip(all).collect())
    }
}
