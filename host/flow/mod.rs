//! Compressible flow on a device: from a case and its mesh to steps, states and integrals.

mod conditions;
mod faces;
mod fields;
mod launches;
mod measure;
mod monitors;
mod setup;
mod solver;
mod transmissive;

pub use solver::{Solver, primitive};
