//! Which boundaries are flat enough to mirror stencils in, and which face each image lies behind.

use eider_core::math::{Vector, add, dot, length, normalised, subtract};
use eider_tables::{Mirrored, NodePlane};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::adjacency::{NodeCells, NodeLists};
use crate::mesh::{Mesh, Side};

/// Unit normals closer than this belong to one plane.
const SAME_NORMAL: f64 = 1e-6;
/// Planes whose normals are closer than 40 degrees are one curved wall, and not a corner.
const CORNER_COSINE: f64 = 0.766;

/// A cell's image behind one or more boundary faces, which act on its state in order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct MirrorImage {
    pub cell: u32,
    pub faces: Vec<u32>,
}

pub struct Planes {
    pub at_nodes: NodeLists<NodePlane>,
    /// The normal of each mirror that a [`NodePlane`] names.
    pub normals: Vec<Vector>,
}

/// What a search for a face has met. Searches take turns with one, because allocating costs more than they do.
#[derive(Default)]
pub struct Met {
    cells: FxHashSet<u32>,
    nodes: FxHashSet<u32>,
    layers: Vec<u32>,
}

#[derive(Clone, Copy)]
struct OpenFace {
    normal: Vector,
    centre: Vector,
}

impl OpenFace {
    fn new(mesh: &Mesh, side: Side) -> Self {
        let geometry = mesh.face_geometry(side);
        Self {
            normal: normalised(geometry.area).0,
            centre: geometry.centre,
        }
    }

    fn faces_like(&self, normal: Vector) -> bool {
        length(subtract(self.normal, normal)) < SAME_NORMAL
    }

    /// Whether a face that shares a node with this one leaves it fit to be a mirror.
    fn allows(&self, other: &Self) -> bool {
        let (to_other, _) = normalised(subtract(other.centre, self.centre));
        let is_corner = dot(self.normal, other.normal) < CORNER_COSINE
            && dot(to_other, self.normal) < -SAME_NORMAL;
        self.faces_like(other.normal) || is_corner
    }
}

/// Equal for the normals of one mirror.
pub fn rounded(normal: Vector) -> [i64; 3] {
    normal.map(|component| (16.0 * component / SAME_NORMAL).round() as i64)
}

impl Planes {
    /// Mirrors with the given normals keep their names.
    pub fn new(mesh: &Mesh, mirrored: &dyn Fn(u32) -> Mirrored, mut normals: Vec<Vector>) -> Self {
        let mut sides: Vec<_> = mesh
            .faces
            .par_iter()
            .filter(|face| face.right.is_none())
            .map(|face| face.left)
            .collect();
        sides.sort_by_key(|side| (mesh.global_ids[side.cell as usize], side.face));
        let corners = |&side: &Side| {
            let face = OpenFace::new(mesh, side);
            let mirrored = mirrored(mesh.cell_faces.of(side.cell as usize)[usize::from(side.face)]);
            mesh.face_nodes(side)
                .map(move |node| (node, (face, mirrored)))
        };
        let boundary_faces =
            NodeLists::from_pairs(mesh.nodes.len(), sides.iter().flat_map(corners));

        let mut names: FxHashMap<_, _> = normals.iter().copied().map(rounded).zip(0..).collect();
        let mut planes = Vec::new();
        for node in 0..mesh.nodes.len() as u32 {
            let faces = boundary_faces.of(node);
            for (index, &(face, mirrored)) in faces.iter().enumerate() {
                if faces[..index]
                    .iter()
                    .any(|(earlier, _)| earlier.faces_like(face.normal))
                {
                    continue;
                }
                let mut mirror = NodePlane::NO_MIRROR;
                // A boundary may bend just where it crosses a periodic side.
                let allows_those_at = |twin: u32| {
                    let shift = subtract(mesh.nodes[node as usize], mesh.nodes[twin as usize]);
                    boundary_faces.of(twin).iter().all(|&(other, _)| {
                        face.allows(&OpenFace {
                            centre: add(other.centre, shift),
                            ..other
                        })
                    })
                };
                if mirrored != Mirrored::Nothing && mesh.twins(node).all(allows_those_at) {
                    mirror = *names.entry(rounded(face.normal)).or_insert_with(|| {
                        normals.push(face.normal);
                        normals.len() as u32 - 1
                    });
                }
                planes.push((
                    node,
                    NodePlane {
                        normal: face.normal,
                        mirror,
                        mirrored,
                    },
                ));
            }
        }
        Self {
            at_nodes: NodeLists::from_pairs(mesh.nodes.len(), planes.into_iter()),
            normals,
        }
    }

    /// The face of a mirror that is nearest to a cell, among those fewest layers away.
    /// There is none if the search for it runs into the edge of the halo.
    pub fn nearest_face(
        &self,
        mesh: &Mesh,
        node_cells: &NodeCells,
        cell: u32,
        mirror: u32,
        met: &mut Met,
    ) -> Option<u32> {
        let (normal, centroid) = (self.normals[mirror as usize], mesh.centroids[cell as usize]);
        met.cells.clear();
        met.nodes.clear();
        met.layers.clear();
        met.cells.insert(cell);
        met.layers.push(cell);
        let mut layer = 0..1;
        loop {
            let is_on_plane = |node: &u32| !self.at_nodes.of(*node).is_empty();
            let is_at_boundary = |cell: &usize| mesh.cells.corners(*cell).iter().any(is_on_plane);
            let cells = met.layers[layer.clone()].iter().map(|&cell| cell as usize);
            let faces = cells
                .filter(is_at_boundary)
                .flat_map(|cell| mesh.faces_of(cell));
            let candidates = faces.filter_map(|index| {
                let face = mesh.faces[index as usize];
                let open = face
                    .right
                    .is_none()
                    .then(|| OpenFace::new(mesh, face.left))?;
                open.faces_like(normal)
                    .then(|| (length(subtract(open.centre, centroid)), index))
            });
            if let Some((_, face)) = candidates.min_by(|first, second| first.0.total_cmp(&second.0))
            {
                return Some(face);
            }
            for place in layer.clone() {
                let corners = mesh.cells.corners(met.layers[place] as usize);
                for node in corners
                    .iter()
                    .flat_map(|&node| mesh.twins(node))
                    .filter(|&node| met.nodes.insert(node))
                {
                    if node as usize >= mesh.whole_nodes {
                        return None;
                    }
                    met.layers.extend(
                        node_cells
                            .of(node)
                            .iter()
                            .filter(|&&cell| met.cells.insert(cell)),
                    );
                }
            }
            layer = layer.end..met.layers.len();
            assert!(
                !layer.is_empty(),
                "a search reached this mirror from the cell's side"
            );
        }
    }
}
