//! The VTKHDF format for unstructured grids.

use std::ops::Range;

use bytemuck::cast_slice;

use hdf5::Group;
use hdf5::types::FixedAscii;

use super::grid;
use super::hdf::{Array, Node, Written, write_attribute, write_numbers, write_single};
use super::stream::{Rows, numbers};
pub(super) use crate::fields::CellData;
use crate::mesh::Mesh;
use crate::ranks::World;

impl CellData {
    /// Collective: gives the leader the values of the whole mesh in order, a slab at a time.
    pub(super) fn gather(
        &self,
        world: &World,
        mesh: &Mesh,
        mut take: impl FnMut(&[f64]) -> hdf5::Result<()>,
    ) -> Written {
        let width = self.components;
        let rows = Rows {
            keys: &mesh.global_ids[..mesh.owned],
            spacing: 1,
            width,
            write: &|cell, words| words.extend(cast_slice(&self.values[cell * width..][..width])),
        };
        rows.gather(world, |rows| take(&numbers(rows, 0..width)))
    }
}

/// Where a snapshot's points and cells are kept.
pub enum Grid<'a> {
    Embedded(&'a Mesh),
    /// In a file that [`grid::write`] filled, named relative to the snapshot.
    Linked {
        target: &'a str,
        has_polyhedra: bool,
    },
}

/// The version is the first that has all that the file needs, so that the most readers take it.
pub fn describe<const LENGTH: usize>(
    root: &Group,
    kind: &str,
    version: [i64; 2],
    time: f64,
) -> hdf5::Result<()> {
    write_numbers(root, "Version", &version)?;
    let kind = FixedAscii::<LENGTH>::from_ascii(kind).expect("the type is ASCII");
    write_attribute(root, "Type", kind)?;
    write_single(&root.create_group("FieldData")?, "TimeValue", time)
}

/// Collective: writes all but the fields, and gives the group that takes them.
pub fn begin<'a>(file: &Node<'a>, grid: Grid, time: f64) -> Written<Node<'a>> {
    let has_polyhedra = match grid {
        Grid::Embedded(mesh) => mesh.has_polyhedra,
        Grid::Linked { has_polyhedra, .. } => has_polyhedra,
    };
    let root = file.group("VTKHDF")?;
    root.lead(|root| {
        const TYPE: &str = "UnstructuredGrid";
        let version = if has_polyhedra { [2, 5] } else { [1, 0] };
        describe::<{ TYPE.len() }>(root, TYPE, version, time)
    })?;
    match grid {
        Grid::Embedded(mesh) => grid::write(&root, mesh)?,
        Grid::Linked { target, .. } => {
            for name in grid::datasets(has_polyhedra) {
                root.lead(|root| root.link_external(target, name, name))?;
            }
        }
    }

    root.group("CellData")
}

/// A field's dataset in the group that [`begin`] gave.
pub fn field(group: &Node, name: &str, cells: u64, components: usize) -> Written<Array<f64>> {
    group.compressed(&dataset_name(name), cells, components)
}

/// HDF5 would take a slash for a path.
pub fn dataset_name(field: &str) -> String {
    field.replace('/', "_")
}

/// Collective: fills the group that [`begin`] gave.
pub fn write_fields(group: &Node, mesh: &Mesh, fields: &[CellData]) -> Written {
    fields.iter().try_for_each(|data| {
        let mut array = field(group, &data.name, mesh.total_cells, data.components)?;
        data.gather(group.world, mesh, |values| array.append(values))
    })
}

/// Some cells' values of one field of a snapshot.
pub fn read_rows(file: &Group, field: &str, rows: Range<usize>) -> hdf5::Result<Vec<f64>> {
    let dataset = file.dataset(&format!("VTKHDF/CellData/{}", dataset_name(field)))?;
    Ok(if dataset.ndim() == 1 {
        dataset.read_slice_1d(rows)?.to_vec()
    } else {
        dataset.read_slice_2d((rows, ..))?.into_iter().collect()
    })
}

pub fn read_time(file: &Group) -> hdf5::Result<f64> {
    let times = file.dataset("VTKHDF/FieldData/TimeValue")?.read_raw()?;
    Ok(*times.first().ok_or("it has no time")?)
}
