//! A set in scratch memory, for the nodes and cells that a search has seen.

use crate::parallel::View;

const SLOT_BITS: usize = 14;
const SLOTS: usize = 1 << SLOT_BITS;

/// Open addressing, with a list of the slots in use so that clearing costs only what was used.
/// Its scratch must start as zeros.
#[derive(Clone, Copy)]
pub(super) struct Visited {
    slots: View<u64>,
    used: View<u16>,
    count: View<u32>,
}

impl Visited {
    pub const CAPACITY: usize = SLOTS / 2;
    pub const SCRATCH_WORDS: usize = SLOTS + Self::CAPACITY / 4 + 1;

    pub fn new(scratch: &mut View<f64>) -> Self {
        Self {
            slots: scratch.take(SLOTS),
            used: scratch.take(Self::CAPACITY),
            count: scratch.take(1),
        }
    }

    #[inline(always)]
    pub fn clear(self) {
        for index in 0..self.count.get(0) as usize {
            self.slots.set(self.used.get(index).into(), 0);
        }
        self.count.set(0, 0);
    }

    /// Adds a value that is not zero, and says whether it is new.
    #[inline(always)]
    pub fn insert(self, value: u64) -> bool {
        let mut slot = (value.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize;
        loop {
            match self.slots.get(slot) {
                0 => break,
                held if held == value => return false,
                _ => slot = (slot + 1) % SLOTS,
            }
        }
        let count = self.count.get(0);
        self.slots.set(slot, value);
        self.used.set(count as usize, slot as u16);
        self.count.set(0, count + 1);
        true
    }
}
