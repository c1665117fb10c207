//! Threads that share scratch memory and a barrier: a CUDA block, or one CPU thread.

use super::{TeamShape, VECTOR_WIDTH, View, WARP, Warp, rolled, target};

#[derive(Clone, Copy)]
pub struct Team {
    /// This team's number in the launch.
    pub index: usize,
    /// The number of teams in the launch.
    pub count: usize,
    pub shape: TeamShape,
    pub scratch: View<f64>,
    /// Whether it runs with 32 registers of [`VECTOR_WIDTH`] values.
    pub has_wide_registers: bool,
}

impl Team {
    /// The same team, counted from the other end on a GPU. A kernel that begins where the one before
    /// it ended finds its input still in the cache.
    #[inline(always)]
    pub fn backwards(self) -> Self {
        let index = if VECTOR_WIDTH == 1 {
            self.count - 1 - self.index
        } else {
            self.index
        };
        Self { index, ..self }
    }

    /// In a launch that gives each of some parts as many teams: this team's part, and the team as that
    /// alone sees it.
    #[inline(always)]
    pub fn among(self, parts: usize) -> (usize, Self) {
        let count = self.count as u32 / parts as u32;
        let own = Self {
            index: (self.index as u32 % count) as usize,
            count: count as usize,
            ..self
        };
        ((self.index as u32 / count) as usize, own)
    }

    /// Shares tasks among the lanes. A lane gets the same tasks each time it asks.
    #[inline(always)]
    pub fn tasks(self, count: usize) -> impl Iterator<Item = usize> {
        target::tasks(count, self.shape.lanes)
    }

    /// Whether this lane does the work that only one may do.
    #[inline(always)]
    pub fn is_root(self) -> bool {
        target::is_root()
    }

    /// This team's share of the launch's independent items.
    #[inline(always)]
    pub fn items(self, count: usize) -> impl Iterator<Item = usize> {
        target::one_each(self.index * self.shape.lanes, self.shape.lanes, 1, count)
    }

    /// This team's share of the launch's items when each lane takes several.
    #[inline(always)]
    pub fn local_range(self, count: usize) -> impl Iterator<Item = usize> {
        let first = self.index * self.shape.items;
        self.tasks(self.shape.items.min(count - first))
            .map(move |task| first + task)
    }

    /// This team's share of the launch's items when all its lanes work on each.
    #[inline(always)]
    pub fn each(self, count: usize) -> core::ops::Range<usize> {
        let first = self.index * self.shape.items;
        first..rolled(count.min(first + self.shape.items))
    }

    /// This team's share of the launch's items when each takes a whole warp.
    #[inline(always)]
    pub fn warps(self, count: usize) -> impl Iterator<Item = Warp> {
        let warps = self.shape.lanes / WARP;
        let (first, words) = (self.index * warps, self.shape.scratch_words / warps);
        target::one_each(first, warps, WARP, count).map(move |index| Warp {
            index,
            scratch: self.scratch.part((index - first) * words, words),
        })
    }

    /// A barrier that tells each lane whether any of them holds this true.
    #[inline(always)]
    pub fn any(self, holds: bool) -> bool {
        target::team_any(holds)
    }

    /// Waits until every lane has finished the phase before.
    #[inline(always)]
    pub fn barrier(self) {
        target::team_barrier();
    }
}
