//! Eider: high-order finite volumes for compressible flow on CPUs and NVIDIA GPUs.
//!
//! A [`Simulation`] runs a [`Case`], and lets a program read and change its fields between steps.
//! A [`Snapshot`] reads its output. [`main`] is the command line, which is one such program. [`TenoTables`] gives the reconstruction
//! alone, on a mesh whose nodes may move.
//!
//! ```
//! use eider::{Case, Options, Simulation, Until};
//!
//! # fn main() -> eider::Result<()> {
//! let case = Case::load("cases/sod.toml", &["mesh.cells=[100]"])?;
//! let mut simulation = Simulation::new(case, Options::default())?;
//! simulation.advance(Until::Time(0.1))?;
//! let densities = simulation.field("rho")?;
//! assert_eq!((simulation.time(), densities.len()), (0.1, 100));
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;

mod backend;
mod case;
mod chemistry;
mod commands;
mod error;
mod fields;
mod flow;
mod hpcg;
mod input;
mod linear;
mod mesh;
mod mhd;
mod monitors;
mod output;
mod plot;
mod ranks;
mod remap;
mod simulation;
mod solver;
mod tables;
mod time;

pub use backend::DeviceChoice;
#[cfg(target_os = "linux")]
pub use backend::allocator::HugePages;
#[doc(hidden)]
pub use commands::{ENDING_SIGNALS, note_ignored_hangups};
pub use commands::{command, main};
pub use error::{Error, Fault, Result};
pub use simulation::{
    Case, Event, Options, Outcome, Progress, Restart, Simulation, Snapshot, Stop, TenoTables, Until,
};
