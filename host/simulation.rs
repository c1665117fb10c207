//! What commands need of anything that steps through time, and the clock that it keeps.

use std::rc::Rc;

use eider_device::clock::{Clock, Status, counter};

use crate::backend::{Buffer, Device, Program, Timing, in_range};
use crate::case::Case;
use crate::error::{Error, Result};
use crate::mesh::Mesh;
use crate::partition_stats::PartitionStats;
use crate::ranks::World;
use crate::solution::{NO_RESIDUAL, Readout, RunState, Solution, Table};

/// Its methods that return a `Result` are collective.
pub trait Simulation {
    fn timekeeper(&self) -> &Timekeeper;
    fn timekeeper_mut(&mut self) -> &mut Timekeeper;
    /// One attempt at a step.
    fn step(&self) -> &dyn Program;
    fn partition_stats(&self) -> &PartitionStats;
    fn mesh(&self) -> Rc<Mesh>;
    /// The volume that each owned cell's means are over.
    fn volumes(&self) -> Vec<f64>;
    /// Goes back to the initial state.
    fn reset(&mut self) -> Result<()>;
    /// The present state of the owned cells, in the mesh's order.
    fn read_out(&self) -> Result<Readout>;
    /// The history's columns after `step`, for the present state.
    fn observe(&self) -> Result<Vec<(String, f64)>>;
    fn conserved(&self) -> Result<Table>;
    /// This rank's part. Between attempts at one step, it lacks the cells that have failed.
    fn solution(&self) -> Result<Solution>;
    /// Goes on from a solution that has the rows and columns of [`Self::solution`].
    fn resume(&mut self, solution: &Solution) -> Result<()>;
    /// Says why the run cannot go on, if it cannot. The state is then that before the failed step.
    fn check_for_failure(&self) -> Result<()>;
    fn counts(&self) -> Result<Counts>;

    /// Gives a steady run's clock the residual of the present state, and ends the run if that has
    /// converged. A step does the same before it changes the state.
    fn judge_convergence(&mut self) -> Result<()> {
        Ok(())
    }

    /// Fails if a steady run grows without bound.
    fn check_growth(&mut self) -> Result<()> {
        Ok(())
    }

    /// What the steps so far give reason to doubt.
    fn warnings(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn clock(&self) -> &Clock {
        &self.timekeeper().now
    }

    fn world(&self) -> World {
        self.timekeeper().world.clone()
    }

    fn state_hash(&self) -> Result<String> {
        self.conserved()?.hash(&self.world())
    }

    /// Makes this many attempts at a step, and waits for them. Those after a stop do nothing.
    fn advance(&mut self, attempts: u64) -> Result<()> {
        attempt(self, attempts)
    }

    /// Runs until the clock stops.
    fn finish(&mut self) -> Result<()> {
        const ATTEMPTS_PER_LOOK: u64 = 100;
        while self.clock().is_running() {
            self.advance((self.clock().last_step - self.clock().step).min(ATTEMPTS_PER_LOOK))?;
        }
        self.check_for_failure()
    }

    /// Makes one attempt at a step, and times each kernel.
    fn profile(&mut self) -> Result<Vec<Timing>> {
        self.world().in_lockstep(|| {
            let times = self.step().profile()?;
            self.timekeeper_mut().read().map(|()| times)
        })
    }

    /// Has the clock pause before a step that would pass this time.
    fn pause_at(&mut self, time: f64) -> Result<()> {
        let clock = *self.clock();
        let status = if clock.status == Status::Paused {
            Status::Running
        } else {
            clock.status
        };
        self.timekeeper_mut().set(Clock {
            status,
            pause_time: time,
            ..clock
        })
    }

    /// The state at the time of the pause, from a short step that the run itself does not take.
    /// There is none if that step fails.
    fn read_out_at_pause(&mut self) -> Result<Option<Readout>> {
        let (paused, counters) = (*self.clock(), self.timekeeper().counters.read_all()?);
        if paused.pause_time <= paused.time {
            return self.read_out().map(Some);
        }
        self.timekeeper_mut().set(Clock {
            status: Status::Running,
            end: paused.pause_time,
            last_step: u64::MAX,
            pause_time: f64::INFINITY,
            ..paused
        })?;
        while self.clock().is_running() && self.clock().step == paused.step {
            self.advance(1)?;
        }
        let mut solution = None;
        if self.clock().is_running() {
            // The step was halved, and the next would overwrite the run's own level of states.
            let halfway = *self.clock();
            self.timekeeper_mut().set(paused)?;
            solution = Some(self.solution()?);
            self.timekeeper_mut().set(halfway)?;
            while self.clock().is_running() {
                self.advance(1)?;
            }
        }
        let has_finished = self.clock().status == Status::Finished;
        let values = has_finished.then(|| self.read_out()).transpose()?;
        self.go_back(&Bookmark {
            clock: paused,
            counters,
            solution,
        })?;
        Ok(values)
    }

    /// It must be between steps.
    fn bookmark(&self) -> Result<Bookmark> {
        Ok(Bookmark {
            clock: *self.clock(),
            counters: self.timekeeper().counters.read_all()?,
            solution: Some(self.solution()?),
        })
    }

    /// Undoes every step since the bookmark.
    fn go_back(&mut self, bookmark: &Bookmark) -> Result<()> {
        let attempt = self.clock().attempt;
        let clock = Clock {
            attempt,
            first_attempt: attempt,
            ..bookmark.clock
        };
        if let Some(solution) = &bookmark.solution {
            self.timekeeper_mut().set(clock)?;
            self.resume(solution)?;
        }
        self.timekeeper().counters.write(0, &bookmark.counters)?;
        self.timekeeper_mut().set(clock)
    }
}

/// A place in a run to go back to.
pub struct Bookmark {
    clock: Clock,
    counters: Vec<u64>,
    /// There is no need of it after one step, which leaves its start in the other level of states.
    solution: Option<Solution>,
}

/// [`Simulation::advance`] with nothing done in between.
pub fn attempt(simulation: &mut (impl Simulation + ?Sized), attempts: u64) -> Result<()> {
    simulation.world().in_lockstep(|| {
        in_range("steps", || {
            (0..attempts).try_for_each(|_| simulation.step().run())
        })?;
        simulation.timekeeper_mut().read()
    })
}

/// Collective: the largest of a value of 0 or more that each owned cell has, and the first cell to
/// have it, if this rank owns that.
pub fn largest_in_cells(
    simulation: &(impl Simulation + ?Sized),
    values: &[f64],
) -> Result<(f64, Option<usize>)> {
    let mesh = simulation.mesh();
    let key = |cell: &usize| [values[*cell].to_bits(), !mesh.global_ids[*cell]];
    let cell = (0..values.len()).max_by_key(key);
    let own = cell.as_ref().map_or([0; 2], key);
    let largest = simulation
        .world()
        .gather(own)?
        .into_iter()
        .fold(own, Ord::max);
    Ok((f64::from_bits(largest[0]), cell.filter(|_| own == largest)))
}

/// What a whole run has had to give up.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// The share of cells that were troubled, over every stage so far.
    pub troubled_share: f64,
    pub lowered_cells: u64,
    /// Only MHD has floors.
    pub floor_uses: Option<u64>,
}

/// A device's clock and counters.
pub struct Timekeeper {
    /// The clock, as last read.
    pub now: Clock,
    pub clock: Buffer<Clock>,
    pub counters: Buffer<u64>,
    world: World,
}

impl Timekeeper {
    pub fn new(case: &Case, device: &Device) -> Result<Self> {
        let now = start(case, 1);
        let (clock, counters) = (
            Buffer::from_slice(device, &[now])?,
            Buffer::from_slice(device, &counter::AT_START)?,
        );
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

    fn read(&mut self) -> Result<()> {
        self.now = self.clock.read_all()?[0];
        Ok(())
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
        tolerance: case.time.steady.map_or(-1.0, |steady| steady.tolerance),
        residual: 1.0,
        dt_before: 0.0,
        troubled_before: 0,
        attempt,
        first_attempt: attempt,
        repeated_steps: 0,
        failed_cell: u64::MAX,
    }
}
