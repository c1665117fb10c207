//! The kernels that give states to ghost cells, and pack the cells that other ranks want.

use eider_core::clock::{Stage, counter};
use eider_core::fields::Fields;
use eider_core::math::{Vector, max, min};
use eider_core::parallel::{Team, View};

use crate::cells::Prescription;
use crate::step_size::Rates;
use crate::storage::{Block, BlockShape, GHOSTS, Level, row};

/// The rows that fluxes need, and then the cell's [mark](Block::marks).
pub const WORDS_PER_CELL: usize = row::MOMENTUM + 1;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ghost {
    pub cell: u32,
    /// A cell of the block, a place in the messages, or a state of the fields.
    pub source: u32,
    /// A bit for each axis that it is mirrored along.
    pub mirrors: u32,
}

impl Ghost {
    /// Only the velocity turns round. A wall's faces and edges see to the field.
    #[inline(always)]
    fn write(self, level: Level, mut values: [f64; row::MOMENTUM]) {
        for axis in 0..3 {
            if self.mirrors >> axis & 1 != 0 {
                values[row::VELOCITY + axis] = -values[row::VELOCITY + axis];
            }
        }
        for row in 0..row::MOMENTUM {
            level.set(row, self.cell as usize, values[row]);
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct CopyArguments {
    pub block: Block,
    pub ghosts: View<Ghost>,
    /// The messages that the sources are in. Without any they are in the block.
    pub words: View<u64>,
}

#[inline(always)]
pub fn copy_ghosts(arguments: &CopyArguments, team: Team) {
    let Some((_, level)) = arguments.block.stage_input() else {
        return;
    };
    for index in team.items(arguments.ghosts.len()) {
        let (ghost, marks) = (arguments.ghosts.get(index), arguments.block.marks());
        let (source, words) = (ghost.source as usize, arguments.words);
        let (values, mark) = if words.is_empty() {
            (
                core::array::from_fn(|row| level.get(row, source)),
                marks.get(source),
            )
        } else {
            let first = source * WORDS_PER_CELL;
            (
                words.cast().get_many(first),
                words.get(first + row::MOMENTUM) as u32,
            )
        };
        ghost.write(level, values);
        marks.set(ghost.cell as usize, mark);
    }
}

/// Copies the source of each of `ghosts` to the next place in the messages.
#[inline(always)]
pub fn pack_ghosts(arguments: &CopyArguments, team: Team) {
    let Some((_, level)) = arguments.block.stage_input() else {
        return;
    };
    for index in team.items(arguments.ghosts.len()) {
        let source = arguments.ghosts.get(index).source as usize;
        let (words, first) = (arguments.words, index * WORDS_PER_CELL);
        for row in 0..row::MOMENTUM {
            words.set(first + row, level.get(row, source).to_bits());
        }
        words.set(
            first + row::MOMENTUM,
            arguments.block.marks().get(source).into(),
        );
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrescribeArguments {
    pub block: Block,
    pub fields: Fields,
    pub ghosts: View<Ghost>,
    /// Each ghost's lowest corner, in cells from that of the box.
    pub corners: View<Vector>,
    /// Writes no ghost, but sees that the step is stable for the states at its end.
    pub looks_ahead: bool,
}

/// Numbers the cells of the whole box with its ghosts, x fastest.
#[inline(always)]
fn ghost_number(block: &Block, corner: Vector) -> u64 {
    let index = |axis: usize| (corner[axis] + GHOSTS as f64) as usize;
    let count = |axis: usize| block.whole[axis] + 2 * GHOSTS;
    (index(0) + count(0) * (index(1) + count(1) * index(2))) as u64
}

/// The place in the box of the ghost whose state was not physical, from the number in the counters.
pub fn place_of_ghost(block: &BlockShape, number: u64) -> [isize; 3] {
    let (number, [x, y, _]) = (number as usize, block.whole.map(|count| count + 2 * GHOSTS));
    [number % x, number / x % y, number / x / y].map(|index| index as isize - GHOSTS as isize)
}

/// The global id of the cell that is nearest to a ghost.
#[inline(always)]
fn nearest_cell(block: &Block, corner: Vector) -> u64 {
    let index = |axis: usize| min(max(corner[axis], 0.0), block.whole[axis] as f64 - 1.0) as usize;
    (index(0) + block.whole[0] * (index(1) + block.whole[1] * index(2))) as u64
}

/// A state that is not physical ends the run. The others bound the step: those at its start before it
/// is chosen, and those within it by having it taken again.
#[inline(always)]
pub fn prescribe_ghosts(arguments: &PrescribeArguments, team: Team) {
    let block = &arguments.block;
    let Some((clock, level)) = block.stage_input() else {
        return;
    };
    let time = match (block.stage, arguments.looks_ahead) {
        (_, true) => clock.time + clock.dt,
        (Stage::Last, _) => clock.time + 0.5 * clock.dt,
        _ => clock.time,
    };
    for index in team.items(arguments.ghosts.len()) {
        let (ghost, corner) = (arguments.ghosts.get(index), arguments.corners.get(index));
        let prescription = Prescription {
            block,
            fields: arguments.fields,
            state: ghost.source as usize,
            time,
        };
        let values = prescription.values(corner);
        let is_physical = values[row::DENSITY] > 0.0
            && values[row::PRESSURE] > 0.0
            && values.iter().all(|value| value.is_finite());
        let rates = Rates::new(block, |row| values[row]);
        match block.stage {
            Stage::First if is_physical => rates.limit_step(block, &clock),
            Stage::Last if is_physical => {
                rates.judge_step(block, &clock, nearest_cell(block, corner))
            }
            _ => {}
        }
        if !arguments.looks_ahead {
            ghost.write(level, values);
            if !is_physical {
                block
                    .counters
                    .atomic_min(counter::BAD_BOUNDARY, ghost_number(block, corner));
            }
        }
    }
}
