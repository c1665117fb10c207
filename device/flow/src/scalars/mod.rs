//! Scalars that the mass carries: each obeys d(rho s)/dt + div(rho u s) = div(Gamma grad s) + source.
//!
//! Each kind is an [`Equation`] in a file of its own, and a row of the list here. They share the
//! rows of fluxes, the residual and its sinks with a mixture's species.

pub mod flux;
mod passive;
pub mod slopes;
mod turbulent;

use eider_core::clock::Clock;
use eider_core::parallel::View;
use eider_layout::state::REACTED_LEVEL;

use crate::Flow;
use crate::sources::SourceCell;

macro_rules! scalar_kinds {
    ($($variant:ident => $equation:ty,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u32)]
        pub enum ScalarKind {
            $($variant),*
        }

        impl ScalarKind {
            #[inline(always)]
            pub fn properties(self) -> Properties {
                match self {
                    $(Self::$variant => <$equation>::PROPERTIES),*
                }
            }

            #[inline(always)]
            pub(crate) fn diffusivity<const D: usize>(self, flow: &Flow, cell: usize, index: usize) -> f64 {
                match self { $(Self::$variant => <$equation>::diffusivity::<D>(flow, cell, index)),* }
            }

            #[inline(always)]
            pub(crate) fn source<const D: usize>(self, at: &SourceCell<D>, index: usize) -> f64 {
                match self {
                    $(Self::$variant => <$equation>::source(at, index)),*
                }
            }
        }
    };
}

scalar_kinds! {
    Passive => passive::Passive,
    SignedTurbulence => turbulent::Turbulent<false>,
    PositiveTurbulence => turbulent::Turbulent<true>,
}

trait Equation {
    const PROPERTIES: Properties;

    /// Gamma in a cell. An explicit step allows for up to 4/3 of its viscosity.
    fn diffusivity<const D: usize>(flow: &Flow, cell: usize, index: usize) -> f64;

    /// In unit volume and time, for the scalar with this index.
    fn source<const D: usize>(at: &SourceCell<D>, index: usize) -> f64;
}

#[derive(Clone, Copy)]
pub struct Properties {
    /// Each stage's result is cut off at these.
    pub bounds: [f64; 2],
    /// Whether a closed domain keeps its total.
    pub is_conserved: bool,
}

impl Properties {
    #[inline(always)]
    pub(crate) fn is_positive(self) -> bool {
        self.bounds[0] > 0.0
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scalars {
    pub kinds: View<ScalarKind>,
    /// For each unit of mass: by level, then scalar, then slot. Reactions need no level of their own.
    pub in_cells: View<f64>,
    /// By boundary point, then scalar.
    pub at_boundary_points: View<f64>,
    /// By scalar, then row of a [`slopes::Slope`], then reconstructed cell.
    pub slopes: View<f64>,
}

impl Scalars {
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.kinds.len()
    }

    #[inline(always)]
    pub(crate) fn values(&self, slots: usize, level: usize, scalar: usize) -> View<f64> {
        self.in_cells
            .part((level * self.count() + scalar) * slots, slots)
    }

    #[inline(always)]
    pub(crate) fn given(&self, boundary_point: u32, scalar: usize) -> f64 {
        self.at_boundary_points
            .get(boundary_point as usize * self.count() + scalar)
    }

    #[inline(always)]
    pub(crate) fn set_given(&self, boundary_point: u32, scalar: usize, value: f64) {
        self.at_boundary_points
            .set(boundary_point as usize * self.count() + scalar, value);
    }
}

impl Flow {
    /// One scalar by slot, beside this level of the flow's states.
    #[inline(always)]
    pub fn scalar_values(&self, clock: &Clock, level: usize, scalar: usize) -> View<f64> {
        let level = if level == REACTED_LEVEL {
            clock.level
        } else {
            level
        };
        self.model.scalars.values(self.state.slots, level, scalar)
    }
}
