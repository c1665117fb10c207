//! Advances a flow, and reads back what it holds.

use std::rc::Rc;
use std::time::Duration;

use eider_device::flow::clock::{Clock, Status, tally};
use eider_device::flow::gas::{Conserved, Gas, Primitive};
use eider_device::flow::integrals::INTEGRALS;
use eider_device::flow::storage::Flow;
use eider_device::sum;

use super::Division;
use super::fields::non_physical;
use super::measure::Measure;
use super::monitors::Monitors;
use super::setup::{Setup, order};
use crate::backend::{Buffer, Device, Program, in_range};
use crate::case::{Case, StepSize};
use crate::error::{Error, Result};
use crate::mesh::{self, Mesh, Spread};
use crate::ranks::{Reduction, World};
use crate::tables::{self, Sharing, TableCounts};

/// Its methods that return a `Result` are collective, but for those that say otherwise.
pub struct Solver<'a> {
    pub(super) case: &'a Case,
    mesh: Rc<Mesh>,
    volumes: Vec<f64>,
    pub division: Division,
    monitors: Monitors,
    pub(super) step: Box<dyn Program>,
    observe: Box<dyn Program>,
    sums: Buffer<u64>,
    pub(super) setup: Setup,
    /// The device's clock, as last read.
    clock: Clock,
}

impl<'a> Solver<'a> {
    /// A solver at the case's initial state, with the fastest kernels that the device has.
    pub fn new(case: &'a Case, device: &Device) -> Result<Self> {
        let sharing = if device.runs_tensor_kernels() {
            Sharing::Tensor
        } else {
            Sharing::Plain
        };
        Self::with_sharing(case, device, sharing)
    }

    pub fn with_sharing(case: &'a Case, device: &Device, sharing: Sharing) -> Result<Self> {
        let (world, mut depth) = (device.world(), 1);
        let connection = device
            .connect(case.parallel.carrier)
            .map_err(|error| error.at(&case.place))?;
        let (mesh, volumes, monitors, setup) = loop {
            let spread = Spread {
                world,
                partitioner: case.parallel.partitioner,
                reach: &|dimension| depth * tables::reach(dimension, order(case)),
            };
            let mesh = in_range("mesh", || mesh::load_part(&case.mesh, spread))?;
            case.check_dimension(mesh.dimension)?;
            let measure = Measure::new(case, &mesh, world)?;
            let monitors = Monitors::new(case, &mesh, world)?;
            let setup = in_range("setup", || {
                Setup::new(case, &mesh, &measure, device, sharing)
            })?;
            if let Some(setup) = setup {
                let volumes = measure.volumes[..mesh.owned].to_vec();
                break (Rc::new(mesh), volumes, monitors, setup);
            }
            depth *= 3;
        };
        let division = Division::new(case, &mesh, &setup, connection)?;
        let sums = Buffer::zeroed(device, INTEGRALS.len() * sum::LIMBS)?;
        // NCCL makes its connections while a graph is captured.
        let (step, observe) = world.in_lockstep(|| {
            let (launches, flow) = (&setup.launches, setup.flow);
            let observe = launches.observe(flow, sums.view(), monitors.need_fluxes());
            Ok((
                device.prepare(launches.step(flow))?,
                device.prepare(observe)?,
            ))
        })?;
        let mut solver = Self {
            case,
            mesh: mesh.clone(),
            volumes,
            division,
            monitors,
            step,
            observe,
            sums,
            setup,
            clock: start(case, 1),
        };
        solver.reset()?;
        let values = solver.conserved()?;
        if let Some(cell) = values
            .chunks(mesh.dimension + 2)
            .position(|state| state[0] == 0.0)
        {
            return Err(
                non_physical(format!("in {}", mesh.describe_cell(cell))).at(&case.initial.place)
            );
        }
        world.agree(Ok(solver))
    }

    /// Goes back to the initial state.
    pub fn reset(&mut self) -> Result<()> {
        self.setup.tallies.write(0, &tally::AT_START)?;
        self.set_clock(start(self.case, self.clock.attempt))?;
        self.setup.initialise(&self.mesh)
    }

    pub fn world(&self) -> World {
        self.setup.store.device.world().clone()
    }

    pub fn mesh(&self) -> Rc<Mesh> {
        self.mesh.clone()
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    pub(super) fn set_clock(&mut self, clock: Clock) -> Result<()> {
        self.clock = clock;
        self.setup.clock.write(0, &[clock])
    }

    /// Makes this many attempts at a step, and waits for them. Those after a stop do nothing.
    pub fn advance(&mut self, attempts: u64) -> Result<()> {
        self.world().in_lockstep(|| {
            in_range("steps", || (0..attempts).try_for_each(|_| self.step.run()))?;
            self.read_clock()
        })
    }

    fn read_clock(&mut self) -> Result<()> {
        self.clock = self.setup.clock.read_all()?[0];
        Ok(())
    }

    /// Runs until the clock stops.
    pub fn finish(&mut self) -> Result<()> {
        const ATTEMPTS_PER_LOOK: u64 = 100;
        while self.clock.is_running() {
            self.advance((self.clock.last_step - self.clock.step).min(ATTEMPTS_PER_LOOK))?;
        }
        self.check_for_failure()
    }

    /// Makes one attempt at a step, and times each kernel.
    pub fn profile(&mut self) -> Result<Vec<(&'static str, Duration)>> {
        self.world().in_lockstep(|| {
            let times = self.step.profile()?;
            self.read_clock().map(|()| times)
        })
    }

    /// Has the clock pause before a step that would pass this time.
    pub fn pause_at(&mut self, time: f64) -> Result<()> {
        let status = if self.clock.status == Status::Paused {
            Status::Running
        } else {
            self.clock.status
        };
        self.set_clock(Clock {
            status,
            pause_time: time,
            ..self.clock
        })
    }

    /// The state at the time of the pause, from a short step that the run itself does not take.
    /// There is none if that step fails.
    pub fn conserved_at_pause(&mut self) -> Result<Option<Vec<f64>>> {
        let (paused, tallies) = (self.clock, self.setup.tallies.read_all()?);
        if paused.pause_time <= paused.time {
            return self.conserved().map(Some);
        }
        self.set_clock(Clock {
            status: Status::Running,
            end: paused.pause_time,
            pause_time: f64::INFINITY,
            ..paused
        })?;
        while self.clock.is_running() && self.clock.step == paused.step {
            self.advance(1)?;
        }
        let values = if self.clock.step > paused.step {
            Some(self.conserved()?)
        } else {
            None
        };
        self.setup.tallies.write(0, &tallies)?;
        self.set_clock(Clock {
            attempt: self.clock.attempt,
            first_attempt: self.clock.attempt,
            ..paused
        })?;
        Ok(values)
    }

    /// Why the run cannot go on, if it cannot. The state is then that before the failed step.
    pub fn check_for_failure(&self) -> Result<()> {
        let Clock {
            step,
            time,
            failed_cell,
            ..
        } = self.clock;
        let world = self.world();
        let when = format!("step {} (from t = {time:e})", step + 1);
        let error = match self.clock.status {
            Status::NonPhysical => {
                let owned = &self.mesh.global_ids[..self.mesh.owned];
                let Ok(cell) = owned.binary_search(&failed_cell) else {
                    return world.agree(Ok(()));
                };
                Error::run(format!(
                    "the flow went non-physical in {when}: {} lost its positive density or pressure, even with first-order fluxes",
                    self.mesh.describe_cell(cell)
                ))
                .help("lower `cfl` or `dt` in [time], and check the boundary conditions near that cell")
            }
            Status::Stalled => Error::run(format!("{when} is too small to advance the time"))
                .help("look in the last state for a near-vacuum, and check the boundary values at that time"),
            Status::Running | Status::Arrived | Status::Paused => return Ok(()),
        };
        world.agree(Err(error.at(&self.case.place)))
    }

    /// The conserved variables of each owned cell in turn, in the mesh's order. Not collective.
    pub fn conserved(&self) -> Result<Vec<f64>> {
        let variables = self.mesh.dimension + 2;
        let by_slot = self
            .setup
            .read_states(self.clock.level, 0..self.mesh.owned)?;
        let slots = self.setup.numbering.slots[..self.mesh.owned].iter();
        Ok(slots
            .flat_map(|&slot| &by_slot[slot as usize * variables..][..variables])
            .copied()
            .collect())
    }

    /// The volume that each cell's means are over.
    pub fn volumes(&self) -> &[f64] {
        &self.volumes
    }

    /// The history's columns after `step`, for the present state.
    pub fn observe(&self) -> Result<Vec<(String, f64)>> {
        self.sums.write(0, &[0; INTEGRALS.len() * sum::LIMBS])?;
        let mut sums = self.world().in_lockstep(|| {
            self.observe.run()?;
            self.sums.read_all()
        })?;
        self.world().reduce(&mut sums, Reduction::Sum)?;
        self.setup.tallies.write(tally::TROUBLED, &[0])?;
        let clock = &self.clock;
        let integrals = INTEGRALS
            .into_iter()
            .zip(sums.chunks(sum::LIMBS).map(sum::value));
        let residual = clock
            .is_steady()
            .then(|| ("residual", clock.relative_residual()));
        let named = [("time", clock.time), ("dt", clock.dt)]
            .into_iter()
            .chain(integrals)
            .chain(residual);
        let mut columns = named
            .map(|(name, value)| (name.to_owned(), value))
            .collect();
        self.monitors.forces(&self.setup, &mut columns)?;
        self.monitors
            .probes(self.case, &self.setup, clock.level, &mut columns)?;
        Ok(columns)
    }

    /// The largest stable step at a Courant number of one, and the mesh's cell that limits it.
    /// It is for one rank.
    pub fn stable_step(mut self) -> Result<(f64, usize)> {
        self.set_clock(Clock {
            status: Status::Running,
            ..self.clock
        })?;
        let device = &self.setup.store.device;
        let steps = Buffer::zeroed(device, self.mesh.owned)?;
        device
            .prepare(self.setup.launches.stable_step(Flow {
                local_steps: steps.view(),
                ..self.setup.flow
            }))?
            .run()?;
        let by_cell = steps
            .read_all()?
            .into_iter()
            .zip(self.setup.numbering.cells.iter().map(|&cell| cell as usize));
        Ok(by_cell.fold(
            (f64::INFINITY, 0),
            |least, next| if next < least { next } else { least },
        ))
    }

    /// The share of cells that were troubled, over every stage so far.
    pub fn troubled_share(&self) -> Result<f64> {
        let troubled = self
            .world()
            .sum(self.setup.tallies.read_all()?[tally::TROUBLED_EVER])?;
        let stages = 3 * (self.clock.step + self.clock.repeated_steps);
        Ok(troubled as f64 / (stages.max(1) as f64 * self.mesh.total_cells as f64))
    }

    pub fn table_counts(&self) -> TableCounts {
        self.setup.counts
    }
}

/// The state of one cell's conserved variables, in any dimension.
pub fn primitive(gas: Gas, state: &[f64]) -> Primitive<3> {
    let dimension = state.len() - 2;
    let momentum = [0, 1, 2].map(|axis| {
        if axis < dimension {
            state[1 + axis]
        } else {
            0.0
        }
    });
    gas.primitive(Conserved {
        density: state[0],
        momentum,
        energy: state[dimension + 1],
    })
}

/// Attempts go on counting after a reset, so that no cell's old failure is taken for a new one.
fn start(case: &Case, attempt: u64) -> Clock {
    let (cfl, fixed_dt) = match case.time.step_size {
        StepSize::Cfl(cfl) => (cfl, 0.0),
        StepSize::Fixed(dt) => (0.0, dt),
    };
    let (end, last_step) = (
        case.time.end.unwrap_or(f64::INFINITY),
        case.time.steps.unwrap_or(u64::MAX),
    );
    Clock {
        status: if last_step == 0 || end <= 0.0 {
            Status::Arrived
        } else {
            Status::Running
        },
        level: 0,
        step: 0,
        time: 0.0,
        dt: 0.0,
        cfl,
        fixed_dt,
        end,
        last_step,
        pause_time: f64::INFINITY,
        tolerance: case.time.steady.map_or(-1.0, |steady| steady.tolerance),
        residual: 0.0,
        largest_residual: 0.0,
        attempt,
        first_attempt: attempt,
        repeated_steps: 0,
        failed_cell: u64::MAX,
    }
}
