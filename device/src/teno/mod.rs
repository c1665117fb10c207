//! TENO reconstruction on unstructured meshes (Ji, Liang and Fu 2022; Liang, Shyy and Fu 2025).
//!
//! `setup` makes a table for each distinct stencil. In each stage, `smooth` gives every cell its
//! central polynomial, and `troubled` reworks the cells that it handed on.

pub mod basis;
pub mod positivity;
pub mod reals;
pub(crate) mod selection;
pub mod setup;
pub mod smooth;
pub mod table;
pub mod troubled;

use crate::flow::storage::Flow;
use crate::parallel::View;
use table::Tables;

/// A cell that the smooth pass could not finish.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Troubled {
    pub batch_slot: usize,
    pub variance: f64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TenoArguments {
    pub flow: Flow,
    pub tables: Tables,
    /// The batches that a smooth pass takes.
    pub first_batch: usize,
    pub batch_count: usize,
    /// In no fixed order, which no result depends on.
    pub troubled: View<Troubled>,
}

/// A cell is troubled above this variance of relative differences in density or pressure.
pub(crate) const TROUBLED_VARIANCE: f64 = 1e-3;
