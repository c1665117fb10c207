//! How many rows of cells a pool has between boundaries that have no mirror.
//!
//! A polynomial needs more rows than its degree. With fewer, the bends of a gap alone would give its
//! fit full rank, and sound would grow across the gap.

use eider_core::math::{Vector, add, dot, min};
use eider_core::parallel::rolled;

use crate::roughness::size;
use crate::search::Search;
use crate::topology::{Mirrored, NodePlane};
use crate::walk::Start;

/// Of the cells at a boundary over those inside, in half the logarithm of their sizes. It is a growth of about 10% a row.
const MOST_EXCESS: f64 = 0.07;
/// Boundaries face each other if the product of their normals is below this.
const FACING: f64 = -0.5;

#[derive(Clone, Copy)]
pub(super) struct Gap {
    /// The highest that its rows can bear: 1, 2 or any.
    pub degree: usize,
    /// Whether its cells are boxes that grow towards the boundary. A fit then reaches out over large cells from small ones.
    pub narrows: bool,
    /// Whether they are boxes that do not, and that face no other boundary, as layers on a wall.
    pub opens_out: bool,
    /// As those of a [`Pool`](crate::search::Pool), for the cells that were looked at.
    pub layers: u32,
    pub leaves_halo: bool,
    /// That of the first boundary that was met, and the least product of any other with it.
    normal: Vector,
    least_cosine: f64,
}

impl Gap {
    pub const WIDE: Self = Self {
        degree: usize::MAX,
        narrows: false,
        opens_out: false,
        layers: 0,
        leaves_halo: false,
        normal: [0.0; 3],
        least_cosine: 1.0,
    };

    /// Of a pool that is ranked by rings. A quadratic needs three rows, so a cell that is clear of the
    /// boundary. A cubic needs four, or six of quadrilaterals or hexahedra.
    #[inline(always)]
    pub fn new(search: &Search, start: &Start, entries: usize, is_box: bool) -> Self {
        let (topology, mut gap) = (
            start.topology,
            Self {
                degree: 1,
                ..Self::WIDE
            },
        );
        if is_box {
            gap.narrows = gap.is_larger_at_boundary(search, start, entries);
            gap.opens_out = !gap.narrows && gap.least_cosine > FACING;
            gap.layers = search.shell(entries - 1) + 1;
        }
        for entry in 0..rolled(entries) {
            let cell = search.entry(entry).index;
            gap.layers = gap.layers.max(search.shell(entry) + 2 + u32::from(is_box));
            if !gap.is_clear(start, cell) {
                continue;
            }
            gap.degree = 2;
            for corner in 0..rolled(topology.corner_count(cell)) {
                let node = topology.corner(cell, corner);
                if gap.is_two_rows_in(start, node) && (!is_box || gap.is_three_rows_in(start, node))
                {
                    gap.degree = Self::WIDE.degree;
                    return gap;
                }
            }
        }
        gap
    }

    #[inline(always)]
    fn is_larger_at_boundary(&mut self, search: &Search, start: &Start, entries: usize) -> bool {
        let own = size(start.topology, start.cell);
        let [mut inside, mut at_boundary] = [[0.0; 2]; 2];
        for entry in 0..rolled(entries) {
            let cell = search.entry(entry).index;
            let other = size(start.topology, cell);
            // Where two boundaries are in reach, the nearer decides.
            let weight = 1.0 / f64::from(1 + search.shell(entry).pow(2));
            let term = [weight * (other - own) / (other + own), weight];
            if self.is_clear(start, cell) {
                inside = add(inside, term);
            } else {
                at_boundary = add(at_boundary, term);
            }
        }
        // The means are compared without dividing, so that it holds if there are none of either kind.
        at_boundary[0] * inside[1] - inside[0] * at_boundary[1]
            >= MOST_EXCESS * at_boundary[1] * inside[1]
    }

    #[inline(always)]
    fn is_three_rows_in(&mut self, start: &Start, node: u32) -> bool {
        let topology = start.topology;
        for cell in topology.node_cells.of(node) {
            for corner in 0..rolled(topology.corner_count(cell)) {
                if !self.is_two_rows_in(start, topology.corner(cell, corner)) {
                    return false;
                }
            }
        }
        true
    }

    #[inline(always)]
    fn is_two_rows_in(&mut self, start: &Start, node: u32) -> bool {
        for cell in start.topology.node_cells.of(node) {
            if !self.is_clear(start, cell) {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    fn is_clear(&mut self, start: &Start, cell: u32) -> bool {
        let (topology, mut is_clear) = (start.topology, true);
        for corner in 0..rolled(topology.corner_count(cell)) {
            let node = topology.corner(cell, corner);
            self.leaves_halo |= node >= topology.whole_nodes;
            for plane in topology.node_planes.of(node) {
                if plane.mirror == NodePlane::NO_MIRROR
                    || plane.mirrored != Mirrored::All
                    || !start.allows_mirror(plane.normal)
                {
                    if dot(self.normal, self.normal) == 0.0 {
                        self.normal = plane.normal;
                    }
                    self.least_cosine = min(dot(self.normal, plane.normal), self.least_cosine);
                    is_clear = false;
                }
            }
        }
        is_clear
    }
}
