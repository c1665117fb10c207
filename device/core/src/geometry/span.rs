//! A cell as its first two moments.

use crate::math::{Matrix, Vector, add, add_scaled, apply, dot};

/// The box that has a cell's centroid and spread, whatever the cell's shape.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Span {
    pub centroid: Vector,
    /// Times its transpose, it is the mean of `(x - centroid) transpose(x - centroid)`.
    pub axes: Matrix,
}

impl Span {
    #[inline(always)]
    pub const fn point_count(dimension: usize) -> usize {
        1 << dimension
    }

    /// The points weigh alike. They are Gauss's in a box, and exact for quadratics in any cell.
    #[inline(always)]
    pub fn point(&self, index: usize) -> Vector {
        let sign = |axis: usize| if index >> axis & 1 == 0 { -1.0 } else { 1.0 };
        add(
            self.centroid,
            apply(&self.axes, [sign(0), sign(1), sign(2)]),
        )
    }

    /// Whether a wave of so many turns in unit length has over two cells to a wavelength.
    #[inline(always)]
    pub fn resolves(&self, turns: Vector) -> bool {
        let mut along_axes = [0.0; 3];
        for row in 0..3 {
            along_axes = add_scaled(along_axes, turns[row], self.axes[row]);
        }
        // A side is the root of 12 times its axis. The margin keeps round-off from deciding.
        48.0 * dot(along_axes, along_axes) < 1.0 - 1e-6
    }
}
