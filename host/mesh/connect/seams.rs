//! Finds seams: places where parts of a mesh touch without sharing their nodes.

use crate::error::{Error, Result};
use crate::mesh::points::{Bounds, PointSearch, describe};
use crate::mesh::{Mesh, UNTAGGED};

/// Looks only at untagged faces, because named faces back to back are a thin wall.
pub(super) fn check(mesh: &Mesh) -> Result<()> {
    let Some(untagged) = mesh.boundary(UNTAGGED) else {
        return Ok(());
    };
    let faces = untagged.faces.iter();
    let sides = faces.map(|&face| mesh.faces[face as usize].left);
    let corners = sides.clone().flat_map(|side| mesh.face_nodes(side));
    let mut nodes: Vec<_> = corners.collect();
    nodes.sort_unstable();
    nodes.dedup();
    let position = |&node: &u32| mesh.nodes[node as usize];
    let points: Vec<_> = nodes.iter().map(position).collect();

    let tolerance = Bounds::new(mesh.nodes.iter().copied()).tolerance(mesh, sides);
    let search = PointSearch::new(&points, tolerance);
    let is_copy = |&point: &usize| search.near(points[point]).any(|other| other < point);
    let copies = (0..points.len()).filter(is_copy);
    let mut copies: Vec<_> = copies.map(|point| points[point]).collect();
    if copies.is_empty() {
        return Ok(());
    }
    copies.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    Err(Error::input(format!(
        "nodes coincide without being merged, which leaves an open seam: {} pair(s), one at {}",
        copies.len(),
        describe(&copies[copies.len() / 2][..mesh.dimension])
    ))
    .help(
        "merge them (in Gmsh, `Coherence;` before meshing or `Coherence Mesh;` after it); \
         for a thin wall, name the faces on both sides",
    ))
}
