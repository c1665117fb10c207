//! Cuts the polygons of a stack of thin [`Prism`]s into facets as the one at its foot is cut.
//!
//! A polygon on a curved wall can be warped by far more than a layer's thickness, so the facets of two unlike cuts would cross.

use bytemuck::{Pod, Zeroable};
use eider_core::math::Vector;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::facets::{doubled_area, quality};
use super::prism::Prism;
use crate::error::Result;
use crate::mesh::cells::{CellView, Loop};
use crate::mesh::elements::{ABSENT, Elements};
use crate::mesh::face_key::FaceKey;
use crate::mesh::points::{Bounds, distance};
use crate::mesh::together::Directory;
use crate::ranks::World;

/// A polygon's three lowest nodes and its highest, in global numbers.
type Name = [u64; 4];

/// A face of the file's, as one of its cells has it.
#[derive(Clone, Copy)]
struct Polygon {
    cell: usize,
    whole: usize,
}

/// A stack may have a wall at each end. The cut from the lower of these goes right through.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
struct Origin(u64);

impl Origin {
    /// A file that names a polygon's facets has fixed them.
    const NAMED: Self = Self(0);

    fn of_open(name: Name) -> Self {
        Self(1 + name[0])
    }
}

/// A polygon's cells on this rank, and where its cut has come from.
#[derive(Default)]
struct Holders {
    polygons: SmallVec<[Polygon; 2]>,
    origin: Option<Origin>,
}

/// A facet that a polygon is to have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
struct Piece {
    name: Name,
    origin: Origin,
    /// The global id of the cell that asks for it.
    sender: u64,
    /// `ABSENT` follows those of a triangle.
    nodes: [u64; 4],
}

/// Collective. `named` has the keys of the facets that a file lists by their nodes.
pub(in crate::mesh) fn cut_alike(
    world: &World,
    elements: &mut Elements,
    named: impl Iterator<Item = [u64; 4]>,
) -> Result<()> {
    let polytopes = Vec::from_iter(elements.cells.detailed());
    let is_layer = |&cell: &usize| thin_prism(elements.cells.view(cell), &elements.nodes).is_some();
    if !world.any(polytopes.par_iter().any(is_layer))? {
        return Ok(());
    }
    let mut holders = FxHashMap::<Name, Holders>::default();
    for cell in polytopes {
        let polygons = elements
            .cells
            .detail(cell)
            .into_iter()
            .flat_map(|it| it.polygons());
        for (whole, _) in polygons
            .enumerate()
            .filter(|(_, corners)| corners.len() > 4)
        {
            let polygon = Polygon { cell, whole };
            holders
                .entry(polygon.name(elements))
                .or_default()
                .polygons
                .push(polygon);
        }
    }
    let directory = Directory::new(world, elements.global_nodes.iter().copied())?;
    let mut front = start(&directory, elements, &mut holders, named.collect())?;
    while world.any(!front.is_empty())? {
        let pieces = front
            .par_iter()
            .filter_map(|&(polygon, origin)| polygon.carry(elements, origin));
        let mut pieces = directory.post(pieces.flatten_iter().collect(), |piece| piece.name[0])?;
        pieces.sort_unstable();
        front.clear();
        for cut in
            pieces.chunk_by(|one, other| (one.name, one.sender) == (other.name, other.sender))
        {
            let Piece { name, origin, .. } = cut[0];
            if let Some(own) = holders.get_mut(&name)
                && own.origin.is_none_or(|old| origin < old)
            {
                own.origin = Some(origin);
                for &polygon in &own.polygons {
                    polygon.recut(elements, cut);
                    front.push((polygon, origin));
                }
            }
        }
    }
    Ok(())
}

/// Collective: gives the open and the named polygons their origins, and returns them.
fn start(
    directory: &Directory,
    elements: &Elements,
    holders: &mut FxHashMap<Name, Holders>,
    named: Vec<[u64; 4]>,
) -> Result<Vec<(Polygon, Origin)>> {
    let named = FxHashSet::from_iter(directory.post(named, |key| key[0])?);
    let is_named = |polygon: &Polygon| polygon.keys(elements).any(|key| named.contains(&key));
    let names = (holders.iter()).flat_map(|(&name, own)| own.polygons.iter().map(move |_| name));
    let (mut names, mut front) = (directory.post(names.collect(), |name| name[0])?, Vec::new());
    names.sort_unstable();
    for same in names.chunk_by(|one, other| one == other) {
        if let Some(own) = holders.get_mut(&same[0]) {
            own.origin = match own.polygons.iter().any(is_named) {
                true => Some(Origin::NAMED),
                false => (same.len() == 1).then(|| Origin::of_open(same[0])),
            };
            front.extend(
                own.polygons
                    .iter()
                    .filter_map(|&it| Some((it, own.origin?))),
            );
        }
    }
    Ok(front)
}

/// One that is not as long as it is wide.
fn thin_prism(cell: CellView, nodes: &[Vector]) -> Option<Prism> {
    let prism = Prism::new(cell, nodes)?;
    let position = |corner: u8| nodes[cell.corners[usize::from(corner)] as usize];
    let base = cell.polygon(prism.ends[0]);
    let width = Bounds::new(base.iter().map(|&corner| position(corner))).diagonal();
    let is_short =
        |&corner: &u8| distance(position(corner), position(prism.across(corner))) < width;
    base.iter().all(is_short).then_some(prism)
}

impl Polygon {
    fn corners(self, elements: &Elements) -> &[u8] {
        elements.cells.view(self.cell).polygon(self.whole)
    }

    fn number(self, elements: &Elements, corner: u8) -> u64 {
        elements.global_nodes[elements.cells.corners(self.cell)[usize::from(corner)] as usize]
    }

    fn name(self, elements: &Elements) -> Name {
        let numbers = (self.corners(elements).iter()).map(|&at| self.number(elements, at));
        let mut numbers = SmallVec::<[u64; 8]>::from_iter(numbers);
        numbers.sort_unstable();
        [0, 1, 2, numbers.len() - 1].map(|place| numbers[place])
    }

    /// Their places among the cell's.
    fn facets(self, elements: &Elements) -> impl Iterator<Item = usize> {
        elements.cells.view(self.cell).pieces(self.whole)
    }

    fn keys(self, elements: &Elements) -> impl Iterator<Item = [u64; 4]> {
        let cell = elements.cells.view(self.cell);
        (self.facets(elements)).map(move |face| {
            FaceKey::of_cell(cell, face)
                .0
                .global(&elements.global_nodes)
        })
    }

    /// The piece that has these corners, by their places in the polygon.
    fn piece(self, elements: &Elements, nodes: &[u64; 4]) -> Loop {
        let corners = (0..).zip(self.corners(elements));
        Loop::new(
            corners.filter_map(|(place, &at)| {
                nodes.contains(&self.number(elements, at)).then_some(place)
            }),
        )
    }

    /// Its cut for the other end of its cell, unless that would fold a facet or change their count.
    fn carry(self, elements: &Elements, origin: Origin) -> Option<Vec<Piece>> {
        let cell = elements.cells.view(self.cell);
        let prism = thin_prism(cell, &elements.nodes)?;
        let end = prism.ends.iter().position(|&end| end == self.whole)?;
        let other = Self {
            whole: prism.ends[1 - end],
            ..self
        };
        if other.facets(elements).count() != self.facets(elements).count() {
            return None;
        }
        let position = |&corner: &u8| elements.nodes[cell.corners[usize::from(corner)] as usize];
        let corners = Vec::from_iter(other.corners(elements).iter().map(position));
        let (name, normal) = (other.name(elements), doubled_area(&corners));
        let piece = |face: usize| {
            let mut nodes = [ABSENT; 4];
            for (node, &corner) in nodes.iter_mut().zip(cell.face(face)) {
                *node = self.number(elements, prism.across(corner));
            }
            (quality(&corners, other.piece(elements, &nodes), normal) > 0.0).then_some(Piece {
                name,
                origin,
                sender: elements.global_ids[self.cell],
                nodes,
            })
        };
        self.facets(elements).map(piece).collect()
    }

    /// A triangle takes the place of the old one, which keeps the large facets first.
    fn recut(self, elements: &mut Elements, cut: &[Piece]) {
        let (cell, corners) = (elements.cells.view(self.cell), self.corners(elements));
        let mut places = Vec::from_iter(self.facets(elements));
        places.sort_by_key(|&face| cell.face(face).len());
        let outline = |piece: &Piece| {
            let piece = self.piece(elements, &piece.nodes);
            Loop::new(piece.corners().iter().map(|&at| corners[usize::from(at)]))
        };
        let mut outlines = Vec::from_iter(cut.iter().map(outline));
        outlines.sort_by_key(|outline| outline.corners().len());
        let detail = elements.cells.detail_mut(self.cell);
        let facets = &mut detail.expect("it is a polyhedron").facets;
        for (place, outline) in places.into_iter().zip(outlines) {
            facets[place].outline = outline;
        }
    }
}
