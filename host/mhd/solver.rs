//! Advances a plasma, and reads back what it holds.

use std::rc::Rc;

use eider_core::clock::{Stage, Status, counter};
use eider_core::math::Vector;
use eider_mhd::cells::{INTEGRALS, largest};
use eider_mhd::ghosts::place_of_ghost;
use eider_mhd::step_size::Rates;
use eider_mhd::storage::BlockShape;

use super::blocks::{self, Blocks, lattice};
use super::cells::Cells;
use super::fields;
use super::forest::{Forest, Leaf};
use super::ghosts;
use super::grid::{Grid, Ground};
use super::launches::{Inputs, run};
use super::monitors::{CellCount, DrivingForce, Largest};
use super::refinement::Refinement;
use super::sides::Sides;
use super::stages::Route;
use crate::backend::{Device, Slice, in_range};
use crate::case::states::non_physical;
use crate::case::{Case, Expression, side_names};
use crate::error::{Error, Fault, Result};
use crate::fields::{Readout, Solution, Table};
use crate::mesh::{self, Mesh};
use crate::monitors::{Integrals, Probes};
use crate::ranks::{PartitionStats, Reduction, World};
use crate::solver::{Counts, Monitor, Solver};
use crate::time::{Explicit, Integrator, Timekeeper};

/// The floors that a case does not set, as a share of the largest initial density and pressure, so that
/// units do not matter.
const FLOOR: f64 = 3.5e-18;
/// Round-off in the curl of a potential stays far below this.
const MOST_DIVERGENCE: f64 = 1e-10;
const BOUNDARY_REMEDY: &str = "density and pressure must stay positive, and every value finite, \
    up to two cells beyond the side, or four with ppm and wenoz; without `B`, that goes for the field of [initial] too";

pub struct PlasmaSolver {
    ground: Ground,
    grid: Grid,
    refinement: Option<Refinement>,
    /// The blocks of the initial state.
    first_leaves: Vec<Leaf>,
    /// The steps that it has taken on adaptive blocks since the last reset, and the sum of their cells.
    work: [u64; 2],
    partition_stats: PartitionStats,
    /// The probes are the last.
    monitors: Vec<Box<dyn Monitor>>,
    integrator: Explicit,
    time: Timekeeper,
    sums: Slice<u64>,
    largest: Largest,
}

impl PlasmaSolver {
    /// The cells of a case with `[mhd]`, and the bytes that one GPU needs for them. Blocks count only
    /// if `where` asks for them.
    pub fn predict(case: &Case) -> Result<(u64, usize)> {
        if let Some(refine) = &case.refine {
            let (base, device) = (
                blocks::first_block(case, refine),
                Device::cpu(&World::alone()),
            );
            let count = Refinement::new(refine, base)?
                .first_forest(None)?
                .leaves
                .len();
            let bytes = count as f64 * fields::bytes_of_block(&base, &device);
            return Ok(((count * base.cells()) as u64, bytes as usize));
        }
        let block = Blocks::new(lattice(case), 1)?.block(case, 0);
        let bytes = blocks::bytes(case, &block, Route::all(case, &block)[0]);
        Ok((block.cells() as u64, bytes as usize))
    }

    /// Those that can take a case with `[mhd]`.
    pub fn routes(case: &Case) -> Result<&'static [Route]> {
        Ok(Route::all(
            case,
            &Blocks::new(lattice(case), 1)?.block(case, 0),
        ))
    }

    /// Collective. The case must have `[mhd]`.
    pub fn new(case: &Rc<Case>, device: &Device) -> Result<Self> {
        let routes = Self::routes(case)?;
        let fastest = if device.is_gpu() { 0 } else { routes.len() - 1 };
        Self::by_route(case, device, routes[fastest])
    }

    pub fn by_route(case: &Rc<Case>, device: &Device, route: Route) -> Result<Self> {
        let (world, plasma) = (device.world(), case.mhd.expect("the case has [mhd]"));
        let connection = device
            .connect(case.parallel.carrier)
            .map_err(|error| error.at(&case.place))?;
        let time = Timekeeper::new(case, device)?;
        let ground = |base: BlockShape| -> Result<_> {
            Ok(Ground {
                case: case.clone(),
                device: device.clone(),
                sides: Sides::new(case, &base)?,
                inputs: Rc::new(Inputs::new(case, plasma.solver, device)?),
                base,
                route,
            })
        };
        let (grid, ground, refinement) = if let Some(refine) = &case.refine {
            let base = blocks::first_block(case, refine);
            let refinement = Refinement::new(refine, base)?;
            let (forest, ground) = (refinement.first_forest(Some(device))?, ground(base)?);
            let grid = refine_initial_state(&ground, &refinement, forest, &time)?;
            (grid, ground, Some(refinement))
        } else {
            let at_mesh = |error: Error| error.at(&case.mesh.place);
            let cut = Blocks::new(lattice(case), world.size()).map_err(at_mesh)?;
            let block = cut.block(case, world.rank());
            blocks::check_fit(&block, blocks::bytes(case, &block, route), device)
                .map_err(at_mesh)?;
            let ground = ground(block)?;
            (ground.uniform(&cut, &time)?, ground, None)
        };
        check_probes(case, &ground.base)?;
        let of_scalars = case
            .scalars
            .iter()
            .map(|scalar| format!("mass_{}", scalar.name));
        let names = INTEGRALS.map(String::from).into_iter().chain(of_scalars);
        let integrals = Integrals::new(names.collect(), ground.base.volume(), device)?;
        let (sums, largest) = (integrals.sums.clone(), Largest::new(&ground.base, device)?);
        let mut monitors: Vec<Box<dyn Monitor>> =
            vec![Box::new(integrals), Box::new(largest.clone())];
        if let Some(drive) = &ground.inputs.drive {
            monitors.push(Box::new(DrivingForce(drive.numbers.clone())));
        }
        if refinement.is_some() {
            monitors.push(Box::new(CellCount));
        }
        monitors.push(Box::new(probes(case, &grid)));
        let mut solver = Self {
            partition_stats: PartitionStats::new(
                world,
                "blocks",
                grid.rank_counts(),
                connection.into_words(),
            )?,
            first_leaves: (grid.share.as_ref())
                .map_or(Vec::new(), |share| share.forest.leaves.clone()),
            work: [0; 2],
            ground,
            grid,
            refinement,
            monitors,
            // The step needs the floors, which need the initial state.
            integrator: Explicit::new(Vec::new(), device)?,
            time,
            sums,
            largest,
        };
        solver.time.reset(case)?;
        device.launch([solver.grid.launches.initial_state()])?;
        solver.judge_initial_state()?;
        solver.prepare()?;
        solver.hold_mass_flux()?;
        Ok(solver)
    }

    /// Makes ready for steps on the present grid.
    fn prepare(&mut self) -> Result<()> {
        let (launches, device) = (&self.grid.launches, &self.ground.device);
        device.launch(launches.evaluate_body(Stage::Observe))?;
        self.integrator = Explicit::new(launches.step(&self.time), device)?;
        self.monitors.pop();
        self.monitors
            .push(Box::new(probes(&self.ground.case, &self.grid)));
        Ok(())
    }

    fn hold_mass_flux(&self) -> Result<()> {
        match self.ground.inputs.drive {
            Some(_) => run(
                self.grid.launches.hold_mass_flux(false),
                &self.ground.device,
            ),
            None => Ok(()),
        }
    }

    /// The state is lost, unless the forest is the present one.
    fn take_forest(&mut self, forest: Forest) -> Result<()> {
        if self
            .grid
            .share
            .as_ref()
            .is_some_and(|share| share.forest.leaves == forest.leaves)
        {
            return Ok(());
        }
        let grid = self.ground.refined(forest, Some(&self.grid), &self.time);
        self.grid = self.world().agree(grid)?;
        self.prepare()
    }

    /// Splits and merges blocks as the solution asks. After an error, the grid is as it was.
    fn regrid(&mut self) -> Result<()> {
        let (Some(refinement), Some(share)) = (&self.refinement, &self.grid.share) else {
            return Ok(());
        };
        let (device, clock) = (&self.ground.device, self.time.now);
        let verdicts = self.grid.judge_roughness(refinement, device)?;
        let wanted = refinement.wanted_levels(share, &verdicts, clock.time, device.world());
        let next = wanted.and_then(|wanted| {
            let grid = |leaves| {
                let forest = refinement.forest(leaves, Some(device))?;
                self.ground.refined(forest, Some(&self.grid), &self.time)
            };
            share.forest.adapted(&wanted).map(grid).transpose()
        });
        let in_run = |mut error: Error| {
            error.fault = Fault::Run;
            error
        };
        let Some(next) = device.world().agree(next).map_err(in_run)? else {
            return Ok(());
        };
        self.grid.hand_over(&next, device)?;
        self.grid = next;
        self.prepare()
    }

    /// Refuses a state that is not physical or not divergence-free, and sets the floors from it.
    fn judge_initial_state(&mut self) -> Result<()> {
        let failed = self.least_counter(counter::FAILED_CELL)?;
        let place = &self.ground.case.initial.place;
        if failed != u64::MAX {
            return Err(non_physical(format!("in {}", self.describe_cell(failed)))
                .at(place)
                .known_to_all());
        }
        self.look()?;
        let most = self.largest.read(&self.world())?;
        let ghost = self.least_counter(counter::BAD_BOUNDARY)?;
        if ghost != u64::MAX {
            let (whereabouts, place) = self.describe_ghost(ghost);
            return Err(
                Error::input(format!("the state is not physical {whereabouts}"))
                    .at(place)
                    .help(BOUNDARY_REMEDY)
                    .known_to_all(),
            );
        }
        let divergence = self.largest.relative_divergence(most);
        if divergence > MOST_DIVERGENCE {
            return Err(Error::input(format!("the initial field is not divergence-free: |div B| dx / |B| reaches {divergence:.1e}"))
                .at(place)
                .help("give the part of the field that varies as the curl of a potential, A = [Ax, Ay, Az]; along periodic axes the field must be periodic")
                .known_to_all());
        }
        let base = &mut self.ground.base;
        for (floor, index) in base
            .floors
            .iter_mut()
            .zip([largest::DENSITY, largest::PRESSURE])
        {
            let follows_density = index == largest::PRESSURE && base.physics.is_isothermal;
            if *floor == 0.0 && !follows_density {
                *floor = FLOOR * most[index];
            }
        }
        self.grid.launches.shape.floors = base.floors;
        Ok(())
    }

    fn least_counter(&self, counter: usize) -> Result<u64> {
        let own = self.time.counters.read_all()?[counter];
        self.world().combine(own, Reduction::Min)
    }

    fn cells(&self) -> Cells<'_> {
        Cells {
            shape: &self.grid.launches.shape,
            blocks: &self.grid.blocks,
            scalars: &self.ground.case.scalars,
            fields: &self.grid.fields,
            level: self.time.now.level,
        }
    }

    fn describe_cell(&self, global_id: u64) -> String {
        format!(
            "cell {global_id} at {}",
            mesh::describe(&self.grid.centre(global_id))
        )
    }

    /// Words for where a ghost of a `state` is, and the place of its entry in the case.
    fn describe_ghost(&self, number: u64) -> (String, &str) {
        let (shape, place) = place_of_ghost(&self.ground.base, number);
        let source = self.ground.sides.source(&shape, place);
        let state = source.state.expect("only a state can be at fault");
        let centre = shape.position(place.map(|index| index as f64 + 0.5));
        let whereabouts = format!(
            "on the boundary \"{}\", at {}",
            side_names(state.axis)[usize::from(state.is_upper)],
            mesh::describe(&centre[..shape.dimension])
        );
        (whereabouts, &self.ground.case.boundaries[state.entry].place)
    }

    /// The largest stable step at a Courant number of one, and the cell that limits it or whose
    /// boundary does. It is for one rank, before any step.
    pub fn stable_step(&self) -> Result<(f64, usize)> {
        let (rows, mut least) = (self.cells().arrays()?, (f64::INFINITY, 0));
        for block in &self.grid.blocks {
            let cells =
                (0..block.cells()).map(|number| block.place(number).map(usize::cast_signed));
            for place in cells.chain(ghosts::places(block).filter(|_| block.sides.given != 0)) {
                let values = std::array::from_fn(|row| {
                    rows[row][block.cell(place.map(isize::cast_unsigned))]
                });
                let step = Rates::new(block, values).crossing_time(self.clock().cfl);
                if step < least.0 {
                    least = (
                        step,
                        block.global_id(ghosts::nearest_cell(block, place, false)) as usize,
                    );
                }
            }
        }
        Ok(least)
    }
}

/// Splits blocks until the initial state is smooth on each, or on the finest level.
fn refine_initial_state(
    ground: &Ground,
    refinement: &Refinement,
    forest: Forest,
    time: &Timekeeper,
) -> Result<Grid> {
    let (device, mut forest) = (&ground.device, forest);
    loop {
        let grid = device.world().agree(ground.refined(forest, None, time))?;
        let Some(share) = grid
            .share
            .as_ref()
            .filter(|_| refinement.interval().is_some())
        else {
            return Ok(grid);
        };
        device.launch([grid.launches.initial_state()])?;
        let verdicts = grid.judge_roughness(refinement, device)?;
        let wanted = refinement.wanted_levels(share, &verdicts, 0.0, device.world())?;
        let never_less = wanted
            .iter()
            .zip(&share.forest.leaves)
            .map(|(&wanted, leaf)| wanted.max(leaf.level));
        match share.forest.adapted(&Vec::from_iter(never_less)) {
            Some(leaves) => forest = refinement.forest(leaves, Some(device))?,
            None => return Ok(grid),
        }
    }
}

fn is_in_box(case: &Case, base: &BlockShape, point: Vector) -> bool {
    let lattice = lattice(case);
    (0..base.dimension).all(|axis| {
        let slack = 1e-6 * base.spacing[axis];
        (lattice.lower[axis] - slack..=lattice.upper[axis] + slack).contains(&point[axis])
    })
}

fn check_probes(case: &Case, base: &BlockShape) -> Result<()> {
    let Some(probe) = (case.output.probes.iter()).find(|&&probe| !is_in_box(case, base, probe))
    else {
        return Ok(());
    };
    let problem = format!(
        "the probe at {} is outside the mesh",
        mesh::describe(&probe[..base.dimension])
    );
    Err(Error::input(problem)
        .at(&case.output.place)
        .help("move it between `lower` and `upper`"))
}

fn probes(case: &Case, grid: &Grid) -> Probes {
    let cells = case.output.probes.iter().map(|&probe| grid.locate(probe));
    Probes::new(case, cells.collect())
}

impl Solver for PlasmaSolver {
    fn timekeeper(&self) -> &Timekeeper {
        &self.time
    }

    fn integrator(&mut self) -> (&dyn Integrator, &mut Timekeeper) {
        (&self.integrator, &mut self.time)
    }

    fn partition_stats(&self) -> &PartitionStats {
        &self.partition_stats
    }

    fn mesh(&self) -> Rc<Mesh> {
        self.grid.mesh(&self.ground.case)
    }

    fn total_cells(&self) -> u64 {
        self.grid.total_cells()
    }

    fn reset(&mut self) -> Result<()> {
        self.time.reset(&self.ground.case)?;
        self.work = [0; 2];
        if let Some(refinement) = &self.refinement {
            self.take_forest(refinement.forest(self.first_leaves.clone(), None)?)?;
        }
        (self.ground.device).launch([self.grid.launches.initial_state()])?;
        self.hold_mass_flux()
    }

    /// A regrid belongs to the step before it, so that no output or restart comes between the two.
    fn advance(&mut self, mut attempts: u64) -> Result<()> {
        let Some(interval) = self.refinement.as_ref().and_then(Refinement::interval) else {
            return self.integrator.advance(&mut self.time, attempts);
        };
        while attempts > 0 && self.clock().is_running() {
            let before = self.clock().step;
            let batch = attempts.min(interval - before % interval);
            self.integrator.advance(&mut self.time, batch)?;
            attempts -= batch;
            let clock = *self.clock();
            self.work[0] += clock.step - before;
            self.work[1] += (clock.step - before) * self.total_cells();
            if clock.step > before && clock.step.is_multiple_of(interval) && !clock.is_aside {
                in_range("regrid", || self.regrid())?;
            }
        }
        Ok(())
    }

    fn read_out(&self) -> Result<Readout> {
        self.cells().read_out(None)
    }

    fn derive(&self, cells: &mut Readout, names: &[String]) -> Result<()> {
        if Readout::needs_gradients(names) {
            self.look()?;
        }
        self.cells().add_derived(cells, names)
    }

    fn locate(&self, points: &[Vector]) -> Result<Vec<Option<usize>>> {
        let is_inside = |point| is_in_box(&self.ground.case, &self.ground.base, point);
        let cell = |&point| self.grid.locate(point).filter(|_| is_inside(point));
        Ok(points.iter().map(cell).collect())
    }

    fn set_states(&mut self, cells: &Readout) -> Result<()> {
        self.cells().write_states(cells)?;
        self.ground.device.launch([self.grid.launches.restore()])
    }

    fn look(&self) -> Result<()> {
        self.sums.write(0, &vec![0; self.sums.len()])?;
        self.largest.clear()?;
        run(
            self.grid.launches.look(&self.sums, &self.largest.words),
            &self.ground.device,
        )
    }

    fn monitors(&self) -> &[Box<dyn Monitor>] {
        &self.monitors
    }

    fn read_cell(&self, cell: usize) -> Result<Readout> {
        self.cells().read_out(Some(cell))
    }

    fn rates(&self) -> Result<Option<Vec<f64>>> {
        Ok(None)
    }

    fn conserved(&self) -> Result<Table> {
        self.cells().conserved()
    }

    fn solution(&self) -> Result<Solution> {
        Ok(Solution {
            blocks: self
                .grid
                .share
                .as_ref()
                .map(Refinement::table)
                .unwrap_or_default(),
            conserved: self.conserved()?,
            run_state: self.time.run_state()?,
            ..Solution::default()
        })
    }

    fn resume(&mut self, solution: &Solution) -> Result<()> {
        self.time.resume(solution.run_state)?;
        self.cells().write_conserved(&solution.conserved)?;
        self.ground.device.launch([self.grid.launches.restore()])?;
        self.hold_mass_flux()
    }

    fn take_blocks(&mut self, values: &[f64]) -> Result<()> {
        match &self.refinement {
            Some(refinement) => {
                self.take_forest(refinement.stored_forest(values, &self.ground.device)?)
            }
            None if values.is_empty() => Ok(()),
            None => Err(
                Error::input("the checkpoint is of a run with [refine]").help(
                    "use the [mesh] and [refine] of the run that wrote it, or leave out --restart",
                ),
            ),
        }
    }

    fn check_for_failure(&self) -> Result<()> {
        let clock = self.clock();
        if clock.status == Status::BadBoundary {
            let (whereabouts, place) = self.describe_ghost(clock.failed_cell);
            let when = format!("step {} (from t = {:e})", clock.step + 1, clock.time);
            return Err(Error::run(format!(
                "the state is not physical {whereabouts}, in {when}"
            ))
            .at(place)
            .help(BOUNDARY_REMEDY)
            .known_to_all());
        }
        self.time.check(&self.ground.case, |cell, when| {
            let (sources, mut centre) = (&self.ground.case.sources, self.grid.centre(cell));
            centre.resize(3, 0.0);
            let is_undefined = |field: &Expression| {
                let value = |share: f64| {
                    field.evaluate(
                        [centre[0], centre[1], centre[2]],
                        clock.time + share * clock.dt,
                    )
                };
                ![0.0, 0.5, 1.0]
                    .into_iter()
                    .all(|share| value(share).is_finite())
            };
            if sources.body.iter().flatten().any(is_undefined) {
                let problem = format!(
                    "the force or the heat is not finite in {}, in {when}",
                    self.describe_cell(cell)
                );
                return Err(Error::run(problem)
                    .at(sources.place.as_deref().unwrap_or_default())
                    .help("bound its expression, as with max(y, 0) under a root"));
            }
            Err(Error::run(format!(
                "{when} is unstable in {}, at a Courant number of {:.2}",
                self.describe_cell(cell),
                clock.courant
            ))
            .help("lower `cfl` or `dt` in [time], and check the boundary values near that cell"))
        })
    }

    fn counts(&self) -> Result<Counts> {
        let [steps, cells] = self.work;
        Ok(Counts {
            mean_cells: (steps > 0).then(|| cells as f64 / steps as f64),
            floor_uses: Some(self.time.run_state()?.troubled_cells),
            ..Counts::default()
        })
    }
}
