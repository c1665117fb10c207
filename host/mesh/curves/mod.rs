//! Curves a mesh's boundary, and the thin layers on it. Only edges and faces move, and never a node.

mod fit;
mod floors;
mod given;
mod layers;
mod roots;
mod shapes;
mod surface;

use std::collections::BTreeMap;

use eider_core::math::{Vector, add, dot, scale};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cells::{Bulge, CellView, Detail, Loop};
use super::elements::Elements;
use super::patch::{EdgeTerms, edge_count, lattice_point, reversed, shares};
use super::periodic::Join;
use super::together::everyones;
use super::{Patch, quadrature};
use crate::error::Result;
use crate::ranks::World;
use floors::Floors;
use layers::Layers;
use shapes::{Inside, Shapes};

pub(super) use given::GivenFace;

/// A cell's edges stay straight unless it keeps from this much of its volume to the second.
const VOLUME_RATIOS: std::ops::RangeInclusive<f64> = 0.6..=2.0;

/// By their nodes' global numbers, from the lower to the higher.
type Edges = FxHashMap<[u64; 2], EdgeTerms>;

/// Where a boundary's shape comes from.
pub(super) struct Source {
    /// By side, with their corners in its order.
    given: FxHashMap<u32, GivenFace>,
    /// In radians, if the other faces are to be recovered.
    feature_angle: Option<f64>,
}

impl Source {
    /// Collective. It knows faces by where their corners are, so no node may have moved yet.
    pub fn new(
        world: &World,
        elements: &Elements,
        given: Vec<GivenFace>,
        feature_angle: Option<f64>,
    ) -> Result<Self> {
        let key = |corners: &[Vector]| {
            let mut key: Vec<_> = corners
                .iter()
                .map(|corner| corner.map(|value| (value + 0.0).to_bits()))
                .collect();
            key.sort_unstable();
            key
        };
        let all = everyones(world, given)?;
        let by_key: FxHashMap<_, _> = all.iter().map(|face| (key(face.corners()), face)).collect();
        let find = |side: u32| {
            let corners: Vec<_> = elements
                .face_nodes(side)
                .map(|node| elements.nodes[node])
                .collect();
            Some((side, by_key.get(&key(&corners))?.seen_from(&corners)?))
        };
        let sides = elements.marks.iter().filter(|_| !all.is_empty());
        Ok(Self {
            given: sides.filter_map(|mark| find(mark.side)).collect(),
            feature_angle,
        })
    }
}

/// Collective: gives the cells their bulges. Returns how many faces stay straight, as their cells are too thin.
pub(super) fn attach(
    world: &World,
    elements: &mut Elements,
    source: Source,
    joins: &[Join],
) -> Result<u64> {
    let Shapes { mut edges, insides } = Shapes::find(world, elements, &source)?;
    if edges.is_empty() && elements.most_facets == 0 {
        return Ok(0);
    }
    let joints = (joins.iter().map(|join| Joint::new(world, join))).collect::<Result<Vec<_>>>()?;
    for joint in &joints {
        copy_across(&mut edges, joint);
    }
    let mut straightened = FxHashSet::default();
    loop {
        let mut curved = curved_cells(elements, &edges, &insides, &straightened);
        let floors = Floors::find(world, elements, &curved)?;
        let layers = (floors.as_ref())
            .map(|floors| Layers::new(world, elements, floors, (&straightened, &joints)))
            .transpose()?;
        let mut waiting = match &layers {
            Some(layers) => add_layers(elements, layers, &mut curved),
            None => Vec::new(),
        };
        let spoilt =
            (curved.par_iter()).filter(|(cell, detail)| !is_sound(elements, *cell, detail));
        waiting.par_extend(spoilt.flat_map_iter(|(cell, detail)| {
            edges_to_straighten(elements, layers.as_ref(), *cell, detail)
        }));
        waiting.retain(|edge| !straightened.contains(edge));
        let mut waiting = everyones(world, waiting)?;
        if waiting.is_empty() {
            curved
                .into_iter()
                .for_each(|(cell, detail)| elements.cells.set_detail(cell, detail));
            let is_straightened = |side: &&u32| has_edge_in(elements, **side, &straightened);
            return world.sum(insides.keys().filter(is_straightened).count() as u64);
        }
        while let Some(edge) = waiting.pop() {
            if straightened.insert(edge) {
                edges.remove(&edge);
                let copies = (joints.iter().flat_map(|joint| &joint.twins))
                    .filter_map(|twin| Some([*twin.get(&edge[0])?, *twin.get(&edge[1])?]));
                waiting.extend(copies.map(|[from, to]| [from.min(to), from.max(to)]));
            }
        }
    }
}

/// Adds them to the cells that the wall itself curves. Returns the edges to straighten for those that they spoil.
fn add_layers(
    elements: &Elements,
    layers: &Layers,
    curved: &mut Vec<(usize, Detail)>,
) -> Vec<[u64; 2]> {
    let curve = |cell: usize| {
        let own = detail_of(curved, cell);
        let Some(detail) = layers.curve(cell, own) else {
            return Some(((cell, own?.clone()), Vec::new()));
        };
        let edges = match Some(&detail) == own || layers.is_sound(cell, &detail) {
            true => Vec::new(),
            false => edges_to_straighten(elements, Some(layers), cell, &detail),
        };
        Some(((cell, detail), edges))
    };
    let cells = (0..elements.cells.len()).into_par_iter();
    let edges: Vec<_>;
    (*curved, edges) = cells.filter_map(curve).unzip();
    edges.concat()
}

/// `curved` is in the order of its cells.
fn detail_of(curved: &[(usize, Detail)], cell: usize) -> Option<&Detail> {
    let place = curved.binary_search_by_key(&cell, |&(cell, _)| cell);
    Some(&curved[place.ok()?].1)
}

fn edges_to_straighten(
    elements: &Elements,
    layers: Option<&Layers>,
    cell: usize,
    detail: &Detail,
) -> Vec<[u64; 2]> {
    let outlines = detail.bulges.iter().map(|bulge| bulge.outline.corners());
    let own = outlines.filter_map(|corners| {
        Some(
            edge_key(
                elements,
                elements.cells.view(cell),
                corners.try_into().ok()?,
            )
            .0,
        )
    });
    let layers = layers.filter(|_| detail.column.is_some());
    own.chain(layers.into_iter().flat_map(|it| it.edges_under(cell)))
        .collect()
}

/// A pair of periodic sides, whole.
struct Joint<'a> {
    join: &'a Join,
    /// The node on the second side for each on the first, and the reverse.
    twins: [FxHashMap<u64, u64>; 2],
}

impl<'a> Joint<'a> {
    /// Collective.
    fn new(world: &World, join: &'a Join) -> Result<Self> {
        let links = everyones(world, join.links.clone())?;
        let twins = |end: usize| links.iter().map(move |link| (link[end], link[1 - end]));
        Ok(Self {
            join,
            twins: [0, 1].map(|end| twins(end).collect()),
        })
    }

    /// Whether an edge lies in either side.
    fn holds(&self, edge: [u64; 2]) -> bool {
        (self.twins.iter()).any(|side| edge.iter().all(|node| side.contains_key(node)))
    }
}

/// Both cells of a periodic face must see the same edges.
fn copy_across(edges: &mut Edges, Joint { join, twins }: &Joint) {
    let copy = |([from, to], terms): (&[u64; 2], &EdgeTerms)| {
        let (from, to, terms) = (
            *twins[0].get(from)?,
            *twins[0].get(to)?,
            terms.map(|term| join.motion.direction(term)),
        );
        Some(if from < to {
            ([from, to], terms)
        } else {
            ([to, from], reversed(terms))
        })
    };
    let copies: Vec<_> = edges.iter().filter_map(copy).collect();
    edges.retain(|edge, _| !edge.iter().all(|node| twins[1].contains_key(node)));
    edges.extend(copies);
}

/// An edge's key, and the places of its ends in that order.
fn edge_key(elements: &Elements, cell: CellView, mut ends: [u8; 2]) -> ([u64; 2], [u8; 2]) {
    let number = |corner: u8| elements.global_nodes[cell.corners[usize::from(corner)] as usize];
    ends.sort_unstable_by_key(|&corner| number(corner));
    (ends.map(number), ends)
}

fn edges_of(face: &[u8]) -> impl Iterator<Item = [u8; 2]> {
    (0..edge_count(face.len())).map(|edge| [face[edge], face[(edge + 1) % face.len()]])
}

fn has_edge_in(elements: &Elements, side: u32, edges: &FxHashSet<[u64; 2]>) -> bool {
    let side = elements.sides().side(side);
    let cell = elements.cells.view(side.cell as usize);
    edges_of(cell.face(side.face.into()))
        .any(|ends| edges.contains(&edge_key(elements, cell, ends).0))
}

fn curved_cells(
    elements: &Elements,
    edges: &Edges,
    insides: &BTreeMap<u32, Inside>,
    straightened: &FxHashSet<[u64; 2]>,
) -> Vec<(usize, Detail)> {
    let on_edges: FxHashSet<_> = edges.keys().flatten().collect();
    let is_on_edge: Vec<_> = elements
        .global_nodes
        .iter()
        .map(|node| on_edges.contains(node))
        .collect();
    let curve = |index: usize| {
        let cell = elements.cells.view(index);
        cell.corners
            .iter()
            .find(|&&node| is_on_edge[node as usize])?;
        let mut detail = cell.detail.cloned().unwrap_or_default();
        for (key, ends) in cell
            .faces()
            .flat_map(edges_of)
            .map(|ends| edge_key(elements, cell, ends))
        {
            if let Some(terms) = edges.get(&key).filter(|_| !detail.has_bulge(&ends)) {
                detail.bulges.push(Bulge::new(Loop::new(ends), terms));
            }
        }
        for (&side, inside) in insides
            .range(elements.sides_of(index))
            .filter(|_| elements.dimension == 3)
        {
            let face = usize::from(elements.sides().side(side).face);
            let mut patch = Patch::new(cell.with(&detail), face, &elements.nodes);
            if patch.is_curved && !has_edge_in(elements, side, straightened) {
                let corners: Vec<_> = elements
                    .face_nodes(side)
                    .map(|node| elements.nodes[node])
                    .collect();
                patch.fit_bubble(|patch, at| wanted(inside, patch, &corners, at));
                detail.bulges.push(Bulge::new(
                    Loop::new(cell.face(face).iter().copied()),
                    &patch.bubble,
                ));
            }
        }
        (!detail.bulges.is_empty()).then_some((index, detail))
    };
    (0..elements.cells.len())
        .into_par_iter()
        .filter_map(curve)
        .collect()
}

/// The displacement that an inner point of a face's lattice should have.
fn wanted(inside: &Inside, patch: &Patch, corners: &[Vector], at: [usize; 2]) -> Vector {
    let point = lattice_point(corners.len(), at);
    let blended = patch.displacement(point);
    match inside {
        Inside::Given(face) if face.has_inside != 0 => face.displacement(at),
        Inside::Given(_) => blended,
        Inside::Fitted(height) => {
            let shares = shares(corners.len(), point);
            let misses = std::array::from_fn(|corner| {
                corners
                    .get(corner)
                    .map_or(0.0, |&corner| height.above(corner))
            });
            let place = add(
                add(patch.straight.centre, patch.straight.offset(point)),
                blended,
            );
            add(
                blended,
                scale(height.above(place) - dot(shares, misses), height.normal),
            )
        }
    }
}

fn is_sound(elements: &Elements, cell: usize, detail: &Detail) -> bool {
    let (straight, nodes) = (elements.cells.view(cell), &elements.nodes);
    let ratio = quadrature::measure(straight.with(detail), nodes).0
        / quadrature::measure(straight, nodes).0;
    // A flat tetrahedron on the boundary is only the better for growing.
    VOLUME_RATIOS.contains(&ratio)
        || straight.shape == eider_core::geometry::Shape::Tetrahedron && ratio > 1.0
}
