//! Numerical fluxes: pure functions of two states and a unit normal.

mod keep;
mod low_mach;
mod strong_shock;
mod waves;

pub use hll::solve as hll;
pub use keep::keep;
pub use low_mach::LowMach;
pub use strong_shock::{conduction, hll_share, most_mach, shock_share};

use eider_core::gas::{Conserved, Gas, Primitive};

/// Passes every flux to a macro: its variant, its name in case files, and the file that has its
/// `solve`. `make lint` names those files to rustfmt, which does not look inside macros.
macro_rules! with_fluxes {
    ($receiver:ident) => {
        $receiver! {
            Hllc "hllc" hllc,
            Hll "hll" hll,
            Roe "roe" roe,
            RotatedHll "rhll" rotated,
            Rusanov "rusanov" rusanov,
            Hybrid "hybrid" hybrid,
        }
    };
}
pub(crate) use with_fluxes;

macro_rules! declare {
    ($($variant:ident $name:literal $file:ident,)*) => {
        $(mod $file;)*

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
                    $(Self::$variant => $file::solve(gas, left, right, normal)),*
                }
            }
        }
    };
}
with_fluxes!(declare);

impl Flux {
    /// Whether it leaves a contact or a shear layer at rest as it is.
    #[inline(always)]
    pub fn keeps_contacts(self) -> bool {
        !matches!(self, Self::Hll | Self::Rusanov)
    }
}

#[cfg(test)]
mod tests;
