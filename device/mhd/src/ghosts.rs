//! The kernels that give states to listed ghost cells, and pack the cells that other ranks want.

use eider_core::clock::{Stage, counter};
use eider_core::fields::Fields;
use eider_core::math::{Vector, fma, max};
use eider_core::parallel::{Team, View};

use crate::cells::{Prescription, Sampling};
use crate::step_size::{Rates, limit_step};
use crate::storage::{Block, BlockShape, Level, row};

/// A ghost keeps this share of its source's pressure, however far above that it is.
const LEAST_PRESSURE_SHARE: f64 = 0.1;
/// No ghost is further from the box.
const MOST_LAYERS: usize = 4;
const LEVEL_BITS: u32 = 4;

/// The rows of a ghost, and then its [mark](Block::marks).
#[inline(always)]
pub fn words_per_cell(shape: &BlockShape) -> usize {
    shape.ghost_rows() + 1
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ghost {
    pub cell: u32,
    /// A cell of the arrays, a place in the messages, or a state of the fields.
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
    /// With gravity, how much lower each one's potential is than its source's.
    pub falls: View<f64>,
    /// The messages that the sources are in. Without any they are in the block.
    pub words: View<u64>,
}

#[inline(always)]
pub fn copy_ghosts(arguments: &CopyArguments, team: Team) {
    let (block, words) = (&arguments.block, arguments.words);
    let Some((_, level)) = block.stage_input() else {
        return;
    };
    for index in team.items(arguments.ghosts.len()) {
        let (ghost, marks) = (arguments.ghosts.get(index), block.marks());
        let source = ghost.source as usize;
        let first = source * words_per_cell(block);
        let (mut values, mark): ([_; row::MOMENTUM], _) = if words.is_empty() {
            (
                core::array::from_fn(|row| level.get(row, source)),
                marks.get(source),
            )
        } else {
            (
                words.cast().get_many(first),
                words.get(first + block.ghost_rows()) as u32,
            )
        };
        if !arguments.falls.is_empty() && arguments.falls.get(index) != 0.0 {
            let (density, pressure) = (values[row::DENSITY], values[row::PRESSURE]);
            let held_up = fma(density, arguments.falls.get(index), pressure);
            values[row::PRESSURE] = max(held_up, LEAST_PRESSURE_SHARE * pressure);
        }
        ghost.write(level, values);
        marks.set(ghost.cell as usize, mark);
        for number in row::MOMENTUM..block.ghost_rows() {
            let value = if words.is_empty() {
                level.get(row::of_ghost(number), source)
            } else {
                f64::from_bits(words.get(first + number))
            };
            level.set(row::of_ghost(number), ghost.cell as usize, value);
        }
    }
}

/// Copies the source of each of `ghosts` to the next place in the messages.
#[inline(always)]
pub fn pack_ghosts(arguments: &CopyArguments, team: Team) {
    let block = &arguments.block;
    let Some((_, level)) = block.stage_input() else {
        return;
    };
    for index in team.items(arguments.ghosts.len()) {
        let source = arguments.ghosts.get(index).source as usize;
        let (words, first) = (arguments.words, index * words_per_cell(block));
        for number in 0..block.ghost_rows() {
            let value = level.get(row::of_ghost(number), source);
            words.set(first + number, value.to_bits());
        }
        words.set(first + block.ghost_rows(), block.marks().get(source).into());
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrescribeArguments {
    pub block: Block,
    pub fields: Fields,
    pub ghosts: View<Ghost>,
    /// Each ghost's lowest corner, in cells of its level from that of the box.
    pub corners: View<Vector>,
    /// The global id of the cell that is nearest to each.
    pub nearest: View<u64>,
    /// Writes no ghost, but sees that the step is stable for the states at its end.
    pub looks_ahead: bool,
}

/// Numbers the cells of the whole box at the block's level, with its ghosts.
#[inline(always)]
fn ghost_number(block: &Block, corner: Vector) -> u64 {
    let index = |axis: usize| (corner[axis] + MOST_LAYERS as f64) as usize;
    let count = |axis: usize| block.whole[axis] + 2 * MOST_LAYERS;
    let number = (index(0) + count(0) * (index(1) + count(1) * index(2))) as u64;
    number << LEVEL_BITS | u64::from(block.refinement)
}

/// The box at the level of the ghost whose state was not physical, and its place in that, from the
/// number in the counters.
pub fn place_of_ghost(base: &BlockShape, number: u64) -> (BlockShape, [isize; 3]) {
    let shape = base.refined((number % (1 << LEVEL_BITS)) as u32);
    let [x, y, _] = shape.whole.map(|count| count + 2 * MOST_LAYERS);
    let number = (number >> LEVEL_BITS) as usize;
    let place = [number % x, number / x % y, number / x / y];
    (
        shape,
        place.map(|index| index as isize - MOST_LAYERS as isize),
    )
}

/// A state that is not physical ends the run. The others bound the step: those at its start before it
/// is chosen, and those within it by having it taken again.
#[inline(always)]
pub fn prescribe_ghosts(arguments: &PrescribeArguments, team: Team) {
    let Some((clock, level)) = arguments.block.stage_input() else {
        return;
    };
    for index in team.items(arguments.ghosts.len()) {
        let (ghost, corner) = (arguments.ghosts.get(index), arguments.corners.get(index));
        let (cell, block) = (
            ghost.cell as usize,
            &arguments.block.holding(ghost.cell as usize),
        );
        let prescription = Prescription {
            block,
            fields: arguments.fields,
            state: ghost.source as usize,
            time: if arguments.looks_ahead {
                clock.time + clock.dt
            } else {
                block.stage_time(&clock)
            },
            sampling: Sampling::default(),
        };
        let values = prescription.values(corner);
        let mut is_physical = values[row::DENSITY] > 0.0
            && values[row::PRESSURE] > 0.0
            && values.iter().all(|value| value.is_finite());
        let rates = Rates::new(block, values);
        match block.stage {
            Stage::First if is_physical => limit_step(block, rates.crossing_time(clock.cfl)),
            Stage::Last if is_physical => {
                rates.judge_step(block, &clock, arguments.nearest.get(index))
            }
            _ => {}
        }
        if arguments.looks_ahead {
            continue;
        }
        ghost.write(level, values);
        block.marks().set(cell, 0);
        for scalar in 0..block.physics.scalars {
            let value = prescription.scalar(scalar, corner);
            level.set(row::SCALARS + scalar, cell, value);
            is_physical &= value.is_finite();
        }
        if !is_physical {
            (block.counters).atomic_min(counter::BAD_BOUNDARY, ghost_number(block, corner));
        }
    }
}
