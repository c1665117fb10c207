//! Kernels that measure what a device can do at best.

use crate::math::{add, add_scaled};
use crate::parallel::{Team, View, rolled};

/// Independent chains of operations, enough to hide their latency on either processor.
const CHAINS: usize = 48;
const ROUNDS: usize = 4096;
/// The floating-point operations of one item of [`multiply_add`].
pub const OPERATIONS_PER_ITEM: usize = 2 * CHAINS * ROUNDS;
/// The words that one item of [`stream`] reads from each array.
pub const STREAM_WORDS: usize = 8;

/// Reads far more than it writes, as a sparse product does: it sums `STREAM_WORDS` parts of the
/// first array into the second.
#[inline(always)]
pub fn stream(&[from, to]: &[View<f64>; 2], team: Team) {
    for index in team.items(to.len()) {
        let mut sum = 0.0;
        for part in 0..STREAM_WORDS {
            sum += from.get(part * to.len() + index);
        }
        to.set(index, sum);
    }
}

/// An item has 8 of the values, so that a CPU fills its vectors.
#[inline(always)]
pub fn multiply_add(values: &View<f64>, team: Team) {
    for index in team.items(values.len() / 8) {
        let factor = values.get(8 * index);
        let mut chains = [[0.0; 8]; CHAINS / 8];
        for chain in 0..CHAINS {
            chains[chain / 8][chain % 8] = chain as f64;
        }
        for _ in 0..rolled(ROUNDS) {
            for chain in &mut chains {
                *chain = add_scaled([factor; 8], factor, *chain);
            }
        }
        let mut sums = [0.0; 8];
        for chain in chains {
            sums = add(sums, chain);
        }
        values.set_many(8 * index, sums);
    }
}
