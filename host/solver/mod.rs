//! What a simulation needs of a flow or a plasma.

mod detours;

pub use detours::{bookmark, go_back, read_out_at_pause};

use std::rc::Rc;

use eider_core::clock::{Clock, Status};
use eider_core::math::Vector;

use crate::backend::Timing;
use crate::error::Result;
use crate::fields::{Readout, Solution, Surface, Table};
use crate::mesh::Mesh;
use crate::ranks::{PartitionStats, World};
use crate::time::{Integrator, Timekeeper};

/// Its methods that return a `Result` are collective.
pub trait Solver {
    fn timekeeper(&self) -> &Timekeeper;

    /// With the timekeeper that it needs.
    fn integrator(&mut self) -> (&dyn Integrator, &mut Timekeeper);
    fn partition_stats(&self) -> &PartitionStats;
    fn mesh(&self) -> Rc<Mesh>;
    /// Goes back to the initial state.
    fn reset(&mut self) -> Result<()>;
    /// The present state of the owned cells, in the mesh's order.
    fn read_out(&self) -> Result<Readout>;
    /// Adds to that the derived fields and the means that are among these names.
    fn derive(&self, cells: &mut Readout, names: &[String]) -> Result<()>;
    /// The cell that holds each point, if this rank owns it.
    fn locate(&self, points: &[Vector]) -> Result<Vec<Option<usize>>>;
    /// Puts in the states and transported amounts of a readout, in place of the present ones.
    fn set_states(&mut self, cells: &Readout) -> Result<()>;
    /// Works out on the device what the monitors read.
    fn look(&self) -> Result<()>;
    fn monitors(&self) -> &[Box<dyn Monitor>];
    /// One owned cell, as the last look saw it. It is for this rank alone.
    fn read_cell(&self, cell: usize) -> Result<Readout>;
    /// How fast each owned cell's conserved variables and transported amounts change, cell by cell.
    /// There are none if its steps are not made of residuals.
    fn rates(&self) -> Result<Option<Vec<f64>>>;
    fn conserved(&self) -> Result<Table>;
    /// This rank's part. Between attempts at one step, it lacks the cells that have failed.
    fn solution(&self) -> Result<Solution>;
    /// Goes on from a solution that has the rows and columns of [`Self::solution`].
    fn resume(&mut self, solution: &Solution) -> Result<()>;
    /// Says why the run cannot go on, if it cannot. The state is then that before the failed step.
    fn check_for_failure(&self) -> Result<()>;
    fn counts(&self) -> Result<Counts>;

    /// Takes the mesh that the values of a [`Solution::blocks`] stand for, if its own can change. Its
    /// state is then lost.
    fn take_blocks(&mut self, _: &[f64]) -> Result<()> {
        Ok(())
    }

    /// Starts from the conserved variables of a remap, in a case that has an origin.
    fn take_over(&mut self, _: &Solution) -> Result<()> {
        unreachable!("only a flow has an origin")
    }

    /// How far the present state is from a steady one, if that is what the run is after.
    fn residual_norm(&self) -> Result<Option<f64>> {
        Ok(None)
    }

    /// In words, the equation and the cell that have the most of that.
    fn largest_residual(&self) -> Result<Option<String>> {
        Ok(None)
    }

    /// Those that the case asks to see, in the present state.
    fn surfaces(&self) -> Result<Vec<Surface>> {
        Ok(Vec::new())
    }

    /// Gives a steady run's clock the residual of the present state, and ends the run if that has
    /// converged. A step does the same before it changes the state.
    fn judge_convergence(&mut self) -> Result<()> {
        let Some(residual) = self.residual_norm()? else {
            return Ok(());
        };
        let mut clock = Clock {
            residual,
            ..*self.clock()
        };
        if clock.is_running() && clock.has_converged() {
            clock.status = Status::Finished;
        }
        self.timekeeper_mut().set(clock)
    }

    /// Fails if a steady run grows without bound.
    fn check_growth(&mut self) -> Result<()> {
        Ok(())
    }

    /// What the initial state gives reason to doubt.
    fn first_warnings(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// What the steps so far give reason to doubt.
    fn warnings(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn timekeeper_mut(&mut self) -> &mut Timekeeper {
        self.integrator().1
    }

    fn clock(&self) -> &Clock {
        &self.timekeeper().now
    }

    /// Those of all ranks.
    fn total_cells(&self) -> u64 {
        self.mesh().total_cells
    }

    fn world(&self) -> World {
        self.timekeeper().world.clone()
    }

    fn state_hash(&self) -> Result<String> {
        self.conserved()?.hash(&self.world())
    }

    /// Makes this many attempts at a step, and waits for them. Those after a stop do nothing.
    fn advance(&mut self, attempts: u64) -> Result<()> {
        let (integrator, time) = self.integrator();
        integrator.advance(time, attempts)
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
        let (integrator, time) = self.integrator();
        integrator.profile(time)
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
}

/// All that a snapshot shows.
pub struct Frame {
    pub cells: Readout,
    pub surfaces: Vec<Surface>,
}

impl Frame {
    /// Collective. It has the fields with these names.
    pub fn of(solver: &dyn Solver, names: &[String]) -> Result<Self> {
        let mut cells = solver.read_out()?;
        solver.derive(&mut cells, names)?;
        Ok(Self {
            cells,
            surfaces: solver.surfaces()?,
        })
    }
}

/// Something that the history has columns for.
pub trait Monitor {
    /// Collective. It comes straight after [`Solver::look`].
    fn columns(&self, solver: &dyn Solver) -> Result<Vec<(String, f64)>>;
}

/// Collective: the history's columns after `step`, for the present state.
pub fn observe(solver: &dyn Solver) -> Result<Vec<(String, f64)>> {
    let mut columns = vec![
        ("time".into(), solver.clock().time),
        ("dt".into(), solver.clock().dt),
    ];
    solver.look()?;
    for monitor in solver.monitors() {
        columns.extend(monitor.columns(solver)?);
    }
    Ok(columns)
}

/// Collective: the largest of a value of 0 or more that each owned cell has, and the first cell to
/// have it, if this rank owns that.
pub fn largest_in_cells(solver: &dyn Solver, values: &[f64]) -> Result<(f64, Option<usize>)> {
    let mesh = solver.mesh();
    let key = |cell: &usize| [values[*cell].to_bits(), !mesh.global_ids[*cell]];
    let cell = (0..values.len()).max_by_key(key);
    let own = cell.as_ref().map_or([0; 2], key);
    let largest = solver.world().gather(own)?.into_iter().fold(own, Ord::max);
    Ok((f64::from_bits(largest[0]), cell.filter(|_| own == largest)))
}

/// What a whole run has had to give up.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// The share of cells that were troubled, over every stage so far.
    pub troubled_share: f64,
    pub lowered_cells: u64,
    /// The time at which the means began, if they have.
    pub means_from: Option<f64>,
    /// With a single rate there are none.
    pub multirate: Option<MultirateCounts>,
    /// Over the steps of this job, if the mesh adapts.
    pub mean_cells: Option<f64>,
    /// Only MHD has floors.
    pub floor_uses: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct MultirateCounts {
    /// The steps that the smallest cells take in one of the largest.
    pub substeps: u64,
    /// How many times less work a span of time is expected to take.
    pub gain: f64,
}
