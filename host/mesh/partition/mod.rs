//! Chooses each cell's rank.

mod graph;
mod hilbert;
mod jagged;

use eider_core::math::Vector;
use rayon::prelude::*;

use super::elements::Elements;
use super::points::Bounds;
use super::together::bounds;
use crate::case::Partitioner;
use crate::error::Result;
use crate::ranks::{Reduction, World};

pub(super) use graph::by_graph;

/// The low bits of a sort key, which hold the cell's global id so that no two keys tie.
const ID_BITS: u32 = 40;

/// Cells as points.
struct Cloud<'a> {
    dimension: usize,
    /// From 0 to 1 across the mesh.
    points: Vec<Vector>,
    ids: &'a [u64],
    total: u64,
    /// About how many cells lie along each axis, as a share of the most along any.
    extent: Vector,
}

/// Collective: ranks whose counts of cells differ by at most one. The graph partitioner needs a
/// connected mesh, so its cells begin as the default has them.
pub(super) fn by_place(
    world: &World,
    partitioner: Partitioner,
    elements: &Elements,
    centroids: Vec<Vector>,
) -> Result<Vec<u32>> {
    let cloud = Cloud::new(world, elements, centroids)?;
    match partitioner {
        Partitioner::MultiJagged => jagged::partition(world, &cloud),
        Partitioner::Graph => {
            graph::check(elements.total_cells)?;
            jagged::partition(world, &cloud)
        }
        Partitioner::Hilbert => {
            let cells = (&cloud.points, cloud.ids).into_par_iter();
            let keys =
                cells.map(|(&point, &id)| cloud.along_curve(point) << ID_BITS | u128::from(id));
            let starts: Vec<_> = (1..world.size()).collect();
            cut(world, keys.collect(), cloud.total, &starts)
        }
    }
}

impl<'a> Cloud<'a> {
    fn new(world: &World, elements: &'a Elements, mut points: Vec<Vector>) -> Result<Self> {
        let Bounds { lower, upper } = bounds(world, elements.nodes.iter().copied())?;
        let dimension = elements.dimension;
        // The cells' widths, summed in fixed point, count those that a plane would cut on average.
        let mut widths = [0; 3];
        for (cell, point) in elements.cells.views().zip(&mut points) {
            let own = Bounds::new(
                cell.corners
                    .iter()
                    .map(|&node| elements.nodes[node as usize]),
            );
            for axis in 0..dimension {
                let length = upper[axis] - lower[axis];
                point[axis] = (point[axis] - lower[axis]) / length;
                let width = (own.upper[axis] - own.lower[axis]) / length;
                widths[axis] += ((width * f64::from(1 << 24) + 0.5) as u64).max(1);
            }
        }
        world.reduce(&mut widths, Reduction::Sum)?;
        let least = widths[..dimension].iter().copied().fold(u64::MAX, u64::min);
        Ok(Self {
            dimension,
            points,
            ids: &elements.global_ids,
            total: elements.total_cells,
            extent: widths.map(|width| least as f64 / width.max(least) as f64),
        })
    }

    /// A point's place on a Hilbert curve through a space in which the mean cell is a cube.
    fn along_curve(&self, point: Vector) -> u128 {
        let bits = ((u128::BITS - ID_BITS) / self.dimension as u32).min(32);
        let mut site = [0, 1, 2].map(|axis| quantise(point[axis] * self.extent[axis], bits));
        hilbert::index(&mut site[..self.dimension], bits)
    }
}

/// Rounds to the nearest step, so that centroids in a plane of a lattice tie despite round-off.
fn quantise(share: f64, bits: u32) -> u32 {
    let steps = 1_u64 << bits;
    ((share * steps as f64 + 0.5) as u64).min(steps - 1) as u32
}

/// Collective: cuts the sorted keys of all ranks where the even shares of the parts in `starts`
/// would begin, and returns how many cuts lie below each key. No key moves: each cut is found digit
/// by digit, from counts.
fn cut(world: &World, keys: Vec<u128>, total: u64, starts: &[usize]) -> Result<Vec<u32>> {
    const DIGIT_BITS: usize = 4;
    const DIGITS: usize = 1 << DIGIT_BITS;
    let target = |&part: &usize| (u128::from(total) * part as u128 / world.size() as u128) as u64;
    let targets: Vec<_> = starts.iter().map(target).collect();
    let mut sorted = keys.clone();
    sorted.par_sort_unstable();
    let mut cuts = vec![0_u128; targets.len()];
    let mut open: Vec<_> = (0..cuts.len()).collect();
    for shift in (0..u128::BITS).step_by(DIGIT_BITS).rev() {
        if open.is_empty() {
            break;
        }
        let below = |cut: u128| sorted.partition_point(|&key| key < cut) as u64;
        let trials = |&index: &usize| {
            std::array::from_fn(|digit| below(cuts[index] | (digit as u128) << shift))
        };
        let mut counts: Vec<[u64; DIGITS]> = open.iter().map(trials).collect();
        world.reduce(counts.as_flattened_mut(), Reduction::Sum)?;
        let mut counts = counts.into_iter();
        open.retain(|&index| {
            let counts = counts.next().expect("one for each open cut");
            let digit = counts.partition_point(|&count| count <= targets[index]) - 1;
            cuts[index] |= (digit as u128) << shift;
            counts[digit] != targets[index]
        });
    }
    drop(sorted);
    let piece = |key: u128| cuts.partition_point(|&cut| cut <= key) as u32;
    Ok(keys.into_par_iter().map(piece).collect())
}
