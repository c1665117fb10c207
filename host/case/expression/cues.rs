//! The parts of an expression that tell when it changes suddenly in time.

use std::ptr;
use std::rc::Rc;

use eider_core::expression::{Instruction, Operation};
use rustc_hash::{FxHashMap, FxHashSet};

use super::compile::program;
use super::term::Term;

/// A program of `t` alone.
#[derive(Clone, Debug, PartialEq)]
pub enum Cue {
    /// It is constant, but for a jump wherever the expression has a jump or a kink.
    Switch(Vec<Instruction>),
    /// The expression has its exponential.
    Exponent(Vec<Instruction>),
}

pub fn cues(root: &Term) -> Vec<Cue> {
    let (mut waiting, mut seen) = (vec![root], FxHashSet::default());
    let (mut cues, mut parts) = (Vec::new(), TimeParts::default());
    while let Some(term) = waiting.pop() {
        if term.depends_on_time && seen.insert(ptr::from_ref(term)) {
            cues.extend(cue(term, &mut parts));
            waiting.extend(term.operands.iter().map(Rc::as_ref));
        }
    }
    cues
}

fn cue(term: &Term, parts: &mut TimeParts) -> Option<Cue> {
    use Operation::*;
    let apply = |operation, operands| Term::apply(operation, operands).ok();
    let first = term.operands.first()?.clone();
    let switch = |term: Rc<Term>| program(&term).ok().map(Cue::Switch);
    let exponent = |term: Rc<Term>| program(&term).ok().map(Cue::Exponent);
    match term.operation {
        Exp => exponent(parts.of(&term.operands[0])?),
        _ if term.depends_on_place => None,
        Less | LessOrEqual | Greater | GreaterOrEqual | Floor => {
            switch(apply(term.operation, term.operands.clone())?)
        }
        Min | Max => switch(apply(Less, term.operands.clone())?),
        Abs => switch(apply(Less, vec![first, Term::constant(0.0)])?),
        // They near their limits as exp(-2 |x|), or as its root.
        Tanh | Cosh => exponent(apply(
            Multiply,
            vec![Term::constant(-2.0), apply(Abs, vec![first])?],
        )?),
        _ => None,
    }
}

/// Takes the terms that depend on place out of sums, as in the exponent of a spark.
#[derive(Default)]
struct TimeParts(FxHashMap<*const Term, Option<Rc<Term>>>);

impl TimeParts {
    /// None unless the term is a function of time plus one of place.
    fn of(&mut self, term: &Rc<Term>) -> Option<Rc<Term>> {
        if !term.depends_on_place {
            return Some(term.clone());
        } else if !term.depends_on_time {
            return Some(Term::constant(0.0));
        } else if let Some(known) = self.0.get(&Rc::as_ptr(term)) {
            return known.clone();
        }
        let is_constant = |index: usize| term.operands[index].constant.is_some();
        let is_linear = match term.operation {
            Operation::Add | Operation::Subtract | Operation::Negate => true,
            Operation::Multiply => is_constant(0) || is_constant(1),
            Operation::Divide => is_constant(1),
            _ => false,
        };
        let operands = is_linear.then(|| term.operands.iter().map(|term| self.of(term)).collect());
        let part = operands
            .flatten()
            .and_then(|operands| Term::apply(term.operation, operands).ok());
        self.0.insert(Rc::as_ptr(term), part.clone());
        part
    }
}
