//! The files of a boundary: a VTKHDF one beside each snapshot, and a table of the final state.

use std::collections::BTreeMap;
use std::path::Path;

use eider_core::geometry::{Cell, Shape};

use super::atomic;
use super::layout::{surface_snapshot, surface_table};
use super::samples::{table, write_alone};
use crate::case::AXES;
use crate::error::Result;
use crate::fields::{CellData, SURFACE_FIELDS, Surface};
use crate::mesh::Mesh;

/// Each coordinate of the faces' centres, and then the fields.
fn fields(surface: &Surface) -> Vec<CellData> {
    let mut first = 0;
    let field = |(name, components): (&str, usize)| {
        let values = surface
            .faces
            .iter()
            .flat_map(|face| &face.values[first..first + components]);
        let values = values.copied().collect();
        first += components;
        CellData {
            name: name.into(),
            components,
            values,
        }
    };
    let all = AXES.map(|axis| (axis, 1)).into_iter().chain(SURFACE_FIELDS);
    all.filter(|(name, _)| surface.has_means || !name.starts_with("mean_"))
        .map(field)
        .collect()
}

/// It is for the leader alone. `number` is that of the snapshot.
pub fn write_snapshot(root: &Path, surface: &Surface, number: u64, time: f64) -> Result<()> {
    let path = root.join(surface_snapshot(&surface.name, number));
    write_alone(
        &path,
        &mesh_of(surface),
        time,
        &fields(surface)[AXES.len()..],
    )
}

/// It is for the leader alone.
pub fn write_table(root: &Path, surface: &Surface) -> Result<()> {
    let path = root.join(surface_table(&surface.name));
    atomic::write_text(&path, &table(fields(surface).iter()))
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
    mesh.numbered()
}
