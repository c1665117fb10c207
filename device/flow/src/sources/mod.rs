//! Sources of momentum and energy. Each is a [`Term`] in a file of its own, and a row of the list here.

pub mod axisymmetric;

use eider_core::clock::Clock;
use eider_core::gas::Conserved;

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
}

/// A source's `repr(C)` parameters.
trait Term {
    /// Adds what the whole cell gains in unit time.
    fn add<const D: usize>(self, at: &SourceCell<D>, residual: Conserved<D>) -> Conserved<D>;
    fn changes(self, variable: usize, dimension: usize) -> bool;
}

#[derive(Clone, Copy)]
pub(crate) struct SourceCell<'a, const D: usize> {
    pub flow: &'a Flow,
    pub clock: &'a Clock,
    pub cell: usize,
    /// Its state in the stage's input. A mixture's has the energy of the surrogate gas.
    pub mean: Conserved<D>,
}
