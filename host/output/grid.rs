//! The points and the cells of a VTKHDF file.

use eider_core::geometry::{Cell, Shape};
use eider_core::math::Vector;
use hdf5::Group;

use super::hdf::{Array, Node, Written, write_single};
use super::stream::{Rows, numbers};
use crate::mesh::{CellView, Cells, Detail, Mesh};
use crate::ranks::Reduction;

const COUNTS: [&str; 3] = ["NumberOfPoints", "NumberOfCells", "NumberOfConnectivityIds"];
const ARRAYS: [&str; 4] = ["Points", "Types", "Offsets", "Connectivity"];
/// Only a grid with polyhedra has these.
const FACE_COUNTS: [&str; 3] = [
    "NumberOfFaces",
    "NumberOfPolyhedronToFaceIds",
    "NumberOfFaceConnectivityIds",
];
const FACE_ARRAYS: [&str; 4] = [
    "FaceOffsets",
    "FaceConnectivity",
    "PolyhedronOffsets",
    "PolyhedronToFaces",
];

pub fn datasets(has_polyhedra: bool) -> impl Iterator<Item = &'static str> {
    let of_faces = FACE_COUNTS
        .into_iter()
        .chain(FACE_ARRAYS)
        .filter(move |_| has_polyhedra);
    COUNTS.into_iter().chain(ARRAYS).chain(of_faces)
}

/// VTK's number for a shape. Its corners are in Gmsh's order: from VTK 9.7 on, a prism's first
/// triangle faces the second.
fn vtk_type(shape: Shape) -> u8 {
    match shape {
        Shape::Line => 3,
        Shape::Triangle => 5,
        Shape::Polygon => 7,
        Shape::Quadrilateral => 9,
        Shape::Tetrahedron => 10,
        Shape::Hexahedron => 12,
        Shape::Prism => 13,
        Shape::Pyramid => 14,
        Shape::Polyhedron => 42,
    }
}

/// Lists, as VTK keeps them: end to end, with the offset of each one's end.
struct Lists {
    offsets: Array<i64>,
    items: Array<i64>,
    end: i64,
}

impl Lists {
    fn new(group: &Node, [offsets, items]: [&str; 2], [lists, total]: [u64; 2]) -> Written<Self> {
        let mut offsets = group.compressed(offsets, lists + 1, 1)?;
        offsets.append(&[0])?;
        Ok(Self {
            offsets,
            items: group.compressed(items, total, 1)?,
            end: 0,
        })
    }

    fn append(&mut self, lists: impl Iterator<Item: IntoIterator<Item = u64>>) -> hdf5::Result<()> {
        let (mut ends, mut items) = (Vec::new(), Vec::new());
        for list in lists {
            items.extend(list.into_iter().map(|item| item as i64));
            ends.push(self.end + items.len() as i64);
        }
        self.end += items.len() as i64;
        self.offsets.append(&ends)?;
        self.items.append(&items)
    }
}

fn polygon_bytes(cell: CellView<'_>) -> &[u8] {
    cell.detail.map_or(&[], |detail| &detail.polygons)
}

/// Collective.
pub fn write(group: &Node, mesh: &Mesh) -> Written {
    let (world, cells) = (group.world, mesh.cells.views().take(mesh.owned));
    let total = |count: &dyn Fn(CellView) -> usize| {
        world.sum(cells.clone().map(count).sum::<usize>() as u64)
    };
    let (corners, faces) = (
        total(&|cell| cell.corners.len())?,
        total(&|cell| cell.detail.map_or(0, |detail| detail.polygons().count()))?,
    );
    let face_corners = total(&|cell| polygon_bytes(cell).len())? - faces;
    let of_faces = FACE_COUNTS
        .into_iter()
        .zip([faces, faces, face_corners])
        .filter(|_| faces > 0);
    for (name, count) in COUNTS
        .into_iter()
        .zip([mesh.total_nodes, mesh.total_cells, corners])
        .chain(of_faces)
    {
        group.lead(|group| write_single(group, name, count as i64))?;
    }
    let (
        [points, types, offsets, connectivity],
        [face_offsets, face_connectivity, cell_offsets, to_faces],
    ) = (ARRAYS, FACE_ARRAYS);
    write_points(group, points, mesh)?;
    let mut types = group.compressed(types, mesh.total_cells, 1)?;
    let mut of_cells = Lists::new(group, [offsets, connectivity], [mesh.total_cells, corners])?;
    let mut of_polyhedra = match faces {
        0 => None,
        _ => Some([
            Lists::new(
                group,
                [face_offsets, face_connectivity],
                [faces, face_corners],
            )?,
            Lists::new(group, [cell_offsets, to_faces], [mesh.total_cells, faces])?,
        ]),
    };
    // A row has the type, the count of corners, their nodes, and then the bytes of any polygons.
    let length = |cell: CellView| 2 + cell.corners.len() + polygon_bytes(cell).len().div_ceil(8);
    let width =
        world.combine(cells.map(length).max().unwrap_or(0) as u64, Reduction::Max)? as usize;
    let write = |cell: usize, words: &mut Vec<u64>| {
        let (cell, start) = (mesh.cells.view(cell), words.len());
        words.extend([vtk_type(cell.shape).into(), cell.corners.len() as u64]);
        words.extend(
            cell.corners
                .iter()
                .map(|&node| mesh.global_nodes[node as usize]),
        );
        let (used, bytes) = (words.len(), polygon_bytes(cell));
        words.resize(start + width, 0);
        bytemuck::cast_slice_mut(&mut words[used..])[..bytes.len()].copy_from_slice(bytes);
    };
    Rows {
        keys: &mesh.global_ids[..mesh.owned],
        spacing: 1,
        width,
        write: &write,
    }
    .gather(world, |rows| {
        let parts = rows
            .iter()
            .map(|row| row.words[2..].split_at(row.words[1] as usize));
        types.append(&Vec::from_iter(rows.iter().map(|row| row.words[0] as u8)))?;
        of_cells.append(parts.clone().map(|(nodes, _)| nodes.iter().copied()))?;
        let Some([of_faces, to_faces]) = &mut of_polyhedra else {
            return Ok(());
        };
        let (mut faces, mut numbers, first) = (Vec::new(), Vec::new(), to_faces.end as u64);
        for (nodes, rest) in parts {
            let (detail, start) = (
                Detail {
                    polygons: bytemuck::cast_slice(rest).to_vec(),
                    ..Detail::default()
                },
                faces.len(),
            );
            let polygons = detail.polygons().filter(|polygon| !polygon.is_empty());
            faces.extend(polygons.map(|polygon| {
                Vec::from_iter(polygon.iter().map(|&corner| nodes[usize::from(corner)]))
            }));
            numbers.push(first + start as u64..first + faces.len() as u64);
        }
        of_faces.append(faces.into_iter())?;
        to_faces.append(numbers.into_iter())
    })
}

fn write_points(group: &Node, name: &str, mesh: &Mesh) -> Written {
    let mut is_own = vec![false; mesh.nodes.len()];
    mesh.cells
        .nodes_of_first(mesh.owned)
        .for_each(|node| is_own[node as usize] = true);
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

/// The inverse of [`write`]: the nodes, and at least one cell. A polytope has no facets.
pub fn read(group: &Group) -> hdf5::Result<(Vec<Vector>, Cells)> {
    let [points, types, offsets, connectivity] = ARRAYS;
    let nodes = group
        .dataset(points)?
        .read_raw::<f64>()?
        .as_chunks()
        .0
        .to_vec();
    let types: Vec<u8> = group.dataset(types)?.read_raw()?;
    let read = |name: &str| {
        if group.link_exists(name) {
            group.dataset(name)?.read_raw::<i64>()
        } else {
            Ok(Vec::new())
        }
    };
    let [face_offsets, face_connectivity, cell_offsets, to_faces] = FACE_ARRAYS;
    let pair = |names: [&str; 2]| Ok::<_, hdf5::Error>([read(names[0])?, read(names[1])?]);
    let (of_cells, of_faces, to_faces) = (
        pair([offsets, connectivity])?,
        pair([face_offsets, face_connectivity])?,
        pair([cell_offsets, to_faces])?,
    );
    fn list([offsets, items]: &[Vec<i64>; 2], index: usize) -> Option<&[i64]> {
        items.get(*offsets.get(index)? as usize..*offsets.get(index + 1)? as usize)
    }
    let mut cells = Cells::default();
    let mut add = |(index, kind): (usize, u8)| {
        let shape = Shape::ALL
            .into_iter()
            .find(|&shape| vtk_type(shape) == kind)?;
        let node = |&node: &i64| ((node as usize) < nodes.len()).then_some(node as u32);
        let corners = list(&of_cells, index)?.iter().map(node);
        if !shape.is_polytope() {
            let mut cell = Cell {
                shape,
                nodes: [0; 8],
            };
            for (corner, node) in cell.nodes.iter_mut().zip(corners) {
                *corner = node?;
            }
            cells.push(cell);
            return Some(());
        }
        let mut detail = Detail {
            corners: corners.collect::<Option<_>>()?,
            ..Detail::default()
        };
        for &face in if shape == Shape::Polyhedron {
            list(&to_faces, index)?
        } else {
            &[]
        } {
            let face = list(&of_faces, face as usize)?;
            detail.polygons.push(face.len().try_into().ok()?);
            for &node in face {
                detail.polygons.push(
                    detail
                        .corners
                        .iter()
                        .position(|&corner| i64::from(corner) == node)?
                        .try_into()
                        .ok()?,
                );
            }
        }
        cells.push_polytope(shape, detail);
        Some(())
    };
    match types.into_iter().enumerate().try_for_each(&mut add) {
        Some(()) if !cells.is_empty() => Ok((nodes, cells)),
        _ => Err("its cells are damaged".into()),
    }
}
