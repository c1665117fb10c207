//! Sparse linear systems with a block for each pair of cells: GMRES, and multigrid to precondition it.
//!
//! A row's unknowns are a few that are coupled, and then any number of separate ones. So a block is
//! a dense matrix, by columns, and then a number for each of the others.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

mod block;
pub mod kernels;
pub mod krylov;
pub mod lines;
pub mod transfer;
