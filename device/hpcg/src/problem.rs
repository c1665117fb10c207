//! The kernels that make HPCG's matrix and vectors.

use eider_core::parallel::{Team, View, rolled};

use crate::DIAGONAL;
use crate::SLOTS;
use crate::grid::{Grid, beside};
use crate::matrix::Matrix;

pub const DIAGONAL_VALUE: f64 = 26.0;
pub const OTHER_VALUE: f64 = -1.0;

#[derive(Clone, Copy, Debug)]
#[repr(C, u64)]
pub enum Task {
    /// Fills the matrix, and gives the vector its rows' sums, so that the solution is all ones.
    Generate,
    /// Multiplies the diagonal and the vector as the spectral test asks.
    Exaggerate,
    /// Undoes that exactly, as every number is whole.
    Restore,
    /// Fills the vector with numbers from 1 to 2 that depend on a seed and the point alone.
    Randomise(u64),
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ProblemArguments {
    pub matrix: Matrix,
    pub vector: View<f64>,
    pub task: Task,
}

#[inline(always)]
pub fn prepare_rows(arguments: &ProblemArguments, team: Team) {
    let (matrix, grid, vector) = (&arguments.matrix, &arguments.matrix.grid, arguments.vector);
    for item in team.items(grid.colours() * grid.rows_per_colour()) {
        let (colour, index) = (item / grid.rows_per_colour(), item % grid.rows_per_colour());
        let (row, point) = (grid.first_row(colour) + index, grid.point(colour, index));
        let scale = |by: fn(f64, f64) -> f64| {
            let (place, number) = (matrix.place(DIAGONAL, row), global_row(grid, point));
            let factor = if number < 9 {
                (number + 2) as f64 * 1e6
            } else {
                1e6
            };
            matrix
                .values
                .set(place, by(matrix.values.get(place), factor));
            vector.set(row, by(vector.get(row), factor));
        };
        match arguments.task {
            Task::Generate => vector.set(row, generate(matrix, row, point)),
            _ if !grid.holds(point) => {}
            Task::Exaggerate => scale(|value, factor| value * factor),
            Task::Restore => scale(|value, factor| value / factor),
            Task::Randomise(seed) => vector.set(
                row,
                f64::from_bits(
                    1.0_f64.to_bits() | scrambled(global_row(grid, point) ^ seed << 48) >> 12,
                ),
            ),
        }
    }
}

/// A row with no point has only its diagonal, and stays zero in every vector.
#[inline(always)]
fn generate(matrix: &Matrix, row: usize, point: [i32; 3]) -> f64 {
    let (grid, mut sum) = (&matrix.grid, 0.0);
    for slot in 0..rolled(SLOTS) {
        let (other, value) = (
            beside(point, slot),
            if slot == DIAGONAL {
                DIAGONAL_VALUE
            } else {
                OTHER_VALUE
            },
        );
        let is_held = grid.holds(point) && grid.holds(other);
        matrix.values.set(
            matrix.place(slot, row),
            if is_held || slot == DIAGONAL {
                value
            } else {
                0.0
            },
        );
        if !matrix.columns.is_empty() {
            matrix.columns.set(
                matrix.place(slot, row),
                if is_held { grid.row(other) } else { row } as u32,
            );
        }
        sum += if grid.holds(point) && grid.exists(other) {
            value
        } else {
            0.0
        };
    }
    sum
}

#[inline(always)]
fn global_row(grid: &Grid, point: [i32; 3]) -> u64 {
    (0..3).rev().fold(0, |number, axis| {
        number * grid.whole[axis] as u64 + (grid.origin[axis] + point[axis]) as u64
    })
}

/// The mixer of SplitMix64 (Steele, Lea and Flood 2014).
#[inline(always)]
fn scrambled(number: u64) -> u64 {
    let number = (number ^ number >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let number = (number ^ number >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    number ^ number >> 31
}
