//! Acceptance tests, which drive the `eider` binary as a user would.

mod axisymmetric;
mod bodies;
mod boundaries;
mod commands;
mod conservation;
mod convergence;
mod couette;
mod diffusion;
mod double_mach;
mod eddies;
mod errors;
mod examples;
mod inlets_and_outlets;
mod invariance;
mod memory;
mod mixtures;
mod monitors;
mod output_times;
mod pairs;
#[cfg(feature = "mpi")]
mod ranks;
mod reacting;
mod restart_faults;
mod restarts;
mod riemann;
mod schemes;
mod sedov;
mod stability;
mod steady;
mod stops;
mod support;
mod taylor_green;
mod thin_layers;
mod tubes;
