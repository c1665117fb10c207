//! Sparse linear algebra, written out by the host as turns in which each part does one instruction.

use eider_core::number::Number;
use eider_core::parallel::View;

use crate::work::Work;

/// The products in one instruction.
pub const TERMS: usize = 3;
/// Turns whose instructions are read together, a round before they are needed.
pub const ROUND: usize = 4;
/// The bits of a slot's number that one [`Instruction`] holds.
pub const SLOT_BITS: u32 = 15;

/// Sets a target to a source plus some products. Each word has two slots: first those of the
/// products, and last the source and the target.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Default)]
pub struct Instruction(pub [u32; TERMS + 1]);

impl Instruction {
    /// A mark in the last word, without which it does nothing.
    pub const IS_BUSY: u32 = 1 << SLOT_BITS;
    /// Another, to store -1 over the sum.
    pub const IS_PIVOT: u32 = Self::IS_BUSY << u16::BITS;

    #[inline(always)]
    fn slots(self, word: usize) -> [u32; 2] {
        let marks = if word == TERMS {
            Self::IS_BUSY | Self::IS_PIVOT
        } else {
            0
        };
        let bits = self.0[word] & !marks;
        [bits & 0xffff, bits >> u16::BITS]
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tape {
    pub rounds: u32,
    /// By turn and then part, with a spare round at the end.
    pub instructions: View<Instruction>,
    /// The further bits of their slots, if any has more.
    pub high_bits: View<Instruction>,
}

impl Tape {
    /// Ends with a barrier, unless there is nothing to do.
    #[inline(always)]
    pub fn run<N: Number>(&self, work: impl Work<N>) {
        let (mut place, parts) = work.part();
        let mut waiting = [Instruction::default(); ROUND];
        for turn in 0..ROUND {
            waiting[turn] = self
                .instructions
                .get((place + turn as u32 * parts) as usize);
        }
        for _ in 0..self.rounds {
            for turn in 0..ROUND {
                if waiting[turn].0[TERMS] & Instruction::IS_BUSY != 0 {
                    self.perform(waiting[turn], place as usize, work);
                }
                waiting[turn] = self
                    .instructions
                    .get((place + ROUND as u32 * parts) as usize);
                place += parts;
                work.barrier();
            }
        }
    }

    #[inline(always)]
    fn perform<N: Number>(&self, instruction: Instruction, place: usize, work: impl Work<N>) {
        let slots = |word: usize| {
            let [first, second] = instruction.slots(word);
            if work.has_few_slots() || self.high_bits.is_empty() {
                return [first, second];
            }
            let high = self.high_bits.get(place).slots(word);
            [first | high[0] << SLOT_BITS, second | high[1] << SLOT_BITS]
        };
        let [source, target] = slots(TERMS);
        let mut sum = work.get(source);
        for term in 0..TERMS {
            let [left, right] = slots(term);
            sum = work.get(left).fma(work.get(right), sum);
        }
        if instruction.0[TERMS] & Instruction::IS_PIVOT != 0 {
            sum = -sum.inverse();
        }
        work.set(target, sum);
    }
}
