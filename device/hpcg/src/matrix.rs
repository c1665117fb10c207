//! A level's matrix, and the kernels that multiply by it.

use eider_core::math::{fma, subtract};
use eider_core::parallel::{Team, TeamShape, VECTOR_WIDTH, View, afresh};

use crate::SLOTS;
use crate::grid::Grid;

pub const SHAPE: TeamShape = TeamShape::THREADS.with_registers(64);
/// A bit for each slot.
pub const ALL_SLOTS: u32 = (1 << SLOTS) - 1;

/// The slots that a product takes in one pass over a team's rows. A CPU follows only so many streams.
const PASS: usize = if VECTOR_WIDTH == 1 { SLOTS } else { 3 };
/// The rows by which a CPU asks for entries before it needs them.
const AHEAD: usize = 192;

/// The entries whose columns are this rank's. The others hold zero.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Matrix {
    pub grid: Grid,
    /// That of the grid's vectors.
    pub length: usize,
    /// By slot, then row.
    pub values: View<f64>,
    /// The same, in the format `ell`. The format `dia` has none.
    pub columns: View<u32>,
    /// By colour, then slot: from a row to its column, in the format `dia`.
    pub offsets: View<i32>,
}

impl Matrix {
    #[inline(always)]
    pub fn place(&self, slot: usize, row: usize) -> usize {
        slot * self.length + row
    }

    #[inline(always)]
    pub fn column(&self, is_indexed: bool, colour: usize, slot: usize, row: usize) -> usize {
        if is_indexed {
            self.columns.get(self.place(slot, row)) as usize
        } else {
            row.wrapping_add_signed(self.offsets.get(colour * SLOTS + slot) as isize)
        }
    }

    /// For `N` rows in a run, the sums of some of their entries times a vector, in the order of the slots.
    /// The loads of `TOGETHER` slots overlap.
    #[inline(always)]
    pub fn product<const IS_INDEXED: bool, const N: usize, const TOGETHER: usize>(
        &self,
        colour: usize,
        row: usize,
        mut slots: u32,
        vector: View<f64>,
    ) -> [f64; N] {
        let mut sums = [0.0; N];
        while slots.count_ones() as usize >= TOGETHER {
            for _ in 0..TOGETHER {
                let slot = slots.trailing_zeros() as usize;
                sums = self.add_entries::<IS_INDEXED, N>(sums, [colour, slot, row], vector);
                slots &= slots - 1;
            }
        }
        if slots != 0 {
            // The first is read again in place of any that is lacking, as a branch would hold up the loads.
            let first = slots.trailing_zeros();
            for _ in 1..TOGETHER {
                let slot = if slots == 0 {
                    first
                } else {
                    slots.trailing_zeros()
                } as usize;
                let added = self.add_entries::<IS_INDEXED, N>(sums, [colour, slot, row], vector);
                sums = if afresh(slots as usize) == 0 {
                    sums
                } else {
                    added
                };
                slots &= slots.wrapping_sub(1);
            }
        }
        sums
    }

    /// Adds `COUNT` slots in a row, whose loads the compiler can then overlap.
    #[inline(always)]
    fn add_run<const IS_INDEXED: bool, const N: usize, const COUNT: usize>(
        &self,
        mut sums: [f64; N],
        [colour, first, row]: [usize; 3],
        vector: View<f64>,
    ) -> [f64; N] {
        for slot in 0..COUNT {
            sums = self.add_entries::<IS_INDEXED, N>(sums, [colour, first + slot, row], vector);
        }
        sums
    }

    #[inline(always)]
    fn add_entries<const IS_INDEXED: bool, const N: usize>(
        &self,
        mut sums: [f64; N],
        [colour, slot, row]: [usize; 3],
        vector: View<f64>,
    ) -> [f64; N] {
        if N > 1 {
            self.values.prefetch(self.place(slot, row) + AHEAD);
            if IS_INDEXED {
                self.columns.prefetch(self.place(slot, row) + AHEAD);
            }
        }
        let values: [f64; N] = self.values.stream(self.place(slot, row));
        let mut factors = [0.0; N];
        if IS_INDEXED {
            let columns: [u32; N] = self.columns.stream(self.place(slot, row));
            for lane in 0..N {
                factors[lane] = vector.get(columns[lane] as usize);
            }
        } else {
            factors = vector.get_many(self.column(false, colour, slot, row));
        }
        for lane in 0..N {
            sums[lane] = fma(values[lane], factors[lane], sums[lane]);
        }
        sums
    }

    /// The first row of each run that falls to a team, whose share of its colour has this number and size.
    #[inline(always)]
    pub fn runs(
        &self,
        team: Team,
        colour: usize,
        share: usize,
        rows: usize,
    ) -> impl Iterator<Item = usize> {
        let (first, before) = (self.grid.first_row(colour), share * rows);
        let rows = rows.min(self.grid.rows_per_colour() - before);
        team.tasks(rows / VECTOR_WIDTH)
            .map(move |task| first + before + task * VECTOR_WIDTH)
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ProductArguments {
    pub matrix: Matrix,
    pub vector: View<f64>,
    pub product: View<f64>,
    /// A CPU streams only long runs well.
    pub rows_per_team: usize,
}

/// Those of a launch of [`multiply`].
pub fn product_items(grid: &Grid, rows_per_team: usize) -> usize {
    grid.colours() * grid.rows_per_colour().div_ceil(rows_per_team) * SHAPE.items
}

/// Teams take the colours in turn, so that each part of the vector is read from memory once.
#[inline(always)]
pub fn multiply<const IS_INDEXED: bool>(arguments: &ProductArguments, team: Team) {
    let ProductArguments {
        matrix,
        vector,
        product,
        rows_per_team,
    } = arguments;
    let (index, colours) = (team.index as u32, matrix.grid.colours() as u32);
    let (colour, share) = ((index % colours) as usize, (index / colours) as usize);
    for pass in 0..SLOTS / PASS {
        for row in matrix.runs(team, colour, share, *rows_per_team) {
            let sums = if pass == 0 {
                [0.0; VECTOR_WIDTH]
            } else {
                product.get_many(row)
            };
            product.set_many(
                row,
                matrix.add_run::<IS_INDEXED, VECTOR_WIDTH, PASS>(
                    sums,
                    [colour, pass * PASS, row],
                    *vector,
                ),
            );
        }
    }
}

/// What passes between a level and the next coarser one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TransferArguments {
    pub matrix: Matrix,
    /// The fine row and the coarse row of each point that both have, by ascending fine row.
    pub pairs: View<[u32; 2]>,
    pub right_side: View<f64>,
    /// By row: the sum over other ranks' columns. One rank alone has none.
    pub remote: View<f64>,
    pub solution: View<f64>,
    pub coarse: View<f64>,
}

/// Finds the residual at the coarse points alone.
#[inline(always)]
pub fn restrict<const IS_INDEXED: bool>(arguments: &TransferArguments, team: Team) {
    let matrix = &arguments.matrix;
    for index in team.items(arguments.pairs.len()) {
        let [row, coarse] = arguments.pairs.get(index).map(|row| row as usize);
        let [product] = matrix.add_run::<IS_INDEXED, 1, SLOTS>(
            [0.0],
            [matrix.grid.colour_of(row), 0, row],
            arguments.solution,
        );
        arguments.coarse.set(
            coarse,
            less_remote::<1>(arguments.right_side, arguments.remote, row)[0] - product,
        );
    }
}

#[inline(always)]
pub fn prolong(arguments: &TransferArguments, team: Team) {
    for index in team.items(arguments.pairs.len()) {
        let [row, coarse] = arguments.pairs.get(index).map(|row| row as usize);
        arguments.solution.set(
            row,
            arguments.solution.get(row) + arguments.coarse.get(coarse),
        );
    }
}

#[inline(always)]
pub(super) fn less_remote<const N: usize>(
    right_side: View<f64>,
    remote: View<f64>,
    row: usize,
) -> [f64; N] {
    subtract(
        right_side.get_many(row),
        if remote.is_empty() {
            [0.0; N]
        } else {
            remote.get_many(row)
        },
    )
}
