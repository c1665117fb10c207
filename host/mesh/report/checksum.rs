//! A hash that tells whether two files hold the same mesh.
//!
//! Unlike the fingerprint it ignores the order of cells and the last digits of coordinates, both
//! of which change when Gmsh saves one mesh in another format.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::mesh::Mesh;
use crate::mesh::points::Bounds;

/// Coordinates are rounded to this share of the mesh's size.
const RESOLUTION: f64 = 1.0 / (1 << 24) as f64;

pub(super) fn checksum(mesh: &Mesh, bounds: &Bounds) -> u64 {
    // A power of two, so that the step does not move with the last digits of the bounds.
    let step = libm::ldexp(RESOLUTION, libm::ilogb(bounds.diagonal()));
    let with_node = |hash: u64, node: u32| {
        let position = mesh.nodes[node as usize];
        let rounded = position.map(|value| ((value / step).round() as i64).to_le_bytes());
        xxh3_64_with_seed(rounded.as_flattened(), hash)
    };
    let cells = mesh.cells.views().take(mesh.owned);
    let cells = cells.map(|cell| {
        cell.corners
            .iter()
            .copied()
            .fold(cell.shape as u64, with_node)
    });
    let faces = mesh.boundaries.iter().flat_map(|boundary| {
        let name = xxh3_64(boundary.name.as_bytes());
        let nodes = |&face: &u32| mesh.face_nodes(mesh.faces[face as usize].left);
        let faces = boundary
            .faces
            .iter()
            .filter(|&&face| mesh.owns_face(face))
            .map(nodes);
        faces.map(move |nodes| nodes.fold(name, with_node))
    });
    cells.chain(faces).fold(0, u64::wrapping_add)
}
