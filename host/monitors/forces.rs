//! The force on a boundary, which is the momentum that the gas loses through it.

use eider_core::sum::{self, LIMBS};

use crate::backend::Slice;
use crate::case::AXES;
use crate::error::Result;
use crate::ranks::Reduction;
use crate::solver::{Monitor, Solver};

pub struct Forces {
    /// Each boundary's name, and the places in `fluxes` of this rank's faces of it.
    pub boundaries: Vec<(String, Vec<usize>)>,
    /// Those of momentum through each boundary face, along the axes that can have a force.
    pub fluxes: Vec<Slice<f64>>,
}

impl Monitor for Forces {
    fn columns(&self, solver: &dyn Solver) -> Result<Vec<(String, f64)>> {
        let mut fluxes = self
            .fluxes
            .iter()
            .map(Slice::read_all)
            .collect::<Result<Vec<_>>>()?;
        fluxes.resize(AXES.len(), Vec::new());
        let mut totals = Vec::new();
        for (_, faces) in &self.boundaries {
            for along in &fluxes {
                totals.extend(sum::limbs(
                    faces.iter().filter_map(|&face| along.get(face).copied()),
                ));
            }
        }
        solver.world().reduce(&mut totals, Reduction::Sum)?;
        let names = self
            .boundaries
            .iter()
            .flat_map(|(name, _)| AXES.map(|letter| format!("{name}_f{letter}")));
        Ok(names.zip(totals.chunks(LIMBS).map(sum::value)).collect())
    }
}
