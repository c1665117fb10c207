//! Puts each cell together from its rows.

use std::ops::Range;

use eider_core::geometry::Shape;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::{GroupId, Loose, Part};
use crate::error::{Error, Result};
use crate::mesh::elements::{Elements, Mark, cell};
use crate::mesh::points::mean;
use crate::mesh::polytope::{self, Built, Defect, MOST_FACE_CORNERS, MOST_PARTS, Nodes, Outline};
use crate::mesh::together::first_fault;
use crate::ranks::World;

pub(in crate::mesh::file) struct Row {
    pub cell: u64,
    pub part: Part,
    pub corners: Range<usize>,
}

/// Each face's boundary, in the order of [`Built::sources`].
type Groups = SmallVec<[Option<GroupId>; 6]>;

/// An edge that has collapsed leaves one corner. So does a slit, which Gmsh's dual meshes have where a seam ends.
pub(in crate::mesh::file) fn without_repeats(corners: &[u32]) -> Outline {
    let next = corners.iter().cycle().skip(1);
    let mut kept: Outline = (corners.iter().zip(next))
        .filter(|(corner, next)| corner != next)
        .map(|(&corner, _)| corner)
        .collect();
    while let count @ 5..=MOST_PARTS = kept.len()
        && let Some(root) = (0..count).find(|&at| kept[at] == kept[(at + 2) % count])
    {
        kept.rotate_left(root);
        kept.drain(..2);
    }
    kept
}

fn has_repeats(corners: &[u32]) -> bool {
    (1..corners.len()).any(|later| corners[..later].contains(&corners[later]))
}

fn build_cell(
    rows: &[Row],
    corners: &[u32],
    dimension: usize,
    nodes: Nodes,
) -> std::result::Result<(Built, Groups), Defect> {
    let (mut faces, mut groups) = (Vec::new(), Groups::new());
    let mut add = |face: &[u32], group| {
        let face = if dimension == 2 {
            Outline::from_slice(face)
        } else {
            without_repeats(face)
        };
        if face.len() >= dimension && (dimension == 3 || face[0] != face[1]) {
            faces.push(face);
            groups.push(group);
        }
    };
    for row in rows {
        let own = &corners[row.corners.clone()];
        match row.part {
            Part::Face { group, .. } => add(own, group),
            Part::Whole(Shape::Polygon) => {
                let ring = without_repeats(own);
                for (&from, &to) in ring.iter().zip(ring.iter().cycle().skip(1)) {
                    add(&[from, to], None);
                }
            }
            Part::Whole(shape) if dimension == 1 || !has_repeats(own) => {
                return Ok((
                    Built {
                        cell: cell(shape, own),
                        detail: None,
                        sources: SmallVec::new(),
                    },
                    Groups::new(),
                ));
            }
            Part::Whole(shape) => {
                for face in shape.faces() {
                    add(
                        &face
                            .iter()
                            .map(|&corner| own[usize::from(corner)])
                            .collect::<Outline>(),
                        None,
                    );
                }
            }
        }
    }
    if faces.iter().any(|face| {
        face.len() <= MOST_FACE_CORNERS && has_repeats(face) || dimension == 2 && face.len() > 2
    }) {
        return Err(Defect::Open);
    }
    let built = polytope::build(dimension, &mut faces, nodes, |face| {
        groups[usize::from(face)].is_some()
    })?;
    let groups = built
        .sources
        .iter()
        .map(|&source| groups[usize::from(source)])
        .collect();
    Ok((built, groups))
}

/// Collective: builds each cell of `rows`, which are in the order of their cells, for `keep` to put among the elements.
/// `name` gives the global id and the label of a row's cell.
pub(in crate::mesh::file) fn build_each(
    world: &World,
    (rows, corners): (&[Row], &[u32]),
    elements: &mut Elements,
    name: impl Fn(&Elements, u64) -> (u64, u64),
    mut keep: impl FnMut(&mut Elements, u64, Built, Groups),
) -> Result<()> {
    const CELLS_AT_ONCE: usize = 1 << 16;
    let (mut cells, mut fault) = (rows.chunk_by(|one, other| one.cell == other.cell), None);
    while fault.is_none()
        && let batch @ [_, ..] = &cells.by_ref().take(CELLS_AT_ONCE).collect::<Vec<_>>()[..]
    {
        let nodes = Nodes {
            positions: &elements.nodes,
            numbers: &elements.global_nodes,
        };
        let built: Vec<_> = batch
            .par_iter()
            .map(|rows| build_cell(rows, corners, elements.dimension, nodes))
            .collect();
        for (rows, built) in batch.iter().zip(built) {
            match built {
                Ok((built, groups)) => keep(elements, rows[0].cell, built, groups),
                Err(defect) => {
                    let (id, label) = name(elements, rows[0].cell);
                    let corners = &corners[rows[0].corners.clone()];
                    fault = Some((id, refuse(defect, label, corners, elements)));
                    break;
                }
            }
        }
    }
    first_fault(world, fault)?;
    elements.count_facets(world)
}

/// Collective: gives the elements their cells and marks.
pub(super) fn build(
    world: &World,
    loose: &Loose,
    corners: &[u32],
    elements: &mut Elements,
) -> Result<()> {
    let mut marks = Vec::new();
    let name = |_: &Elements, id| (id, id + loose.first_number);
    let keep = |elements: &mut Elements, id, built: Built, groups: Groups| {
        let (index, faces) = (elements.cells.len(), groups.into_iter().enumerate());
        marks.extend(faces.filter_map(|(face, group)| Some((index, face, group?))));
        match built.detail {
            Some(detail) => elements.cells.push_polytope(built.cell.shape, detail),
            None => elements.cells.push(built.cell),
        }
        elements.global_ids.push(id);
        elements.labels.push(id + loose.first_number);
    };
    build_each(world, (&loose.rows, corners), elements, name, keep)?;
    let group = |id: GroupId| elements.names.binary_search(loose.names.get(&id)?).ok();
    let mark = |(cell, face, id)| Some(Mark::open(elements.sides().number(cell, face), group(id)?));
    elements.marks = marks.into_iter().filter_map(mark).collect();
    Ok(())
}

/// `corners` are some of the cell's.
fn refuse(defect: Defect, label: u64, corners: &[u32], elements: &Elements) -> Error {
    let near = mean(corners.iter().map(|&node| elements.nodes[node as usize]));
    let cell = format!("element {label} near {}", elements.describe(near));
    match defect {
        Defect::Open => Error::input(format!("the faces of {cell} do not close round it")).help("the file is damaged, or its parts are of different meshes: export it again"),
        Defect::Flat => Error::input(format!("{cell} has a face with no area")).help("mesh that region again, with smaller cells or with smoothing"),
        Defect::Folded => Error::input(format!("{cell} has a face that folds onto its face in the boundary")).help("mesh that region again, with smaller cells or with smoothing"),
        Defect::TooLarge => Error::input(format!(
            "{cell} passes the limits of {MOST_FACE_CORNERS} corners to a face, and {MOST_PARTS} corners or facets to a cell"
        ))
        .help("split that cell, or mesh its region again"),
    }
}
