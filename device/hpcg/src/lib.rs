//! The kernels of HPCG (Dongarra, Heroux and Luszczek 2016): conjugate gradients with a multigrid
//! preconditioner, on a 27-point matrix whose every value is read from memory.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

pub mod grid;
pub mod kernels;
pub mod matrix;
pub mod problem;
pub mod smoother;
pub mod surface;
pub mod vectors;

/// The entries of a row, with x fastest, whether or not their points exist.
pub const SLOTS: usize = 27;
pub const DIAGONAL: usize = SLOTS / 2;

/// From a row's point to that of an entry.
#[inline(always)]
pub fn step(slot: usize) -> [i32; 3] {
    [slot % 3, slot / 3 % 3, slot / 9].map(|place| place as i32 - 1)
}
