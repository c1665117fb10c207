//! Finds out whether the cells around a hexahedron are copies of it, and ranks them by their places if so.

use eider_core::math::{Matrix, Vector, add, apply, cross, length, max, subtract};
use eider_core::parallel::rolled;

use crate::search::Search;
use crate::topology::Topology;
use crate::walk::Start;

/// Cells are in their places to this share of a side, which a file in single precision meets.
const TOLERANCE: f64 = 1e-3;
/// Adding and then subtracting this rounds to a whole number.
const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;

/// The cell and its first three rings.
pub(super) const POOL: usize = 1 + 6 + 26 + 54;

/// Takes a position in a cell's frame to steps along its edges.
#[derive(Clone, Copy)]
pub(super) struct Lattice(Matrix);

impl Lattice {
    /// Whether a hexahedron's centroid is midway between two opposite corners, which spares most others a walk.
    #[inline(always)]
    pub fn may_hold(topology: &Topology, cell: u32) -> bool {
        let centroid = topology.centroids.get(cell as usize);
        let offset = |corner| subtract(node(topology, cell, corner), centroid);
        length(add(offset(0), offset(6))) < TOLERANCE * length(offset(0))
    }

    #[inline(always)]
    pub fn new(topology: &Topology, cell: u32) -> Self {
        let frame = topology.frames.get(cell as usize).matrix;
        let edge = |corner| {
            apply(
                &frame,
                subtract(node(topology, cell, corner), node(topology, cell, 0)),
            )
        };
        let (x, y, z) = (edge(1), edge(3), edge(4));
        // In its frame the cell has unit volume.
        Self([cross(y, z), cross(z, x), cross(x, y)])
    }

    /// Whether the last walk, by rings, found [`POOL`] cells at whole steps.
    #[inline(always)]
    pub fn holds(search: &Search, start: &Start, candidates: usize) -> bool {
        let (topology, cell) = (start.topology, start.cell);
        let lattice = Self::new(topology, cell);
        let (origin, mut worst) = (topology.centroids.get(cell as usize), 0.0);
        for index in 0..rolled(candidates.min(POOL)) {
            let position = search.position(topology, origin, search.trail.candidates.get(index));
            let steps = apply(&lattice.0, position);
            for axis in 0..3 {
                worst = max((steps[axis] + ROUNDER - ROUNDER - steps[axis]).abs(), worst);
            }
        }
        candidates == POOL && worst < TOLERANCE
    }

    /// How many faces lie between a position and the cell. A ring also takes in cells that are one more away.
    #[inline(always)]
    pub fn shell(self, position: Vector) -> u64 {
        let [x, y, z] = apply(&self.0, position);
        (x.abs() + y.abs() + z.abs() + 0.5) as u64
    }
}

#[inline(always)]
fn node(topology: &Topology, cell: u32, corner: usize) -> Vector {
    topology.nodes.get(topology.corner(cell, corner) as usize)
}
