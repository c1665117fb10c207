//! The kernels that move a flow along a direction, and that resize its steps in pseudo-time.

use eider_core::clock::{Clock, counter};
use eider_core::gas::Primitive;
use eider_core::math::{fma, largest_noted, max, min};
use eider_core::parallel::{Team, rolled};
use eider_layout::mesh::CellFace;

use super::NewtonArguments;

/// The largest relative change of a probe, which balances round-off against curvature.
const PROBE: f64 = 1e-7;
/// The most that a trial may take from a cell's density or pressure, or change its velocity by, and the most that it may add.
const MOST_FALL: f64 = 0.5;
const MOST_RISE: f64 = 1.0;
/// The same for a variable of turbulence.
const MOST_TURBULENT_FALL: f64 = 0.8;
const MOST_TURBULENT_RISE: f64 = 3.0;

/// A cell's Courant number falls to no less than this share at once, nor below the second.
const STEEPEST_CUT: f64 = 0.3;
const LEAST_COURANT: f64 = 0.05;
const MOST_COURANT: f64 = 1e12;
/// It is at most this many times a neighbour's, so that a shock does not run into large steps.
const NEIGHBOUR_RATIO: f64 = 2.0;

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
    let (flow, share) = (&arguments.flow, arguments.control.get(0).share);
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
            let is_rise = (row == 0 || row == D + 1) && wanted(row) > 0.0;
            size = max(
                size,
                wanted(row).abs() / if is_rise { MOST_RISE } else { MOST_FALL },
            );
        }
        let allowed = min(1.0 / size, 1.0);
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
                let is_positive = flow
                    .model
                    .scalars
                    .kinds
                    .get(variable)
                    .properties()
                    .is_positive();
                change = min(
                    max(
                        change,
                        -MOST_TURBULENT_FALL * if is_positive { share_of_scale } else { 1.0 },
                    ),
                    MOST_TURBULENT_RISE,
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

/// A cell takes a smaller step next if its change was limited, or has left it far from its equations.
#[inline(always)]
pub fn resize_steps(arguments: &NewtonArguments, team: Team) {
    let Some(clock) = arguments.flow.state.running_clock() else {
        return;
    };
    let (control, owned) = (arguments.control.get(0), arguments.flow.mesh.cells.owned);
    let count = arguments.product.len() / owned.max(1);
    for cell in team.items(owned) {
        let mut left = 0.0;
        for index in cell * count..(cell + 1) * count {
            left = max(
                left,
                (arguments.weights.get(index) * arguments.product.get(index)).abs(),
            );
        }
        let allowed = min(arguments.allowed.get(cell), control.tolerated / left);
        let factor = if allowed < 1.0 {
            min(control.courant_factor, 1.0) * max(allowed, STEEPEST_CUT)
        } else {
            control.courant_factor
        };
        let (courants, mesh) = (arguments.courants(clock.level), &arguments.flow.mesh);
        let mut courant = min(
            factor * courants.get(cell),
            max(control.most_courant, STEEPEST_CUT * courants.get(cell)),
        );
        for number in 0..rolled(mesh.cells.most_faces) {
            let face = mesh.cells.face(cell, number);
            if face != CellFace::NONE && face.face() < mesh.faces.interior {
                let other = mesh.faces.cells.get(face.face())[1 - face.side()];
                courant = min(courant, NEIGHBOUR_RATIO * courants.get(other as usize));
            }
        }
        arguments
            .courants(clock.level ^ 1)
            .set(cell, min(max(courant, LEAST_COURANT), MOST_COURANT));
    }
}
