//! Mixtures of thermally perfect gases, and their reactions. Units are SI, with kmol.
//!
//! [`Thermo`] and [`Transport`] are for flow kernels. Their functions take a composition as a
//! closure from a species' number to its mass fraction, and need no array sized by the species.
//!
//! A flow reacts by filling a [`Batch`] and launching three kernels: [`queue::queue_reactors`],
//! [`react::react`] and [`settle::settle_reactors`].

mod batch;
mod control;
mod mass_action;
pub mod migration;
pub mod pressure;
pub mod queue;
pub mod rates;
pub mod react;
mod rodas;
pub mod settle;
pub mod system;
pub mod tape;
pub mod thermo;
pub mod transport;
mod wide;
mod work;

pub use batch::{Batch, ReactorArguments, Tolerances};
pub use mass_action::{Power, Tail};
pub use thermo::Thermo;
pub use transport::Transport;

/// In J/(kmol K).
pub const GAS_CONSTANT: f64 = 8_314.462_618_153_24;
/// The standard state's pressure, in Pa.
pub const ATMOSPHERE: f64 = 101_325.0;
/// Stands in for zero under a logarithm.
const TINY: f64 = 1e-300;
