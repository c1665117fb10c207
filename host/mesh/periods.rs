//! The translations under which a mesh repeats.

use eider_core::math::{Vector, add_scaled, dot, length, normalised, subtract};

use super::Mesh;
use crate::error::Result;
use crate::ranks::World;

/// What is left of a shift beside the others is round-off, below this share of it.
const SLIGHT: f64 = 1e-6;

/// Up to three, which are independent.
pub struct Periods(Vec<Vector>);

impl Periods {
    /// Collective. Each is that of the first face to have it, so they do not depend on the partition.
    pub fn new(mesh: &Mesh, world: &World) -> Result<Self> {
        let shifts: Vec<_> = (mesh.faces.iter())
            .filter(|face| (face.left.cell as usize) < mesh.owned)
            .filter_map(|face| {
                let (left, right) = (face.left, face.right?);
                let corner = mesh.face_nodes(left).next()?;
                let is_apart = mesh.face_nodes(right).all(|node| node != corner)
                    && mesh.source_of(right.cell as usize).0 == 0;
                let centre = |side| mesh.face_geometry(side).centre;
                let key = [mesh.global_ids[left.cell as usize], left.face.into()];
                is_apart.then(|| (key, subtract(centre(left), centre(right))))
            })
            .collect();
        let mut periods = Self(Vec::new());
        for _ in 0..mesh.dimension {
            let is_new = |(_, shift): &&(_, Vector)| periods.leaves(*shift);
            let own = shifts.iter().filter(is_new).min_by_key(|(key, _)| *key);
            let [key, shift] = own.map_or([[u64::MAX; 3]; 2], |&([cell, face], shift)| {
                [[cell, face, 0], shift.map(f64::to_bits)]
            });
            let [key, shift] = world
                .gather([key, shift])?
                .into_iter()
                .fold([key, shift], Ord::min);
            periods
                .0
                .extend((key[0] != u64::MAX).then(|| shift.map(f64::from_bits)));
        }
        Ok(periods)
    }

    /// The part of a vector that is at right angles to them all.
    pub fn across(&self, vector: Vector) -> Vector {
        let rest = rejection(vector, &self.0);
        if length(rest) > SLIGHT * length(vector) {
            rest
        } else {
            [0.0; 3]
        }
    }

    /// Whether that part is more than round-off.
    pub fn leaves(&self, vector: Vector) -> bool {
        self.across(vector) != [0.0; 3]
    }

    /// Whether the rest is.
    pub fn follows(&self, vector: Vector) -> bool {
        length(subtract(vector, self.across(vector))) > SLIGHT * length(vector)
    }

    /// The nearest wave that has a whole number of turns in each period, and those numbers.
    pub fn fitted(&self, mut turns: Vector) -> (Vector, [i64; 3]) {
        let mut counts = [0; 3];
        for (index, &period) in self.0.iter().enumerate() {
            let others = [&self.0[..index], &self.0[index + 1..]].concat();
            let (dual, count) = (rejection(period, &others), dot(turns, period));
            turns = add_scaled(turns, (count.round() - count) / dot(dual, period), dual);
            counts[index] = count.round() as i64;
        }
        (turns, counts)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

/// By Gram and Schmidt.
fn rejection(vector: Vector, others: &[Vector]) -> Vector {
    let Some((&last, before)) = others.split_last() else {
        return vector;
    };
    let (rest, (unit, _)) = (
        rejection(vector, before),
        normalised(rejection(last, before)),
    );
    add_scaled(rest, -dot(rest, unit), unit)
}
