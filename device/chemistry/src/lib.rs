//! The reactions of mixtures. Units are SI, with kmol.
//!
//! A flow reacts by filling a [`Batch`](eider_core::reactors::Batch) and launching three kernels: [`queue::queue_reactors`],
//! [`react::react`] and [`settle::settle_reactors`].

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

mod batch;
mod control;
#[cfg(not(target_arch = "nvptx64"))]
pub mod inspection;
pub mod kernels;
mod mass_action;
pub mod migration;
pub mod pressure;
pub mod queue;
pub mod rates;
pub mod react;
pub mod rodas;
pub mod settle;
pub mod system;
pub mod tape;
mod wide;
pub mod work;

pub use batch::{ReactorArguments, Tolerances};
pub use mass_action::{Power, Tail};

/// The standard state's pressure, in Pa.
pub const ATMOSPHERE: f64 = 101_325.0;
/// Stands in for zero under a logarithm.
const TINY: f64 = 1e-300;
