//! Sets of points: their bounds, and how messages show them.

use eider_core::math::{Vector, add, length, max, min, scale, subtract};

pub use crate::case::AXES;

/// A number as the user would write it, to seven decimals or seven digits, whichever is more.
pub fn number(value: f64) -> String {
    let rounded = if value.abs() < 1.0 {
        format!("{value:.6e}")
    } else {
        format!("{value:.7}")
    };
    let shortest = format!("{:?}", rounded.parse().unwrap_or(value) + 0.0);
    shortest.trim_end_matches(".0").to_owned()
}

/// A position, for messages.
pub fn describe(coordinates: &[f64]) -> String {
    let numbers: Vec<_> = coordinates.iter().copied().map(number).collect();
    format!("({})", numbers.join(", "))
}

pub(super) fn mean(points: impl Iterator<Item = Vector>) -> Vector {
    let (sum, count) = points.fold(([0.0; 3], 0.0), |(sum, count), point| {
        (add(sum, point), count + 1.0)
    });
    scale(1.0 / count, sum)
}

pub(super) fn distance(from: Vector, to: Vector) -> f64 {
    length(subtract(to, from))
}

/// The smallest box round some points.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub lower: Vector,
    pub upper: Vector,
}

impl Bounds {
    pub fn new(points: impl IntoIterator<Item = Vector>) -> Self {
        let (mut lower, mut upper) = ([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]);
        for point in points {
            for axis in 0..3 {
                lower[axis] = min(lower[axis], point[axis]);
                upper[axis] = max(upper[axis], point[axis]);
            }
        }
        Self { lower, upper }
    }

    pub fn diagonal(&self) -> f64 {
        distance(self.lower, self.upper)
    }

    pub fn widened(&self, margin: f64) -> Self {
        Self {
            lower: self.lower.map(|end| end - margin),
            upper: self.upper.map(|end| end + margin),
        }
    }

    pub fn meets(&self, other: &Self) -> bool {
        (0..3).all(|axis| {
            self.lower[axis] <= other.upper[axis] && other.lower[axis] <= self.upper[axis]
        })
    }

    /// The corner that is furthest against a direction.
    pub fn rearmost(&self, direction: Vector) -> Vector {
        [0, 1, 2].map(|axis| {
            if direction[axis] > 0.0 {
                self.lower[axis]
            } else {
                self.upper[axis]
            }
        })
    }

    /// How far a few roundings can move a point in the box.
    pub fn round_off(&self) -> f64 {
        8.0 * f64::EPSILON * max(length(self.lower), length(self.upper))
    }
}
