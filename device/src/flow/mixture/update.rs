//! The kernel that takes one Runge-Kutta stage in a mixture's cells.

use super::diffusion::Coefficients;
use super::{Mixture, row};
use crate::clock::{Clock, Stage};
use crate::flow::storage::{CellFace, Flow};
use crate::flow::update::{count_troubled, gain, note_failure, step_per_volume};
use crate::gas::Conserved;
use crate::math::{fma, max};
use crate::parallel::Team;

#[inline(always)]
pub fn mixture_update<const D: usize>(flow: &Flow, team: Team) {
    let Some((clock, _)) = flow.stage_input::<D>() else {
        return;
    };
    count_troubled(flow, team);
    let (start, output) = (flow.start_level(&clock), clock.level ^ 1);
    for cell in team.items(flow.cells.owned) {
        let (first, after) = (flow.makeup(start, cell), flow.makeup(output, cell));
        if !advance::<D>(flow, &clock, cell) {
            // The attempt is lost, but it goes on from a sound state to find every other failure.
            note_failure(flow, &clock, cell);
            after.copy_rows(first, 0..flow.mixture.rows());
            flow.level::<D>(output)
                .copy::<D>(flow.level::<D>(start), cell);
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
        flow.stage.share(),
        step_per_volume(flow, clock, cell),
    );
    let (start, input, output) = (
        flow.start_level(clock),
        flow.input_level(clock),
        clock.level ^ 1,
    );
    let (makeups, gas) = (
        [
            flow.makeup(start, cell),
            flow.makeup(input, cell),
            flow.makeup(output, cell),
        ],
        flow.makeup(input, cell).gas(),
    );
    // With double flux (Abgrall and Karni 2001) a cell is a perfect gas for the length of a stage.
    let state = |level: usize| {
        let record = flow.level::<D>(level).record::<D>(cell);
        let state = Conserved::<D>::from_fn(|variable| record[variable]);
        let frozen = || {
            fma(
                gas.energy_per_pressure,
                record[D + 2],
                state.kinetic_energy(),
            )
        };
        Conserved {
            energy: if mixture.is_double_flux {
                frozen()
            } else {
                flow.makeup(level, cell).get(row::ENERGY)
            },
            ..state
        }
    };
    let (first, before) = (state(start), state(input));
    let mut gain = gain::<D>(flow, clock, cell, flow.level::<D>(input).get(cell));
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
    if mixture.is_double_flux {
        gain.energy = inflow(D + 1, D + 2);
    }
    let after = first.add_scaled(share, before.minus(first).add_scaled(step, gain));

    let mut sum = 0.0;
    for species in 0..mixture.species() {
        let (row, at_start) = (
            Mixture::first_species_flux(D) + species,
            first.density * makeups[0].fraction(species),
        );
        let change = fma(
            step,
            inflow(row, row),
            before.density * makeups[1].fraction(species) - at_start,
        );
        let mass = max(fma(share, change, at_start), 0.0);
        makeups[2].set_fraction(species, mass);
        sum += mass;
    }
    makeups[2].normalise(mixture.species(), sum);
    if mixture.is_double_flux {
        return flow.set_mixed_at_pressure(output, cell, after, gas.primitive(after).pressure);
    }
    let (energy, guess) = (
        (after.energy - after.kinetic_energy()) / after.density,
        makeups[1].get(row::TEMPERATURE),
    );
    let Some(caloric) = mixture
        .thermo
        .at_energy(energy, guess, |species| makeups[2].fraction(species))
    else {
        return false;
    };
    flow.set_mixed(output, cell, after, caloric);
    after.density > 0.0
}
