//! How many rows of cells a pool has between boundaries that have no mirror.
//!
//! A polynomial needs more rows than its degree. With fewer, the bends of a gap alone would give its
//! fit full rank, and sound would grow across the gap.

use eider_core::math::add;
use eider_core::parallel::rolled;

use crate::roughness::size;
use crate::search::Search;
use crate::topology::{Mirrored, NodePlane};
use crate::walk::Start;

/// Of the cells at a boundary over those inside, in half the logarithm of their sizes. It is a growth of about 10% a row.
const MOST_EXCESS: f64 = 0.07;

#[derive(Clone, Copy)]
pub(super) struct Gap {
    /// The highest that its rows can bear: 1, 2 or any.
    pub degree: usize,
    /// Whether its cells are boxes that get smaller away from the boundary. A fit would then reach
    /// out over large cells from the small ones behind them. Layers on a wall do the opposite.
    pub narrows: bool,
    /// As those of a [`Pool`](crate::search::Pool), for the cells that were looked at.
    pub layers: u32,
    pub leaves_halo: bool,
}

impl Gap {
    pub const WIDE: Self = Self {
        degree: usize::MAX,
        narrows: false,
        layers: 0,
        leaves_halo: false,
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
        gap.narrows = is_box && gap.is_larger_at_boundary(search, start, entries);
        for entry in 0..rolled(entries) {
            let cell = search.entry(entry).index;
            gap.layers = search.shell(entry) + 2 + u32::from(is_box);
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

    /// The last ring is left out, as the walk has not seen its nodes.
    #[inline(always)]
    fn is_larger_at_boundary(&mut self, search: &Search, start: &Start, entries: usize) -> bool {
        let (own, last) = (size(start.topology, start.cell), search.shell(entries - 1));
        let ([mut inside, mut at_boundary], mut entry) = ([[0.0; 2]; 2], 0);
        while entry < entries && search.shell(entry) < last {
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
            entry += 1;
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
                is_clear &= plane.mirror != NodePlane::NO_MIRROR
                    && plane.mirrored == Mirrored::All
                    && start.allows_mirror(plane.normal);
            }
        }
        is_clear
    }
}
