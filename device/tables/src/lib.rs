//! The kernels that make stencils and tables, with a team for each cell.
//!
//! 1. [`keys`] finds and ranks a pool of nearby cells, and hashes its scaled, rounded geometry.
//! 2. [`moments`] and [`fit`] draft a table from that geometry alone, so equal keys can share it.
//! 3. [`pack`] copies drafts to their batches, and [`stencils`] writes each cell's own stencil.
//!
//! Only independent sums run in parallel, so the size of a team never changes the bits. Nor does
//! the [`Room`] that it is given: a cell that outgrows it is reported, and nothing is cut short.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

mod draft;
pub mod fit;
mod frame;
mod gap;
mod hash;
pub mod kernels;
mod key;
pub mod keys;
mod lattice;
mod least_squares;
mod level;
pub mod moments;
mod outline;
pub mod pack;
mod request;
mod room;
mod roughness;
mod search;
pub mod stencils;
mod topology;
mod visited;
mod walk;

pub use draft::Draft;
pub use frame::{Frame, inverse_cholesky, spread};
pub use key::Point;
pub use level::{Level, RulePoint};
pub use outline::Ranks;
pub use request::{Recipe, most_searched};
pub use room::{FitRoom, Room, SearchRoom};
pub use topology::{Lists, Mirrored, NodePlane, Topology};

use eider_core::geometry::{FaceRule, MAX_FACES};

/// How many ever larger pools a cell may try.
pub const ATTEMPTS: usize = 3;

const MAX_POOL: usize = 512;
const MAX_SECTOR: usize = 48;
/// A cell on the edge between two sectors belongs to both.
const SECTOR_OVERLAP: f64 = 1e-4;
/// The most face points that a cell has.
const MAX_POINTS: usize = MAX_FACES * FaceRule::MAX_POINTS;
/// Values that a task loads together, to hide a GPU's latency and fill a CPU's vectors.
const RUN: usize = 8;
