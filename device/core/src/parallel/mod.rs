//! How one kernel body runs on both a GPU and a CPU.
//!
//! A kernel is written as phases, each a loop over lanes or tasks, with barriers between them.
//! On the GPU a thread takes its own turn of each loop; on the CPU one thread takes every turn.
//! `gpu` and `cpu` give the same primitives, and nothing else knows which is in use.

#[cfg_attr(target_arch = "nvptx64", path = "gpu.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "cpu.rs")]
#[doc(hidden)]
pub mod target;

mod kernel;
mod registry;
mod team;
#[cfg(not(target_arch = "nvptx64"))]
mod vectors;
mod view;
mod warp;

pub use kernel::{Kernel, TeamShape, is_skipped};
pub use target::{HELD_LANES, VECTOR_WIDTH, afresh, rolled, unzip, unzip_groups};
pub use team::Team;
#[cfg(not(target_arch = "nvptx64"))]
pub use vectors::Vectors;
pub use view::View;
pub use warp::{GROUPS, Lane, Lanes, PARTS, WARP, Warp};
