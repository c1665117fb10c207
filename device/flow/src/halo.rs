//! Kernels that copy cells' fields to and from the messages between ranks.

use eider_core::math::{IDENTITY, Matrix, apply};
use eider_core::parallel::{Team, View};
use eider_layout::state::State;

/// One component of a field.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct HaloRow {
    /// From its first word on.
    pub words: View<u64>,
    pub levels: usize,
    /// How far apart two levels' words are, and two slots'.
    pub per_level: usize,
    pub per_slot: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct HaloArguments {
    pub state: State,
    pub rows: View<HaloRow>,
    /// The slot of each cell of the messages.
    pub slots: View<u32>,
    /// Each cell's rows in turn, so that one rank's cells are one range.
    pub words: View<u64>,
}

#[inline(always)]
pub fn pack_halo(arguments: &HaloArguments, team: Team) {
    for_each_word(arguments, team, |message, field| {
        message.set(0, field.get(0))
    });
}

#[inline(always)]
pub fn unpack_halo(arguments: &HaloArguments, team: Team) {
    for_each_word(arguments, team, |message, field| {
        field.set(0, message.get(0))
    });
}

/// Gives `copy` a word of the message, and its place in the stage's input.
#[inline(always)]
fn for_each_word(arguments: &HaloArguments, team: Team, copy: impl Fn(View<u64>, View<u64>)) {
    let Some(clock) = arguments.state.running_clock() else {
        return;
    };
    let (input, rows) = (
        arguments.state.input_level(&clock),
        arguments.rows.len() as u32,
    );
    for word in team.items(arguments.words.len()) {
        let row = arguments.rows.get((word as u32 % rows) as usize);
        let slot = arguments.slots.get((word as u32 / rows) as usize) as usize;
        // A field without the level of the reacted states is as it was before the reactions.
        let level = match row.levels {
            1 => 0,
            levels if input < levels => input,
            _ => clock.level,
        };
        copy(
            arguments.words.from(word),
            row.words.from(level * row.per_level + slot * row.per_slot),
        );
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TurnArguments {
    /// A message, as [`HaloArguments`] has it.
    pub words: View<u64>,
    /// One for each cell or face of it.
    pub rotations: View<Matrix>,
    /// The first row of each vector.
    pub vectors: View<u32>,
    pub dimension: usize,
    /// That of every word.
    pub sign: f64,
}

/// Takes a message into the copies of a periodic sector.
#[inline(always)]
pub fn turn_halo(arguments: &TurnArguments, team: Team) {
    let rows = arguments.words.len() / arguments.rotations.len();
    for index in team.items(arguments.rotations.len()) {
        let (values, rotation) = (
            arguments.words.part(index * rows, rows).cast::<f64>(),
            arguments.rotations.get(index),
        );
        // Even a product with one could change the sign of a zero, on some partitions alone.
        for vector in 0..if rotation == IDENTITY {
            0
        } else {
            arguments.vectors.len()
        } {
            let (components, mut before) = (
                values.from(arguments.vectors.get(vector) as usize),
                [0.0; 3],
            );
            for axis in 0..3 {
                if axis < arguments.dimension {
                    before[axis] = components.get(axis);
                }
            }
            let after = apply(&rotation, before);
            for axis in 0..3 {
                if axis < arguments.dimension {
                    components.set(axis, after[axis]);
                }
            }
        }
        for row in 0..if arguments.sign < 0.0 { rows } else { 0 } {
            values.set(row, -values.get(row));
        }
    }
}
