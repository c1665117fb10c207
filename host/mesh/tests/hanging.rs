//! Meshes whose cells do not meet face to face, and valid ones that come close to that.

use std::f64::consts::TAU;
use std::fmt::Write;

use eider_core::math::Vector;

use super::{assert_refused, parse};
use crate::error::Result;
use crate::mesh::Mesh;

/// Structured blocks, whose nodes are merged where they coincide.
#[derive(Default)]
struct Blocks {
    nodes: Vec<Vector>,
    cells: Vec<Vec<usize>>,
}

impl Blocks {
    /// `map` places the unit square or cube.
    fn with(mut self, counts: &[usize], map: impl Fn(Vector) -> Vector) -> Self {
        let count = |axis: usize| counts.get(axis).copied().unwrap_or(1);
        for number in 0..counts.iter().product() {
            let first = [
                number % count(0),
                number / count(0) % count(1),
                number / count(0) / count(1),
            ];
            let corners = [0, 1, 3, 2, 4, 5, 7, 6].into_iter().take(1 << counts.len());
            let place = |corner: usize| {
                [0, 1, 2]
                    .map(|axis| (first[axis] + (corner >> axis & 1)) as f64 / count(axis) as f64)
            };
            let cell = corners
                .map(|corner| self.node(map(place(corner))))
                .collect();
            self.cells.push(cell);
        }
        self
    }

    fn node(&mut self, position: Vector) -> usize {
        let is_same = |node: &Vector| super::distance(*node, position) < 1e-12;
        self.nodes.iter().position(is_same).unwrap_or_else(|| {
            self.nodes.push(position);
            self.nodes.len() - 1
        })
    }

    /// In 2D, with the edges whose two ends are both `named` in a marker.
    fn read(&self, named: impl Fn(Vector) -> bool) -> Result<Mesh> {
        let (dimension, kind) = if self.cells[0].len() == 4 {
            (2, 9)
        } else {
            (3, 12)
        };
        let (mut text, mut edges) = (
            format!("NDIME= {dimension}\nNELEM= {}\n", self.cells.len()),
            String::new(),
        );
        for cell in &self.cells {
            let corners: Vec<_> = cell.iter().map(usize::to_string).collect();
            writeln!(text, "{kind} {}", corners.join(" ")).unwrap();
            for (&from, &to) in cell.iter().zip(cell.iter().cycle().skip(1)) {
                if named(self.nodes[from]) && named(self.nodes[to]) {
                    writeln!(edges, "3 {from} {to}").unwrap();
                }
            }
        }
        writeln!(text, "NPOIN= {}", self.nodes.len()).unwrap();
        for node in &self.nodes {
            let coordinates: Vec<_> = node[..dimension].iter().map(f64::to_string).collect();
            writeln!(text, "{}", coordinates.join(" ")).unwrap();
        }
        parse(match edges.lines().count() {
            0 => text + "NMARK= 0\n",
            count => format!("{text}NMARK= 1\nMARKER_TAG= wall\nMARKER_ELEMS= {count}\n{edges}"),
        })
    }

    fn untagged(&self) -> Result<Mesh> {
        self.read(|_| false)
    }
}

/// Two blocks on either side of x = 1, with a gap between them, and then moved by `map`.
fn pair(left: &[usize], right: &[usize], gap: f64, map: impl Fn(Vector) -> Vector) -> Blocks {
    Blocks::default()
        .with(left, &map)
        .with(right, |[x, y, z]| map([x + 1.0 + gap, y, z]))
}

fn turned([x, y, z]: Vector) -> Vector {
    [0.6 * x - 0.8 * y, 0.8 * x + 0.6 * y, z]
}

fn ring([x, y, z]: Vector) -> Vector {
    [(1.0 + x) * (TAU * y).cos(), (1.0 + x) * (TAU * y).sin(), z]
}

fn twisted([x, y, z]: Vector) -> Vector {
    [x + 0.2 * y * z, y, z]
}

#[test]
fn a_hanging_node_is_named_by_its_face_and_cell() {
    for (left, right, place) in [
        (
            &[1, 1][..],
            &[1, 2][..],
            "1 face(s) lie against faces with other corners, one at (1, 0.5) on the element on line 3",
        ),
        (
            &[1, 1, 1],
            &[1, 2, 2],
            "one at (1, 0.5, 0.5) on the element on line 3",
        ),
    ] {
        assert_refused(
            pair(left, right, 0.0, |point| point).untagged(),
            &["hanging nodes", place, "face to face"],
        );
    }
}

#[test]
fn flat_curved_and_warped_interfaces_are_found() {
    let shifted = |counts: &[usize], map: fn(Vector) -> Vector| {
        Blocks::default()
            .with(counts, map)
            .with(counts, |[x, y, z]| map([x + 1.0, y + 0.013, z]))
    };
    for blocks in [
        pair(&[2, 3], &[2, 9], 0.0, turned),
        pair(&[2, 7], &[2, 5], 0.0, turned),
        pair(&[1, 8], &[1, 16], 0.0, ring),
        pair(&[1, 24], &[1, 12], 0.0, ring),
        pair(&[1, 2, 2], &[1, 2, 4], 0.0, turned),
        pair(&[1, 2, 3], &[1, 3, 2], 0.0, turned),
        pair(&[1, 2, 2], &[1, 4, 4], 0.0, twisted),
        pair(&[1, 12, 1], &[1, 24, 2], 0.0, ring),
        shifted(&[2, 4], turned),
        shifted(&[1, 20], ring),
        shifted(&[1, 20, 1], ring),
    ] {
        assert_refused(blocks.untagged(), &["hanging nodes"]);
    }
}

#[test]
fn a_thin_wall_needs_names_on_both_sides() {
    let blocks = pair(&[1, 1], &[1, 2], 0.0, |point| point);
    let mesh = blocks.read(|[x, ..]| x == 1.0).unwrap();
    assert_eq!(mesh.boundary("wall").unwrap().faces.len(), 3);
    assert_refused(
        blocks.read(|[x, y, _]| x == 1.0 && y != 0.5),
        &["hanging nodes"],
    );
}

#[test]
fn gaps_cusps_and_thin_layers_are_valid() {
    let cusp = |above: &[usize], below: &[usize]| {
        let side = |sign: f64| move |[x, y, z]: Vector| [x, sign * (y + 1e-3 * x * x), z];
        Blocks::default()
            .with(above, side(1.0))
            .with(below, side(-1.0))
    };
    let touching_corners = [
        [1.0, 1.0],
        [-1.0, 1.0],
        [1.0, -1.0],
        [-1.0, -1.0],
        [0.0, 0.0],
    ]
    .into_iter()
    .fold(Blocks::default(), |blocks, [left, low]| {
        blocks.with(&[1, 1], |[x, y, z]| [x + left, y + low, z])
    });
    for blocks in [
        pair(&[2, 3], &[2, 7], 1e-5, turned),
        pair(&[1, 2, 3], &[1, 3, 2], 1e-5, turned),
        // The gap is far less than the faces fall short of the circle.
        pair(&[1, 16], &[1, 16], 1e-4, ring),
        pair(&[1, 16, 2], &[1, 16, 3], 1e-4, ring),
        pair(&[1, 2, 2], &[1, 3, 3], 1e-4, twisted),
        pair(&[1, 5], &[1, 5], 0.0, |[x, y, z]| turned([1e-8 * x, y, z])),
        cusp(&[7, 1], &[4, 1]),
        cusp(&[7, 1, 2], &[4, 1, 2]),
        touching_corners,
    ] {
        assert_eq!(blocks.untagged().unwrap().cells.len(), blocks.cells.len());
    }
}
