//! The state of a flow, and its hash.

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

/// Conserved variables in global cell order.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    pub dimension: usize,
    pub step: u64,
    pub time: f64,
    /// `values[cell * (dimension + 2) + variable]`: density, momentum and total energy, per volume.
    pub values: Vec<f64>,
}

impl Solution {
    /// The `state_hash`: a sum over cells, so that ranks can add their parts in any order.
    pub fn hash(&self) -> String {
        let sum = self
            .values
            .par_chunks_exact(self.variable_count())
            .enumerate()
            .map_init(Vec::new, |bytes, (global_id, state)| {
                bytes.clear();
                bytes.extend((global_id as u64).to_le_bytes());
                bytes.extend(state.iter().flat_map(|value| value.to_le_bytes()));
                xxh3_128(bytes)
            })
            .reduce(|| 0, u128::wrapping_add);
        format!("{sum:032x}")
    }

    pub(super) fn variable_count(&self) -> usize {
        self.dimension + 2
    }

    pub(super) fn cell_count(&self) -> usize {
        self.values.len() / self.variable_count()
    }

    /// One variable in every cell.
    pub(super) fn column(&self, variable: usize) -> impl Iterator<Item = f64> {
        let states = self.values.chunks_exact(self.variable_count());
        states.map(move |state| state[variable])
    }
}

/// The names of a solution's variables, in order. Checkpoints fix them for good.
pub fn variable_names(dimension: usize) -> Vec<&'static str> {
    let momentum = &["momentum_x", "momentum_y", "momentum_z"][..dimension];
    [&["rho"], momentum, &["energy"]].concat()
}
