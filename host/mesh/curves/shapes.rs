//! The shape that each edge and face of the boundary should have, whatever that does to its cells.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::fit::{Bed, Height, curve};
use super::surface::{OpenFace, Surface};
use super::{Edges, GivenFace, Source};
use crate::error::Result;
use crate::mesh::elements::Elements;
use crate::mesh::patch::{EdgeTerms, edge_count, edge_terms, reversed};
use crate::mesh::together::everyones;
use crate::ranks::World;

pub(super) enum Inside {
    Given(Box<GivenFace>),
    Fitted(Height),
}

pub(super) struct Shapes {
    /// Those of the whole mesh.
    pub edges: Edges,
    /// Those of this rank's curved faces, by side.
    pub insides: BTreeMap<u32, Inside>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Edge {
    nodes: [u64; 2],
    /// Of two accounts of an edge, that from the lower side is taken.
    global_side: u64,
    terms: EdgeTerms,
}

impl Edge {
    fn new([from, to]: [u64; 2], global_side: u64, terms: EdgeTerms) -> Self {
        let (nodes, terms) = if from < to {
            ([from, to], terms)
        } else {
            ([to, from], reversed(terms))
        };
        Self {
            nodes,
            global_side,
            terms,
        }
    }
}

impl Shapes {
    /// Collective.
    pub fn find(world: &World, elements: &Elements, source: &Source) -> Result<Self> {
        let marks = elements
            .marks
            .chunk_by(|one, other| one.side == other.side)
            .map(|marks| marks[0]);
        let (mut edges, mut insides, mut own) = (Vec::new(), BTreeMap::new(), Vec::new());
        for mark in marks.filter(|_| source.feature_angle.is_some() || !source.given.is_empty()) {
            let given = source.given.get(&mark.side);
            let mut face = OpenFace {
                global_side: elements.global_side(mark.side),
                is_settled: (given.is_some() || !mark.is_open()).into(),
                ..OpenFace::zeroed()
            };
            for node in elements.face_nodes(mark.side) {
                (
                    face.nodes[face.count as usize],
                    face.corners[face.count as usize],
                ) = (elements.global_nodes[node], elements.nodes[node]);
                face.count += 1;
            }
            if let Some(given) = given.filter(|given| mark.is_open() && given.is_curved()) {
                let nodes = face.nodes();
                let edge = |edge: usize| {
                    Edge::new(
                        [nodes[edge], nodes[(edge + 1) % nodes.len()]],
                        face.global_side,
                        edge_terms(given.along_edge(edge)),
                    )
                };
                edges.extend((0..edge_count(nodes.len())).map(edge));
                insides.insert(mark.side, Inside::Given(Box::new(*given)));
            }
            own.push((mark.side, face));
        }
        if let Some(feature_angle) = source.feature_angle {
            let mut faces = everyones(world, own.iter().map(|&(_, face)| face).collect())?;
            faces.sort_unstable_by_key(|face| face.global_side);
            let surface = Surface::new(faces, feature_angle);
            let recover = |(side, face): &(u32, OpenFace)| {
                let face = surface
                    .faces
                    .partition_point(|other| other.global_side < face.global_side);
                (!surface.is_flat[face]).then(|| (*side, recover(&surface, face)))
            };
            for (side, (height, found)) in own.par_iter().filter_map(recover).collect::<Vec<_>>() {
                insides.insert(side, Inside::Fitted(height));
                edges.extend(found);
            }
        }
        let mut edges = everyones(world, edges)?;
        edges.sort_unstable_by_key(|edge| (edge.nodes, edge.global_side));
        edges.dedup_by_key(|edge| edge.nodes);
        Ok(Self {
            edges: edges
                .into_iter()
                .map(|edge| (edge.nodes, edge.terms))
                .collect(),
            insides,
        })
    }
}

/// A face's height, and the curved edges that are for it to find.
fn recover(surface: &Surface, face: usize) -> (Height, Vec<Edge>) {
    let (own, height) = (&surface.faces[face], Height::new(surface, face));
    let edge = |(number, ends): (usize, [usize; 2])| {
        let corners = ends.map(|corner| own.corners[corner]);
        let terms = if own.count == 2 {
            curve(corners, Bed::Own(&height))
        } else {
            let ridge = surface.ridges[face][number];
            let other = ridge.across?.0 as usize;
            // An edge where a flat run turns smoothly into a curved one must stay in the flat.
            if if surface.is_flat[other] {
                ridge.is_smooth
            } else {
                other < face
            } {
                return None;
            }
            let heights = [&height, &Height::new(surface, other)];
            curve(
                corners,
                if ridge.is_smooth {
                    Bed::Smooth(heights)
                } else {
                    Bed::Crease(heights)
                },
            )
        };
        Some(Edge::new(
            ends.map(|corner| own.nodes[corner]),
            own.global_side,
            terms?,
        ))
    };
    let edges = surface.edges(face).enumerate().filter_map(edge).collect();
    (height, edges)
}
