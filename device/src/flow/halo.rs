//! Kernels that copy cells' states to and from the messages between ranks.

use super::mixture::row;
use super::storage::{Flow, Pair, States};
use crate::parallel::{Team, View};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct HaloArguments {
    pub flow: Flow,
    /// The slot of each cell of the messages.
    pub slots: View<u32>,
    /// Each cell in turn, so that one rank's cells are one range.
    pub words: View<u64>,
}

/// A cell's record, the attempt in which it last failed, and what others read of its mixture state.
#[inline(always)]
pub const fn words_per_cell(dimension: usize, species: usize) -> usize {
    let mixture_state = if species > 0 {
        row::FRACTIONS - row::GAMMA + species
    } else {
        0
    };
    2 * States::pairs_per_slot(dimension) + 1 + mixture_state
}

#[inline(always)]
pub fn pack_halo<const D: usize>(arguments: &HaloArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, states)) = flow.stage_input::<D>() else {
        return;
    };
    for index in team.items(arguments.slots.len()) {
        let slot = arguments.slots.get(index) as usize;
        let words = arguments
            .words
            .from(index * words_per_cell(D, flow.mixture.species()));
        for pair in 0..States::pairs_per_slot(D) {
            let Pair([first, second]) = states.pair(pair, slot);
            words.set_many(2 * pair, [first.to_bits(), second.to_bits()]);
        }
        words.set(words_per_cell(D, 0) - 1, flow.cells.failed_in.get(slot));
        for word in words_per_cell(D, 0)..words_per_cell(D, flow.mixture.species()) {
            let mixture_state = flow.mixture_state(flow.input_level(&clock), slot);
            words.set(
                word,
                mixture_state
                    .get(row::GAMMA + word - words_per_cell(D, 0))
                    .to_bits(),
            );
        }
    }
}

#[inline(always)]
pub fn unpack_halo<const D: usize>(arguments: &HaloArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, states)) = flow.stage_input::<D>() else {
        return;
    };
    for index in team.items(arguments.slots.len()) {
        let slot = arguments.slots.get(index) as usize;
        let words = arguments
            .words
            .from(index * words_per_cell(D, flow.mixture.species()));
        for pair in 0..States::pairs_per_slot(D) {
            let [first, second] = words.get_many(2 * pair);
            states.set_pair(
                pair,
                slot,
                Pair([f64::from_bits(first), f64::from_bits(second)]),
            );
        }
        flow.cells
            .failed_in
            .set(slot, words.get(words_per_cell(D, 0) - 1));
        for word in words_per_cell(D, 0)..words_per_cell(D, flow.mixture.species()) {
            let mixture_state = flow.mixture_state(flow.input_level(&clock), slot);
            mixture_state.set(
                row::GAMMA + word - words_per_cell(D, 0),
                f64::from_bits(words.get(word)),
            );
        }
    }
}
