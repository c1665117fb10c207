//! The kernels that hand cells to the chemistry, and take them back.
//!
//! This is Strang's splitting with neighbouring half steps fused. Before a step, a cell reacts for
//! what it owes and half its last step more. A look at the solution reacts for what it owes alone.
//! Both leave the solution itself as it was, and write [`REACTED_LEVEL`].

use eider_core::clock::{Clock, Stage, counter};
use eider_core::gas::Conserved;
use eider_core::math::{max, min};
use eider_core::parallel::Team;
use eider_core::reactors::Batch;
use eider_layout::mixture::row;
use eider_layout::state::REACTED_LEVEL;

use crate::Flow;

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
    for cell in team.items(flow.mesh.cells.owned) {
        let Some((clock, _)) = flow.state.stage_input::<D>() else {
            batch.spans.set(cell, 0.0);
            continue;
        };
        let (mixture_state, density) = (
            flow.state.mixture_state(clock.level, cell),
            flow.state.level::<D>(clock.level).pair(0, cell).0[0],
        );
        let temperature = mixture_state.get(row::TEMPERATURE);
        if temperature < arguments.frozen_below {
            batch.spans.set(cell, 0.0);
            batch.costs.set(cell, 0);
            continue;
        }
        for species in 0..flow.state.species {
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
                flow.state.stage,
                mixture_state.get(row::OWED_TIME),
                mixture_state.get(row::LEAD_TIME),
            ),
        );
    }
}

#[inline(always)]
pub fn empty_reactors<const D: usize>(arguments: &SplitArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, reacted)) = flow.state.stage_input::<D>() else {
        return;
    };
    for cell in team.items(flow.mesh.cells.owned) {
        let (before, after) = (
            flow.state.mixture_state(clock.level, cell),
            flow.state.mixture_state(REACTED_LEVEL, cell),
        );
        let owed = before.get(row::OWED_TIME);
        let span = reaction_span(&clock, flow.state.stage, owed, before.get(row::LEAD_TIME));
        let was_handed_over = span > 0.0 && before.get(row::TEMPERATURE) >= arguments.frozen_below;
        if !(was_handed_over && take_back::<D>(arguments, &clock, cell)) {
            after.copy_rows(before, 0..flow.state.mixture_rows());
            reacted.copy::<D>(flow.state.level::<D>(clock.level), cell);
            if was_handed_over && flow.state.stage != Stage::Observe {
                flow.state.counters.atomic_min(
                    counter::UNREACTED_CELL,
                    flow.mesh.cells.global_ids.get(cell),
                );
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
        arguments.flow.state.mixture_state(REACTED_LEVEL, cell),
    );
    let mut sum = 0.0;
    for species in 0..flow.state.species {
        let mass = batch.densities.get(species * batch.stride + cell);
        after.set_fraction(species, mass);
        sum += mass;
    }
    after.normalise(flow.state.species, sum);
    after.set(row::CHEMISTRY_STEP, batch.steps.get(cell));
    let state = Conserved::<D> {
        energy: flow.state.mixture_state(clock.level, cell).get(row::ENERGY),
        ..flow.state.level::<D>(clock.level).get(cell)
    };
    let energy = (state.energy - state.kinetic_energy()) / state.density;
    let Some(caloric) =
        flow.model
            .mixture
            .thermo
            .at_energy(energy, batch.temperatures.get(cell), |species| {
                after.fraction(species)
            })
    else {
        return false;
    };
    flow.set_mixed(REACTED_LEVEL, cell, state, caloric);
    batch.failures.get(cell) == 0
}
