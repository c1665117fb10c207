//! The faces of the whole boundary that bear thin, bent layers, and which of them lies under an edge, a face or a cell.

use arrayvec::ArrayVec;
use bytemuck::{Pod, Zeroable};
use eider_core::math::{Vector, dot, length, normalised, subtract};
use eider_tables::Level;
use rstar::RTree;
use rstar::primitives::GeomWithData;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::detail_of;
use crate::error::Result;
use crate::mesh::column::{Floor, warp};
use crate::mesh::elements::{Elements, Mark};
use crate::mesh::patch::edge_count;
use crate::mesh::points::{Bounds, distance};
use crate::mesh::polytope::{Prism, doubled_area};
use crate::mesh::together::everyones;
use crate::mesh::{CellView, Detail, Patch};
use crate::ranks::World;

/// A wall's layers follow it if its sagitta is over this share of the first one's thickness.
const LEAST_SAGITTA: f64 = 0.1;
/// They do so up to this many sagittas, which holds the stencil of the first if they grow by up to 1.4.
const REACH: f64 = 256.0;
/// That stencil also spans this many faces on each side.
const RINGS: usize = 6;
/// A cell is of a layer if its other corners are within this share of its face's width from those of the face.
const MOST_THICKNESS: f64 = 0.3;
/// How far a corner may be from over its foot, in its floor's coordinates.
const MOST_MISFIT: f64 = 0.35;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct OpenFloor {
    global_side: u64,
    nodes: [u64; 4],
    pub floor: Floor,
    /// The height up to which layers follow it.
    reach: f64,
}

impl OpenFloor {
    fn new(elements: &Elements, side: u32, detail: Option<&Detail>) -> Self {
        let (place, nodes) = (elements.sides().side(side), &elements.nodes);
        let cell = elements.cells.view(place.cell as usize);
        let cell = detail.map_or(cell, |detail| cell.with(detail));
        let (patch, corners) = (
            Patch::new(cell, place.face.into(), nodes),
            Vec::from_iter(elements.face_nodes(side).map(|node| nodes[node])),
        );
        let mut this = Self {
            global_side: elements.global_side(side),
            floor: Floor::new(&corners, &patch),
            ..Self::zeroed()
        };
        for (number, node) in this.nodes.iter_mut().zip(elements.face_nodes(side)) {
            *number = elements.global_nodes[node];
        }
        this.reach = reach(cell, place.face.into(), &patch, nodes);
        this
    }

    pub fn nodes(&self) -> &[u64] {
        &self.nodes[..self.floor.corners().len()]
    }

    /// By their nodes' global numbers, from the lower to the higher.
    fn edges(&self) -> impl Iterator<Item = [u64; 2]> {
        let nodes = self.nodes();
        (0..edge_count(nodes.len())).map(|edge| {
            let (from, to) = (nodes[edge], nodes[(edge + 1) % nodes.len()]);
            [from.min(to), from.max(to)]
        })
    }
}

/// That of the layers on an open face of a cell. A polygon's facets have layers even if they are straight, as it is warped.
fn reach(cell: CellView, face: usize, patch: &Patch, nodes: &[Vector]) -> f64 {
    let (whole, is_polytope) = (cell.whole_corners(face), cell.shape.is_polytope());
    let is_end = |prism: Prism| prism.ends.contains(&cell.whole_face(face));
    let may_bear_layers = match is_polytope {
        true => Prism::new(cell, nodes).is_some_and(is_end),
        false => patch.is_curved,
    };
    if !may_bear_layers {
        return 0.0;
    }
    let corners =
        Vec::from_iter((whole.iter()).map(|&at| nodes[cell.corners[usize::from(at)] as usize]));
    let rise = |&node: &u32| {
        let distances = corners.iter().map(|&at| distance(at, nodes[node as usize]));
        distances.fold(f64::INFINITY, f64::min)
    };
    let thickness = cell.corners.iter().map(rise).fold(0.0, f64::max);
    let mut sagitta = patch.sagitta();
    if is_polytope {
        sagitta += warp(
            corners.iter().copied(),
            normalised(doubled_area(&corners)).0,
        );
    }
    let is_thin = thickness < MOST_THICKNESS * Bounds::new(corners).diagonal();
    match is_thin && sagitta > LEAST_SAGITTA * thickness {
        true => REACH * sagitta,
        false => 0.0,
    }
}

/// The node of a wall that another stands over.
#[derive(Clone, Copy)]
pub(super) struct Foot {
    pub node: u64,
    pub distance: f64,
}

/// A floor, and its corner under each of some points.
pub(super) struct Stand<'a> {
    pub face: &'a OpenFloor,
    pub feet: ArrayVec<u8, 8>,
}

pub(super) struct Floors {
    /// Every open face, in the order of their sides.
    faces: Vec<OpenFloor>,
    normals: Vec<Vector>,
    /// The faces at a node, each with its corner there.
    at_nodes: FxHashMap<u64, SmallVec<[(u32, u8); 4]>>,
    /// The nodes that layers stand on, with their reach.
    feet: RTree<GeomWithData<Vector, (u64, f64)>>,
    /// Of all that is within reach.
    bounds: Bounds,
}

impl Floors {
    /// Collective. There are none unless some wall has such layers. `curved` is in the order of its cells.
    pub fn find(
        world: &World,
        elements: &Elements,
        curved: &[(usize, Detail)],
    ) -> Result<Option<Self>> {
        let floor = |marks: &[Mark]| {
            let cell = elements.sides().side(marks[0].side).cell as usize;
            let detail = detail_of(curved, cell);
            (marks[0].is_open()).then(|| OpenFloor::new(elements, marks[0].side, detail))
        };
        let own = (elements.marks.chunk_by(|one, other| one.side == other.side)).filter_map(floor);
        if !world.any(own.clone().any(|face| face.reach > 0.0))? {
            return Ok(None);
        }
        let mut faces = everyones(world, own.collect())?;
        faces.sort_unstable_by_key(|face| face.global_side);
        let mut at_nodes = FxHashMap::<_, SmallVec<_>>::default();
        for (index, face) in (0..).zip(&faces) {
            for (corner, &node) in (0..).zip(face.nodes()) {
                at_nodes.entry(node).or_default().push((index, corner));
            }
        }
        let normal = |face: &OpenFloor| normalised(face.floor.patch().straight.area).0;
        let mut floors = Self {
            normals: faces.iter().map(normal).collect(),
            faces,
            at_nodes,
            feet: RTree::new(),
            bounds: Bounds::new([]),
        };
        (0..RINGS).for_each(|_| floors.spread_reach());
        floors.plant_feet();
        Ok(Some(floors))
    }

    /// Each face takes the most of those of the same wall that share a node with it.
    fn spread_reach(&mut self) {
        let most = |(face, &normal): (&OpenFloor, &Vector)| {
            let others = face.nodes().iter().flat_map(|node| &self.at_nodes[node]);
            others
                .map(|&(other, _)| other as usize)
                .filter(|&other| Level::are_of_one_wall(dot(normal, self.normals[other])))
                .fold(0.0, |most, other| self.faces[other].reach.max(most))
        };
        let reaches: Vec<_> = self.faces.iter().zip(&self.normals).map(most).collect();
        for (face, reach) in self.faces.iter_mut().zip(reaches) {
            face.reach = reach;
        }
    }

    fn plant_feet(&mut self) {
        let (mut feet, mut most) = (Vec::new(), 0.0_f64);
        for (index, face) in self.faces.iter().enumerate() {
            for (node, &position) in face.nodes().iter().zip(face.floor.corners()) {
                let faces = self.at_nodes[node].iter();
                let reaches = faces.map(|&(face, _)| self.faces[face as usize].reach);
                let reach = reaches.fold(0.0, f64::max);
                if reach > 0.0 && self.at_nodes[node][0].0 as usize == index {
                    feet.push(GeomWithData::new(position, (*node, reach)));
                    most = most.max(reach);
                }
            }
        }
        self.bounds = Bounds::new(feet.iter().map(|foot| *foot.geom())).widened(most);
        self.feet = RTree::bulk_load(feet);
    }

    /// There is none beyond the layers' reach.
    pub fn foot(&self, position: Vector) -> Option<Foot> {
        let is_near = self.bounds.meets(&Bounds::new([position]));
        let nearest = is_near.then(|| self.feet.nearest_neighbor(position))??;
        let ((node, reach), distance) = (nearest.data, distance(position, *nearest.geom()));
        (distance < reach).then_some(Foot { node, distance })
    }

    /// The floor whose corners some points stand over, given the foot of one of them and where that one is.
    pub fn under(&self, points: &[Vector], (foot, anchor): (Foot, Vector)) -> Option<Stand<'_>> {
        let fit = |&(index, corner): &(u32, u8)| {
            let face = &self.faces[index as usize];
            let (corners, patch) = (face.floor.corners(), face.floor.patch());
            let (duals, mut feet, mut worst) = (patch.duals(), ArrayVec::new(), 0.0_f64);
            for &point in points {
                let misfit = |other: usize| {
                    let gap = subtract(
                        subtract(point, anchor),
                        subtract(corners[other], corners[usize::from(corner)]),
                    );
                    (length(duals.map(|dual| dot(dual, gap))), other as u8)
                };
                let (misfit, foot) = (0..corners.len())
                    .map(misfit)
                    .min_by(|one, other| one.0.total_cmp(&other.0))?;
                feet.push(foot);
                worst = worst.max(misfit);
            }
            (face.reach > 0.0 && worst < MOST_MISFIT).then_some((worst, Stand { face, feet }))
        };
        let fits = self.at_nodes[&foot.node].iter().filter_map(fit);
        Some(fits.min_by(|one, other| one.0.total_cmp(&other.0))?.1)
    }

    /// The floor that has these nodes.
    pub fn with_nodes(&self, nodes: &[u64]) -> Option<Stand<'_>> {
        self.at_nodes[&nodes[0]].iter().find_map(|&(face, _)| {
            let face = Some(&self.faces[face as usize]).filter(|face| face.reach > 0.0)?;
            let foot = |node| Some(face.nodes().iter().position(|own| own == node)? as u8);
            let feet = nodes.iter().map(foot).collect::<Option<_>>()?;
            Some(Stand { face, feet })
        })
    }

    pub fn position(&self, node: u64) -> Vector {
        let (face, corner) = self.at_nodes[&node][0];
        self.faces[face as usize].floor.corners()[usize::from(corner)]
    }

    /// Those of the open faces that have an edge.
    pub fn normals_at(&self, edge: [u64; 2]) -> impl Iterator<Item = Vector> {
        let faces = self.at_nodes.get(&edge[0]).into_iter().flatten();
        faces
            .map(|&(face, _)| face as usize)
            .filter(move |&face| self.faces[face].edges().any(|own| own == edge))
            .map(|face| self.normals[face])
    }
}
