//! TENO reconstruction on unstructured meshes (Ji, Liang and Fu 2022; Liang, Shyy and Fu 2025).
//!
//! In each stage, `smooth` gives every cell its central polynomial, and `troubled` reworks the cells
//! that it handed on.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

pub mod kernels;
mod smooth;
mod troubled;

use eider_core::parallel::View;
use eider_layout::mesh::Mesh;
use eider_layout::selection::Troubled;
use eider_layout::state::State;
use eider_layout::table::Tables;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TenoArguments {
    pub mesh: Mesh,
    pub state: State,
    pub tables: Tables,
    /// The batches that a smooth pass takes.
    pub first_batch: usize,
    pub batch_count: usize,
    /// In no fixed order, which no result depends on.
    pub troubled: View<Troubled>,
}
