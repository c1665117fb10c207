//! Eider's physics and kernels: one source, compiled for the host and to PTX.
//!
//! This crate is internal to Eider and has no stable API.

#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(abi_ptx, stdarch_nvptx, asm_experimental_arch, core_float_math)
)]

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

pub mod chemistry;
pub mod clock;
pub mod exponential;
pub mod expression;
pub mod fields;
pub mod flow;
pub mod gas;
pub mod geometry;
pub mod hpcg;
pub mod kernels;
pub mod limits;
pub mod math;
pub mod mhd;
pub mod parallel;
pub mod sum;
pub mod teno;
