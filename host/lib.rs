//! Eider: high-order finite volumes for compressible flow on CPUs and NVIDIA GPUs.
//!
//! The command line is the interface, and [`main`] runs it. [`TenoTables`] gives other programs the
//! reconstruction, on a mesh whose nodes may move.

mod backend;
mod case;
mod chemistry;
mod commands;
mod error;
mod flow;
mod library;
mod mesh;
mod output;
mod plot;
mod ranks;
mod solution;
mod suggest;
mod tables;

pub use commands::main;
pub use library::TenoTables;
