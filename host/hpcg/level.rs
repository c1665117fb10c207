//! One level of the multigrid hierarchy, and the launches that work on it.

use eider_device::hpcg::grid::{Grid, beside};
use eider_device::hpcg::matrix::{Matrix, ProductArguments, SHAPE, TransferArguments};
use eider_device::hpcg::problem::{ProblemArguments, Task};
use eider_device::hpcg::smoother::{SweepArguments, wavefront_width};
use eider_device::hpcg::{DIAGONAL, SLOTS};
use eider_device::kernels;
use eider_device::parallel::View;
use rayon::prelude::*;

use super::exchange::Exchange;
use super::{Format, Ordering};
use crate::backend::{Buffer, Launch, Store, Work};
use crate::error::Result;
use crate::ranks::RankGrid;

pub const PHASE: &str = "hpcg";
/// Those that a CPU's thread multiplies at a time. Their sums stay in its second-level cache.
const ROWS_PER_THREAD: usize = 16384;
const NUMBER: f64 = size_of::<f64>() as f64;

pub struct Level {
    pub matrix: Matrix,
    #[cfg_attr(
        not(test),
        expect(dead_code, reason = "only tests write to it, to break the operator")
    )]
    pub values: Buffer<f64>,
    /// Of the system that the preconditioner solves here.
    pub right_side: View<f64>,
    pub solution: View<f64>,
    rest: View<f64>,
    remote: View<f64>,
    /// Those of [`TransferArguments`]. The coarsest level has none.
    pairs: View<[u32; 2]>,
    exchange: Exchange,
    is_finest: bool,
    rows_per_team: usize,
}

impl Level {
    /// Its right side starts as that of HPCG's problem.
    pub fn new(
        grid: Grid,
        coarse: Option<Grid>,
        is_finest: bool,
        format: Format,
        ranks: RankGrid,
        store: &mut Store,
    ) -> Result<Self> {
        let (length, device) = (grid.length(), store.device.clone());
        let values = Buffer::zeroed(&device, SLOTS * length)?;
        let offsets: Vec<_> = (0..grid.colours())
            .flat_map(|colour| grid.offsets(colour))
            .collect();
        let matrix = Matrix {
            grid,
            length,
            values: values.view(),
            columns: store.zeroed(if format == Format::Ell {
                SLOTS * length
            } else {
                0
            })?,
            offsets: store.upload(&offsets)?,
        };
        let level = Self {
            matrix,
            values,
            right_side: store.zeroed(length)?,
            solution: store.zeroed(length)?,
            rest: store.zeroed(length)?,
            remote: store.zeroed(if device.world().size() > 1 { length } else { 0 })?,
            pairs: store.upload(&coarse.map_or(Vec::new(), |coarse| pairs(&grid, &coarse)))?,
            exchange: Exchange::new(matrix, ranks, store)?,
            is_finest,
            rows_per_team: if device.is_gpu() {
                SHAPE.items
            } else {
                ROWS_PER_THREAD
            },
        };
        device.launch([level.prepare(Task::Generate, level.right_side)])?;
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

    fn is_indexed(&self) -> bool {
        !self.matrix.columns.is_empty()
    }

    pub fn prepare(&self, task: Task, vector: View<f64>) -> Launch {
        let (matrix, grid) = (self.matrix, self.matrix.grid);
        Launch::new(
            PHASE,
            kernels::hpcg_prepare_rows(),
            ProblemArguments {
                matrix,
                vector,
                task,
            },
            grid.colours() * grid.rows_per_colour(),
        )
    }

    pub fn multiply(&self, vector: View<f64>, product: View<f64>) -> [Work; 2] {
        let arguments = ProductArguments {
            matrix: self.matrix,
            vector,
            product,
            rows_per_team: self.rows_per_team,
        };
        let kernel = if self.is_indexed() {
            kernels::hpcg_multiply_ell()
        } else {
            kernels::hpcg_multiply_dia()
        };
        let rows = (self.matrix.grid.colours() * self.matrix.grid.rows_per_colour()) as f64;
        let bytes = rows * (SLOTS as f64 * Self::entry_bytes(self.is_indexed()) + 2.0 * NUMBER);
        let launch = Launch::new(PHASE, kernel, arguments, arguments.items())
            .costing(bytes, 2.0 * SLOTS as f64 * rows);
        self.exchange.multiply(vector, product, true, vec![launch])
    }

    /// Sums other ranks' columns, which then stay as they are through a sweep or a residual.
    fn freeze_ghosts(&self) -> [Work; 2] {
        self.exchange
            .multiply(self.solution, self.remote, false, Vec::new())
    }

    /// One symmetric Gauss-Seidel sweep.
    pub fn smooth(&self, ordering: Ordering, is_from_zero: bool) -> Vec<Work> {
        let grid = &self.matrix.grid;
        let arguments = SweepArguments {
            matrix: self.matrix,
            right_side: self.right_side,
            remote: if is_from_zero {
                View::empty()
            } else {
                self.remote
            },
            solution: self.solution,
            rest: self.rest,
            is_forward: true,
            is_from_zero,
            is_reversed: false,
            part: 0,
            earlier: SweepArguments::NATURAL,
        };
        // With 8 colours, ascending order needs a fifth more iterations, because the sweep then ends
        // on the very points where the residual is taken.
        let parts: Vec<_> = match (ordering, grid.period) {
            (Ordering::Natural, _) => {
                (0..(grid.size[0] + 2 * grid.size[1] + 4 * grid.size[2] - 6) as usize).collect()
            }
            (Ordering::Colored, 2) => (0..grid.colours()).rev().collect(),
            (Ordering::Colored, _) => (0..grid.colours()).collect(),
        };
        let launch = |(turn, is_forward): (usize, bool)| {
            let arguments = SweepArguments {
                is_forward,
                is_reversed: turn % 2 == 1,
                part: parts[turn],
                ..arguments
            };
            match ordering {
                Ordering::Natural => self.sweep_wavefront(arguments),
                Ordering::Colored => self.sweep_colour(arguments, &parts[..turn]),
            }
        };
        // The last part has nothing after it, so the way back would not change it.
        let turns = (0..parts.len())
            .map(|turn| (turn, true))
            .chain((0..parts.len() - 1).rev().map(|turn| (turn, false)));
        let ghosts = (!is_from_zero).then(|| self.freeze_ghosts());
        ghosts
            .into_iter()
            .flatten()
            .chain(turns.map(launch).map(Work::from))
            .collect()
    }

    fn sweep_wavefront(&self, arguments: SweepArguments) -> Launch {
        let size = self.matrix.grid.size;
        let kernel = if self.is_indexed() {
            kernels::hpcg_wavefront_ell()
        } else {
            kernels::hpcg_wavefront_dia()
        };
        Launch::new(
            PHASE,
            kernel,
            arguments,
            (wavefront_width(size) * size[2]) as usize,
        )
    }

    fn sweep_colour(&self, arguments: SweepArguments, earlier_colours: &[usize]) -> Launch {
        let (grid, bit) = (&self.matrix.grid, |slot: usize| 1_u32 << slot);
        let point = grid.point(arguments.part, 0);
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
        let arguments = SweepArguments {
            earlier,
            ..arguments
        };
        let (slots, rows) = (
            arguments.slots().iter().sum::<u32>(),
            grid.rows_per_colour() as f64,
        );
        // Each colour that is read counts once, beside the diagonal, the right side and what is written.
        let colours = (0..SLOTS)
            .filter(|&slot| slots & bit(slot) != 0)
            .map(|slot| bit(colour(slot)))
            .fold(0, |all, one| all | one);
        let (entries, vectors) = (
            f64::from(slots.count_ones()),
            f64::from(colours.count_ones() + 3 + u32::from(arguments.is_forward)),
        );
        let kernel = if self.is_indexed() {
            kernels::hpcg_sweep_ell()
        } else {
            kernels::hpcg_sweep_dia()
        };
        let mut launch = Launch::new(PHASE, kernel, arguments, grid.rows_per_colour());
        if !self.is_finest {
            launch = launch.labelled("hpcg_coarser_sweeps");
        }
        launch.costing(
            rows * (entries * Self::entry_bytes(self.is_indexed()) + vectors * NUMBER),
            rows * (2.0 * entries + 2.0),
        )
    }

    fn transfer(&self, coarse: View<f64>) -> TransferArguments {
        TransferArguments {
            matrix: self.matrix,
            pairs: self.pairs,
            right_side: self.right_side,
            remote: self.remote,
            solution: self.solution,
            coarse,
        }
    }

    pub fn restrict(&self, coarse: &Self) -> Vec<Work> {
        let kernel = if self.is_indexed() {
            kernels::hpcg_restrict_ell()
        } else {
            kernels::hpcg_restrict_dia()
        };
        let rows = self.pairs.len() as f64;
        let bytes = rows * (SLOTS as f64 * Self::entry_bytes(self.is_indexed()) + 11.0 * NUMBER);
        let launch = Launch::new(
            PHASE,
            kernel,
            self.transfer(coarse.right_side),
            self.pairs.len(),
        )
        .costing(bytes, 2.0 * SLOTS as f64 * rows);
        self.freeze_ghosts()
            .into_iter()
            .chain([launch.into()])
            .collect()
    }

    pub fn prolong(&self, coarse: &Self) -> Work {
        let (rows, launch) = (
            self.pairs.len() as f64,
            Launch::new(
                PHASE,
                kernels::hpcg_prolong(),
                self.transfer(coarse.solution),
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
