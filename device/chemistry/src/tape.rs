//! Sparse linear algebra, written out by the host as levels of independent sums of products.

use eider_core::parallel::View;

use crate::work::Work;

/// Sets the slot `target` to the slot `source` plus some products of pairs of slots.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Default)]
pub struct Task {
    pub target: u32,
    pub source: u32,
    pub first_bundle: u32,
    pub bundles: u16,
    /// Whether to store -1 over the sum.
    pub is_pivot: bool,
}

/// The slots of four products in 16 bits each, or of two in 32 bits each.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Default)]
pub struct Bundle(pub [u32; 4]);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tape {
    /// Where each level's tasks end.
    pub levels: View<u32>,
    /// With a spare one at the end, as `bundles` has, for reading ahead.
    pub tasks: View<Task>,
    pub bundles: View<Bundle>,
    pub has_short_slots: bool,
}

impl Tape {
    /// Ends with a barrier, unless there is nothing to do.
    #[inline(always)]
    pub(super) fn run(&self, work: Work) {
        let last = self.tasks.len() as u32 - 1;
        let task_at = |index: u32| self.tasks.get(index.min(last) as usize);
        let (mut index, mut task) = (work.part, task_at(work.part));
        for level in 0..self.levels.len() {
            // A GPU spends its time here waiting for the tables, so each read is a turn ahead.
            let end = self.levels.get(level);
            let first_of_next = task_at(end + work.part);
            while index < end {
                index += work.parts;
                let next = task_at(index);
                self.perform(task, work);
                task = next;
            }
            (index, task) = (end + work.part, first_of_next);
            work.barrier();
        }
    }

    #[inline(always)]
    fn perform(&self, task: Task, work: Work) {
        let bundles = self
            .bundles
            .part(task.first_bundle as usize, task.bundles as usize + 1);
        let (mut sum, mut bundle) = (work.get(task.source), bundles.get(0));
        for index in 1..bundles.len() {
            let Bundle(slots) = bundle;
            bundle = bundles.get(index);
            if self.has_short_slots {
                for term in 0..4 {
                    sum = work
                        .get(slots[term] & 0xffff)
                        .fma(work.get(slots[term] >> 16), sum);
                }
            } else {
                sum = work.get(slots[0]).fma(work.get(slots[1]), sum);
                sum = work.get(slots[2]).fma(work.get(slots[3]), sum);
            }
        }
        if task.is_pivot {
            sum = -1.0 / sum;
        }
        work.set(task.target, sum);
    }
}
