//! What `eider check` says about a mesh.

mod checksum;
mod quality;

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use eider_core::geometry::Shape;
use eider_core::math::{length, min};
use serde::Serialize;

use super::points::{Bounds, describe, number};
use super::{Boundary, Mesh, UNTAGGED};
use quality::Quality;

/// The size, boundaries and quality of a whole mesh. In 2D, volumes are areas and areas lengths.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    dimension: usize,
    cells: BTreeMap<&'static str, usize>,
    corner_nodes: usize,
    volume: f64,
    smallest_cell_volume: f64,
    bounds: [Vec<f64>; 2],
    interior_faces: usize,
    boundary_faces: usize,
    boundaries: BTreeMap<String, Surface>,
    #[serde(skip_serializing_if = "Option::is_none")]
    untagged_boundary: Option<Surface>,
    quality: Quality,
    geometry_checksum: String,
}

#[derive(Clone, Copy, Debug, Serialize)]
struct Surface {
    faces: usize,
    area: f64,
}

impl Report {
    pub fn new(mesh: &Mesh) -> Self {
        let mut cells = BTreeMap::new();
        for cell in &mesh.cells {
            *cells.entry(name(cell.shape)).or_default() += 1;
        }
        let surface = |group: &Boundary| (group.name.clone(), Surface::new(mesh, group));
        let mut boundaries: BTreeMap<_, _> = mesh.boundaries.iter().map(surface).collect();
        let untagged_boundary = boundaries.remove(UNTAGGED);
        let interior_faces = mesh.faces.iter().filter_map(|face| face.right).count();
        let bounds = Bounds::new(mesh.nodes.iter().copied());
        Self {
            dimension: mesh.dimension,
            cells,
            corner_nodes: mesh.nodes.len(),
            volume: mesh.volumes.iter().sum(),
            smallest_cell_volume: mesh.volumes.iter().copied().fold(f64::INFINITY, min),
            bounds: [bounds.lower, bounds.upper].map(|corner| corner[..mesh.dimension].to_vec()),
            interior_faces,
            boundary_faces: mesh.faces.len() - interior_faces,
            boundaries,
            untagged_boundary,
            quality: Quality::new(mesh),
            geometry_checksum: format!("{:016x}", checksum::checksum(mesh, &bounds)),
        }
    }
}

impl Surface {
    fn new(mesh: &Mesh, boundary: &Boundary) -> Self {
        let area = |&face: &u32| length(mesh.face_geometry(mesh.faces[face as usize].left).area);
        Self {
            faces: boundary.faces.len(),
            area: boundary.faces.iter().map(area).sum(),
        }
    }
}

fn name(shape: Shape) -> &'static str {
    match shape {
        Shape::Line => "line",
        Shape::Triangle => "triangle",
        Shape::Quadrilateral => "quadrilateral",
        Shape::Tetrahedron => "tetrahedron",
        Shape::Hexahedron => "hexahedron",
        Shape::Prism => "prism",
        Shape::Pyramid => "pyramid",
    }
}

/// Several lines, with no newline after the last.
impl Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let total: usize = self.cells.values().sum();
        let shapes = self
            .cells
            .iter()
            .map(|(shape, count)| format!("{shape} {count}"));
        let shapes = shapes.collect::<Vec<_>>().join(", ");
        writeln!(
            formatter,
            "mesh        {}D, {total} cells ({shapes})",
            self.dimension
        )?;
        writeln!(formatter, "nodes       {}", self.corner_nodes)?;
        let (interior, open) = (self.interior_faces, self.boundary_faces);
        writeln!(
            formatter,
            "faces       {interior} interior, {open} on the boundary"
        )?;
        let [lower, upper] = self.bounds.each_ref().map(|corner| describe(corner));
        writeln!(formatter, "bounds      {lower} to {upper}")?;
        let [volume, smallest] = [self.volume, self.smallest_cell_volume].map(number);
        writeln!(formatter, "volume      {volume}, smallest cell {smallest}")?;
        let named = self
            .boundaries
            .iter()
            .map(|(name, surface)| (name.as_str(), surface));
        let untagged = self
            .untagged_boundary
            .iter()
            .map(|surface| (UNTAGGED, surface));
        for (name, &Surface { faces, area }) in named.chain(untagged) {
            writeln!(
                formatter,
                "boundary    {name:?}: {faces} faces, area {}",
                number(area)
            )?;
        }
        self.quality.fmt(formatter)
    }
}
