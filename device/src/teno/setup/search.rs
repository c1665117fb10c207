//! Finds the cells around a cell, periodic and mirror images among them, and ranks them.
//!
//! The search grows by layers of vertex neighbours. At a node with a periodic twin or on a flat
//! boundary it steps into an image of the mesh, so it sees what it would in an endless one.

use bytemuck::{Pod, Zeroable};

use super::visited::Visited;
use super::{GRADIENT_ORDER, MAX_POOL, Request};
use crate::geometry::Cell;
use crate::math::{
    IDENTITY, Matrix, Vector, add, add_outer, add_scaled, apply, dot, max, min, reflect, subtract,
};
use crate::parallel::{Team, View};

/// A search that would pass these limits stops growing, and the fit judges what it has.
const MAX_CANDIDATES: usize = 2048;
const MAX_NODES: usize = Visited::CAPACITY - MAX_CANDIDATES;
const MAX_IMAGES: usize = 1024;
/// Directions, and places in units of the cell, closer than this are the same.
const SAME: f64 = 1e-5;

/// A list for each index.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Lists<T> {
    pub starts: View<u32>,
    pub items: View<T>,
}

impl<T: Copy> Lists<T> {
    #[inline(always)]
    fn of(self, index: u32) -> impl Iterator<Item = T> {
        let [start, end] = self.starts.get_many(index as usize);
        (start..end).map(move |item| self.items.get(item as usize))
    }
}

/// A plane of the boundary through a node.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct NodePlane {
    /// The unit normal, out of the mesh.
    pub normal: Vector,
    /// The caller's name for a mirror with this normal, or [`Self::NO_MIRROR`].
    pub mirror: u32,
    /// Whether waves leave through it. A gradient is then fitted to the real cells alone, because
    /// an image would halve it, and the central flux would turn that error into a reflection.
    pub is_transparent: bool,
}

impl NodePlane {
    /// Marks a plane where the boundary curves, kinks or juts into the fluid.
    pub const NO_MIRROR: u32 = u32::MAX;
}

/// The mesh as a search needs it. Every list is in an order that no partition changes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Topology {
    pub dimension: usize,
    pub nodes: View<Vector>,
    pub next_twin: View<u32>,
    pub cells: View<Cell>,
    pub centroids: View<Vector>,
    pub node_cells: Lists<u32>,
    pub node_planes: Lists<NodePlane>,
}

/// A cell or node in one image of the mesh. Image 0 is the mesh itself.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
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
    parent: u32,
    mirror: u32,
}

impl Image {
    /// Where this copy puts a point, given relative to the searching cell's centroid.
    #[inline(always)]
    pub fn place(&self, offset: Vector) -> Vector {
        add(apply(&self.linear, offset), self.shift)
    }
}

/// What a search found, which all lanes can read after it.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Found {
    candidates: u32,
    /// The pool, counting the cell itself.
    pub pool: u32,
    /// Whether the mesh has no more cells to give.
    pub exhausted: u32,
    pub near_bend: u32,
}

pub struct Search {
    visited: Visited,
    nodes: View<Candidate>,
    candidates: View<Candidate>,
    pub(super) images: View<Image>,
    sort_keys: View<u64>,
    /// The nearest candidates in order, the cell itself first.
    ranked: View<u16>,
    pub(super) found: View<Found>,
}

const DISTANCE_AT: usize = 39;

impl Search {
    pub const SCRATCH_WORDS: usize = Visited::SCRATCH_WORDS
        + MAX_NODES
        + 3 * MAX_CANDIDATES
        + (MAX_IMAGES * size_of::<Image>() + size_of::<Found>()) / size_of::<f64>();

    /// The scratch must start as zeros.
    pub fn new(scratch: &mut View<f64>) -> Self {
        Self {
            visited: Visited::new(scratch),
            nodes: scratch.take(MAX_NODES),
            candidates: scratch.take(MAX_CANDIDATES),
            images: scratch.take(MAX_IMAGES),
            sort_keys: scratch.take(MAX_CANDIDATES),
            ranked: scratch.take(MAX_CANDIDATES),
            found: scratch.take(1),
        }
    }

    /// An entry of the pool. Entry 0 is the searching cell.
    #[inline(always)]
    pub fn entry(&self, entry: usize) -> Candidate {
        self.candidates.get(self.ranked.get(entry).into())
    }

    /// Equal for entries at the same distance.
    #[inline(always)]
    pub(super) fn shell(&self, entry: usize) -> u64 {
        self.sort_keys.get(self.ranked.get(entry).into()) >> DISTANCE_AT
    }

    /// The mirrors that take a cell to its copy in an image, in the order that they act.
    pub fn mirrors(&self, mut image: u32) -> impl Iterator<Item = u32> {
        let steps = core::iter::from_fn(move || {
            let step = (image != 0).then(|| self.images.get(image as usize))?;
            image = step.parent;
            Some(step.mirror)
        });
        steps.filter(|&mirror| mirror != NodePlane::NO_MIRROR)
    }

    #[inline(always)]
    pub(super) fn run(&self, team: Team, topology: &Topology, request: &Request) {
        let (least, size) = request.pool_sizes(topology.dimension);
        if team.leads() {
            self.found.set(0, self.grow(topology, request, least));
        }
        team.barrier();
        let count = self.found.get(0).candidates as usize;
        let origin = topology.centroids.get(request.cell as usize);
        for index in team.tasks(count) {
            let Candidate { index: cell, image } = self.candidates.get(index);
            let offset = subtract(topology.centroids.get(cell as usize), origin);
            let key = if index == 0 {
                0
            } else {
                sort_key(self.images.get(image as usize).place(offset))
            };
            self.sort_keys.set(index, key);
        }
        team.barrier();
        for index in team.tasks(count) {
            let (key, mut rank) = (self.sort_keys.get(index), 0);
            for other in 0..count {
                rank += usize::from(self.sort_keys.get(other) < key + u64::from(other < index));
            }
            self.ranked.set(rank, index as u16);
        }
        team.barrier();
        if team.leads() {
            let limit = count.min(MAX_POOL);
            let mut pool = limit.min(size + 1);
            while pool < limit && self.shell(pool) == self.shell(pool - 1) {
                pool += 1;
            }
            self.found.set(
                0,
                Found {
                    pool: pool as u32,
                    ..self.found.get(0)
                },
            );
        }
        team.barrier();
    }

    /// A mirror is sound only if it is at right angles to every bend nearby. So a walk that meets
    /// bends is made again, knowing of them.
    #[inline(always)]
    fn grow(&self, topology: &Topology, request: &Request, size: usize) -> Found {
        const NO_BENDS: Matrix = [[0.0; 3]; 3];
        let mut known_bends = NO_BENDS;
        loop {
            let mut walk = Walk::new(self, topology, request, known_bends);
            let exhausted = walk.grow(size);
            if walk.bends == NO_BENDS || known_bends != NO_BENDS {
                return Found {
                    candidates: walk.candidates as u32,
                    pool: 0,
                    exhausted: exhausted.into(),
                    near_bend: (known_bends != NO_BENDS).into(),
                };
            }
            known_bends = walk.bends;
        }
    }
}

/// Orders by distance and then by z, y and x, all coarse enough that round-off cannot reorder.
#[inline(always)]
fn sort_key(position: Vector) -> u64 {
    let mut key = (u64::from((dot(position, position) as f32).to_bits()) + 64) >> 7;
    for axis in (0..3).rev() {
        key =
            key << (DISTANCE_AT / 3) | min(max(position[axis] * 64.0 + 4096.5, 0.0), 8191.0) as u64;
    }
    key
}

/// One lane's breadth-first walk.
struct Walk<'a> {
    search: &'a Search,
    topology: &'a Topology,
    origin: Vector,
    is_for_gradient: bool,
    /// Sums of `n transpose(n)` over the normals of bends: those known before, and those met.
    known_bends: Matrix,
    bends: Matrix,
    nodes: usize,
    candidates: usize,
    images: usize,
}

impl<'a> Walk<'a> {
    #[inline(always)]
    fn new(
        search: &'a Search,
        topology: &'a Topology,
        request: &Request,
        known_bends: Matrix,
    ) -> Self {
        search.visited.clear();
        let (linear, mirror) = (request.frame.matrix, NodePlane::NO_MIRROR);
        search.images.set(
            0,
            Image {
                shift: [0.0; 3],
                rotation: IDENTITY,
                linear,
                parent: 0,
                mirror,
            },
        );
        let origin = topology.centroids.get(request.cell as usize);
        let mut walk = Self {
            search,
            topology,
            origin,
            is_for_gradient: request.order == GRADIENT_ORDER,
            known_bends,
            bends: [[0.0; 3]; 3],
            nodes: 0,
            candidates: 0,
            images: 1,
        };
        walk.add_cell(request.cell, 0);
        walk
    }

    /// Adds layers until there are more than `size` cells. Says whether they ran out first.
    #[inline(always)]
    fn grow(&mut self, size: usize) -> bool {
        let (mut cells_done, mut nodes_done) = (0, 0);
        while self.candidates <= size && cells_done < self.candidates {
            for candidate in cells_done..self.candidates {
                let Candidate { index, image } = self.search.candidates.get(candidate);
                for &node in self.topology.cells.get(index as usize).corners() {
                    self.add_node(node, image);
                }
            }
            cells_done = self.candidates;
            while nodes_done < self.nodes {
                self.visit(self.search.nodes.get(nodes_done));
                nodes_done += 1;
            }
        }
        self.candidates <= size
    }

    #[inline(always)]
    fn add_cell(&mut self, index: u32, image: u32) {
        let value = 1 << 62 | u64::from(image) << 32 | u64::from(index);
        if self.candidates < MAX_CANDIDATES && self.search.visited.insert(value) {
            self.search
                .candidates
                .set(self.candidates, Candidate { index, image });
            self.candidates += 1;
        }
    }

    #[inline(always)]
    fn add_node(&mut self, index: u32, image: u32) {
        let value = 1 << 63 | u64::from(image) << 32 | u64::from(index);
        if self.nodes < MAX_NODES && self.search.visited.insert(value) {
            self.search
                .nodes
                .set(self.nodes, Candidate { index, image });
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
            let image = self.search.images.get(parent as usize);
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
            let image = self.search.images.get(parent as usize);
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
            let known = self.search.images.get(index);
            if is_near(known.shift, image.shift)
                && (0..3).all(|row| is_near(known.rotation[row], image.rotation[row]))
            {
                break;
            }
            index += 1;
        }
        if index == MAX_IMAGES {
            return;
        }
        if index == self.images {
            self.search.images.set(index, image);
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
