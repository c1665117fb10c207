//! Sets of points: their bounds, and which of them coincide.

use eider_device::math::{Vector, add, length, max, min, scale, subtract};

use super::{Mesh, Side};

pub const AXES: [&str; 3] = ["x", "y", "z"];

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
pub(super) fn describe(coordinates: &[f64]) -> String {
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

    /// How far a few roundings can move a point in the box.
    pub fn round_off(&self) -> f64 {
        8.0 * f64::EPSILON * max(length(self.lower), length(self.upper))
    }

    /// How close two points on these sides must be to count as one: loose enough for a file
    /// written with seven digits, but always far below the spacing of the nodes.
    pub fn tolerance(&self, mesh: &Mesh, sides: impl Iterator<Item = Side>) -> f64 {
        let mut tolerance = 1e-6 * self.diagonal();
        for side in sides {
            let corners = mesh.cells[side.cell as usize].corners();
            for from in mesh.face_nodes(side) {
                for &to in corners.iter().filter(|&&to| to != from) {
                    let spacing = distance(mesh.nodes[from as usize], mesh.nodes[to as usize]);
                    tolerance = min(tolerance, 0.01 * spacing);
                }
            }
        }
        max(tolerance, self.round_off())
    }
}

/// Points sorted into bins twice as wide as the tolerance, so that a search visits eight.
pub(super) struct PointSearch<'a> {
    points: &'a [Vector],
    tolerance: f64,
    bins: Vec<([i64; 3], usize)>,
}

impl<'a> PointSearch<'a> {
    pub fn new(points: &'a [Vector], tolerance: f64) -> Self {
        let bin = |point: &Vector| point.map(|value| bin(value, tolerance));
        let mut bins: Vec<_> = points.iter().map(bin).zip(0..).collect();
        bins.sort_unstable();
        Self {
            points,
            tolerance,
            bins,
        }
    }

    /// The numbers of the points within the tolerance of a position.
    pub fn near(&self, position: Vector) -> impl Iterator<Item = usize> {
        let first = position.map(|value| bin(value - self.tolerance, self.tolerance));
        (0..8)
            .flat_map(move |vertex: i64| {
                let wanted = [0, 1, 2].map(|axis| first[axis].saturating_add(vertex >> axis & 1));
                let start = self.bins.partition_point(|(bin, _)| *bin < wanted);
                let from_start = self.bins[start..].iter();
                from_start.take_while(move |(bin, _)| *bin == wanted)
            })
            .map(|&(_, point)| point)
            .filter(move |&point| distance(self.points[point], position) <= self.tolerance)
    }
}

fn bin(coordinate: f64, tolerance: f64) -> i64 {
    (coordinate / (2.0 * tolerance)).floor() as i64
}
