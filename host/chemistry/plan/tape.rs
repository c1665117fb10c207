//! Turns a sequence of sums into a tape: turns, in each of which no instruction depends on another.

use eider_chemistry::tape::{Instruction, ROUND, SLOT_BITS, TERMS, Tape};

use crate::backend::{Arguments, Device, arguments};
use crate::error::Result;

pub type Slot = u32;
/// The slots of a product's two factors.
pub type Term = [Slot; 2];

/// The instructions of a turn that one part takes in a row. A CPU overlaps them, as none waits for another.
const OVERLAPPED: usize = 4;

/// Sets `target` to `source` plus the products, added in their order.
#[derive(Clone)]
pub struct Sum {
    pub target: Slot,
    pub source: Slot,
    pub terms: Vec<Term>,
    /// Whether to store -1 over that.
    pub is_pivot: bool,
}

#[derive(Clone, Default)]
pub struct Sequence(pub Vec<Sum>);

/// Some of a sum's terms, padded to an instruction's. The last pair is its source and its target.
#[derive(Clone, Copy)]
struct Piece {
    slots: [Term; TERMS + 1],
    is_pivot: bool,
}

impl Piece {
    fn instruction(&self, shift: u32) -> Instruction {
        let bits = |slot: Slot| (slot >> shift) % Instruction::IS_BUSY;
        let mut words = self
            .slots
            .map(|[first, second]| bits(first) | bits(second) << u16::BITS);
        words[TERMS] |= Instruction::IS_BUSY
            | if self.is_pivot {
                Instruction::IS_PIVOT
            } else {
                0
            };
        Instruction(words)
    }
}

impl Sequence {
    pub fn push(&mut self, target: Slot, source: Slot, terms: impl IntoIterator<Item = Term>) {
        let terms = Vec::from_iter(terms);
        if source != target || !terms.is_empty() {
            self.0.push(Sum {
                target,
                source,
                terms,
                is_pivot: false,
            });
        }
    }

    /// A sum's later pieces go on from its target, so only the first may have that among its terms.
    fn pieces(&self, padding: Term) -> impl Iterator<Item = Piece> {
        self.0.iter().flat_map(move |sum| {
            let count = sum.terms.len().div_ceil(TERMS).max(1);
            (0..count).map(move |piece| Piece {
                slots: std::array::from_fn(|term| match term {
                    TERMS => [if piece == 0 { sum.source } else { sum.target }, sum.target],
                    _ => *sum.terms.get(piece * TERMS + term).unwrap_or(&padding),
                }),
                is_pivot: sum.is_pivot && piece + 1 == count,
            })
        })
    }

    /// Each piece in the first turn with room where it reads and overwrites what it would in sequence.
    fn turns(&self, slots: u32, padding: Term, width: usize) -> Vec<Vec<Piece>> {
        let (mut readable, mut writable) = (vec![0; slots as usize], vec![0; slots as usize]);
        let mut turns: Vec<Vec<Piece>> = Vec::new();
        // For a full turn, a later one to try. Following it shortens it, as in a disjoint-set forest.
        let mut onward: Vec<usize> = Vec::new();
        for piece in self.pieces(padding) {
            let (touched, target) = (piece.slots.as_flattened(), piece.slots[TERMS][1] as usize);
            let mut turn = touched
                .iter()
                .map(|&slot| readable[slot as usize])
                .fold(writable[target], usize::max);
            while let Some(&next) = onward.get(turn).filter(|&&next| next != turn) {
                onward[turn] = *onward.get(next).unwrap_or(&next);
                turn = next;
            }
            if turn == turns.len() {
                turns.push(Vec::new());
                onward.push(turn);
            }
            turns[turn].push(piece);
            onward[turn] += usize::from(turns[turn].len() == width);
            for &slot in touched {
                writable[slot as usize] = writable[slot as usize].max(turn + 1);
            }
            readable[target] = turn + 1;
        }
        turns
    }

    /// `padding` must be a product that is minus zero, which changes no sum.
    pub fn upload(
        &self,
        slots: u32,
        padding: Term,
        parts: usize,
        device: &Device,
    ) -> Result<Arguments<Tape>> {
        let turns = self.turns(slots, padding, if parts == 1 { OVERLAPPED } else { parts });
        let turns = Vec::from_iter(turns.iter().flat_map(|turn| turn.chunks(parts)));
        let rounds = turns.len().div_ceil(ROUND);
        let instructions = |shift: u32| {
            let mut instructions = vec![Instruction::default(); (rounds + 1) * ROUND * parts];
            for (places, turn) in instructions.chunks_mut(parts).zip(&turns) {
                for (place, piece) in places.iter_mut().zip(*turn) {
                    *place = piece.instruction(shift);
                }
            }
            instructions
        };
        let high_bits = (slots > 1 << SLOT_BITS).then(|| instructions(SLOT_BITS));
        Ok(arguments!(Tape {
            rounds: rounds as u32,
            instructions: device.upload(&instructions(0))?,
            high_bits: device.upload(&high_bits.unwrap_or_default())?,
        }))
    }
}
