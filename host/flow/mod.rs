//! Compressible flow on a device: from a case and its mesh to steps, states and integrals.

mod chemistry;
mod conditions;
mod division;
mod faces;
mod failure;
mod fields;
mod halo;
mod launches;
mod measure;
mod memory;
mod mixture;
mod monitors;
mod readout;
mod resume;
mod setup;
mod solver;
#[cfg(test)]
mod tests;
mod transmissive;

pub use division::Division;
pub use memory::size as describe_bytes;
pub use readout::Readout;
pub use setup::predicted_bytes;
pub use solver::Solver;
