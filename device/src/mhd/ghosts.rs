//! The kernels that give states to ghost cells, and pack the cells that other ranks want.

use super::cells::Prescription;
use super::storage::{Block, row};
use crate::clock::Stage;
use crate::fields::Fields;
use crate::parallel::{Team, View};

pub const WORDS_PER_CELL: usize = row::MOMENTUM;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ghost {
    pub cell: u32,
    /// A cell of the block, a place in the messages, or a state of the fields.
    pub source: u32,
    /// A bit for each axis that it is mirrored along.
    pub mirrors: u32,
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
        let Ghost {
            cell,
            source,
            mirrors,
        } = arguments.ghosts.get(index);
        let mut values: [f64; WORDS_PER_CELL] = if arguments.words.is_empty() {
            core::array::from_fn(|row| level.get(row, source as usize))
        } else {
            arguments
                .words
                .cast()
                .get_many(source as usize * WORDS_PER_CELL)
        };
        // A wall conducts, so it turns the normal field round as it does the velocity.
        for axis in 0..3 {
            if mirrors >> axis & 1 != 0 {
                let (velocity, lower, upper) = (
                    row::VELOCITY + axis,
                    row::LOWER_FIELD + axis,
                    row::UPPER_FIELD + axis,
                );
                (values[velocity], values[lower], values[upper]) =
                    (-values[velocity], -values[upper], -values[lower]);
            }
        }
        for row in 0..WORDS_PER_CELL {
            level.set(row, cell as usize, values[row]);
        }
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
        for row in 0..WORDS_PER_CELL {
            arguments.words.set(
                index * WORDS_PER_CELL + row,
                level.get(row, source).to_bits(),
            );
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrescribeArguments {
    pub block: Block,
    pub fields: Fields,
    pub ghosts: View<Ghost>,
    /// Each ghost's lowest corner, in cells from that of the box.
    pub corners: View<[f64; 3]>,
}

/// A ghost whose state is not physical fails the step.
#[inline(always)]
pub fn prescribe_ghosts(arguments: &PrescribeArguments, team: Team) {
    let block = &arguments.block;
    let Some((clock, level)) = block.stage_input() else {
        return;
    };
    let time = clock.time
        + if block.stage == Stage::Second {
            0.5 * clock.dt
        } else {
            0.0
        };
    for index in team.items(arguments.ghosts.len()) {
        let (Ghost { cell, source, .. }, fields) = (arguments.ghosts.get(index), arguments.fields);
        let prescription = Prescription {
            block,
            fields,
            state: source as usize,
            time,
        };
        let mut values = prescription.values(arguments.corners.get(index), [false; 3]);
        if !(values[row::DENSITY] > 0.0 && values[row::PRESSURE] > 0.0) {
            values[row::DENSITY] = f64::NAN;
        }
        for row in 0..WORDS_PER_CELL {
            level.set(row, cell as usize, values[row]);
        }
    }
}
