//! Kernels that serve every solver.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

pub mod kernels;
pub mod limits;
pub mod rounding;
pub mod step;
