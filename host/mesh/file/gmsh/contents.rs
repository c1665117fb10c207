//! Gathers the nodes and elements of an MSH file, whichever its version.

use std::collections::BTreeMap;

use eider_device::geometry::Cell;
use eider_device::math::Vector;
use rustc_hash::FxHashMap;

use super::kinds::Kind;
use super::plane;
use super::stream::Stream;
use crate::error::Result;
use crate::mesh::elements::{Elements, FaceKey, Labels, cell, corner_set};

/// A physical group's dimension and tag. Tags are unique only within a dimension.
type Group = (usize, u32);

#[derive(Default)]
pub(super) struct Contents {
    pub names: BTreeMap<Group, String>,
    pub nodes: Vec<Vector>,
    /// Each node's tag and its place in `nodes`; in the order of the tags once all are read.
    node_tags: Vec<(u64, u32)>,
    /// The highest dimension so far. Its elements are the cells.
    dimension: usize,
    cells: Vec<Cell>,
    cell_tags: Vec<u64>,
    /// The first group of each cell's record, or 0.
    cell_groups: Vec<u32>,
    faces: BTreeMap<Group, Vec<FaceKey>>,
    /// MSH 2.2 lists a cell again for each further group that it is in.
    pub repeats_cells: bool,
}

impl Contents {
    pub fn begin_nodes(&self, stream: &Stream) -> Result<()> {
        if self.nodes.is_empty() {
            return Ok(());
        }
        Err(stream.scanner.error(
            "the file has a second $Nodes section",
            "merge the meshes in Gmsh and save them as one",
        ))
    }

    /// Tags the next node, whose position may come later.
    pub fn add_node_tag(&mut self, stream: &Stream, tag: u64) -> Result<()> {
        self.node_tags.push((tag, self.node_tags.len() as u32));
        stream.scanner.check_count(self.node_tags.len())
    }

    pub fn end_nodes(&mut self, stream: &Stream) -> Result<()> {
        self.node_tags.sort_unstable();
        let mut pairs = self.node_tags.windows(2);
        match pairs.find(|pair| pair[0].0 == pair[1].0) {
            None => Ok(()),
            Some(pair) => Err(stream.scanner.error(
                format!("$Nodes defines node {} twice", pair[0].0),
                "give each node a tag of its own, or export the mesh again",
            )),
        }
    }

    fn find_node(&self, tag: u64) -> Option<u32> {
        let tags = &self.node_tags;
        // Tags usually have no gaps, and then need no search.
        let guess = tag.wrapping_sub(tags.first()?.0) as usize;
        let index = match tags.get(guess) {
            Some(&(found, _)) if found == tag => guess,
            _ => tags.binary_search_by_key(&tag, |&(tag, _)| tag).ok()?,
        };
        Some(tags[index].1)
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
        let mut corners = [0; 8];
        let corners = &mut corners[..kind.corner_count()];
        for corner in corners.iter_mut() {
            let node = read_tag(stream)?;
            *corner = self.find_node(node).ok_or_else(|| {
                stream.scanner.error_unless_cut(
                    format!("element {tag} uses node {node}, which does not exist"),
                    "define it in $Nodes, above $Elements, or export the mesh again",
                )
            })?;
        }
        for _ in corners.len()..kind.node_count {
            read_tag(stream)?;
        }
        let dimension = kind.dimension();
        if dimension < 3 {
            for &group in groups {
                let faces = self.faces.entry((dimension, group)).or_default();
                faces.push(FaceKey::new(corners));
            }
        }
        if dimension > self.dimension {
            self.dimension = dimension;
            self.cells.clear();
            self.cell_tags.clear();
            self.cell_groups.clear();
        }
        if let Some(shape) = kind.shape.filter(|_| dimension == self.dimension) {
            self.cells.push(cell(shape, corners));
            self.cell_tags.push(tag);
            self.cell_groups.push(groups.first().copied().unwrap_or(0));
        }
        stream.scanner.check_count(self.cells.len())
    }

    /// Keeps a cell's records in the group where it first appears. If there are two of those,
    /// the cell is a true duplicate, which connecting reports.
    fn drop_repeats(&mut self) {
        if self.cell_groups.windows(2).all(|pair| pair[0] == pair[1]) {
            return;
        }
        let mut first_groups = FxHashMap::default();
        let mut kept = 0;
        for (index, &group) in self.cell_groups.iter().enumerate() {
            let corners = corner_set(&self.cells[index]);
            if *first_groups.entry(corners).or_insert(group) == group {
                self.cells[kept] = self.cells[index];
                self.cell_tags[kept] = self.cell_tags[index];
                kept += 1;
            }
        }
        self.cells.truncate(kept);
        self.cell_tags.truncate(kept);
    }

    pub fn into_elements(mut self) -> Result<Elements> {
        plane::flatten(&mut self.nodes, &self.cells, self.dimension)?;
        if self.repeats_cells {
            self.drop_repeats();
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (group @ (dimension, tag), faces) in self.faces {
            if dimension + 1 == self.dimension {
                let name = self.names.remove(&group).unwrap_or_else(|| tag.to_string());
                groups.entry(name).or_default().extend(faces);
            }
        }
        Ok(Elements {
            dimension: self.dimension,
            nodes: self.nodes,
            cells: self.cells,
            labels: Labels::Tags(self.cell_tags),
            groups,
        })
    }
}
