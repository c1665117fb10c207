//! How stencils and their tables lie in memory.
//!
//! Cells are reconstructed in batches of up to `GROUPS`. Either they share one table, or each has
//! its own and the tables are interleaved value by value.

use core::ops::Range;

use eider_core::geometry::FaceRule;
use eider_core::math::{Vector, dot, subtract};
use eider_core::parallel::{GROUPS, PARTS, View, WARP};

use crate::basis::{SECTOR_DEGREE, coefficient_count};
use crate::reals::{Precision, Reals, TableReals};

/// The order of a table that holds only slopes, fitted to the first layer of neighbours.
pub const GRADIENT_ORDER: usize = 2;

/// The most points that a table has. In axisymmetric flow some are inside the cell.
#[inline(always)]
pub const fn most_points(dimension: usize, order: usize, is_axisymmetric: bool) -> usize {
    let (triangle, square) = (
        FaceRule::new(3, order).point_count(),
        FaceRule::new(4, order).point_count(),
    );
    let on_sides = 2 * dimension * FaceRule::new(1 << (dimension - 1), order).point_count();
    match dimension {
        2 if is_axisymmetric => on_sides + FaceRule::of_full_order(4, order).point_count(),
        // At orders 3 to 5 a pyramid has more than a hexahedron.
        3 if 4 * triangle + square > on_sides => 4 * triangle + square,
        _ => on_sides,
    }
}

/// The sizes of a table, and where each value is in its arrays of reals and of labels.
///
/// A table that is smaller than its batch's layout is padded with zero weights, sectors with no
/// members, sides with no points, and copies of its first point. None of them changes a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Layout {
    pub dimension: u16,
    pub coefficients: u16,
    /// Entries of the central stencil, rounded up to a multiple of `PARTS`.
    pub width: u16,
    /// Those that have a sector.
    pub faces: u8,
    /// All the cell's faces, if their [means](crate::face_means) are wanted and the fit is not linear.
    pub sides: u8,
    /// Members of the largest sector.
    pub sector_width: u16,
    pub points: u16,
}

impl Layout {
    /// The label that counts the central stencil's entries, which come first in a stencil.
    pub const CENTRAL_SIZE: usize = 0;

    #[inline(always)]
    pub const fn sector_coefficients(self) -> usize {
        coefficient_count(self.dimension as usize, SECTOR_DEGREE)
    }

    /// The weight of an entry's difference in a coefficient of the central polynomial.
    #[inline(always)]
    pub const fn central(self, entry: usize, coefficient: usize) -> usize {
        entry * self.coefficients as usize + coefficient
    }

    /// A monomial's mean over the cell.
    #[inline(always)]
    pub const fn mean(self, coefficient: usize) -> usize {
        self.central(self.width as usize, coefficient)
    }

    /// The weight of a coefficient's square in the smoothness indicator.
    #[inline(always)]
    pub const fn smoothness(self, coefficient: usize) -> usize {
        self.mean(self.coefficients as usize) + coefficient
    }

    #[inline(always)]
    pub const fn coordinate(self, point: usize, axis: usize) -> usize {
        self.smoothness(self.coefficients as usize) + point * self.dimension as usize + axis
    }

    /// The weight of a member's difference in a coefficient of a face's sector polynomial.
    #[inline(always)]
    pub const fn sector(self, face: usize, member: usize, coefficient: usize) -> usize {
        let row = face * self.sector_width as usize + member;
        self.coordinate(self.points as usize, 0) + row * self.sector_coefficients() + coefficient
    }

    #[inline(always)]
    pub const fn real_count(self) -> usize {
        self.sector(self.faces as usize, 0, 0)
    }

    /// The label that counts a sector's members. It is zero where no sector could be fitted.
    #[inline(always)]
    pub const fn sector_size(self, face: usize) -> usize {
        Self::CENTRAL_SIZE + 1 + face
    }

    /// The label that names a point's face.
    #[inline(always)]
    pub const fn point_face(self, point: usize) -> usize {
        self.sector_size(self.faces as usize) + point
    }

    /// The label that says which entry of the stencil a sector's member is.
    #[inline(always)]
    pub const fn sector_entry(self, face: usize, member: usize) -> usize {
        self.point_face(self.points as usize) + face * self.sector_width as usize + member
    }

    /// The label that says where a side's points end. It is zero in padding.
    #[inline(always)]
    pub const fn side_end(self, side: usize) -> usize {
        self.sector_entry(self.faces as usize, 0) + side
    }

    /// A point's [`WeightLabel`](eider_core::geometry::WeightLabel), if there are sides.
    #[inline(always)]
    pub const fn point_weight(self, point: usize) -> usize {
        self.side_end(self.sides as usize) + point
    }

    #[inline(always)]
    pub const fn label_count(self) -> usize {
        self.point_weight(if self.sides > 0 {
            self.points as usize
        } else {
            0
        })
    }

    /// There are none past the table's last side.
    #[inline(always)]
    pub fn points_of_side(self, side: usize, label: impl Fn(usize) -> u16) -> Range<usize> {
        if side >= self.sides.into() {
            return 0..0;
        }
        let start = if side > 0 {
            label(self.side_end(side - 1))
        } else {
            0
        };
        start.into()..label(self.side_end(side)).into()
    }

    /// Tensor-core fragments cover the coefficients in tiles of `GROUPS`.
    #[inline(always)]
    pub const fn coefficient_tiles(self) -> usize {
        (self.coefficients as usize).div_ceil(GROUPS)
    }

    #[inline(always)]
    pub const fn point_tiles(self) -> usize {
        (self.points as usize).div_ceil(GROUPS)
    }

    /// Each has the [means](crate::face_means) of two sides, in turn.
    #[inline(always)]
    pub const fn mean_tiles(self) -> usize {
        (self.sides as usize).div_ceil(2)
    }

    /// The fragment that takes `PARTS` entries to a tile of coefficients.
    #[inline(always)]
    pub const fn fit_fragment(self, step: usize, tile: usize) -> usize {
        (step * self.coefficient_tiles() + tile) * WARP
    }

    /// The fragment that takes `PARTS` coefficients to a tile of points. The tiles of means follow theirs.
    #[inline(always)]
    pub const fn point_fragment(self, tile: usize, step: usize) -> usize {
        let steps = (self.coefficients as usize).div_ceil(PARTS);
        self.fit_fragment(self.width as usize / PARTS, 0) + (tile * steps + step) * WARP
    }

    #[inline(always)]
    pub const fn fragment_count(self) -> usize {
        self.point_fragment(self.point_tiles() + self.mean_tiles(), 0)
    }
}

/// Cells with consecutive numbers that one warp reconstructs.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub struct Batch {
    /// Where its data start in each array of [`Tables`].
    pub stencils: usize,
    pub reals: usize,
    pub labels: usize,
    pub fragments: usize,
    pub first_cell: u32,
    pub cells: u32,
    pub layout: Layout,
    /// 1 for one table, or `GROUPS` for interleaved ones.
    pub stride: u32,
}

impl Batch {
    /// Whether a place of the batch has a cell of its own.
    #[inline(always)]
    pub fn holds(&self, group: usize) -> bool {
        group < self.cells as usize
    }

    /// The cell in a place of the batch. Empty places repeat the last cell.
    #[inline(always)]
    pub fn cell(&self, group: usize) -> usize {
        self.first_cell as usize + group.min(self.cells as usize - 1)
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tables {
    pub batches: View<Batch>,
    /// The slot of each stencil entry, with the cells of a batch side by side.
    pub stencils: View<u32>,
    pub reals: Reals,
    pub labels: View<u16>,
    /// Shared tables again, in the order that tensor cores read.
    pub fragments: View<f64>,
}

impl Tables {
    /// The same tables, with their precision put in as a constant.
    #[inline(always)]
    pub fn known_to_be(mut self, precision: Precision) -> Self {
        debug_assert_eq!(self.reals.precision, precision);
        self.reals.precision = precision;
        self
    }

    /// A batch, with the sizes that the compiler can know put in as constants.
    #[inline(always)]
    pub fn batch<const D: usize, const ORDER: usize>(&self, index: usize) -> Batch {
        let mut batch = self.batches.get(index);
        batch.layout.dimension = D as u16;
        batch.layout.coefficients = coefficient_count(D, ORDER - 1) as u16;
        batch
    }

    #[inline(always)]
    pub fn of_cell(&self, batch: &Batch, group: usize) -> CellTable {
        let stride = batch.stride as usize;
        let column = if stride == 1 { 0 } else { group };
        CellTable {
            layout: batch.layout,
            stencil: self.stencils.from(batch.stencils + group),
            reals: TableReals {
                reals: self.reals.from(batch.reals + column),
                stride,
                layout: batch.layout,
            },
            labels: self.labels.from(batch.labels + column),
        }
    }
}

/// One cell's stencil and table.
#[derive(Clone, Copy)]
pub struct CellTable {
    pub layout: Layout,
    pub reals: TableReals,
    stencil: View<u32>,
    labels: View<u16>,
}

impl CellTable {
    #[inline(always)]
    pub fn slot(&self, entry: usize) -> usize {
        self.stencil.get(entry * GROUPS) as usize
    }

    /// Asks for one of `GROUPS` shares of the batch's stencils, if they are those of slopes.
    #[inline(always)]
    pub fn prefetch_stencil<const D: usize>(&self, share: usize) {
        const LINE: usize = 128 / size_of::<u32>();
        if D < 3 {
            // The stencil is short, and the registers are few.
            self.stencil.prefetch(LINE);
        } else if share * LINE < usize::from(self.layout.width) * GROUPS {
            self.stencil.prefetch_anywhere(share * LINE);
        }
    }

    /// A mean, a weight of smoothness or a coordinate.
    #[inline(always)]
    pub fn real(&self, index: usize) -> f64 {
        self.reals.get(index)
    }

    #[inline(always)]
    pub fn label(&self, index: usize) -> usize {
        self.labels.get(index * self.reals.stride).into()
    }

    #[inline(always)]
    pub fn point<const D: usize>(&self, point: usize) -> Vector {
        let mut position = [0.0; 3];
        for axis in 0..D {
            position[axis] = self.real(self.layout.coordinate(point, axis));
        }
        position
    }

    #[inline(always)]
    pub fn is_padding<const D: usize>(&self, point: usize) -> bool {
        let offset = subtract(self.point::<D>(point), self.point::<D>(0));
        point > 0 && dot(offset, offset) == 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use eider_core::geometry::Shape::*;

    #[test]
    fn no_shape_has_more_than_the_most_points() {
        for shape in [
            Line,
            Triangle,
            Quadrilateral,
            Tetrahedron,
            Pyramid,
            Prism,
            Hexahedron,
        ] {
            for order in 1..=6 {
                let points = |corners| FaceRule::new(corners, order).point_count();
                let on_faces: usize = shape.faces().iter().map(|face| points(face.len())).sum();
                assert!(
                    on_faces <= most_points(shape.dimension(), order, false),
                    "{shape:?} {order}"
                );
                if shape.dimension() == 2 {
                    assert!(
                        on_faces
                            + FaceRule::of_full_order(shape.corner_count(), order).point_count()
                            <= most_points(2, order, true)
                    );
                }
            }
        }
        assert_eq!(most_points(3, 4, false), 28);
    }
}
