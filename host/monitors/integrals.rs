//! Integrals over the mesh, which a look sums exactly on the device.

use eider_core::sum::{self, LIMBS};

use crate::backend::{Device, Slice};
use crate::error::Result;
use crate::ranks::Reduction;
use crate::solver::{Monitor, Solver};

pub struct Integrals {
    names: Vec<String>,
    /// What each sum is multiplied by.
    factor: f64,
    /// One after the other. A look clears them first.
    pub sums: Slice<u64>,
}

impl Integrals {
    pub fn new(names: Vec<String>, factor: f64, device: &Device) -> Result<Self> {
        Ok(Self {
            sums: device.zeroed(names.len() * LIMBS)?,
            names,
            factor,
        })
    }
}

impl Monitor for Integrals {
    fn columns(&self, solver: &dyn Solver) -> Result<Vec<(String, f64)>> {
        let mut sums = self.sums.read_all()?;
        solver.world().reduce(&mut sums, Reduction::Sum)?;
        let values = sums
            .chunks(LIMBS)
            .map(|limbs| self.factor * sum::value(limbs));
        Ok(self.names.iter().cloned().zip(values).collect())
    }
}
