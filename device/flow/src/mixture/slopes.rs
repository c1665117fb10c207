//! The kernel that fits the gradients of temperature, moles and species, for MUSCL and for diffusion.

use eider_core::math::{add_scaled, dot, fma, leading, max, min, quick_inverse, scale, subtract};
use eider_core::parallel::{GROUPS, PARTS, Team, afresh, rolled};
use eider_layout::mixture::row;
use eider_layout::positivity::FLOOR;
use eider_layout::reals::Precision;
use eider_layout::table::{CellTable, GRADIENT_ORDER, Layout};

use super::Mixture;
use super::diffusion::{Coefficients, find_coefficients};
use super::runs::{Bounds, LEAST_SCALE, RUN, Run, run_of};
use crate::Flow;
use crate::gradients::GradientArguments;

/// No limiter acts on an overshoot of a mole fraction below this, such as round-off in an inert species.
const SLACK: f64 = 1e-6;

#[inline(always)]
pub fn species_slopes<const D: usize>(arguments: &GradientArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, states)) = flow.state.stage_input::<D>() else {
        return;
    };
    let (level, tables) = (
        flow.state.input_level(&clock),
        arguments.tables.known_to_be(Precision::Double),
    );
    for item in team.items(arguments.batch_count * GROUPS) {
        let batch_slot = arguments.first_batch * GROUPS + item;
        let batch = tables.batch::<D, 2>(batch_slot / GROUPS);
        if !batch.holds(batch_slot % GROUPS) {
            continue;
        }
        let (cell, table) = (
            batch.cell(batch_slot % GROUPS),
            tables.of_cell(&batch, batch_slot % GROUPS),
        );
        let mixture_state = flow.state.mixture_state(level, cell);
        let (mut bounds, mut share) = (Bounds::new::<D>(flow, &clock, cell), 1.0);
        let gas_constant = quick_inverse(mixture_state.get(row::MOLAR_MASS));
        for first in (row::TEMPERATURE..flow.state.mixture_rows()).step_by(RUN) {
            let (values, rows) = (
                run_of(flow, mixture_state, first),
                flow.state.mixture_rows(),
            );
            let (slopes, rooms) = fit::<D>(flow, level, &table, first, values);
            // Read again for each run, so that the fit has the registers for its loads.
            let frame = arguments.frame::<D>(afresh(cell));
            for item in 0..RUN {
                if flow.model.transport.is_viscous
                    && first + item != row::MOLES
                    && first + item < rows
                {
                    let mut gradient = [0.0; D];
                    for axis in 0..D {
                        gradient = add_scaled(gradient, slopes[item][axis], frame[axis]);
                    }
                    Coefficients::new(flow, cell).set_gradient(first + item, gradient);
                }
            }
            if flow.mesh.order != GRADIENT_ORDER {
                continue;
            }
            let points = Points::<D>::new(&table);
            let (extremes, mut factors) = (points.extremes(&slopes), [0.0; RUN]);
            let is_moles =
                |item| item == row::MOLES - row::TEMPERATURE && first == row::TEMPERATURE;
            for item in 0..RUN {
                let (own, changes, room) = (values[item], extremes[item], rooms[item]);
                if is_moles(item) {
                    // As the density of one gas is limited.
                    let mut kept = arguments.limiter.factor(changes, room, own * own);
                    if changes[1] > (1.0 - FLOOR) * own {
                        kept = min((1.0 - FLOOR) * own / changes[1], kept);
                    }
                    bounds.allow_for(own, fma(kept, changes[0], own));
                    factors[item] = kept;
                } else if (row::FRACTIONS..rows).contains(&(first + item)) {
                    let species = first + item - row::FRACTIONS;
                    let to_moles = flow.model.mixture.thermo.gas_constants.get(species);
                    let (fraction, changes) = (to_moles * own, scale(to_moles, changes));
                    let (kept, size) = (bounds.share(fraction, changes), fraction + LEAST_SCALE);
                    let room = [
                        max(to_moles * room[0], SLACK),
                        max(to_moles * room[1], SLACK),
                    ];
                    let allowed = arguments
                        .limiter
                        .factor(scale(kept, changes), room, size * size);
                    (share, factors[item]) = (min(allowed, share), kept * gas_constant);
                }
            }
            for point in 0..rolled(points.count()) {
                let offset = points.offset(point);
                for item in 0..RUN {
                    if (row::MOLES..rows).contains(&(first + item)) {
                        let base = if is_moles(item) { values[item] } else { 0.0 };
                        flow.at_point(batch_slot, point).set(
                            Mixture::place_at_point(first + item) * GROUPS,
                            fma(factors[item], dot(slopes[item], offset), base),
                        );
                    }
                }
            }
        }
        if flow.mesh.order == GRADIENT_ORDER {
            flow.model
                .mixture
                .shares
                .set(cell, min(bounds.common_share(), share));
        }
        if flow.model.transport.is_viscous {
            find_coefficients::<D>(
                flow,
                mixture_state,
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
    own: Run,
) -> ([[f64; D]; RUN], [[f64; 2]; RUN]) {
    let (mut slopes, mut room) = ([[0.0; D]; RUN], [[0.0; 2]; RUN]);
    // Several entries at a time, to have more loads in flight. A stencil is padded with its own cell.
    let runs = table.label(Layout::CENTRAL_SIZE).div_ceil(PARTS);
    let slots_of = |run: usize| core::array::from_fn(|part| table.slot(run * PARTS + part) as u32);
    let mut next: [u32; PARTS] = if runs > 0 { slots_of(0) } else { [0; PARTS] };
    for run in 0..runs {
        let (slots, mut changes) = (next, [own; PARTS]);
        next = slots_of((run + 1).min(runs - 1));
        for part in 0..PARTS {
            let neighbour = flow.state.mixture_state(level, slots[part] as usize);
            changes[part] = subtract(run_of(flow, neighbour, first), own);
        }
        for part in 0..PARTS {
            let weights =
                core::array::from_fn(|axis| table.reals.central(run * PARTS + part, axis));
            for item in 0..RUN {
                let change = changes[part][item];
                slopes[item] = add_scaled(slopes[item], change, weights);
                room[item] = [max(change, room[item][0]), max(-change, room[item][1])];
            }
        }
    }
    (slopes, room)
}

/// A cell's face points.
struct Points<'a, const D: usize> {
    table: &'a CellTable,
    centroid: [f64; D],
}

impl<'a, const D: usize> Points<'a, D> {
    #[inline(always)]
    fn new(table: &'a CellTable) -> Self {
        Self {
            table,
            centroid: core::array::from_fn(|axis| table.real(table.layout.mean(axis))),
        }
    }

    #[inline(always)]
    fn count(&self) -> usize {
        self.table.layout.points.into()
    }

    #[inline(always)]
    fn offset(&self, point: usize) -> [f64; D] {
        subtract(leading(self.table.point::<D>(point)), self.centroid)
    }

    /// The most that each slope of a run rises and falls at any of them.
    #[inline(always)]
    fn extremes(&self, slopes: &[[f64; D]; RUN]) -> [[f64; 2]; RUN] {
        let mut extremes = [[0.0; 2]; RUN];
        for point in 0..rolled(self.count()) {
            let offset = self.offset(point);
            for item in 0..RUN {
                let (change, [rise, fall]) = (dot(slopes[item], offset), extremes[item]);
                extremes[item] = [max(change, rise), max(-change, fall)];
            }
        }
        extremes
    }
}
