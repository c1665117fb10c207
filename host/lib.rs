//! Eider: high-order finite volumes for compressible flow on CPUs and NVIDIA GPUs.

pub mod case;
pub mod error;
pub mod mesh;
pub mod output;
