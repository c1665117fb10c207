//! A level's matrix, and the kernels that multiply by it.

use super::grid::Grid;
use super::{DIAGONAL, SLOTS};
use crate::math::fma;
use crate::parallel::{Team, TeamShape, View};

pub const SHAPE: TeamShape = TeamShape::THREADS.with_registers(64);
/// A bit for each slot.
pub const ALL_SLOTS: u32 = (1 << SLOTS) - 1;
/// Entries that are loaded together.
const RUN: usize = 9;

/// The entries whose columns are this rank's. The others hold zero.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Matrix {
    pub grid: Grid,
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
        slot * (self.values.len() / SLOTS) + row
    }

    #[inline(always)]
    pub fn diagonal(&self, row: usize) -> f64 {
        self.values.get(self.place(DIAGONAL, row))
    }

    #[inline(always)]
    pub fn column(&self, is_indexed: bool, colour: usize, slot: usize, row: usize) -> usize {
        if is_indexed {
            self.columns.get(self.place(slot, row)) as usize
        } else {
            row.wrapping_add_signed(self.offsets.get(colour * SLOTS + slot) as isize)
        }
    }

    /// The sum of some of a row's entries times a vector, in the order of their slots.
    #[inline(always)]
    pub fn product<const IS_INDEXED: bool>(
        &self,
        colour: usize,
        row: usize,
        slots: u32,
        vector: View<f64>,
    ) -> f64 {
        let mut sum = 0.0;
        for first in [0, RUN, 2 * RUN] {
            let is_wanted = |item: usize| slots >> (first + item) & 1 != 0;
            let (mut columns, mut values) = ([row; RUN], [0.0; RUN]);
            for item in 0..RUN {
                if is_wanted(item) {
                    columns[item] = self.column(IS_INDEXED, colour, first + item, row);
                    values[item] = self.values.get(self.place(first + item, row));
                }
            }
            let mut factors = [0.0; RUN];
            for item in 0..RUN {
                if is_wanted(item) {
                    factors[item] = vector.get(columns[item]);
                }
            }
            for item in 0..RUN {
                sum = fma(values[item], factors[item], sum);
            }
        }
        sum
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

/// Teams take the colours in turn, so that each part of the vector is read from memory once.
#[inline(always)]
pub fn multiply<const IS_INDEXED: bool>(arguments: &ProductArguments, team: Team) {
    let (matrix, colours) = (&arguments.matrix, arguments.matrix.grid.colours() as u32);
    let (colour, index) = (
        (team.index as u32 % colours) as usize,
        (team.index as u32 / colours) as usize,
    );
    for index in (Team { index, ..team }).items(matrix.grid.rows_per_colour()) {
        let row = matrix.grid.first_row(colour) + index;
        arguments.product.set(
            row,
            matrix.product::<IS_INDEXED>(colour, row, ALL_SLOTS, arguments.vector),
        );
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
        let product = matrix.product::<IS_INDEXED>(
            matrix.grid.colour_of(row),
            row,
            ALL_SLOTS,
            arguments.solution,
        );
        arguments.coarse.set(
            coarse,
            less_remote(arguments.right_side, arguments.remote, row) - product,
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
pub(super) fn less_remote(right_side: View<f64>, remote: View<f64>, row: usize) -> f64 {
    right_side.get(row)
        - if remote.is_empty() {
            0.0
        } else {
            remote.get(row)
        }
}
