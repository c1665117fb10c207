//! Numerical fluxes: pure functions of two states and a unit normal.

mod hllc;
mod low_mach;
mod waves;

pub use hllc::hllc;
pub use low_mach::low_mach;
