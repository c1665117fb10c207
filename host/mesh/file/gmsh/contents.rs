//! Gathers a rank's share of the nodes and elements of an MSH file, whichever its version.

use std::collections::BTreeMap;
use std::ops::Range;

use eider_core::geometry::Shape;
use smallvec::{SmallVec, smallvec};

use super::kinds::Kind;
use super::partitions::Partitions;
use super::periodic::Copies;
use super::polytopes::Polytopes;
use super::repeats::drop_repeats;
use super::stream::Stream;
use crate::error::Result;
use crate::mesh::connect::Group;
use crate::mesh::elements::{ABSENT, Labelling, cell};
use crate::mesh::face_key::FaceKey;
use crate::mesh::file::share::{Dealer, Share};
use crate::mesh::file::{self, plane};
use crate::ranks::World;

/// A physical group's dimension and tag. Tags are unique only within a dimension.
type GroupTag = (usize, u32);

pub(super) struct Contents {
    pub names: BTreeMap<GroupTag, String>,
    share: Share,
    /// How many of the file's nodes have been given a tag, and how many a position.
    tagged: u64,
    placed: u64,
    /// The tag and place of each node here; in the order of the tags once all are read.
    node_tags: Vec<(u64, u32)>,
    /// The lowest tag here that is defined twice, or `ABSENT`.
    pub repeated_tag: u64,
    /// The highest dimension so far. Its elements are the cells.
    dimension: usize,
    dealers: [Dealer; 4],
    /// The first group of each kept cell's record, or 0.
    cell_groups: Vec<u32>,
    /// That of the file's first cell, and whether any other cell's differs.
    first_group: Option<u32>,
    groups_differ: bool,
    faces: BTreeMap<GroupTag, Vec<(FaceKey, u64)>>,
    /// Whether the file may list a cell once for each of its groups.
    pub repeats_cells: bool,
    pub partitions: Partitions,
    pub copies: Copies,
    pub polytopes: Polytopes,
    /// By dimension, as [`Share::curved`].
    curved: [Vec<(usize, usize, Vec<u32>)>; 3],
}

#[inline]
fn find_node(tags: &[(u64, u32)], share: &Share, tag: u64) -> Option<u32> {
    // Tags usually have no gaps, and then need no search.
    let guess = share
        .run_of(tag)
        .wrapping_sub(share.run_of(tags.first()?.0)) as usize;
    let index = match tags.get(guess) {
        Some(&(found, _)) if found == tag => guess,
        _ => tags.binary_search_by_key(&tag, |&(tag, _)| tag).ok()?,
    };
    Some(tags[index].1)
}

impl Contents {
    pub fn new(world: &World) -> Self {
        Self {
            names: BTreeMap::new(),
            share: Share::new(world),
            tagged: 0,
            placed: 0,
            node_tags: Vec::new(),
            repeated_tag: ABSENT,
            dimension: 0,
            dealers: Default::default(),
            cell_groups: Vec::new(),
            first_group: None,
            groups_differ: false,
            faces: BTreeMap::new(),
            repeats_cells: false,
            partitions: Partitions::default(),
            copies: Copies::default(),
            polytopes: Polytopes::default(),
            curved: Default::default(),
        }
    }

    pub fn begin_nodes(&self, stream: &Stream) -> Result<()> {
        if self.placed == 0 {
            return Ok(());
        }
        Err(stream.scanner.error(
            "the file has a second $Nodes section",
            "merge the meshes in Gmsh and save them as one",
        ))
    }

    /// Tags the next node, whose position may come later.
    pub fn add_node_tag(&mut self, stream: &Stream, tag: u64) -> Result<()> {
        if self.share.is_home(tag) {
            self.node_tags.push((tag, self.node_tags.len() as u32));
            self.share.elements.global_nodes.push(self.tagged);
        }
        self.tagged += 1;
        stream.scanner.check_count(self.tagged, self.share.limit())
    }

    /// Reads the position of the first node that has only a tag.
    pub fn read_position(&mut self, stream: &mut Stream) -> Result<()> {
        let elements = &mut self.share.elements;
        let is_home = elements.global_nodes.get(elements.nodes.len()) == Some(&self.placed);
        self.placed += 1;
        if !is_home {
            return stream.skip_reals(3);
        }
        elements.nodes.push(stream.point()?);
        Ok(())
    }

    pub fn end_nodes(&mut self, stream: &Stream) -> Result<()> {
        self.node_tags.sort_unstable();
        let mut pairs = self.node_tags.windows(2);
        let Some(pair) = pairs.find(|pair| pair[0].0 == pair[1].0) else {
            return Ok(());
        };
        self.repeated_tag = pair[0].0;
        Err(stream.scanner.error(
            format!("$Nodes defines node {} twice", self.repeated_tag),
            "give each node a tag of its own, or export the mesh again",
        ))
    }

    /// The number of the next element of a dimension, if this rank keeps it.
    pub fn deal(&mut self, stream: &Stream, dimension: usize) -> Result<Option<u64>> {
        let dealer = &mut self.dealers[dimension];
        let kept = dealer.deal(&self.share);
        stream
            .scanner
            .check_count(dealer.count, self.share.limit())?;
        Ok(kept)
    }

    /// A node's number here, if its element `is_kept`. Whoever keeps that, the node's home checks that it exists.
    #[inline]
    pub fn find_node(
        &mut self,
        stream: &Stream,
        node: u64,
        element: u64,
        is_kept: bool,
    ) -> Result<u32> {
        if !self.share.is_home(node) {
            return Ok(if is_kept { self.share.borrow(node) } else { 0 });
        }
        find_node(&self.node_tags, &self.share, node).ok_or_else(|| {
            stream.scanner.error_unless_cut(
                format!("element {element} uses node {node}, which does not exist"),
                "define it in $Nodes, above $Elements, or export the mesh again",
            )
        })
    }

    /// Reads an element's nodes with `read_tag`, and files it under its groups.
    pub fn read_element<'a>(
        &mut self,
        stream: &mut Stream<'a>,
        read_tag: impl Fn(&mut Stream<'a>) -> Result<u64>,
        kind: Kind,
        tag: u64,
        groups: &[u32],
    ) -> Result<()> {
        let dimension = kind.dimension();
        let kept = self.deal(stream, dimension)?;
        // Only a face's further nodes are of use.
        let is_curved = kind.order > 1 && dimension < 3;
        let mut nodes: SmallVec<[u32; 8]> =
            smallvec![0; if is_curved { kind.node_count } else { kind.corner_count() }];
        for corner in &mut nodes {
            let node = read_tag(stream)?;
            *corner = self.find_node(stream, node, tag, kept.is_some())?;
        }
        for _ in nodes.len()..kind.node_count {
            read_tag(stream)?;
        }
        let corners = &nodes[..kind.corner_count()];
        if is_curved && kept.is_some() {
            self.curved[dimension].push((corners.len(), kind.order, nodes.to_vec()));
        }
        if dimension < 3 {
            for &group in groups {
                let faces = self.faces.entry((dimension, group)).or_default();
                faces.extend(kept.map(|number| (FaceKey::new(corners), number)));
            }
        }
        self.add_cell(kind.shape, corners, kept, tag, groups);
        Ok(())
    }

    pub fn add_polygon_face(&mut self, kept: Option<u64>, corners: Range<usize>, groups: &[u32]) {
        for &group in groups {
            self.faces.entry((2, group)).or_default();
            let face = kept.map(|number| (group, number, corners.clone()));
            self.polytopes.faces.extend(face);
        }
    }

    /// Returns its place among this rank's cells, if it is one of them so far.
    #[inline]
    pub fn add_cell(
        &mut self,
        shape: Option<Shape>,
        corners: &[u32],
        kept: Option<u64>,
        tag: u64,
        groups: &[u32],
    ) -> Option<u64> {
        let dimension = shape.map_or(0, Shape::dimension);
        if dimension > self.dimension {
            self.dimension = dimension;
            let elements = &mut self.share.elements;
            elements.cells.truncate(0);
            elements.global_ids.clear();
            elements.labels.clear();
            self.cell_groups.clear();
            self.polytopes.rows.clear();
            (self.first_group, self.groups_differ) = (None, false);
        }
        let shape = shape.filter(|_| dimension == self.dimension)?;
        let group = groups.first().copied().unwrap_or(0);
        self.groups_differ |= *self.first_group.get_or_insert(group) != group;
        self.share.add_cell(cell(shape, corners), kept?, tag);
        self.cell_groups.push(group);
        Some(self.cell_groups.len() as u64 - 1)
    }

    /// Collective.
    pub fn finish(mut self, world: &World) -> Result<file::Contents> {
        let of_faces = self.dimension.saturating_sub(1);
        let name = |tag: u32| {
            self.names
                .get(&(of_faces, tag))
                .cloned()
                .unwrap_or_else(|| tag.to_string())
        };
        let pairs = self
            .copies
            .pairs(of_faces)
            .into_iter()
            .map(|pair| pair.map(name))
            .collect();
        self.share.curved = std::mem::take(&mut self.curved[of_faces]);
        let mut places = BTreeMap::new();
        for (group @ (dimension, tag), mut faces) in self.faces {
            if dimension + 1 == self.dimension {
                let name = self.names.remove(&group).unwrap_or_else(|| tag.to_string());
                // Groups with one name follow one another.
                let start = self.share.groups.len() as u64 * self.dealers[dimension].count;
                faces.iter_mut().for_each(|(_, place)| *place += start);
                places.insert(tag, (self.share.groups.len(), start));
                self.share.groups.push(Group { name, faces });
            }
        }
        let tags = self.node_tags;
        let find = move |share: &Share, tag| find_node(&tags, share, tag).expect("it was checked");
        let mut contents = self
            .share
            .finish(world, &mut self.polytopes.corners, find)?;
        (contents.declared.pairs, contents.declared.pairs_are_hints) = (pairs, true);
        let elements = &mut contents.elements;
        elements.dimension = self.dimension;
        elements.labelling = Labelling::Tags;
        elements.total_cells = self.dealers[self.dimension].count;
        if world.any(!self.polytopes.corners.is_empty())? {
            self.polytopes
                .build(world, elements, &mut contents.groups, &places)?;
        }
        plane::flatten(world, elements)?;
        let flattened = |vector: [f64; 3]| {
            std::array::from_fn(|axis| {
                if axis < self.dimension {
                    vector[axis]
                } else {
                    0.0
                }
            })
        };
        contents
            .given
            .iter_mut()
            .for_each(|face| face.transform(flattened));
        if self.repeats_cells && self.groups_differ {
            drop_repeats(world, elements, &self.cell_groups)?;
        }
        Ok(contents)
    }
}
