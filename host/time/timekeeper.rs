//! The clock of a run, which lives on the device.

use std::ops::Range;

use eider_common::kernels;
use eider_common::step::ClockArguments;
use eider_core::clock::{Clock, Marching, Status, counter};
use eider_core::parallel::Kernel;

use crate::backend::{Device, Launch, Slice, Work, arguments};
use crate::case::Case;
use crate::error::{Error, Result};
use crate::fields::{NO_RESIDUAL, RunState};
use crate::ranks::{Reduction, World};

/// A device's clock and counters.
pub struct Timekeeper {
    /// The clock, as last read.
    pub now: Clock,
    pub clock: Slice<Clock>,
    pub counters: Slice<u64>,
    pub world: World,
}

impl Timekeeper {
    pub fn new(case: &Case, device: &Device) -> Result<Self> {
        let now = start(case, 1);
        let (clock, counters) = (device.upload(&[now])?, device.upload(&counter::AT_START)?);
        Ok(Self {
            now,
            clock,
            counters,
            world: device.world().clone(),
        })
    }

    pub fn reset(&mut self, case: &Case) -> Result<()> {
        self.counters.write(0, &counter::AT_START)?;
        self.set(start(case, self.now.attempt))
    }

    pub fn set(&mut self, clock: Clock) -> Result<()> {
        self.now = clock;
        self.clock.write(0, &[clock])
    }

    pub fn read(&mut self) -> Result<()> {
        self.now = self.clock.read_all()?[0];
        Ok(())
    }

    /// Lets the run go on from a state that it has not made itself, unless the case is at its end.
    pub fn reopen(&mut self) -> Result<()> {
        let now = self.now;
        let is_over = now.step >= now.last_step || now.time >= now.end;
        self.set(Clock {
            status: if is_over {
                Status::Finished
            } else {
                Status::Running
            },
            first_attempt: now.attempt,
            halvings: 0,
            ..now
        })
    }

    /// Finds the least of some counters over all ranks, while `meanwhile` runs.
    pub fn least(&self, counters: Range<usize>, meanwhile: Vec<Launch>) -> Work {
        Work::reduce(
            self.counters.part(counters.start, counters.len()),
            Reduction::Min,
            meanwhile,
        )
    }

    /// Chooses the size of the step, once this rank has found its stable one.
    pub fn begin_step(&self, meanwhile: Vec<Launch>) -> [Work; 2] {
        let stable_dt = counter::STABLE_DT..counter::STABLE_DT + 1;
        [
            self.least(stable_dt, meanwhile),
            self.launch("time step", kernels::begin_step()),
        ]
    }

    /// Keeps or throws away the attempt, once the ranks have agreed on [`counter::FAILURES`].
    pub fn end_step(&self) -> Work {
        self.launch("update", kernels::end_step())
    }

    fn launch(&self, phase: &'static str, kernel: Kernel<ClockArguments>) -> Work {
        let arguments = arguments!(ClockArguments {
            clock: self.clock,
            counters: self.counters
        });
        // SAFETY: there is one clock, and every counter.
        unsafe { Launch::new(phase, kernel, &arguments, 1) }.into()
    }

    /// Collective.
    pub fn run_state(&self) -> Result<RunState> {
        let Clock {
            step,
            time,
            dt,
            repeated_steps,
            residual,
            ..
        } = self.now;
        let [residual, largest_residual] = if self.now.is_steady() {
            [residual, 1.0]
        } else {
            [NO_RESIDUAL; 2]
        };
        let troubled_cells = self
            .world
            .sum(self.counters.read_all()?[counter::TROUBLED_EVER])?;
        Ok(RunState {
            step,
            time,
            dt,
            repeated_steps,
            troubled_cells,
            residual,
            largest_residual,
        })
    }

    /// The residual is not taken over, because the case may have changed.
    pub fn resume(&mut self, run_state: RunState) -> Result<()> {
        let RunState {
            step,
            time,
            dt,
            repeated_steps,
            troubled_cells,
            ..
        } = run_state;
        let mut clock = Clock {
            step,
            time,
            dt,
            repeated_steps,
            ..self.now
        };
        if clock.step >= clock.last_step || clock.time >= clock.end {
            clock.status = Status::Finished;
        }
        if self.world.is_root() {
            self.counters
                .write(counter::TROUBLED_EVER, &[troubled_cells])?;
        }
        self.set(clock)
    }

    /// Collective: gives the reason if the clock has stopped for a failure. `of_cell` is given the
    /// failed cell's global id and words for when, and speaks if this rank owns the cell.
    pub fn check(&self, case: &Case, of_cell: impl FnOnce(u64, &str) -> Result<()>) -> Result<()> {
        let when = format!("step {} (from t = {:e})", self.now.step + 1, self.now.time);
        let verdict = match self.now.status {
            Status::Running | Status::Finished | Status::Paused => return Ok(()),
            Status::Stalled => Err(Error::run(format!("{when} is too small to advance the time"))
                .help("look in the last state for a near-vacuum, and check the boundary values at that time")),
            Status::NonPhysical | Status::Unreacted | Status::BadBoundary => of_cell(self.now.failed_cell, &when),
        };
        self.world
            .agree(verdict.map_err(|error| error.at(&case.place)))
    }
}

/// Attempts go on counting after a reset, so that no cell's old failure is taken for a new one.
fn start(case: &Case, attempt: u64) -> Clock {
    let (cfl, fixed_dt) = case.time.step_size.cfl_and_dt();
    let (end, last_step) = (
        case.time.end.unwrap_or(f64::INFINITY),
        case.time.steps.unwrap_or(u64::MAX),
    );
    Clock {
        status: if last_step == 0 || end <= 0.0 {
            Status::Finished
        } else {
            Status::Running
        },
        level: 0,
        step: 0,
        time: 0.0,
        dt: 0.0,
        cfl,
        fixed_dt,
        courant: cfl,
        halvings: 0,
        end,
        last_step,
        pause_time: f64::INFINITY,
        marching: case
            .time
            .steady
            .map_or(Marching::InTime, |steady| Marching::Steady {
                tolerance: steady.tolerance,
            }),
        residual: 1.0,
        dt_before: 0.0,
        troubled_before: 0,
        attempt,
        first_attempt: attempt,
        repeated_steps: 0,
        failed_cell: u64::MAX,
        is_aside: false,
    }
}
