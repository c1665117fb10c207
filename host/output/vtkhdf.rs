//! The VTKHDF format for unstructured grids.

use eider_device::geometry::{Cell, Shape};
use eider_device::math::Vector;
use hdf5::types::FixedAscii;
use hdf5::{File, Group};

use super::hdf::{write_attribute, write_dataset};
use crate::mesh::Mesh;

/// A field of a snapshot.
#[derive(Clone, Debug)]
pub struct CellData {
    pub name: String,
    pub components: usize,
    /// `values[cell * components + component]`, in global cell order.
    pub values: Vec<f64>,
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

const SHAPES: [Shape; 7] = [
    Shape::Line,
    Shape::Triangle,
    Shape::Quadrilateral,
    Shape::Tetrahedron,
    Shape::Hexahedron,
    Shape::Prism,
    Shape::Pyramid,
];

pub fn write(file: &File, grid: Grid, time: f64, fields: &[CellData]) -> hdf5::Result<()> {
    const TYPE: &str = "UnstructuredGrid";
    let root = file.create_group("VTKHDF")?;
    let version = root.new_attr::<i64>().shape(2).create("Version")?;
    version.write_raw(&[1_i64, 0])?;
    let grid_type = FixedAscii::<{ TYPE.len() }>::from_ascii(TYPE).expect("the type is ASCII");
    write_attribute(&root, "Type", grid_type)?;

    match grid {
        Grid::Embedded(mesh) => write_grid(&root, mesh)?,
        Grid::Linked(target) => {
            for name in GRID_DATASETS {
                root.link_external(target, name, name)?;
            }
        }
    }

    write_dataset(&root.create_group("FieldData")?, "TimeValue", &[1], &[time])?;
    let cell_data = root.create_group("CellData")?;
    for field in fields {
        let shape = [field.values.len() / field.components, field.components];
        let rank = if field.components == 1 { 1 } else { 2 };
        // HDF5 would take a slash for a path.
        let name = field.name.replace('/', "_");
        write_dataset(&cell_data, &name, &shape[..rank], &field.values)?;
    }
    Ok(())
}

pub fn write_grid(group: &Group, mesh: &Mesh) -> hdf5::Result<()> {
    let mut order: Vec<usize> = (0..mesh.owned).collect();
    order.sort_unstable_by_key(|&cell| mesh.global_ids[cell]);

    let mut types = Vec::with_capacity(mesh.owned);
    let mut offsets = vec![0_i64];
    let mut connectivity = Vec::new();
    for cell in order {
        let Cell { shape, nodes } = mesh.cells[cell];
        let (cell_type, corners) = vtk_cell(shape);
        types.push(cell_type);
        connectivity.extend(corners.iter().map(|&corner| i64::from(nodes[corner])));
        offsets.push(connectivity.len() as i64);
    }

    let [
        count_names @ ..,
        points_name,
        types_name,
        offsets_name,
        connectivity_name,
    ] = GRID_DATASETS;
    let counts = [mesh.nodes.len(), types.len(), connectivity.len()];
    for (name, count) in count_names.into_iter().zip(counts) {
        write_dataset(group, name, &[1], &[count as i64])?;
    }
    let points = mesh.nodes.as_flattened();
    write_dataset(group, points_name, &[mesh.nodes.len(), 3], points)?;
    write_dataset(group, types_name, &[types.len()], &types)?;
    write_dataset(group, offsets_name, &[offsets.len()], &offsets)?;
    write_dataset(
        group,
        connectivity_name,
        &[connectivity.len()],
        &connectivity,
    )?;
    Ok(())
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
        let shape = SHAPES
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
        // VTK 9.6 winds the first triangle outwards, and Gmsh inwards.
        Shape::Prism => (13, &[0, 2, 1, 3, 5, 4]),
        Shape::Pyramid => (14, &[0, 1, 2, 3, 4]),
    }
}
