//! Finds hanging nodes: open faces that lie against each other, but have different corners.
//!
//! Each corner of each open face gives a probe, which goes to the ranks whose open faces are near it.

use eider_core::math::{Vector, cross, dot, length, max, min, normalised, scale, subtract};
use rayon::prelude::*;

use super::probes::{Branch, Probe, ProbeTree};
use crate::error::{Error, Result};
use crate::mesh::UNTAGGED;
use crate::mesh::elements::Elements;
use crate::mesh::points::{Bounds, distance};
use crate::mesh::together::{bounds, first_fault, send};
use crate::ranks::World;

/// A probe is this share of the way from its corner to its face's centre.
const INSET: f64 = 0.01;
/// A gap is none if it is below both these shares, of the mesh's size and of the smaller face's.
const GAP_IN_MESH: f64 = 1e-7;
const GAP_IN_FACE: f64 = 1e-5;
/// The cosines of the most that faces may be askew: 45 degrees if they touch, and 13 if they have only
/// corners in common. That is enough for a circle of eight faces against one of sixteen.
const TOUCHING: f64 = 0.7;
const SPANNING: f64 = 0.975;

/// Collective. One of the two faces must be untagged, because named faces back to back are a thin wall.
pub(in crate::mesh) fn check_hanging_nodes(world: &World, elements: &Elements) -> Result<()> {
    let untagged = elements.group(UNTAGGED).expect("it is always listed");
    if elements.dimension == 1 || !elements.open_groups(world)?[untagged] {
        return Ok(());
    }
    let whole = bounds(world, elements.nodes.iter().copied())?;
    let by_side = elements.marks.chunk_by(|one, other| one.side == other.side);
    let faces: Vec<_> = by_side
        .map(|marks| OpenFace {
            elements,
            whole: &whole,
            side: marks[0].side,
            is_untagged: marks[0].group as usize == untagged,
        })
        .collect();
    let tree = gather_probes(world, &faces)?;
    let is_at_fault = |face: &&OpenFace| face.is_touched(&tree) || face.is_spanned(&tree);
    let found: Vec<_> = faces.par_iter().filter(is_at_fault).collect();
    let count = world.sum(found.len() as u64)?;
    let sides = found
        .iter()
        .map(|face| (elements.global_side(face.side), face.side));
    let fault = sides.min().map(|(key, side)| {
        let error = Error::input(format!(
            "the mesh has hanging nodes: {count} face(s) lie against faces with other corners, one at {} on {}",
            elements.describe(elements.face_geometry(side).centre),
            elements.describe_cell(elements.sides().side(side).cell as usize),
        ));
        (key, error.help(
            "mesh it so that cells meet face to face (in Gmsh, join the parts with BooleanFragments); \
             for a thin wall, name the faces on both sides",
        ))
    });
    first_fault(world, fault)
}

/// Collective: every rank's probes that are in reach of this one's faces.
fn gather_probes(world: &World, faces: &[OpenFace]) -> Result<ProbeTree> {
    let own = ProbeTree::new(faces.iter().flat_map(OpenFace::probes).collect());
    if world.size() == 1 {
        return Ok(own);
    }
    let ends = |bounds: Bounds| [bounds.lower, bounds.upper];
    let reach = Bounds::new(faces.iter().flat_map(|face| ends(face.reach())));
    let mut addressed = Vec::new();
    for (rank, [lower, upper]) in world.gather(ends(reach))?.into_iter().enumerate() {
        let reach = Bounds { lower, upper };
        own.any(
            |branch| branch.positions.meets(&reach),
            |probe| {
                addressed.push((rank, *probe));
                false
            },
        );
    }
    drop(own);
    Ok(ProbeTree::new(send(world, addressed)?))
}

/// The mean plane of a face, whose normal points out of its cell.
struct Plane {
    centre: Vector,
    normal: Vector,
    /// How far the face strays from it.
    warp: f64,
}

impl Plane {
    fn new(elements: &Elements, side: u32) -> Self {
        let face = elements.face_geometry(side);
        let mut plane = Self {
            centre: face.centre,
            normal: normalised(face.area).0,
            warp: 0.0,
        };
        let heights = elements
            .face_nodes(side)
            .map(|node| plane.height(elements.nodes[node]).abs());
        plane.warp = heights.fold(0.0, max);
        plane
    }

    fn height(&self, point: Vector) -> f64 {
        dot(subtract(point, self.centre), self.normal)
    }
}

struct OpenFace<'a> {
    elements: &'a Elements,
    whole: &'a Bounds,
    side: u32,
    is_untagged: bool,
}

impl OpenFace<'_> {
    fn corners(&self) -> impl Iterator<Item = Vector> + Clone {
        self.elements
            .face_nodes(self.side)
            .map(|node| self.elements.nodes[node])
    }

    fn cell_corners(&self) -> impl Iterator<Item = Vector> {
        let cell = self.elements.sides().side(self.side).cell as usize;
        self.elements
            .cells
            .corners(cell)
            .iter()
            .map(|&node| self.elements.nodes[node as usize])
    }

    fn size(&self) -> f64 {
        Bounds::new(self.corners()).diagonal()
    }

    /// Holds every probe that can count against the face.
    fn reach(&self) -> Bounds {
        Bounds::new(self.cell_corners()).widened(INSET * self.size())
    }

    fn probes(&self) -> impl Iterator<Item = Probe> {
        let (elements, plane) = (self.elements, Plane::new(self.elements, self.side));
        elements.face_nodes(self.side).map(move |node| Probe {
            corner: elements.nodes[node],
            node: elements.global_nodes[node],
            offset: scale(INSET, subtract(plane.centre, elements.nodes[node]))
                .map(|part| part as f32),
            normal: plane.normal.map(|part| part as f32),
            is_untagged: self.is_untagged.into(),
        })
    }

    fn is_opposed_by(&self, probe: &Probe, plane: &Plane, cosine: f64) -> bool {
        (self.is_untagged || probe.is_untagged != 0) && dot(probe.normal(), plane.normal) < -cosine
    }

    /// Whether a face opposite has a corner within this one, or just behind it as on a curved interface.
    fn is_touched(&self, tree: &ProbeTree) -> bool {
        let (elements, cell) = (
            self.elements,
            self.elements.sides().side(self.side).cell as usize,
        );
        let others = elements.sides_of(cell).filter(|&side| side != self.side);
        let others: Vec<_> = others.map(|side| Plane::new(elements, side)).collect();
        let (plane, reach, round_off) = (
            Plane::new(elements, self.side),
            self.reach(),
            self.whole.round_off(),
        );
        let deepest = 0.5
            * self
                .cell_corners()
                .map(|corner| plane.height(corner))
                .fold(0.0, min);
        let widest_gap = min(
            GAP_IN_MESH * self.whole.diagonal(),
            GAP_IN_FACE * self.size(),
        );

        let may_hold = |branch: &Branch| {
            let lowest = |plane: &Plane| plane.height(branch.positions.rearmost(plane.normal));
            dot(branch.normals.rearmost(plane.normal), plane.normal) < -TOUCHING
                && branch.positions.meets(&reach)
                && lowest(&plane) <= widest_gap + round_off
                && plane.height(branch.positions.rearmost(scale(-1.0, plane.normal))) >= deepest
                && others.iter().all(|other| lowest(other) < 0.0)
        };
        tree.any(may_hold, |probe| {
            let (position, inset) = (probe.position(), length(probe.offset.map(f64::from)));
            let gap = min(widest_gap, GAP_IN_FACE * inset / INSET) + round_off;
            // The margin covers the offset's single precision.
            let is_behind =
                |other: &Plane| other.height(position) < -(other.warp + 1e-4 * inset + round_off);
            self.is_opposed_by(probe, &plane, TOUCHING)
                && (deepest..=gap - plane.warp).contains(&plane.height(position))
                && others.iter().all(is_behind)
                && reach.meets(&Bounds::new([position]))
                && self
                    .corners()
                    .all(|corner| distance(corner, probe.corner) > inset)
        })
    }

    /// Whether each corner is also one of a face opposite. Nodes that hang between them may then be
    /// off this face, as they are on a curved or warped interface.
    fn is_spanned(&self, tree: &ProbeTree) -> bool {
        let (elements, plane) = (self.elements, Plane::new(self.elements, self.side));
        let nodes = elements.face_nodes(self.side);
        let mut corners: Vec<_> = nodes
            .map(|node| tree.at_node(elements.global_nodes[node]))
            .collect();
        // Then the many faces of a fan never look through those at its hub.
        corners.sort_unstable_by_key(ExactSizeIterator::len);
        corners.into_iter().all(|mut probes| {
            probes.any(|probe| {
                self.is_opposed_by(probe, &plane, SPANNING)
                    && self.surrounds(probe.position(), &plane)
                    && self.reach().meets(&Bounds::new([probe.position()]))
            })
        })
    }

    /// Whether a point is within the face's outline, as seen along the normal.
    fn surrounds(&self, point: Vector, plane: &Plane) -> bool {
        let mut edges = self.corners().zip(self.corners().cycle().skip(1));
        edges.all(|(from, to)| {
            let along = subtract(to, from);
            let inward = if self.elements.dimension == 2 {
                along
            } else {
                cross(plane.normal, along)
            };
            dot(subtract(point, from), inward) > 0.0
        })
    }
}
