//! The coordinates in which a cell ranks its neighbours and fits its polynomial.

use eider_core::geometry::{CellGeometry, width};
use eider_core::math::{
    IDENTITY, Matrix, Vector, add_outer, apply, column, dot, fma, scale, sqrt, subtract,
};

/// Spacing is stretched beyond this aspect ratio. It is not 2.5, where a box's cells could fall on
/// either side by round-off and stop sharing tables.
const STRETCHED_RATIO: f64 = 2.47;
/// Beyond this, the nearest cells lie mostly along the short axes.
const OBLONG_RATIO: f64 = 1.27;

/// A linear map that gives a cell unit volume, and evens out the spacing where it is stretched.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Frame {
    pub matrix: Matrix,
    pub is_stretched: bool,
    pub is_oblong: bool,
}

impl Frame {
    /// `spacing` is the sum of [`spread`] over the cell and its face
    /// neighbours, which one sliver cannot distort.
    pub fn new(dimension: usize, spacing: Matrix, volume: f64) -> Self {
        let whitening = inverse_cholesky(dimension, spacing);
        // The product of the traces of a tensor and its inverse measures its eigenvalues' spread.
        let trace: f64 = (0..dimension).map(|axis| spacing[axis][axis]).sum();
        let inverse_trace: f64 = (0..dimension)
            .map(|axis| dot(whitening[axis], whitening[axis]))
            .sum();
        let (others, spread) = (dimension as f64 - 1.0, trace * inverse_trace);
        let is_beyond = |ratio: f64| {
            let square = ratio * ratio;
            dimension > 1
                && spread.is_finite()
                && spread > (others + square) * (others + 1.0 / square)
        };
        let is_stretched = is_beyond(STRETCHED_RATIO);

        let shape = if is_stretched { whitening } else { IDENTITY };
        let mapped_volume =
            (0..dimension).fold(volume, |product, axis| product * shape[axis][axis]);
        let size = width(dimension, mapped_volume);
        Self {
            matrix: shape.map(|row| scale(1.0 / size, row)),
            is_stretched,
            is_oblong: is_beyond(OBLONG_RATIO),
        }
    }

    /// The vector whose product with a position in the frame is that of this one with the position in space.
    pub fn covector(&self, vector: Vector) -> Vector {
        let mut found = [0.0; 3];
        for row in (0..3).rev() {
            let known = dot(column(&self.matrix, row), found);
            found[row] = (vector[row] - known) / self.matrix[row][row];
        }
        found
    }
}

/// The lower triangular `W` with `W tensor transpose(W) = I`, by Gram-Schmidt on the axes.
#[inline(always)]
pub fn inverse_cholesky(dimension: usize, tensor: Matrix) -> Matrix {
    let mut rows = IDENTITY;
    for row in 0..dimension {
        for earlier in 0..row {
            let overlap = dot(rows[row], apply(&tensor, rows[earlier]));
            for axis in 0..row {
                rows[row][axis] = fma(-overlap, rows[earlier][axis], rows[row][axis]);
            }
        }
        rows[row] = scale(
            1.0 / sqrt(dot(rows[row], apply(&tensor, rows[row]))),
            rows[row],
        );
    }
    rows
}

eider_core::vectorised! {
    /// The mean over a cell of `(x - centroid) transpose(x - centroid)`.
    pub fn spread(cell: &CellGeometry, centroid: Vector) -> Matrix {
        let (per_direction, centre) = (CellGeometry::points_for_degree(2), subtract(centroid, cell.origin));
        let (mut volume, mut spread) = (0.0, [[0.0; 3]; 3]);
        for index in 0..cell.point_count(per_direction) {
            let point = cell.point(per_direction, index);
            volume += point.volume;
            spread = add_outer(spread, point.volume, subtract(point.offset, centre));
        }
        spread.map(|row| scale(1.0 / volume, row))
    }
}
