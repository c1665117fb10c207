//! Lines and surfaces are cells only if they lie flat.

use eider_core::math::{Vector, add_scaled, dot, length, scale, subtract};

use crate::error::{Error, Result};
use crate::mesh::elements::Elements;
use crate::mesh::points::AXES;
use crate::mesh::together::{bounds, least, ordered};
use crate::ranks::World;

/// How far from flat a mesh may be, as a share of its size.
const TOLERANCE: f64 = 1e-6;

/// Collective: checks that the coordinates beyond the dimension are constant, and sets them to zero.
pub(super) fn flatten(world: &World, elements: &mut Elements) -> Result<()> {
    let (nodes, cells, dimension) = (&mut elements.nodes, &elements.cells, elements.dimension);
    if dimension == 0 {
        return Err(Error::input("the mesh has no cells").help(
            "in Gmsh, put the domain in a Physical Surface (2D) or Physical Volume (3D), and \
             generate the mesh before saving it",
        ));
    }
    if dimension == 3 {
        return Ok(());
    }
    let corners = cells.nodes_of_first(cells.len());
    let points = corners.map(|node| nodes[node as usize]);
    let bounds = bounds(world, points.clone())?;
    let tolerance = TOLERANCE * bounds.diagonal() + bounds.round_off();
    let varies = |&axis: &usize| bounds.upper[axis] - bounds.lower[axis] > tolerance;
    let Some(axis) = (dimension..3).find(varies) else {
        nodes
            .iter_mut()
            .for_each(|node| node[dimension..].fill(0.0));
        return Ok(());
    };
    let first = elements
        .global_ids
        .first()
        .copied()
        .zip(points.clone().next());
    let origin = least(world, first)?.unwrap_or_default();
    let offsets = points.map(|point| subtract(point, origin)).collect();
    if thickness(world, offsets, dimension)? > tolerance {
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

/// Collective: how far some points reach out of a line (1) or a plane (2) through the origin.
fn thickness(world: &World, mut points: Vec<Vector>, dimension: usize) -> Result<f64> {
    let farthest = |points: &[Vector]| {
        let keyed = points.iter().map(|&point| (!ordered(length(point)), point));
        least(world, keyed.min_by_key(|&(key, _)| key)).map(Option::unwrap_or_default)
    };
    for _ in 0..dimension {
        let reach = farthest(&points)?;
        let direction = scale(1.0 / length(reach), reach);
        for point in &mut points {
            *point = add_scaled(*point, -dot(*point, direction), direction);
        }
    }
    Ok(length(farthest(&points)?))
}
