//! Curves the thin layers on a wall as the wall is curved, and gives their cells a [`Column`].
//!
//! An edge or a face that stands over one of the wall takes its displacement. That depends only on its own nodes and on the
//! whole boundary, so every cell that has it, on any rank, finds the same.

use arrayvec::ArrayVec;
use bytemuck::{Pod, Zeroable};
use eider_core::math::{Vector, add_scaled, apply, dot, length};
use eider_tables::Frame;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::floors::{Floors, Foot, Stand};
use super::{Edges, Joint, copy_across, edge_key, edges_of, roots};
use crate::error::Result;
use crate::mesh::cells::{Bulge, CellView, Detail, Loop};
use crate::mesh::column::{Column, Pillar, Standing, spans};
use crate::mesh::elements::Elements;
use crate::mesh::patch::{EdgeTerms, MIDDLE, corner_point, lattice_point, midpoint, mixed_point};
use crate::mesh::polytope::Prism;
use crate::mesh::together::everyones;
use crate::mesh::{CellRule, Patch};
use crate::ranks::World;

/// An edge in another boundary stays straight if over this share of its displacement would leave that.
const MOST_ACROSS: f64 = 0.01;
/// How far an edge may bulge, in its cell's widths, once the wall's own curve is taken off.
const MOST_BULGE: f64 = 0.5;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Follower {
    nodes: [u64; 2],
    terms: EdgeTerms,
}

pub(super) struct Layers<'a> {
    elements: &'a Elements,
    floors: &'a Floors,
    straightened: &'a FxHashSet<[u64; 2]>,
    /// By node.
    feet: Vec<Option<Foot>>,
    roots: Vec<Option<u64>>,
    joints: &'a [Joint<'a>],
    /// The edges that follow a wall within periodic sides, which must agree with their copies.
    periodic: Edges,
}

impl<'a> Layers<'a> {
    /// Collective.
    pub fn new(
        world: &World,
        elements: &'a Elements,
        floors: &'a Floors,
        (straightened, joints): (&'a FxHashSet<[u64; 2]>, &'a [Joint<'a>]),
    ) -> Result<Self> {
        let feet = Vec::from_par_iter(elements.nodes.par_iter().map(|&node| floors.foot(node)));
        let mut layers = Self {
            elements,
            floors,
            straightened,
            roots: roots::trace(world, elements, floors, &feet)?,
            feet,
            joints,
            periodic: Edges::default(),
        };
        let mut own = Vec::new();
        for mark in elements.marks.iter().filter(|mark| !mark.is_open()) {
            let side = elements.sides().side(mark.side);
            let cell = elements.cells.view(side.cell as usize);
            for ends in edges_of(cell.face(side.face.into())) {
                let (nodes, ends) = edge_key(elements, cell, ends);
                let terms = layers.follow(cell, nodes, ends);
                own.extend(terms.map(|terms| Follower { nodes, terms }));
            }
        }
        let all = everyones(world, own)?;
        layers.periodic = all.iter().map(|edge| (edge.nodes, edge.terms)).collect();
        for joint in joints {
            copy_across(&mut layers.periodic, joint);
        }
        Ok(layers)
    }

    fn foot(&self, cell: CellView, corner: u8) -> Option<Foot> {
        self.feet[cell.corners[usize::from(corner)] as usize]
    }

    /// Where some of a cell's corners stand, by their roots, or else as seen from the lowest of them.
    fn stand(&self, cell: CellView, corners: &[u8]) -> Option<Stand<'a>> {
        let node = |corner: u8| cell.corners[usize::from(corner)] as usize;
        let roots = corners.iter().map(|&at| *self.roots.get(node(at))?);
        let roots = roots.collect::<Option<ArrayVec<_, 8>>>();
        if let Some(stand) = roots.and_then(|roots| self.floors.with_nodes(&roots)) {
            return Some(stand);
        }
        let points: ArrayVec<_, 8> = (corners.iter())
            .map(|&corner| self.elements.nodes[node(corner)])
            .collect();
        let feet = (corners.iter()).filter_map(|&at| Some((self.foot(cell, at)?, node(at))));
        let (foot, anchor) = feet.min_by_key(|&(foot, node)| {
            (foot.distance.to_bits(), self.elements.global_nodes[node])
        })?;
        (self.floors).under(&points, (foot, self.elements.nodes[anchor]))
    }

    /// The same, if they are all within reach.
    fn stand_within(&self, cell: CellView, corners: &[u8]) -> Option<Stand<'a>> {
        let are_within = corners.iter().all(|&at| self.foot(cell, at).is_some());
        are_within.then(|| self.stand(cell, corners))?
    }

    /// The terms of the wall's edge that one stands over, if it may take them.
    fn follow(&self, cell: CellView, key: [u64; 2], ends: [u8; 2]) -> Option<EdgeTerms> {
        let stand = self.stand_within(cell, &ends)?;
        let mut terms = stand.face.floor.edge(stand.feet[0], stand.feet[1])?;
        let size = length(terms.map(length));
        for normal in self.floors.normals_at(key) {
            let across = terms.map(|term| dot(term, normal));
            if length(across) > MOST_ACROSS * size {
                return None;
            }
            terms = std::array::from_fn(|term| add_scaled(terms[term], -across[term], normal));
        }
        (size > 0.0 && !self.straightened.contains(&key)).then_some(terms)
    }

    /// Adds to the detail that the wall itself has given a cell, if it is within reach.
    pub fn curve(&self, index: usize, of_wall: Option<&Detail>) -> Option<Detail> {
        let cell = self.elements.cells.view(index);
        (0..cell.corners.len() as u8).find_map(|corner| self.foot(cell, corner))?;
        let mut detail = of_wall.or(cell.detail).cloned().unwrap_or_default();
        for ends in cell.faces().flat_map(edges_of) {
            let (key, ends) = edge_key(self.elements, cell, ends);
            if !detail.has_bulge(&ends) {
                let terms = match self.joints.iter().any(|joint| joint.holds(key)) {
                    true => self.periodic.get(&key).copied(),
                    false => self.follow(cell, key, ends),
                };
                (detail.bulges).extend(terms.map(|terms| Bulge::new(Loop::new(ends), &terms)));
            }
        }
        for face in (0..cell.face_count()).filter(|_| self.elements.dimension == 3) {
            if !detail.has_bulge(cell.face(face)) {
                let bubble = self.bubble(index, cell.with(&detail), face);
                detail.bulges.extend(bubble);
            }
        }
        if let Some((column, pillars)) = self.column(cell.with(&detail)) {
            (detail.column, detail.pillars) = (Some(column), pillars);
        }
        (detail.column.is_some() || !detail.bulges.is_empty()).then_some(detail)
    }

    fn column(&self, cell: CellView) -> Option<(Column, Vec<Pillar>)> {
        let nodes = &self.elements.nodes;
        let pillars = if cell.shape.is_polytope() {
            self.pillars_of_prism(cell)?
        } else {
            let corners = &[0, 1, 2, 3, 4, 5, 6, 7][..cell.corners.len()];
            let stand = self.stand(cell, corners)?;
            vec![Pillar::new(
                (cell, nodes),
                corners,
                &stand.face.floor,
                &stand.feet,
            )?]
        };
        Some((Column::new(cell, nodes, &pillars)?, pillars))
    }

    /// There is one on each facet of the end that is nearer to a wall.
    fn pillars_of_prism(&self, cell: CellView) -> Option<Vec<Pillar>> {
        let nodes = &self.elements.nodes;
        let prism = Prism::new(cell, nodes)?;
        let height = |end: usize| {
            Some((
                self.foot(cell, cell.polygon(end)[0])?.distance.to_bits(),
                end,
            ))
        };
        let (_, base) = prism.ends.into_iter().filter_map(height).min()?;
        let pillar = |face: usize| {
            let (lower, stand) = (cell.face(face), self.stand(cell, cell.face(face))?);
            let upper = lower.iter().map(|&corner| prism.across(corner));
            let corners = ArrayVec::<_, 8>::from_iter(lower.iter().copied().chain(upper));
            Pillar::new(
                (cell, nodes),
                &corners,
                &stand.face.floor,
                &stand.feet.repeat(2),
            )
        };
        cell.pieces(base).map(pillar).collect()
    }

    /// That of an interior face over the whole floor. In an upright one, the blend of the edges is the wall's displacement.
    fn bubble(&self, index: usize, cell: CellView, face: usize) -> Option<Bulge> {
        let (corners, side) = (cell.face(face), self.elements.sides().number(index, face));
        let mut patch = Patch::new(cell, face, &self.elements.nodes);
        let stand = patch
            .is_curved
            .then(|| self.stand_within(cell, corners))??;
        let is_wanted = spans(&stand.face.floor, stand.feet.iter().copied())
            && self.elements.marks_of(side..side + 1).is_empty();
        is_wanted.then(|| {
            let floor = stand.face.floor.patch();
            let foot = |corner: usize| {
                corner_point(floor.straight.corner_count, stand.feet[corner].into())
            };
            patch.fit_bubble(|_, at| {
                let point = lattice_point(corners.len(), at);
                floor.displacement(mixed_point(corners.len(), point, foot))
            });
            Bulge::new(Loop::new(corners.iter().copied()), &patch.bubble)
        })
    }

    /// The wall's edges under those of a cell that has a column. If that is spoilt, so would the thinner ones below be.
    /// Each edge is asked, as the two sides of a cell in a gap follow different walls.
    pub fn edges_under(&self, index: usize) -> impl Iterator<Item = [u64; 2]> {
        let cell = self.elements.cells.view(index);
        cell.faces().flat_map(edges_of).filter_map(move |ends| {
            let stand = self.stand(cell, &ends)?;
            let [from, to] = [0, 1].map(|end| stand.face.nodes()[usize::from(stand.feet[end])]);
            (from != to).then_some([from.min(to), from.max(to)])
        })
    }

    /// Whether a cell is near enough to straight, once any wall that it stands on is flattened.
    pub fn is_sound(&self, index: usize, detail: &Detail) -> bool {
        let (cell, nodes) = (self.elements.cells.view(index), &self.elements.nodes);
        let standing = (detail.column.as_ref())
            .map(|column| Standing::new((cell, nodes), column, &detail.pillars));
        let rule = match &standing {
            Some(standing) if cell.shape.is_polytope() => standing.unbent_rule(standing.origin),
            _ => CellRule::new(cell, nodes, 2),
        };
        let frame = Frame::new(
            self.elements.dimension,
            rule.spread(),
            rule.volume_and_centroid().0,
        );
        let bulge = |ends: [u8; 2]| -> Vector {
            let ends = edge_key(self.elements, cell, ends).1;
            let own = detail.bulge(&ends);
            let own = own.map_or([0.0; 3], |bulge| midpoint(&bulge.terms));
            standing.as_ref().map_or(own, |standing| {
                let ((floor, under), normal) =
                    (standing.under(&ends, MIDDLE), standing.column.normal);
                add_scaled(own, -dot(floor.displacement(under), normal), normal)
            })
        };
        (cell.faces().flat_map(edges_of))
            .all(|ends| length(apply(&frame.matrix, bulge(ends))) <= MOST_BULGE)
    }
}
