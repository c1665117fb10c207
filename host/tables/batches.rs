//! The batches of cells that one warp reconstructs, and their order.

use std::ops::Range;

/// What to do with cells whose tables are the same. It changes the speed and never the bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// One table, on tensor cores.
    Tensor,
    /// Interleaved copies, for GPUs with no fast FP64 tensor cores.
    Plain,
    /// Batches in the order of the curve, whatever their tables.
    Never,
}

/// Up to `GROUPS` cells of the mesh, which have consecutive slots.
pub struct Group {
    /// Its place in the order that groups were made, which is that of their memory.
    pub number: usize,
    /// That of its first cell along the curve.
    pub position: usize,
    pub cells: Vec<u32>,
    /// Whether its cells were chosen for having the same table.
    pub is_shared: bool,
    /// Whether it has one table, for the tensor-core kernel.
    pub is_tensor: bool,
}

/// Batches that run together: first those of the tensor-core kernel, and then the others.
#[derive(Clone, Debug)]
pub struct Zone {
    pub tensor: Range<usize>,
    pub plain: Range<usize>,
}

/// The inner zone reads only owned cells, so it need not wait for the halo.
#[derive(Clone, Debug)]
pub struct Zones {
    pub inner: Zone,
    pub outer: Zone,
}

impl Zone {
    pub fn batches(&self) -> Range<usize> {
        self.tensor.start..self.plain.end
    }
}

/// Sorts the groups by zone, which makes them the batches.
pub fn sort_into_zones(groups: &mut [Group], needs_halo: impl Fn(u32) -> bool) -> Zones {
    let kind = |group: &Group| {
        let is_outer = group.cells.iter().any(|&cell| needs_halo(cell));
        2 * usize::from(is_outer) + usize::from(!group.is_tensor)
    };
    groups.sort_by_cached_key(kind);
    let start = |first: usize| groups.partition_point(|group| kind(group) < first);
    let zone = |first: usize| Zone {
        tensor: start(first)..start(first + 1),
        plain: start(first + 1)..start(first + 2),
    };
    Zones {
        inner: zone(0),
        outer: zone(2),
    }
}
