//! Time, stop tests and failures, kept on the device so that it never waits for the host.
//!
//! Each launch of the step is an attempt. An attempt that leaves some cell non-physical is thrown
//! away, and the next repeats the step with first-order fluxes around those cells. When that no
//! longer helps, the step starts again at half the size.

/// A step is stretched by up to this share to land on the end, instead of leaving a sliver.
pub const LANDING_SLACK: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Status {
    Running,
    /// `last_step`, `end` or the tolerance is reached.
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

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, u64)]
pub enum Marching {
    InTime,
    /// Cells take their own steps, and time stands still.
    Steady {
        tolerance: f64,
    },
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
    pub marching: Marching,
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
    /// Whether the step is one for a snapshot, which the run will undo.
    pub is_aside: bool,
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

/// Where in a step a stage comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Stage {
    First,
    Middle,
    Last,
    /// No stage: a look at the solution for the history, which works even when the run has stopped.
    Observe,
}

/// One row of a Runge-Kutta scheme in the form of Shu and Osher (1988).
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct StageCoefficients {
    /// The stage's result is the step's start plus this share of (Euler step less start).
    pub weight: f64,
    /// The time of its input, as a share of the step.
    pub time: f64,
}

impl StageCoefficients {
    pub const EULER: Self = Self {
        weight: 1.0,
        time: 0.0,
    };
}

impl Clock {
    #[inline(always)]
    pub fn is_running(&self) -> bool {
        self.status == Status::Running
    }

    #[inline(always)]
    pub fn is_steady(&self) -> bool {
        self.marching != Marching::InTime
    }

    #[inline(always)]
    pub fn has_converged(&self) -> bool {
        matches!(self.marching, Marching::Steady { tolerance } if self.residual <= tolerance)
    }

    #[inline(always)]
    pub fn stage_time(&self, stage: StageCoefficients) -> f64 {
        self.time + stage.time * self.dt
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
