//! Turns the graph of an expression into instructions, computing each shared part once.

use std::ptr;

use eider_core::expression::{Instruction, SLOTS};
use rustc_hash::FxHashMap;

use super::cues::cues;
use super::term::{Term, neediest_first};
use crate::case::Expression;
use crate::error::{Error, Result};

const MOST_INSTRUCTIONS: usize = 20_000;

pub fn compile(term: &Term) -> Result<Expression> {
    Ok(Expression {
        instructions: program(term)?,
        knots: Vec::new(),
        depends_on_time: term.depends_on_time,
        cues: cues(term),
    })
}

pub(super) fn program(term: &Term) -> Result<Vec<Instruction>> {
    let mut compiler = Compiler::default();
    compiler.count_readers(term);
    compiler.emit(term)?;
    Ok(compiler.instructions)
}

impl Expression {
    pub fn constant(value: f64) -> Self {
        compile(&Term::constant(value)).expect("a constant is one instruction")
    }
}

/// Terms are told apart by address, since a name shares its term among its uses.
#[derive(Default)]
struct Compiler {
    instructions: Vec<Instruction>,
    readers: FxHashMap<*const Term, usize>,
    computed: FxHashMap<*const Term, u8>,
    /// A slot is free when no read of it is left.
    reads_left: [usize; SLOTS],
}

impl Compiler {
    fn count_readers(&mut self, term: &Term) {
        let readers = self.readers.entry(ptr::from_ref(term)).or_default();
        *readers += 1;
        if *readers == 1 {
            for operand in &term.operands {
                self.count_readers(operand);
            }
        }
    }

    /// Returns the slot that holds the term.
    fn emit(&mut self, term: &Term) -> Result<u8> {
        let address = ptr::from_ref(term);
        if let Some(&slot) = self.computed.get(&address) {
            return Ok(slot);
        }
        let mut operands = [0; 3];
        for index in neediest_first(&term.operands) {
            operands[index] = self.emit(&term.operands[index])?;
        }
        for &slot in &operands[..term.operands.len()] {
            self.reads_left[usize::from(slot)] -= 1;
        }
        let target = self.push(term, operands)?;
        // Loading a constant or variable again is cheaper than holding a slot for it.
        self.reads_left[usize::from(target)] = if term.operands.is_empty() {
            1
        } else {
            self.computed.insert(address, target);
            self.readers[&address]
        };
        Ok(target)
    }

    /// Appends the term's own instruction, aimed at a free slot, which it returns.
    fn push(&mut self, term: &Term, operands: [u8; 3]) -> Result<u8> {
        if self.instructions.len() == MOST_INSTRUCTIONS {
            let problem = format!("an expression takes more than {MOST_INSTRUCTIONS} instructions");
            return Err(Error::input(problem).help("use fewer terms"));
        }
        let Some((target, _)) = (0..).zip(self.reads_left).find(|&(_, reads)| reads == 0) else {
            let problem = format!("an expression must hold more than {SLOTS} values at once");
            return Err(Error::input(problem)
                .help("bring the uses of each name from [define] closer together"));
        };
        self.instructions.push(match term.constant {
            Some(value) => Instruction::constant(value, target),
            None => Instruction::new(term.operation, operands, target),
        });
        Ok(target)
    }
}
