//! How many rows of cells a pool has between boundaries that have no mirror.
//!
//! A polynomial needs more rows than its degree. With fewer, the bends of a gap alone would give its
//! fit full rank, and sound would grow across the gap.

use eider_core::math::{add, dot, max, min, scale, sqrt};
use eider_core::parallel::rolled;

use crate::request::is_box;
use crate::roughness::size;
use crate::search::Search;
use crate::topology::NodePlane;
use crate::walk::Start;

/// Of the cells at a boundary over those inside, in half the logarithm of their sizes. It is a growth of about 10% a row.
const MOST_EXCESS: f64 = 0.07;
/// The same with equal weights over a stencil's rings, for about 4% a row.
const MOST_EVEN_EXCESS: f64 = 0.05;
const STENCIL_RINGS: u32 = 6;
/// Among fewer cells, the jitter of a lattice could pass for that.
const LEAST_AT_BOUNDARY: f64 = 8.0;
/// Boundaries face each other if the product of their normals is below minus this, and are one if it is above this.
const FACING: f64 = 0.5;

/// How quadrilaterals or hexahedra grow near a boundary.
#[derive(Clone, Copy)]
pub(super) struct Trend {
    /// Towards it, over the whole stencil. Sound across a duct then grows under a cubic.
    pub narrows: bool,
    /// The same close by, and fast. A fit then reaches out over large cells from small ones.
    pub narrows_fast: bool,
    /// Not towards it, nor towards any that faces it, as layers on walls.
    pub opens_out: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Gap {
    /// The highest that its rows can bear: 1, 2 or any.
    pub degree: usize,
    pub trend: Trend,
    /// Whether its only such boundaries are walls under quadrilaterals or hexahedra, whose polynomials are held to them.
    pub has_only_held_walls: bool,
    /// As those of a [`Pool`](crate::search::Pool), for the cells that were looked at.
    pub layers: u32,
    pub leaves_halo: bool,
}

/// A weighted sum of cells' sizes, each as half the logarithm of its ratio to that of the pool's own, and the sum of the weights.
type Sizes = [f64; 2];

/// Whether one mean is above another by a margin. Without dividing, it holds if there are no cells of either kind.
#[inline(always)]
fn exceeds(one: Sizes, other: Sizes, margin: f64) -> bool {
    one[0] * other[1] - other[0] * one[1] >= margin * one[1] * other[1]
}

impl Gap {
    pub const WIDE: Self = Self {
        degree: usize::MAX,
        trend: Trend {
            narrows: false,
            narrows_fast: false,
            opens_out: false,
        },
        has_only_held_walls: false,
        layers: 0,
        leaves_halo: false,
    };

    /// Of a pool that is ranked by rings. A quadratic needs three rows, so a cell that is clear of the
    /// boundary. A cubic needs four, or six of quadrilaterals or hexahedra unless they meet only held walls.
    #[inline(always)]
    pub fn new(search: &Search, start: &Start, entries: usize, is_box: bool) -> Self {
        let (topology, mut gap) = (
            start.topology,
            Self {
                degree: 1,
                has_only_held_walls: is_box,
                ..Self::WIDE
            },
        );
        if is_box {
            gap.trend = gap.find_trend(search, start, entries);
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
                if gap.is_two_rows_in(start, node)
                    && (!is_box || gap.has_only_held_walls || gap.is_three_rows_in(start, node))
                {
                    gap.degree = Self::WIDE.degree;
                    return gap;
                }
            }
        }
        gap
    }

    #[inline(always)]
    fn find_trend(&mut self, search: &Search, start: &Start, entries: usize) -> Trend {
        let (own, mut nearest, mut squares) = (size(start.topology, start.cell), [0.0; 3], 0.0);
        let [mut close_inside, mut close_at_any] = [[0.0; 2]; 2];
        let [mut inside, mut at_nearest, mut at_facing] = [[0.0; 2]; 3];
        for entry in 0..rolled(entries) {
            let cell = search.entry(entry).index;
            let other = size(start.topology, cell);
            let term = [(other - own) / (other + own), 1.0];
            // Where two boundaries are in reach, the nearer decides.
            let close = scale(1.0 / f64::from(1 + search.shell(entry).pow(2)), term);
            let even = scale(f64::from(search.shell(entry) <= STENCIL_RINGS), term);
            if self.is_clear(start, cell) {
                (inside, close_inside) = (add(inside, even), add(close_inside, close));
                continue;
            }
            close_at_any = add(close_at_any, close);
            let (mut least, mut most) = (1.0, -1.0);
            let mut is_held = is_box(start.topology.shape(cell));
            self.visit_bends(start, cell, |plane| {
                is_held &= plane.mirrored.is_wall();
                if nearest == [0.0; 3] {
                    nearest = plane.normal;
                }
                let cosine = dot(nearest, plane.normal);
                (least, most) = (min(cosine, least), max(cosine, most));
            });
            self.has_only_held_walls &= is_held;
            if least < -FACING {
                at_facing = add(at_facing, term);
            } else if most > FACING {
                (at_nearest, squares) = (add(at_nearest, even), squares + even[0] * even[0]);
            }
        }
        let [sum, count] = at_nearest;
        // Jitter gives the cells at a boundary a mean of up to their own scatter.
        let scatter = sqrt(max(squares * count - sum * sum, 0.0)) / max(count, 1.0);
        let narrows_fast = exceeds(close_at_any, close_inside, MOST_EXCESS);
        Trend {
            narrows: count >= LEAST_AT_BOUNDARY
                && exceeds(at_nearest, inside, MOST_EVEN_EXCESS + scatter),
            narrows_fast,
            opens_out: !narrows_fast && exceeds(inside, at_facing, MOST_EXCESS),
        }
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
        let mut is_clear = true;
        self.visit_bends(start, cell, |_| is_clear = false);
        is_clear
    }

    /// Gives each boundary with no mirror at a cell's corners.
    #[inline(always)]
    fn visit_bends(&mut self, start: &Start, cell: u32, mut visit: impl FnMut(NodePlane)) {
        let topology = start.topology;
        for corner in 0..rolled(topology.corner_count(cell)) {
            let node = topology.corner(cell, corner);
            self.leaves_halo |= node >= topology.whole_nodes;
            for plane in topology.node_planes.of(node) {
                if start.lacks_mirror(plane) {
                    visit(plane);
                }
            }
        }
    }
}
