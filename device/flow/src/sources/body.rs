//! A force and a supply of heat that the case gives as fields.

use core::array::from_fn;

use eider_core::gas::Conserved;
use eider_core::math::fma;

use super::{SourceCell, Term};

/// Its rows are the means of each component of the force, and then of the heat.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Body {
    /// Whether the force has a component along each axis.
    pub pushes: [bool; 3],
}

impl Term for Body {
    #[inline(always)]
    fn add<const D: usize>(self, at: &SourceCell<D>, residual: Conserved<D>) -> Conserved<D> {
        let rows = at.flow.model.sources.body;
        let mut residual = at.pushed(residual, from_fn(|axis| at.row(rows, axis)));
        residual.energy = fma(at.volume(), at.row(rows, D), residual.energy);
        residual
    }

    fn changes(self, variable: usize, dimension: usize) -> bool {
        variable > dimension || variable > 0 && self.pushes[variable - 1]
    }
}
