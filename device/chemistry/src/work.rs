//! A thread's access to the numbers of the cells that it works on.
//!
//! A team holds several columns of cells, with their numbers in numbered slots, and
//! the threads of a column are its parts. They share each phase's tasks. No task's arithmetic
//! depends on who does it, so neither do the bits. A CPU has one column, which is a vector of
//! cells, and one part.

use eider_core::parallel::{Team, VECTOR_WIDTH, View};

use crate::wide::Wide;

const IS_VECTOR: bool = VECTOR_WIDTH > 1;

/// One part's hold on slots of `N`. By default it has them to itself.
pub trait Work<N>: Copy {
    fn get(self, slot: u32) -> N;
    fn set(self, slot: u32, value: N);

    /// This part's number, and how many there are.
    #[inline(always)]
    fn part(self) -> (u32, u32) {
        (0, 1)
    }

    #[inline(always)]
    fn barrier(self) {}

    /// Whether it is known that a tape needs no high bits.
    #[inline(always)]
    fn has_few_slots(self) -> bool {
        false
    }

    /// This part's share of a phase. It gets the same tasks each time that it asks.
    #[inline(always)]
    fn tasks(self, count: u32) -> impl Iterator<Item = u32> {
        let (mut next, parts) = self.part();
        core::iter::from_fn(move || {
            let task = next;
            next = next.wrapping_add(parts);
            (task < count).then_some(task)
        })
    }

    /// Whether this part does what only one in its column may do. The last has the fewest tasks.
    #[inline(always)]
    fn is_root(self) -> bool {
        let (part, parts) = self.part();
        part + 1 == parts
    }
}

/// The slots between columns in the scratch. It spreads them over the banks.
pub const fn pitch(slots: u32) -> usize {
    (slots as usize).next_multiple_of(16) + 1
}

#[derive(Clone, Copy)]
pub(crate) struct Column {
    team: Team,
    /// From this column's first slot on.
    pub memory: View<f64>,
    /// Between its slots.
    stride: u32,
    is_in_scratch: bool,
    part: u32,
    parts: u32,
}

impl Column {
    /// Its slots are interleaved with the other columns', which then share cache lines.
    #[inline(always)]
    pub fn in_memory(team: Team, memory: View<f64>, columns: u32, parts: u32) -> Self {
        let (column, this) = Self::new(team, columns, parts);
        Self {
            memory: memory.from(column),
            stride: if IS_VECTOR { 1 } else { columns },
            is_in_scratch: false,
            ..this
        }
    }

    /// Its slots are side by side, which takes the fewest instructions to address.
    #[inline(always)]
    pub fn in_scratch(team: Team, slots: u32, columns: u32, parts: u32) -> Self {
        let (column, this) = Self::new(team, columns, parts);
        Self {
            memory: team.scratch.from(column * pitch(slots)),
            ..this
        }
    }

    #[inline(always)]
    fn new(team: Team, columns: u32, parts: u32) -> (usize, Self) {
        debug_assert!(!IS_VECTOR || columns * parts == 1);
        let (columns, parts) = if IS_VECTOR { (1, 1) } else { (columns, parts) };
        let thread = team.tasks(usize::MAX).next().unwrap_or(0) as u32;
        let this = Self {
            team,
            memory: team.scratch,
            stride: 1,
            is_in_scratch: true,
            part: thread / columns,
            parts,
        };
        ((thread % columns) as usize, this)
    }

    #[inline(always)]
    fn place(self, slot: u32) -> usize {
        (slot * self.stride) as usize * VECTOR_WIDTH
    }

    #[inline(always)]
    pub fn get_lane(self, slot: u32, lane: usize) -> f64 {
        self.memory.get(self.place(slot) + lane)
    }

    #[inline(always)]
    pub fn set_lane(self, slot: u32, lane: usize, value: f64) {
        self.memory.set(self.place(slot) + lane, value);
    }
}

impl Work<Wide> for Column {
    #[inline(always)]
    fn get(self, slot: u32) -> Wide {
        Wide(self.memory.get_many(self.place(slot)))
    }

    #[inline(always)]
    fn set(self, slot: u32, value: Wide) {
        self.memory.set_many(self.place(slot), value.0);
    }

    #[inline(always)]
    fn part(self) -> (u32, u32) {
        (self.part, self.parts)
    }

    #[inline(always)]
    fn barrier(self) {
        self.team.barrier();
    }

    #[inline(always)]
    fn has_few_slots(self) -> bool {
        self.is_in_scratch
    }
}
