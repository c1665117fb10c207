//! Which kernels make up a step and a look at the solution, and in what order.

use eider_device::clock::{ClockArguments, Stage, tally};
use eider_device::fields::Fields;
use eider_device::kernels;
use eider_device::mhd::cells::SumArguments;
use eider_device::mhd::ghosts::{CopyArguments, PrescribeArguments};
use eider_device::mhd::stage::{COLUMN_WORDS, StageArguments, Tile};
use eider_device::mhd::storage::{Block, row};
use eider_device::parallel::{View, WARP};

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
}

impl Launches {
    pub fn step(&self, block: Block) -> Vec<Work> {
        let clock = ClockArguments {
            clock: block.clock,
            tallies: block.tallies,
        };
        let mut work = vec![
            Launch::new("time step", kernels::mhd_time_step(), block, block.cells()).into(),
            Work::reduce(
                block.tallies.part(tally::STABLE_DT, 1),
                Reduction::Min,
                Vec::new(),
            ),
            Launch::new("time step", kernels::begin_step(), clock, 1).into(),
        ];
        for stage in [Stage::First, Stage::Second] {
            let block = Block { stage, ..block };
            work.push(self.fill_ghosts(block, Some(self.stage(block, self.inner_tiles))));
            work.push(self.stage(block, self.outer_tiles).into());
        }
        work.push(Work::reduce(
            block.tallies.part(tally::FAILED_CELL, 1),
            Reduction::Min,
            Vec::new(),
        ));
        work.push(Launch::new("update", kernels::end_step(), clock, 1).into());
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
        vec![self.fill_ghosts(block, None), integrate.into()]
    }

    /// `inner_work` is done once this rank's own ghosts are filled, while the others are in flight.
    fn fill_ghosts(&self, block: Block, inner_work: Option<Launch>) -> Work {
        let Ghosts {
            local,
            remote,
            wanted_by_others,
            prescribed,
            corners,
            sent,
            received,
            ref peers,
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
        let prescription = PrescribeArguments {
            block,
            fields: self.fields,
            ghosts: prescribed,
            corners,
        };
        let own = [
            copy(kernels::mhd_copy_ghosts(), local, View::empty()),
            Launch::new(
                "boundaries",
                kernels::mhd_prescribe_ghosts(),
                prescription,
                prescribed.len(),
            ),
        ];
        let transfer = Transfer {
            before: vec![copy(kernels::mhd_pack_ghosts(), wanted_by_others, sent)],
            traffic: Traffic::Swap {
                sent,
                received,
                peers: peers.clone(),
            },
            after: vec![copy(kernels::mhd_copy_ghosts(), remote, received)],
        };
        Work::Overlap(transfer, own.into_iter().chain(inner_work).collect())
    }

    fn stage(&self, block: Block, tiles: View<Tile>) -> Launch {
        let (mut kernel, solver_flops) = match self.solver {
            MhdSolver::Hlld => (kernels::mhd_hlld(), 560.0),
            MhdSolver::Hlle => (kernels::mhd_hlle(), 400.0),
            MhdSolver::Roe => (kernels::mhd_roe(), 660.0),
        };
        kernel.shape.lanes = self.columns.next_multiple_of(WARP);
        let launch = Launch::new(
            "fluxes",
            kernel,
            StageArguments { block, tiles },
            tiles.len(),
        )
        .with_scratch(self.columns * COLUMN_WORDS);
        let (is_corrector, share) = (
            block.stage == Stage::Second,
            tiles.len() as f64 / (self.inner_tiles.len() + self.outer_tiles.len()) as f64,
        );
        let rows = row::COUNT + row::MOMENTUM + if is_corrector { row::MOMENTUM } else { 0 };
        let flops = block.dimension as f64
            * (solver_flops + if is_corrector { SLOPE_FLOPS } else { 0.0 })
            + UPDATE_FLOPS;
        launch.costing_each(
            block.cells(),
            [share * (rows * size_of::<f64>()) as f64, share * flops],
        )
    }
}
