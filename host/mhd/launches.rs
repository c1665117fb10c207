//! Which kernels make up a step and a look at the solution, and in what order.

use eider_core::clock::{Stage, counter};
use eider_core::fields::Fields;
use eider_core::parallel::{Kernel, WARP};
use eider_mhd::cells::{InitialArguments, SumArguments};
use eider_mhd::ghosts::{CopyArguments, Ghost, PrescribeArguments};
use eider_mhd::kernels;
use eider_mhd::stage::{COLUMN_WORDS, StageArguments};
use eider_mhd::storage::{Block, BlockShape, row};
use eider_mhd::tiles::Tile;

use super::ghosts::Ghosts;
use crate::backend::{Arguments, Bind, Launch, Slice, Traffic, Transfer, Work, arguments};
use crate::case::MhdSolver;
use crate::time::Timekeeper;

/// For the roofline: those of one face's two sides, and of one cell's edges and update.
const SLOPE_FLOPS: f64 = 270.0;
const UPDATE_FLOPS: f64 = 190.0;

pub struct Launches {
    pub shape: BlockShape,
    pub arrays: Arguments<Block>,
    pub solver: MhdSolver,
    pub fields: Arguments<Fields>,
    pub ghosts: Ghosts,
    /// Those that need no other rank's cells, and the rest.
    pub inner_tiles: Slice<Tile>,
    pub outer_tiles: Slice<Tile>,
    pub columns: usize,
    pub has_fixed_step: bool,
    pub boundaries_vary: bool,
}

impl Launches {
    /// The block, as a stage sees it.
    fn block(&self, stage: Stage) -> Arguments<Block> {
        arguments!(Block {
            stage,
            shape: self.shape,
            ..self.arrays
        })
    }

    fn over_cells(&self, phase: &'static str, kernel: Kernel<Block>) -> Launch {
        launch(phase, kernel, &self.block(Stage::First), self.shape.cells())
    }

    pub fn initial_state(&self) -> Launch {
        let arguments = arguments!(InitialArguments {
            block: self.block(Stage::First),
            fields: self.fields
        });
        launch(
            "setup",
            kernels::mhd_initial_state(),
            &arguments,
            self.shape.cells(),
        )
    }

    /// Works out the rows that follow from the conserved ones.
    pub fn restore(&self) -> Launch {
        self.over_cells("setup", kernels::mhd_restore())
    }

    /// One attempt at a step.
    pub fn step(&self, time: &Timekeeper) -> Vec<Work> {
        let mut work = vec![
            self.prescribe(Stage::First, false).into(),
            self.over_cells("time step", kernels::mhd_time_step())
                .into(),
        ];
        work.extend(time.begin_step(Vec::new()));
        if self.has_fixed_step {
            work.push(
                self.over_cells("time step", kernels::mhd_judge_fixed_step())
                    .into(),
            );
        }
        for stage in [Stage::First, Stage::Last] {
            let mut own_work = Vec::new();
            if stage == Stage::Last {
                own_work.push(self.prescribe(stage, false));
                own_work.extend(self.boundaries_vary.then(|| self.prescribe(stage, true)));
            }
            own_work.extend(self.stage(stage, &self.inner_tiles));
            work.push(self.copy_ghosts(stage, own_work));
            work.extend(self.stage(stage, &self.outer_tiles).map(Work::from));
            if stage == Stage::First {
                work.push(
                    self.over_cells("fluxes", kernels::mhd_choose_damping())
                        .into(),
                );
            }
        }
        work.extend([
            time.least(counter::FAILURES, Vec::new()),
            launch(
                "update",
                kernels::mhd_count_floors(),
                &self.block(Stage::First),
                1,
            )
            .into(),
            time.end_step(),
        ]);
        work
    }

    pub fn look(&self, sums: &Slice<u64>, largest: &Slice<u64>) -> Vec<Work> {
        let stage = Stage::Observe;
        let arguments = arguments!(SumArguments {
            block: self.block(stage),
            sums: *sums,
            largest: *largest
        });
        let integrate = launch(
            "history",
            kernels::mhd_integrate(),
            &arguments,
            self.shape.cells(),
        );
        vec![
            self.copy_ghosts(stage, vec![self.prescribe(stage, false)]),
            integrate.into(),
        ]
    }

    fn prescribe(&self, stage: Stage, looks_ahead: bool) -> Launch {
        let Ghosts {
            prescribed,
            corners,
            ..
        } = &self.ghosts;
        let arguments = arguments!(PrescribeArguments {
            block: self.block(stage),
            fields: self.fields,
            ghosts: *prescribed,
            corners: *corners,
            looks_ahead
        });
        launch(
            "boundaries",
            kernels::mhd_prescribe_ghosts(),
            &arguments,
            prescribed.len(),
        )
    }

    /// `own_work` is done once this rank's own cells are copied, while the others are in flight.
    fn copy_ghosts(&self, stage: Stage, own_work: Vec<Launch>) -> Work {
        let Ghosts {
            local,
            remote,
            wanted_by_others,
            sent,
            received,
            peers,
            ..
        } = &self.ghosts;
        let copy = |kernel, ghosts: &Slice<Ghost>, words: &Slice<u64>| {
            let arguments = arguments!(CopyArguments {
                block: self.block(stage),
                ghosts: *ghosts,
                words: *words
            });
            launch("boundaries", kernel, &arguments, ghosts.len())
        };
        let own = copy(kernels::mhd_copy_ghosts(), local, &Slice::empty());
        let transfer = Transfer {
            before: vec![copy(kernels::mhd_pack_ghosts(), wanted_by_others, sent)],
            traffic: Traffic::Swap {
                sent: sent.clone(),
                received: received.clone(),
                peers: peers.clone(),
            },
            after: vec![copy(kernels::mhd_copy_ghosts(), remote, received)],
        };
        Work::Overlap(transfer, [own].into_iter().chain(own_work).collect())
    }

    fn stage(&self, stage: Stage, tiles: &Slice<Tile>) -> impl Iterator<Item = Launch> {
        let block = self.shape;
        let (plain, special, solver_flops) = match self.solver {
            MhdSolver::Hlld => (kernels::mhd_hlld(), kernels::mhd_hlld_special(), 560.0),
            MhdSolver::Hlle => (kernels::mhd_hlle(), kernels::mhd_hlle_special(), 400.0),
            MhdSolver::Roe => (kernels::mhd_roe(), kernels::mhd_roe_special(), 660.0),
        };
        let (arguments, label) = (
            arguments!(StageArguments {
                block: self.block(stage),
                tiles: *tiles
            }),
            plain.name,
        );
        let march = |mut kernel: Kernel<StageArguments>| {
            kernel.shape.lanes = self.columns.next_multiple_of(WARP);
            launch(
                "fluxes",
                kernel.with_scratch(self.columns * COLUMN_WORDS),
                &arguments,
                tiles.len(),
            )
            .labelled(label)
        };
        let (is_corrector, share) = (
            stage == Stage::Last,
            tiles.len() as f64 / (self.inner_tiles.len() + self.outer_tiles.len()) as f64,
        );
        let rows = row::COUNT + row::MOMENTUM + if is_corrector { row::MOMENTUM } else { 0 };
        let flops = block.dimension as f64
            * (solver_flops + if is_corrector { SLOPE_FLOPS } else { 0.0 })
            + UPDATE_FLOPS;
        let plain = march(plain).costing_each(
            block.cells(),
            [share * (rows * size_of::<f64>()) as f64, share * flops],
        );
        let sort = || launch("fluxes", kernels::mhd_sort_tiles(), &arguments, tiles.len());
        let special = (is_corrector || block.walls != 0).then(|| march(special));
        let both = Launch::together(special.into_iter().chain([plain]));
        is_corrector.then(sort).into_iter().chain(both)
    }
}

/// Every array has the block's length, and tiles and ghosts lie within the block and its rim.
fn launch<A: Sync + 'static>(
    phase: &'static str,
    kernel: Kernel<A>,
    arguments: &impl Bind<A>,
    items: usize,
) -> Launch {
    // SAFETY: as above.
    unsafe { Launch::new(phase, kernel, arguments, items) }
}
