//! The entries whose columns are other ranks', and the kernels that use them.
//!
//! Ghost values stay in the messages that bring them, so no vector has a place for them.

use eider_core::math::fma;
use eider_core::parallel::{Team, View, rolled};

use crate::SLOTS;
use crate::matrix::Matrix;

/// In place of a ghost's number, for an entry that has none.
pub const LOCAL: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SurfaceArguments {
    pub matrix: Matrix,
    /// The rows that have such entries.
    pub rows: View<u32>,
    /// By slot, then place among `rows`.
    pub ghosts: View<u32>,
    pub values: View<f64>,
    pub received: View<f64>,
    pub vector: View<f64>,
    pub result: View<f64>,
    /// Whether to sum the row's own entries too, in the order that one rank alone would.
    pub is_whole: bool,
}

#[inline(always)]
pub fn multiply_surface(arguments: &SurfaceArguments, team: Team) {
    let (matrix, count) = (&arguments.matrix, arguments.rows.len());
    for index in team.items(count) {
        let (row, mut sum) = (arguments.rows.get(index) as usize, 0.0);
        for slot in 0..rolled(SLOTS) {
            let ghost = arguments.ghosts.get(slot * count + index);
            if ghost != LOCAL {
                sum = fma(
                    arguments.values.get(slot * count + index),
                    arguments.received.get(ghost as usize),
                    sum,
                );
            } else if arguments.is_whole {
                let column = matrix.column(
                    !matrix.columns.is_empty(),
                    matrix.grid.colour_of(row),
                    slot,
                    row,
                );
                sum = fma(
                    matrix.values.get(matrix.place(slot, row)),
                    arguments.vector.get(column),
                    sum,
                );
            }
        }
        arguments.result.set(row, sum);
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PackArguments {
    pub rows: View<u32>,
    pub vector: View<f64>,
    pub sent: View<f64>,
}

#[inline(always)]
pub fn pack(arguments: &PackArguments, team: Team) {
    for index in team.items(arguments.rows.len()) {
        arguments.sent.set(
            index,
            arguments.vector.get(arguments.rows.get(index) as usize),
        );
    }
}
