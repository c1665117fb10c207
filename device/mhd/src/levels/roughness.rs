//! Finds the blocks whose cells are too large for what is in them, or smaller than it needs.

use eider_core::math::{Vector, add, dot, length, max, quick_inverse, quick_sqrt, subtract};
use eider_core::parallel::{Team, View, rolled};

use crate::storage::{Block, Level, row};

/// Coarsening makes a smooth second difference four times as large, and must not ask to be undone.
const SMOOTH_SHARE: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, u32)]
pub enum Variable {
    Density,
    Pressure,
    Temperature,
    Velocity,
    Field,
    Scalar(u32),
}

/// The bits of a block's verdict.
pub mod verdict {
    /// Some cell is too rough for the level below.
    pub const UNEVEN: u64 = 1 << 27;
    /// Some cell is too rough for this level.
    pub const ROUGH: u64 = towards([1; 3]);

    /// Such a cell is near the block that lies this way. Each step is 0, 1 or 2, for back, none or on.
    pub const fn towards([x, y, z]: [usize; 3]) -> u64 {
        1 << (x + 3 * y + 9 * z)
    }
}

impl Variable {
    /// The field and a scalar may be next to nothing, where a relative difference would be noise.
    #[inline(always)]
    pub fn is_relative_to_largest(self) -> bool {
        matches!(self, Self::Field | Self::Scalar(_))
    }

    #[inline(always)]
    fn value(self, level: Level, cell: usize) -> Vector {
        let number = |row: usize| level.get(row, cell);
        match self {
            Self::Density => [number(row::DENSITY), 0.0, 0.0],
            Self::Pressure => [number(row::PRESSURE), 0.0, 0.0],
            Self::Temperature => [
                number(row::PRESSURE) * quick_inverse(number(row::DENSITY)),
                0.0,
                0.0,
            ],
            Self::Velocity => level.vector(row::VELOCITY, cell),
            Self::Field => [
                level.field(0, cell),
                level.field(1, cell),
                level.field(2, cell),
            ],
            Self::Scalar(scalar) => [number(row::SCALARS + scalar as usize), 0.0, 0.0],
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct RoughnessArguments {
    pub block: Block,
    pub variables: View<Variable>,
    /// Each one's largest size in the box, with its bits turned over.
    pub largest: View<u64>,
    pub threshold: f64,
    /// Within this many cells of a side, a cell is near the block beyond.
    pub margin: usize,
    /// By block. They are zero at the start.
    pub verdicts: View<u64>,
}

#[inline(always)]
pub fn find_largest(arguments: &RoughnessArguments, team: Team) {
    let block = &arguments.block.nth(team.index);
    let level = block.level(block.clock.get(0).level);
    for index in 0..arguments.variables.len() {
        let (variable, mut most) = (arguments.variables.get(index), 0.0);
        if variable.is_relative_to_largest() {
            for number in team.tasks(block.cells()) {
                let value = variable.value(level, block.cell(block.place(number)));
                most = max(length(value), most);
            }
            arguments.largest.atomic_min(index, !most.to_bits());
        }
    }
}

/// The ghosts must be up to date.
#[inline(always)]
pub fn judge_roughness(arguments: &RoughnessArguments, team: Team) {
    let block = &arguments.block.nth(team.index);
    let (level, mut bits) = (block.level(block.clock.get(0).level), 0);
    for number in team.tasks(block.cells()) {
        let place = block.place(number);
        let cell = block.cell(place);
        for index in 0..rolled(arguments.variables.len()) {
            let variable = arguments.variables.get(index);
            let (own, mut bend) = (variable.value(level, cell), 0.0);
            for stride in block.strides {
                let rise = |cell: usize| subtract(variable.value(level, cell), own);
                let second = add(rise(cell - stride), rise(cell + stride));
                bend = max(dot(second, second), bend);
            }
            let size = match variable {
                Variable::Field | Variable::Scalar(_) => {
                    f64::from_bits(!arguments.largest.get(index))
                }
                Variable::Velocity => {
                    quick_sqrt(block.gas.gamma * Variable::Temperature.value(level, cell)[0])
                        + length(own)
                }
                Variable::Density | Variable::Pressure | Variable::Temperature => own[0],
            };
            let most = arguments.threshold * size;
            if bend > most * most {
                bits |= directions(block, place, arguments.margin);
            }
            if bend > SMOOTH_SHARE * SMOOTH_SHARE * most * most {
                bits |= verdict::UNEVEN;
            }
        }
    }
    arguments.verdicts.atomic_or(team.index, bits);
}

/// The bits of the block, and of each neighbour that a cell is near.
#[inline(always)]
fn directions(block: &Block, place: [usize; 3], margin: usize) -> u64 {
    let mut bits = verdict::ROUGH;
    for (axis, shift) in [(0, 1), (1, 3), (2, 9)] {
        if axis < block.dimension && place[axis] < margin {
            bits |= bits >> shift;
        } else if axis < block.dimension && place[axis] + margin >= block.size[axis] {
            bits |= bits << shift;
        }
    }
    bits
}
