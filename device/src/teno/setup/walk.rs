//! One lane's breadth-first walk from a cell, by layers of vertex neighbours.
//!
//! At a node with a periodic twin or on a flat boundary it steps into an image of the mesh, so it
//! sees what it would in an endless one.

use bytemuck::{Pod, Zeroable};

use super::room::SearchRoom;
use super::topology::{NodePlane, Topology};
use super::visited::Visited;
use crate::math::{
    IDENTITY, Matrix, Vector, add, add_outer, add_scaled, apply, dot, reflect, subtract,
};
use crate::parallel::{View, rolled};

/// Directions, and places in units of the cell, closer than this are the same.
const SAME: f64 = 1e-5;

/// A cell or node in one image of the mesh. Image 0 is the mesh itself.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Candidate {
    pub index: u32,
    pub image: u32,
}

/// A shifted or mirrored copy of the mesh.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Image {
    /// Where the searching cell's centroid lies in this copy, in that cell's frame.
    shift: Vector,
    rotation: Matrix,
    /// The frame times the rotation.
    linear: Matrix,
    /// The image that this one was reached from, and the mirror between them.
    pub parent: u32,
    pub mirror: u32,
}

impl Image {
    /// Where this copy puts a point, given relative to the searching cell's centroid.
    #[inline(always)]
    pub fn place(&self, offset: Vector) -> Vector {
        add(apply(&self.linear, offset), self.shift)
    }
}

/// What a walk leaves in scratch memory.
#[derive(Clone, Copy)]
pub(super) struct Trail {
    pub visited: Visited,
    nodes: View<Candidate>,
    pub candidates: View<Candidate>,
    pub images: View<Image>,
}

impl Trail {
    pub fn scratch_words(room: SearchRoom) -> usize {
        let images = room.images * size_of::<Image>() / size_of::<f64>();
        Visited::scratch_words(room.nodes + room.candidates) + room.nodes + room.candidates + images
    }

    #[inline(always)]
    pub fn new(scratch: &mut View<f64>, room: SearchRoom) -> Self {
        Self {
            visited: Visited::new(scratch, room.nodes + room.candidates),
            nodes: scratch.take(room.nodes),
            candidates: scratch.take(room.candidates),
            images: scratch.take(room.images),
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Found {
    /// The sum of `n transpose(n)` over the normals of the bends that were met.
    pub bends: Matrix,
    pub candidates: u32,
    pub images: u32,
    pub layers: u32,
    /// Whether something was left out for want of room.
    pub is_cut_short: u32,
}

pub(super) struct Walk<'a> {
    trail: Trail,
    topology: &'a Topology,
    origin: Vector,
    is_for_gradient: bool,
    /// As [`Found::bends`], from an earlier walk.
    known_bends: Matrix,
    bends: Matrix,
    nodes: usize,
    candidates: usize,
    images: usize,
    is_cut_short: bool,
}

impl<'a> Walk<'a> {
    /// The trail's set must be empty.
    #[inline(always)]
    pub fn new(
        trail: Trail,
        topology: &'a Topology,
        cell: u32,
        is_for_gradient: bool,
        known_bends: Matrix,
    ) -> Self {
        let mesh_itself = Image {
            shift: [0.0; 3],
            rotation: IDENTITY,
            linear: topology.frames.get(cell as usize).matrix,
            parent: 0,
            mirror: NodePlane::NO_MIRROR,
        };
        trail.images.set(0, mesh_itself);
        let mut walk = Self {
            trail,
            topology,
            origin: topology.centroids.get(cell as usize),
            is_for_gradient,
            known_bends,
            bends: [[0.0; 3]; 3],
            nodes: 0,
            candidates: 0,
            images: 1,
            is_cut_short: false,
        };
        walk.add_cell(cell, 0);
        walk
    }

    /// Adds layers until there are more than `size` cells, or no more to add.
    #[inline(always)]
    pub fn grow(mut self, size: usize) -> Found {
        let (mut cells_done, mut nodes_done, mut layers) = (0, 0, 0);
        while self.candidates <= size && cells_done < self.candidates {
            for candidate in cells_done..self.candidates {
                let Candidate { index, image } = self.trail.candidates.get(candidate);
                let cell = self.topology.cells.get(index as usize);
                for corner in 0..rolled(cell.shape.corner_count()) {
                    self.add_node(cell.nodes[corner % cell.nodes.len()], image);
                }
            }
            cells_done = self.candidates;
            while nodes_done < self.nodes {
                self.visit(self.trail.nodes.get(nodes_done));
                nodes_done += 1;
            }
            layers += 1;
        }
        Found {
            bends: self.bends,
            candidates: self.candidates as u32,
            images: self.images as u32,
            layers,
            is_cut_short: self.is_cut_short.into(),
        }
    }

    #[inline(always)]
    fn add_cell(&mut self, index: u32, image: u32) {
        let value = 1 << 62 | u64::from(image) << 32 | u64::from(index);
        if self.candidates == self.trail.candidates.len() {
            self.is_cut_short = true;
        } else if self.trail.visited.insert(value) {
            self.trail
                .candidates
                .set(self.candidates, Candidate { index, image });
            self.candidates += 1;
        }
    }

    #[inline(always)]
    fn add_node(&mut self, index: u32, image: u32) {
        let value = 1 << 63 | u64::from(image) << 32 | u64::from(index);
        if self.nodes == self.trail.nodes.len() {
            self.is_cut_short = true;
        } else if self.trail.visited.insert(value) {
            self.trail.nodes.set(self.nodes, Candidate { index, image });
            self.nodes += 1;
        }
    }

    #[inline(always)]
    fn visit(
        &mut self,
        Candidate {
            index: node,
            image: parent,
        }: Candidate,
    ) {
        let topology = self.topology;
        for cell in topology.node_cells.of(node) {
            self.add_cell(cell, parent);
        }
        let position = || topology.nodes.get(node as usize);
        let twin = topology.next_twin.get(node as usize);
        if twin != node {
            let image = self.trail.images.get(parent as usize);
            let shift = image.place(subtract(position(), topology.nodes.get(twin as usize)));
            self.add_node_in(
                twin,
                Image {
                    shift,
                    parent,
                    mirror: NodePlane::NO_MIRROR,
                    ..image
                },
            );
        }
        for NodePlane {
            normal,
            mirror,
            is_transparent,
        } in topology.node_planes.of(node)
        {
            if is_transparent && self.is_for_gradient {
                continue;
            }
            if mirror == NodePlane::NO_MIRROR {
                self.bends = add_outer(self.bends, 1.0, normal);
                continue;
            }
            let image = self.trail.images.get(parent as usize);
            // Mirrors that are neither parallel nor at right angles would make images without end.
            let commutes = dot(apply(&image.rotation, normal), normal).abs() > 1.0 - SAME;
            if commutes && dot(apply(&self.known_bends, normal), normal) < SAME {
                let distance = dot(subtract(position(), self.origin), normal);
                let mirrored = Image {
                    shift: add_scaled(image.shift, 2.0 * distance, apply(&image.linear, normal)),
                    rotation: reflect_rows(image.rotation, normal),
                    linear: reflect_rows(image.linear, normal),
                    parent,
                    mirror,
                };
                self.add_node_in(node, mirrored);
            }
        }
    }

    /// Adds a node in an image that the walk may or may not have reached before.
    #[inline(always)]
    fn add_node_in(&mut self, node: u32, image: Image) {
        let is_near = |a: Vector, b: Vector| (0..3).all(|axis| (a[axis] - b[axis]).abs() < SAME);
        let mut index = 0;
        while index < self.images {
            let known = self.trail.images.get(index);
            if is_near(known.shift, image.shift)
                && (0..3).all(|row| is_near(known.rotation[row], image.rotation[row]))
            {
                break;
            }
            index += 1;
        }
        if index == self.trail.images.len() {
            self.is_cut_short = true;
            return;
        }
        if index == self.images {
            self.trail.images.set(index, image);
            self.images += 1;
        }
        self.add_node(node, index as u32);
    }
}

#[inline(always)]
fn reflect_rows(matrix: Matrix, normal: Vector) -> Matrix {
    [
        reflect(matrix[0], normal),
        reflect(matrix[1], normal),
        reflect(matrix[2], normal),
    ]
}
