//! A breadth-first walk from a cell, by layers of vertex neighbours or rings of face neighbours.
//!
//! At a node with a periodic twin or on a flat boundary it steps into an image of the mesh, so it
//! sees what it would in an endless one. All lanes look for what is new, and one adds it, so its
//! order is that of a walk by one lane.

use bytemuck::{Pod, Zeroable};
use eider_core::math::{
    IDENTITY, Matrix, Vector, add, add_outer, add_scaled, apply, dot, reflect, subtract, trace,
};
use eider_core::parallel::{Team, View, WARP, rolled};

use crate::RUN;
use crate::room::SearchRoom;
use crate::topology::{Mirrored, NodePlane, Topology};
use crate::visited::Visited;

/// Directions, and places in units of the cell, closer than this are the same.
const SAME: f64 = 1e-5;
/// A flat boundary is a mirror only if the bends nearby lie across it, as a body does across its plane
/// of symmetry. This bounds the mean squared cosine between their normals and its own.
const MOST_PARALLEL: f64 = 0.3;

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

    /// Where this copy has a direction point, in space.
    #[inline(always)]
    pub fn turn(&self, direction: Vector) -> Vector {
        apply(&self.rotation, direction)
    }

    #[inline(always)]
    fn is_same(&self, other: &Self) -> bool {
        let mut is_same = true;
        for axis in 0..3 {
            is_same &= (self.shift[axis] - other.shift[axis]).abs() < SAME;
            for row in 0..3 {
                is_same &= (self.rotation[row][axis] - other.rotation[row][axis]).abs() < SAME;
            }
        }
        is_same
    }
}

/// Places in a list of cells or of nodes that the lanes look at together.
const BATCH: usize = WARP;
/// The most of a standard shape.
const USUAL_CORNERS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Cell = 1,
    Node = 2,
    Image = 3,
}

/// The counters that are not the length of a [`Kind`]'s list.
const IS_CUT_SHORT: usize = 0;
const LEAVES_HALO: usize = 4;
const MEETS_OUTLET: usize = 6;
/// They fill whole words.
const COUNTERS: usize = 8;

impl Candidate {
    /// What stands for it in the set of those visited.
    #[inline(always)]
    fn mark(self, kind: Kind) -> u64 {
        (kind as u64) << 62 | u64::from(self.image) << 32 | u64::from(self.index)
    }
}

pub(super) struct Found {
    /// The sum of `n transpose(n)` over the normals of the bends that were met.
    pub bends: Matrix,
    /// Whether waves leave through one of them.
    pub meets_outlet: bool,
    pub candidates: usize,
    pub images: usize,
    pub layers: u32,
    /// Whether something was left out for want of room.
    pub is_cut_short: bool,
    /// Whether it came to a node that has cells beyond this rank's halo.
    pub leaves_halo: bool,
}

/// What holds throughout one walk.
pub(super) struct Start<'a> {
    pub topology: &'a Topology,
    pub cell: u32,
    pub is_for_gradient: bool,
    /// Whether a layer is a ring of face neighbours.
    pub is_by_rings: bool,
    /// As [`Found::bends`], from an earlier walk.
    pub known_bends: Matrix,
}

impl Start<'_> {
    #[inline(always)]
    pub fn allows_mirror(&self, normal: Vector) -> bool {
        dot(apply(&self.known_bends, normal), normal) <= MOST_PARALLEL * trace(self.known_bends)
    }

    /// Whether a polynomial has no images behind a plane.
    #[inline(always)]
    pub fn lacks_mirror(&self, plane: NodePlane) -> bool {
        plane.mirror == NodePlane::NO_MIRROR
            || plane.mirrored != Mirrored::All
            || !self.allows_mirror(plane.normal)
    }

    /// Whether the cell touches such a plane that is neither an inlet nor an outlet.
    #[inline(always)]
    pub fn is_at_wall(&self) -> bool {
        let mut is_at_wall = false;
        for corner in 0..rolled(self.topology.corner_count(self.cell)) {
            for plane in (self.topology.node_planes).of(self.topology.corner(self.cell, corner)) {
                is_at_wall |= plane.mirrored.is_wall() && self.lacks_mirror(plane);
            }
        }
        is_at_wall
    }
}

/// A node whose cells are to be added.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Junction {
    first_cell: u32,
    cells: u16,
    is_on_boundary: u16,
}

/// A walk's scratch memory.
#[derive(Clone, Copy)]
pub(super) struct Trail {
    pub visited: Visited,
    nodes: View<Candidate>,
    pub candidates: View<Candidate>,
    /// The layer of each candidate.
    pub layers: View<u8>,
    pub images: View<Image>,
    counters: View<u32>,
    bends: View<Matrix>,
    /// The marks of a batch, with zeros for what is not new.
    offers: View<u64>,
    junctions: View<Junction>,
}

impl Trail {
    pub fn scratch_words(room: SearchRoom) -> usize {
        let bytes =
            room.images * size_of::<Image>() + size_of::<Matrix>() + size_of::<[u32; COUNTERS]>();
        let lists = room.nodes + room.candidates;
        let layers = room.candidates.div_ceil(size_of::<f64>());
        Visited::scratch_words(lists) + lists + layers + 2 * BATCH + bytes / size_of::<f64>()
    }

    #[inline(always)]
    pub fn new(scratch: &mut View<f64>, room: SearchRoom) -> Self {
        Self {
            visited: Visited::new(scratch, room.nodes + room.candidates),
            nodes: scratch.take(room.nodes),
            candidates: scratch.take(room.candidates),
            layers: scratch.take(room.candidates),
            images: scratch.take(room.images),
            counters: scratch.take(COUNTERS),
            bends: scratch.take(1),
            offers: scratch.take(BATCH),
            junctions: scratch.take(BATCH),
        }
    }

    /// Adds layers until there are more than `size` cells, or no more to add.
    #[inline(always)]
    pub fn walk(&self, team: Team, start: &Start, size: usize) -> Found {
        self.begin(team, start);
        let (mut cells_done, mut nodes_done, mut layers) = (0, 0, 0);
        loop {
            let cells = self.count(Kind::Cell);
            for member in team.tasks(cells - cells_done) {
                let layer = layers.min(u8::MAX.into()) as u8;
                self.layers.set(cells_done + member, layer);
            }
            if cells > size || cells == cells_done {
                team.barrier();
                return Found {
                    bends: self.bends.get(0),
                    meets_outlet: self.counters.get(MEETS_OUTLET) != 0,
                    candidates: cells,
                    images: self.count(Kind::Image),
                    layers,
                    leaves_halo: self.counters.get(LEAVES_HALO) != 0,
                    is_cut_short: self.counters.get(IS_CUT_SHORT) != 0,
                };
            }
            self.add_corners(
                team,
                start.topology,
                self.candidates.part(cells_done, cells - cells_done),
            );
            while nodes_done < self.count(Kind::Node) {
                let count = BATCH.min(self.count(Kind::Node) - nodes_done);
                self.visit(team, start, self.nodes.part(nodes_done, count));
                nodes_done += count;
            }
            (cells_done, layers) = (cells, layers + 1);
        }
    }

    #[inline(always)]
    fn begin(&self, team: Team, start: &Start) {
        // Some lanes may still be reading the last walk.
        team.barrier();
        self.visited.clear(team);
        team.barrier();
        if team.is_root() {
            let mesh_itself = Image {
                shift: [0.0; 3],
                rotation: IDENTITY,
                linear: start.topology.frames.get(start.cell as usize).matrix,
                parent: 0,
                mirror: NodePlane::NO_MIRROR,
            };
            self.images.set(0, mesh_itself);
            self.counters.set_many(0, [0, 0, 0, 1, 0, 0, 0, 0]);
            self.bends.set(0, [[0.0; 3]; 3]);
            self.add(
                Kind::Cell,
                Candidate {
                    index: start.cell,
                    image: 0,
                }
                .mark(Kind::Cell),
            );
        }
        team.barrier();
    }

    #[inline(always)]
    fn add_corners(&self, team: Team, topology: &Topology, cells: View<Candidate>) {
        let mut most_corners = USUAL_CORNERS;
        for member in 0..rolled(if topology.corners.items.is_empty() {
            0
        } else {
            cells.len()
        }) {
            most_corners = topology
                .corner_count(cells.get(member).index)
                .max(most_corners);
        }
        let shift = most_corners.next_power_of_two().ilog2();
        for first in (0..rolled(cells.len() << shift)).step_by(BATCH) {
            for lane in team.tasks(BATCH) {
                let (member, corner) = ((first + lane) >> shift, (first + lane) % (1 << shift));
                let Candidate { index, image } = cells.get(member.min(cells.len() - 1));
                let exists = member < cells.len() && corner < topology.corner_count(index);
                let index = topology.corner(index, if exists { corner } else { 0 });
                self.offer(lane, exists, Candidate { index, image }.mark(Kind::Node));
            }
            self.take_offers(team, Kind::Node);
        }
    }

    /// Adds the cells at these nodes, and the nodes' own images.
    #[inline(always)]
    fn visit(&self, team: Team, start: &Start, nodes: View<Candidate>) {
        let topology = start.topology;
        for member in team.tasks(nodes.len()) {
            let node = nodes.get(member).index;
            let ([first_cell, end], [first_plane, last_plane]) = (
                topology.node_cells.ends(node),
                topology.node_planes.ends(node),
            );
            let is_on_boundary =
                (topology.next_twin.get(node as usize) != node) | (first_plane < last_plane);
            let cells = (end - first_cell).min(u16::MAX.into()) as u16;
            self.junctions.set(
                member,
                Junction {
                    first_cell,
                    cells,
                    is_on_boundary: is_on_boundary.into(),
                },
            );
        }
        team.barrier();
        let mut most_cells = 1;
        for member in 0..rolled(nodes.len()) {
            let junction = self.junctions.get(member);
            most_cells = u32::from(junction.cells).max(most_cells);
            if team.is_root() && nodes.get(member).index >= topology.whole_nodes {
                self.counters.set(LEAVES_HALO, 1);
            }
            if junction.is_on_boundary != 0 && team.is_root() {
                self.cross_boundary(start, nodes.get(member));
            }
        }
        team.barrier();
        let shift = most_cells.next_power_of_two().ilog2();
        for first in (0..rolled(nodes.len() << shift)).step_by(BATCH) {
            for lane in team.tasks(BATCH) {
                let (member, place) = ((first + lane) >> shift, (first + lane) % (1 << shift));
                let exists =
                    member < nodes.len() && place < self.junctions.get(member).cells.into();
                let mut cell = Candidate::zeroed();
                if exists {
                    let item = self.junctions.get(member).first_cell as usize + place;
                    cell = Candidate {
                        index: topology.node_cells.items.get(item),
                        image: nodes.get(member).image,
                    };
                }
                let is_due = exists && (!start.is_by_rings || self.adjoins(topology, cell));
                self.offer(lane, is_due, cell.mark(Kind::Cell));
            }
            self.take_offers(team, Kind::Cell);
        }
    }

    /// Whether the nodes so far hold as many of a cell's corners as its smallest face has.
    #[inline(always)]
    fn adjoins(&self, topology: &Topology, Candidate { index, image }: Candidate) -> bool {
        let (shape, mut known) = (topology.shape(index), 0);
        for corner in 0..rolled(topology.corner_count(index)) {
            let node = Candidate {
                index: topology.corner(index, corner),
                image,
            };
            known += usize::from(self.visited.holds(node.mark(Kind::Node)));
        }
        known >= shape.dimension().max(shape.corner_count() / 2)
    }

    #[inline(always)]
    fn offer(&self, lane: usize, exists: bool, mark: u64) {
        let is_new = exists && !self.visited.holds(mark);
        self.offers.set(lane, if is_new { mark } else { 0 });
    }

    #[inline(always)]
    fn take_offers(&self, team: Team, kind: Kind) {
        team.barrier();
        if team.is_root() {
            let mut waiting = 0_u32;
            for run in 0..BATCH / RUN {
                let marks: [u64; RUN] = self.offers.get_many(run * RUN);
                for item in 0..RUN {
                    waiting |= u32::from(marks[item] != 0) << (run * RUN + item);
                }
            }
            while waiting != 0 {
                self.add(kind, self.offers.get(waiting.trailing_zeros() as usize));
                waiting &= waiting - 1;
            }
        }
        team.barrier();
    }

    #[inline(always)]
    fn count(&self, kind: Kind) -> usize {
        self.counters.get(kind as usize) as usize
    }

    #[inline(always)]
    fn add(&self, kind: Kind, mark: u64) {
        let (list, count) = (
            if kind == Kind::Cell {
                self.candidates
            } else {
                self.nodes
            },
            self.count(kind),
        );
        if count == list.len() {
            self.counters.set(IS_CUT_SHORT, 1);
        } else if self.visited.insert(mark) {
            list.set(
                count,
                Candidate {
                    index: mark as u32,
                    image: (mark << 2 >> 34) as u32,
                },
            );
            self.counters.set(kind as usize, count as u32 + 1);
        }
    }

    #[inline(always)]
    fn cross_boundary(
        &self,
        start: &Start,
        Candidate {
            index: node,
            image: parent,
        }: Candidate,
    ) {
        let Start {
            topology,
            cell,
            is_for_gradient,
            ..
        } = *start;
        let origin = topology.centroids.get(cell as usize);
        let position = || topology.nodes.get(node as usize);
        let twin = topology.next_twin.get(node as usize);
        if twin != node {
            let image = self.images.get(parent as usize);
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
            mirrored,
        } in topology.node_planes.of(node)
        {
            if mirrored == Mirrored::Nothing {
                if is_for_gradient {
                    continue;
                }
                self.counters.set(MEETS_OUTLET, 1);
            }
            if mirror == NodePlane::NO_MIRROR || mirrored != Mirrored::All && !is_for_gradient {
                self.bends.set(0, add_outer(self.bends.get(0), 1.0, normal));
                continue;
            }
            let image = self.images.get(parent as usize);
            // Mirrors that are neither parallel nor at right angles would make images without end.
            let commutes = dot(apply(&image.rotation, normal), normal).abs() > 1.0 - SAME;
            if commutes && start.allows_mirror(normal) {
                let distance = dot(subtract(position(), origin), normal);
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
    fn add_node_in(&self, node: u32, image: Image) {
        let (mut index, known) = (0, self.count(Kind::Image));
        while index < known && !self.images.get(index).is_same(&image) {
            index += 1;
        }
        if index == self.images.len() {
            self.counters.set(IS_CUT_SHORT, 1);
            return;
        }
        if index == known {
            self.images.set(index, image);
            self.counters.set(Kind::Image as usize, known as u32 + 1);
        }
        self.add(
            Kind::Node,
            Candidate {
                index: node,
                image: index as u32,
            }
            .mark(Kind::Node),
        );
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
