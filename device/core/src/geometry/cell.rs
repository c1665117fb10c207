//! Integration over a cell, as the trilinear image of a cube.

use super::Cell;
use super::gauss::gauss;
use crate::math::{Vector, add, add_scaled, cross, dot, scale, sqrt, subtract};

/// A cell's corners, relative to the first so that meshes far from the origin keep their digits.
#[derive(Clone, Copy)]
pub struct CellGeometry {
    dimension: usize,
    pub origin: Vector,
    cube: [Vector; 8],
}

/// A quadrature point: its place relative to the cell's `origin`, and its share of the volume.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CellPoint {
    pub offset: Vector,
    pub volume: f64,
}

/// The side of a cube of this volume.
#[inline(always)]
pub fn width(dimension: usize, volume: f64) -> f64 {
    match dimension {
        1 => volume,
        2 => sqrt(volume),
        _ => libm::cbrt(volume),
    }
}

/// The value at `t` in [-1/2, 1/2] on the line from `low` to `high`, and its slope.
#[inline(always)]
fn along(low: Vector, high: Vector, t: f64) -> (Vector, Vector) {
    let slope = subtract(high, low);
    (add_scaled(low, t + 0.5, slope), slope)
}

impl CellGeometry {
    #[inline(always)]
    pub fn new(cell: &Cell, position: impl Fn(u32) -> Vector) -> Self {
        let origin = position(cell.nodes[0]);
        let corners = cell.shape.collapsed_cube();
        let mut cube = [[0.0; 3]; 8];
        for vertex in 0..8 {
            cube[vertex] = subtract(position(cell.nodes[corners[vertex] as usize]), origin);
        }
        Self {
            dimension: cell.shape.dimension(),
            origin,
            cube,
        }
    }

    /// The cell with these vertices of the unit cube, x fastest.
    #[inline(always)]
    pub fn from_cube(dimension: usize, cube: [Vector; 8]) -> Self {
        Self {
            dimension,
            origin: [0.0; 3],
            cube,
        }
    }

    /// Gauss points per direction that integrate a polynomial of this degree over any cell.
    #[inline(always)]
    pub const fn points_for_degree(degree: usize) -> usize {
        // The Jacobian adds two to the degree.
        (degree + 4) / 2
    }

    #[inline(always)]
    pub fn point_count(&self, per_direction: usize) -> usize {
        per_direction.pow(self.dimension as u32)
    }

    /// Point `index` of the product rule with one to four points per direction.
    #[inline(always)]
    pub fn point(&self, per_direction: usize, index: usize) -> CellPoint {
        let steps = [
            index % per_direction,
            index / per_direction % per_direction,
            index / per_direction / per_direction,
        ];
        let (at, weight) = Self::reference_point(self.dimension, per_direction, steps);
        self.map(at, weight)
    }

    /// A point of the product rule on the unit cube about the origin, and its weight.
    #[inline(always)]
    pub fn reference_point(
        dimension: usize,
        per_direction: usize,
        steps: [usize; 3],
    ) -> (Vector, f64) {
        let (mut at, mut weight) = ([0.0; 3], 1.0);
        for axis in 0..3 {
            if axis < dimension {
                let (position, share) = gauss(per_direction, steps[axis]);
                at[axis] = position;
                weight *= share;
            }
        }
        (at, weight)
    }

    /// Takes a point of the unit cube to the cell.
    #[inline(always)]
    pub fn map(&self, at: Vector, weight: f64) -> CellPoint {
        let edge = |number: usize| along(self.cube[2 * number], self.cube[2 * number + 1], at[0]);
        let edges = [edge(0), edge(1), edge(2), edge(3)];
        let (bottom, bottom_by_y) = along(edges[0].0, edges[1].0, at[1]);
        let (top, top_by_y) = along(edges[2].0, edges[3].0, at[1]);
        let bottom_by_x = along(edges[0].1, edges[1].1, at[1]).0;
        let top_by_x = along(edges[2].1, edges[3].1, at[1]).0;
        let (offset, by_z) = along(bottom, top, at[2]);
        let by_x = along(bottom_by_x, top_by_x, at[2]).0;
        let by_y = along(bottom_by_y, top_by_y, at[2]).0;
        let jacobian = match self.dimension {
            1 => by_x[0],
            2 => cross(by_x, by_y)[2],
            _ => dot(cross(by_x, by_y), by_z),
        };
        CellPoint {
            offset,
            volume: weight * jacobian,
        }
    }

    /// The signed volume (negative if the cell is wound backwards) and the centroid.
    #[inline(always)]
    pub fn volume_and_centroid(&self) -> (f64, Vector) {
        let (mut volume, mut moment) = (0.0, [0.0; 3]);
        for index in 0..self.point_count(2) {
            let point = self.point(2, index);
            volume += point.volume;
            moment = add_scaled(moment, point.volume, point.offset);
        }
        (volume, add(self.origin, scale(1.0 / volume, moment)))
    }
}
