//! The sink that takes one Runge-Kutta stage in a mixture's cells, and its kernel.

use eider_core::clock::{Clock, Stage};
use eider_core::gas::Conserved;
use eider_core::math::{fma, max};
use eider_core::parallel::Team;
use eider_layout::mixture::{MixtureState, row};

use super::diffusion::Coefficients;
use super::double_flux;
use crate::Flow;
use crate::residual::{Sink, Terms, contents, inflow, residual};
use crate::update::{RkUpdate, count_troubled, note_failure};

/// A species may end this share of the density below zero, which is far less than the round-off in
/// the others. If one ends lower, the step is repeated with first-order fluxes round its cell.
const NEGLIGIBLE: f64 = 1e-18;

#[inline(always)]
pub fn mixture_update<const D: usize, const IS_PLAIN: bool>(flow: &Flow, team: Team) {
    let terms = Terms::new(IS_PLAIN);
    let Some((clock, _)) = flow.state.stage_input::<D>() else {
        return;
    };
    count_troubled(flow, team);
    let (start, output) = (flow.state.start_level(&clock), clock.level ^ 1);
    for cell in team.items(flow.mesh.cells.owned) {
        let (first, after) = (
            flow.state.mixture_state(start, cell),
            flow.state.mixture_state(output, cell),
        );
        if !advance::<D>(flow, &clock, terms, cell) {
            // The attempt is lost, but it goes on from a sound state to find every other failure.
            note_failure(flow, &clock, cell);
            after.copy_rows(first, 0..flow.state.mixture_rows());
            flow.state
                .level::<D>(output)
                .copy::<D>(flow.state.level::<D>(start), cell);
        }
        if flow.state.stage != Stage::Middle {
            let is_first = flow.state.stage == Stage::First;
            flow.model
                .mixture
                .ranges
                .note(if is_first { first } else { after });
        }
        if flow.state.reacts && flow.state.stage == Stage::Last {
            let pace = if flow.model.transport.is_viscous {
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

/// Says whether the new state is physical.
#[inline(always)]
fn advance<const D: usize>(flow: &Flow, clock: &Clock, terms: Terms, cell: usize) -> bool {
    let (start, input) = (flow.state.start_level(clock), flow.state.input_level(clock));
    let mut sink = MixtureUpdate {
        stage: RkUpdate::new(
            flow,
            clock,
            cell,
            [
                contents::<D>(flow, start, cell),
                contents::<D>(flow, input, cell),
            ],
        ),
        mixture_states: [
            flow.state.mixture_state(start, cell),
            flow.state.mixture_state(input, cell),
            flow.state.mixture_state(clock.level ^ 1, cell),
        ],
        residual: Conserved::ZERO,
        mass: 0.0,
        is_drained: false,
    };

    residual(
        flow,
        clock,
        cell,
        terms,
        flow.state.level::<D>(input).get(cell),
        &mut sink,
    );
    !sink.is_drained && sink.finish(terms)
}

struct MixtureUpdate<'a, const D: usize> {
    stage: RkUpdate<'a, D>,
    /// At the step's start, and the stage's input and output. The last two may be one.
    mixture_states: [MixtureState; 3],
    residual: Conserved<D>,
    /// That of the species so far.
    mass: f64,
    is_drained: bool,
}

impl<const D: usize> Sink<D> for MixtureUpdate<'_, D> {
    #[inline(always)]
    fn flow(&mut self, residual: Conserved<D>) {
        self.residual = residual;
        self.stage.flow(residual);
    }

    #[inline(always)]
    fn species(&mut self, index: usize, residual: f64) {
        let [start, input, output] = self.mixture_states;
        let mass = self
            .stage
            .amount([start.fraction(index), input.fraction(index)], residual);
        self.is_drained |= mass < -NEGLIGIBLE * self.stage.before.density;
        output.set_fraction(index, max(mass, 0.0));
        self.mass += max(mass, 0.0);
    }

    #[inline(always)]
    fn scalar(&mut self, index: usize, residual: f64) {
        self.stage.scalar(index, residual);
    }
}

impl<const D: usize> MixtureUpdate<'_, D> {
    /// Writes the thermodynamics that follow, and says whether they are physical.
    #[inline(always)]
    fn finish(&self, terms: Terms) -> bool {
        let (
            RkUpdate {
                flow,
                clock,
                cell,
                step,
                after,
                ..
            },
            [_, input, output],
        ) = (self.stage, self.mixture_states);
        let (mixture, level) = (&flow.model.mixture, clock.level ^ 1);
        // The sum is the density, but for round-off.
        output.normalise(flow.state.species, self.mass);
        // A sponge brings gas of its own, whose energy means nothing to the cell's.
        if mixture.is_double_flux && (terms == Terms::Plain || flow.sponge_rate(cell) == 0.0) {
            let (gas, faces) = (input.gas(), terms.faces_of::<D>(flow, cell));
            let first = flow
                .state
                .level::<D>(flow.state.start_level(clock))
                .as_gas::<D>(gas, cell);
            let before = flow
                .state
                .level::<D>(flow.state.input_level(clock))
                .as_gas::<D>(gas, cell);
            let mut residual = Conserved {
                energy: double_flux::energy_inflow(flow, faces),
                ..self.residual
            };
            if terms == Terms::All {
                residual.energy += self.residual.energy - inflow(flow, faces, D + 1);
            }
            let pressure = |state| gas.primitive::<D>(state).pressure;
            let pressures = [
                pressure(before),
                pressure(before.add_scaled(step, residual)),
            ];
            if double_flux::is_contact(flow, faces, pressures) {
                let after = RkUpdate {
                    first,
                    before,
                    ..self.stage
                }
                .advanced(residual);
                return flow.set_mixed_at_pressure(level, cell, after, pressure(after));
            }
        }
        let energy = (after.energy - after.kinetic_energy()) / after.density;
        let guess = input.get(row::TEMPERATURE);
        let Some(caloric) = mixture
            .thermo
            .at_energy(energy, guess, |species| output.fraction(species))
        else {
            return false;
        };
        flow.set_mixed(level, cell, after, caloric);
        after.density > 0.0
    }
}
