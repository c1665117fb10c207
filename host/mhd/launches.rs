//! Which kernels make up a step and a look at the solution, and in what order.

use eider_device::clock::{ClockArguments, Stage, counter};
use eider_device::fields::Fields;
use eider_device::kernels;
use eider_device::mhd::cells::SumArguments;
use eider_device::mhd::ghosts::{CopyArguments, PrescribeArguments};
use eider_device::mhd::stage::{COLUMN_WORDS, StageArguments};
use eider_device::mhd::storage::{Block, row};
use eider_device::mhd::tiles::Tile;
use eider_device::parallel::{Kernel, View, WARP};

use super::ghosts::Ghosts;
use crate::backend::{Launch, Traffic, Transfer, Work};
use crate::case::MhdSolver;
use crate::ranks::Reduction;

/// For the roofline: those of one face's two sides, and of one cell's edges and update.
const SLOPE_FLOPS: f64 = 270.0;
const UPDATE_FLOPS: f64 = 190.0;

pub struct Launches {
    pub solver: MhdSolver,
    pub fields: Fields,
    pub ghosts: Ghosts,
    /// Those that need no other rank's cells, and the rest.
    pub inner_tiles: View<Tile>,
    pub outer_tiles: View<Tile>,
    pub columns: usize,
    pub has_fixed_step: bool,
    pub boundaries_vary: bool,
}

impl Launches {
    pub fn step(&self, block: Block) -> Vec<Work> {
        let clock = ClockArguments {
            clock: block.clock,
            counters: block.counters,
        };
        let over_cells = |kernel| Launch::new("time step", kernel, block, block.cells()).into();
        let least = |first, count| {
            Work::reduce(
                block.counters.part(first, count),
                Reduction::Min,
                Vec::new(),
            )
        };
        let mut work = vec![
            self.prescribe(block, false).into(),
            over_cells(kernels::mhd_time_step()),
            least(counter::STABLE_DT, 1),
            Launch::new("time step", kernels::begin_step(), clock, 1).into(),
        ];
        if self.has_fixed_step {
            work.push(over_cells(kernels::mhd_judge_fixed_step()));
        }
        for stage in [Stage::First, Stage::Second] {
            let (block, mut own_work) = (Block { stage, ..block }, Vec::new());
            if stage == Stage::Second {
                own_work.push(self.prescribe(block, false));
                own_work.extend(self.boundaries_vary.then(|| self.prescribe(block, true)));
            }
            own_work.extend(self.stage(block, self.inner_tiles));
            work.push(self.copy_ghosts(block, own_work));
            work.extend(self.stage(block, self.outer_tiles).map(Work::from));
            if stage == Stage::First {
                let kernel = kernels::mhd_choose_damping();
                work.push(Launch::new("fluxes", kernel, block, block.cells()).into());
            }
        }
        work.extend([
            least(counter::FAILURES.start, counter::FAILURES.len()),
            Launch::new("update", kernels::mhd_count_floors(), block, 1).into(),
            Launch::new("update", kernels::end_step(), clock, 1).into(),
        ]);
        work
    }

    pub fn observe(&self, block: Block, sums: View<u64>, largest: View<u64>) -> Vec<Work> {
        let block = Block {
            stage: Stage::Observe,
            ..block
        };
        let integrate = Launch::new(
            "history",
            kernels::mhd_integrate(),
            SumArguments {
                block,
                sums,
                largest,
            },
            block.cells(),
        );
        let ghosts = self.copy_ghosts(block, vec![self.prescribe(block, false)]);
        vec![ghosts, integrate.into()]
    }

    fn prescribe(&self, block: Block, looks_ahead: bool) -> Launch {
        let arguments = PrescribeArguments {
            block,
            fields: self.fields,
            ghosts: self.ghosts.prescribed,
            corners: self.ghosts.corners,
            looks_ahead,
        };
        Launch::new(
            "boundaries",
            kernels::mhd_prescribe_ghosts(),
            arguments,
            arguments.ghosts.len(),
        )
    }

    /// `own_work` is done once this rank's own cells are copied, while the others are in flight.
    fn copy_ghosts(&self, block: Block, own_work: Vec<Launch>) -> Work {
        let Ghosts {
            local,
            remote,
            wanted_by_others,
            sent,
            received,
            ref peers,
            ..
        } = self.ghosts;
        let copy = |kernel, ghosts: View<_>, words| {
            Launch::new(
                "boundaries",
                kernel,
                CopyArguments {
                    block,
                    ghosts,
                    words,
                },
                ghosts.len(),
            )
        };
        let own = copy(kernels::mhd_copy_ghosts(), local, View::empty());
        let transfer = Transfer {
            before: vec![copy(kernels::mhd_pack_ghosts(), wanted_by_others, sent)],
            traffic: Traffic::Swap {
                sent,
                received,
                peers: peers.clone(),
            },
            after: vec![copy(kernels::mhd_copy_ghosts(), remote, received)],
        };
        Work::Overlap(transfer, [own].into_iter().chain(own_work).collect())
    }

    fn stage(&self, block: Block, tiles: View<Tile>) -> impl Iterator<Item = Launch> {
        let (plain, special, solver_flops) = match self.solver {
            MhdSolver::Hlld => (kernels::mhd_hlld(), kernels::mhd_hlld_special(), 560.0),
            MhdSolver::Hlle => (kernels::mhd_hlle(), kernels::mhd_hlle_special(), 400.0),
            MhdSolver::Roe => (kernels::mhd_roe(), kernels::mhd_roe_special(), 660.0),
        };
        let (arguments, label) = (StageArguments { block, tiles }, plain.name);
        let launch = |mut kernel: Kernel<StageArguments>| {
            kernel.shape.lanes = self.columns.next_multiple_of(WARP);
            Launch::new("fluxes", kernel, arguments, tiles.len())
                .with_scratch(self.columns * COLUMN_WORDS)
                .labelled(label)
        };
        let (is_corrector, share) = (
            block.stage == Stage::Second,
            tiles.len() as f64 / (self.inner_tiles.len() + self.outer_tiles.len()) as f64,
        );
        let rows = row::COUNT + row::MOMENTUM + if is_corrector { row::MOMENTUM } else { 0 };
        let flops = block.dimension as f64
            * (solver_flops + if is_corrector { SLOPE_FLOPS } else { 0.0 })
            + UPDATE_FLOPS;
        let plain = launch(plain).costing_each(
            block.cells(),
            [share * (rows * size_of::<f64>()) as f64, share * flops],
        );
        let sort = || Launch::new("fluxes", kernels::mhd_sort_tiles(), arguments, tiles.len());
        let special = (is_corrector || block.walls != 0).then(|| launch(special));
        let both = Launch::together(special.into_iter().chain([plain]));
        is_corrector.then(sort).into_iter().chain(both)
    }
}
