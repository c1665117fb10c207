//! Tells the standard solids by their faces.

use eider_core::geometry::Shape;
use eider_core::math::Vector;

use super::{Built, Outline};
use crate::mesh::connect::oriented;
use crate::mesh::elements::cell;
use crate::mesh::face_key::FaceKey;

/// There is none if the faces are of no standard shape, or of one that is too twisted to be mapped from a cube.
pub(super) fn recognise(faces: &[Outline], nodes: &[Vector]) -> Option<Built> {
    let with = |corners: usize| faces.iter().filter(|face| face.len() == corners).count();
    let (shape, base_corners) = match (faces.len(), with(3), with(4)) {
        (4, 4, 0) => (Shape::Tetrahedron, 3),
        (5, 4, 1) => (Shape::Pyramid, 4),
        (5, 2, 3) => (Shape::Prism, 3),
        (6, 0, 6) => (Shape::Hexahedron, 4),
        _ => return None,
    };
    let base = faces.iter().find(|face| face.len() == base_corners)?;
    let above = |corner: u32| {
        let mut edges = faces
            .iter()
            .flat_map(|face| face.iter().zip(face.iter().cycle().skip(1)));
        edges.find_map(|(&from, &to)| {
            let other = if from == corner { to } else { from };
            ((from == corner || to == corner) && !base.contains(&other)).then_some(other)
        })
    };
    let mut corners = base.clone();
    for &corner in &base[..shape.corner_count() - base_corners] {
        corners.push(above(corner)?);
    }
    let cell = oriented(nodes, cell(shape, &corners))?;
    let source = |own: &&[u8]| {
        let own: Outline = own
            .iter()
            .map(|&corner| cell.nodes[usize::from(corner)])
            .collect();
        let key = FaceKey::new(&own);
        faces
            .iter()
            .position(|face| FaceKey::new(face) == key)
            .map(|face| face as u8)
    };
    Some(Built {
        cell,
        detail: None,
        sources: shape.faces().iter().map(source).collect::<Option<_>>()?,
    })
}
