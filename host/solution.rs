//! All that a run needs to go on, as plain numbers, and the hash of its state.

use eider_device::gas::Primitive;
use eider_device::math::Vector;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use crate::error::Result;
use crate::ranks::{Reduction, World};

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
}

/// What output shows of some cells.
pub struct Readout {
    pub states: Vec<Primitive<3>>,
    pub temperatures: Vec<f64>,
    /// That of MHD.
    pub magnetic_fields: Vec<Vector>,
    /// By species.
    pub fractions: Vec<Vec<f64>>,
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

impl Readout {
    /// The names of a probe's values.
    pub fn probe_names(species: &[&str], is_magnetised: bool) -> Vec<String> {
        let names = ["rho", "u", "v", "w", "p", "T", "Bx", "By", "Bz"];
        let names = names[..if is_magnetised { 9 } else { 6 }]
            .iter()
            .map(ToString::to_string);
        names
            .chain(species.iter().map(|name| format!("Y_{name}")))
            .collect()
    }

    /// Collective: the history's columns for probes, given the cell of each that this rank owns.
    pub fn probe_columns(
        names: &[String],
        probes: &[Option<Self>],
        world: &World,
    ) -> Result<Vec<(String, f64)>> {
        let values = |probe: &Option<Self>| {
            probe.as_ref().map_or(vec![0.0; names.len()], |cell| {
                let Primitive {
                    density,
                    velocity,
                    pressure,
                } = cell.states[0];
                [
                    &[density][..],
                    &velocity,
                    &[pressure],
                    &cell.temperatures,
                    cell.magnetic_fields.as_flattened(),
                    &cell.fractions.concat(),
                ]
                .concat()
            })
        };
        let mut values: Vec<_> = probes.iter().flat_map(values).collect();
        // Only one rank has any bits set for each probe.
        world.reduce(bytemuck::cast_slice_mut(&mut values), Reduction::Sum)?;
        let names = (0..probes.len()).flat_map(|number| {
            names
                .iter()
                .map(move |name| format!("probe{number}_{name}"))
        });
        Ok(names.zip(values).collect())
    }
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
    KEYS_PER_FACE * (8 * global_id + u64::from(face)) + (16 * point_count + point) as u64
}
