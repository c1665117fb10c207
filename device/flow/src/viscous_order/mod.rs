//! Viscous fluxes of fourth order, from the gradients of TENO's central polynomials.
//!
//! A face integrates the flux of the mean of its two sides, and adds a damping term in the jump between them
//! (Nishikawa 2010). That replaces the flux of second order wherever both cells are smooth.

pub mod boundary;
pub mod interior;
pub mod layers;
mod point;
mod pointwise;
mod side;

use core::array::from_fn;

use eider_core::gas::Conserved;
use eider_core::math::fma;

use crate::Flow;

/// Those of [`Flow::viscous_fluxes`].
pub const fn viscous_rows(dimension: usize) -> usize {
    dimension + 2
}

#[derive(Clone, Copy)]
pub(crate) struct ViscousFlux<const D: usize> {
    /// Without a share, it may be anything.
    pub flux: Conserved<D>,
    /// From 0 for the flux of second order to 1 for this one.
    share: f64,
}

impl<const D: usize> ViscousFlux<D> {
    pub const NONE: Self = Self {
        flux: Conserved::ZERO,
        share: 0.0,
    };

    #[inline(always)]
    pub fn read(flow: &Flow, face: usize) -> Self {
        let row = |row: usize| flow.viscous_fluxes.get(row * flow.mesh.faces.count + face);
        Self {
            flux: Conserved {
                density: 0.0,
                momentum: from_fn(|axis| row(1 + axis)),
                energy: row(D + 1),
            },
            share: row(0),
        }
    }

    #[inline(always)]
    fn write(&self, flow: &Flow, face: usize) {
        flow.viscous_fluxes.set(face, self.share);
        for row in 1..D + 2 {
            (flow.viscous_fluxes).set(row * flow.mesh.faces.count + face, self.flux[row]);
        }
    }

    /// Whether that of second order has no part.
    #[inline(always)]
    pub fn is_whole(&self) -> bool {
        self.share == 1.0
    }

    /// Goes its share of the way from the flux of second order.
    #[inline(always)]
    pub fn blend(&self, low: Conserved<D>) -> Conserved<D> {
        let mut flux = low;
        if self.is_whole() {
            flux = self.flux;
        } else if self.share > 0.0 {
            for variable in 1..D + 2 {
                flux[variable] = fma(
                    self.share,
                    self.flux[variable] - low[variable],
                    low[variable],
                );
            }
        }
        flux
    }
}
