//! Advances a plasma, and reads back what it holds.

use std::cell::OnceCell;
use std::rc::Rc;

use eider_core::clock::{Stage, Status, counter};
use eider_flow::boundary::BoundaryKind;
use eider_mhd::cells::{INTEGRALS, largest};
use eider_mhd::ghosts::place_of_ghost;
use eider_mhd::step_size::Rates;
use eider_mhd::storage::{Block, BlockShape};

use super::blocks::{self, Blocks};
use super::cells::Cells;
use super::fields::{self, DAMPING, FAILED, STATE};
use super::ghosts::{self, Ghosts};
use super::launches::Launches;
use super::monitors::Largest;
use super::sides::{self, Sides};
use crate::backend::{Device, Slice, arguments};
use crate::case::states::{self, non_physical};
use crate::case::{BoxSettings, Case, MeshSource, StepSize, side_names};
use crate::error::{Error, Result};
use crate::fields::{FieldStore, Readout, Solution, Table};
use crate::mesh::{self, Mesh};
use crate::monitors::{Integrals, Probes};
use crate::ranks::{PartitionStats, RankCounts, Reduction};
use crate::solver::{Counts, Monitor, Solver};
use crate::time::{Explicit, Integrator, Timekeeper};

/// The floors, as a share of the largest initial density and pressure, so that units do not matter.
const FLOOR: f64 = 3.5e-18;
/// Round-off in the curl of a potential stays far below this.
const MOST_DIVERGENCE: f64 = 1e-10;
const BOUNDARY_REMEDY: &str = "density and pressure must stay positive, and every value finite, \
    up to two cells beyond the side; without `B`, that goes for the field of [initial] too";

pub struct PlasmaSolver {
    case: Rc<Case>,
    sides: Sides,
    launches: Launches,
    partition_stats: PartitionStats,
    /// Only output needs it.
    mesh: OnceCell<Rc<Mesh>>,
    monitors: Vec<Box<dyn Monitor>>,
    integrator: Explicit,
    time: Timekeeper,
    fields: FieldStore,
    sums: Slice<u64>,
    largest: Largest,
    device: Device,
}

fn lattice(case: &Case) -> &BoxSettings {
    match &case.mesh.source {
        MeshSource::Box(lattice) => lattice,
        MeshSource::File { .. } => unreachable!("a case with [mhd] has a box"),
    }
}

impl PlasmaSolver {
    /// The cells of a case with `[mhd]`, and the bytes that one device needs for them.
    pub fn predict(case: &Case) -> Result<(u64, usize)> {
        let block = Blocks::new(lattice(case), 1)?.block(case, lattice(case), 0);
        Ok((block.cells() as u64, fields::bytes(&block) as usize))
    }

    /// Collective. The case must have `[mhd]`.
    pub fn new(case: &Rc<Case>, device: &Device) -> Result<Self> {
        let world = device.world();
        let connection = device
            .connect(case.parallel.carrier)
            .map_err(|error| error.at(&case.place))?;
        let blocks =
            Blocks::new(lattice(case), world.size()).map_err(|error| error.at(&case.mesh.place))?;
        let mut block = blocks.block(case, lattice(case), world.rank());
        blocks::check_fit(&block, device).map_err(|error| error.at(&case.mesh.place))?;
        let (time, fields) = (
            Timekeeper::new(case, device)?,
            FieldStore::new(fields::specs(), fields::extents(&block), device)?,
        );
        let sides = Sides::new(case, &block)?;
        block.walls = sides.bits(&block, BoundaryKind::Symmetry);
        block.given_sides = sides.bits(&block, BoundaryKind::State);

        let (tiles, columns) = blocks::tiles(&block, device);
        let (outer, inner): (Vec<_>, Vec<_>) = tiles
            .into_iter()
            .partition(|tile| blocks.is_outer(&block, tile));
        let launches = Launches {
            shape: block,
            arrays: arguments!(Block {
                stage: Stage::First,
                shape: block,
                clock: time.clock,
                counters: time.counters,
                levels: fields.array(STATE),
                failed: fields.array(FAILED),
                damping: fields.array(DAMPING)
            }),
            solver: case.mhd.expect("the case has [mhd]"),
            fields: states::upload(case, sides::states(case).iter(), [].into_iter(), device)?,
            ghosts: Ghosts::new(&sides, &blocks, &block, device)?,
            inner_tiles: device.upload(&inner)?,
            outer_tiles: device.upload(&outer)?,
            columns,
            has_fixed_step: matches!(case.time.step_size, StepSize::Fixed(_)),
            boundaries_vary: sides::vary(case),
        };
        let share = RankCounts {
            owned: block.cells(),
            reconstructed: block.cells(),
            waiting: outer
                .iter()
                .map(|tile| tile.size.iter().product::<u32>() as usize)
                .sum(),
            halo: launches.ghosts.remote.len(),
            neighbours: launches.ghosts.peers.len(),
        };
        let probes = case
            .output
            .probes
            .iter()
            .map(|&probe| probe_cell(case, &block, probe));
        let probes = Probes::new(case, probes.collect::<Result<_>>()?);
        let (integrals, largest) = (
            Integrals::new(INTEGRALS.map(String::from).into(), block.volume(), device)?,
            Largest::new(&block, device)?,
        );
        let mut solver = Self {
            case: case.clone(),
            sides,
            launches,
            partition_stats: PartitionStats::new(world, "blocks", share, connection.into_words())?,
            mesh: OnceCell::new(),
            sums: integrals.sums.clone(),
            monitors: vec![
                Box::new(integrals),
                Box::new(largest.clone()),
                Box::new(probes),
            ],
            // The step needs the floors, which need the initial state.
            integrator: Explicit::new(Vec::new(), device)?,
            time,
            fields,
            largest,
            device: device.clone(),
        };
        solver.reset()?;
        solver.judge_initial_state()?;
        solver.integrator = Explicit::new(solver.launches.step(&solver.time), device)?;
        Ok(solver)
    }

    /// Refuses a state that is not physical or not divergence-free, and sets the floors from it.
    fn judge_initial_state(&mut self) -> Result<()> {
        let failed = self.least_counter(counter::FAILED_CELL)?;
        let place = &self.case.initial.place;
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
        self.launches.shape.floors =
            [largest::DENSITY, largest::PRESSURE].map(|index| FLOOR * most[index]);
        Ok(())
    }

    fn least_counter(&self, counter: usize) -> Result<u64> {
        let own = self.time.counters.read_all()?[counter];
        self.world().combine(own, Reduction::Min)
    }

    fn cells(&self) -> Cells<'_> {
        Cells {
            block: &self.launches.shape,
            fields: &self.fields,
            level: self.time.now.level,
        }
    }

    fn centre(&self, global_id: u64) -> Vec<f64> {
        let (id, [x, y, _]) = (global_id as usize, self.launches.shape.whole);
        self.launches
            .shape
            .position([id % x, id / x % y, id / x / y].map(|index| index as f64 + 0.5))
            [..self.launches.shape.dimension]
            .to_vec()
    }

    fn describe_cell(&self, global_id: u64) -> String {
        format!(
            "cell {global_id} at {}",
            mesh::describe(&self.centre(global_id))
        )
    }

    /// Words for where a ghost of a `state` is, and the place of its entry in the case.
    fn describe_ghost(&self, number: u64) -> (String, &str) {
        let place = place_of_ghost(&self.launches.shape, number);
        let state = self
            .sides
            .source(place)
            .state
            .expect("only a state can be at fault");
        let centre = self
            .launches
            .shape
            .position(place.map(|index| index as f64 + 0.5));
        let whereabouts = format!(
            "on the boundary \"{}\", at {}",
            side_names(state.axis)[usize::from(state.is_upper)],
            mesh::describe(&centre[..self.launches.shape.dimension])
        );
        (whereabouts, &self.case.boundaries[state.entry].place)
    }

    /// The largest stable step at a Courant number of one, and the cell that limits it or whose
    /// boundary does. It is for one rank, before any step.
    pub fn stable_step(&self) -> Result<(f64, u64)> {
        let (block, rows) = (&self.launches.shape, self.cells().arrays()?);
        let step = |place: [usize; 3]| {
            Rates::new(block, |row| rows[row][block.cell(place)]).crossing_time(self.clock().cfl)
        };
        let cells = (0..block.cells()).map(|number| (step(block.place(number)), number as u64));
        let ghosts = ghosts::places(block).map(|place| {
            let nearest =
                [0, 1, 2].map(|axis| (place[axis].max(0) as usize).min(block.size[axis] - 1));
            (
                step(place.map(isize::cast_unsigned)),
                block.global_id(nearest),
            )
        });
        let least =
            |least: (f64, u64), next: (f64, u64)| if next.0 < least.0 { next } else { least };
        Ok(cells.chain(ghosts).fold((f64::INFINITY, 0), least))
    }
}

/// Its number in the block, if it is there.
fn probe_cell(case: &Case, block: &BlockShape, probe: [f64; 3]) -> Result<Option<usize>> {
    let (lattice, mut place) = (lattice(case), [0; 3]);
    let is_outside = |axis: usize| {
        let slack = 1e-6 * block.spacing[axis];
        !(lattice.lower[axis] - slack..=lattice.upper[axis] + slack).contains(&probe[axis])
    };
    if (0..block.dimension).any(is_outside) {
        let problem = format!(
            "the probe at {} is outside the mesh",
            mesh::describe(&probe[..block.dimension])
        );
        return Err(Error::input(problem)
            .at(&case.output.place)
            .help("move it between `lower` and `upper`"));
    }
    for axis in 0..block.dimension {
        let index = ((probe[axis] - block.lower[axis]) * block.per_spacing[axis]) as usize;
        place[axis] = index
            .min(block.whole[axis] - 1)
            .wrapping_sub(block.origin[axis]);
    }
    Ok((0..3)
        .all(|axis| place[axis] < block.size[axis])
        .then(|| place[0] + block.size[0] * (place[1] + block.size[1] * place[2])))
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
        let mesh = || {
            Rc::new(Mesh::of_block(
                lattice(&self.case),
                self.launches.shape.origin,
                self.launches.shape.size,
            ))
        };
        self.mesh.get_or_init(mesh).clone()
    }

    fn reset(&mut self) -> Result<()> {
        self.time.reset(&self.case)?;
        self.device.launch([self.launches.initial_state()])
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

    fn locate(&self, points: &[[f64; 3]]) -> Result<Vec<Option<usize>>> {
        let cell = |&point| {
            probe_cell(&self.case, self.cells().block, point)
                .ok()
                .flatten()
        };
        Ok(points.iter().map(cell).collect())
    }

    fn set_states(&mut self, cells: &Readout) -> Result<()> {
        self.cells().write_states(cells)?;
        self.device.launch([self.launches.restore()])
    }

    fn look(&self) -> Result<()> {
        self.sums.write(0, &vec![0; self.sums.len()])?;
        self.largest.clear()?;
        self.world().in_lockstep(|| {
            let program = self
                .device
                .prepare(self.launches.look(&self.sums, &self.largest.words))?;
            program.run()?;
            self.device.wait()
        })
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
            surface: Table::default(),
            conserved: self.conserved()?,
            run_state: self.time.run_state()?,
            ..Solution::default()
        })
    }

    fn resume(&mut self, solution: &Solution) -> Result<()> {
        self.time.resume(solution.run_state)?;
        self.cells().write_conserved(&solution.conserved)?;
        self.device.launch([self.launches.restore()])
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
        self.time.check(&self.case, |cell, when| {
            Err(Error::run(format!(
                "{when} is unstable in {}, at a Courant number of {:.2}",
                self.describe_cell(cell),
                clock.courant
            ))
            .help("lower `cfl` or `dt` in [time], and check the boundary values near that cell"))
        })
    }

    fn counts(&self) -> Result<Counts> {
        Ok(Counts {
            floor_uses: Some(self.time.run_state()?.troubled_cells),
            ..Counts::default()
        })
    }
}
