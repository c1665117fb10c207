//! The kernel that takes the place of TENO's troubled pass in implicit steps.
//!
//! A choice of stencils jumps as the flow changes, so its equations need have no solution. Here a
//! troubled cell goes over smoothly from its central polynomial to MUSCL's limited slopes.

use eider_core::clock::counter;
use eider_core::gas::Conserved;
use eider_core::math::{fma, max, min};
use eider_core::parallel::{GROUPS, Team, View};
use eider_layout::mixture::to_surrogate;
use eider_layout::positivity::allowed_share;
use eider_layout::reals::Precision;
use eider_layout::selection::{TROUBLED_VARIANCE, Troubled};
use eider_layout::table::Tables;

use crate::gradients::{GradientArguments, reconstruct};
use crate::slopes::fit;

/// The variance at which nothing is left of the polynomial.
const LIMITED_VARIANCE: f64 = 4.0 * TROUBLED_VARIANCE;
/// Nor is anything, once positivity would allow this much less than all of it.
const LIMITED_LOSS: f64 = 0.1;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct BlendArguments {
    pub slopes: GradientArguments,
    pub teno_tables: Tables,
    pub troubled: View<Troubled>,
    /// Whether its cells count among the run's troubled ones.
    pub counts: bool,
}

/// Any number of teams share the work, in rounds.
#[inline(always)]
pub fn blend_troubled<const D: usize>(arguments: &BlendArguments, team: Team) {
    let state = &arguments.slopes.flow.state;
    let Some(clock) = state.running_clock() else {
        return;
    };
    let (total, mut first) = (
        state.counters.get(counter::TROUBLED) as usize,
        team.index * team.shape.items,
    );
    while first < total {
        for task in team.tasks(team.shape.items.min(total - first)) {
            blend::<D>(
                arguments,
                state.input_level(&clock),
                arguments.troubled.get(first + task),
            );
        }
        first += team.count * team.shape.items;
    }
}

#[inline(always)]
fn blend<const D: usize>(
    arguments: &BlendArguments,
    level: usize,
    Troubled {
        batch_slot,
        variance,
    }: Troubled,
) {
    let (flow, tables) = (
        &arguments.slopes.flow,
        arguments.slopes.tables.known_to_be(Precision::Double),
    );
    let (state, place, states) = (
        &flow.state,
        batch_slot % GROUPS,
        flow.state.level::<D>(level),
    );
    let batch = tables.batch::<D, 2>(batch_slot / GROUPS);
    let (cell, table) = (
        batch.cell(place),
        arguments.teno_tables.of_cell(
            &arguments.teno_tables.batches.get(batch_slot / GROUPS),
            place,
        ),
    );
    let (gas, slopes) = (
        state.gas_in(level, cell),
        fit::<D>(states, cell, &tables.of_cell(&batch, place)),
    );
    let central = |point: usize| -> Conserved<D> {
        let found = state.face_states.get(batch_slot, point);
        if state.is_mixture() {
            to_surrogate(gas, found)
        } else {
            found
        }
    };

    let mut severity = (variance - TROUBLED_VARIANCE) / (LIMITED_VARIANCE - TROUBLED_VARIANCE);
    for point in 0..table.layout.points.into() {
        let allowed = allowed_share(
            state.gas,
            central(point),
            states.get(cell),
            states.record::<D>(cell)[D + 2],
        );
        severity = max(severity, (1.0 - allowed) / LIMITED_LOSS);
    }
    let severity = min(max(severity, 0.0), 1.0);
    let share = severity * severity * fma(-2.0, severity, 3.0);
    state.set_pressure_ratio(
        batch_slot,
        cell,
        fma(share, f64::from(slopes.pressure_ratio()) - 1.0, 1.0) as f32,
    );
    reconstruct(
        &arguments.slopes,
        gas.gamma,
        &table,
        slopes,
        #[inline(always)]
        |point, limited| {
            let blended = if share < 1.0 {
                limited.add_scaled(1.0 - share, central(point).minus(limited))
            } else {
                limited
            };
            state.face_states.set(batch_slot, point, blended);
        },
    );
    if arguments.counts && cell < flow.mesh.cells.owned {
        state.counters.atomic_add(counter::TROUBLED_EVER, 1);
    }
}
