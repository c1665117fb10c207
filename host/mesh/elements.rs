//! Raw elements: what a reader or the generator hands over to be connected and checked.

use std::collections::BTreeMap;

use eider_device::geometry::{Cell, MAX_FACES, Shape};
use eider_device::math::Vector;

use super::points::{describe, mean};

/// The most cells, and the most nodes: every face of every cell must have a 32-bit number.
pub(super) const MAX_COUNT: usize = u32::MAX as usize / MAX_FACES;

/// Stands for no node, side or face.
pub(super) const NONE: u32 = u32::MAX;

/// Every node number is in range, and the counts are within [`MAX_COUNT`]. Cells may be wound
/// either way, and nodes may be unused.
#[derive(Debug)]
pub(super) struct Elements {
    pub dimension: usize,
    pub nodes: Vec<Vector>,
    pub cells: Vec<Cell>,
    pub labels: Labels,
    /// Named faces, which may turn out to lie between two cells.
    pub groups: BTreeMap<String, Vec<FaceKey>>,
}

/// How the user knows each cell.
#[derive(Debug)]
pub(super) enum Labels {
    Generated,
    Tags(Vec<u64>),
    Lines(Vec<usize>),
}

impl Elements {
    /// Names a cell and says where it is, for messages.
    pub fn describe_cell(&self, cell: usize) -> String {
        let near = self.describe_nodes(self.cells[cell].corners());
        match &self.labels {
            Labels::Generated => format!("cell {cell} near {near}"),
            Labels::Tags(tags) => format!("element {} near {near}", tags[cell]),
            Labels::Lines(lines) => format!("the element on line {} near {near}", lines[cell]),
        }
    }

    /// The mean position of some nodes, for messages.
    pub fn describe_nodes(&self, nodes: &[u32]) -> String {
        let centre = mean(nodes.iter().map(|&node| self.nodes[node as usize]));
        describe(&centre[..self.dimension])
    }

    /// What to do about cells that are flat or folded.
    pub fn remedy_for_bad_cells(&self) -> &'static str {
        match self.labels {
            Labels::Generated => "lower `jitter`, or use a `map` that keeps all points apart",
            _ => "mesh that region again, with smaller cells or with smoothing",
        }
    }
}

/// A cell from its corners in Gmsh's order.
pub(super) fn cell(shape: Shape, corners: &[u32]) -> Cell {
    let mut nodes = [0; 8];
    nodes[..corners.len()].copy_from_slice(corners);
    Cell { shape, nodes }
}

/// A cell's corners, in a form that does not depend on their order.
pub(super) fn corner_set(cell: &Cell) -> [u32; 8] {
    let mut set = [NONE; 8];
    set[..cell.corners().len()].copy_from_slice(cell.corners());
    set.sort_unstable();
    set
}

/// A face's corners, from the lowest towards the lower of its neighbours, so that every cell
/// and every boundary element names a face alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FaceKey([u32; 4]);

impl FaceKey {
    /// The key of one to four corners in order round a face.
    pub fn new(corners: &[u32]) -> Self {
        Self::with_winding(corners).0
    }

    /// The key of a cell's face, and whether the cell winds the face against the key. Cells on
    /// opposite sides of a face wind it in opposite ways.
    #[inline]
    pub fn of_cell(cell: &Cell, face: usize) -> (Self, bool) {
        let node = |corner: u8| cell.nodes[corner as usize];
        match *cell.shape.faces()[face] {
            [a, b, c, d] => Self::with_winding(&[node(a), node(b), node(c), node(d)]),
            [a, b, c] => Self::with_winding(&[node(a), node(b), node(c)]),
            [a, b] => Self::with_winding(&[node(a), node(b)]),
            _ => (Self::new(&[cell.nodes[face]]), face == 0),
        }
    }

    #[inline(always)]
    fn with_winding(corners: &[u32]) -> (Self, bool) {
        let count = corners.len();
        let first = (0..count).min_by_key(|&at| corners[at]).unwrap_or(0);
        let mut key = [NONE; 4];
        for step in 0..count {
            key[step] = corners[(first + step) % count];
        }
        if count < 3 {
            return (Self(key), first != 0);
        }
        let backwards = key[1] > key[count - 1];
        if backwards {
            key.swap(1, count - 1);
        }
        (Self(key), backwards)
    }

    pub fn lowest_node(&self) -> usize {
        self.0[0] as usize
    }

    pub fn corners(&self) -> &[u32] {
        &self.0[..self.0.iter().take_while(|&&node| node != NONE).count()]
    }
}
