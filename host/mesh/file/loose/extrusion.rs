//! Makes a 2D mesh of one that is one cell thick.

use eider_core::math::{Vector, length};

use super::{Loose, Part, Row};
use crate::error::{Error, Result};
use crate::mesh::elements::Elements;
use crate::mesh::polytope::Nodes;
use crate::mesh::together::{bounds, first_fault, least};
use crate::ranks::World;

/// Collective: keeps the lower edge of each face but the empty ones, and the other two coordinates in
/// their order. Returns the axis that was dropped, and the thickness along it.
pub(super) fn flatten(
    world: &World,
    loose: &mut Loose,
    elements: &mut Elements,
    corners: &mut [u32],
) -> Result<(usize, f64)> {
    let empty = std::mem::take(&mut loose.empty);
    let is_empty = |row: &Row| matches!(row.part, Part::Face { group: Some(group), .. } if empty.contains(&group));
    let nodes = Nodes {
        positions: &elements.nodes,
        numbers: &elements.global_nodes,
    };
    let first = loose.rows.iter().find(|row| is_empty(row));
    let area: Vector = least(
        world,
        first.map(|row| (row.cell, nodes.area(&corners[row.corners.clone()]))),
    )?
    .unwrap_or_default();
    let axis = (0..3)
        .max_by(|&one, &other| area[one].abs().total_cmp(&area[other].abs()))
        .unwrap_or(2);
    let whole = bounds(world, elements.nodes.iter().copied())?;
    let (lower, thickness) = (whole.lower[axis], whole.upper[axis] - whole.lower[axis]);
    let level = |node: u32| (elements.nodes[node as usize][axis] - lower) / thickness;

    let mut misfit = (area[axis].abs() < (1.0 - 1e-8) * length(area)).then_some(0);
    // A line of cells is empty along a second axis too. Those faces stay, as boundaries.
    loose.rows.retain(|row| {
        let area = nodes.area(&corners[row.corners.clone()]);
        !is_empty(row) || area[axis].abs() < 0.5 * length(area)
    });
    for row in &mut loose.rows {
        let own = &mut corners[row.corners.clone()];
        let is_prism_side = own.len() == 4
            && own
                .iter()
                .all(|&node| level(node).min(1.0 - level(node)) < 0.01);
        own.sort_by_key(|&node| level(node) > 0.5);
        if is_prism_side && level(own[1]) < 0.5 && level(own[2]) > 0.5 {
            row.corners.end -= 2;
        } else {
            misfit.get_or_insert(row.cell);
        }
    }
    first_fault(world, misfit.map(|cell| {
        let message = format!("the mesh has an empty patch, but is not one cell thick along x, y or z, as at element {}", cell + loose.first_number);
        (cell, Error::input(message).help("extrude a plane mesh by one layer along an axis, or give that patch another type"))
    }))?;
    for node in &mut elements.nodes {
        node[axis..].rotate_left(1);
        node[2] = 0.0;
    }
    for &group in &empty {
        let has_it =
            |row: &Row| matches!(row.part, Part::Face { group: Some(own), .. } if own == group);
        if !world.any(loose.rows.iter().any(has_it))? {
            loose.names.remove(&group);
        }
    }
    elements.dimension = 2;
    Ok((axis, thickness))
}
