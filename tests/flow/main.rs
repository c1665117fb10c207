//! Acceptance tests, which drive the `eider` binary as a user would.

mod bodies;
mod boundaries;
mod commands;
mod conservation;
mod convergence;
mod double_mach;
mod errors;
mod examples;
mod invariance;
mod output_times;
mod riemann;
mod sedov;
mod support;
mod taylor_green;
mod tubes;
