//! Magnetohydrodynamics on blocks of cells, with the constrained transport of Stone and Gardiner (2009).
//!
//! Magnetic pressure is B²/2. A stage comes after [`ghosts`]. It is one launch of [`stage`] for an ideal
//! plasma on a uniform box, and [`passes`] for any other. The two give the same bits.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

#[cfg(test)]
extern crate std;

pub mod cells;
mod characteristic;
mod faces;
pub mod fallback;
pub mod ghosts;
pub mod kernels;
pub mod levels;
pub mod passes;
pub mod physics;
pub mod reconstruction;
pub mod riemann;
pub mod runs;
pub mod shocks;
pub mod sources;
pub mod stage;
pub mod step_size;
pub mod storage;
pub mod tiles;
mod walls;
