//! The kernels of a symmetric Gauss-Seidel sweep.
//!
//! The way forward keeps each row's right side less its earlier entries, which the way back needs
//! again. So a sweep reads the matrix one and a half times, or once if it starts from zero.

use eider_core::math::subtract;
use eider_core::parallel::{Team, VECTOR_WIDTH, View};

use crate::DIAGONAL;
use crate::matrix::{ALL_SLOTS, Matrix, less_remote};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SweepArguments {
    pub matrix: Matrix,
    pub right_side: View<f64>,
    /// By row: the sum over other ranks' columns, or nothing where that is zero.
    pub remote: View<f64>,
    pub solution: View<f64>,
    /// By row: the right side less the entries that come earlier.
    pub rest: View<f64>,
    pub sweep: Sweep,
}

/// One launch's part in a symmetric sweep.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sweep {
    pub is_forward: bool,
    /// Whether the solution is taken to be zero at the start, whatever it holds.
    pub is_from_zero: bool,
    /// Whether teams begin with the last rows, where the launch before left the vectors in the cache.
    pub is_reversed: bool,
    /// A colour, or a wavefront of the natural order.
    pub part: usize,
    /// A bit for each slot whose point comes before the row's.
    pub earlier: u32,
}

impl Sweep {
    /// The slots that come earlier in the natural order.
    pub const NATURAL: u32 = (1 << DIAGONAL) - 1;

    /// The slots that the launch reads besides the diagonal: earlier ones, and later ones.
    #[inline(always)]
    pub fn slots(&self) -> [u32; 2] {
        let later = ALL_SLOTS ^ self.earlier ^ 1 << DIAGONAL;
        [
            if self.is_forward { self.earlier } else { 0 },
            if self.is_forward && self.is_from_zero {
                0
            } else {
                later
            },
        ]
    }
}

impl SweepArguments {
    #[inline(always)]
    fn relax<const IS_INDEXED: bool, const N: usize>(&self, colour: usize, row: usize) {
        let (matrix, [earlier, later]) = (&self.matrix, self.sweep.slots());
        let diagonal: [f64; N] = matrix.values.stream(matrix.place(DIAGONAL, row));
        let mut rest = if self.sweep.is_forward {
            less_remote(self.right_side, self.remote, row)
        } else {
            self.rest.get_many(row)
        };
        if earlier != 0 {
            rest = subtract(
                rest,
                matrix.product::<IS_INDEXED, N>(colour, row, earlier, self.solution),
            );
        }
        let mut solution = rest;
        if later != 0 {
            solution = subtract(
                rest,
                matrix.product::<IS_INDEXED, N>(colour, row, later, self.solution),
            );
        }
        for lane in 0..N {
            solution[lane] /= diagonal[lane];
        }
        if self.sweep.is_forward {
            self.rest.set_many(row, rest);
        }
        self.solution.set_many(row, solution);
    }
}

#[inline(always)]
pub fn sweep_colour<const IS_INDEXED: bool>(arguments: &SweepArguments, team: Team) {
    let team = if arguments.sweep.is_reversed {
        team.backwards()
    } else {
        team
    };
    for row in arguments
        .matrix
        .runs(team, arguments.sweep.part, team.index, team.shape.items)
    {
        arguments.relax::<IS_INDEXED, VECTOR_WIDTH>(arguments.sweep.part, row);
    }
}

/// The points with one value of x + 2y + 4z are not neighbours, and each one's earlier neighbours
/// have a lower value. So wavefronts in turn give the bits of a sweep in the natural order.
#[inline(always)]
pub fn sweep_wavefront<const IS_INDEXED: bool>(arguments: &SweepArguments, team: Team) {
    let (grid, front) = (&arguments.matrix.grid, arguments.sweep.part as i32);
    let across = wavefront_width(grid.size);
    for index in team.items((across * grid.size[2]) as usize) {
        let z = index as i32 / across;
        let y = ((front - 4 * z - grid.size[0] + 2) / 2).max(0) + index as i32 % across;
        let point = [front - 2 * y - 4 * z, y, z];
        if grid.holds(point) {
            let row = grid.row(point);
            arguments.relax::<IS_INDEXED, 1>(grid.colour_of(row), row);
        }
    }
}

/// The most points that a wavefront has in one plane.
#[inline(always)]
pub fn wavefront_width(size: [i32; 3]) -> i32 {
    size[1].min((size[0] + 1) / 2)
}
