//! Time, stop tests and failures, kept on the device so that it never waits for the host.
//!
//! Each launch of the step is an attempt. An attempt that leaves some cell non-physical is thrown
//! away, and the next repeats the step with first-order fluxes around those cells. When that no
//! longer helps, the step starts again at half the size.

use crate::parallel::{Team, View};

/// Attempts at one size of a step.
const MAX_ATTEMPTS: u64 = 12;
/// The run fails when a step has been halved this often.
const MAX_HALVINGS: u64 = 16;
/// A step that fails above this Courant number is not halved. No scheme is stable there behind
/// a shock, and halving would only keep a ruined run going.
const MAX_RETRIED_COURANT: f64 = 1.5;
/// A step is stretched by up to this share to land on the end, instead of leaving a sliver.
pub const LANDING_SLACK: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Status {
    Running,
    /// `last_step`, `end` or `tolerance` is reached.
    Finished,
    /// The next step would pass `pause_time`.
    Paused,
    /// Neither first-order fluxes nor smaller steps kept `failed_cell` physical.
    NonPhysical,
    /// The step is too small to advance the time.
    Stalled,
    /// The reactions of `failed_cell` could not be integrated.
    Unreacted,
    /// A boundary value is not physical. `failed_cell` holds [`counter::BAD_BOUNDARY`].
    BadBoundary,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Clock {
    pub status: Status,
    /// Which of the two levels of states holds the solution at `time`. Stages write the other.
    pub level: usize,
    pub step: u64,
    pub time: f64,
    /// The size of the step in progress, or of the one before.
    pub dt: f64,
    /// Zero for steps of `fixed_dt`.
    pub cfl: f64,
    pub fixed_dt: f64,
    /// The Courant number that the case asks of the latest step.
    pub courant: f64,
    /// How often the step in progress has been halved.
    pub halvings: u64,
    pub end: f64,
    pub last_step: u64,
    pub pause_time: f64,
    /// It is negative unless the run is steady. Then cells take their own steps and time stands still.
    pub tolerance: f64,
    /// That of the state at the start of the latest step.
    pub residual: f64,
    /// `dt` and the counter of troubled cells before this attempt, for a steady run that turns out
    /// to have no need of it.
    pub dt_before: f64,
    pub troubled_before: u64,
    /// Counts every attempt of the run, from 1.
    pub attempt: u64,
    /// The first attempt at the step in progress, at its present size.
    pub first_attempt: u64,
    pub repeated_steps: u64,
    /// The global id of the first cell that failed.
    pub failed_cell: u64,
}

/// The words that many threads change at once.
pub mod counter {
    /// The bits of the largest stable step at a Courant number of one.
    pub const STABLE_DT: usize = 0;
    /// The lowest global id of a cell that failed in this attempt.
    pub const FAILED_CELL: usize = 1;
    /// The same among cells that had not yet failed in this step.
    pub const NEW_FAILURE: usize = 2;
    /// The lowest global id of a cell whose reactions could not be integrated.
    pub const UNREACTED_CELL: usize = 3;
    /// The lowest code of a place where a boundary value is not physical.
    pub const BAD_BOUNDARY: usize = 4;
    /// The lowest global id of a cell whose inflow has become too fast for the step.
    pub const OUTRUN_CELL: usize = 5;
    /// The words that tell why an attempt is lost. Ranks take the least of each.
    pub const FAILURES: core::ops::Range<usize> = FAILED_CELL..TROUBLED;
    /// Cells that this stage's smooth pass handed on.
    pub const TROUBLED: usize = 6;
    /// Troubled owned cells summed over every stage of the run.
    pub const TROUBLED_EVER: usize = 7;
    /// Cells that this stage has listed as in a shock.
    pub const IN_SHOCK: usize = 8;
    /// MHD has no troubled cells, and counts its uses of floors in their place.
    pub const FLOORS: usize = TROUBLED;
    pub const FLOORS_EVER: usize = TROUBLED_EVER;
    pub const AT_START: [u64; 9] = [NONE, NONE, NONE, NONE, NONE, NONE, 0, 0, 0];
    const NONE: u64 = u64::MAX;
}

/// The stages of SSPRK3 (Shu and Osher 1988).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Stage {
    First,
    Second,
    Third,
    /// No stage: a look at the solution for the history, which works even when the run has stopped.
    Observe,
}

impl Stage {
    pub const ALL: [Self; 3] = [Self::First, Self::Second, Self::Third];

    /// The stage's result is the step's start plus this share of (Euler step less start).
    #[inline(always)]
    pub fn weight(self) -> f64 {
        match self {
            Self::First | Self::Observe => 1.0,
            Self::Second => 0.25,
            Self::Third => 2.0 / 3.0,
        }
    }
}

impl Clock {
    #[inline(always)]
    pub fn is_running(&self) -> bool {
        self.status == Status::Running
    }

    #[inline(always)]
    pub fn is_steady(&self) -> bool {
        self.tolerance >= 0.0
    }

    #[inline(always)]
    pub fn has_converged(&self) -> bool {
        self.residual <= self.tolerance
    }

    #[inline(always)]
    pub fn stage_time(&self, stage: Stage) -> f64 {
        match stage {
            Stage::First | Stage::Observe => self.time,
            Stage::Second => self.time + self.dt,
            Stage::Third => self.time + 0.5 * self.dt,
        }
    }

    /// Whether an attempt at this step, at its present size, has been thrown away.
    #[inline(always)]
    pub fn is_repeat(&self) -> bool {
        self.attempt > self.first_attempt
    }

    /// Whether a cell that last began to fail in this attempt takes first-order fluxes now.
    #[inline(always)]
    pub fn falls_back(&self, failed_in: u64) -> bool {
        self.first_attempt <= failed_in && failed_in < self.attempt
    }

    /// Whether no attempt at the next step has been thrown away.
    #[inline(always)]
    pub fn is_between_steps(&self) -> bool {
        self.attempt == self.first_attempt && self.halvings == 0
    }

    #[inline(always)]
    fn may_halve(&self) -> bool {
        self.halvings < MAX_HALVINGS && self.courant <= MAX_RETRIED_COURANT
    }

    /// Starts the step again at half the size, with no cell at first order.
    #[inline(always)]
    fn halve(&mut self) {
        self.repeated_steps += 1;
        (self.first_attempt, self.halvings) = (self.attempt, self.halvings + 1);
    }

    /// What its halvings have left of the step in progress.
    #[inline(always)]
    pub fn share_of_step(&self) -> f64 {
        f64::from_bits(1.0_f64.to_bits() - (self.halvings << 52))
    }

    /// The step to take, given the largest stable one at a Courant number of one.
    #[inline(always)]
    pub fn step_size(&self, stable_dt: f64) -> f64 {
        if self.cfl > 0.0 {
            self.cfl * stable_dt
        } else {
            self.fixed_dt
        }
    }
}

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
    } else if counters.get(counter::OUTRUN_CELL) != u64::MAX && clock.may_halve() {
        clock.halve();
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
    } else if clock.may_halve() {
        clock.halve();
    } else {
        clock.status = Status::NonPhysical;
    }
    for failure in counter::FAILURES {
        counters.set(failure, u64::MAX);
    }
    arguments.clock.set(0, clock);
}
