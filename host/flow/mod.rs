//! Compressible flow on a device: from a case and its mesh to steps, states and integrals.

mod conditions;
mod division;
mod faces;
mod fields;
mod halo;
mod launches;
mod measure;
mod monitors;
mod resume;
mod setup;
mod solver;
mod transmissive;

pub use division::Division;
pub use solver::{Solver, primitive};
