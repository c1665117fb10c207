//! Sponges, in which every conserved amount relaxes to that of a given state.

use eider_core::gas::Conserved;
use eider_core::math::fma;

use super::{SourceCell, Term};
use crate::Flow;
use crate::residual::contents;

/// It stands for all of a case's. Their rows are the sums over them of the rate times each
/// amount of the state, in the order of [`Flow::fluxes`], and then of the rate itself.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Sponge;

impl Flow {
    /// It is zero in a case with no sponge.
    #[inline(always)]
    pub(crate) fn sponge_rate(&self, cell: usize) -> f64 {
        let rows = self.model.sources.sponge;
        if rows.is_empty() {
            0.0
        } else {
            rows.get(rows.len() - self.mesh.cells.owned + cell)
        }
    }
}

impl Term for Sponge {
    #[inline(always)]
    fn add<const D: usize>(self, at: &SourceCell<D>, residual: Conserved<D>) -> Conserved<D> {
        let (flow, held) = (at.flow, contents::<D>(at.flow, at.level(), at.cell));
        let given = Conserved::from_fn(|row| at.row(flow.model.sources.sponge, row));
        residual.add_scaled(
            at.volume(),
            given.add_scaled(-flow.sponge_rate(at.cell), held),
        )
    }

    fn changes(self, _: usize, _: usize) -> bool {
        true
    }
}

/// Adds what a cell gains of one of the amounts that the mass carries. A model of turbulence keeps
/// its variables, so the gas that a sponge brings has the cell's own.
#[inline(always)]
pub(crate) fn relax<const D: usize>(at: &SourceCell<D>, index: usize, residual: f64) -> f64 {
    let (flow, rows) = (at.flow, at.flow.model.sources.sponge);
    if rows.is_empty() {
        return residual;
    }
    let value = flow.per_mass(at.clock, at.level(), at.cell, index);
    let given = match flow.turbulence_variable(index) {
        Some(_) => value * at.row(rows, 0),
        None => at.row(rows, D + 2 + index),
    };
    let gain = fma(-flow.sponge_rate(at.cell), at.mean.density * value, given);
    fma(at.volume(), gain, residual)
}
