//! A level's matrix, and the kernels that multiply by it.

use super::SLOTS;
use super::grid::Grid;
use crate::math::{fma, subtract};
use crate::parallel::{Team, TeamShape, VECTOR_WIDTH, View};

pub const SHAPE: TeamShape = TeamShape::THREADS.with_registers(64);
/// A bit for each slot.
pub const ALL_SLOTS: u32 = (1 << SLOTS) - 1;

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
    /// A GPU loads `TOGETHER` entries at a time.
    #[inline(always)]
    pub fn product<const IS_INDEXED: bool, const N: usize, const TOGETHER: usize>(
        &self,
        colour: usize,
        row: usize,
        mut slots: u32,
        vector: View<f64>,
    ) -> [f64; N] {
        let (mut sums, together) = ([0.0; N], if VECTOR_WIDTH == 1 { TOGETHER } else { 1 });
        for _ in 0..SLOTS.div_ceil(together) {
            if slots == 0 {
                break;
            }
            let (mut values, mut factors, mut slot) =
                ([[0.0; N]; TOGETHER], [[0.0; N]; TOGETHER], 0);
            let (mut columns, left) = ([[0; N]; TOGETHER], slots.count_ones() as usize);
            // Past the last slot the same one is read again, which costs less than a branch.
            for item in 0..together {
                if slots != 0 {
                    (slot, slots) = (slots.trailing_zeros() as usize, slots & (slots - 1));
                }
                values[item] = self.values.get_many(self.place(slot, row));
                if IS_INDEXED {
                    columns[item] = self.columns.get_many(self.place(slot, row));
                } else {
                    columns[item][0] = self.column(false, colour, slot, row) as u32;
                }
            }
            for item in 0..together {
                if IS_INDEXED {
                    for lane in 0..N {
                        factors[item][lane] = vector.get(columns[item][lane] as usize);
                    }
                } else {
                    factors[item] = vector.get_many(columns[item][0] as usize);
                }
            }
            for item in 0..together {
                for lane in 0..N {
                    let factor = if item == 0 || item < left {
                        factors[item][lane]
                    } else {
                        0.0
                    };
                    sums[lane] = fma(values[item][lane], factor, sums[lane]);
                }
            }
        }
        sums
    }

    /// The same for all the entries, whose places the compiler then knows.
    #[inline(always)]
    fn whole_product<const IS_INDEXED: bool, const N: usize>(
        &self,
        colour: usize,
        row: usize,
        vector: View<f64>,
    ) -> [f64; N] {
        let mut sums = [0.0; N];
        for slot in 0..SLOTS {
            let values: [f64; N] = self.values.get_many(self.place(slot, row));
            let mut factors = [0.0; N];
            if IS_INDEXED {
                for lane in 0..N {
                    factors[lane] = vector.get(self.column(true, colour, slot, row + lane));
                }
            } else {
                factors = vector.get_many(self.column(false, colour, slot, row));
            }
            for lane in 0..N {
                sums[lane] = fma(values[lane], factors[lane], sums[lane]);
            }
        }
        sums
    }

    /// The first row of each run that falls to a team, whose share of its colour is the one with this number.
    #[inline(always)]
    pub fn runs(&self, team: Team, colour: usize, share: usize) -> impl Iterator<Item = usize> {
        let (first, before) = (self.grid.first_row(colour), share * SHAPE.items);
        let rows = SHAPE.items.min(self.grid.rows_per_colour() - before);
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
}

impl ProductArguments {
    pub fn items(&self) -> usize {
        self.matrix.grid.colours()
            * self
                .matrix
                .grid
                .rows_per_colour()
                .next_multiple_of(SHAPE.items)
    }
}

/// A GPU's teams take the colours in turn, so that each part of the vector is read from memory once.
/// A CPU prefetches only along long runs, so it takes a colour at a time.
#[inline(always)]
pub fn multiply<const IS_INDEXED: bool>(arguments: &ProductArguments, team: Team) {
    let (matrix, index, colours) = (
        &arguments.matrix,
        team.index as u32,
        arguments.matrix.grid.colours() as u32,
    );
    let shares = team.count as u32 / colours;
    let (colour, share) = if VECTOR_WIDTH == 1 {
        (index % colours, index / colours)
    } else {
        (index / shares, index % shares)
    };
    for row in matrix.runs(team, colour as usize, share as usize) {
        let sums = matrix.whole_product::<IS_INDEXED, VECTOR_WIDTH>(
            colour as usize,
            row,
            arguments.vector,
        );
        arguments.product.set_many(row, sums);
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
        let [product] = matrix.whole_product::<IS_INDEXED, 1>(
            matrix.grid.colour_of(row),
            row,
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
