//! The cells and nodes that one rank holds while a mesh is being built.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use eider_core::geometry::{Cell, FaceGeometry, MAX_FACES, Shape};
use eider_core::math::{Vector, max, min};
use smallvec::SmallVec;

use super::Side;
use super::cells::Cells;
use super::face_key::FaceKey;
use super::points::{Bounds, describe, distance, mean};
use super::together::{from_ordered, ordered};
use crate::error::{Error, Result};
use crate::ranks::{Reduction, World};

/// The most cells, and the most nodes, on one rank: each side must have a 32-bit number.
pub(super) const MAX_COUNT: usize = u32::MAX as usize / MAX_FACES;

/// Stands for no node, side or face.
pub(super) const NONE: u32 = u32::MAX;

/// Stands for no global number.
pub(super) const ABSENT: u64 = u64::MAX;

#[derive(Debug, Default)]
pub(super) struct Elements {
    pub dimension: usize,
    pub nodes: Vec<Vector>,
    /// They ascend over the nodes of the owned cells, once unused nodes are dropped.
    pub global_nodes: Vec<u64>,
    /// The lowest global number among each node's periodic copies, or `ABSENT` if it has none.
    /// It is empty until unused nodes are dropped.
    pub families: Vec<u64>,
    pub cells: Cells,
    /// No fewer than the faces of any polytope on any rank.
    pub most_facets: usize,
    /// They ascend over the owned cells.
    pub global_ids: Vec<u64>,
    pub total_cells: u64,
    pub labelling: Labelling,
    /// Each cell's tag or line, for as long as a message may need it.
    pub labels: Vec<u64>,
    /// The whole mesh's groups of faces, sorted, and `untagged` among them.
    pub names: Vec<String>,
    /// In the order of their sides.
    pub marks: Vec<Mark>,
}

/// How the user knows each cell.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Labelling {
    #[default]
    Generated,
    Tags,
    Lines,
}

/// Puts a side that shares its nodes with no other in a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Mark {
    pub side: u32,
    pub group: u32,
    /// The global number of the side that it is joined to periodically, or `ABSENT`.
    pub across: u64,
}

impl Mark {
    pub fn open(side: u32, group: usize) -> Self {
        Self {
            side,
            group: group as u32,
            across: ABSENT,
        }
    }

    pub fn is_open(&self) -> bool {
        self.across == ABSENT
    }
}

/// Numbers each side `cell * per_cell + face`, and alike by the cell's global id.
#[derive(Clone, Copy, Debug)]
pub(super) struct SideNumbers {
    /// No fewer than the faces of any cell on any rank.
    pub per_cell: usize,
}

impl SideNumbers {
    #[inline]
    pub fn number(self, cell: usize, face: usize) -> u32 {
        (cell * self.per_cell + face) as u32
    }

    #[inline]
    pub fn side(self, number: u32) -> Side {
        Side {
            cell: number / self.per_cell as u32,
            face: (number % self.per_cell as u32) as u8,
        }
    }

    /// The global id and the face of a side's global number.
    pub fn split_global(self, number: u64) -> (u64, usize) {
        (
            number / self.per_cell as u64,
            (number % self.per_cell as u64) as usize,
        )
    }
}

/// The place of a number in an ascending list, which often has no gaps.
pub(super) fn find(numbers: &[u64], wanted: u64) -> Option<usize> {
    let guess = wanted.checked_sub(*numbers.first()?)? as usize;
    if numbers.get(guess) == Some(&wanted) {
        return Some(guess);
    }
    numbers.binary_search(&wanted).ok()
}

impl Elements {
    /// No standard shape has more faces than a box.
    #[inline]
    pub fn sides(&self) -> SideNumbers {
        SideNumbers {
            per_cell: self.most_facets.max(2 * self.dimension),
        }
    }

    /// The most cells that one rank can hold.
    pub fn most_cells(&self) -> usize {
        MAX_COUNT.min(u32::MAX as usize / self.sides().per_cell)
    }

    /// Collective: sets `most_facets`, once all polytopes are built.
    pub fn count_facets(&mut self, world: &World) -> Result<()> {
        let counts = (self.cells.detailed()).map(|cell| self.cells.view(cell).face_count());
        self.most_facets =
            world.combine(counts.max().unwrap_or(0) as u64, Reduction::Max)? as usize;
        if world.any(self.cells.len() > self.most_cells())? {
            let message = format!("a rank has more than {} cells", self.most_cells());
            return Err(Error::input(message).help("run on more ranks"));
        }
        Ok(())
    }

    pub fn global_side(&self, side: u32) -> u64 {
        let side = self.sides().side(side);
        self.global_ids[side.cell as usize] * self.sides().per_cell as u64 + u64::from(side.face)
    }

    #[inline]
    pub fn face_key(&self, side: u32) -> (FaceKey, bool) {
        let side = self.sides().side(side);
        FaceKey::of_cell(self.cells.view(side.cell as usize), side.face.into())
    }

    pub fn face_nodes(&self, side: u32) -> impl Iterator<Item = usize> + Clone {
        let side = self.sides().side(side);
        self.cells
            .view(side.cell as usize)
            .face_nodes(side.face.into())
            .map(|node| node as usize)
    }

    pub fn face_geometry(&self, side: u32) -> FaceGeometry {
        let side = self.sides().side(side);
        self.cells
            .view(side.cell as usize)
            .straight_face(side.face.into(), &self.nodes)
    }

    pub fn sides_of(&self, cell: usize) -> Range<u32> {
        self.sides().number(cell, 0)
            ..self
                .sides()
                .number(cell, self.cells.view(cell).face_count())
    }

    /// Where the marks of some sides are.
    pub fn marks_of(&self, sides: Range<u32>) -> Range<usize> {
        let start = self.marks.partition_point(|mark| mark.side < sides.start);
        let from_start = self.marks[start..].iter();
        start..start + from_start.take_while(|mark| mark.side < sides.end).count()
    }

    pub fn group(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|other| other == name)
    }

    pub fn sides_in(&self, group: usize) -> impl Iterator<Item = u32> + Clone {
        let marks = self.marks.iter();
        marks.filter_map(move |mark| (mark.group as usize == group).then_some(mark.side))
    }

    /// Collective: whether each group has an open face on any rank.
    pub fn open_groups(&self, world: &World) -> Result<Vec<bool>> {
        let mut found = vec![0; self.names.len()];
        for mark in self.marks.iter().filter(|mark| mark.is_open()) {
            found[mark.group as usize] = 1;
        }
        world.reduce(&mut found, Reduction::Max)?;
        Ok(found.into_iter().map(|word| word == 1).collect())
    }

    /// Collective: how close two points on these sides must be to count as one. It is a share
    /// of the mesh's size, but always far below the spacing of the nodes.
    pub fn tolerance(
        &self,
        world: &World,
        (bounds, share): (&Bounds, f64),
        sides: impl Iterator<Item = u32>,
    ) -> Result<f64> {
        let mut tolerance = share * bounds.diagonal();
        for side in sides {
            let corners = self.cells.corners(self.sides().side(side).cell as usize);
            for from in self.face_nodes(side) {
                for &to in corners.iter().filter(|&&to| to as usize != from) {
                    let spacing = distance(self.nodes[from], self.nodes[to as usize]);
                    tolerance = min(tolerance, 0.01 * spacing);
                }
            }
        }
        let tolerance = from_ordered(world.combine(ordered(tolerance), Reduction::Min)?);
        Ok(max(tolerance, bounds.round_off()))
    }

    /// Keeps the nodes that some cell uses, in the order of their global numbers.
    pub fn drop_unused_nodes(&mut self) {
        let mut used = vec![false; self.nodes.len()];
        for node in self.cells.nodes_of_first(self.cells.len()) {
            used[node as usize] = true;
        }
        let mut kept: Vec<_> = (0..used.len() as u32).collect();
        kept.retain(|&node| used[node as usize]);
        kept.sort_unstable_by_key(|&node| self.global_nodes[node as usize]);
        self.arrange_nodes(&kept);
        self.families = vec![ABSENT; kept.len()];
    }

    /// Keeps these nodes, in this order.
    pub fn arrange_nodes(&mut self, order: &[u32]) {
        if order.len() == self.nodes.len() && order.is_sorted() {
            return;
        }
        let mut numbers = vec![NONE; self.nodes.len()];
        for (number, &node) in order.iter().enumerate() {
            numbers[node as usize] = number as u32;
        }
        self.cells.renumber_nodes(|node| numbers[node as usize]);
        arrange(&mut self.nodes, 0, order);
        arrange(&mut self.global_nodes, 0, order);
        arrange(&mut self.families, 0, order);
    }

    /// Puts the cells from `first` on in this order.
    pub fn arrange_cells(&mut self, first: usize, order: &[u32]) {
        let mut numbers = vec![NONE; order.len()];
        for (number, &cell) in order.iter().enumerate() {
            numbers[cell as usize - first] = (first + number) as u32;
        }
        let sides = self.sides();
        for mark in &mut self.marks {
            let side = sides.side(mark.side);
            if let Some(moved) = (side.cell as usize).checked_sub(first) {
                mark.side = sides.number(numbers[moved] as usize, side.face.into());
            }
        }
        self.marks.sort_unstable();
        self.cells.arrange(first, order);
        arrange(&mut self.global_ids, first, order);
        arrange(&mut self.labels, first, order);
    }

    /// Names a cell and says where it is, for messages.
    pub fn describe_cell(&self, cell: usize) -> String {
        let corners = self.cells.corners(cell).iter();
        let near = self.describe(mean(corners.map(|&node| self.nodes[node as usize])));
        match self.labelling {
            Labelling::Generated => format!("cell {} near {near}", self.global_ids[cell]),
            Labelling::Tags => format!("element {} near {near}", self.labels[cell]),
            Labelling::Lines => format!("the element on line {} near {near}", self.labels[cell]),
        }
    }

    /// A position, for messages.
    pub fn describe(&self, position: Vector) -> String {
        describe(&position[..self.dimension])
    }

    /// What to do about cells that are flat or folded.
    pub fn remedy_for_bad_cells(&self) -> &'static str {
        match self.labelling {
            Labelling::Generated => "lower `jitter`, or use a `map` that keeps all points apart",
            _ => "mesh that region again, with smaller cells or with smoothing",
        }
    }

    /// A cell's first eight corners, in a form that depends neither on their order nor on the rank.
    pub fn corner_set(&self, cell: usize) -> [u64; 8] {
        let corners = self.cells.corners(cell).iter();
        let mut set: SmallVec<[u64; 8]> = corners
            .map(|&node| self.global_nodes[node as usize])
            .collect();
        set.sort_unstable();
        std::array::from_fn(|place| set.get(place).copied().unwrap_or(ABSENT))
    }
}

/// Replaces the values from `first` on by those at these places. An unused list stays empty.
pub(super) fn arrange<T: Copy>(values: &mut Vec<T>, first: usize, order: &[u32]) {
    if values.is_empty() {
        return;
    }
    let tail: Vec<_> = order.iter().map(|&at| values[at as usize]).collect();
    if first == 0 {
        *values = tail;
    } else {
        values.truncate(first);
        values.extend(tail);
    }
}

/// A cell from its corners in Gmsh's order.
pub(super) fn cell(shape: Shape, corners: &[u32]) -> Cell {
    let mut nodes = [0; 8];
    nodes[..corners.len()].copy_from_slice(corners);
    Cell { shape, nodes }
}
