//! Advances a flow, and reads back what it holds.

use std::rc::Rc;

use eider_core::clock::{Clock, Stage, StageCoefficients, Status};

use super::fields::COURANTS;
use super::growth::Growth;
use super::measure::Measure;
use super::monitors::{self, Monitors, Watched};
use super::multirate::Multirate;
use super::newton::Newton;
use super::residual::Sink;
use super::setup::{Arrays, Setup};
use super::sources::{Fault, Prescribed};
use super::{eddies, implicit};
use crate::backend::{Device, Program, Slice, in_range};
use crate::case::Case;
use crate::case::RansModel;
use crate::case::states::non_physical;
use crate::error::{Error, Result};
use crate::fields::{Readout, Role, Solution, Surface, Table};
use crate::mesh::{self, Mesh, Spread};
use crate::ranks::{PartitionStats, World};
use crate::solver::{Counts, Monitor, Solver};
use crate::tables::{self, LoweredRegion, TableCounts, lowered_regions};
use crate::time::{Explicit, Integrator, SSPRK3, Timekeeper};

/// How often the reactions are balanced among ranks, in attempts. The first time is after two,
/// as nothing reacts before the first.
const BALANCE_EVERY: u64 = 100;

/// Its methods that return a `Result` are collective, but for those that say otherwise.
pub struct FlowSolver {
    pub(super) case: Rc<Case>,
    pub(super) mesh: Rc<Mesh>,
    /// The volume that each owned cell's means are over.
    pub(super) volumes: Vec<f64>,
    partition_stats: PartitionStats,
    monitors: Monitors,
    programs: Programs,
    /// Attempts since the reactions were last balanced among the ranks.
    unbalanced: u64,
    /// That of a steady run.
    pub(super) growth: Option<Growth>,
    pub(super) setup: Setup,
}

enum Steps {
    Explicit(Explicit),
    Implicit(Box<Newton>),
}

struct Programs {
    steps: Steps,
    look: Box<dyn Program>,
    /// Puts a steady run's present residual in the clock.
    judge: Option<Box<dyn Program>>,
    /// Does the reactions that the solution owes, on a copy, and finds its eddy viscosity.
    catch_up: Box<dyn Program>,
}

impl Programs {
    /// Collective, because NCCL makes its connections while a graph is captured.
    fn new(case: &Case, setup: &Setup, mesh: &Mesh, sums: &Slice<u64>) -> Result<Self> {
        let (device, observing) = (&setup.device, setup.first.observing());
        let (sink, steps) = if case.is_implicit() {
            let programs = implicit::Programs::new(setup, mesh)?;
            (
                Sink::Store(programs.rates.clone()),
                Steps::Implicit(Box::new(Newton {
                    has_sst: case.rans.is_some_and(|rans| rans.model == RansModel::Sst),
                    programs,
                    total_cells: mesh.total_cells,
                })),
            )
        } else {
            (
                Sink::RkUpdate,
                Steps::Explicit(Explicit::new(setup.step(), device)?),
            )
        };
        let mut catch_up = setup.react(&observing);
        if case.rans.is_some() {
            catch_up.extend(
                setup
                    .residual
                    .gradients(&observing.without_shock_list(), Vec::new()),
            );
        }
        device.world().in_lockstep(|| {
            let judge = |_| device.prepare(setup.first_stage(&observing, &sink));
            Ok(Self {
                steps,
                look: device.prepare(monitors::look(case, setup, sums))?,
                judge: setup.steady.as_ref().map(judge).transpose()?,
                catch_up: device.prepare(catch_up)?,
            })
        })
    }
}

impl FlowSolver {
    /// This rank's part, with `depth` times the halo that tables are likely to need.
    pub fn load_mesh(case: &Case, world: &World, depth: usize) -> Result<Mesh> {
        let reach = &|dimension| depth * tables::reach(dimension, case.order());
        in_range("mesh", || {
            mesh::load_part(
                &case.mesh,
                Spread {
                    world,
                    partitioner: case.parallel.partitioner,
                    reach,
                    is_curved: case.has_curved_boundaries(),
                },
            )
        })
    }

    /// A solver at the case's initial state. The mesh is that of [`Self::load_mesh`], if it is at hand.
    pub fn new(
        case: &Rc<Case>,
        device: &Device,
        arrays: Arrays,
        mut loaded: Option<Mesh>,
    ) -> Result<Self> {
        let (world, mut depth) = (device.world(), 1);
        let connection = device
            .connect(case.parallel.carrier)
            .map_err(|error| error.at(&case.place))?;
        let (mesh, volumes, watched, setup) = loop {
            let mesh = loaded
                .take()
                .map_or_else(|| Self::load_mesh(case, world, depth), Ok)?;
            case.check_dimension(mesh.dimension)?;
            let measure = Measure::new(case, &mesh, world)?;
            let watched = Watched::new(case, &mesh, &measure, world)?;
            if let Some(setup) = in_range("setup", || {
                Setup::new(case, &mesh, &measure, device, arrays)
            })? {
                let volumes = measure.volumes[..mesh.owned].to_vec();
                break (Rc::new(mesh), volumes, watched, setup);
            }
            depth *= 3;
        };
        let (partition, counts) = (case.parallel.partitioner.name(), setup.rank_counts(&mesh));
        let monitors = watched.into_monitors(case, &setup)?;
        let mut solver = Self {
            case: case.clone(),
            mesh: mesh.clone(),
            volumes,
            partition_stats: PartitionStats::new(
                world,
                partition,
                counts,
                connection.into_words(),
            )?,
            programs: Programs::new(case, &setup, &mesh, &monitors.sums)?,
            monitors,
            unbalanced: BALANCE_EVERY - 2,
            growth: None,
            setup,
        };
        solver.reset()?;
        if let Some(cell) = solver.first_without_state()? {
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
        self.programs = Programs::new(&self.case, &self.setup, &self.mesh, &self.monitors.sums)?;
        Ok(())
    }

    /// The largest stable step at a Courant number of one, and the mesh's cell that limits it.
    /// It is for one rank.
    pub fn stable_step(mut self) -> Result<(f64, usize)> {
        self.setup.time.set(Clock {
            status: Status::Running,
            ..self.setup.time.now
        })?;
        let steps = self.setup.device.zeroed(self.mesh.owned)?;
        self.setup
            .device
            .prepare(self.setup.stable_steps(&steps))?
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

    /// Runs a program that is no step, and gives the clock that it left. The run's own clock and
    /// counters are then as they were.
    fn run_aside(&self, program: &dyn Program) -> Result<Clock> {
        let time = &self.setup.time;
        self.world().in_lockstep(|| {
            let counters = time.counters.read_all()?;
            program.run()?;
            let clock = time.clock.read_all()?[0];
            time.counters.write(0, &counters)?;
            time.clock.write(0, &[time.now]).map(|()| clock)
        })
    }

    /// Fails if a source has no sound value just beyond the step that was last tried. It is for this rank alone.
    fn blame_sources(&self) -> Result<()> {
        let (setup, Some(sources)) = (&self.setup, &self.setup.residual.prescribed_sources) else {
            return Ok(());
        };
        let beyond = StageCoefficients {
            weight: 1.0,
            time: 2.0,
        };
        setup
            .device
            .launch([sources.launch(&setup.first.at(Stage::Observe, beyond))])?;
        match Prescribed::fault(&self.case, (&self.mesh, &setup.numbering), &setup.fields)? {
            Some(Fault {
                message,
                place,
                remedy,
            }) => Err(
                Error::run(format!("{message}, just after t = {:e}", self.clock().time))
                    .at(place)
                    .help(remedy),
            ),
            None => Ok(()),
        }
    }

    pub fn table_counts(&self) -> TableCounts {
        self.setup.counts
    }

    /// Of a solver that has the whole mesh.
    pub fn lowered_regions(&self) -> Vec<LoweredRegion> {
        lowered_regions(&self.mesh, &self.setup.lowered)
    }
}

impl Solver for FlowSolver {
    fn timekeeper(&self) -> &Timekeeper {
        &self.setup.time
    }

    fn integrator(&mut self) -> (&dyn Integrator, &mut Timekeeper) {
        let integrator: &dyn Integrator = match &self.programs.steps {
            Steps::Explicit(explicit) => explicit,
            Steps::Implicit(newton) => &**newton,
        };
        (integrator, &mut self.setup.time)
    }

    fn partition_stats(&self) -> &PartitionStats {
        &self.partition_stats
    }

    fn mesh(&self) -> Rc<Mesh> {
        self.mesh.clone()
    }

    fn reset(&mut self) -> Result<()> {
        self.setup.time.reset(&self.case)?;
        self.setup.initialise(&self.mesh)?;
        let courants = self.setup.fields.array(COURANTS);
        courants.write(0, &vec![self.clock().cfl; courants.len()])?;
        self.clear_means()?;
        if self.case.origin.is_none() {
            self.setup.stir(&self.mesh)?;
            self.setup.restore_mass_flux()?;
        }
        self.setup.start_turbulence()
    }

    fn take_over(&mut self, solution: &Solution) -> Result<()> {
        self.write_remapped(solution)?;
        let cells = self.read_out()?;
        let lost = cells.states.iter().position(|state| !state.is_physical());
        let refusal = |cell| {
            non_physical(format!(
                "in {}, after the remap",
                self.mesh.describe_cell(cell)
            ))
        };
        self.world().agree(lost.map_or(Ok(()), |cell| {
            Err(refusal(cell).at(&self.case.initial.place))
        }))?;
        self.setup.stir(&self.mesh)?;
        self.setup.restore_mass_flux()?;
        self.growth = None;
        self.note_growth()
    }

    fn derive(&self, cells: &mut Readout, names: &[String]) -> Result<()> {
        self.add_derived(cells, names)
    }

    fn locate(&self, points: &[[f64; 3]]) -> Result<Vec<Option<usize>>> {
        mesh::locate(&self.mesh, points, &self.world())
    }

    fn advance(&mut self, mut attempts: u64) -> Result<()> {
        let lends = self.setup.chemistry.is_some() && self.world().size() > 1;
        while attempts > 0 {
            let count = if lends {
                attempts.min(BALANCE_EVERY - self.unbalanced)
            } else {
                attempts
            };
            let (integrator, time) = self.integrator();
            integrator.advance(time, count)?;
            (attempts, self.unbalanced) =
                (attempts - count, (self.unbalanced + count) % BALANCE_EVERY);
            if let (true, 0, Some(chemistry)) = (lends, self.unbalanced, &mut self.setup.chemistry)
                && chemistry.balance(&self.setup.device)?
            {
                self.prepare_again()?;
            }
        }
        Ok(())
    }

    fn read_out(&self) -> Result<Readout> {
        self.world().in_lockstep(|| self.programs.catch_up.run())?;
        self.read_cells(0..self.mesh.owned, 0..self.mesh.owned)
    }

    fn set_states(&mut self, cells: &Readout) -> Result<()> {
        self.write_cells(cells)?;
        self.growth = None;
        self.note_growth()
    }

    fn look(&self) -> Result<()> {
        let sums = &self.monitors.sums;
        sums.write(0, &vec![0; sums.len()])?;
        self.run_aside(&*self.programs.look).map(drop)
    }

    fn monitors(&self) -> &[Box<dyn Monitor>] {
        &self.monitors.list
    }

    fn surfaces(&self) -> Result<Vec<Surface>> {
        if !self.monitors.surfaces.is_empty() {
            self.look()?;
        }
        self.monitors
            .surfaces
            .iter()
            .map(|patch| self.gather_surface(patch))
            .collect()
    }

    fn largest_residual(&self) -> Result<Option<String>> {
        self.worst_residual()
    }

    fn read_cell(&self, cell: usize) -> Result<Readout> {
        let slot = self.slots()[cell] as usize;
        self.read_cells(cell..cell + 1, slot..slot + 1)
    }

    fn rates(&self) -> Result<Option<Vec<f64>>> {
        let (setup, at, owned) = (&self.setup, self.setup.first.observing(), self.mesh.owned);
        let rates = setup.device.zeroed(setup.residual.equations() * owned)?;
        let mut work = setup.react(&at);
        work.extend(setup.residual.work(&at, &Sink::Store(rates.clone())));
        self.run_aside(&*self.world().in_lockstep(|| setup.device.prepare(work))?)?;
        let rates = rates.read_all()?;
        let of_cell = |&slot: &u32| rates[slot as usize..].iter().step_by(owned).copied();
        Ok(Some(self.slots().iter().flat_map(of_cell).collect()))
    }

    fn conserved(&self) -> Result<Table> {
        self.table(Role::HASHED)
    }

    fn solution(&self) -> Result<Solution> {
        self.gather()
    }

    fn resume(&mut self, solution: &Solution) -> Result<()> {
        self.scatter(solution)?;
        self.note_growth()
    }

    fn residual_norm(&self) -> Result<Option<f64>> {
        let measure = |judge| Ok(self.run_aside(judge)?.residual);
        self.programs.judge.as_deref().map(measure).transpose()
    }

    fn check_growth(&mut self) -> Result<()> {
        self.judge_growth()
    }

    fn check_for_failure(&self) -> Result<()> {
        if let (Steps::Implicit(newton), Status::NonPhysical) =
            (&self.programs.steps, self.clock().status)
        {
            let vectors = &newton.programs.vectors;
            return Err(self
                .explain_divergence(&vectors.weights.read_all()?, &vectors.product.read_all()?)?);
        }
        if matches!(self.clock().status, Status::NonPhysical | Status::Stalled) {
            self.world().agree(self.blame_sources())?;
        }
        self.setup
            .time
            .check(&self.case, |cell, when| self.explain_failure(cell, when))
    }

    fn first_warnings(&self) -> Result<Vec<String>> {
        eddies::doubt(&self.case, &self.mesh, &self.world()).map(Vec::from_iter)
    }

    fn warnings(&self) -> Result<Vec<String>> {
        let mut warnings = self.setup.extremes.warnings(&self.case, &self.world())?;
        warnings.extend(self.unresolved_walls()?);
        warnings.extend(self.doubt_of_means()?);
        Ok(warnings)
    }

    fn counts(&self) -> Result<Counts> {
        let run_state = self.setup.time.run_state()?;
        let per_step = if self.case.is_implicit() {
            1
        } else {
            SSPRK3.stages().len() as u64
        };
        let stages = per_step * (run_state.step + run_state.repeated_steps);
        Ok(Counts {
            mean_cells: None,
            troubled_share: run_state.troubled_cells as f64
                / (stages.max(1) as f64 * self.mesh.total_cells as f64),
            lowered_cells: self.setup.counts.cells_lowered as u64,
            multirate: self.setup.multirate.as_ref().map(Multirate::counts),
            means_from: self.start_of_means()?,
            floor_uses: None,
        })
    }
}
