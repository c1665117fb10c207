//! Groups cells into the batches that one warp reconstructs.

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

/// Lists of up to `GROUPS` cells of the mesh.
pub struct Grouping {
    sharing: Sharing,
    /// Batches whose cells have one table.
    shared: Vec<Vec<u32>>,
    own: Vec<Vec<u32>>,
}

/// Keeps to the order of `curve` as far as sharing allows.
pub fn group(stencils: &[Stencil], curve: &[u32], sharing: Sharing) -> Grouping {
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
    Grouping {
        sharing,
        shared,
        own: alone.chunks(GROUPS).map(<[u32]>::to_vec).collect(),
    }
}

impl Grouping {
    pub fn batches(&self) -> impl Iterator<Item = &[u32]> {
        self.shared.iter().chain(&self.own).map(Vec::as_slice)
    }

    pub fn tensor_batches(&self) -> usize {
        if self.sharing == Sharing::Tensor {
            self.shared.len()
        } else {
            0
        }
    }

    pub fn cells(&self) -> Vec<u32> {
        self.batches().flatten().copied().collect()
    }

    pub fn seats(&self) -> Vec<u32> {
        let mut seats = vec![0; self.batches().map(<[u32]>::len).sum()];
        for (batch, cells) in self.batches().enumerate() {
            for (place, &cell) in cells.iter().enumerate() {
                seats[cell as usize] = (batch * GROUPS + place) as u32;
            }
        }
        seats
    }
}
