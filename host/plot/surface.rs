//! A quantity along a boundary in 2D, or along a section of one in 3D.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::axis::{Interval, Scale};
use super::canvas::Picture;
use super::curve::Curve;
use super::raster::Point;
use super::section::{Section, extent, middle};
use super::{Limits, quantity};
use crate::case::Plane;
use crate::error::{Error, Result};
use crate::mesh::{AXES, CellView};
use crate::output::Snapshot;

/// A curve is against the first of its two axes, unless it spans less than this share of the second.
const LEAST_SPAN: f64 = 0.2;

/// Where a face meets the next: a node twice over, or the two ends of an edge that a section cuts.
type Joint = [u32; 2];

pub fn surface(
    faces: &Snapshot,
    boundary: &str,
    name: &str,
    slice: Option<Plane>,
    limits: Limits,
    against: Option<&Path>,
) -> Result<Picture> {
    let ((label, values), nodes) = (quantity::read(faces, name)?, &faces.nodes);
    if values.iter().all(|value| value.is_nan()) {
        return Err(Error::input(format!(
            "{name} has no values, as the case has no reference state"
        ))
        .at(faces.path.display())
        .help("add a [reference] table to the case, or draw --field p"));
    }
    let mut title = format!("{label} on {boundary}");
    let (axes, cut) = match (faces.dimension(), slice) {
        (1, None) => ([0, 1], None),
        (1, Some(_)) => {
            return Err(Error::input("the boundary of a 2D mesh cannot be sliced")
                .at("--slice")
                .help("leave the option out"));
        }
        _ => {
            let span = if extent(nodes, 1).length() > extent(nodes, 2).length() {
                1
            } else {
                2
            };
            let plane = slice.unwrap_or_else(|| middle(nodes, span));
            title += &format!(", {plane}");
            let section = Section::slice(nodes, &faces.cells, plane)?;
            (section.axes, section.cut)
        }
    };
    let position = |[from, to]: Joint, axis: usize| {
        let (from, to) = (nodes[from as usize], nodes[to as usize]);
        cut.map_or(from[axis], |cut| {
            from[axis]
                + (to[axis] - from[axis]) * (cut.position - from[cut.axis])
                    / (to[cut.axis] - from[cut.axis])
        })
    };
    let joints = |cell: CellView| -> Option<[Joint; 2]> {
        let (corners, Some(cut)) = (cell.corners, cut) else {
            return Some([0, 1].map(|end| [cell.corners[end]; 2]));
        };
        let is_above = |node: u32| nodes[node as usize][cut.axis] > cut.position;
        let edges = corners.iter().zip(corners.iter().cycle().skip(1));
        let mut crossed = edges
            .filter(|&(&from, &to)| is_above(from) != is_above(to))
            .map(|(&from, &to)| [from.min(to), from.max(to)]);
        Some([crossed.next()?, crossed.next()?])
    };
    let pieces: Vec<_> = faces
        .cells
        .views()
        .zip(values)
        .filter_map(|(cell, value)| Some((joints(cell)?, value)))
        .collect();
    let extents = axes.map(|axis| {
        Interval::around(
            pieces
                .iter()
                .flat_map(|(ends, _)| ends.map(|end| position(end, axis))),
        )
    });
    let along = usize::from(extents[0].length() < LEAST_SPAN * extents[1].length());
    let point = |&([from, to], value): &([Joint; 2], f64)| {
        [
            position(from, axes[along]).midpoint(position(to, axes[along])),
            value,
        ]
    };
    let curve = Curve {
        labels: [AXES[axes[along]], &label],
        points: chained(&pieces, point),
        extent: extents[along],
        scale: Scale::Linear,
    };
    curve.draw(&title, limits, against)
}

/// The pieces' points, end to end, with a break after each chain.
fn chained<T>(pieces: &[([Joint; 2], T)], point: impl Fn(&([Joint; 2], T)) -> Point) -> Vec<Point> {
    let mut meeting: FxHashMap<Joint, Vec<usize>> = FxHashMap::default();
    for (index, (ends, _)) in pieces.iter().enumerate() {
        ends.iter()
            .for_each(|&end| meeting.entry(end).or_default().push(index));
    }
    let (mut is_taken, mut points) = (vec![false; pieces.len()], Vec::new());
    let ends = || pieces.iter().flat_map(|(ends, _)| *ends);
    for mut joint in ends().filter(|end| meeting[end].len() == 1).chain(ends()) {
        while let Some(&index) = meeting[&joint].iter().find(|&&index| !is_taken[index]) {
            is_taken[index] = true;
            points.push(point(&pieces[index]));
            joint = pieces[index].0[usize::from(pieces[index].0[0] == joint)];
        }
        points.push([f64::NAN; 2]);
    }
    points
}
