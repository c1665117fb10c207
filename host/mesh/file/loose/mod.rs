//! A rank's share of a file that gives cells by their faces, or in several zones. It has the file's
//! own numbers for nodes until the whole file has been read.

pub(super) mod cells;
mod extrusion;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use eider_core::geometry::Shape;
use eider_core::math::Vector;
use rayon::prelude::*;

use super::{Contents, plane};
use crate::error::{Error, Result};
use crate::mesh::connect::Group;
use crate::mesh::curves::GivenFace;
use crate::mesh::elements::{Elements, Labelling, MAX_COUNT, find};
use crate::mesh::face_key::FaceKey;
use crate::mesh::together::{Directory, first_fault, send};
use crate::mesh::{Declared, UNTAGGED};
use crate::ranks::World;
use cells::Row;

/// Cells, nodes and faces are dealt to the ranks in runs of this many. Tests have small meshes.
const RUN: u64 = if cfg!(test) { 2 } else { 1024 };

/// A reader's own number for a boundary.
pub(super) type GroupId = u32;

/// What some corners are to a cell.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// One of its faces, with the file's number for that, and its boundary if it is open.
    Face {
        number: u64,
        group: Option<GroupId>,
    },
    Whole(Shape),
}

/// A face that is listed apart from its cell.
struct Listed {
    place: u64,
    corners: Range<usize>,
    purpose: Purpose,
}

#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Names(GroupId),
    /// It has high-order nodes after this many corners, in Gmsh's order.
    Shapes {
        corners: usize,
        order: usize,
    },
}

pub(super) struct Loose {
    rank: u64,
    ranks: u64,
    pub dimension: usize,
    /// The number of the file's first cell, and of its first node.
    first_number: u64,
    nodes: Vec<(u64, Vector)>,
    rows: Vec<Row>,
    listed: Vec<Listed>,
    corners: Vec<u64>,
    pub names: BTreeMap<GroupId, String>,
    /// The boundaries between which the mesh is one cell thick.
    pub empty: Vec<GroupId>,
    pub declared: Declared,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Answer {
    number: u64,
    position: Vector,
}

impl Loose {
    pub fn new(world: &World, first_number: u64) -> Self {
        Self {
            rank: world.rank() as u64,
            ranks: world.size() as u64,
            dimension: 3,
            first_number,
            nodes: Vec::new(),
            rows: Vec::new(),
            listed: Vec::new(),
            corners: Vec::new(),
            names: BTreeMap::new(),
            empty: Vec::new(),
            declared: Declared::default(),
        }
    }

    /// The most cells, or nodes.
    pub fn limit(&self) -> u64 {
        MAX_COUNT as u64 * self.ranks
    }

    fn home(&self, number: u64) -> u64 {
        number / RUN % self.ranks
    }

    /// Whether this rank keeps a cell or a node. Both are counted from 0.
    pub fn keeps(&self, number: u64) -> bool {
        self.home(number) == self.rank
    }

    pub fn add_node(&mut self, number: u64, position: Vector) {
        if self.keeps(number) {
            self.nodes.push((number, position));
        }
    }

    fn store(&mut self, corners: &[u64]) -> Range<usize> {
        self.corners.extend(corners);
        self.corners.len() - corners.len()..self.corners.len()
    }

    pub fn add(&mut self, cell: u64, part: Part, corners: &[u64]) {
        if self.keeps(cell) {
            let corners = self.store(corners);
            self.rows.push(Row {
                cell,
                part,
                corners,
            });
        }
    }

    /// `place` decides which rank keeps it.
    pub fn list(&mut self, place: u64, purpose: Purpose, nodes: &[u64]) {
        if self.keeps(place) {
            let corners = self.store(nodes);
            self.listed.push(Listed {
                place,
                corners,
                purpose,
            });
        }
    }

    /// Forgets the parts of cells that `keep` refuses.
    pub fn retain(&mut self, keep: impl Fn(u64, &Part) -> bool) {
        self.rows.retain(|row| keep(row.cell, &row.part));
    }

    pub fn renumber_nodes(&mut self, new: impl Fn(u64) -> u64) {
        self.corners.iter_mut().for_each(|node| *node = new(*node));
    }

    /// Collective: the elements with the nodes that this rank uses, and no cells yet.
    fn fetch_nodes(&mut self, world: &World) -> Result<Elements> {
        let ranges = self
            .rows
            .iter()
            .map(|row| &row.corners)
            .chain(self.listed.iter().map(|face| &face.corners));
        let mut numbers: Vec<_> = ranges
            .flat_map(|range| &self.corners[range.clone()])
            .copied()
            .collect();
        numbers.par_sort_unstable();
        numbers.dedup();
        let mut kept = std::mem::take(&mut self.nodes);
        kept.par_sort_by_key(|&(number, _)| number);
        let fault = |number: u64, what: &str| {
            let message = format!("node {} {what}", number + self.first_number);
            (
                number,
                Error::input(message).help(
                    "the file is damaged, or its parts are of different meshes: export it again",
                ),
            )
        };
        let twice = kept.array_windows().find(|[one, other]| one.0 == other.0);
        first_fault(
            world,
            twice.map(|[one, _]| fault(one.0, "is defined twice")),
        )?;
        let requests = send(
            world,
            numbers
                .iter()
                .map(|&number| (self.home(number) as usize, [number, self.rank])),
        )?;
        let position =
            |number: u64| Some(kept[kept.binary_search_by_key(&number, |node| node.0).ok()?].1);
        let missing = requests
            .iter()
            .map(|request| request[0])
            .filter(|&number| position(number).is_none())
            .min();
        first_fault(
            world,
            missing.map(|number| fault(number, "is used, but does not exist")),
        )?;
        let answer = |&[number, rank]: &[u64; 2]| {
            Some((
                rank as usize,
                Answer {
                    number,
                    position: position(number)?,
                },
            ))
        };
        let mut answers = send(world, requests.iter().filter_map(answer))?;
        answers.par_sort_unstable_by_key(|answer| answer.number);
        let nodes = answers.into_iter().map(|answer| answer.position).collect();
        Ok(Elements {
            dimension: self.dimension,
            nodes,
            global_nodes: numbers,
            labelling: Labelling::Tags,
            ..Elements::default()
        })
    }

    /// Collective.
    pub fn finish(mut self, world: &World) -> Result<Contents> {
        let mut elements = self.fetch_nodes(world)?;
        crate::mesh::connect::check_coordinates(world, &elements)?;
        let place = |&node: &u64| find(&elements.global_nodes, node).unwrap_or(0) as u32;
        let mut corners: Vec<_> = std::mem::take(&mut self.corners)
            .par_iter()
            .map(place)
            .collect();
        self.rows.par_sort_by_key(|row| row.cell);
        if !self.empty.is_empty() {
            self.declared.extrusion = Some(extrusion::flatten(
                world,
                &mut self,
                &mut elements,
                &mut corners,
            )?);
        }
        let names: BTreeSet<_> = self
            .names
            .values()
            .map(String::as_str)
            .chain([UNTAGGED])
            .collect();
        elements.names = names.into_iter().map(str::to_owned).collect();
        cells::build(world, &self, &corners, &mut elements)?;
        let directory = Directory::new(world, elements.global_ids.iter().copied())?;
        elements.total_cells = directory.close_gaps(&mut elements.global_ids)?;
        if elements.total_cells == 0 {
            return Err(Error::input("the mesh has no cells")
                .help("export the volume mesh, and not only its surface"));
        }
        plane::flatten(world, &mut elements)?;

        let mut groups: BTreeMap<_, _> = self
            .names
            .iter()
            .map(|(&id, name)| {
                (
                    id,
                    Group {
                        name: name.clone(),
                        faces: Vec::new(),
                    },
                )
            })
            .collect();
        let mut given = Vec::new();
        for Listed {
            place,
            corners: range,
            purpose,
        } in self.listed
        {
            match purpose {
                Purpose::Names(id) => {
                    let corners = cells::without_repeats(&corners[range]);
                    let group = groups
                        .get_mut(&id)
                        .filter(|_| corners.len() >= elements.dimension);
                    group
                        .into_iter()
                        .for_each(|group| group.faces.push((FaceKey::new(&corners), place)));
                }
                Purpose::Shapes {
                    corners: count,
                    order,
                } => {
                    let nodes: Vec<_> = corners[range]
                        .iter()
                        .map(|&node| elements.nodes[node as usize])
                        .collect();
                    given.push(GivenFace::of_element(count, order, &nodes));
                }
            }
        }
        Ok(Contents {
            elements,
            groups: groups.into_values().collect(),
            given,
            declared: self.declared,
        })
    }
}
