//! Mixtures of thermally perfect gases, and their reactions. Units are SI, with kmol.
//!
//! [`Thermo`] and [`Transport`] are for flow kernels. Their functions take a composition as a
//! closure from a species' number to its mass fraction, and need no array sized by the species.

pub mod thermo;
pub mod transport;

pub use thermo::Thermo;
pub use transport::Transport;

/// In J/(kmol K).
pub const GAS_CONSTANT: f64 = 8_314.462_618_153_24;
/// The standard state's pressure, in Pa.
pub const ATMOSPHERE: f64 = 101_325.0;
