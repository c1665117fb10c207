//! How each block of a box is split into cells.
//!
//! A block's vertices are numbered with x as bit 0, y as bit 1 and z as bit 2.

use eider_core::geometry::Shape::{self, *};

use crate::case::BoxShape;

/// The vertex at the middle of a block.
pub(super) const CENTRE: u8 = 8;

/// A cell's shape and the vertices at its corners.
pub(super) type Piece = (Shape, &'static [u8]);

const LINE: &[Piece] = &[(Line, &[0, 1])];
const QUADRILATERAL: &[Piece] = &[(Quadrilateral, &[0, 1, 3, 2])];
const TRIANGLES: &[Piece] = &[(Triangle, &[0, 1, 3]), (Triangle, &[0, 3, 2])];
const HEXAHEDRON: &[Piece] = &[(Hexahedron, &[0, 1, 3, 2, 4, 5, 7, 6])];
const PRISMS: &[Piece] = &[(Prism, &[0, 1, 3, 4, 5, 7]), (Prism, &[0, 3, 2, 4, 7, 6])];

/// Kuhn's split round the main diagonal, which cuts opposite faces alike.
const TETRAHEDRA: &[Piece] = &[
    (Tetrahedron, &[0, 1, 3, 7]),
    (Tetrahedron, &[0, 3, 2, 7]),
    (Tetrahedron, &[0, 2, 6, 7]),
    (Tetrahedron, &[0, 6, 4, 7]),
    (Tetrahedron, &[0, 4, 5, 7]),
    (Tetrahedron, &[0, 5, 1, 7]),
];

const PYRAMIDS: &[Piece] = &[
    (Pyramid, &[0, 2, 6, 4, CENTRE]),
    (Pyramid, &[1, 5, 7, 3, CENTRE]),
    (Pyramid, &[0, 4, 5, 1, CENTRE]),
    (Pyramid, &[2, 3, 7, 6, CENTRE]),
    (Pyramid, &[0, 1, 3, 2, CENTRE]),
    (Pyramid, &[4, 6, 7, 5, CENTRE]),
];

/// The bottom and top pyramids are halved along the prisms' diagonal.
const PYRAMIDS_AND_TETRAHEDRA: &[Piece] = &[
    PYRAMIDS[0],
    PYRAMIDS[1],
    PYRAMIDS[2],
    PYRAMIDS[3],
    (Tetrahedron, &[0, 1, 3, CENTRE]),
    (Tetrahedron, &[0, 3, 2, CENTRE]),
    (Tetrahedron, &[4, 7, 5, CENTRE]),
    (Tetrahedron, &[4, 6, 7, CENTRE]),
];

/// The cells of the block with this index. The pattern repeats every two blocks.
pub(super) fn pieces(shape: BoxShape, dimension: usize, [x, y, z]: [usize; 3]) -> &'static [Piece] {
    match shape {
        BoxShape::Line => LINE,
        BoxShape::Quad => QUADRILATERAL,
        BoxShape::Tri => TRIANGLES,
        BoxShape::Hex => HEXAHEDRON,
        BoxShape::Tet => TETRAHEDRA,
        BoxShape::Prism => PRISMS,
        BoxShape::Pyramid => PYRAMIDS,
        BoxShape::Mixed if dimension == 2 => [QUADRILATERAL, TRIANGLES][(x + y) % 2],
        // Faces normal to x and y are all whole, and those normal to z are whole or halved by
        // column, so any two blocks in a row conform, also across periodic sides.
        BoxShape::Mixed => {
            [[HEXAHEDRON, PYRAMIDS], [PRISMS, PYRAMIDS_AND_TETRAHEDRA]][(x + y) % 2][(y + z) % 2]
        }
    }
}
