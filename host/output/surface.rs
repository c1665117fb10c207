//! The files of a boundary: a VTKHDF one beside each snapshot, and a table of the final state.

use std::collections::BTreeMap;
use std::path::Path;

use eider_core::geometry::{Cell, Shape};

use super::layout::{surface_snapshot, surface_table};
use super::vtkhdf::{self, CellData, Grid};
use super::{atomic, hdf};
use crate::error::Result;
use crate::fields::{SURFACE_COLUMNS, Surface};
use crate::mesh::Mesh;
use crate::ranks::World;

/// Each one's name, and its columns.
const FIELDS: [(&str, std::ops::Range<usize>); 7] = [
    ("area", 3..4),
    ("p", 4..5),
    ("T", 5..6),
    ("cp", 6..7),
    ("cf", 7..10),
    ("y_plus", 10..11),
    ("heat_flux", 11..12),
];

/// It is for the leader alone. `number` is that of the snapshot.
pub fn write_snapshot(root: &Path, surface: &Surface, number: u64, time: f64) -> Result<()> {
    let field = |(name, columns): (&str, std::ops::Range<usize>)| CellData {
        name: name.into(),
        components: columns.len(),
        values: surface
            .faces
            .iter()
            .flat_map(|face| &face.values[columns.clone()])
            .copied()
            .collect(),
    };
    let mesh = mesh_of(surface);
    hdf::write(
        &World::alone(),
        &root.join(surface_snapshot(&surface.name, number)),
        |file| {
            vtkhdf::write_fields(
                &vtkhdf::begin(file, Grid::Embedded(&mesh), time)?,
                &mesh,
                &FIELDS.map(field),
            )
        },
    )
}

/// It is for the leader alone.
pub fn write_table(root: &Path, surface: &Surface) -> Result<()> {
    let mut text = SURFACE_COLUMNS.join(",") + "\n";
    for face in &surface.faces {
        text += &(face
            .values
            .map(|value| format!("{:?}", value + 0.0))
            .join(",")
            + "\n");
    }
    atomic::write_text(&root.join(surface_table(&surface.name)), &text)
}

/// The faces as cells, with as much of a mesh as a snapshot takes. A point is a line of no length.
fn mesh_of(surface: &Surface) -> Mesh {
    let (mut numbers, mut mesh) = (BTreeMap::new(), Mesh::default());
    for face in &surface.faces {
        let (count, mut nodes) = (face.corner_count as usize, [0; 8]);
        for (corner, node) in nodes.iter_mut().enumerate().take(count.max(2)) {
            *node = *numbers
                .entry(face.nodes[corner % count])
                .or_insert_with(|| {
                    mesh.nodes.push(face.corners[corner % count]);
                    mesh.nodes.len() as u32 - 1
                });
        }
        let shape = [Shape::Line, Shape::Triangle, Shape::Quadrilateral][count.max(2) - 2];
        mesh.cells.push(Cell { shape, nodes });
    }
    let (total_nodes, total_cells) = (mesh.nodes.len() as u64, mesh.cells.len() as u64);
    Mesh {
        global_nodes: (0..total_nodes).collect(),
        total_nodes,
        global_ids: (0..total_cells).collect(),
        total_cells,
        owned: mesh.cells.len(),
        ..mesh
    }
}
