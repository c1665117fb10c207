//! The kernels that move a flow along a direction, and that resize its steps in pseudo-time.

use eider_core::clock::{Clock, counter};
use eider_core::gas::Primitive;
use eider_core::math::{fma, largest_noted, max, min};
use eider_core::parallel::Team;

use super::NewtonArguments;

/// The largest relative change of a probe, which balances round-off against curvature.
const PROBE: f64 = 1e-7;
/// A trial may leave no less than this share of a positive variable of turbulence.
const LEAST_KEPT: f64 = 0.2;
pub const COURANT_RANGE: [f64; 2] = [0.01, 1e12];

#[inline(always)]
pub(super) fn probe_share(arguments: &NewtonArguments) -> f64 {
    PROBE / max(largest_noted(arguments.direction_size.get(0)), 1e-200)
}

/// A probe keeps the list of shocks that its base has made.
#[inline(always)]
pub fn probe<const D: usize>(arguments: &NewtonArguments, team: Team) {
    let Some(clock) = arguments.flow.state.running_clock() else {
        return;
    };
    if team.index == 0 && team.is_root() {
        arguments.flow.state.counters.set(counter::TROUBLED, 0);
    }
    let share = probe_share(arguments);
    for cell in team.items(arguments.flow.mesh.cells.owned) {
        let direction = arguments.of_cell::<D>(arguments.direction, cell);
        displace::<D>(
            arguments,
            &clock,
            cell,
            #[inline(always)]
            |row| share * direction.get(row),
        );
    }
}

/// Each cell takes as much of the direction as keeps its change moderate.
#[inline(always)]
pub fn try_direction<const D: usize>(arguments: &NewtonArguments, team: Team) {
    let (flow, share, tune) = (
        &arguments.flow,
        arguments.control.get(0).share,
        &arguments.tune,
    );
    let Some(clock) = flow.state.running_clock() else {
        return;
    };
    if team.index == 0 && team.is_root() {
        flow.state.counters.set(counter::TROUBLED, 0);
        flow.state.counters.set(counter::IN_SHOCK, 0);
    }
    for cell in team.items(flow.mesh.cells.owned) {
        let of_cell = |vector| arguments.of_cell::<D>(vector, cell);
        let (taken, mut size) = (of_cell(arguments.taken), 0.0);
        let wanted = |row: usize| {
            if share > 0.0 {
                share * of_cell(arguments.direction).get(row)
            } else {
                0.0
            }
        };
        for row in 0..D + 2 {
            size = max(size, wanted(row).abs());
        }
        let allowed = min(tune[5] / size, 1.0);
        for row in 0..D + 2 {
            taken.set(row, allowed * wanted(row));
        }
        for index in 0..flow.transported() {
            let (row, mut change) = (D + 2 + index, allowed * wanted(D + 2 + index));
            let share_of_scale =
                of_cell(arguments.values).get(row) / of_cell(arguments.scales).get(row);
            if index < flow.state.species {
                change = max(change, -share_of_scale);
            } else if let Some(variable) = flow.turbulence_variable(index) {
                let is_positive =
                    flow.model.scalars.kinds.get(variable).properties().bounds[0] > 0.0;
                change = min(
                    max(
                        change,
                        (LEAST_KEPT - 1.0) * if is_positive { share_of_scale } else { 1.0 },
                    ),
                    tune[6],
                );
            }
            taken.set(row, change);
        }
        arguments.allowed.set(cell, allowed);
        displace::<D>(
            arguments,
            &clock,
            cell,
            #[inline(always)]
            |row| taken.get(row),
        );
    }
}

/// Writes the spare level.
#[inline(always)]
fn displace<const D: usize>(
    arguments: &NewtonArguments,
    clock: &Clock,
    cell: usize,
    change: impl Fn(usize) -> f64,
) {
    let (flow, level) = (&arguments.flow, clock.level ^ 1);
    let (values, scales) = (
        arguments.of_cell::<D>(arguments.values, cell),
        arguments.of_cell::<D>(arguments.scales, cell),
    );
    let moved = |row: usize| fma(scales.get(row), change(row), values.get(row));
    let mut state = Primitive {
        density: moved(0),
        velocity: [0.0; D],
        pressure: moved(D + 1),
    };
    for axis in 0..D {
        state.velocity[axis] = moved(1 + axis);
    }
    for scalar in 0..flow.model.scalars.count() {
        flow.scalar_values(clock, level, scalar)
            .set(cell, moved(D + 2 + flow.state.species + scalar));
    }
    let conserved = flow.state.gas.conserved(state);
    if !flow.state.is_mixture() {
        // A checkpoint has only the conserved variables.
        return flow.state.level::<D>(level).set(
            cell,
            conserved,
            flow.state.gas.primitive(conserved).pressure,
        );
    }
    let (mixture_state, mut sum) = (flow.state.mixture_state(level, cell), 0.0);
    for species in 0..flow.state.species {
        mixture_state.set_fraction(species, moved(D + 2 + species));
        sum += mixture_state.fraction(species);
    }
    mixture_state.normalise(flow.state.species, sum);
    flow.set_mixed_at_pressure(level, cell, conserved, state.pressure);
}

/// A cell whose change was limited takes a smaller step next.
#[inline(always)]
pub fn resize_steps(arguments: &NewtonArguments, team: Team) {
    let Some(clock) = arguments.flow.state.running_clock() else {
        return;
    };
    let (factor, [least, most]) = (arguments.control.get(0).courant_factor, COURANT_RANGE);
    for cell in team.items(arguments.flow.mesh.cells.owned) {
        let allowed = arguments.allowed.get(cell);
        let factor = if allowed < 1.0 && arguments.tune[8] > 0.0 {
            min(factor, 1.0) * max(allowed, arguments.tune[8])
        } else {
            factor
        };
        let courant = factor * arguments.courants(clock.level).get(cell);
        arguments
            .courants(clock.level ^ 1)
            .set(cell, min(max(courant, least), most));
    }
}
