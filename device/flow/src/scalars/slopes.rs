//! The kernel that fits the gradients of scalars.

use core::array::from_fn;

use eider_core::math::{add_scaled, max};
use eider_core::parallel::{GROUPS, Team, View};
use eider_layout::reals::Precision;
use eider_layout::table::Layout;

use crate::Flow;
use crate::gradients::GradientArguments;

/// One scalar's in one cell.
#[derive(Clone, Copy)]
pub struct Slope<const D: usize> {
    pub gradient: [f64; D],
    /// The most that it rises and falls over the stencil.
    pub room: [f64; 2],
}

#[inline(always)]
pub const fn slope_rows(dimension: usize) -> usize {
    dimension + 2
}

impl<const D: usize> Slope<D> {
    /// Its rows, and how far apart they are.
    #[inline(always)]
    fn place(flow: &Flow, scalar: usize, cell: usize) -> (View<f64>, usize) {
        let stride = flow.mesh.cells.reconstructed;
        (
            flow.model
                .scalars
                .slopes
                .from(scalar * slope_rows(D) * stride + cell),
            stride,
        )
    }

    #[inline(always)]
    pub(super) fn read(flow: &Flow, scalar: usize, cell: usize) -> Self {
        let (rows, stride) = Self::place(flow, scalar, cell);
        Self {
            gradient: from_fn(|axis| rows.get(axis * stride)),
            room: from_fn(|side| rows.get((D + side) * stride)),
        }
    }

    #[inline(always)]
    pub(crate) fn write(&self, flow: &Flow, scalar: usize, cell: usize) {
        let (rows, stride) = Self::place(flow, scalar, cell);
        for axis in 0..D {
            rows.set(axis * stride, self.gradient[axis]);
        }
        for side in 0..2 {
            rows.set((D + side) * stride, self.room[side]);
        }
    }
}

#[inline(always)]
pub fn scalar_slopes<const D: usize>(arguments: &GradientArguments, team: Team) {
    let (flow, tables) = (
        &arguments.flow,
        arguments.tables.known_to_be(Precision::Double),
    );
    let Some(clock) = flow.state.running_clock() else {
        return;
    };
    for item in team.items(arguments.batch_count * GROUPS) {
        let (batch, place) = (
            tables.batch::<D, 2>(arguments.first_batch + item / GROUPS),
            item % GROUPS,
        );
        if !batch.holds(place) {
            continue;
        }
        let (cell, table) = (batch.cell(place), tables.of_cell(&batch, place));
        for scalar in flow.turbulence_variables()..flow.model.scalars.count() {
            let values = flow.scalar_values(&clock, flow.state.input_level(&clock), scalar);
            let (mut in_frame, mut room) = ([0.0; D], [0.0; 2]);
            for entry in 0..table.label(Layout::CENTRAL_SIZE) {
                let change = values.get(table.slot(entry)) - values.get(cell);
                let weights = from_fn(|axis| table.reals.central(entry, axis));
                in_frame = add_scaled(in_frame, change, weights);
                room = [max(change, room[0]), max(-change, room[1])];
            }
            let (frame, mut gradient) = (arguments.frame::<D>(cell), [0.0; D]);
            for axis in 0..D {
                gradient = add_scaled(gradient, in_frame[axis], frame[axis]);
            }
            Slope { gradient, room }.write(flow, scalar, cell);
        }
    }
}
