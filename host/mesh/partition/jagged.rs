//! Multi-jagged partitioning: slabs along x, each cut into rows along y, each cut along z.

use eider_core::math::Vector;
use rayon::prelude::*;

use super::{Cloud, ID_BITS, cut, quantise};
use crate::error::Result;
use crate::ranks::World;

/// Slabs with unlike numbers of parts must save this factor in area, as their cuts do not line up.
const UNEVEN_COST: f64 = 1.1;

/// The bits of a sort key for the axis being cut, and for each of the two that break its ties.
/// The block's number goes above them.
const AXIS_BITS: [u32; 3] = [28, 20, 20];

/// A box that is still to be shared among some parts, in a mesh of even density.
#[derive(Clone, Copy)]
struct Block {
    parts: usize,
    lower: Vector,
    size: Vector,
}

/// Collective.
pub(super) fn partition(world: &World, cloud: &Cloud) -> Result<Vec<u32>> {
    let mut blocks = vec![Block {
        parts: world.size(),
        lower: [0.0; 3],
        size: [1.0; 3],
    }];
    let mut block_of = vec![0; cloud.points.len()];
    for axis in 0..cloud.dimension {
        let split = |block: &Block| block.slabs(axis, block.best_cut(cloud, axis).0);
        let slabs: Vec<_> = blocks.iter().flat_map(split).collect();
        if slabs.len() == blocks.len() {
            continue;
        }
        blocks = slabs;
        let ends = blocks[..blocks.len() - 1].iter().scan(0, |parts, block| {
            *parts += block.parts;
            Some(*parts)
        });
        let cells = (block_of, &cloud.points, cloud.ids).into_par_iter();
        let keys = cells.map(|(block, point, &id)| {
            let mut key = u128::from(block);
            for (turn, bits) in AXIS_BITS.into_iter().enumerate() {
                key = key << bits | u128::from(quantise(point[(axis + turn) % 3], bits));
            }
            key << ID_BITS | u128::from(id)
        });
        block_of = cut(
            world,
            keys.collect(),
            cloud.total,
            &ends.collect::<Vec<_>>(),
        )?;
    }

    // Ranks that are close in number tend to share a machine.
    let mut order: Vec<_> = (0..blocks.len()).collect();
    order.sort_by_cached_key(|&index| {
        let Block { lower, size, .. } = blocks[index];
        cloud.along_curve([0, 1, 2].map(|axis| lower[axis] + 0.5 * size[axis]))
    });
    let mut rank_of = vec![0; blocks.len()];
    for (block, rank) in order.into_iter().zip(0..) {
        rank_of[block] = rank;
    }
    Ok(block_of
        .into_iter()
        .map(|block| rank_of[block as usize])
        .collect())
}

impl Block {
    fn slab(self, axis: usize, first_part: usize, parts: usize) -> Self {
        let (mut slab, width) = (Self { parts, ..self }, self.size[axis] / self.parts as f64);
        slab.lower[axis] += width * first_part as f64;
        slab.size[axis] = width * parts as f64;
        slab
    }

    fn slabs(self, axis: usize, count: usize) -> impl Iterator<Item = Self> {
        let start = move |slab: usize| self.parts * slab / count;
        (0..count).map(move |slab| self.slab(axis, start(slab), start(slab + 1) - start(slab)))
    }

    /// The number of slabs along an axis that leads to the least area of cuts, and that area.
    fn best_cut(self, cloud: &Cloud, axis: usize) -> (usize, f64) {
        let across = (0..cloud.dimension).filter(|&other| other != axis);
        let section: f64 = across
            .map(|other| self.size[other] * cloud.extent[other])
            .product();
        if axis + 1 == cloud.dimension {
            return (self.parts, (self.parts - 1) as f64 * section);
        }
        let mut best = (1, f64::INFINITY);
        for count in 1..=self.parts {
            let mut area = (count - 1) as f64 * section;
            if area >= best.1 {
                break;
            }
            let (parts, larger) = (self.parts / count, self.parts % count);
            let within = |parts| self.slab(axis, 0, parts).best_cut(cloud, axis + 1).1;
            area += (count - larger) as f64 * within(parts);
            if larger > 0 {
                area = UNEVEN_COST * (area + larger as f64 * within(parts + 1));
            }
            if area < best.1 {
                best = (count, area);
            }
        }
        best
    }
}
