//! The rotation that takes one side of a periodic sector to the other.

use std::f64::consts::TAU;

use eider_core::math::{
    IDENTITY, Matrix, Vector, add, add_outer, add_scaled, apply, cross, dot, length, normalised,
    scale, subtract,
};

/// A file's rounding may leave an angle or an axis this far from the one that was meant.
const ROUNDING: f64 = 2e-6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rotation {
    /// A unit vector.
    pub axis: Vector,
    /// The point of the axis that is nearest to the origin.
    pub centre: Vector,
    /// In radians, and positive.
    pub angle: f64,
    /// How many of them make a whole turn, if that is a whole number.
    pub order: Option<i64>,
}

impl Rotation {
    /// That which takes a point and a direction to others, in a mesh of this size.
    pub(super) fn between(
        [from, to]: [Vector; 2],
        directions: [Vector; 2],
        size: f64,
    ) -> Option<Self> {
        let chord = subtract(to, from);
        let (axis, _) = normalised(cross(subtract(directions[1], directions[0]), chord));
        let (mut axis, _) = normalised(axis.map(|part| {
            if part.abs() < 10.0 * ROUNDING {
                0.0
            } else {
                part
            }
        }));
        let across = move |vector: Vector| add_scaled(vector, -dot(vector, axis), axis);
        let ([first, second], chord, middle) = (
            directions.map(across),
            across(chord),
            across(scale(0.5, add(from, to))),
        );
        let mut angle = libm::atan2(dot(cross(first, second), axis), dot(first, second));
        if angle < 0.0 {
            (axis, angle) = (scale(-1.0, axis), -angle);
        }
        let count = (TAU / angle).round();
        let order =
            ((TAU / count - angle).abs() < ROUNDING.max(1e-5 * angle)).then_some(count as i64);
        let angle = order.map_or(angle, |_| TAU / count);
        let centre = add_scaled(middle, 0.5 / libm::tan(0.5 * angle), cross(axis, chord));
        let centre = centre.map(|part| {
            if part.abs() * angle < 0.25 * ROUNDING * size {
                0.0
            } else {
                part
            }
        });
        length(centre).is_finite().then_some(Self {
            axis,
            centre,
            angle,
            order,
        })
    }

    /// Whether another is this one, or its inverse.
    pub(super) fn repeats(&self, other: &Self, size: f64) -> bool {
        (self.angle - other.angle).abs() < 100.0 * ROUNDING
            && length(cross(self.axis, other.axis)) < 100.0 * ROUNDING
            && length(subtract(self.centre, other.centre)) < 100.0 * ROUNDING * size
    }

    /// The fewest turns that come to the same.
    pub(super) fn reduced(&self, turns: i64) -> i64 {
        self.order.map_or(turns, |order| {
            order / 2 - (order / 2 - turns).rem_euclid(order)
        })
    }

    /// Rodrigues's formula.
    pub fn matrix(&self, turns: i64) -> Matrix {
        if turns == 0 {
            return IDENTITY;
        }
        let (sine, cosine) = libm::sincos(turns as f64 * self.angle);
        let rows = IDENTITY.map(|row| add_scaled(scale(cosine, row), sine, cross(row, self.axis)));
        let mut matrix = add_outer(rows, 1.0 - cosine, self.axis);
        // A coordinate along the axis keeps its bits.
        for axis in (0..3).filter(|&axis| self.axis[axis].abs() == 1.0) {
            matrix[axis] = IDENTITY[axis];
        }
        matrix
    }

    pub fn place(&self, turns: i64, point: Vector) -> Vector {
        match turns {
            0 => point,
            _ => add(
                self.centre,
                apply(&self.matrix(turns), subtract(point, self.centre)),
            ),
        }
    }
}
