//! Finds where a transmissive face takes its outer state from.
//!
//! Copying the face's own state feeds back at inflow and unbalances mass on triangles. The face
//! one cell further in, seen from the boundary's side, is what an endless mesh would put outside.

use eider_core::math::{Vector, add_scaled, dot, normalised, scale, subtract};

use crate::mesh::{Mesh, Side};
use crate::tables::NodeCells;

/// The inner face, and the shift that takes the boundary face towards it.
pub fn donor(mesh: &Mesh, node_cells: &NodeCells, side: Side) -> (Side, Vector) {
    let face = mesh.face_geometry(side);
    let (normal, _) = normalised(face.area);
    let from_centre = |node: u32| subtract(mesh.nodes[node as usize], face.centre);
    let corners = mesh.cells.corners(side.cell as usize).iter();
    let depth = corners
        .map(|&node| -dot(from_centre(node), normal))
        .fold(0.0, f64::max);
    let width_squared = mesh
        .face_nodes(side)
        .map(|node| 4.0 * dot(from_centre(node), from_centre(node)))
        .fold(f64::MIN_POSITIVE, f64::max);

    let misfit = |&candidate: &Side| {
        let other = mesh.face_geometry(candidate);
        let offset = subtract(other.centre, face.centre);
        let (inwards, along) = (
            -dot(offset, normal),
            add_scaled(offset, -dot(offset, normal), normal),
        );
        let short = 1.0 - inwards / depth;
        short * short + dot(along, along) / width_squared + dot(normalised(other.area).0, normal)
    };
    let cells = mesh.face_nodes(side).flat_map(|node| node_cells.of(node));
    let sides = cells.flat_map(|&cell| {
        (0..mesh.cells.view(cell as usize).face_count() as u8).map(move |face| Side { cell, face })
    });
    let best = sides
        .map(|side| (misfit(&side), side))
        .min_by(|first, second| first.0.total_cmp(&second.0));
    (best.map_or(side, |(_, side)| side), scale(-depth, normal))
}
