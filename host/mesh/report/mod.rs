//! What `eider check` says about a mesh.

mod checksum;
mod conditions;
mod quality;

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use eider_core::geometry::Shape;
use eider_core::math::{add, length, min};
use serde::Serialize;

use super::points::{AXES, Bounds, describe, number};
use super::{Boundary, CellView, Detail, Mesh, Side, UNTAGGED, quadrature};
use quality::Quality;

pub use conditions::{boundary_entries, likely_condition};

/// The size, boundaries and quality of a whole mesh. In 2D, volumes are areas and areas lengths.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    dimension: usize,
    cells: BTreeMap<&'static str, usize>,
    corner_nodes: usize,
    volume: f64,
    curved_volume: f64,
    /// Those that would be curved, but for their thin cells.
    straightened_faces: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    two_dimensional: Option<Extrusion>,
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

#[derive(Clone, Debug, Serialize)]
struct Surface {
    faces: usize,
    area: f64,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    neighbour: Option<String>,
}

/// What a 2D mesh was in its file.
#[derive(Clone, Debug, Serialize)]
struct Extrusion {
    empty_axis: &'static str,
    thickness: f64,
    area: f64,
}

/// Whether a face counts: the pieces of a polygon are one, and rotated copies are none.
fn counts(mesh: &Mesh, side: Side) -> bool {
    (side.cell as usize) < mesh.owned
        && mesh
            .cells
            .view(side.cell as usize)
            .begins_whole_face(side.face.into())
}

/// That within the corner nodes.
fn straight_volume(mesh: &Mesh, cell: usize) -> f64 {
    let view = mesh.cells.view(cell);
    match view.detail.filter(|detail| !detail.bulges.is_empty()) {
        None => mesh.volumes[cell],
        Some(detail) => {
            quadrature::measure(
                CellView {
                    detail: Some(&Detail {
                        bulges: Vec::new(),
                        ..detail.clone()
                    }),
                    ..view
                },
                &mesh.nodes,
            )
            .0
        }
    }
}

impl Report {
    pub fn new(mesh: &Mesh) -> Self {
        let mut cells = BTreeMap::new();
        for cell in &mesh.cells[..mesh.owned] {
            *cells.entry(name(cell.shape)).or_default() += 1;
        }
        let surface = |group: &Boundary| (group.name.clone(), Surface::new(mesh, group));
        let mut boundaries: BTreeMap<_, _> = mesh.boundaries.iter().map(surface).collect();
        let untagged_boundary = boundaries.remove(UNTAGGED);
        let faces = mesh.faces.iter().filter(|face| counts(mesh, face.left));
        let seen_twice = mesh
            .seam_faces
            .iter()
            .filter(|face| counts(mesh, face.side))
            .count();
        let bounds = Bounds::new(
            mesh.cells
                .nodes_of_first(mesh.owned)
                .map(|node| mesh.nodes[node as usize]),
        );
        let volumes: Vec<_> = (0..mesh.owned)
            .map(|cell| straight_volume(mesh, cell))
            .collect();
        let volume = volumes.iter().sum();
        Self {
            dimension: mesh.dimension,
            cells,
            corner_nodes: mesh.total_nodes as usize,
            volume,
            curved_volume: mesh.volumes[..mesh.owned].iter().sum(),
            straightened_faces: mesh.straightened_faces,
            two_dimensional: mesh.declared.extrusion.map(|(axis, thickness)| Extrusion {
                empty_axis: AXES[axis],
                thickness,
                area: volume,
            }),
            smallest_cell_volume: volumes.into_iter().fold(f64::INFINITY, min),
            bounds: [bounds.lower, bounds.upper].map(|corner| corner[..mesh.dimension].to_vec()),
            interior_faces: faces.clone().filter(|face| face.right.is_some()).count() - seen_twice,
            boundary_faces: faces.filter(|face| face.right.is_none()).count(),
            boundaries,
            untagged_boundary,
            quality: Quality::new(mesh),
            geometry_checksum: format!("{:016x}", checksum::checksum(mesh, &bounds)),
        }
    }
}

impl Surface {
    fn new(mesh: &Mesh, boundary: &Boundary) -> Self {
        let sides = boundary
            .faces
            .iter()
            .map(|&face| mesh.faces[face as usize].left)
            .filter(|&side| counts(mesh, side));
        let area = |side: Side| {
            let cell = mesh.cells.view(side.cell as usize);
            let pieces = cell.pieces(cell.whole_face(side.face.into()));
            length(
                pieces
                    .map(|face| cell.straight_face(face, &mesh.nodes).area)
                    .fold([0.0; 3], add),
            )
        };
        Self {
            faces: sides.clone().count(),
            area: sides.map(area).sum(),
            kind: mesh.declared.types.get(&boundary.name).cloned(),
            neighbour: mesh
                .declared
                .partner(&boundary.name)
                .filter(|_| !mesh.declared.pairs_are_hints)
                .cloned(),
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
        Shape::Polygon => "polygon",
        Shape::Polyhedron => "polyhedron",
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
        if self.curved_volume != self.volume {
            writeln!(
                formatter,
                "curved      volume {}",
                number(self.curved_volume)
            )?;
        }
        if self.straightened_faces > 0 {
            writeln!(
                formatter,
                "faceted     {} curved faces, whose cells are too thin to bend",
                self.straightened_faces
            )?;
        }
        let named = self
            .boundaries
            .iter()
            .map(|(name, surface)| (name.as_str(), surface));
        let untagged = self
            .untagged_boundary
            .iter()
            .map(|surface| (UNTAGGED, surface));
        for (
            name,
            Surface {
                faces,
                area,
                kind,
                neighbour,
            },
        ) in named.chain(untagged)
        {
            write!(
                formatter,
                "boundary    {name:?}: {faces} faces, area {}",
                number(*area)
            )?;
            kind.iter()
                .try_for_each(|kind| write!(formatter, ", of type {kind:?}"))?;
            neighbour
                .iter()
                .try_for_each(|name| write!(formatter, ", periodic with {name:?}"))?;
            writeln!(formatter)?;
        }
        self.quality.fmt(formatter)
    }
}
