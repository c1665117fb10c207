//! Tells a polyhedron that is a polygon swept along a way, as in the layers of a polyhedral mesh.

use eider_core::math::{Vector, dot, subtract};
use smallvec::SmallVec;

use crate::mesh::CellView;

pub(in crate::mesh) struct Prism {
    /// Its two polygons, among the faces of the file.
    pub ends: [usize; 2],
    /// For each corner, that of the other end.
    across: SmallVec<[u8; 16]>,
}

impl Prism {
    /// Its sides need not be quadrilaterals, as a mesher may merge those that have the same two cells.
    pub fn new(cell: CellView, nodes: &[Vector]) -> Option<Self> {
        let count = cell.corners.len() / 2;
        let polygons = (cell.detail?.polygons().enumerate())
            .filter(|(_, polygon)| polygon.len() > 4 && 2 * polygon.len() == cell.corners.len());
        let ((first, base), (second, top)) = polygons.clone().find_map(|one| {
            let is_apart = |other: &(_, &[u8])| !other.1.iter().any(|at| one.1.contains(at));
            Some((one, polygons.clone().find(is_apart)?))
        })?;
        // Both are wound outwards, so they go round in opposite ways.
        let pairs =
            |turn: usize| (0..count).map(move |at| [base[at], top[(turn + count - at) % count]]);
        let squared_length = |pair: [u8; 2]| {
            let [from, to] = pair.map(|corner| nodes[cell.corners[usize::from(corner)] as usize]);
            dot(subtract(to, from), subtract(to, from))
        };
        let twists = (0..count).map(|turn| (pairs(turn).map(squared_length).sum::<f64>(), turn));
        let mut across = SmallVec::from_elem(0, 2 * count);
        for [from, to] in pairs(twists.min_by(|one, other| one.0.total_cmp(&other.0))?.1) {
            (across[usize::from(from)], across[usize::from(to)]) = (to, from);
        }
        Some(Self {
            ends: [first, second],
            across,
        })
    }

    pub fn across(&self, corner: u8) -> u8 {
        self.across[usize::from(corner)]
    }
}
