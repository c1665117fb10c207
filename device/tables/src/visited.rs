//! A set in scratch memory, for the nodes and cells that a search has seen.

use eider_core::parallel::{Team, View};

/// Open addressing, with zero for an empty slot.
#[derive(Clone, Copy)]
pub(super) struct Visited {
    pub slots: View<u64>,
}

impl Visited {
    #[inline(always)]
    pub fn scratch_words(capacity: usize) -> usize {
        capacity + capacity / 4 + 1
    }

    #[inline(always)]
    pub fn new(scratch: &mut View<f64>, capacity: usize) -> Self {
        Self {
            slots: scratch.take(Self::scratch_words(capacity)),
        }
    }

    #[inline(always)]
    pub fn clear(self, team: Team) {
        for slot in team.tasks(self.slots.len()) {
            self.slots.set(slot, 0);
        }
    }

    /// The slot that holds a value, or else the empty one where it belongs, and whether it is there.
    #[inline(always)]
    fn find(self, value: u64) -> (usize, bool) {
        let mut slot = first_slot(value, self.slots.len());
        loop {
            match self.slots.get(slot) {
                0 => return (slot, false),
                held if held == value => return (slot, true),
                _ => slot = next_slot(slot, self.slots.len()),
            }
        }
    }

    #[inline(always)]
    pub fn holds(self, value: u64) -> bool {
        self.find(value).1
    }

    /// Adds a value that is not zero, and says whether it is new.
    #[inline(always)]
    pub fn insert(self, value: u64) -> bool {
        let (slot, is_held) = self.find(value);
        self.slots.set(slot, value);
        !is_held
    }
}

/// Where to look first for a value, among fewer than 2^32 slots.
#[inline(always)]
pub(super) fn first_slot(value: u64, slots: usize) -> usize {
    let scrambled = value.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
    ((scrambled * u64::from(slots as u32)) >> 32) as usize
}

#[inline(always)]
pub(super) fn next_slot(slot: usize, slots: usize) -> usize {
    if slot + 1 == slots { 0 } else { slot + 1 }
}
