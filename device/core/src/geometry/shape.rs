//! The shapes of cells. The standard ones have their corners in Gmsh's order.

/// The most faces of a standard shape, and the most sectors of any cell.
pub const MAX_FACES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::NoUninit)]
#[repr(u32)]
pub enum Shape {
    Line,
    Triangle,
    Quadrilateral,
    Tetrahedron,
    Hexahedron,
    Prism,
    Pyramid,
    /// This and the next have no corners or faces here. The host keeps those.
    Polygon,
    Polyhedron,
}

/// A cell of positive volume. Entries of `nodes` past the shape's corners are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::NoUninit)]
#[repr(C)]
pub struct Cell {
    pub shape: Shape,
    pub nodes: [u32; 8],
}

impl Shape {
    /// In the order of their numbers.
    pub const ALL: [Self; 9] = [
        Self::Line,
        Self::Triangle,
        Self::Quadrilateral,
        Self::Tetrahedron,
        Self::Hexahedron,
        Self::Prism,
        Self::Pyramid,
        Self::Polygon,
        Self::Polyhedron,
    ];

    #[inline(always)]
    pub const fn is_polytope(self) -> bool {
        matches!(self, Self::Polygon | Self::Polyhedron)
    }

    #[inline(always)]
    pub const fn dimension(self) -> usize {
        match self {
            Self::Line => 1,
            Self::Triangle | Self::Quadrilateral | Self::Polygon => 2,
            _ => 3,
        }
    }

    #[inline(always)]
    pub const fn corner_count(self) -> usize {
        match self {
            Self::Line => 2,
            Self::Triangle => 3,
            Self::Quadrilateral | Self::Tetrahedron => 4,
            Self::Pyramid => 5,
            Self::Prism => 6,
            Self::Hexahedron => 8,
            Self::Polygon | Self::Polyhedron => 0,
        }
    }

    /// Whether it is a solid with corners sharper than a box's.
    #[inline(always)]
    pub const fn is_pointed(self) -> bool {
        matches!(self, Self::Tetrahedron | Self::Prism | Self::Pyramid)
    }

    /// How many cells of this shape a box is commonly cut into.
    #[inline(always)]
    pub const fn count_in_box(self) -> f64 {
        match self {
            Self::Line
            | Self::Quadrilateral
            | Self::Hexahedron
            | Self::Polygon
            | Self::Polyhedron => 1.0,
            Self::Triangle | Self::Prism => 2.0,
            Self::Tetrahedron | Self::Pyramid => 6.0,
        }
    }

    /// The corners of each face, wound so that its area vector points out of the cell.
    #[inline(always)]
    pub const fn faces(self) -> &'static [&'static [u8]] {
        match self {
            Self::Line => &[&[0], &[1]],
            Self::Polygon | Self::Polyhedron => &[],
            Self::Triangle => &[&[0, 1], &[1, 2], &[2, 0]],
            Self::Quadrilateral => &[&[0, 1], &[1, 2], &[2, 3], &[3, 0]],
            Self::Tetrahedron => &[&[0, 2, 1], &[0, 1, 3], &[0, 3, 2], &[1, 2, 3]],
            Self::Hexahedron => &[
                &[0, 4, 7, 3],
                &[1, 2, 6, 5],
                &[0, 1, 5, 4],
                &[3, 7, 6, 2],
                &[0, 3, 2, 1],
                &[4, 5, 6, 7],
            ],
            Self::Prism => &[
                &[0, 2, 1],
                &[3, 4, 5],
                &[0, 1, 4, 3],
                &[1, 2, 5, 4],
                &[2, 0, 3, 5],
            ],
            Self::Pyramid => &[
                &[0, 3, 2, 1],
                &[0, 1, 4],
                &[1, 2, 4],
                &[2, 3, 4],
                &[3, 0, 4],
            ],
        }
    }

    /// The corner at each vertex of the unit cube (x fastest) when the shape is seen as a
    /// hexahedron with some edges collapsed.
    #[inline(always)]
    pub const fn collapsed_cube(self) -> [u8; 8] {
        match self {
            Self::Line => [0, 1, 0, 1, 0, 1, 0, 1],
            Self::Triangle => [0, 1, 2, 2, 0, 1, 2, 2],
            Self::Quadrilateral => [0, 1, 3, 2, 0, 1, 3, 2],
            Self::Tetrahedron => [0, 1, 2, 2, 3, 3, 3, 3],
            Self::Hexahedron => [0, 1, 3, 2, 4, 5, 7, 6],
            Self::Prism => [0, 1, 2, 2, 3, 4, 5, 5],
            Self::Pyramid => [0, 1, 3, 2, 4, 4, 4, 4],
            Self::Polygon | Self::Polyhedron => [0; 8],
        }
    }
}
