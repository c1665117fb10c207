//! The loop of a run: steps, output when it is due, and a look out for a reason to stop.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use eider_core::clock::{Clock, LANDING_SLACK, Status};

use super::listener::Listener;
use super::recorder::{Due, Recorder};
use super::{Event, Outcome, Simulation, Stop, Until, stability};
use crate::error::{Error, Result};
use crate::output::{HURRY, Occasion};
use crate::ranks::{Reduction, World};
use crate::solver::read_out_at_pause;

/// The host looks at the device's clock about this often, and whenever output is due.
const LOOK_INTERVAL: Duration = Duration::from_millis(200);
const MOST_ATTEMPTS_PER_LOOK: u64 = 200;
/// Times that differ by this share are one, as a program's sums of intervals may.
const ROUND_OFF: f64 = 1e-12;
/// More is taken for a slip, which would soon fill the disk.
const MOST_SNAPSHOTS_PER_STEP: f64 = 1000.0;
/// The last checkpoint, snapshot and mesh together have about this many checkpoints' bytes.
const CHECKPOINTS_PER_ENDING: f64 = 5.0;
/// What compressing them takes: 200 bytes at 100 MB/s.
const ENDING_SECONDS_PER_CELL: f64 = 2e-6;

/// Where a call is to return, short of the case's end.
#[derive(Clone, Copy)]
pub struct Goal {
    step: u64,
    time: f64,
}

impl Goal {
    pub fn new(until: Until, clock: &Clock) -> Result<Self> {
        let end = Self {
            step: u64::MAX,
            time: f64::INFINITY,
        };
        let is_same = |time: f64, other: f64| (time / other - 1.0).abs() <= ROUND_OFF;
        match until {
            Until::End => Ok(end),
            Until::Steps(count) => Ok(Self {
                step: clock.step.saturating_add(count),
                ..end
            }),
            Until::Time(_) if clock.is_steady() => {
                Err(Error::input("a steady run has no time to run to")
                    .help("run it for some steps, or to its end"))
            }
            Until::Time(time) if is_same(time, clock.end) => Ok(end),
            Until::Time(time) if is_same(time, clock.time) => Ok(Self {
                time: clock.time,
                ..end
            }),
            Until::Time(time) if time >= clock.time => Ok(Self { time, ..end }),
            Until::Time(time) => Err(Error::input(format!(
                "the run is at t = {:?}, and cannot go to {time:?}",
                clock.time
            ))
            .help("give a later time, counted from the start of the case")),
        }
    }
}

/// Its methods that return a `Result` are collective.
impl Simulation {
    /// Steps to the goal or the end of the case, or until there is a reason to stop.
    pub(super) fn step_to(&mut self, goal: Goal, listener: &mut Listener) -> Result<Outcome> {
        self.pause_for_snapshot()?;
        let (world, first_step) = (self.solver.world(), self.steps());
        let (mut attempts_per_look, mut last_look) = (1, Duration::ZERO);
        while self.solver.clock().is_running() {
            let before = *self.solver.clock();
            if before.step >= goal.step || before.time >= goal.time {
                return Ok(Outcome::Reached);
            }
            listener.tell(Event::Progress(self.progress()));
            // Each job takes a step, or a chain of them with too short a limit would never end.
            let has_stepped = before.step > first_step;
            let stop = agree_to_stop(
                &world,
                listener.has_asked_to_stop,
                has_stepped && self.is_late(last_look),
            )?;
            if stop.is_some() || (has_stepped && self.is_time_to_save()?) {
                // A step that has begun, with a failure or a snapshot, is finished first.
                let is_in_step =
                    |recorder: &Recorder| recorder.last_snapshot != recorder.snapshots_until;
                if !before.is_between_steps() || self.recorder.as_ref().is_some_and(is_in_step) {
                    attempts_per_look = 1;
                } else if let Some(stop) = stop {
                    return self.stop_for(stop);
                } else {
                    self.checkpoint(listener)?;
                }
            }
            let attempts = self
                .steps_to_output()
                .min(attempts_per_look)
                .min(goal.step - before.step);
            let (attempts, start) = (world.combine(attempts, Reduction::Min)?, Instant::now());
            let landing = self.landings.after(before.time);
            self.attempt(attempts, goal.time.min(landing))?;
            last_look = start.elapsed();
            self.stepping += last_look;

            let clock = *self.solver.clock();
            if clock.step > before.step {
                let per_step = last_look.div_f64((clock.step - before.step) as f64);
                attempts_per_look = (LOOK_INTERVAL.div_duration_f64(per_step) as u64)
                    .clamp(1, MOST_ATTEMPTS_PER_LOOK);
                self.lowest_residual.note(&clock);
                self.record_step(listener)?;
                if clock.step == stability::next_check(before.step) && clock.is_running() {
                    self.solver.check_growth()?;
                    stability::find_fault(&self.case, &mut *self.solver)?.map_or(Ok(()), Err)?;
                }
            }
            if clock.status == Status::Paused {
                // There may be very many more in this step. A restart takes them all again.
                if let Some(stop) = stop {
                    self.solver.pause_at(f64::INFINITY)?;
                    return self.stop_for(stop);
                }
                self.take_timed_snapshot(listener)?;
            }
        }
        self.judge_ending(listener).map(|()| Outcome::Finished)
    }

    /// No step passes `time`, and one that reaches it lands on it.
    fn attempt(&mut self, attempts: u64, time: f64) -> Result<()> {
        let (solver, end) = (
            &mut *self.solver,
            self.case.time.end.unwrap_or(f64::INFINITY),
        );
        if time >= end {
            return solver.advance(attempts);
        }
        let clock = *solver.clock();
        solver.timekeeper_mut().set(Clock { end: time, ..clock })?;
        solver.advance(attempts)?;
        let mut clock = Clock {
            end,
            ..*solver.clock()
        };
        if clock.status == Status::Finished && clock.step < clock.last_step {
            clock.status = Status::Running;
        }
        solver.timekeeper_mut().set(clock)
    }

    fn take_timed_snapshot(&mut self, listener: &mut Listener) -> Result<()> {
        let (clock, output) = (*self.solver.clock(), &self.case.output);
        let time = clock.pause_time;
        let recorder = self
            .recorder
            .as_mut()
            .expect("only a recorder has the clock pause");
        recorder.follow(&*self.solver)?;
        let is_next = |&every: &f64| next_snapshot(&clock, every, time.next_down()) == time;
        let intervals: Vec<_> = output.intervals().filter(is_next).collect();
        let due = Due::Every(&intervals);
        recorder.last_snapshot = time;
        match read_out_at_pause(&mut *self.solver, &recorder.fields_for(due))? {
            Some(frame) => {
                if due.has(output.every) {
                    recorder.snapshot(time, &frame)?;
                }
                recorder.samples(time, &frame.cells, due)?;
            }
            None => listener.warn(format!("there is no snapshot at t = {time:?}, because the step to that time was not physical")),
        }
        self.pause_for_snapshot()
    }

    /// There is no need to stop a run that turns out to have converged.
    fn stop_for(&mut self, stop: Stop) -> Result<Outcome> {
        self.solver.judge_convergence()?;
        Ok(if self.solver.clock().is_running() {
            Outcome::Stopped(stop)
        } else {
            Outcome::Finished
        })
    }

    fn is_time_to_save(&self) -> Result<bool> {
        let is_due = |recorder: &Recorder| {
            recorder.saved_at.elapsed().as_secs_f64() >= self.case.output.checkpoint_seconds
        };
        self.solver
            .world()
            .any(self.recorder.as_ref().is_some_and(is_due))
    }

    fn checkpoint(&mut self, listener: &mut Listener) -> Result<()> {
        let Some(recorder) = &mut self.recorder else {
            return Ok(());
        };
        let occasion = match self.solver.clock().status {
            Status::Running | Status::Paused => Occasion::Periodic,
            _ => Occasion::Milestone,
        };
        recorder.checkpoint(&*self.solver, occasion)?;
        recorder.prune(listener);
        Ok(())
    }

    /// Fails unless the last state is one to trust.
    fn judge_ending(&mut self, listener: &mut Listener) -> Result<()> {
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
        match stability::find_fault(&self.case, solver)? {
            Some(fault) if is_cut_short => listener.warn(fault.message()),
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
            .as_ref()
            .and_then(|recorder| recorder.checkpoint_time)
            .unwrap_or_default()
            .as_secs_f64();
        let ending = CHECKPOINTS_PER_ENDING * writing + guess.min(0.25 * limit);
        (self.started.elapsed() + last_look.max(LOOK_INTERVAL)).as_secs_f64() + ending >= limit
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

    fn record_step(&mut self, listener: &mut Listener) -> Result<()> {
        let (Some(recorder), step) = (&mut self.recorder, self.solver.clock().step) else {
            return Ok(());
        };
        recorder.snapshots_until = recorder.last_snapshot;
        if step.is_multiple_of(self.case.output.history_every) {
            recorder.history(&*self.solver)?;
        }
        if self
            .case
            .output
            .checkpoint_every
            .is_some_and(|every| step.is_multiple_of(every))
        {
            self.checkpoint(listener)?;
        }
        Ok(())
    }

    fn pause_for_snapshot(&mut self) -> Result<()> {
        let output = &self.case.output;
        let (Some(every), Some(recorder)) = (output.intervals().reduce(f64::min), &self.recorder)
        else {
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
        let next = |every| next_snapshot(self.solver.clock(), every, recorder.last_snapshot);
        let time = output.intervals().map(next).fold(f64::INFINITY, f64::min);
        self.solver.pause_at(time)
    }
}

/// A reason to stop, if any rank has one.
fn agree_to_stop(world: &World, was_asked: bool, is_late: bool) -> Result<Option<Stop>> {
    let mut words = [was_asked, is_late, HURRY.load(Ordering::Relaxed)].map(u64::from);
    world.reduce(&mut words, Reduction::Max)?;
    // A signal to one rank is a reason for all to hurry.
    HURRY.fetch_or(words[2] != 0, Ordering::Relaxed);
    Ok(match words {
        [0, 0, _] => None,
        [0, ..] => Some(Stop::WallLimit),
        _ => Some(Stop::Asked),
    })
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
