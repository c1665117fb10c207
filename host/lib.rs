//! Eider: high-order finite volumes for compressible flow on CPUs and NVIDIA GPUs.
//!
//! The command line is the interface, and [`main`] runs it. [`TenoTables`] gives other programs the
//! reconstruction, on a mesh whose nodes may move.

mod backend;
mod case;
mod chemistry;
mod commands;
mod error;
mod fields;
mod flow;
mod hpcg;
mod library;
mod limits;
mod mesh;
mod mhd;
mod output;
mod partition_stats;
mod plot;
mod profile;
mod ranks;
mod simulation;
mod solution;
mod suggest;
mod tables;

pub use commands::main;
pub use library::TenoTables;
