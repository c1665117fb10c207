//! All that a run needs to go on, as plain numbers, and the hash of its state.

use eider_flow::boundary::checks::CELL_BITS;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use crate::error::Result;
use crate::ranks::World;

/// One rank's part of a flow between two steps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Solution {
    pub run_state: RunState,
    /// By global cell id. These alone make the `state_hash`.
    pub conserved: Table,
    /// By global cell id: whatever else the next step depends on, such as a guess to iterate from.
    pub auxiliary: Table,
    /// By [`point_key`]: what boundaries remember.
    pub boundary: Table,
    /// By the key of its first point: each boundary face's means over time.
    pub surface: Table,
    /// By their order in a refined box: each block's level, and its place among those of that level.
    pub blocks: Table,
}

/// How far a whole run has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct RunState {
    pub step: u64,
    pub time: f64,
    /// The size of the last step.
    pub dt: f64,
    pub repeated_steps: u64,
    /// Summed over every stage so far. For MHD it counts the uses of floors.
    pub troubled_cells: u64,
    /// The two are [`NO_RESIDUAL`] unless the run is steady. Then the first over the second is the
    /// latest residual, of which a restart makes no use.
    pub residual: f64,
    pub largest_residual: f64,
}

pub const NO_RESIDUAL: f64 = -1.0;

/// Named columns of numbers, whose rows have keys that do not depend on the partition.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub names: Vec<String>,
    /// Ascending. No two ranks have the same key.
    pub keys: Vec<u64>,
    /// Each row in turn.
    pub values: Vec<f64>,
}

impl Table {
    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.names.len()..][..self.names.len()]
    }

    pub fn column(&self, index: usize) -> impl Iterator<Item = f64> {
        let rows = self.values.chunks_exact(self.names.len());
        rows.map(move |row| row[index])
    }

    /// A wrapping sum over rows, so that the parts of a table add up in any order.
    pub fn hash_part(&self) -> u128 {
        let rows = self.keys.par_iter().enumerate();
        rows.map_init(Vec::new, |bytes, (index, key)| {
            bytes.clear();
            bytes.extend(key.to_le_bytes());
            bytes.extend(self.row(index).iter().flat_map(|value| value.to_le_bytes()));
            xxh3_128(bytes)
        })
        .reduce(|| 0, u128::wrapping_add)
    }

    /// Collective: the hash of every rank's rows.
    pub fn hash(&self, world: &World) -> Result<String> {
        Ok(hash_of_parts(world.gather(self.hash_part())?))
    }
}

pub fn hash_of_parts(parts: impl IntoIterator<Item = u128>) -> String {
    format!("{:032x}", parts.into_iter().fold(0, u128::wrapping_add))
}

/// The names of a perfect gas's conserved variables, in order. Checkpoints fix them for good.
pub fn flow_variables(dimension: usize) -> Vec<String> {
    let momentum = &["momentum_x", "momentum_y", "momentum_z"][..dimension];
    let names = [&["rho"], momentum, &["energy"]].concat();
    names.into_iter().map(String::from).collect()
}

/// How far apart the keys of two faces' points are.
pub const KEYS_PER_FACE: u64 = 256;

/// The key of a point on a cell's face. It holds the number of points, because another order of
/// reconstruction puts them elsewhere. Checkpoints fix it for good.
pub fn point_key(global_id: u64, face: u8, point_count: usize, point: usize) -> u64 {
    // Faces past the eighth count on above the id, as the first checkpoints left them three bits.
    let (round, face) = (u64::from(face / 8), u64::from(face % 8));
    let face = 8 * (round << CELL_BITS | global_id) + face;
    KEYS_PER_FACE * face + (16 * point_count + point) as u64
}
