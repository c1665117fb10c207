//! What every kernel is built from: one source, compiled for the host and to PTX.
//!
//! The crates of `device/` are internal to Eider and have no stable API.

#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(stdarch_nvptx, asm_experimental_arch, core_float_math)
)]

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

pub mod characteristic;
pub mod clock;
pub mod exponential;
pub mod expression;
pub mod fields;
pub mod gas;
pub mod geometry;
pub mod math;
pub mod number;
pub mod parallel;
pub mod reactors;
pub mod sum;
pub mod thermo;
pub mod transport;
