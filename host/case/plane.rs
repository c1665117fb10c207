//! A plane across an axis, as cases and commands name it.

use std::fmt::{self, Display};
use std::str::FromStr;

use eider_core::math::{Vector, add_scaled, subtract};

use super::AXES;

/// The share of the mesh's extent by which a cut is moved. Planes are often asked for on a layer
/// of nodes, where round-off would otherwise pick between the cells on either side.
const NUDGE: f64 = 1e-9;

/// Where the coordinate `axis` is `position`.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    pub axis: usize,
    pub position: f64,
}

impl Plane {
    /// The plane to cut with, if it meets a mesh that has this extent along its axis. Between two
    /// cells it takes the upper one.
    pub fn nudged(self, [lower, upper]: [f64; 2]) -> Option<Self> {
        let nudge = NUDGE * (upper - lower);
        let position = (self.position + 2.0 * nudge).min(upper - nudge);
        (lower - nudge..=upper + nudge)
            .contains(&self.position)
            .then_some(Self { position, ..self })
    }

    pub fn is_below(self, point: Vector) -> bool {
        point[self.axis] > self.position
    }

    /// Where it meets the line from a point below it to one above.
    pub fn crossing(self, below: Vector, above: Vector) -> Vector {
        let share = (self.position - below[self.axis]) / (above[self.axis] - below[self.axis]);
        add_scaled(below, share, subtract(above, below))
    }

    /// The two others.
    pub fn axes(self) -> [usize; 2] {
        [[1, 2], [0, 2], [0, 1]][self.axis]
    }
}

impl FromStr for Plane {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let plane = text.split_once('=').and_then(|(name, position)| {
            Some(Self {
                axis: AXES.iter().position(|axis| *axis == name.trim())?,
                position: position.trim().parse().ok()?,
            })
        });
        plane.ok_or("give x, y or z and a number, as in z=0.5")
    }
}

impl Display for Plane {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        // Six digits are as many as a message needs.
        write!(formatter, "{} = {}", AXES[self.axis], self.position as f32)
    }
}
