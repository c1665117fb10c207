//! Sources. Each is a [`Term`] in a file of its own, and a row of the list here.

pub mod axisymmetric;
pub mod body;
pub mod gravity;
pub mod mass_flux;
pub mod prescribe;
pub mod radiation;
pub mod sponge;

use eider_core::clock::Clock;
use eider_core::gas::Conserved;
use eider_core::math::dot;
use eider_core::parallel::View;

use crate::Flow;

macro_rules! sources {
    ($($variant:ident => $term:ty,)*) => {
        #[derive(Clone, Copy, Debug)]
        #[repr(C, u64)]
        pub enum Source {
            $($variant($term)),*
        }

        impl Source {
            #[inline(always)]
            pub(crate) fn add<const D: usize>(self, at: &SourceCell<D>, residual: Conserved<D>) -> Conserved<D> {
                match self {
                    $(Self::$variant(term) => term.add(at, residual)),*
                }
            }

            /// Whether it changes the total of a conserved variable, on a mesh of this dimension.
            pub fn changes(self, variable: usize, dimension: usize) -> bool {
                match self {
                    $(Self::$variant(term) => term.changes(variable, dimension)),*
                }
            }
        }
    };
}

sources! {
    Axisymmetric => axisymmetric::Axisymmetric,
    Gravity => gravity::Gravity,
    Body => body::Body,
    Sponge => sponge::Sponge,
    Radiation => radiation::Radiation,
    MassFlux => mass_flux::MassFlux,
}

/// A source's `repr(C)` parameters.
trait Term {
    /// Adds what the whole cell gains in unit time.
    fn add<const D: usize>(self, at: &SourceCell<D>, residual: Conserved<D>) -> Conserved<D>;
    fn changes(self, variable: usize, dimension: usize) -> bool;
}

/// A case's sources, and their arrays. Those of one that it lacks are empty.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sources {
    pub terms: View<Source>,
    /// These three are by row, then owned cell. Their files give the rows.
    pub imbalances: View<f64>,
    pub body: View<f64>,
    pub sponge: View<f64>,
    /// By reconstructed cell, if gravity is balanced for an atmosphere: its pressure, and the largest
    /// share by which that differs at a face point.
    pub atmosphere: View<[f64; 2]>,
    /// One number, in N/m³.
    pub driving_force: View<f64>,
}

#[derive(Clone, Copy)]
pub(crate) struct SourceCell<'a, const D: usize> {
    pub flow: &'a Flow,
    pub clock: &'a Clock,
    pub cell: usize,
    /// Its state in the stage's input. A mixture's has the energy of the surrogate gas.
    pub mean: Conserved<D>,
}

impl<const D: usize> SourceCell<'_, D> {
    #[inline(always)]
    fn volume(&self) -> f64 {
        self.flow.mesh.cells.volumes.get(self.cell)
    }

    #[inline(always)]
    fn level(&self) -> usize {
        self.flow.state.input_level(self.clock)
    }

    #[inline(always)]
    fn pressure(&self) -> f64 {
        self.flow
            .state
            .level::<D>(self.level())
            .record::<D>(self.cell)[D + 2]
    }

    /// Of one of the arrays of [`Sources`].
    #[inline(always)]
    fn row(&self, rows: View<f64>, row: usize) -> f64 {
        rows.get(row * self.flow.mesh.cells.owned + self.cell)
    }

    /// Adds a force on unit volume, and its work.
    #[inline(always)]
    fn pushed(&self, residual: Conserved<D>, force: [f64; D]) -> Conserved<D> {
        let gain = Conserved {
            density: 0.0,
            momentum: force,
            energy: dot(force, self.mean.momentum) / self.mean.density,
        };
        residual.add_scaled(self.volume(), gain)
    }
}
