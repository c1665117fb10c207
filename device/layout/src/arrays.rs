//! The arrays of cell averages and of face states.

use bytemuck::{Pod, Zeroable};
use eider_core::gas::{Conserved, MAX_VARIABLES};
use eider_core::parallel::{GROUPS, VECTOR_WIDTH, View, afresh};

/// Two values that a GPU thread reads with one instruction.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Pair(pub [f64; 2]);

/// The conserved variables of a cell and then its pressure, with room to spare below 3D.
pub type Record = [f64; MAX_VARIABLES + 1];

/// One level of cell averages: owned cells, then the halo, then mirror images.
/// Each pair of variables is an array of its own.
#[derive(Clone, Copy)]
pub struct States {
    pub(crate) pairs: View<Pair>,
    pub(crate) slots: usize,
}

impl States {
    #[inline(always)]
    pub const fn pairs_per_slot(dimension: usize) -> usize {
        (dimension + 4) / 2
    }

    #[inline(always)]
    pub fn pair(self, pair: usize, slot: usize) -> Pair {
        self.pairs.get(pair * self.slots + slot)
    }

    #[inline(always)]
    pub fn prefetch<const D: usize>(self, slot: usize) {
        for pair in 0..Self::pairs_per_slot(D) {
            self.pairs.prefetch(pair * self.slots + slot);
        }
    }

    #[inline(always)]
    pub fn set_pair(self, pair: usize, slot: usize, values: Pair) {
        self.pairs.set(pair * self.slots + slot, values);
    }

    #[inline(always)]
    pub fn record<const D: usize>(self, slot: usize) -> Record {
        let mut record = [0.0; MAX_VARIABLES + 1];
        for pair in 0..Self::pairs_per_slot(D) {
            [record[2 * pair], record[2 * pair + 1]] = self.pair(pair, slot).0;
        }
        record
    }

    #[inline(always)]
    pub fn get<const D: usize>(self, slot: usize) -> Conserved<D> {
        let record = self.record::<D>(slot);
        Conserved::from_fn(|variable| record[variable])
    }

    #[inline(always)]
    pub fn set<const D: usize>(self, slot: usize, state: Conserved<D>, pressure: f64) {
        let value = |index: usize| {
            if index < D + 2 {
                state[index]
            } else {
                pressure
            }
        };
        for pair in 0..Self::pairs_per_slot(D) {
            self.set_pair(pair, slot, Pair([value(2 * pair), value(2 * pair + 1)]));
        }
    }

    #[inline(always)]
    pub fn copy<const D: usize>(self, from: Self, slot: usize) {
        for pair in 0..Self::pairs_per_slot(D) {
            self.set_pair(pair, slot, from.pair(pair, slot));
        }
    }
}

/// Reconstructed states at face points, with the cells of a batch side by side.
/// A cell's batch slot is `GROUPS` times its batch plus its place in the batch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FaceStates {
    pub values: View<f64>,
    pub points_per_cell: usize,
}

impl FaceStates {
    #[inline(always)]
    fn first<const D: usize>(self, batch_slot: usize, point: usize) -> usize {
        (batch_slot / GROUPS * self.points_per_cell + point) * (D + 2) * GROUPS
            + batch_slot % GROUPS
    }

    #[inline(always)]
    pub fn get<const D: usize>(self, batch_slot: usize, point: usize) -> Conserved<D> {
        // This takes 32 bits, as no GPU holds more rows, and a flux kernel has no register to spare.
        let row = afresh(batch_slot / GROUPS * self.points_per_cell + point);
        let first = row * (D + 2) * GROUPS + batch_slot % GROUPS;
        if VECTOR_WIDTH > 1 {
            // A CPU would keep an address for each variable.
            let values = self.values.from(first);
            return Conserved::from_fn(|variable| values.get(variable * GROUPS));
        }
        Conserved::from_fn(|variable| self.values.get(first + variable * GROUPS))
    }

    /// One variable at one point, for the cells of a batch.
    #[inline(always)]
    pub fn line<const D: usize>(self, batch: usize, point: usize, variable: usize) -> View<f64> {
        self.values.part(
            self.first::<D>(batch * GROUPS, point) + variable * GROUPS,
            GROUPS,
        )
    }

    /// Brings some points of a whole batch into a CPU's cache, which must hold what it writes.
    #[inline(always)]
    pub fn prefetch<const D: usize>(self, batch_slot: usize, points: core::ops::Range<usize>) {
        for line in points.start * (D + 2)..points.end * (D + 2) {
            self.values
                .prefetch(self.first::<D>(batch_slot, 0) + line * GROUPS);
        }
    }

    #[inline(always)]
    pub fn set<const D: usize>(self, batch_slot: usize, point: usize, state: Conserved<D>) {
        let first = self.first::<D>(batch_slot, point);
        for variable in 0..D + 2 {
            self.values.set(first + variable * GROUPS, state[variable]);
        }
    }
}
