//! The kernels that hand cells to the chemistry, and take them back.
//!
//! This is Strang's splitting with neighbouring half steps fused. Before a step, a cell reacts for
//! what it owes and half its last step more. A look at the solution reacts for what it owes alone.
//! Both leave the solution itself as it was, and write [`Flow::REACTED_LEVEL`].

use super::row;
use crate::chemistry::Batch;
use crate::clock::{Clock, Stage, counter};
use crate::flow::storage::Flow;
use crate::gas::Conserved;
use crate::math::{max, min};
use crate::parallel::Team;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SplitArguments {
    pub flow: Flow,
    pub batch: Batch,
    pub frozen_below: f64,
}

/// The time that a cell reacts for, given its rows of [`row::OWED_TIME`] and [`row::LEAD_TIME`].
#[inline(always)]
pub fn reaction_span(clock: &Clock, stage: Stage, owed: f64, lead: f64) -> f64 {
    let lead = if stage == Stage::Observe {
        0.0
    } else {
        min(lead, 0.5 * (clock.end - clock.time))
    };
    max(owed + lead, 0.0)
}

#[inline(always)]
pub fn fill_reactors<const D: usize>(arguments: &SplitArguments, team: Team) {
    let (flow, batch) = (&arguments.flow, &arguments.batch);
    for cell in team.items(flow.cells.owned) {
        let Some((clock, _)) = flow.stage_input::<D>() else {
            batch.spans.set(cell, 0.0);
            continue;
        };
        let (mixture_state, density) = (
            flow.mixture_state(clock.level, cell),
            flow.level::<D>(clock.level).pair(0, cell).0[0],
        );
        let temperature = mixture_state.get(row::TEMPERATURE);
        if temperature < arguments.frozen_below {
            batch.spans.set(cell, 0.0);
            batch.costs.set(cell, 0);
            continue;
        }
        for species in 0..flow.mixture.species() {
            batch.densities.set(
                species * batch.stride + cell,
                density * mixture_state.fraction(species),
            );
        }
        batch.temperatures.set(cell, temperature);
        batch
            .steps
            .set(cell, mixture_state.get(row::CHEMISTRY_STEP));
        batch.spans.set(
            cell,
            reaction_span(
                &clock,
                flow.stage,
                mixture_state.get(row::OWED_TIME),
                mixture_state.get(row::LEAD_TIME),
            ),
        );
    }
}

#[inline(always)]
pub fn empty_reactors<const D: usize>(arguments: &SplitArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, reacted)) = flow.stage_input::<D>() else {
        return;
    };
    for cell in team.items(flow.cells.owned) {
        let (before, after) = (
            flow.mixture_state(clock.level, cell),
            flow.mixture_state(Flow::REACTED_LEVEL, cell),
        );
        let owed = before.get(row::OWED_TIME);
        let span = reaction_span(&clock, flow.stage, owed, before.get(row::LEAD_TIME));
        let was_handed_over = span > 0.0 && before.get(row::TEMPERATURE) >= arguments.frozen_below;
        if !(was_handed_over && take_back::<D>(arguments, &clock, cell)) {
            after.copy_rows(before, 0..flow.mixture.rows());
            reacted.copy::<D>(flow.level::<D>(clock.level), cell);
            if was_handed_over && flow.stage != Stage::Observe {
                flow.counters
                    .atomic_min(counter::UNREACTED_CELL, flow.cells.global_ids.get(cell));
            }
        }
        after.set(row::OWED_TIME, owed - span);
    }
}

/// Says whether the cell did react. Its density, momentum and energy keep their bits.
#[inline(always)]
fn take_back<const D: usize>(arguments: &SplitArguments, clock: &Clock, cell: usize) -> bool {
    let (flow, batch, after) = (
        &arguments.flow,
        &arguments.batch,
        arguments.flow.mixture_state(Flow::REACTED_LEVEL, cell),
    );
    let mut sum = 0.0;
    for species in 0..flow.mixture.species() {
        let mass = batch.densities.get(species * batch.stride + cell);
        after.set_fraction(species, mass);
        sum += mass;
    }
    after.normalise(flow.mixture.species(), sum);
    after.set(row::CHEMISTRY_STEP, batch.steps.get(cell));
    let state = Conserved::<D> {
        energy: flow.mixture_state(clock.level, cell).get(row::ENERGY),
        ..flow.level::<D>(clock.level).get(cell)
    };
    let energy = (state.energy - state.kinetic_energy()) / state.density;
    let Some(caloric) =
        flow.mixture
            .thermo
            .at_energy(energy, batch.temperatures.get(cell), |species| {
                after.fraction(species)
            })
    else {
        return false;
    };
    flow.set_mixed(Flow::REACTED_LEVEL, cell, state, caloric);
    batch.failures.get(cell) == 0
}
