//! MSH does not state a dimension, so lines and surfaces are cells only if they lie flat.

use eider_device::geometry::Cell;
use eider_device::math::{Vector, add_scaled, dot, length, scale, subtract};

use crate::error::{Error, Result};
use crate::mesh::points::{AXES, Bounds};

/// How far from flat a mesh may be, as a share of its size.
const TOLERANCE: f64 = 1e-6;

/// Checks that the coordinates beyond the dimension are constant, and sets them to zero.
pub(super) fn flatten(nodes: &mut [Vector], cells: &[Cell], dimension: usize) -> Result<()> {
    if cells.is_empty() {
        return Err(Error::input("the mesh has no cells").help(
            "in Gmsh, put the domain in a Physical Surface (2D) or Physical Volume (3D), and \
             generate the mesh before saving it",
        ));
    }
    if dimension == 3 {
        return Ok(());
    }
    let corners = cells.iter().flat_map(Cell::corners);
    let points = corners.map(|&node| nodes[node as usize]);
    let bounds = Bounds::new(points.clone());
    let tolerance = TOLERANCE * bounds.diagonal() + bounds.round_off();
    let varies = |&axis: &usize| bounds.upper[axis] - bounds.lower[axis] > tolerance;
    let Some(axis) = (dimension..3).find(varies) else {
        nodes
            .iter_mut()
            .for_each(|node| node[dimension..].fill(0.0));
        return Ok(());
    };
    if thickness(points.collect(), dimension) > tolerance {
        return Err(only_boundaries(dimension));
    }
    let home = ["onto the x axis", "into the x-y plane"][dimension - 1];
    Err(Error::input(format!(
        "a {dimension}D mesh must have constant {}, but here it runs from {} to {}",
        AXES[axis], bounds.lower[axis], bounds.upper[axis]
    ))
    .help(format!(
        "rotate the geometry {home}; if these elements bound a domain, put the domain in a \
         physical group too"
    )))
}

fn only_boundaries(dimension: usize) -> Error {
    let (missing, found, group) = match dimension {
        1 => (
            "cells",
            "curves",
            "Physical Surface (2D) or Physical Volume (3D)",
        ),
        _ => (
            "volume cells",
            "surfaces that do not lie in one plane",
            "Physical Volume",
        ),
    };
    Error::input(format!("the mesh has no {missing}, only {found}")).help(format!(
        "put the domain in a {group} and mesh it: once there is any physical group, Gmsh saves \
         only the elements in one"
    ))
}

/// How far some points reach out of a line (1) or a plane (2) laid through them.
fn thickness(mut points: Vec<Vector>, dimension: usize) -> f64 {
    let origin = points[0];
    for point in &mut points {
        *point = subtract(*point, origin);
    }
    let farthest = |points: &[Vector]| {
        let by_length = |a: &&Vector, b: &&Vector| length(**a).total_cmp(&length(**b));
        points.iter().max_by(by_length).copied().unwrap_or_default()
    };
    for _ in 0..dimension {
        let reach = farthest(&points);
        let direction = scale(1.0 / length(reach), reach);
        for point in &mut points {
            *point = add_scaled(*point, -dot(*point, direction), direction);
        }
    }
    length(farthest(&points))
}
