//! Finds the two cells of each face, in linear time, by bucketing sides by their lowest node.

use std::sync::atomic::{AtomicU32, Ordering};

use rayon::prelude::*;

use crate::error::Error;
use crate::mesh::buckets::sort_into_buckets;
use crate::mesh::elements::{Elements, NONE};
use crate::mesh::face_key::FaceKey;
use crate::mesh::together::FirstFault;

const NODES_PER_TASK: usize = 2048;

/// For each side of each cell, the side that has the same nodes, or `NONE`.
pub(in crate::mesh) type Partners = Vec<u32>;

/// Every side of every cell, in the order of their keys.
pub(in crate::mesh) struct SortedSides<'a> {
    elements: &'a Elements,
    /// Where the sides whose lowest node is each node begin, and where the last ones end.
    starts: Vec<u32>,
    sides: Vec<u32>,
    pub partners: Partners,
}

/// Visits each side's number and lowest node.
fn for_each_side(elements: &Elements, mut visit: impl FnMut(u32, usize)) {
    for (index, cell) in elements.cells.views().enumerate() {
        for (face, corners) in cell.faces().enumerate() {
            let nodes = corners.iter().map(|&corner| cell.corners[corner as usize]);
            let lowest = nodes.fold(NONE, u32::min);
            visit(elements.sides().number(index, face), lowest as usize);
        }
    }
}

impl<'a> SortedSides<'a> {
    /// The cells must have positive volumes.
    pub fn new(elements: &'a Elements, overlaps: &mut FirstFault<5>) -> Self {
        let (starts, mut sides) =
            sort_into_buckets(elements.nodes.len(), |visit| for_each_side(elements, visit));

        let numbers = (0..elements.cells.len() * elements.sides().per_cell).into_par_iter();
        let partners: Vec<_> = numbers.map(|_| AtomicU32::new(NONE)).collect();
        let (mut rest, mut tasks) = (&mut sides[..], Vec::new());
        for first in (0..elements.nodes.len()).step_by(NODES_PER_TASK) {
            let starts = &starts[first..starts.len().min(first + NODES_PER_TASK + 1)];
            let count = starts[starts.len() - 1] - starts[0];
            let own;
            (own, rest) = rest.split_at_mut(count as usize);
            tasks.push((starts, own));
        }
        let pair = |(starts, sides)| pair_up(elements, starts, sides, &partners);
        if let Some((key, cells)) = tasks.into_par_iter().filter_map(pair).min() {
            overlaps.note(key, || overlap(elements, cells));
        }
        Self {
            elements,
            starts,
            sides,
            partners: partners.into_iter().map(AtomicU32::into_inner).collect(),
        }
    }

    /// One of the sides of the face with this key.
    pub fn find(&self, wanted: FaceKey) -> Option<u32> {
        let node = wanted.lowest_node();
        let bucket = &self.sides[self.starts[node] as usize..self.starts[node + 1] as usize];
        let found =
            bucket.binary_search_by_key(&wanted, |&number| self.elements.face_key(number).0);
        found.ok().map(|index| bucket[index])
    }
}

/// Sorts a run of buckets and pairs their sides. Gives the first face that too many cells share,
/// by a key that every rank agrees on, and those cells.
fn pair_up(
    elements: &Elements,
    starts: &[u32],
    sides: &mut [u32],
    partners: &[AtomicU32],
) -> Option<([u64; 5], Vec<usize>)> {
    let (mut keyed, mut fault) = (Vec::new(), None);
    for range in starts.windows(2) {
        let bucket = &mut sides[(range[0] - starts[0]) as usize..(range[1] - starts[0]) as usize];
        keyed.clear();
        keyed.extend(
            bucket
                .iter()
                .map(|&number| (elements.face_key(number), number)),
        );
        keyed.sort_unstable_by_key(|&((key, _), _)| key);
        for (slot, &(_, number)) in bucket.iter_mut().zip(&keyed) {
            *slot = number;
        }
        for face in keyed.chunk_by(|((first, _), _), ((second, _), _)| first == second) {
            match *face {
                [_] => {}
                [((_, one_way), one), ((_, other_way), other)] if one_way != other_way => {
                    partners[one as usize].store(other, Ordering::Relaxed);
                    partners[other as usize].store(one, Ordering::Relaxed);
                }
                _ => {
                    let cell =
                        |&(_, number): &(_, u32)| elements.sides().side(number).cell as usize;
                    let [a, b, c, d] = face[0].0.0.global(&elements.global_nodes);
                    // At the edge of a halo, a rank sees only some of the cells.
                    let found = (
                        [a, b, c, d, !(face.len() as u64)],
                        face.iter().map(cell).collect(),
                    );
                    fault = fault.into_iter().chain([found]).min();
                }
            }
        }
    }
    fault
}

/// Explains why some of the cells that share a face lie on the same side of it.
fn overlap(elements: &Elements, mut cells: Vec<usize>) -> Error {
    let corners = |cell: usize| elements.corner_set(cell);
    cells.sort_by_key(|&cell| (corners(cell), elements.global_ids[cell]));
    let mut pairs = cells.windows(2);
    if let Some(pair) = pairs.find(|pair| corners(pair[0]) == corners(pair[1])) {
        return Error::input(format!(
            "duplicate cell: {} has the same corners as {}",
            elements.describe_cell(pair[1]),
            elements.describe_cell(pair[0]),
        ))
        .help("delete one of them, and look for a surface or volume that was meshed twice");
    }
    let names = cells.iter().map(|&cell| elements.describe_cell(cell));
    let names = names.take(3).collect::<Vec<_>>().join(" and ");
    if cells.len() == 2 {
        Error::input(format!(
            "the mesh is tangled: {names} lie on the same side of the face that they share"
        ))
        .help(elements.remedy_for_bad_cells())
    } else {
        Error::input(format!("cells overlap: {names} share one face")).help(
            "look for surfaces or volumes that overlap; in Gmsh, BooleanFragments splits them",
        )
    }
}
