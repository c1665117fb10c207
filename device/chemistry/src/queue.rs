//! Lists the cells that react, in classes of their last cost, so that the dearest start first.

use eider_core::parallel::{Team, TeamShape};

use crate::ReactorArguments;

/// Each class's cells cost about twice those of the one before.
pub const CLASSES: usize = 8;
const IDLE: u32 = u32::MAX;

pub const QUEUE_SHAPE: TeamShape = TeamShape {
    scratch_words: CLASSES + TeamShape::THREADS.items,
    ..TeamShape::THREADS
};

/// A team counts its own cells first, so that few atomics meet at one address.
#[inline(always)]
pub fn queue_reactors(arguments: &ReactorArguments, team: Team) {
    let (batch, mut scratch) = (&arguments.batch, team.scratch);
    let counts = scratch.take::<u64>(CLASSES);
    let places = scratch.take::<[u32; 2]>(QUEUE_SHAPE.items);
    for class in team.tasks(CLASSES) {
        counts.set(class, 0);
    }
    team.barrier();
    for cell in team.items(arguments.cells) {
        batch.failures.set(cell, 0);
        let mut place = [IDLE; 2];
        if arguments.reacts(cell) {
            let class = (u32::BITS - batch.costs.get(cell).saturating_sub(1).leading_zeros())
                .min(CLASSES as u32 - 1);
            place = [class, counts.atomic_add(class as usize, 1) as u32];
        }
        places.set(cell % QUEUE_SHAPE.items, place);
    }
    team.barrier();
    for class in team.tasks(CLASSES) {
        if counts.get(class) > 0 {
            counts.set(class, arguments.counts.atomic_add(class, counts.get(class)));
        }
    }
    team.barrier();
    for cell in team.items(arguments.cells) {
        let [class, place] = places.get(cell % QUEUE_SHAPE.items);
        if class != IDLE {
            let place = counts.get(class as usize) as usize + place as usize;
            arguments
                .queues
                .set(class as usize * batch.stride + place, cell as u32);
        }
    }
}

/// The dearest cell that nobody has taken.
#[inline(always)]
pub(super) fn take(arguments: &ReactorArguments) -> Option<u32> {
    let mut place = arguments.counts.atomic_add(CLASSES, 1);
    for class in (0..CLASSES).rev() {
        let count = arguments.counts.get(class);
        if place < count {
            return Some(
                arguments
                    .queues
                    .get(class * arguments.batch.stride + place as usize),
            );
        }
        place -= count;
    }
    None
}
