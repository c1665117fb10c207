//! Advances a flow, and reads back what it holds.

use std::rc::Rc;

use eider_device::clock::{Clock, Stage, Status, counter};
use eider_device::flow::integrals::INTEGRALS;
use eider_device::flow::storage::Flow;
use eider_device::sum;

use super::growth::Growth;
use super::measure::Measure;
use super::monitors::Monitors;
use super::setup::{Setup, order};
use crate::backend::{Buffer, Device, Program, in_range};
use crate::case::Case;
use crate::error::Result;
use crate::fields::non_physical;
use crate::mesh::{self, Mesh, Spread};
use crate::partition_stats::PartitionStats;
use crate::ranks::{Reduction, World};
use crate::simulation::{self, Counts, Simulation, Timekeeper};
use crate::solution::{Readout, Solution, Table};
use crate::tables::{self, LoweredRegion, Sharing, TableCounts, lowered_regions};

/// Its methods that return a `Result` are collective, but for those that say otherwise.
pub struct Solver<'a> {
    pub(super) case: &'a Case,
    mesh: Rc<Mesh>,
    volumes: Vec<f64>,
    partition_stats: PartitionStats,
    monitors: Monitors,
    programs: Programs,
    /// Attempts since the reactions were last balanced among the ranks.
    unbalanced: u64,
    sums: Buffer<u64>,
    /// That of a steady run.
    pub(super) growth: Option<Growth>,
    pub(super) setup: Setup,
}

/// How often the reactions are balanced among ranks, in attempts. The first time is after two,
/// as nothing reacts before the first.
const BALANCE_EVERY: u64 = 100;

struct Programs {
    step: Box<dyn Program>,
    observe: Box<dyn Program>,
    residual: Box<dyn Program>,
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
                residual: device.prepare(launches.residual(flow))?,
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
    /// The mesh is that of [`Self::load_mesh`], if it is at hand.
    pub fn new(case: &'a Case, device: &Device, mesh: Option<Mesh>) -> Result<Self> {
        let sharing = if device.runs_tensor_kernels() {
            Sharing::Tensor
        } else {
            Sharing::Plain
        };
        Self::with_sharing(case, device, sharing, mesh)
    }

    /// This rank's part, with `depth` times the halo that tables are likely to need.
    pub fn load_mesh(case: &Case, world: &World, depth: usize) -> Result<Mesh> {
        let reach = &|dimension| depth * tables::reach(dimension, order(case));
        in_range("mesh", || {
            mesh::load_part(
                &case.mesh,
                Spread {
                    world,
                    partitioner: case.parallel.partitioner,
                    reach,
                },
            )
        })
    }

    pub fn with_sharing(
        case: &'a Case,
        device: &Device,
        sharing: Sharing,
        mut loaded: Option<Mesh>,
    ) -> Result<Self> {
        let (world, mut depth) = (device.world(), 1);
        let connection = device
            .connect(case.parallel.carrier)
            .map_err(|error| error.at(&case.place))?;
        let (mesh, volumes, monitors, setup) = loop {
            let mesh = loaded
                .take()
                .map_or_else(|| Self::load_mesh(case, world, depth), Ok)?;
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
        let partition_stats = PartitionStats::new(
            world,
            case.parallel.partitioner.name(),
            setup.share(&mesh),
            connection,
        )?;
        let sums = Buffer::zeroed(
            device,
            (INTEGRALS.len() + case.species().len()) * sum::LIMBS,
        )?;
        let programs = Programs::new(&setup, &sums, &monitors)?;
        let mut solver = Self {
            case,
            mesh: mesh.clone(),
            volumes,
            partition_stats,
            monitors,
            programs,
            unbalanced: BALANCE_EVERY - 2,
            sums,
            growth: None,
            setup,
        };
        solver.reset()?;
        if let Some(cell) = solver.setup.first_without_state()? {
            return Err(
                non_physical(format!("in {}", mesh.describe_cell(cell))).at(&case.initial.place)
            );
        }
        world.agree(Ok(()))?;
        solver.note_growth()?;
        Ok(solver)
    }

    /// After a change to the launches.
    pub(super) fn prepare_again(&mut self) -> Result<()> {
        self.programs = Programs::new(&self.setup, &self.sums, &self.monitors)?;
        Ok(())
    }

    /// The largest stable step at a Courant number of one, and the mesh's cell that limits it.
    /// It is for one rank.
    pub fn stable_step(mut self) -> Result<(f64, usize)> {
        self.setup.time.set(Clock {
            status: Status::Running,
            ..self.setup.time.now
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

    /// That of the present state, if the run is steady.
    fn residual(&self) -> Result<Option<f64>> {
        let time = &self.setup.time;
        let measure = || {
            let counters = time.counters.read_all()?;
            self.programs.residual.run()?;
            let residual = time.clock.read_all()?[0].residual;
            time.counters.write(0, &counters)?;
            time.clock.write(0, &[time.now]).map(|()| residual)
        };
        time.now
            .is_steady()
            .then(|| self.world().in_lockstep(measure))
            .transpose()
    }

    pub fn table_counts(&self) -> TableCounts {
        self.setup.counts
    }

    /// Of a solver that has the whole mesh.
    pub fn lowered_regions(&self) -> Vec<LoweredRegion> {
        lowered_regions(&self.mesh, &self.setup.lowered)
    }
}

impl Simulation for Solver<'_> {
    fn timekeeper(&self) -> &Timekeeper {
        &self.setup.time
    }

    fn timekeeper_mut(&mut self) -> &mut Timekeeper {
        &mut self.setup.time
    }

    fn step(&self) -> &dyn Program {
        &*self.programs.step
    }

    fn partition_stats(&self) -> &PartitionStats {
        &self.partition_stats
    }

    fn mesh(&self) -> Rc<Mesh> {
        self.mesh.clone()
    }

    fn volumes(&self) -> Vec<f64> {
        self.volumes.clone()
    }

    fn reset(&mut self) -> Result<()> {
        self.setup.time.reset(self.case)?;
        self.setup.initialise(&self.mesh)
    }

    fn advance(&mut self, mut attempts: u64) -> Result<()> {
        let lends = self.setup.launches.chemistry.is_some() && self.world().size() > 1;
        while attempts > 0 {
            let count = if lends {
                attempts.min(BALANCE_EVERY - self.unbalanced)
            } else {
                attempts
            };
            simulation::attempt(self, count)?;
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

    fn read_out(&self) -> Result<Readout> {
        let setup = &self.setup;
        self.world().in_lockstep(|| self.programs.catch_up.run())?;
        let by_slot = setup.read_out(
            self.case,
            setup.flow.start_level(self.clock()),
            0..self.mesh.owned,
        )?;
        Ok(Readout {
            states: setup.by_cell(&by_slot.states),
            temperatures: setup.by_cell(&by_slot.temperatures),
            magnetic_fields: Vec::new(),
            fractions: by_slot
                .fractions
                .iter()
                .map(|column| setup.by_cell(column))
                .collect(),
        })
    }

    fn observe(&self) -> Result<Vec<(String, f64)>> {
        self.sums.write(0, &vec![0; self.sums.view().len()])?;
        let mut sums = self.world().in_lockstep(|| {
            self.programs.observe.run()?;
            self.sums.read_all()
        })?;
        self.world().reduce(&mut sums, Reduction::Sum)?;
        self.setup.time.counters.write(counter::TROUBLED, &[0])?;
        let clock = self.clock();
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
        let residual = self
            .residual()?
            .map(|residual| ("residual".into(), residual));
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

    fn conserved(&self) -> Result<Table> {
        self.conserved_table()
    }

    fn solution(&self) -> Result<Solution> {
        self.gather()
    }

    fn resume(&mut self, solution: &Solution) -> Result<()> {
        self.scatter(solution)?;
        self.note_growth()
    }

    fn judge_convergence(&mut self) -> Result<()> {
        let Some(residual) = self.residual()? else {
            return Ok(());
        };
        let mut clock = Clock {
            residual,
            ..*self.clock()
        };
        if clock.is_running() && clock.has_converged() {
            clock.status = Status::Finished;
        }
        self.setup.time.set(clock)
    }

    fn check_growth(&mut self) -> Result<()> {
        self.judge_growth()
    }

    fn check_for_failure(&self) -> Result<()> {
        self.setup
            .time
            .check(self.case, |cell, when| self.explain_failure(cell, when))
    }

    fn warnings(&self) -> Result<Vec<String>> {
        self.setup.mixture_states.warnings(self.case, &self.world())
    }

    fn counts(&self) -> Result<Counts> {
        let run_state = self.setup.time.run_state()?;
        let stages = 3 * (run_state.step + run_state.repeated_steps);
        Ok(Counts {
            troubled_share: run_state.troubled_cells as f64
                / (stages.max(1) as f64 * self.mesh.total_cells as f64),
            lowered_cells: self.setup.counts.cells_lowered as u64,
            floor_uses: None,
        })
    }
}
