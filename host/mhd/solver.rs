//! Advances a plasma, and reads back what it holds.

use std::cell::OnceCell;
use std::rc::Rc;

use eider_device::clock::{Status, counter};
use eider_device::mhd::cells::{INTEGRALS, InitialArguments, largest};
use eider_device::mhd::ghosts::place_of_ghost;
use eider_device::mhd::step_size::Rates;
use eider_device::mhd::storage::Block;
use eider_device::{kernels, sum};

use super::blocks::{self, Blocks};
use super::cells::Cells;
use super::ghosts::{self, Ghosts};
use super::launches::Launches;
use super::sides::{self, Sides};
use crate::backend::{Buffer, Device, Launch, Program, Store};
use crate::case::{BoxSettings, Case, Condition, MeshSource, StepSize, side_names};
use crate::error::{Error, Result};
use crate::fields::{self, non_physical};
use crate::mesh::{self, Mesh};
use crate::partition_stats::{PartitionStats, RankCounts};
use crate::ranks::Reduction;
use crate::simulation::{Counts, Simulation, Timekeeper};
use crate::solution::{Readout, Solution, Table};

/// The floors, as a share of the largest initial density and pressure, so that units do not matter.
const FLOOR: f64 = 3.5e-18;
/// Round-off in the curl of a potential stays far below this.
const MOST_DIVERGENCE: f64 = 1e-10;
const BOUNDARY_REMEDY: &str = "density and pressure must stay positive, and every value finite, \
    up to two cells beyond the side; without `B`, that goes for the field of [initial] too";

pub struct Solver<'a> {
    case: &'a Case,
    block: Block,
    sides: Sides<'a>,
    launches: Launches,
    partition_stats: PartitionStats,
    /// Only output needs it.
    mesh: OnceCell<Rc<Mesh>>,
    /// Each probe's place in the block, if it is there.
    probes: Vec<Option<[usize; 3]>>,
    step: Box<dyn Program>,
    time: Timekeeper,
    levels: Buffer<f64>,
    sums: Buffer<u64>,
    largest: Buffer<u64>,
    store: Store,
}

fn lattice(case: &Case) -> &BoxSettings {
    match &case.mesh.source {
        MeshSource::Box(lattice) => lattice,
        MeshSource::File { .. } => unreachable!("a case with [mhd] has a box"),
    }
}

impl<'a> Solver<'a> {
    /// The cells of a case with `[mhd]`, and the bytes that one device needs for them.
    pub fn predict(case: &Case) -> Result<(u64, usize)> {
        let block = Blocks::new(lattice(case), 1)?.block(case, lattice(case), 0);
        Ok((block.cells() as u64, blocks::bytes(&block) as usize))
    }

    /// Collective. The case must have `[mhd]`.
    pub fn new(case: &'a Case, device: &Device) -> Result<Self> {
        let (world, mut store) = (device.world(), Store::new(device));
        let connection = device
            .connect(case.parallel.carrier)
            .map_err(|error| error.at(&case.place))?;
        let blocks =
            Blocks::new(lattice(case), world.size()).map_err(|error| error.at(&case.mesh.place))?;
        let mut block = blocks.block(case, lattice(case), world.rank());
        blocks::check_fit(&block, device).map_err(|error| error.at(&case.mesh.place))?;
        let (time, levels) = (
            Timekeeper::new(case, device)?,
            Buffer::zeroed(device, Block::ROWS * block.length)?,
        );
        (block.clock, block.counters, block.levels) =
            (time.clock.view(), time.counters.view(), levels.view());
        (block.failed, block.damping) = (store.zeroed(block.length)?, store.zeroed(block.length)?);
        let sides = Sides::new(case, &block)?;
        block.walls = sides.bits(&block, |condition| matches!(condition, Condition::Symmetry));
        block.given_sides =
            sides.bits(&block, |condition| matches!(condition, Condition::State(_)));

        let (tiles, columns) = blocks::tiles(&block, device);
        let (outer, inner): (Vec<_>, Vec<_>) = tiles
            .into_iter()
            .partition(|tile| blocks.is_outer(&block, tile));
        let launches = Launches {
            solver: case.mhd.expect("the case has [mhd]"),
            fields: fields::upload(case, sides::states(case), &mut store)?,
            ghosts: Ghosts::new(&sides, &blocks, &block, &mut store)?,
            inner_tiles: store.upload(&inner)?,
            outer_tiles: store.upload(&outer)?,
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
        let mut solver = Self {
            case,
            block,
            sides,
            launches,
            partition_stats: PartitionStats::new(world, "blocks", share, connection)?,
            mesh: OnceCell::new(),
            probes: case
                .output
                .probes
                .iter()
                .map(|&probe| probe_place(case, &block, probe))
                .collect::<Result<_>>()?,
            step: device.prepare(Vec::<Launch>::new())?,
            time,
            levels,
            sums: Buffer::zeroed(device, INTEGRALS.len() * sum::LIMBS)?,
            largest: Buffer::zeroed(device, largest::COUNT)?,
            store,
        };
        solver.reset()?;
        solver.judge_initial_state()?;
        solver.step = world.in_lockstep(|| device.prepare(solver.launches.step(solver.block)))?;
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
        let (_, most) = self.integrate()?;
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
        let divergence = self.relative_divergence(most);
        if divergence > MOST_DIVERGENCE {
            return Err(Error::input(format!("the initial field is not divergence-free: |div B| dx / |B| reaches {divergence:.1e}"))
                .at(place)
                .help("give the part of the field that varies as the curl of a potential, A = [Ax, Ay, Az]; along periodic axes the field must be periodic")
                .known_to_all());
        }
        self.block.floors = [largest::DENSITY, largest::PRESSURE].map(|index| FLOOR * most[index]);
        Ok(())
    }

    fn least_counter(&self, counter: usize) -> Result<u64> {
        let own = self.time.counters.read_all()?[counter];
        self.world().combine(own, Reduction::Min)
    }

    /// The integrals and the largest values, over all ranks.
    fn integrate(&self) -> Result<(Vec<f64>, [f64; largest::COUNT])> {
        let (world, device) = (self.world(), &self.store.device);
        self.sums.write(0, &[0; INTEGRALS.len() * sum::LIMBS])?;
        self.largest.write(0, &[u64::MAX; largest::COUNT])?;
        let (mut sums, mut most) = world.in_lockstep(|| {
            let program = device.prepare(self.launches.observe(
                self.block,
                self.sums.view(),
                self.largest.view(),
            ))?;
            program.run()?;
            Ok((self.sums.read_all()?, self.largest.read_all()?))
        })?;
        world.reduce(&mut sums, Reduction::Sum)?;
        world.reduce(&mut most, Reduction::Min)?;
        let integrals = sums
            .chunks(sum::LIMBS)
            .map(|limbs| self.volume() * sum::value(limbs));
        Ok((
            integrals.collect(),
            std::array::from_fn(|index| f64::from_bits(!most[index])),
        ))
    }

    fn relative_divergence(&self, most: [f64; largest::COUNT]) -> f64 {
        let finest = self.block.per_spacing.into_iter().fold(0.0, f64::max);
        most[largest::DIVERGENCE] / finest / most[largest::FIELD].max(f64::MIN_POSITIVE)
    }

    fn volume(&self) -> f64 {
        self.block.spacing[..self.block.dimension].iter().product()
    }

    fn cells(&self) -> Cells<'_> {
        Cells {
            block: &self.block,
            levels: &self.levels,
            level: self.time.now.level,
        }
    }

    fn centre(&self, global_id: u64) -> Vec<f64> {
        let (id, [x, y, _]) = (global_id as usize, self.block.whole);
        self.block
            .position([id % x, id / x % y, id / x / y].map(|index| index as f64 + 0.5))
            [..self.block.dimension]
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
        let place = place_of_ghost(&self.block, number);
        let state = self
            .sides
            .source(place)
            .state
            .expect("only a state can be at fault");
        let centre = self.block.position(place.map(|index| index as f64 + 0.5));
        let whereabouts = format!(
            "on the boundary \"{}\", at {}",
            side_names(state.axis)[usize::from(state.is_upper)],
            mesh::describe(&centre[..self.block.dimension])
        );
        (whereabouts, &self.case.boundaries[state.entry].place)
    }

    /// The largest stable step at a Courant number of one, and the cell that limits it or whose
    /// boundary does. It is for one rank, before any step.
    pub fn stable_step(&self) -> Result<(f64, u64)> {
        let (block, rows) = (&self.block, self.cells().arrays()?);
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

fn probe_place(case: &Case, block: &Block, probe: [f64; 3]) -> Result<Option<[usize; 3]>> {
    let (lattice, mut place) = (lattice(case), [0; 3]);
    if (0..block.dimension)
        .any(|axis| !(lattice.lower[axis]..=lattice.upper[axis]).contains(&probe[axis]))
    {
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
        .then_some(place))
}

impl Simulation for Solver<'_> {
    fn timekeeper(&self) -> &Timekeeper {
        &self.time
    }

    fn timekeeper_mut(&mut self) -> &mut Timekeeper {
        &mut self.time
    }

    fn step(&self) -> &dyn Program {
        &*self.step
    }

    fn partition_stats(&self) -> &PartitionStats {
        &self.partition_stats
    }

    fn mesh(&self) -> Rc<Mesh> {
        let mesh = || {
            Rc::new(Mesh::of_block(
                lattice(self.case),
                self.block.origin,
                self.block.size,
            ))
        };
        self.mesh.get_or_init(mesh).clone()
    }

    fn volumes(&self) -> Vec<f64> {
        vec![self.volume(); self.block.cells()]
    }

    fn reset(&mut self) -> Result<()> {
        self.time.reset(self.case)?;
        let arguments = InitialArguments {
            block: self.block,
            fields: self.launches.fields,
        };
        self.store.device.launch([Launch::new(
            "setup",
            kernels::mhd_initial_state(),
            arguments,
            self.block.cells(),
        )])
    }

    fn read_out(&self) -> Result<Readout> {
        self.cells().read_out(None)
    }

    fn observe(&self) -> Result<Vec<(String, f64)>> {
        let ((integrals, most), clock) = (self.integrate()?, self.clock());
        let last = [
            ("max_div_b", self.relative_divergence(most)),
            ("floor_uses", self.time.run_state()?.troubled_cells as f64),
        ];
        let named = [("time", clock.time), ("dt", clock.dt)]
            .into_iter()
            .chain(INTEGRALS.into_iter().zip(integrals))
            .chain(last);
        let read = |place: &Option<_>| {
            place
                .map(|place| self.cells().read_out(Some(place)))
                .transpose()
        };
        let probes = self.probes.iter().map(read).collect::<Result<Vec<_>>>()?;
        let probes =
            Readout::probe_columns(&Readout::probe_names(&[], true), &probes, &self.world())?;
        Ok(named
            .map(|(name, value)| (name.to_owned(), value))
            .chain(probes)
            .collect())
    }

    fn conserved(&self) -> Result<Table> {
        self.cells().conserved()
    }

    fn solution(&self) -> Result<Solution> {
        Ok(Solution {
            conserved: self.conserved()?,
            run_state: self.time.run_state()?,
            ..Solution::default()
        })
    }

    fn resume(&mut self, solution: &Solution) -> Result<()> {
        self.time.resume(solution.run_state)?;
        self.cells().write_conserved(&solution.conserved)?;
        self.store.device.launch([Launch::new(
            "setup",
            kernels::mhd_restore(),
            self.block,
            self.block.cells(),
        )])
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
        self.time.check(self.case, |cell, when| {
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
