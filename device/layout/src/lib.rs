//! How a flow's mesh, states and tables lie in memory. It has no kernels, and the families that
//! share these arrays need not know each other.

#![no_std]

#[cfg(test)]
extern crate std;

pub mod arrays;
pub mod basis;
pub mod face_means;
pub mod mesh;
pub mod mixture;
pub mod positivity;
pub mod reals;
pub mod selection;
pub mod shocks;
pub mod state;
pub mod table;
