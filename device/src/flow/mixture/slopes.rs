//! The kernel that fits the gradients of temperature, moles and species, for MUSCL and for diffusion.

use super::diffusion::{Coefficients, find_coefficients};
use super::runs::{Bounds, LEAST_SCALE, RUN, Run, run_of};
use super::{Mixture, row};
use crate::flow::gradients::GradientArguments;
use crate::flow::storage::Flow;
use crate::math::{add_scaled, dot, fma, leading, max, min, quick_inverse, scale, subtract};
use crate::parallel::{GROUPS, PARTS, Team};
use crate::teno::positivity::FLOOR;
use crate::teno::reals::Precision;
use crate::teno::setup::GRADIENT_ORDER;
use crate::teno::table::{CellTable, Layout};

/// No limiter acts on an overshoot of a mole fraction below this, such as round-off in an inert species.
const SLACK: f64 = 1e-6;

#[inline(always)]
pub fn species_slopes<const D: usize>(arguments: &GradientArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, states)) = flow.stage_input::<D>() else {
        return;
    };
    let (level, tables) = (
        flow.input_level(&clock),
        arguments.tables.known_to_be(Precision::Double),
    );
    for item in team.items(arguments.batch_count * GROUPS) {
        let seat = arguments.first_batch * GROUPS + item;
        let batch = tables.batch::<D, 2>(seat / GROUPS);
        if seat % GROUPS >= batch.cells as usize {
            continue;
        }
        let (cell, table) = (
            batch.cell(seat % GROUPS),
            tables.of_cell(&batch, seat % GROUPS),
        );
        let (makeup, frame) = (flow.makeup(level, cell), arguments.frame::<D>(cell));
        let (mut bounds, mut share) = (Bounds::new::<D>(flow, &clock, cell), 1.0);
        let gas_constant = quick_inverse(makeup.get(row::MOLAR_MASS));
        for first in (row::TEMPERATURE..flow.mixture.rows()).step_by(RUN) {
            let mut values = run_of(flow, makeup, first);
            let (mut slopes, mut rooms) = fit::<D>(flow, level, &table, first, values);
            for row in first..flow.mixture.rows().min(first + RUN) {
                let (own, slope, room) = (next(&mut values), next(&mut slopes), next(&mut rooms));
                if row != row::MOLES && flow.transport.is_viscous {
                    let mut gradient = [0.0; D];
                    for axis in 0..D {
                        gradient = add_scaled(gradient, slope[axis], frame[axis]);
                    }
                    Coefficients::new(flow, cell).set_gradient(row, gradient);
                }
                if row == row::TEMPERATURE || flow.order != GRADIENT_ORDER {
                    continue;
                }
                let changes = extremes::<D>(&table, slope);
                let (base, factor) = if row == row::MOLES {
                    // As the density of one gas is limited.
                    let mut kept = arguments.limiter.share(changes, room, own * own);
                    if changes[1] > (1.0 - FLOOR) * own {
                        kept = min((1.0 - FLOOR) * own / changes[1], kept);
                    }
                    bounds.allow_for(own, fma(kept, changes[0], own));
                    (own, kept)
                } else {
                    let to_moles = flow.mixture.thermo.gas_constants.get(row - row::FRACTIONS);
                    let (fraction, changes) = (to_moles * own, scale(to_moles, changes));
                    let (kept, size) = (bounds.share(fraction, changes), fraction + LEAST_SCALE);
                    let room = [
                        max(to_moles * room[0], SLACK),
                        max(to_moles * room[1], SLACK),
                    ];
                    let allowed = arguments
                        .limiter
                        .share(scale(kept, changes), room, size * size);
                    share = min(allowed, share);
                    (0.0, kept * gas_constant)
                };
                for point in 0..table.layout.points.into() {
                    flow.at_point(seat, point).set(
                        Mixture::place_at_point(row) * GROUPS,
                        fma(factor, change::<D>(&table, slope, point), base),
                    );
                }
            }
        }
        if flow.order == GRADIENT_ORDER {
            flow.mixture
                .shares
                .set(cell, min(bounds.common_share(), share));
        }
        if flow.transport.is_viscous {
            find_coefficients::<D>(
                flow,
                makeup,
                cell,
                states.get::<D>(cell).density,
                arguments.widths.get(cell),
            );
        }
    }
}

/// Takes a run's first item and moves the others up. With an index, a GPU would keep the run in memory.
#[inline(always)]
fn next<T: Copy>(run: &mut [T; RUN]) -> T {
    let first = run[0];
    for item in 1..RUN {
        run[item - 1] = run[item];
    }
    first
}

/// The slopes of a run in the cell's frame, and the most that each rises and falls over the stencil.
#[inline(always)]
fn fit<const D: usize>(
    flow: &Flow,
    level: usize,
    table: &CellTable,
    first: usize,
    own: Run,
) -> ([[f64; D]; RUN], [[f64; 2]; RUN]) {
    let (mut slopes, mut room) = ([[0.0; D]; RUN], [[0.0; 2]; RUN]);
    // Several entries at a time, to have more loads in flight. A stencil is padded with its own cell.
    for run in 0..table.label(Layout::CENTRAL_SIZE).div_ceil(PARTS) {
        let mut changes = [own; PARTS];
        for part in 0..PARTS {
            let neighbour = flow.makeup(level, table.slot(run * PARTS + part));
            changes[part] = subtract(run_of(flow, neighbour, first), own);
        }
        for part in 0..PARTS {
            let weights = core::array::from_fn(|axis| {
                table.real(table.layout.central(run * PARTS + part, axis))
            });
            for item in 0..RUN {
                let change = changes[part][item];
                slopes[item] = add_scaled(slopes[item], change, weights);
                room[item] = [max(change, room[item][0]), max(-change, room[item][1])];
            }
        }
    }
    (slopes, room)
}

#[inline(always)]
fn change<const D: usize>(table: &CellTable, slope: [f64; D], point: usize) -> f64 {
    let centroid: [f64; D] = core::array::from_fn(|axis| table.real(table.layout.mean(axis)));
    dot(slope, subtract(leading(table.point::<D>(point)), centroid))
}

/// The most that a slope rises and falls at a face.
#[inline(always)]
fn extremes<const D: usize>(table: &CellTable, slope: [f64; D]) -> [f64; 2] {
    let mut extremes = [0.0; 2];
    for point in 0..table.layout.points.into() {
        let change = change(table, slope, point);
        extremes = [max(change, extremes[0]), max(-change, extremes[1])];
    }
    extremes
}
