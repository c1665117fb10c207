//! A thread's access to the numbers of the cells that it works on.
//!
//! A team holds several columns of cells, with their numbers interleaved in numbered slots, and
//! the threads of a column are its parts. They share each phase's tasks. No task's arithmetic
//! depends on who does it, so neither do the bits. A CPU has one column, which is a vector of
//! cells, and one part.

use eider_core::parallel::{Team, VECTOR_WIDTH, View};

use crate::wide::Wide;

const IS_VECTOR: bool = VECTOR_WIDTH > 1;

#[derive(Clone, Copy)]
pub struct Work {
    team: Team,
    /// All the team's slots.
    shared: View<f64>,
    /// The same, from this thread's column on.
    own: View<f64>,
    columns: u32,
    pub part: u32,
    pub parts: u32,
}

impl Work {
    #[inline(always)]
    pub fn new(team: Team, memory: View<f64>, columns: u32, parts: u32) -> Self {
        debug_assert!(!IS_VECTOR || columns * parts == 1);
        let (columns, parts) = if IS_VECTOR { (1, 1) } else { (columns, parts) };
        let thread = team.tasks(usize::MAX).next().unwrap_or(0) as u32;
        Self {
            team,
            shared: memory,
            own: memory.from((thread % columns) as usize),
            columns,
            part: thread / columns,
            parts,
        }
    }

    #[inline(always)]
    fn place(self, slot: u32) -> usize {
        (slot * self.columns) as usize * VECTOR_WIDTH
    }

    #[inline(always)]
    pub fn get(self, slot: u32) -> Wide {
        Wide(self.own.get_many(self.place(slot)))
    }

    #[inline(always)]
    pub fn set(self, slot: u32, value: Wide) {
        self.own.set_many(self.place(slot), value.0);
    }

    #[inline(always)]
    pub fn get_lane(self, slot: u32, lane: usize) -> f64 {
        self.own.get(self.place(slot) + lane)
    }

    #[inline(always)]
    pub fn set_lane(self, slot: u32, lane: usize, value: f64) {
        self.own.set(self.place(slot) + lane, value);
    }

    /// Whether a slot is zero or more for any cell of the team.
    #[inline(always)]
    pub fn any_in_team(self, slot: u32) -> bool {
        let mut found = false;
        for cell in 0..self.columns as usize * VECTOR_WIDTH {
            found |= self.shared.get(self.place(slot) + cell) >= 0.0;
        }
        found
    }

    /// This part's share of a phase. It gets the same tasks each time that it asks.
    #[inline(always)]
    pub fn tasks(self, count: u32) -> impl Iterator<Item = u32> {
        let (mut next, parts) = (self.part, self.parts);
        core::iter::from_fn(move || {
            let task = next;
            next = next.wrapping_add(parts);
            (task < count).then_some(task)
        })
    }

    /// Whether this part does what only one in its column may do. The last has the fewest tasks.
    #[inline(always)]
    pub fn is_root(self) -> bool {
        self.part + 1 == self.parts
    }

    #[inline(always)]
    pub fn barrier(self) {
        self.team.barrier();
    }
}
