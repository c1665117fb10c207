//! Acceptance tests, which drive the `eider` binary as a user would.

mod boundaries;
mod commands;
mod conservation;
mod convergence;
mod errors;
mod examples;
mod invariance;
mod output_times;
mod riemann;
mod support;
mod tubes;
