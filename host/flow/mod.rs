//! Compressible flow on a device: from a case and its mesh to steps, states and integrals.

mod boundary_points;
mod chemistry;
mod conditions;
mod costs;
mod faces;
mod failure;
mod growth;
mod halo;
mod inlets;
mod launches;
mod measure;
mod memory;
mod mixture;
mod monitors;
mod probes;
mod readout;
mod resume;
mod setup;
mod solver;
mod steady;
#[cfg(test)]
mod tests;
mod transmissive;

pub use setup::predicted_bytes;
pub use solver::Solver;
