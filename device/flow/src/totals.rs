//! Kernels that give a closed domain back what a step of a steady run took from its totals.
//!
//! Cells that take steps of their own do not conserve. The totals decide which steady state it is,
//! so each loss is spread over the cells. At a steady state there is none.

use eider_core::clock::Clock;
use eider_core::gas::Conserved;
use eider_core::math::fma;
use eider_core::parallel::{Team, View};
use eider_core::sum::{self, LIMBS, PartialSum};
use eider_layout::mixture::row;

use crate::Flow;
use crate::residual::contents;
use crate::update::note_failure;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TotalArguments {
    pub flow: Flow,
    /// The totals to keep, by their number among the conserved variables and then the transported ones.
    pub variables: View<u32>,
    /// Whether they are masses alone, or else none is.
    pub are_masses: bool,
    /// Two exact sums for each, which are zero at the start: its loss, and the cells' weights.
    pub sums: View<u64>,
    /// By variable: what a cell gets back for each unit of its weight. It is zero for the others.
    pub refunds: View<f64>,
}

/// What a cell holds of a variable, and its weight: itself for a mass, so that zero stays zero,
/// the density for momentum and scalars, and the pressure for energy.
#[inline(always)]
fn amount_and_weight<const D: usize>(
    flow: &Flow,
    clock: &Clock,
    level: usize,
    cell: usize,
    variable: usize,
) -> [f64; 2] {
    let state = contents::<D>(flow, level, cell);
    if variable <= D {
        [state[variable], state.density]
    } else if variable == D + 1 {
        [
            state.energy,
            flow.state.level::<D>(level).record::<D>(cell)[D + 2],
        ]
    } else {
        let index = variable - (D + 2);
        let amount = state.density * flow.per_mass(clock, level, cell, index);
        [
            amount,
            if index < flow.state.species {
                amount.abs()
            } else {
                state.density
            },
        ]
    }
}

#[inline(always)]
pub fn sum_losses<const D: usize>(arguments: &TotalArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, _)) = flow.state.stage_input::<D>() else {
        return;
    };
    for index in 0..arguments.variables.len() {
        let variable = arguments.variables.get(index) as usize;
        let sum =
            |half: usize| PartialSum::new(arguments.sums.part((2 * index + half) * LIMBS, LIMBS));
        let (mut loss, mut weights) = (sum(0), sum(1));
        for cell in team.local_range(flow.mesh.cells.owned) {
            let [before, _] = amount_and_weight::<D>(flow, &clock, clock.level, cell, variable);
            let [after, weight] =
                amount_and_weight::<D>(flow, &clock, clock.level ^ 1, cell, variable);
            let volume = flow.mesh.cells.volumes.get(cell);
            loss.add(volume * (before - after));
            weights.add(volume * weight);
        }
        loss.flush();
        weights.flush();
    }
}

#[inline(always)]
pub fn find_refunds(arguments: &TotalArguments, team: Team) {
    for index in team.items(arguments.variables.len()) {
        let take = |half: usize| {
            let first = (2 * index + half) * LIMBS;
            let value = sum::value(&arguments.sums.get_many::<LIMBS>(first));
            arguments.sums.set_many(first, [0; LIMBS]);
            value
        };
        let (loss, weight) = (take(0), take(1));
        let refund = if weight > 0.0 { loss / weight } else { 0.0 };
        arguments
            .refunds
            .set(arguments.variables.get(index) as usize, refund);
    }
}

#[inline(always)]
pub fn refund_losses<const D: usize>(arguments: &TotalArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, _)) = flow.state.stage_input::<D>() else {
        return;
    };
    let level = clock.level ^ 1;
    for cell in team.items(flow.mesh.cells.owned) {
        let is_physical = if arguments.are_masses {
            refund_masses::<D>(flow, arguments.refunds, level, cell)
        } else {
            refund_the_rest::<D>(flow, &clock, arguments.refunds, level, cell)
        };
        if !is_physical {
            note_failure(flow, &clock, cell);
        }
    }
}

/// The new mass has the cell's velocity, and its pressure over density.
#[inline(always)]
fn refund_masses<const D: usize>(
    flow: &Flow,
    refunds: View<f64>,
    level: usize,
    cell: usize,
) -> bool {
    let states = flow.state.level::<D>(level);
    let (state, pressure) = (states.get::<D>(cell), states.record::<D>(cell)[D + 2]);
    if !flow.state.is_mixture() {
        return store(flow, level, cell, state.add_scaled(refunds.get(0), state));
    }
    let (mixture_state, mut growth) = (flow.state.mixture_state(level, cell), 0.0);
    for species in 0..flow.state.species {
        let fraction = mixture_state.fraction(species);
        let grown = fma(refunds.get(D + 2 + species), fraction.abs(), fraction);
        mixture_state.set_fraction(species, grown);
        growth += grown;
    }
    mixture_state.normalise(flow.state.species, growth);
    flow.set_mixed_at_pressure(
        level,
        cell,
        Conserved::ZERO.add_scaled(growth, state),
        growth * pressure,
    )
}

#[inline(always)]
fn refund_the_rest<const D: usize>(
    flow: &Flow,
    clock: &Clock,
    refunds: View<f64>,
    level: usize,
    cell: usize,
) -> bool {
    for scalar in 0..flow.model.scalars.count() {
        let values = flow.scalar_values(clock, level, scalar);
        values.set(
            cell,
            values.get(cell) + refunds.get(D + 2 + flow.state.species + scalar),
        );
    }
    let state = Conserved::<D>::from_fn(|variable| {
        let [amount, weight] = amount_and_weight::<D>(flow, clock, level, cell, variable);
        fma(refunds.get(variable), weight, amount)
    });
    if !flow.state.is_mixture() {
        return store(flow, level, cell, state);
    }
    let (mixture_state, energy) = (
        flow.state.mixture_state(level, cell),
        (state.energy - state.kinetic_energy()) / state.density,
    );
    let guess = mixture_state.get(row::TEMPERATURE);
    let Some(caloric) = flow
        .model
        .mixture
        .thermo
        .at_energy(energy, guess, |species| mixture_state.fraction(species))
    else {
        return false;
    };
    flow.set_mixed(level, cell, state, caloric);
    true
}

/// Writes a cell of one gas if it is physical, and says whether it is.
#[inline(always)]
fn store<const D: usize>(flow: &Flow, level: usize, cell: usize, state: Conserved<D>) -> bool {
    let primitive = flow.state.gas.primitive(state);
    if primitive.is_physical() {
        flow.state
            .level::<D>(level)
            .set(cell, state, primitive.pressure);
    }
    primitive.is_physical()
}
