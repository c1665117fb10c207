//! Ideal magnetohydrodynamics on uniform boxes, by the scheme of Stone and Gardiner (2009).
//!
//! Magnetic pressure is B²/2. A step is two launches of [`stage`], each after [`ghosts`].

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

#[cfg(test)]
extern crate std;

pub mod cells;
mod faces;
pub mod fallback;
pub mod ghosts;
pub mod kernels;
pub mod riemann;
pub mod shocks;
pub mod stage;
pub mod step_size;
pub mod storage;
pub mod tiles;
mod walls;
