//! The loop of a run: steps, output when it is due, and a look out for a reason to stop.

use std::time::{Duration, Instant};

use eider_device::clock::{Clock, LANDING_SLACK, Status};

use super::note;
use super::progress::Progress;
use super::recorder::Recorder;
use super::stability;
use super::stop::{self, Stop};
use crate::case::Case;
use crate::error::{Error, Result};
use crate::output::Occasion;
use crate::ranks::{Reduction, World};
use crate::simulation::Simulation;

/// The host looks at the device's clock about this often, and whenever output is due.
const LOOK_INTERVAL: Duration = Duration::from_millis(200);
const MOST_ATTEMPTS_PER_LOOK: u64 = 200;
/// More is taken for a slip, which would soon fill the disk.
const MOST_SNAPSHOTS_PER_STEP: f64 = 1000.0;
/// The last checkpoint, snapshot and mesh together have about this many checkpoints' bytes.
const CHECKPOINTS_PER_ENDING: f64 = 5.0;
/// What compressing them takes: 200 bytes at 100 MB/s.
const ENDING_SECONDS_PER_CELL: f64 = 2e-6;

/// Its methods that return a `Result` are collective.
pub struct Stepper<'a> {
    pub case: &'a Case,
    pub world: &'a World,
    pub solver: Box<dyn Simulation + 'a>,
    pub recorder: Recorder<'a>,
    /// The time spent in steps, without output.
    pub stepping: Duration,
}

impl Stepper<'_> {
    /// Steps to the end of the case, or until there is a reason to stop.
    pub fn step_to_end(&mut self) -> Result<Option<Stop>> {
        let (first, mut last_snapshot) = (*self.solver.clock(), self.recorder.snapshots_until);
        self.pause_after(last_snapshot)?;
        let (mut progress, mut attempts_per_look) = (Progress::new(&first), 1);
        let mut last_look = Duration::ZERO;
        while self.solver.clock().is_running() {
            let before = *self.solver.clock();
            // Each job takes a step, or a chain of them with too short a limit would never end.
            let is_late = before.step > first.step && self.is_late(last_look);
            let stop = Stop::agree(self.world, is_late)?;
            if stop.is_some() || (before.step > first.step && self.is_time_to_save()?) {
                // A step that has begun, with a failure or a snapshot, is finished first.
                if !(before.is_between_steps() && last_snapshot == self.recorder.snapshots_until) {
                    attempts_per_look = 1;
                } else if let Some(stop) = stop {
                    return self.stop_for(stop);
                } else {
                    self.save()?;
                }
            }
            let attempts = self.steps_to_output().min(attempts_per_look);
            let (attempts, start) = (
                self.world.combine(attempts, Reduction::Min)?,
                Instant::now(),
            );
            self.solver.advance(attempts)?;
            last_look = start.elapsed();
            self.stepping += last_look;

            let clock = *self.solver.clock();
            progress.show(&clock);
            if clock.step > before.step {
                let per_step = last_look.div_f64((clock.step - before.step) as f64);
                attempts_per_look = (LOOK_INTERVAL.div_duration_f64(per_step) as u64)
                    .clamp(1, MOST_ATTEMPTS_PER_LOOK);
                self.recorder.snapshots_until = last_snapshot;
                self.record_step()?;
                if clock.step == stability::next_check(before.step) && clock.is_running() {
                    self.solver.check_growth()?;
                    stability::find_fault(self.case, &mut *self.solver)?.map_or(Ok(()), Err)?;
                }
            }
            if clock.status == Status::Paused {
                // There may be very many more in this step. A restart takes them all again.
                if let Some(stop) = stop {
                    self.solver.pause_at(f64::INFINITY)?;
                    return self.stop_for(stop);
                }
                last_snapshot = clock.pause_time;
                if let Some(state) = self.solver.read_out_at_pause()? {
                    self.recorder
                        .snapshot(&*self.solver, last_snapshot, &state)?;
                } else {
                    note(format!(
                        "warning: there is no snapshot at t = {last_snapshot:?}, because the step to that time was not physical"
                    ));
                }
                self.pause_after(last_snapshot)?;
            }
        }
        self.judge_ending().map(|()| None)
    }

    /// There is no need to stop a run that turns out to have converged.
    fn stop_for(&mut self, stop: Stop) -> Result<Option<Stop>> {
        self.solver.judge_convergence()?;
        Ok(self.solver.clock().is_running().then_some(stop))
    }

    fn is_time_to_save(&self) -> Result<bool> {
        let unsaved = self.recorder.saved_at.elapsed().as_secs_f64();
        self.world
            .any(unsaved >= self.case.output.checkpoint_seconds)
    }

    fn save(&mut self) -> Result<()> {
        let occasion = match self.solver.clock().status {
            Status::Running | Status::Paused => Occasion::Periodic,
            _ => Occasion::Milestone,
        };
        self.recorder.checkpoint(&*self.solver, occasion)?;
        self.recorder.prune();
        Ok(())
    }

    /// Fails unless the last state is one to trust.
    fn judge_ending(&mut self) -> Result<()> {
        let solver = &mut *self.solver;
        if let Err(failure) = solver.check_for_failure() {
            // A flow that has overflowed has a better explanation.
            return solver.check_growth().and(Err(failure));
        }
        solver.judge_convergence()?;
        let clock = *solver.clock();
        if clock.has_converged() || clock.step == 0 {
            return Ok(());
        }
        solver.check_growth()?;
        // Stopping short of `end` is how one looks at the start of an instability.
        let is_cut_short = clock.end.is_finite() && clock.time < clock.end;
        match stability::find_fault(self.case, solver)? {
            Some(fault) if is_cut_short => note(format!("warning: {}", fault.message())),
            Some(fault) => return Err(fault),
            None => {}
        }
        Ok(())
    }

    /// Whether one more look and then the last files would pass the wall limit.
    fn is_late(&self, last_look: Duration) -> bool {
        let Some(limit) = self.case.time.wall_limit else {
            return false;
        };
        let guess = ENDING_SECONDS_PER_CELL * self.solver.mesh().total_cells as f64;
        let writing = self
            .recorder
            .checkpoint_time
            .unwrap_or_default()
            .as_secs_f64();
        let ending = CHECKPOINTS_PER_ENDING * writing + guess.min(0.25 * limit);
        (stop::elapsed() + last_look.max(LOOK_INTERVAL)).as_secs_f64() + ending >= limit
    }

    fn steps_to_output(&self) -> u64 {
        let (output, clock) = (&self.case.output, self.solver.clock());
        let intervals = [output.history_every].into_iter();
        (intervals.chain(output.checkpoint_every))
            .map(|every| every - clock.step % every)
            .fold(
                clock.last_step.min(stability::next_check(clock.step)) - clock.step,
                u64::min,
            )
    }

    fn record_step(&mut self) -> Result<()> {
        let (output, step) = (&self.case.output, self.solver.clock().step);
        if step.is_multiple_of(output.history_every) {
            self.recorder.history(&*self.solver)?;
        }
        if (output.checkpoint_every).is_some_and(|every| step.is_multiple_of(every)) {
            self.save()?;
        }
        Ok(())
    }

    fn pause_after(&mut self, last_snapshot: f64) -> Result<()> {
        let Some(every) = self.case.output.every else {
            return Ok(());
        };
        let dt = self.solver.clock().dt;
        if dt > MOST_SNAPSHOTS_PER_STEP * every {
            return Err(Error::input(format!(
                "`every` in [output] is {every:e}, but one step takes {dt:.2e}"
            ))
            .at(&self.case.place)
            .help(format!(
                "raise it, to ask for at most {MOST_SNAPSHOTS_PER_STEP} snapshots in a step"
            )));
        }
        let time = next_snapshot(self.solver.clock(), every, last_snapshot);
        self.solver.pause_at(time)
    }
}

/// The first multiple of `every` after the last snapshot that the run has not left behind.
fn next_snapshot(clock: &Clock, every: f64, last: f64) -> f64 {
    // A step may pass a snapshot by its slack, which is then taken before the next.
    let behind = clock.time * (1.0 - 4.0 * f64::EPSILON) - 2.0 * LANDING_SLACK * clock.dt;
    let earliest = last.next_up().max(behind).max(0.0);
    let count = (earliest / every).floor();
    let times = [0.0, 1.0, 2.0].map(|more| (count + more) * every);
    // The final snapshot stands for one that is due within round-off of the end.
    (times.into_iter().find(|&time| time >= earliest))
        .filter(|&time| time < clock.end * (1.0 - LANDING_SLACK))
        .unwrap_or(f64::INFINITY)
}
