//! Integration over polytopes and curved cells.

use eider_core::geometry::{CellGeometry, CellPoint, Span};
use eider_core::math::{Matrix, Vector, add, add_outer, add_scaled, apply, dot, scale, subtract};

use super::gauss::line_rule;
use super::patch::CURVED_POINTS;
use super::points::mean;
use super::{CellView, Patch};

/// A quadrature rule, whose points are given from an origin in or near the cell.
#[derive(Clone)]
pub struct CellRule {
    pub origin: Vector,
    pub points: Vec<CellPoint>,
}

/// Where [`CellRule::compressed`] puts its points along each axis, in standard deviations. They are
/// in Leja's order, so that any first few interpolate well.
const PLACES: [f64; 6] = [0.0, 1.5, -1.5, 0.85, -0.95, 2.0];

impl CellRule {
    /// It joins the faces to the mean of the corners by cones, and is exact up to this degree
    /// wherever they are straight.
    pub fn new(cell: CellView, nodes: &[Vector], degree: usize) -> Self {
        let dimension = cell.shape.dimension();
        let origin = mean(cell.corners.iter().map(|&node| nodes[node as usize]));
        let (radii, mut points) = (line_rule((degree + dimension).div_ceil(2)), Vec::new());
        for face in 0..cell.face_count() {
            let patch = Patch::new(cell, face, nodes);
            let count = if patch.is_curved {
                CURVED_POINTS
            } else {
                CellGeometry::points_for_degree(degree)
            };
            let centre = subtract(patch.straight.centre, origin);
            for (offset, area) in patch.points(count) {
                let base = add(centre, offset);
                points.extend(radii.iter().map(|&(radius, weight)| CellPoint {
                    offset: scale(radius, base),
                    volume: weight
                        * dot(base, area)
                        * if dimension == 3 {
                            radius * radius
                        } else {
                            radius
                        },
                }));
            }
        }
        Self { origin, points }
    }

    /// The same rule for the ring that the cell sweeps round the x axis, but for a factor of 2 pi.
    pub fn revolved(mut self) -> Self {
        for point in &mut self.points {
            point.volume *= self.origin[1] + point.offset[1];
        }
        self
    }

    pub fn volume_and_centroid(&self) -> (f64, Vector) {
        let (volume, moment) =
            self.points
                .iter()
                .fold((0.0, [0.0; 3]), |(volume, moment), point| {
                    (
                        volume + point.volume,
                        add_scaled(moment, point.volume, point.offset),
                    )
                });
        (volume, add(self.origin, scale(1.0 / volume, moment)))
    }

    /// The mean of `(x - centroid) transpose(x - centroid)`.
    pub fn spread(&self) -> Matrix {
        let (volume, centroid) = self.volume_and_centroid();
        let centre = subtract(centroid, self.origin);
        self.points.iter().fold([[0.0; 3]; 3], |spread, point| {
            add_outer(
                spread,
                point.volume / volume,
                subtract(point.offset, centre),
            )
        })
    }

    pub fn span(&self, dimension: usize) -> Span {
        Span {
            centroid: self.volume_and_centroid().1,
            axes: cholesky(dimension, self.spread()),
        }
    }

    /// A rule of one point for each monomial up to a degree, which integrates them as this one does.
    /// Some weights are negative, and some points lie outside the cell.
    pub fn compressed(&self, dimension: usize, degree: usize) -> Self {
        self.interpolating(dimension, |[x, y, z]| x + y + z <= degree)
    }

    /// The same with three points along each axis of a plane cell.
    pub fn three_by_three(&self) -> Self {
        self.interpolating(2, |[x, y, _]| x < 3 && y < 3)
    }

    /// Integrates Newton's interpolant on the points of a lattice whose indices are `wanted`.
    fn interpolating(&self, dimension: usize, wanted: impl Fn([usize; 3]) -> bool) -> Self {
        let lattice = (0..PLACES.len().pow(dimension as u32))
            .map(|index| [index % 6, index / 6 % 6, index / 36]);
        let indices: Vec<_> = lattice.filter(|&index| wanted(index)).collect();
        let Span { centroid, axes } = self.span(dimension);
        let (centre, mut moments) = (subtract(centroid, self.origin), vec![0.0; indices.len()]);
        for point in &self.points {
            let (mut local, mut products) = (subtract(point.offset, centre), [[1.0; 6]; 3]);
            for axis in 0..dimension {
                let known: f64 = (0..axis)
                    .map(|earlier| axes[axis][earlier] * local[earlier])
                    .sum();
                local[axis] = (local[axis] - known) / axes[axis][axis];
                for power in 1..6 {
                    products[axis][power] =
                        products[axis][power - 1] * (local[axis] - PLACES[power - 1]);
                }
            }
            for (moment, &[x, y, z]) in moments.iter_mut().zip(&indices) {
                *moment += point.volume * products[0][x] * products[1][y] * products[2][z];
            }
        }
        // A value's weight in the divided difference of some order.
        let shares: [[f64; 6]; 6] = std::array::from_fn(|order| {
            std::array::from_fn(|own| {
                let others = (0..=order).filter(|&other| other != own);
                f64::from(own <= order)
                    / others
                        .map(|other| PLACES[own] - PLACES[other])
                        .product::<f64>()
            })
        });
        let point = |own: &[usize; 3]| {
            let share = |order: &[usize; 3]| {
                (0..3)
                    .map(|axis| shares[order[axis]][own[axis]])
                    .product::<f64>()
            };
            CellPoint {
                offset: apply(&axes, own.map(|index| PLACES[index])),
                volume: indices
                    .iter()
                    .zip(&moments)
                    .map(|(order, moment)| share(order) * moment)
                    .sum(),
            }
        };
        Self {
            origin: centroid,
            points: indices.iter().map(point).collect(),
        }
    }
}

/// The lower triangular `L` with `L transpose(L) = tensor`.
fn cholesky(dimension: usize, tensor: Matrix) -> Matrix {
    let mut lower = [[0.0; 3]; 3];
    for row in 0..dimension {
        for column in 0..=row {
            let rest = tensor[row][column] - dot(lower[row], lower[column]);
            // The cones of a cell that is far from convex can leave a variance below zero.
            lower[row][column] = if column == row {
                rest.abs().sqrt()
            } else {
                rest / lower[column][column]
            };
        }
    }
    lower
}

/// The volume and the centroid of a cell that has a [`Detail`](super::Detail).
pub(super) fn measure(cell: CellView, nodes: &[Vector]) -> (f64, Vector) {
    CellRule::new(cell, nodes, 1).volume_and_centroid()
}
