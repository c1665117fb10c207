//! Compressible flow on a device: from a case and its mesh to steps, states and integrals.

mod atmosphere;
mod averages;
mod balance;
mod boundary_points;
mod chemistry;
mod conditions;
mod costs;
mod derived;
mod eddies;
mod expected;
mod explicit;
mod faces;
mod failure;
mod fields;
mod growth;
mod halo;
mod implicit;
mod inlets;
mod launch;
mod measure;
mod memory;
mod model;
mod modes;
mod monitors;
mod newton;
mod readout;
mod reconstruction;
mod residual;
mod resume;
mod setup;
mod solver;
mod sources;
mod specialised;
mod stall;
mod steady;
mod surfaces;
#[cfg(test)]
mod tests;
mod totals;
mod transmissive;
mod turbulence;

pub use setup::{Arrays, predicted_bytes};
pub use solver::FlowSolver;
