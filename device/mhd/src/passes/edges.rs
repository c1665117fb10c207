//! The electric field along the edges at the lowest corners of a run of cells.

use eider_core::math::{add, add_products, add_scaled, scale, subtract};
use eider_core::parallel::VECTOR_WIDTH;

use super::{Pass, flux_row};
use crate::runs::{Span, moved};
use crate::walls;

impl Pass {
    #[inline(always)]
    pub(super) fn find_edges(&self, span: Span) {
        self.find_edge::<0, 1, 2>(span);
        self.find_edge::<1, 2, 0>(span);
        self.find_edge::<2, 0, 1>(span);
    }

    /// The upwind field of Gardiner and Stone (2005) along one axis, from the faces across the others.
    #[inline(always)]
    fn find_edge<const AXIS: usize, const FIRST: usize, const SECOND: usize>(&self, span: Span) {
        let (block, fluxes, here) = (&self.block, self.fluxes, span.place);
        let mut sum = [0.0; VECTOR_WIDTH];
        // Each of the four faces at the edge adds its own field, and the slope of the field towards
        // the edge in the cell that its mass comes from.
        for number in 0..4 {
            let (across, item, along) = if number < 2 {
                (FIRST, 1, SECOND)
            } else {
                (SECOND, 0, FIRST)
            };
            let cell = moved(here, along, number % 2 - 1);
            let (own, other) = (
                flux_row::FACES + 3 * across,
                flux_row::FACES + 3 * along + 1 - item,
            );
            let from_back = subtract(
                fluxes.run(other, self.at(moved(here, across, -1))),
                fluxes.run(flux_row::CENTRES + AXIS, self.at(moved(cell, across, -1))),
            );
            let from_ahead = subtract(
                fluxes.run(other, self.at(here)),
                fluxes.run(flux_row::CENTRES + AXIS, self.at(cell)),
            );
            let weight = fluxes.run(own + 2, self.at(cell));
            let slope = add_products(from_ahead, weight, subtract(from_back, from_ahead));
            sum = add(sum, add(fluxes.run(own + item, self.at(cell)), slope));
        }
        let mut edges = scale(0.25, sum);
        if block.physics.resistivity > 0.0 {
            let current = self.current(AXIS, span);
            edges = add_scaled(edges, block.physics.resistivity, current);
        }
        fluxes.set_run(flux_row::EDGES + AXIS, self.at(here), span, edges);
        if self.is_near_wall(span, FIRST) || self.is_near_wall(span, SECOND) {
            for lane in 0..span.count {
                if walls::holds_edge(block, span.place_of(lane), AXIS) {
                    fluxes.set(flux_row::EDGES + AXIS, self.at(here) + lane, 0.0);
                }
            }
        }
    }
}
