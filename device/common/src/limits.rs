//! Kernels that measure what a device can do at best.

use eider_core::math::{add, add_scaled};
use eider_core::parallel::{Team, View, rolled};

/// Independent chains of operations. It takes most of a processor's registers to hide their latency.
const CHAINS: usize = 96;
const ROUNDS: usize = 2048;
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
        let mut sums = [0.0; 8];
        if team.has_wide_registers {
            sums = add_chains::<{ CHAINS / 8 }>(sums, 0, factor);
        } else {
            for half in 0..2 {
                sums = add_chains::<{ CHAINS / 16 }>(sums, half * CHAINS / 2, factor);
            }
        }
        values.set_many(8 * index, sums);
    }
}

#[inline(always)]
fn add_chains<const VECTORS: usize>(mut sums: [f64; 8], first: usize, factor: f64) -> [f64; 8] {
    let mut chains = [[0.0; 8]; VECTORS];
    for chain in 0..8 * VECTORS {
        chains[chain / 8][chain % 8] = (first + chain) as f64;
    }
    for _ in 0..rolled(ROUNDS) {
        for chain in &mut chains {
            *chain = add_scaled([factor; 8], factor, *chain);
        }
    }
    for chain in chains {
        sums = add(sums, chain);
    }
    sums
}
