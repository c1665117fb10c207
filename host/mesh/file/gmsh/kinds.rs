//! Gmsh's element types, up to fifth order. Every type lists its corners first.

use eider_core::geometry::Shape::{self, *};

use super::stream::Stream;
use crate::error::Result;

#[derive(Clone, Copy)]
pub(super) struct Kind {
    /// A point has none.
    pub shape: Option<Shape>,
    pub node_count: usize,
    pub order: usize,
}

/// A type's number and its count of nodes.
type Type = (i64, usize);

/// Orders 1 to 5, then the incomplete types.
#[rustfmt::skip]
const TYPES: [(Option<Shape>, &[Type]); 8] = [
    (None, &[(15, 1)]),
    (Some(Line), &[(1, 2), (8, 3), (26, 4), (27, 5), (28, 6)]),
    (Some(Triangle), &[(2, 3), (9, 6), (21, 10), (23, 15), (25, 21), (20, 9), (22, 12), (24, 15)]),
    (Some(Quadrilateral), &[
        (3, 4), (10, 9), (36, 16), (37, 25), (38, 36), (16, 8), (39, 12), (40, 16), (41, 20),
    ]),
    (Some(Tetrahedron), &[
        (4, 4), (11, 10), (29, 20), (30, 35), (31, 56), (137, 16), (32, 22), (33, 28),
    ]),
    (Some(Hexahedron), &[
        (5, 8), (12, 27), (92, 64), (93, 125), (94, 216), (17, 20), (99, 32), (100, 44), (101, 56),
    ]),
    (Some(Prism), &[
        (6, 6), (13, 18), (90, 40), (91, 75), (106, 126), (18, 15), (111, 24), (112, 33), (113, 42),
    ]),
    (Some(Pyramid), &[
        (7, 5), (14, 14), (118, 30), (119, 55), (120, 91), (19, 13), (125, 21), (126, 29), (127, 37),
    ]),
];

impl Kind {
    pub fn read(stream: &mut Stream) -> Result<Self> {
        let wanted: i64 = stream.integer()?;
        let kind = TYPES.iter().find_map(|&(shape, types)| {
            let place = types.iter().position(|&(number, _)| number == wanted)?;
            // Every shape's incomplete types end at order 5.
            let order = if place < 5 {
                place + 1
            } else {
                place + 6 - types.len()
            };
            Some(Self {
                shape,
                node_count: types[place].1,
                order,
            })
        });
        kind.ok_or_else(|| {
            stream.scanner.error_unless_cut(
                format!("element type {wanted} cannot be read"),
                "export the mesh with `Mesh.ElementOrder = 1;`, and as MSH 4.2 if it has polygons or polyhedra",
            )
        })
    }

    pub fn dimension(self) -> usize {
        self.shape.map_or(0, Shape::dimension)
    }

    pub fn corner_count(self) -> usize {
        self.shape.map_or(1, Shape::corner_count)
    }
}
