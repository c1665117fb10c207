//! The polygons and polyhedra of MSH 4.2, which are put together once the nodes' positions are here.
//!
//! The layout is that of the files of Gmsh 5.0.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use eider_core::geometry::Shape;

use super::contents::Contents;
use super::stream::Stream;
use crate::error::Result;
use crate::mesh::connect::{Group, check_coordinates};
use crate::mesh::elements::Elements;
use crate::mesh::face_key::FaceKey;
use crate::mesh::file::loose::Part;
use crate::mesh::file::loose::cells::{Row, build_each, without_repeats};
use crate::mesh::polytope::{MOST_FACE_CORNERS, MOST_PARTS, Nodes};
use crate::ranks::World;

/// Those that this rank keeps.
#[derive(Default)]
pub(super) struct Polytopes {
    pub corners: Vec<u32>,
    /// A row's `cell` is a place among this rank's cells, where a blank one stands for it.
    pub rows: Vec<Row>,
    /// The polygons that may be faces: each one's group, its place in the file and its corners.
    pub faces: Vec<(u32, u64, Range<usize>)>,
}

pub(super) fn read_block(
    stream: &mut Stream,
    contents: &mut Contents,
    groups: &[u32],
) -> Result<()> {
    let shape = match stream.integer::<i64>()? {
        34 => Shape::Polygon,
        35 => Shape::Polyhedron,
        other => {
            let wanted = "the type of a polygon or a polyhedron";
            return Err((stream.scanner).unexpected(wanted, other.to_string().as_bytes()));
        }
    };
    let count: u64 = stream.size()?;
    // These are where the records start and end.
    stream.skip_sizes(count.saturating_add(1))?;
    (0..count).try_for_each(|_| read_record(stream, contents, shape, groups))
}

fn read_record(
    stream: &mut Stream,
    contents: &mut Contents,
    shape: Shape,
    groups: &[u32],
) -> Result<()> {
    let (tag, dimension) = (stream.size()?, shape.dimension());
    let kept = contents.deal(stream, dimension)?;
    let cell = contents.add_cell(Some(shape), &[], kept, tag, groups);
    let (outlines, part) = match shape {
        Shape::Polygon => (1, Part::Whole(shape)),
        _ => (
            read_count(stream, tag, "faces", 4..=MOST_PARTS)?,
            Part::Face {
                number: tag,
                group: None,
            },
        ),
    };
    for _ in 0..outlines {
        let start = contents.polytopes.corners.len();
        for _ in 0..read_count(stream, tag, "corners to a polygon", 3..=MOST_PARTS)? {
            let node = stream.size()?;
            let corner = contents.find_node(stream, node, tag, kept.is_some())?;
            contents.polytopes.corners.extend(kept.map(|_| corner));
        }
        let corners = start..contents.polytopes.corners.len();
        if dimension == 2 {
            contents.add_polygon_face(kept, corners.clone(), groups);
        }
        let row = |cell| Row {
            cell,
            part,
            corners,
        };
        contents.polytopes.rows.extend(cell.map(row));
    }
    // Gmsh's own division of it into simplices.
    let simplices: u64 = stream.size()?;
    stream.skip_sizes(simplices.saturating_mul(dimension as u64 + 1))
}

fn read_count(
    stream: &mut Stream,
    tag: u64,
    what: &str,
    allowed: RangeInclusive<usize>,
) -> Result<usize> {
    let count = stream.size()?;
    if allowed.contains(&count) {
        return Ok(count);
    }
    let (least, most) = allowed.into_inner();
    Err(stream.scanner.error_unless_cut(
        format!("element {tag} has {count} {what}, and the limits are {least} and {most}"),
        "split that element, or mesh its region again",
    ))
}

impl Polytopes {
    /// Collective: replaces the blank cells, and adds the polygons' facets to their groups, whose `places` are by tag.
    pub fn build(
        self,
        world: &World,
        elements: &mut Elements,
        groups: &mut [Group],
        places: &BTreeMap<u32, (usize, u64)>,
    ) -> Result<()> {
        check_coordinates(world, elements)?;
        build_each(
            world,
            (&self.rows, &self.corners),
            elements,
            |elements, cell| {
                (
                    elements.global_ids[cell as usize],
                    elements.labels[cell as usize],
                )
            },
            |elements, cell, built, _| {
                elements
                    .cells
                    .replace(cell as usize, built.cell, built.detail)
            },
        )?;
        let nodes = Nodes {
            positions: &elements.nodes,
            numbers: &elements.global_nodes,
        };
        if elements.dimension == 3 {
            for (tag, place, corners) in self.faces {
                let outline = without_repeats(&self.corners[corners]);
                // No cell has such a face, and a large one would take long to cut.
                if !(3..=MOST_FACE_CORNERS).contains(&outline.len()) {
                    continue;
                }
                let ((group, first_place), facets) = (places[&tag], nodes.facets(&outline));
                let named = facets.map(|facet| (FaceKey::new(&facet), first_place + place));
                groups[group].faces.extend(named);
            }
        }
        Ok(())
    }
}
