//! Between a cell and its children. A child has a bit for each axis along which it is the upper one.

use eider_core::math::{Vector, add, fma};

use crate::reconstruction::minmod;
use crate::storage::{BlockShape, Level, offset, pick, row, turned};

/// Where the children of a cell are.
#[derive(Clone, Copy)]
pub struct Brood {
    pub level: Level,
    pub first: usize,
    /// Beyond the dimension it is zero, so that children there are their twins.
    pub strides: [usize; 3],
}

#[inline(always)]
pub fn bits(child: usize) -> [usize; 3] {
    [child & 1, child >> 1 & 1, child >> 2]
}

impl Brood {
    #[inline(always)]
    pub fn cell(self, child: usize) -> usize {
        offset(self.first, bits(child), self.strides)
    }

    /// The parent's value. For the field it is the mean over the children on that face.
    #[inline(always)]
    pub fn mean(self, row: usize) -> f64 {
        let (mut first, mut strides) = (self.first, self.strides);
        for axis in 0..3 {
            if row == row::UPPER_FIELD + axis {
                first += strides[axis];
            }
            if row == row::LOWER_FIELD + axis || row == row::UPPER_FIELD + axis {
                strides[axis] = 0;
            }
        }
        let [x, y, z] = strides;
        let line = |cell: usize| self.level.get(row, cell) + self.level.get(row, cell + x);
        let plane = |cell: usize| line(cell) + line(cell + y);
        0.125 * (plane(first) + plane(first + z))
    }

    /// Gives each child's faces their fields, from those of the parent's faces, with no divergence (Tóth
    /// and Roe 2002). `outer` gives that of a child on the parent's face across an axis.
    #[inline(always)]
    pub fn split_field(self, shape: &BlockShape, outer: impl Fn(usize, usize) -> f64) {
        let (children, level) = (1 << shape.dimension, self.level);
        let face_row = |axis: usize, side: usize| row::LOWER_FIELD + 3 * side + axis;
        // The means of each component's outer values, times the signs of the child along some axes.
        let (mut with_next, mut with_last, mut with_all) = ([0.0; 3], [0.0; 3], [0.0; 3]);
        let mut values = [[0.0; 8]; 3];
        for axis in 0..3 {
            let weight = shape.per_spacing[axis] / children as f64;
            for child in 0..8 {
                // Below 3D a twin is read again, which spares a GPU a wait at each branch.
                let value = outer(axis, child);
                if child >= children {
                    continue;
                }
                values[axis][child] = value;
                let sign = |steps: usize| sign(shape, child, turned(axis, steps));
                let term = weight * sign(0) * value;
                with_next[axis] += sign(1) * term;
                with_last[axis] += sign(2) * term;
                with_all[axis] += sign(1) * sign(2) * term;
            }
        }
        let square = |axis: usize| shape.spacing[axis] * shape.spacing[axis];
        for axis in 0..3 {
            let (next, last) = (turned(axis, 1), turned(axis, 2));
            let bend = with_last[next] + with_next[last];
            let twist = |of: usize, other: usize| match shape.dimension {
                3 => with_all[of] * square(other) / (square(other) + square(axis)),
                _ => 0.0,
            };
            for child in 0..8 {
                if child >= children || child >> axis & 1 != 0 {
                    continue;
                }
                let (lower, upper) = (self.cell(child), self.cell(child | 1 << axis));
                let mut middle = values[axis][child];
                level.set(face_row(axis, 0), lower, middle);
                if axis < shape.dimension {
                    let departure = bend
                        + sign(shape, child, last) * twist(next, last)
                        + sign(shape, child, next) * twist(last, next);
                    let far = values[axis][child | 1 << axis];
                    level.set(face_row(axis, 1), upper, far);
                    middle = fma(shape.spacing[axis], departure, 0.5 * (middle + far));
                }
                level.set(face_row(axis, 1), lower, middle);
                level.set(face_row(axis, 0), upper, middle);
            }
        }
    }
}

/// It is zero along an axis that the mesh lacks.
#[inline(always)]
fn sign(shape: &BlockShape, child: usize, axis: usize) -> f64 {
    if axis < shape.dimension {
        2.0 * pick(bits(child), axis) as f64 - 1.0
    } else {
        0.0
    }
}

/// A variable within a cell or a face, with slopes that give its children no new extremum.
#[derive(Clone, Copy)]
pub struct Profile {
    mean: f64,
    /// To the middle of a child.
    rises: Vector,
}

impl Profile {
    pub const ZERO: Self = Self {
        mean: 0.0,
        rises: [0.0; 3],
    };

    /// `beside` gives the value in the lower or the upper neighbour along each axis that has a bit in `axes`.
    #[inline(always)]
    pub fn new(mean: f64, axes: usize, beside: impl Fn(usize, usize) -> f64) -> Self {
        let mut rises = [0.0; 3];
        for axis in 0..3 {
            if axes >> axis & 1 != 0 {
                let (behind, ahead) = (mean - beside(axis, 0), beside(axis, 1) - mean);
                rises[axis] = 0.25 * minmod(behind, ahead);
            }
        }
        Self { mean, rises }
    }

    #[inline(always)]
    pub fn tilted(self, rises: Vector) -> Self {
        Self {
            rises: add(self.rises, rises),
            ..self
        }
    }

    #[inline(always)]
    pub fn of(self, child: usize) -> f64 {
        let mut rise = 0.0;
        for axis in 0..3 {
            rise += if child >> axis & 1 == 0 {
                -self.rises[axis]
            } else {
                self.rises[axis]
            };
        }
        self.mean + rise
    }
}
