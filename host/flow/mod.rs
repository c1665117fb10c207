//! Compressible flow on a device: from a case and its mesh to steps, states and integrals.

mod conditions;
mod faces;
mod fields;
mod setup;
mod solver;
mod transmissive;

pub use solver::Solver;
