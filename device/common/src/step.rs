//! The kernels that choose the size of a step, and keep or throw away an attempt at it.

use eider_core::clock::{Clock, LANDING_SLACK, Status, counter};
use eider_core::parallel::{Team, View};

/// Attempts at one size of a step.
const MAX_ATTEMPTS: u64 = 12;
/// The run fails when a step has been halved this often.
const MAX_HALVINGS: u64 = 16;
/// A step that fails above this Courant number is not halved. No scheme is stable there behind
/// a shock, and halving would only keep a ruined run going.
const MAX_RETRIED_COURANT: f64 = 1.5;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ClockArguments {
    pub clock: View<Clock>,
    pub counters: View<u64>,
}

#[inline(always)]
pub fn begin_step(arguments: &ClockArguments, team: Team) {
    let mut clock = arguments.clock.get(0);
    if !team.is_root() || !clock.is_running() {
        return;
    }
    let stable_dt = f64::from_bits(arguments.counters.get(counter::STABLE_DT));
    let dt = clock.step_size(stable_dt);
    if clock.cfl == 0.0 {
        clock.courant = dt / stable_dt;
    }
    arguments.counters.set(counter::STABLE_DT, u64::MAX);
    let remaining = clock.end - clock.time;
    let whole = if dt * (1.0 + LANDING_SLACK) >= remaining {
        remaining
    } else {
        dt
    };
    let dt = whole * clock.share_of_step();
    let advances = clock.time + dt > clock.time;
    if !advances {
        clock.status = Status::Stalled;
    } else if clock.time + dt * (1.0 - LANDING_SLACK) > clock.pause_time {
        clock.status = Status::Paused;
    } else {
        (clock.dt_before, clock.dt) = (clock.dt, dt);
        clock.troubled_before = arguments.counters.get(counter::TROUBLED_EVER);
    }
    if !clock.is_running() {
        // The reconstruction and the chemistry did not wait for this verdict.
        arguments.counters.set(counter::TROUBLED, 0);
        arguments.counters.set(counter::IN_SHOCK, 0);
        arguments.counters.set(counter::UNREACTED_CELL, u64::MAX);
    }
    arguments.clock.set(0, clock);
}

#[inline(always)]
pub fn end_step(arguments: &ClockArguments, team: Team) {
    let (mut clock, counters) = (arguments.clock.get(0), arguments.counters);
    if !team.is_root() || !clock.is_running() {
        return;
    }
    clock.attempt += 1;
    clock.failed_cell = counters.get(counter::FAILED_CELL);
    if counters.get(counter::UNREACTED_CELL) != u64::MAX {
        (clock.status, clock.failed_cell) =
            (Status::Unreacted, counters.get(counter::UNREACTED_CELL));
    } else if counters.get(counter::BAD_BOUNDARY) != u64::MAX {
        (clock.status, clock.failed_cell) =
            (Status::BadBoundary, counters.get(counter::BAD_BOUNDARY));
    } else if counters.get(counter::OUTRUN_CELL) != u64::MAX && may_halve(&clock) {
        halve(&mut clock);
    } else if clock.failed_cell == u64::MAX {
        let lands = clock.dt == clock.end - clock.time;
        if !clock.is_steady() {
            clock.time = if lands {
                clock.end
            } else {
                clock.time + clock.dt
            };
        }
        clock.step += 1;
        clock.level ^= 1;
        (clock.first_attempt, clock.halvings) = (clock.attempt, 0);
        if lands || clock.step >= clock.last_step {
            clock.status = Status::Finished;
        }
    } else if counters.get(counter::NEW_FAILURE) != u64::MAX
        && clock.attempt - clock.first_attempt < MAX_ATTEMPTS
    {
        clock.repeated_steps += 1;
    } else if may_halve(&clock) {
        halve(&mut clock);
    } else {
        clock.status = Status::NonPhysical;
    }
    for failure in counter::FAILURES {
        counters.set(failure, u64::MAX);
    }
    arguments.clock.set(0, clock);
}

#[inline(always)]
fn may_halve(clock: &Clock) -> bool {
    clock.halvings < MAX_HALVINGS && clock.courant <= MAX_RETRIED_COURANT
}

/// Starts the step again at half the size, with no cell at first order.
#[inline(always)]
fn halve(clock: &mut Clock) {
    clock.repeated_steps += 1;
    (clock.first_attempt, clock.halvings) = (clock.attempt, clock.halvings + 1);
}
