//! The VTKHDF format for unstructured grids.

use std::ops::Range;

use bytemuck::cast_slice;
use eider_core::geometry::{Cell, Shape};
use eider_core::math::Vector;
use hdf5::Group;
use hdf5::types::FixedAscii;

use super::hdf::{Array, Node, Written, write_attribute, write_single};
use super::stream::{Rows, numbers};
use crate::mesh::Mesh;
use crate::ranks::World;

/// A field of a snapshot.
#[derive(Clone, Debug)]
pub struct CellData {
    pub name: String,
    pub components: usize,
    /// `values[cell * components + component]`, for the owned cells.
    pub values: Vec<f64>,
}

impl CellData {
    /// Collective: gives the leader the values of the whole mesh in order, a slab at a time.
    fn gather(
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
    /// In a file that [`write_grid`] filled, named relative to the snapshot.
    Linked(&'a str),
}

const GRID_DATASETS: [&str; 7] = [
    "NumberOfPoints",
    "NumberOfCells",
    "NumberOfConnectivityIds",
    "Points",
    "Types",
    "Offsets",
    "Connectivity",
];

/// Collective: writes all but the fields, and gives the group that takes them.
pub fn begin<'a>(file: &Node<'a>, grid: Grid, time: f64) -> Written<Node<'a>> {
    let root = file.group("VTKHDF")?;
    root.lead(|root| {
        const TYPE: &str = "UnstructuredGrid";
        let version = root.new_attr::<i64>().shape(2).create("Version")?;
        version.write_raw(&[1_i64, 0])?;
        let grid_type = FixedAscii::<{ TYPE.len() }>::from_ascii(TYPE).expect("the type is ASCII");
        write_attribute(root, "Type", grid_type)?;
        write_single(&root.create_group("FieldData")?, "TimeValue", time)
    })?;
    match grid {
        Grid::Embedded(mesh) => write_grid(&root, mesh)?,
        Grid::Linked(target) => {
            for name in GRID_DATASETS {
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
fn dataset_name(field: &str) -> String {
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

/// Collective.
pub fn write_grid(group: &Node, mesh: &Mesh) -> Written {
    let cells = &mesh.cells[..mesh.owned];
    let corners = cells.iter().map(|cell| cell.corners().len() as u64).sum();
    let corners = group.world.sum(corners)?;
    let [count_names @ .., points, types, offsets, connectivity] = GRID_DATASETS;
    let counts = [mesh.total_nodes, mesh.total_cells, corners];
    for (name, count) in count_names.into_iter().zip(counts) {
        group.lead(|group| write_single(group, name, count as i64))?;
    }
    write_points(group, points, mesh)?;

    let mut types = group.compressed(types, mesh.total_cells, 1)?;
    let mut offsets = group.compressed(offsets, mesh.total_cells + 1, 1)?;
    let mut connectivity = group.compressed(connectivity, corners, 1)?;
    let rows = Rows {
        keys: &mesh.global_ids[..mesh.owned],
        spacing: 1,
        width: 1 + 8,
        write: &|cell, words| {
            words.push(cells[cell].shape as u64);
            words.extend(
                cells[cell]
                    .nodes
                    .map(|node| mesh.global_nodes[node as usize]),
            );
        },
    };
    let mut offset = 0_i64;
    offsets.append(&[offset])?;
    rows.gather(group.world, |rows| {
        let (mut kinds, mut ends, mut nodes) = (Vec::new(), Vec::new(), Vec::new());
        for row in rows {
            let (kind, corners) = vtk_cell(Shape::ALL[row.words[0] as usize]);
            offset += corners.len() as i64;
            kinds.push(kind);
            ends.push(offset);
            nodes.extend(corners.iter().map(|&corner| row.words[1 + corner] as i64));
        }
        types.append(&kinds)?;
        offsets.append(&ends)?;
        connectivity.append(&nodes)
    })
}

fn write_points(group: &Node, name: &str, mesh: &Mesh) -> Written {
    let mut is_own = vec![false; mesh.nodes.len()];
    for &node in mesh.cells[..mesh.owned].iter().flat_map(Cell::corners) {
        is_own[node as usize] = true;
    }
    let mut nodes: Vec<_> = (0..mesh.nodes.len()).filter(|&node| is_own[node]).collect();
    nodes.sort_unstable_by_key(|&node| mesh.global_nodes[node]);
    let keys: Vec<_> = nodes.iter().map(|&node| mesh.global_nodes[node]).collect();
    let rows = Rows {
        keys: &keys,
        spacing: 1,
        width: 3,
        write: &|index, words| words.extend(mesh.nodes[nodes[index]].map(f64::to_bits)),
    };
    let mut points = group.compressed(name, mesh.total_nodes, 3)?;
    rows.gather(group.world, |rows| points.append(&numbers(rows, 0..3)))
}

/// The inverse of [`write_grid`]: the nodes, and at least one cell.
pub fn read_grid(group: &Group) -> hdf5::Result<(Vec<Vector>, Vec<Cell>)> {
    let [.., points, types, _, connectivity] = GRID_DATASETS;
    let coordinates: Vec<f64> = group.dataset(points)?.read_raw()?;
    let nodes = coordinates.as_chunks().0.to_vec();
    let types: Vec<u8> = group.dataset(types)?.read_raw()?;
    let connectivity: Vec<i64> = group.dataset(connectivity)?.read_raw()?;

    let mut numbers = connectivity.into_iter();
    let cell = |cell_type: u8| {
        let shape = Shape::ALL
            .into_iter()
            .find(|&shape| vtk_cell(shape).0 == cell_type)?;
        let mut cell = Cell {
            shape,
            nodes: [0; 8],
        };
        for &corner in vtk_cell(shape).1 {
            let node = u32::try_from(numbers.next()?).ok()?;
            cell.nodes[corner] = ((node as usize) < nodes.len()).then_some(node)?;
        }
        Some(cell)
    };
    match types.into_iter().map(cell).collect::<Option<Vec<_>>>() {
        Some(cells) if !cells.is_empty() => Ok((nodes, cells)),
        _ => Err("its cells are damaged".into()),
    }
}

/// VTK's number for a shape, and the shape's corners in VTK's order.
fn vtk_cell(shape: Shape) -> (u8, &'static [usize]) {
    match shape {
        Shape::Line => (3, &[0, 1]),
        Shape::Triangle => (5, &[0, 1, 2]),
        Shape::Quadrilateral => (9, &[0, 1, 2, 3]),
        Shape::Tetrahedron => (10, &[0, 1, 2, 3]),
        Shape::Hexahedron => (12, &[0, 1, 2, 3, 4, 5, 6, 7]),
        // From VTK 9.7 on, the first triangle faces the second, as in Gmsh.
        Shape::Prism => (13, &[0, 1, 2, 3, 4, 5]),
        Shape::Pyramid => (14, &[0, 1, 2, 3, 4]),
    }
}
