//! One level of the multigrid hierarchy, and the launches that work on it.

use eider_core::parallel::Kernel;
use eider_hpcg::grid::{Grid, beside};
use eider_hpcg::matrix::{Matrix, ProductArguments, SHAPE, TransferArguments, product_items};
use eider_hpcg::problem::{ProblemArguments, Task};
use eider_hpcg::smoother::{Sweep, SweepArguments, Wavefronts};
use eider_hpcg::{DIAGONAL, SLOTS, kernels};
use rayon::prelude::*;

use super::exchange::Exchange;
use super::{Format, Ordering};
use crate::backend::{Arguments, Bind, Device, Launch, Slice, Work, arguments};
use crate::error::Result;
use crate::ranks::RankGrid;

const PHASE: &str = "hpcg";
/// Those that a CPU's thread multiplies at a time. Their sums stay in its second-level cache.
const ROWS_PER_THREAD: usize = 16384;
/// More of one colour fill a GPU.
const MOST_COARSE_ROWS: usize = 1 << 16;
/// By how many of a point's coordinates are odd. Ascending order needs a fifth more iterations, because
/// the sweep then ends on the very points where the residual is taken.
const EIGHT_COLOURS: [usize; 8] = [7, 6, 5, 3, 4, 2, 1, 0];
const NUMBER: f64 = size_of::<f64>() as f64;

pub struct Level {
    pub grid: Grid,
    is_indexed: bool,
    matrix: Arguments<Matrix>,
    #[cfg_attr(
        not(test),
        expect(dead_code, reason = "only tests write to it, to break the operator")
    )]
    pub values: Slice<f64>,
    /// Of the system that the preconditioner solves here.
    pub right_side: Slice<f64>,
    pub solution: Slice<f64>,
    rest: Slice<f64>,
    remote: Slice<f64>,
    /// Those of [`TransferArguments`]. The coarsest level has none.
    pairs: Slice<[u32; 2]>,
    exchange: Exchange,
    is_finest: bool,
    rows_per_team: usize,
    fronts: Wavefronts,
}

impl Level {
    /// Its right side starts as that of HPCG's problem.
    pub fn new(
        grid: Grid,
        coarse: Option<Grid>,
        is_finest: bool,
        format: Format,
        ranks: RankGrid,
        device: &Device,
    ) -> Result<Self> {
        let length = grid.length();
        let values = device.zeroed(SLOTS * length)?;
        let offsets: Vec<_> = (0..grid.colours())
            .flat_map(|colour| grid.offsets(colour))
            .collect();
        let matrix = arguments!(Matrix {
            grid,
            length,
            values,
            columns: device.zeroed(if format == Format::Ell {
                SLOTS * length
            } else {
                0
            })?,
            offsets: device.upload(&offsets)?,
        });
        let level = Self {
            grid,
            is_indexed: format == Format::Ell,
            exchange: Exchange::new(&grid, &matrix, ranks, device)?,
            matrix,
            values,
            right_side: device.zeroed(length)?,
            solution: device.zeroed(length)?,
            rest: device.zeroed(length)?,
            remote: device.zeroed(if device.world().size() > 1 { length } else { 0 })?,
            pairs: device.upload(&coarse.map_or(Vec::new(), |coarse| pairs(&grid, &coarse)))?,

            is_finest,
            fronts: Wavefronts::new(grid.size, device.is_gpu()),
            rows_per_team: if device.is_gpu() {
                SHAPE.items
            } else {
                ROWS_PER_THREAD
            },
        };
        device.launch([level.prepare(Task::Generate, &level.right_side)])?;
        Ok(level)
    }

    /// The bytes that a level holds, near enough.
    pub fn bytes(grid: &Grid, format: Format) -> f64 {
        grid.length() as f64
            * (SLOTS as f64 * Self::entry_bytes(format == Format::Ell) + 5.0 * NUMBER)
    }

    fn entry_bytes(is_indexed: bool) -> f64 {
        NUMBER
            + if is_indexed {
                size_of::<u32>() as f64
            } else {
                0.0
            }
    }

    pub fn prepare(&self, task: Task, vector: &Slice<f64>) -> Launch {
        let grid = self.grid;
        launch(
            kernels::hpcg_prepare_rows(),
            &arguments!(ProblemArguments {
                matrix: self.matrix,
                vector: *vector,
                task,
            }),
            grid.colours() * grid.rows_per_colour(),
        )
    }

    pub fn multiply(&self, vector: &Slice<f64>, product: &Slice<f64>) -> [Work; 2] {
        let arguments = arguments!(ProductArguments {
            matrix: self.matrix,
            vector: *vector,
            product: *product,
            rows_per_team: self.rows_per_team,
        });
        let kernel = if self.is_indexed {
            kernels::hpcg_multiply_ell()
        } else {
            kernels::hpcg_multiply_dia()
        };
        let rows = (self.grid.colours() * self.grid.rows_per_colour()) as f64;
        let bytes = rows * (SLOTS as f64 * Self::entry_bytes(self.is_indexed) + 2.0 * NUMBER);
        let launch = launch(
            kernel,
            &arguments,
            product_items(&self.grid, self.rows_per_team),
        )
        .costing(bytes, 2.0 * SLOTS as f64 * rows);
        self.exchange.multiply(vector, product, true, vec![launch])
    }

    /// Sums other ranks' columns, which then stay as they are through a sweep or a residual.
    fn freeze_ghosts(&self) -> [Work; 2] {
        self.exchange
            .multiply(&self.solution, &self.remote, false, Vec::new())
    }

    /// One symmetric Gauss-Seidel sweep.
    pub fn smooth(&self, ordering: Ordering, is_from_zero: bool) -> Vec<Work> {
        let grid = &self.grid;
        let parts: Vec<_> = match (ordering, grid.period) {
            (Ordering::Natural, _) => (0..self.fronts.count()).collect(),
            (Ordering::Colored, 2) => EIGHT_COLOURS.into(),
            (Ordering::Colored, _) => (0..grid.colours()).collect(),
        };
        let in_turn = |(turn, is_forward): (usize, bool)| {
            let sweep = Sweep {
                is_forward,
                is_from_zero,
                is_reversed: turn % 2 == 1,
                part: parts[turn],
                earlier: Sweep::NATURAL,
            };
            match ordering {
                Ordering::Natural => self.sweep_wavefront(sweep),
                Ordering::Colored => self.sweep_colour(sweep, &parts[..turn]),
            }
        };
        // The last colour has nothing after it, so the way back would not change it.
        let back = parts.len() - usize::from(ordering == Ordering::Colored);
        let turns = (0..parts.len())
            .map(|turn| (turn, true))
            .chain((0..back).rev().map(|turn| (turn, false)));
        let ghosts = (!is_from_zero).then(|| self.freeze_ghosts());
        ghosts
            .into_iter()
            .flatten()
            .chain(turns.map(in_turn).map(Work::from))
            .collect()
    }

    fn sweeping(&self, sweep: Sweep) -> Arguments<SweepArguments> {
        let remote = if sweep.is_from_zero {
            Slice::empty()
        } else {
            self.remote.clone()
        };
        arguments!(SweepArguments {
            matrix: self.matrix,
            right_side: self.right_side,
            remote,
            solution: self.solution,
            rest: self.rest,
            sweep,
            fronts: self.fronts
        })
    }

    fn sweep_wavefront(&self, sweep: Sweep) -> Launch {
        let kernel = if self.is_indexed {
            kernels::hpcg_wavefront_ell()
        } else {
            kernels::hpcg_wavefront_dia()
        };
        let items = self.fronts.teams() * kernel.shape.items;
        launch(kernel, &self.sweeping(sweep), items)
    }

    fn sweep_colour(&self, sweep: Sweep, earlier_colours: &[usize]) -> Launch {
        let (grid, bit) = (&self.grid, |slot: usize| 1_u32 << slot);
        let point = grid.point(sweep.part, 0);
        let colour =
            |slot: usize| {
                grid.colour_of(grid.row(
                    [0, 1, 2].map(|axis| (beside(point, slot)[axis] + grid.period) % grid.period),
                ))
            };
        let earlier = (0..SLOTS)
            .filter(|&slot| slot != DIAGONAL && earlier_colours.contains(&colour(slot)))
            .map(bit)
            .sum();
        let sweep = Sweep { earlier, ..sweep };
        let (slots, rows) = (
            sweep.slots().iter().sum::<u32>(),
            grid.rows_per_colour() as f64,
        );
        // Each colour that is read counts once, beside the diagonal, the right side and what is written.
        let colours = (0..SLOTS)
            .filter(|&slot| slots & bit(slot) != 0)
            .map(|slot| bit(colour(slot)))
            .fold(0, |all, one| all | one);
        let (entries, vectors) = (
            f64::from(slots.count_ones()),
            f64::from(colours.count_ones() + 3 + u32::from(sweep.is_forward)),
        );
        let kernel = match (
            self.is_indexed,
            self.is_finest || grid.rows_per_colour() > MOST_COARSE_ROWS,
        ) {
            (true, true) => kernels::hpcg_sweep_ell(),
            (false, true) => kernels::hpcg_sweep_dia(),
            (true, false) => kernels::hpcg_coarse_sweep_ell(),
            (false, false) => kernels::hpcg_coarse_sweep_dia(),
        };
        let mut launch = launch(kernel, &self.sweeping(sweep), grid.rows_per_colour());
        if !self.is_finest {
            launch = launch.labelled("hpcg_coarser_sweeps");
        }
        launch.costing(
            rows * (entries * Self::entry_bytes(self.is_indexed) + vectors * NUMBER),
            rows * (2.0 * entries + 2.0),
        )
    }

    fn transfer(&self, coarse: &Slice<f64>) -> Arguments<TransferArguments> {
        arguments!(TransferArguments {
            matrix: self.matrix,
            pairs: self.pairs,
            right_side: self.right_side,
            remote: self.remote,
            solution: self.solution,
            coarse: *coarse,
        })
    }

    pub fn restrict(&self, coarse: &Self) -> Vec<Work> {
        let kernel = if self.is_indexed {
            kernels::hpcg_restrict_ell()
        } else {
            kernels::hpcg_restrict_dia()
        };
        let rows = self.pairs.len() as f64;
        let bytes = rows * (SLOTS as f64 * Self::entry_bytes(self.is_indexed) + 11.0 * NUMBER);
        let launch = launch(kernel, &self.transfer(&coarse.right_side), self.pairs.len())
            .costing(bytes, 2.0 * SLOTS as f64 * rows);
        self.freeze_ghosts()
            .into_iter()
            .chain([launch.into()])
            .collect()
    }

    pub fn prolong(&self, coarse: &Self) -> Work {
        let (rows, launch) = (
            self.pairs.len() as f64,
            launch(
                kernels::hpcg_prolong(),
                &self.transfer(&coarse.solution),
                self.pairs.len(),
            ),
        );
        launch.costing(4.0 * NUMBER * rows, rows).into()
    }
}

fn pairs(fine: &Grid, coarse: &Grid) -> Vec<[u32; 2]> {
    let [x, y, z] = coarse.size;
    let pair = |index: i32| {
        let point = [index % x, index / x % y, index / x / y];
        [
            fine.row(point.map(|place| 2 * place)) as u32,
            coarse.row(point) as u32,
        ]
    };
    let mut pairs: Vec<_> = (0..x * y * z).into_par_iter().map(pair).collect();
    pairs.par_sort_unstable();
    pairs
}

/// Every vector of a level has its grid's length, and its matrix and exchange index no further.
pub(super) fn launch<A: Sync + 'static>(
    kernel: Kernel<A>,
    arguments: &impl Bind<A>,
    items: usize,
) -> Launch {
    // SAFETY: as above.
    unsafe { Launch::new(PHASE, kernel, arguments, items) }
}
