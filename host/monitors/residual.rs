//! How far a steady run is from its end.

use crate::error::Result;
use crate::solver::{Monitor, Solver};

pub struct ResidualNorm;

impl Monitor for ResidualNorm {
    fn columns(&self, solver: &dyn Solver) -> Result<Vec<(String, f64)>> {
        Ok(Vec::from_iter(
            solver
                .residual_norm()?
                .map(|norm| ("residual".into(), norm)),
        ))
    }
}
