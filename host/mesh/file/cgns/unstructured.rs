//! The sections of an unstructured zone, and the names that its faces have.

use std::ops::RangeInclusive;

use eider_core::geometry::Shape;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Reader;
use super::kinds::{Kind, MIXED, NFACE, NGON, in_gmsh_order};
use super::library::Node;
use crate::error::Result;
use crate::mesh::file::loose::{GroupId, Part, Purpose};
use crate::mesh::polytope::{MOST_FACE_CORNERS, MOST_PARTS};

struct Section<'a> {
    node: Node<'a>,
    kind: i64,
    numbers: RangeInclusive<i64>,
}

impl<'a> Section<'a> {
    fn new(node: Node<'a>) -> Result<Self> {
        let ([kind], [first, last]) = (
            node.integers()?.take()?,
            node.require("ElementRange")?.integers()?.take()?,
        );
        Ok(Self {
            node,
            kind,
            numbers: first..=last,
        })
    }

    /// Visits each element's number, its kind unless it is a polygon or a polyhedron, and its entries.
    fn for_each(
        &self,
        mut visit: impl FnMut(i64, Option<Kind>, &[i64]) -> Result<()>,
    ) -> Result<()> {
        let (mut values, mut entries) = (
            self.node.require("ElementConnectivity")?.integers()?,
            Vec::new(),
        );
        // Before version 4, a polygon's or a polyhedron's count comes before its entries.
        let mut offsets = self
            .node
            .child("ElementStartOffset")?
            .map(|node| node.integers())
            .transpose()?;
        let mut start = offsets.as_mut().map_or(Ok(0), |offsets| offsets.next())?;
        for number in self.numbers.clone() {
            let (kind, count) = match (self.kind, &mut offsets) {
                (NGON | NFACE, None) => (None, values.next()?),
                (NGON | NFACE, Some(offsets)) => {
                    let end = offsets.next()?;
                    (None, end.saturating_sub(std::mem::replace(&mut start, end)))
                }
                (kind, _) => {
                    let code = if kind == MIXED { values.next()? } else { kind };
                    let kind = Kind::new(code).ok_or_else(|| {
                        self.node
                            .error(format!("element {number} is of the unknown type {code}"))
                    })?;
                    (Some(kind), kind.node_count as i64)
                }
            };
            let most = if self.kind == NGON {
                MOST_FACE_CORNERS
            } else {
                MOST_PARTS
            };
            if !(1..=most as i64).contains(&count) {
                return Err(self.node.error(format!(
                    "element {number} has {count} entries: the limits are 1 and {most}"
                )));
            }
            entries.clear();
            for _ in 0..count {
                entries.push(values.next()?);
            }
            visit(number, kind, &entries)?;
        }
        Ok(())
    }
}

/// The boundaries that a zone's patches put elements or nodes in. A connection's have no group.
#[derive(Default)]
struct Membership {
    listed: FxHashMap<i64, SmallVec<[Option<GroupId>; 2]>>,
    ranges: Vec<(RangeInclusive<i64>, Option<GroupId>)>,
}

impl Membership {
    fn of(&self, number: i64) -> impl Iterator<Item = Option<GroupId>> {
        let ranges = self
            .ranges
            .iter()
            .filter(move |(range, _)| range.contains(&number));
        self.listed
            .get(&number)
            .into_iter()
            .flatten()
            .copied()
            .chain(ranges.map(|range| range.1))
    }

    /// Those that hold all of a face's nodes.
    fn of_all<'a>(&'a self, nodes: &'a [i64]) -> impl Iterator<Item = GroupId> {
        self.of(nodes[0]).flatten().filter(|&group| {
            nodes[1..]
                .iter()
                .all(|&node| self.of(node).any(|own| own == Some(group)))
        })
    }
}

struct Zone {
    node_count: u64,
    is_one_of_several: bool,
    of_elements: Membership,
    of_nodes: Membership,
    /// The cells that this rank keeps of those that each face bounds, with whether it faces into them.
    users: FxHashMap<i64, SmallVec<[(u64, bool); 2]>>,
    has_polyhedra: bool,
    /// Whether any section lists faces, which then name the boundaries in place of lists of nodes.
    has_faces: bool,
}

impl Reader {
    /// Returns its count of nodes.
    pub(super) fn unstructured(&mut self, node: &Node, is_one_of_several: bool) -> Result<u64> {
        let [nodes, cells] = node.integers()?.take()?;
        self.check_count(node, self.cells, cells)?;
        let mut sections: Vec<_> = node
            .labelled("Elements_t")?
            .into_iter()
            .map(Section::new)
            .collect::<Result<_>>()?;
        sections.sort_by_key(|section| *section.numbers.start());
        let mut zone = Zone {
            node_count: self.check_count(node, self.first_node, nodes)?,
            is_one_of_several,
            of_elements: Membership::default(),
            of_nodes: Membership::default(),
            users: FxHashMap::default(),
            has_polyhedra: false,
            has_faces: false,
        };
        for patch in self.patches(node)? {
            let members = if patch.is_of_nodes() {
                &mut zone.of_nodes
            } else {
                &mut zone.of_elements
            };
            match (patch.is_range, &patch.indices[..]) {
                (true, &[first, last]) => members.ranges.push((first..=last, patch.group)),
                (true, _) => return Err(patch.node.error("a range does not have two ends")),
                (false, list) => list.iter().for_each(|&member| {
                    members.listed.entry(member).or_default().push(patch.group)
                }),
            }
        }
        let first_cell = self.cells;
        self.polyhedra(&sections, &mut zone, cells)?;
        let mut by_nodes = Vec::new();
        for section in sections.iter().filter(|section| section.kind != NFACE) {
            section.for_each(|number, kind, entries| {
                self.element(section, &mut zone, (number, kind), entries, &mut by_nodes)
            })?;
        }
        if let Some(face) = zone.users.keys().min() {
            return Err(node.error(format!(
                "a polyhedron has the face {face}, which does not exist"
            )));
        }
        if self.cells - first_cell != cells as u64 {
            return Err(node.error(format!(
                "the sections hold {} cells, but the zone's size is {cells}",
                self.cells - first_cell
            )));
        }
        for (cell, group, face) in by_nodes.into_iter().filter(|_| !zone.has_faces) {
            self.loose.list(cell, Purpose::Names(group), &face);
        }
        Ok(zone.node_count)
    }

    /// Notes which faces the polyhedra have, from their own lists or else from the faces' parents.
    fn polyhedra(&mut self, sections: &[Section], zone: &mut Zone, cells: i64) -> Result<()> {
        let mut note = |loose: &crate::mesh::file::loose::Loose, cell: u64, face: i64| {
            if loose.keeps(cell) {
                zone.users
                    .entry(face.saturating_abs())
                    .or_default()
                    .push((cell, face < 0));
            }
        };
        let first_cell = self.cells;
        for section in sections.iter().filter(|section| section.kind == NFACE) {
            section.for_each(|_, _, faces| {
                faces
                    .iter()
                    .for_each(|&face| note(&self.loose, self.cells, face));
                self.cells += 1;
                Ok(())
            })?;
        }
        let last_face = sections
            .iter()
            .map(|section| *section.numbers.end())
            .max()
            .unwrap_or(0);
        let has_only_parents = self.cells == first_cell
            && self.loose.dimension == 3
            && sections.iter().all(|section| section.kind == NGON);
        for section in sections.iter().filter(|_| has_only_parents) {
            let parents = section.node.require("ParentElements")?.integers()?.all()?;
            let (left, right) = parents.split_at(parents.len() / 2);
            for (sign, parents) in [(1, left), (-1, right)] {
                for (face, &parent) in section
                    .numbers
                    .clone()
                    .zip(parents)
                    .filter(|(_, parent)| **parent != 0)
                {
                    // Cells are numbered after the faces, or by some writers from 1.
                    let cell = if parent > last_face {
                        parent.saturating_sub(last_face)
                    } else {
                        parent
                    };
                    if !(1..=cells).contains(&cell) {
                        return Err(section.node.error(format!(
                            "face {face} has the parent {parent}, which does not exist"
                        )));
                    }
                    note(
                        &self.loose,
                        first_cell + cell as u64 - 1,
                        face.saturating_mul(sign),
                    );
                }
            }
            self.cells = first_cell + cells as u64;
        }
        zone.has_polyhedra = self.cells > first_cell;
        Ok(())
    }

    /// `by_nodes` gathers the faces of this rank's cells that lists of nodes name, each with its cell.
    fn element(
        &mut self,
        section: &Section,
        zone: &mut Zone,
        (number, kind): (i64, Option<Kind>),
        entries: &[i64],
        by_nodes: &mut Vec<(u64, GroupId, Vec<u64>)>,
    ) -> Result<()> {
        if let Some(node) = entries
            .iter()
            .find(|&&node| !(1..=zone.node_count as i64).contains(&node))
        {
            return Err(section.node.error(format!(
                "element {number} uses node {node}, which does not exist"
            )));
        }
        let (first_node, dimension) = (self.first_node, self.loose.dimension);
        let numbered = |entries: &[i64]| -> SmallVec<[u64; 8]> {
            entries
                .iter()
                .map(|&node| first_node + node as u64 - 1)
                .collect()
        };
        let (shape, own_dimension) = match kind {
            Some(Kind { shape, .. }) => (shape, shape.map_or(0, Shape::dimension)),
            None => (
                Some(Shape::Polygon),
                if zone.has_polyhedra { dimension - 1 } else { 2 },
            ),
        };
        let corners = &entries[..kind.map_or(entries.len(), |kind| {
            kind.shape.map_or(1, Shape::corner_count)
        })];
        if zone.is_one_of_several {
            let joined = corners
                .iter()
                .filter(|&&node| zone.of_nodes.of(node).any(|group| group.is_none()));
            self.may_merge
                .extend(joined.map(|&node| first_node + node as u64 - 1));
        }
        if let Some(shape) = shape.filter(|_| own_dimension == dimension) {
            self.loose
                .add(self.cells, Part::Whole(shape), &numbered(corners));
            for face in shape
                .faces()
                .iter()
                .filter(|_| self.loose.keeps(self.cells))
            {
                let face: SmallVec<[i64; 4]> = face
                    .iter()
                    .map(|&corner| corners[usize::from(corner)])
                    .collect();
                by_nodes.extend(
                    zone.of_nodes
                        .of_all(&face)
                        .map(|group| (self.cells, group, numbered(&face).to_vec())),
                );
            }
            self.cells += 1;
        } else if own_dimension + 1 == dimension {
            let (mut nodes, mut groups) = (
                numbered(corners),
                zone.of_elements.of(number).collect::<SmallVec<[_; 2]>>(),
            );
            if groups.is_empty() && kind.is_none() {
                groups.extend(zone.of_nodes.of_all(corners).map(Some));
            } else if groups.is_empty() && !zone.has_polyhedra {
                groups.push(Some(self.group(&section.node.name)));
                // No condition says that it is a boundary, so it may be where zones meet.
                groups.push(None);
            }
            zone.has_faces = true;
            if zone.is_one_of_several && groups.contains(&None) {
                self.may_merge.extend(&nodes);
            }
            let mut groups = groups.into_iter().flatten();
            if let Some(Kind {
                order: order @ 2.., ..
            }) = kind
            {
                self.list(
                    Purpose::Shapes {
                        corners: corners.len(),
                        order,
                    },
                    &in_gmsh_order(&numbered(entries)),
                );
            }
            if corners.len() <= 4 {
                groups
                    .by_ref()
                    .for_each(|group| self.list(Purpose::Names(group), &nodes));
            }
            let group = groups.next();
            for (cell, faces_in) in zone.users.remove(&number).into_iter().flatten() {
                nodes = numbered(corners);
                if faces_in {
                    nodes.reverse();
                }
                self.loose.add(
                    cell,
                    Part::Face {
                        number: number as u64,
                        group,
                    },
                    &nodes,
                );
            }
        }
        Ok(())
    }
}
