//! The kernel that takes one Runge-Kutta stage in a mixture's cells.

use super::diffusion::Coefficients;
use super::{Mixture, double_flux, row};
use crate::clock::{Clock, Stage};
use crate::flow::storage::{CellFace, Flow};
use crate::flow::update::{count_troubled, note_failure, residual, step_per_volume};
use crate::gas::Conserved;
use crate::math::{fma, max};
use crate::parallel::Team;

/// A species may end this share of the density below zero, which is far less than the round-off in
/// the others. If one ends lower, the step is repeated with first-order fluxes round its cell.
const NEGLIGIBLE: f64 = 1e-18;

#[inline(always)]
pub fn mixture_update<const D: usize>(flow: &Flow, team: Team) {
    let Some((clock, _)) = flow.stage_input::<D>() else {
        return;
    };
    count_troubled(flow, team);
    let (start, output) = (flow.start_level(&clock), clock.level ^ 1);
    for cell in team.items(flow.cells.owned) {
        let (first, after) = (
            flow.mixture_state(start, cell),
            flow.mixture_state(output, cell),
        );
        if !advance::<D>(flow, &clock, cell) {
            // The attempt is lost, but it goes on from a sound state to find every other failure.
            note_failure(flow, &clock, cell);
            after.copy_rows(first, 0..flow.mixture.rows());
            flow.level::<D>(output)
                .copy::<D>(flow.level::<D>(start), cell);
        }
        if flow.stage != Stage::Second {
            let is_first = flow.stage == Stage::First;
            flow.mixture
                .ranges
                .note(if is_first { first } else { after });
        }
        if flow.mixture.reacts && flow.stage == Stage::Third {
            let pace = if flow.transport.is_viscous {
                Coefficients::new(flow, cell).pace()
            } else {
                1.0
            };
            after.set(
                row::OWED_TIME,
                fma(pace, clock.dt, first.get(row::OWED_TIME)),
            );
            after.set(row::LEAD_TIME, 0.5 * pace * clock.dt);
            after.set(row::CHEMISTRY_STEP, first.get(row::CHEMISTRY_STEP));
        }
    }
}

/// Says whether the new state is physical. The stage's input may be in the level of its output.
#[inline(always)]
fn advance<const D: usize>(flow: &Flow, clock: &Clock, cell: usize) -> bool {
    let (mixture, share, step) = (
        &flow.mixture,
        flow.stage.weight(),
        step_per_volume(flow, clock, cell),
    );
    let (start, input, output) = (
        flow.start_level(clock),
        flow.input_level(clock),
        clock.level ^ 1,
    );
    let (mixture_states, gas) = (
        [
            flow.mixture_state(start, cell),
            flow.mixture_state(input, cell),
            flow.mixture_state(output, cell),
        ],
        flow.mixture_state(input, cell).gas(),
    );
    let state = |level: usize| Conserved {
        energy: flow.mixture_state(level, cell).get(row::ENERGY),
        ..flow.level::<D>(level).get::<D>(cell)
    };
    let (first, before) = (state(start), state(input));
    let residual = residual::<D>(flow, clock, cell, flow.level::<D>(input).get(cell));
    let faces: [_; 6] = core::array::from_fn(|number| {
        if number < 2 * D {
            flow.cells.face(cell, number)
        } else {
            CellFace::NONE
        }
    });
    let inflow = |left_row: usize, right_row: usize| {
        let mut total = 0.0;
        for face in faces {
            if face != CellFace::NONE {
                let (sign, row) = if face.side() == 0 {
                    (-1.0, left_row)
                } else {
                    (1.0, right_row)
                };
                total = fma(
                    sign,
                    flow.fluxes.get(row * flow.faces.count + face.face()),
                    total,
                );
            }
        }
        total
    };
    let after = first.add_scaled(share, before.minus(first).add_scaled(step, residual));

    let (mut sum, mut is_drained) = (0.0, false);
    for species in 0..mixture.species() {
        let (row, at_start) = (
            Mixture::first_species_flux(D) + species,
            first.density * mixture_states[0].fraction(species),
        );
        let change = fma(
            step,
            inflow(row, row),
            before.density * mixture_states[1].fraction(species) - at_start,
        );
        let mass = fma(share, change, at_start);
        is_drained |= mass < -NEGLIGIBLE * before.density;
        mixture_states[2].set_fraction(species, max(mass, 0.0));
        sum += max(mass, 0.0);
    }
    if is_drained {
        return false;
    }
    // The sum is the density, but for round-off.
    mixture_states[2].normalise(mixture.species(), sum);
    if mixture.is_double_flux {
        let frozen = |level: usize| flow.level::<D>(level).as_gas::<D>(gas, cell);
        let (first, before, row) = (
            frozen(start),
            frozen(input),
            double_flux::first_row::<D>(flow),
        );
        let residual = Conserved {
            energy: inflow(row, row + 1),
            ..residual
        };
        let pressure = |state| gas.primitive::<D>(state).pressure;
        let pressures = [
            pressure(before),
            pressure(before.add_scaled(step, residual)),
        ];
        if double_flux::is_contact::<D>(flow, faces, pressures) {
            let after = first.add_scaled(share, before.minus(first).add_scaled(step, residual));
            return flow.set_mixed_at_pressure(output, cell, after, pressure(after));
        }
    }
    let (energy, guess) = (
        (after.energy - after.kinetic_energy()) / after.density,
        mixture_states[1].get(row::TEMPERATURE),
    );
    let Some(caloric) = mixture
        .thermo
        .at_energy(energy, guess, |species| mixture_states[2].fraction(species))
    else {
        return false;
    };
    flow.set_mixed(output, cell, after, caloric);
    after.density > 0.0
}
