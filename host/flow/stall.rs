//! Says which equation keeps a run from converging, and where. All here is collective.

use super::FlowSolver;
use crate::error::{Error, Result};
use crate::solver::{Solver, largest_in_cells};

impl FlowSolver {
    /// That of a steady run's present state.
    pub(super) fn worst_residual(&self) -> Result<Option<String>> {
        let Some(steady) = &self.setup.steady else {
            return Ok(None);
        };
        self.residual_norm()?;
        self.describe_worst(&steady.by_cell.read_all()?).map(Some)
    }

    /// Why no implicit step could be taken, however small.
    pub(super) fn explain_divergence(&self, weights: &[f64], residuals: &[f64]) -> Result<Error> {
        let count = self.setup.residual.equations();
        let worst = |(weights, residuals): (&[f64], &[f64])| {
            let sizes = weights
                .iter()
                .zip(residuals)
                .map(|(weight, residual)| (weight * residual).abs().min(f64::MAX));
            sizes.zip(0..).fold([0.0; 2], |worst, (size, row)| {
                if size > worst[0] {
                    [size, row.into()]
                } else {
                    worst
                }
            })
        };
        let by_slot: Vec<_> = weights
            .chunks(count)
            .zip(residuals.chunks(count))
            .map(worst)
            .collect();
        let (place, step) = (self.describe_worst(&by_slot)?, self.clock().step + 1);
        Ok(Error::run(format!("the run diverges: in step {step}, not even far smaller steps lower the residual of {place}"))
            .at(&self.case.place)
            .help("check the boundary conditions and the mesh near that cell, or start nearer to the solution")
            .known_to_all())
    }

    /// Each slot has its residual, and then the row of its equation.
    fn describe_worst(&self, by_slot: &[[f64; 2]]) -> Result<String> {
        let sizes: Vec<_> = self
            .slots()
            .iter()
            .map(|&slot| by_slot[slot as usize][0])
            .collect();
        let (_, cell) = largest_in_cells(self, &sizes)?;
        let describe = |cell: usize| {
            let row = by_slot[self.slots()[cell] as usize][1] as usize;
            let equation = match row.checked_sub(self.setup.dimension + 1) {
                None if row == 0 => "mass".into(),
                None => "momentum".into(),
                Some(0) => "energy".into(),
                Some(index) => self
                    .case
                    .transported_names(["Y_", ""])
                    .swap_remove(index - 1),
            };
            format!("{equation} in {}", self.mesh.describe_cell(cell)).into_bytes()
        };
        let world = self.world();
        let words = world.all_to_all(vec![cell.map(describe).unwrap_or_default(); world.size()])?;
        Ok(String::from_utf8_lossy(&words.concat()).into_owned())
    }
}
