//! CGNS's element types, up to fourth order. Every type lists its corners first, as Gmsh does.

use eider_core::geometry::Shape::{self, *};

pub(super) const MIXED: i64 = 20;
pub(super) const NGON: i64 = 22;
pub(super) const NFACE: i64 = 23;

#[derive(Clone, Copy)]
pub(super) struct Kind {
    /// A point has none.
    pub shape: Option<Shape>,
    pub node_count: usize,
    pub order: usize,
}

/// A type's number, its count of nodes, and its order.
type Type = (i64, usize, usize);

#[rustfmt::skip]
const TYPES: [(Option<Shape>, &[Type]); 8] = [
    (None, &[(2, 1, 1)]),
    (Some(Line), &[(3, 2, 1), (4, 3, 2), (24, 4, 3), (40, 5, 4)]),
    (Some(Triangle), &[(5, 3, 1), (6, 6, 2), (25, 9, 3), (26, 10, 3), (41, 12, 4), (42, 15, 4)]),
    (Some(Quadrilateral), &[(7, 4, 1), (8, 8, 2), (9, 9, 2), (27, 12, 3), (28, 16, 3), (43, 16, 4), (44, 25, 4)]),
    (Some(Tetrahedron), &[(10, 4, 1), (11, 10, 2), (29, 16, 3), (30, 20, 3), (45, 22, 4), (46, 34, 4), (47, 35, 4)]),
    (Some(Pyramid), &[(12, 5, 1), (21, 13, 2), (13, 14, 2), (31, 21, 3), (32, 29, 3), (33, 30, 3), (48, 29, 4), (49, 50, 4), (50, 55, 4)]),
    (Some(Prism), &[(14, 6, 1), (15, 15, 2), (16, 18, 2), (34, 24, 3), (35, 38, 3), (36, 40, 3), (51, 33, 4), (52, 66, 4), (53, 75, 4)]),
    (Some(Hexahedron), &[(17, 8, 1), (18, 20, 2), (19, 27, 2), (37, 32, 3), (38, 56, 3), (39, 64, 3), (54, 44, 4), (55, 98, 4), (56, 125, 4)]),
];

impl Kind {
    pub fn new(wanted: i64) -> Option<Self> {
        TYPES.iter().find_map(|&(shape, types)| {
            let &(_, node_count, order) = types.iter().find(|kind| kind.0 == wanted)?;
            Some(Self {
                shape,
                node_count,
                order,
            })
        })
    }
}

/// Only the inner ring of a quartic quadrilateral differs: CGNS goes round it, and Gmsh has its corners first.
pub(super) fn in_gmsh_order(face: &[u64]) -> Vec<u64> {
    let mut nodes = face.to_vec();
    if face.len() == 25 {
        nodes[16..24].copy_from_slice(&[16, 18, 20, 22, 17, 19, 21, 23].map(|place| face[place]));
    }
    nodes
}
