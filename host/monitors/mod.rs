//! The [`Monitor`](crate::solver::Monitor)s that any solver may have.

mod forces;
mod integrals;
mod probes;
mod residual;

pub use forces::{COEFFICIENTS, Forces, Patch, PatchFace, WindAxes};
pub use integrals::Integrals;
pub use probes::Probes;
pub use residual::ResidualNorm;
