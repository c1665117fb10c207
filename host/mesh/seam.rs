//! Where a periodic sector meets its rotated copies.
//!
//! A rank's halo goes on into those copies, so that no kernel knows of the rotation. Their cells and
//! nodes take the numbers after the mesh's own, a whole mesh's worth for each copy.

use rustc_hash::{FxHashMap, FxHashSet};

use super::elements::{ABSENT, Elements};
use super::parcel::PackedNode;
use super::periodic::{Join, Motion};
use super::together::everyones;
use super::{Rotation, Side};
use crate::error::{Error, Result};
use crate::ranks::World;

/// A face of the second side, whose flux is that of its copy on the first.
#[derive(Clone, Copy, Debug)]
pub struct SeamFace {
    pub side: Side,
    /// The copy's cell, by its global id, and its face there.
    pub source: (u64, u8),
}

pub(super) struct Seam {
    pub rotation: Rotation,
    total_nodes: u64,
    total_cells: u64,
    /// The node on the other side, by a node's number. One on the axis is in both, and gives itself.
    second_of: FxHashMap<u64, PackedNode>,
    first_of: FxHashMap<u64, PackedNode>,
    second_groups: Vec<u32>,
}

/// The copy that a cell or a node is in, and its number in the mesh itself.
pub(super) fn source_of(number: u64, total: u64) -> (i64, u64) {
    let copy = (number / total) as i64;
    (
        if copy % 2 == 1 {
            (copy + 1) / 2
        } else {
            -copy / 2
        },
        number % total,
    )
}

fn copy_number(turns: i64) -> u64 {
    2 * turns.unsigned_abs() - u64::from(turns > 0)
}

impl Seam {
    /// Collective. There is none unless some sides differ by a rotation.
    pub fn new(
        world: &World,
        elements: &Elements,
        joins: &[Join],
        total_nodes: u64,
    ) -> Result<Option<Self>> {
        let (mut rotation, mut links, mut second_groups) = (None, Vec::new(), Vec::new());
        for join in joins {
            if let Motion::Turn(own) = join.motion {
                rotation = Some(own);
                links.extend(&join.links);
                second_groups.extend(join.second_group.map(|group| group as u32));
            }
        }
        let Some(rotation) = rotation else {
            return Ok(None);
        };
        let links: Vec<[u64; 2]> = everyones(world, links)?;
        let linked: FxHashSet<_> = links.iter().flatten().collect();
        let held =
            (0..elements.nodes.len()).filter(|&node| linked.contains(&elements.global_nodes[node]));
        let nodes = everyones(
            world,
            held.map(|node| PackedNode::new(elements, node)).collect(),
        )?;
        let nodes: FxHashMap<_, _> = nodes.into_iter().map(|node| (node.number, node)).collect();
        let on_axis = links
            .iter()
            .filter(|[first, second]| first == second)
            .map(|link| link[0])
            .min();
        if let (Some(node), None) = (on_axis, rotation.order) {
            return Err(Error::input(format!(
                "the periodic sector reaches its axis at {}, but its angle of {:.6} degrees does not divide a whole turn",
                elements.describe(nodes[&node].position),
                rotation.angle.to_degrees()
            ))
            .help("make the angle 360 degrees over a whole number"));
        }
        Ok(Some(Self {
            rotation,
            total_nodes,
            total_cells: elements.total_cells,
            second_of: links
                .iter()
                .map(|[first, second]| (*first, nodes[second]))
                .collect(),
            first_of: links
                .iter()
                .map(|[first, second]| (*second, nodes[first]))
                .collect(),
            second_groups,
        }))
    }

    /// Takes the marks off the joined sides, which the halo will close. Returns those of the second.
    pub fn unmark(&self, elements: &mut Elements) -> Vec<SeamFace> {
        let is_on = |nodes: &FxHashMap<u64, PackedNode>, side: u32| {
            elements
                .face_nodes(side)
                .all(|node| nodes.contains_key(&elements.global_nodes[node]))
        };
        let joined = elements.marks.iter().filter(|mark| !mark.is_open());
        let turned = joined
            .filter(|mark| is_on(&self.first_of, mark.side) || is_on(&self.second_of, mark.side));
        let sides: FxHashSet<_> = turned.clone().map(|mark| mark.side).collect();
        let faces = turned
            .filter(|mark| self.second_groups.contains(&mark.group))
            .map(|mark| {
                let (cell, face) = elements.sides().split_global(mark.across);
                SeamFace {
                    side: elements.sides().side(mark.side),
                    source: (cell, face as u8),
                }
            });
        let faces = faces.collect();
        elements.marks.retain(|mark| !sides.contains(&mark.side));
        faces
    }

    pub fn has(&self, node: u64) -> bool {
        self.first_of.contains_key(&node) || self.second_of.contains_key(&node)
    }

    pub fn first_id(&self, turns: i64) -> u64 {
        copy_number(turns) * self.total_cells
    }

    /// A node of the mesh in one of its copies. Where two copies meet, it has one number.
    pub fn turned(&self, node: PackedNode, turns: i64) -> PackedNode {
        let (node, turns) = match self.first_of.get(&node.number) {
            Some(first) if first.number == node.number => return node,
            Some(&first) => (first, turns + 1),
            None => (node, turns),
        };
        match (
            self.rotation.reduced(turns),
            self.second_of.get(&node.number),
        ) {
            (1, Some(&second)) => second,
            (turns, _) => {
                let offset = copy_number(turns) * self.total_nodes;
                PackedNode {
                    number: node.number + offset,
                    family: if node.family == ABSENT {
                        ABSENT
                    } else {
                        node.family + offset
                    },
                    position: self.rotation.place(turns, node.position),
                }
            }
        }
    }

    /// The copies that meet at a junction, each with that junction's key in the mesh itself.
    pub fn around(&self, key: u64) -> Vec<(i64, u64)> {
        let (turns, node) = source_of(key, self.total_nodes);
        let key_of = |node: &PackedNode| node.number.min(node.family);
        let found = match (self.first_of.get(&node), self.second_of.get(&node)) {
            (Some(_), Some(_)) => (0..self.rotation.order.unwrap_or(1))
                .map(|turns| (turns, node))
                .collect(),
            (Some(first), None) => vec![(turns, node), (turns + 1, key_of(first))],
            (None, Some(second)) => vec![(turns, node), (turns - 1, key_of(second))],
            (None, None) => vec![(turns, node)],
        };
        found
            .into_iter()
            .map(|(turns, key)| (self.rotation.reduced(turns), key))
            .collect()
    }
}
