//! Integration over a face: a point, a segment, a triangle or a bilinear quadrilateral.

use super::Cell;
use super::gauss::gauss;
use crate::math::{Vector, add, add_scaled, cross, scale, subtract};

/// The surface `centre + u by_u + v by_v + u v twist`.
#[derive(Clone, Copy, Debug)]
pub struct FaceGeometry {
    pub corner_count: usize,
    /// The mean of the corners.
    pub centre: Vector,
    /// The area vector, which points out of the cell that the face was taken from.
    pub area: Vector,
    by_u: Vector,
    by_v: Vector,
    twist: Vector,
}

impl FaceGeometry {
    /// Face number `face` of a cell, counted as in [`super::Shape::faces`].
    #[inline(always)]
    pub fn new(cell: &Cell, face: usize, position: impl Fn(u32) -> Vector) -> Self {
        Self::of_corners(cell.shape.faces()[face], face, |corner| {
            position(cell.nodes[corner])
        })
    }

    /// The same for any cell, given the face's corners by their places in it.
    #[inline(always)]
    pub fn of_corners(corners: &[u8], face: usize, position: impl Fn(usize) -> Vector) -> Self {
        let mut geometry =
            Self::with_corners(corners.len(), |index| position(corners[index].into()));
        if corners.len() == 1 && face == 0 {
            geometry.area[0] = -1.0;
        }
        geometry
    }

    /// A two-dimensional cell as a face, whose area vector is along z.
    #[inline(always)]
    pub fn of_plane_cell(cell: &Cell, position: impl Fn(u32) -> Vector) -> Self {
        Self::with_corners(cell.shape.corner_count(), |index| {
            position(cell.nodes[index])
        })
    }

    #[inline(always)]
    fn with_corners(corner_count: usize, corner: impl Fn(usize) -> Vector) -> Self {
        let origin = corner(0);
        let edge = |index: usize| subtract(corner(index), origin);
        let zero = [0.0; 3];
        let (middle, by_u, by_v, twist) = match corner_count {
            1 => (zero, zero, zero, zero),
            2 => (scale(0.5, edge(1)), edge(1), zero, zero),
            3 => (
                scale(1.0 / 3.0, add(edge(1), edge(2))),
                edge(1),
                edge(2),
                zero,
            ),
            _ => (
                scale(0.25, add(add(edge(1), edge(3)), edge(2))),
                scale(0.5, add(edge(1), subtract(edge(2), edge(3)))),
                scale(0.5, add(edge(3), subtract(edge(2), edge(1)))),
                subtract(subtract(edge(2), edge(3)), edge(1)),
            ),
        };
        let area = match corner_count {
            1 => [1.0, 0.0, 0.0],
            2 => [by_u[1], -by_u[0], 0.0],
            3 => scale(0.5, cross(by_u, by_v)),
            _ => cross(by_u, by_v),
        };
        Self {
            corner_count,
            centre: add(origin, middle),
            area,
            by_u,
            by_v,
            twist,
        }
    }

    /// Where a quadrature point lies, relative to the centre.
    #[inline(always)]
    pub fn offset(&self, point: FacePoint) -> Vector {
        let along_v = add_scaled(self.by_v, point.u, self.twist);
        add_scaled(scale(point.u, self.by_u), point.v, along_v)
    }

    /// How the area vector changes with `u` and with `v`. It is linear in both.
    #[inline(always)]
    pub fn area_slopes(&self) -> [Vector; 2] {
        [cross(self.by_u, self.twist), cross(self.twist, self.by_v)]
    }
}

/// A quadrature point in coordinates centred on the face. A rule's weights sum to one.
#[derive(Clone, Copy, Debug)]
pub struct FacePoint {
    pub u: f64,
    pub v: f64,
    pub weight: f64,
}

/// The quadrature rule of one kind of face.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FaceRule {
    corner_count: usize,
    per_direction: usize,
}

/// Symmetric triangle rules as orbits of three points with barycentric coordinates
/// (a, a, 1 - 2a), each with its weight: degree 4 (Dunavant 1985), then degree 5 (Radon 1948).
const TRIANGLE_ORBITS: [(f64, f64); 4] = [
    (0.445_948_490_915_964_9, 0.223_381_589_678_011_47),
    (0.091_576_213_509_770_74, 0.109_951_743_655_321_87),
    (0.470_142_064_105_115_1, 0.132_394_152_788_506_2),
    (0.101_286_507_323_456_34, 0.125_939_180_544_827_14),
];
const RADON_CENTRE_WEIGHT: f64 = 0.225;

impl FaceRule {
    /// The most points in a rule.
    pub const MAX_POINTS: usize = 9;

    /// The rule that a scheme of this order (1 to 6) takes on a face with this many corners.
    ///
    /// At order 5 a quadrilateral makes do with four points. They miss (kh)⁴ / 4320 of a wave's
    /// flux, which is less than the reconstruction does below some 400 cells a wavelength.
    #[inline(always)]
    pub const fn new(corner_count: usize, order: usize) -> Self {
        if corner_count == 4 && order == 5 {
            Self::of_full_order(corner_count, 4)
        } else {
            Self::of_full_order(corner_count, order)
        }
    }

    /// The rule that is exact below this degree.
    #[inline(always)]
    pub const fn of_full_order(corner_count: usize, order: usize) -> Self {
        Self {
            corner_count,
            per_direction: order.div_ceil(2),
        }
    }

    #[inline(always)]
    pub const fn point_count(self) -> usize {
        match (self.corner_count, self.per_direction) {
            (1, _) | (_, 1) => 1,
            (2, count) => count,
            (3, count) => count + 4,
            (_, count) => count * count,
        }
    }

    #[inline(always)]
    pub fn point(self, index: usize) -> FacePoint {
        let count = self.per_direction;
        match (self.corner_count, count) {
            (1, _) | (_, 1) => FacePoint {
                u: 0.0,
                v: 0.0,
                weight: 1.0,
            },
            (2, _) => {
                let (u, weight) = gauss(count, index);
                FacePoint { u, v: 0.0, weight }
            }
            (3, _) if index == 6 => FacePoint {
                u: 0.0,
                v: 0.0,
                weight: RADON_CENTRE_WEIGHT,
            },
            (3, _) => {
                let (coordinate, weight) = TRIANGLE_ORBITS[2 * (count - 2) + index / 3];
                let near = coordinate - 1.0 / 3.0;
                let place = |corner| {
                    if index % 3 == corner {
                        -2.0 * near
                    } else {
                        near
                    }
                };
                FacePoint {
                    u: place(1),
                    v: place(2),
                    weight,
                }
            }
            _ => {
                let row = if count == 2 { index / 2 } else { index / 3 };
                let (u, weight_u) = gauss(count, index - row * count);
                let (v, weight_v) = gauss(count, row);
                FacePoint {
                    u,
                    v,
                    weight: weight_u * weight_v,
                }
            }
        }
    }
}

/// A point's weight as a table keeps it. Mirror images, whose points come in another order, have the same labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct WeightLabel(pub u16);

impl WeightLabel {
    /// Of a point that is on no face.
    pub const NONE: Self = Self(0);

    const WEIGHTS: [f64; 14] = {
        let (end, middle) = (gauss(3, 0).1, gauss(3, 1).1);
        [
            0.0,
            1.0,
            0.5,
            0.25,
            end,
            middle,
            end * end,
            end * middle,
            middle * middle,
            TRIANGLE_ORBITS[0].1,
            TRIANGLE_ORBITS[1].1,
            TRIANGLE_ORBITS[2].1,
            TRIANGLE_ORBITS[3].1,
            RADON_CENTRE_WEIGHT,
        ]
    };

    #[inline(always)]
    pub fn of(point: FacePoint) -> Self {
        let mut label = 0;
        for other in 1..Self::WEIGHTS.len() {
            if Self::WEIGHTS[other] == point.weight {
                label = other;
            }
        }
        Self(label as u16)
    }

    #[inline(always)]
    pub fn weight(self) -> f64 {
        Self::WEIGHTS[usize::from(self.0)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_weight_has_a_label() {
        for corner_count in 1..=4 {
            for order in 1..=6 {
                let rule = FaceRule::new(corner_count, order);
                for point in (0..rule.point_count()).map(|index| rule.point(index)) {
                    assert_eq!(WeightLabel::of(point).weight(), point.weight);
                }
            }
        }
    }
}
