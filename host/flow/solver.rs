//! Advances a flow, and reads back what it holds.

use std::rc::Rc;
use std::time::Duration;

use eider_device::flow::clock::{Clock, Stage, Status, tally};
use eider_device::flow::integrals::INTEGRALS;
use eider_device::flow::storage::Flow;
use eider_device::sum;

use super::fields::non_physical;
use super::measure::Measure;
use super::monitors::Monitors;
use super::setup::{Setup, order};
use super::{Division, Readout};
use crate::backend::{Buffer, Device, Program, in_range};
use crate::case::{Case, StepSize};
use crate::error::Result;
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
    programs: Programs,
    /// Attempts since the reactions were last balanced among the ranks.
    unbalanced: u64,
    sums: Buffer<u64>,
    pub(super) setup: Setup,
    /// The device's clock, as last read.
    clock: Clock,
}

/// How often the reactions are balanced among ranks, in attempts. The first time is after two,
/// as nothing reacts before the first.
const BALANCE_EVERY: u64 = 100;

struct Programs {
    step: Box<dyn Program>,
    observe: Box<dyn Program>,
    /// Does the reactions that the solution owes, on a copy.
    catch_up: Box<dyn Program>,
}

impl Programs {
    /// Collective, because NCCL makes its connections while a graph is captured.
    fn new(setup: &Setup, sums: &Buffer<u64>, monitors: &Monitors) -> Result<Self> {
        let (device, launches, flow) = (&setup.store.device, &setup.launches, setup.flow);
        device.world().in_lockstep(|| {
            Ok(Self {
                step: device.prepare(launches.step(flow))?,
                observe: device.prepare(launches.observe(
                    flow,
                    sums.view(),
                    monitors.need_fluxes(),
                ))?,
                catch_up: device.prepare(launches.react(Flow {
                    stage: Stage::Observe,
                    ..flow
                }))?,
            })
        })
    }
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
        let sums = Buffer::zeroed(
            device,
            (INTEGRALS.len() + case.species().len()) * sum::LIMBS,
        )?;
        let programs = Programs::new(&setup, &sums, &monitors)?;
        let mut solver = Self {
            case,
            mesh: mesh.clone(),
            volumes,
            division,
            monitors,
            programs,
            unbalanced: BALANCE_EVERY - 2,
            sums,
            setup,
            clock: start(case, 1),
        };
        solver.reset()?;
        let densities = solver.setup.read_records(0, 0..mesh.owned)?.swap_remove(0);
        if let Some(cell) = solver
            .setup
            .by_cell(&densities)
            .iter()
            .position(|&density| density == 0.0)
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
    pub fn advance(&mut self, mut attempts: u64) -> Result<()> {
        let lends = self.setup.launches.chemistry.is_some() && self.world().size() > 1;
        while attempts > 0 {
            let count = if lends {
                attempts.min(BALANCE_EVERY - self.unbalanced)
            } else {
                attempts
            };
            self.world().in_lockstep(|| {
                in_range("steps", || {
                    (0..count).try_for_each(|_| self.programs.step.run())
                })?;
                self.read_clock()
            })?;
            (attempts, self.unbalanced) =
                (attempts - count, (self.unbalanced + count) % BALANCE_EVERY);
            if let (true, 0, Some(chemistry)) =
                (lends, self.unbalanced, &mut self.setup.launches.chemistry)
                && chemistry.balance(&self.setup.store.device)?
            {
                self.prepare_again()?;
            }
        }
        Ok(())
    }

    /// After a change to the launches.
    pub(super) fn prepare_again(&mut self) -> Result<()> {
        self.programs = Programs::new(&self.setup, &self.sums, &self.monitors)?;
        Ok(())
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
            let times = self.programs.step.profile()?;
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
    pub fn read_out_at_pause(&mut self) -> Result<Option<Readout>> {
        let (paused, tallies) = (self.clock, self.setup.tallies.read_all()?);
        if paused.pause_time <= paused.time {
            return self.read_out().map(Some);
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
            Some(self.read_out()?)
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

    /// The present state of the owned cells, in the mesh's order, with their reactions up to date.
    pub fn read_out(&self) -> Result<Readout> {
        let setup = &self.setup;
        self.world().in_lockstep(|| self.programs.catch_up.run())?;
        let by_slot = setup.read_out(
            self.case,
            setup.flow.start_level(&self.clock),
            0..self.mesh.owned,
        )?;
        Ok(Readout {
            states: setup.by_cell(&by_slot.states),
            temperatures: setup.by_cell(&by_slot.temperatures),
            fractions: by_slot
                .fractions
                .iter()
                .map(|column| setup.by_cell(column))
                .collect(),
        })
    }

    /// The volume that each cell's means are over.
    pub fn volumes(&self) -> &[f64] {
        &self.volumes
    }

    /// The history's columns after `step`, for the present state.
    pub fn observe(&self) -> Result<Vec<(String, f64)>> {
        self.sums.write(0, &vec![0; self.sums.view().len()])?;
        let mut sums = self.world().in_lockstep(|| {
            self.programs.observe.run()?;
            self.sums.read_all()
        })?;
        self.world().reduce(&mut sums, Reduction::Sum)?;
        self.setup.tallies.write(tally::TROUBLED, &[0])?;
        let clock = &self.clock;
        let masses = self
            .case
            .species()
            .into_iter()
            .map(|species| format!("mass_{species}"));
        let integrals = INTEGRALS
            .map(String::from)
            .into_iter()
            .chain(masses)
            .zip(sums.chunks(sum::LIMBS).map(sum::value));
        let residual = clock
            .is_steady()
            .then(|| ("residual".into(), clock.relative_residual()));
        let times = [("time".into(), clock.time), ("dt".into(), clock.dt)];
        let mut columns = times.into_iter().chain(integrals).chain(residual).collect();
        self.monitors.forces(&self.setup, &mut columns)?;
        self.monitors.probes(
            self.case,
            &self.setup,
            self.setup.flow.start_level(clock),
            &mut columns,
        )?;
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
