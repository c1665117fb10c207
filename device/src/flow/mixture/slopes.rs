//! The kernel that fits the gradients of mass fractions, for MUSCL and for diffusion.

use super::Makeup;
use super::diffusion::{Coefficients, find_coefficients};
use crate::flow::gradients::GradientArguments;
use crate::flow::storage::Flow;
use crate::math::{add_scaled, dot, leading, length, max, min, quick_inverse, subtract};
use crate::parallel::{GROUPS, PARTS, Team};
use crate::teno::reals::Precision;
use crate::teno::setup::GRADIENT_ORDER;
use crate::teno::table::{CellTable, Layout};

/// Species that are fitted together, with one reading of the weights.
pub(super) const RUN: usize = 4;
/// A change in a fraction is judged against the fraction plus this, so that traces do not count.
pub(super) const LEAST_SCALE: f64 = 0.01;
/// No limiter acts on an overshoot below this, such as round-off in an inert species.
const SLACK: f64 = 1e-6;

/// A run of fractions. Past the last species it repeats that one.
#[inline(always)]
pub(super) fn run_of(flow: &Flow, makeup: Makeup, first: usize) -> [f64; RUN] {
    core::array::from_fn(|item| makeup.fraction((first + item).min(flow.mixture.species() - 1)))
}

/// By what share of itself a fraction may rise at a face, if a step is not to carry off more than
/// its cell holds. Slow gas allows more, because sound sets the step.
#[inline(always)]
pub(super) fn most_rise<const D: usize>(flow: &Flow, level: usize, cell: usize) -> f64 {
    let state = flow.gas.primitive(flow.level::<D>(level).get::<D>(cell));
    let sound = flow.makeup(level, cell).gas().sound_speed(state);
    0.25 + sound / max(length(state.velocity), 1e-9 * sound)
}

/// The share of a species' departures that keeps it within bounds. Neither change is negative.
#[inline(always)]
pub(super) fn bounded_share(fraction: f64, [rise, fall]: [f64; 2], most_rise: f64) -> f64 {
    let excess = max(rise * quick_inverse(most_rise), fall);
    if excess > fraction {
        fraction / excess
    } else {
        1.0
    }
}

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
        let (most_rise, mut share) = (most_rise::<D>(flow, level, cell), 1.0);
        for first in (0..flow.mixture.species()).step_by(RUN) {
            let own = run_of(flow, makeup, first);
            let (slopes, room) = fit::<D>(flow, level, &table, first, own);
            for item in 0..RUN {
                let species = first + item;
                if species < flow.mixture.species() && flow.transport.is_viscous {
                    let mut gradient = [0.0; D];
                    for row in 0..D {
                        gradient = add_scaled(gradient, slopes[item][row], frame[row]);
                    }
                    Coefficients::new(flow, cell).set_gradient(species, gradient);
                }
                if species < flow.mixture.species() && flow.order == GRADIENT_ORDER {
                    let changes =
                        depart::<D>(flow, &table, seat, species, slopes[item], |changes| {
                            bounded_share(own[item], changes, most_rise)
                        });
                    let scale = own[item] + LEAST_SCALE;
                    share = min(
                        arguments.limiter.share(changes, room[item], scale * scale),
                        share,
                    );
                }
            }
        }
        if flow.order == GRADIENT_ORDER {
            flow.mixture.shares.set(cell, share);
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

/// The slopes of a run in the cell's frame, and the most that each rises and falls over the stencil.
#[inline(always)]
fn fit<const D: usize>(
    flow: &Flow,
    level: usize,
    table: &CellTable,
    first: usize,
    own: [f64; RUN],
) -> ([[f64; D]; RUN], [[f64; 2]; RUN]) {
    let (mut slopes, mut room) = ([[0.0; D]; RUN], [[SLACK; 2]; RUN]);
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

/// Writes a species' departures, times the share that their extremes allow, and gives what is left
/// of those extremes.
#[inline(always)]
fn depart<const D: usize>(
    flow: &Flow,
    table: &CellTable,
    seat: usize,
    species: usize,
    slope: [f64; D],
    share_of: impl Fn([f64; 2]) -> f64,
) -> [f64; 2] {
    let centroid: [f64; D] = core::array::from_fn(|axis| table.real(table.layout.mean(axis)));
    let change = |point: usize| dot(slope, subtract(leading(table.point::<D>(point)), centroid));
    let (points, mut extremes) = (usize::from(table.layout.points), [0.0; 2]);
    for point in 0..points {
        extremes = [
            max(change(point), extremes[0]),
            max(-change(point), extremes[1]),
        ];
    }
    let share = share_of(extremes);
    for point in 0..points {
        flow.departures(seat, point)
            .set(species * GROUPS, share * change(point));
    }
    [share * extremes[0], share * extremes[1]]
}
