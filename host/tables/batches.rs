//! Groups cells into the batches that one warp reconstructs.

use std::ops::Range;
use std::sync::Arc;

use eider_device::parallel::GROUPS;
use rustc_hash::FxHashMap;

use super::stencils::Stencil;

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
    pub cells: Vec<u32>,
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

/// Keeps to the order of `curve` as far as sharing allows.
pub fn group(stencils: &[Stencil], curve: &[u32], sharing: Sharing) -> Vec<Group> {
    let (mut shared, mut alone) = (Vec::<Vec<u32>>::new(), Vec::new());
    let mut filling = FxHashMap::default();
    for &cell in curve {
        let stencil = &stencils[cell as usize];
        if sharing == Sharing::Never || !stencil.is_shared() {
            alone.push(cell);
            continue;
        }
        let batch = filling
            .entry(Arc::as_ptr(&stencil.table))
            .or_insert(shared.len());
        if shared.get(*batch).is_none_or(|cells| cells.len() == GROUPS) {
            *batch = shared.len();
            shared.push(Vec::with_capacity(GROUPS));
        }
        shared[*batch].push(cell);
    }
    let shared = shared.into_iter().map(|cells| Group {
        cells,
        is_tensor: sharing == Sharing::Tensor,
    });
    let alone = alone.chunks(GROUPS).map(|cells| Group {
        cells: cells.to_vec(),
        is_tensor: false,
    });
    shared.chain(alone).collect()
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
