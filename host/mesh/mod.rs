//! Meshes: read or generated, checked, and connected.

mod assemble;
mod buckets;
mod build;
mod connect;
mod distance;
mod elements;
mod face_key;
mod face_lists;
mod file;
mod fingerprint;
mod generate;
mod halo;
mod locate;
mod motion;
mod parcel;
mod partition;
mod periodic;
mod points;
mod report;
#[cfg(test)]
mod tests;
mod together;

use std::path::Path;

use eider_core::geometry::{Cell, CellGeometry, FaceGeometry};
use eider_core::math::Vector;

use crate::case::{MeshSettings, MeshSource, Partitioner, Periodic};
use crate::error::Result;
use crate::ranks::World;
use face_lists::FaceLists;

pub use distance::distances_to;
pub use locate::find_cells;
pub use points::{AXES, Bounds, describe, number};
pub use report::Report;
pub use together::ordered;

/// The name of the boundary that holds the open faces in no other.
pub const UNTAGGED: &str = "untagged";

/// How a mesh is shared among ranks.
#[derive(Clone, Copy)]
pub struct Spread<'a> {
    pub world: &'a World,
    pub partitioner: Partitioner,
    /// A number of cells, given the dimension. Around each reconstructed cell, a rank holds whole
    /// layers of vertex neighbours until they have more cells than this, or the mesh has no more.
    pub reach: &'a dyn Fn(usize) -> usize,
}

/// Collective: reads or generates this rank's part of the mesh of a case.
pub fn load_part(settings: &MeshSettings, spread: Spread) -> Result<Mesh> {
    let part = || match &settings.source {
        MeshSource::File { path, scale } => read_part(path, *scale, &settings.periodic, spread),
        MeshSource::Box(lattice) => {
            let elements = generate::generate(spread.world, lattice)?;
            let pairs = generate::name_periodic_sides(lattice, &settings.periodic);
            build::check(elements, Vec::new(), spread)?.finish(&pairs)
        }
    };
    spread
        .world
        .agree(part().map_err(|error| error.at(&settings.place)))
}

/// Reads or generates the whole mesh of a case.
pub fn load(settings: &MeshSettings) -> Result<Mesh> {
    alone(|spread| load_part(settings, spread))
}

/// Reads a Gmsh or SU2 file.
pub fn read(path: &Path) -> Result<Mesh> {
    alone(|spread| read_part(path, 1.0, &[], spread))
}

fn read_part(path: &Path, scale: f64, pairs: &[Periodic], spread: Spread) -> Result<Mesh> {
    let (mut elements, groups) = file::read(spread.world, path)?;
    for coordinate in elements.nodes.as_flattened_mut() {
        *coordinate *= scale;
    }
    let checked = build::check(elements, groups, spread);
    checked
        .map_err(|error| error.at(path.display()))?
        .finish(pairs)
}

fn alone(load: impl FnOnce(Spread) -> Result<Mesh>) -> Result<Mesh> {
    let spread = Spread {
        world: &World::alone(),
        partitioner: Partitioner::MultiJagged,
        reach: &|_| 0,
    };
    load(spread)
}

/// One rank's part of a connected, checked mesh: its own cells first, then its halo.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    pub dimension: usize,
    /// Corner nodes that some cell uses. Coordinates beyond the dimension are zero.
    pub nodes: Vec<Vector>,
    /// Each node's number in the whole mesh, which has no gaps.
    pub global_nodes: Vec<u64>,
    pub total_nodes: u64,
    /// The nodes before this have all their cells and periodic copies here.
    pub whole_nodes: usize,
    /// For each node, the next of its periodic copies in a ring, or the node itself.
    pub next_twin: Vec<u32>,
    pub cells: Vec<Cell>,
    /// Each cell's place in the mesh file, or in the box with x fastest, counted from 0.
    /// It ascends over the owned cells.
    pub global_ids: Vec<u64>,
    pub total_cells: u64,
    /// How many of the cells this rank advances.
    pub owned: usize,
    /// The owned cells and those right after them, whose face states this rank needs too: the
    /// cells across its faces, and those at the nodes of its open faces.
    pub reconstructed: usize,
    /// The rank that advances each cell after the owned ones.
    pub owners: Vec<u32>,
    pub volumes: Vec<f64>,
    pub centroids: Vec<Vector>,
    pub faces: Vec<Face>,
    pub cell_faces: FaceLists,
    /// Groups of open faces, sorted by name. Faces in no group are in `untagged`. A face may be
    /// in several groups. Faces joined periodically are in none.
    pub boundaries: Vec<Boundary>,
}

/// A face as one of its cells sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Side {
    pub cell: u32,
    /// The face's number in the cell's shape.
    pub face: u8,
}

/// Of two sides, `left` has the lower (global id, face number). A periodic face has both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Face {
    pub left: Side,
    pub right: Option<Side>,
}

impl Face {
    pub fn sides(self) -> impl Iterator<Item = Side> {
        [self.left].into_iter().chain(self.right)
    }
}

#[derive(Clone, Debug)]
pub struct Boundary {
    pub name: String,
    pub faces: Vec<u32>,
}

impl Mesh {
    pub fn cell_geometry(&self, cell: usize) -> CellGeometry {
        CellGeometry::new(&self.cells[cell], |node| self.nodes[node as usize])
    }

    /// The face where this side's cell has it, with its area vector pointing out of that cell.
    #[inline(always)]
    pub fn face_geometry(&self, side: Side) -> FaceGeometry {
        let cell = &self.cells[side.cell as usize];
        FaceGeometry::new(cell, side.face.into(), |node| self.nodes[node as usize])
    }

    pub fn face_nodes(&self, side: Side) -> impl Iterator<Item = u32> + Clone {
        let cell = &self.cells[side.cell as usize];
        let corners = cell.shape.faces()[usize::from(side.face)];
        corners.iter().map(|&corner| cell.nodes[corner as usize])
    }

    pub fn faces_of(&self, cell: usize) -> impl Iterator<Item = u32> {
        self.cell_faces
            .of(cell)
            .iter()
            .copied()
            .filter(|&face| face != u32::MAX)
    }

    /// A node and its periodic copies.
    pub fn twins(&self, node: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(node), move |&twin| {
            Some(self.next_twin[twin as usize]).filter(|&next| next != node)
        })
    }

    /// A position, for messages.
    pub fn describe(&self, position: Vector) -> String {
        points::describe(&position[..self.dimension])
    }

    /// A cell by its place in the output and in space, for messages.
    pub fn describe_cell(&self, cell: usize) -> String {
        format!(
            "cell {} at {}",
            self.global_ids[cell],
            self.describe(self.centroids[cell])
        )
    }

    #[cfg(test)]
    pub fn boundary(&self, name: &str) -> Option<&Boundary> {
        self.boundaries.iter().find(|group| group.name == name)
    }
}
