//! The kernels of a symmetric Gauss-Seidel sweep.
//!
//! The way forward keeps each row's right side less its earlier entries, which the way back needs
//! again. So a sweep reads the matrix one and a half times, or once if it starts from zero.

use eider_core::math::subtract;
use eider_core::parallel::{Team, TeamShape, VECTOR_WIDTH, View};

use crate::DIAGONAL;
use crate::matrix::{ALL_SLOTS, Matrix, less_remote};

/// The most slots whose loads overlap in the registers of a full multiprocessor.
pub const FEW_SLOTS: usize = 2;
/// For a level that is too small to fill a GPU, where only the wait for each load counts.
pub const MANY_SLOTS: usize = if VECTOR_WIDTH == 1 { 9 } else { FEW_SLOTS };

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
    pub fronts: Wavefronts,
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
    fn relax<const IS_INDEXED: bool, const N: usize, const TOGETHER: usize>(
        &self,
        colour: usize,
        row: usize,
    ) {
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
                matrix.product::<IS_INDEXED, N, TOGETHER>(colour, row, earlier, self.solution),
            );
        }
        let mut solution = rest;
        if later != 0 {
            solution = subtract(
                rest,
                matrix.product::<IS_INDEXED, N, TOGETHER>(colour, row, later, self.solution),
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
pub fn sweep_colour<const IS_INDEXED: bool, const TOGETHER: usize>(
    arguments: &SweepArguments,
    team: Team,
) {
    let team = if arguments.sweep.is_reversed {
        team.backwards()
    } else {
        team
    };
    for row in arguments
        .matrix
        .runs(team, arguments.sweep.part, team.index, team.shape.items)
    {
        arguments.relax::<IS_INDEXED, VECTOR_WIDTH, TOGETHER>(arguments.sweep.part, row);
    }
}

/// The natural order, cut along x into pieces of some points each.
///
/// The pieces with one value of x + 2y + 4z are not neighbours, and each one's earlier neighbours
/// have a lower value. So wavefronts in turn give the bits of a sweep in the natural order.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Wavefronts {
    /// In pieces.
    size: [i32; 3],
    points_per_piece: i32,
    pub pieces_per_team: usize,
}

impl Wavefronts {
    /// A GPU needs many tasks. A CPU needs runs of memory, so it takes whole lines.
    pub fn new([x, y, z]: [i32; 3], is_for_gpu: bool) -> Self {
        let (points_per_piece, pieces_per_team) = if is_for_gpu {
            (1, TeamShape::THREADS.lanes)
        } else {
            (x, 4)
        };
        Self {
            size: [x / points_per_piece, y, z],
            points_per_piece,
            pieces_per_team,
        }
    }

    pub fn count(&self) -> usize {
        (self.size[0] + 2 * self.size[1] + 4 * self.size[2] - 6) as usize
    }

    /// The most pieces that one has in a plane.
    #[inline(always)]
    fn width(&self) -> i32 {
        self.size[1].min((self.size[0] + 1) / 2)
    }

    pub fn teams(&self) -> usize {
        ((self.width() * self.size[2]) as usize).div_ceil(self.pieces_per_team)
    }
}

#[inline(always)]
pub fn sweep_wavefront<const IS_INDEXED: bool>(arguments: &SweepArguments, team: Team) {
    let (grid, fronts, front) = (
        &arguments.matrix.grid,
        &arguments.fronts,
        arguments.sweep.part as i32,
    );
    for task in team.tasks(fronts.pieces_per_team) {
        let (index, length) = (
            (team.index * fronts.pieces_per_team + task) as i32,
            fronts.points_per_piece,
        );
        let z = index / fronts.width();
        let y = ((front - 4 * z - fronts.size[0] + 2) / 2).max(0) + index % fronts.width();
        let first = (front - 2 * y - 4 * z) * length;
        for step in 0..if grid.holds([first, y, z]) { length } else { 0 } {
            let x = first
                + if arguments.sweep.is_forward {
                    step
                } else {
                    length - 1 - step
                };
            let row = grid.row([x, y, z]);
            arguments.relax::<IS_INDEXED, 1, FEW_SLOTS>(grid.colour_of(row), row);
        }
    }
}
