//! Finds the two cells of each face, in linear time, by bucketing sides by their lowest node.

use eider_device::geometry::{Cell, MAX_FACES};

use crate::error::{Error, Result};
use crate::mesh::elements::{Elements, FaceKey, NONE, corner_set};
use crate::mesh::{Face, Side};

/// Every side of every cell, numbered `cell * MAX_FACES + face`, in the order of their keys.
pub(super) struct SortedSides<'a> {
    cells: &'a [Cell],
    /// Where the sides whose lowest node is each node begin, and where the last ones end.
    starts: Vec<u32>,
    sides: Vec<u32>,
    /// For each side's number, the side across the face, if any.
    partners: Vec<u32>,
}

fn side(number: u32) -> Side {
    Side {
        cell: number / MAX_FACES as u32,
        face: (number % MAX_FACES as u32) as u8,
    }
}

#[inline]
fn key(cells: &[Cell], number: u32) -> (FaceKey, bool) {
    let side = side(number);
    FaceKey::of_cell(&cells[side.cell as usize], side.face.into())
}

/// Visits each side's number and lowest node.
fn for_each_side(cells: &[Cell], mut visit: impl FnMut(u32, usize)) {
    for (index, cell) in cells.iter().enumerate() {
        for (face, corners) in cell.shape.faces().iter().enumerate() {
            let nodes = corners.iter().map(|&corner| cell.nodes[corner as usize]);
            let lowest = nodes.fold(NONE, u32::min);
            visit((index * MAX_FACES + face) as u32, lowest as usize);
        }
    }
}

impl<'a> SortedSides<'a> {
    /// The cells must have positive volumes.
    pub fn new(elements: &'a Elements) -> Result<Self> {
        let cells = &elements.cells;
        let mut starts = vec![0; elements.nodes.len() + 1];
        for_each_side(cells, |_, node| starts[node] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        // Filling each bucket from its end leaves `starts` at the beginnings.
        let mut sides = vec![0; total as usize];
        for_each_side(cells, |number, node| {
            starts[node] -= 1;
            sides[starts[node] as usize] = number;
        });

        let mut partners = vec![NONE; cells.len() * MAX_FACES];
        let mut keyed = Vec::new();
        for range in starts.windows(2) {
            let bucket = &mut sides[range[0] as usize..range[1] as usize];
            keyed.clear();
            keyed.extend(bucket.iter().map(|&number| (key(cells, number), number)));
            keyed.sort_unstable_by_key(|&((key, _), _)| key);
            for (slot, &(_, number)) in bucket.iter_mut().zip(&keyed) {
                *slot = number;
            }
            for face in keyed.chunk_by(|((first, _), _), ((second, _), _)| first == second) {
                match *face {
                    [_] => {}
                    [((_, one_way), one), ((_, other_way), other)] if one_way != other_way => {
                        partners[one as usize] = other;
                        partners[other as usize] = one;
                    }
                    _ => {
                        let sharing = face.iter().map(|&(_, number)| side(number).cell as usize);
                        return Err(overlap(elements, sharing.collect()));
                    }
                }
            }
        }
        Ok(Self {
            cells,
            starts,
            sides,
            partners,
        })
    }

    /// One of the sides of the face with this key.
    pub fn find(&self, wanted: FaceKey) -> Option<Side> {
        let node = wanted.lowest_node();
        let bucket = &self.sides[self.starts[node] as usize..self.starts[node + 1] as usize];
        let found = bucket.binary_search_by_key(&wanted, |&number| key(self.cells, number).0);
        found.ok().map(|index| side(bucket[index]))
    }

    /// The faces in the order of their left sides, and each cell's faces.
    pub fn number_faces(&self) -> (Vec<Face>, Vec<[u32; MAX_FACES]>) {
        let paired = self.partners.iter().filter(|&&side| side != NONE).count();
        let mut faces = Vec::with_capacity(self.sides.len() - paired / 2);
        let mut cell_faces = vec![[NONE; MAX_FACES]; self.cells.len()];
        let face_of = cell_faces.as_flattened_mut();
        for (index, cell) in self.cells.iter().enumerate() {
            let first = index * MAX_FACES;
            for number in first..first + cell.shape.faces().len() {
                let partner = self.partners[number];
                if (partner as usize) < number {
                    face_of[number] = face_of[partner as usize];
                } else {
                    face_of[number] = faces.len() as u32;
                    faces.push(Face {
                        left: side(number as u32),
                        right: (partner != NONE).then(|| side(partner)),
                    });
                }
            }
        }
        (faces, cell_faces)
    }
}

/// Explains why some of the cells that share a face lie on the same side of it.
fn overlap(elements: &Elements, mut cells: Vec<usize>) -> Error {
    let corners = |cell: usize| corner_set(&elements.cells[cell]);
    cells.sort_by_key(|&cell| (corners(cell), cell));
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
