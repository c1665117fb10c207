//! Numerical fluxes: pure functions of two states and a unit normal.

mod hll;
mod hllc;
mod keep;
mod low_mach;
mod roe;
mod rotated;
mod rusanov;
mod waves;

pub use hll::hll;
pub use keep::keep;
pub use low_mach::low_mach;

use super::gas::{Conserved, Gas, Primitive};

/// Passes every flux to a macro: its variant, its name in case files, and its Riemann solver.
macro_rules! with_fluxes {
    ($receiver:ident) => {
        $receiver! {
            Hllc "hllc" hllc::hllc,
            Hll "hll" hll::hll,
            Roe "roe" roe::roe,
            // `face_flux` gives the faces in strong shocks to `hll`.
            RotatedHll "rhll" rotated::rotated_hll_roe,
            Rusanov "rusanov" rusanov::rusanov,
            // `face_flux` gives the faces away from shocks to `keep`.
            Hybrid "hybrid" hllc::hllc,
        }
    };
}
pub(crate) use with_fluxes;

macro_rules! declare {
    ($($variant:ident $name:literal $solver:path,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u32)]
        pub enum Flux {
            $($variant),*
        }

        impl Flux {
            pub const BY_NAME: &[(&str, Self)] = &[$(($name, Self::$variant)),*];

            #[inline(always)]
            pub fn solve<const D: usize>(self, gas: Gas, left: Primitive<D>, right: Primitive<D>, normal: [f64; D]) -> Conserved<D> {
                match self {
                    $(Self::$variant => $solver(gas, left, right, normal)),*
                }
            }
        }
    };
}
with_fluxes!(declare);

impl Flux {
    /// Whether faces of cells in a shock get another flux than the rest.
    pub fn senses_shocks(self) -> bool {
        matches!(self, Self::Hybrid | Self::RotatedHll)
    }
}

#[cfg(test)]
mod tests;
