//! Expressions as graphs, with constants folded and named parts shared.

use std::rc::Rc;

use eider_core::expression::Operation;

use crate::error::{Error, Result};

/// Bounds the recursion of everything that walks or drops a graph.
const LONGEST_CHAIN: usize = 2000;

#[derive(Debug)]
pub struct Term {
    pub operation: Operation,
    pub operands: Vec<Rc<Term>>,
    /// The value, if it depends on no variable.
    pub constant: Option<f64>,
    pub depends_on_time: bool,
    pub depends_on_place: bool,
    /// The slots needed to compute this if nothing is shared and the neediest operand goes first.
    pub slots_needed: usize,
    chain: usize,
}

impl Term {
    pub fn constant(value: f64) -> Rc<Self> {
        Self::leaf(Operation::Constant, Some(value))
    }

    pub fn variable(operation: Operation) -> Rc<Self> {
        Self::leaf(operation, None)
    }

    /// `operation` on one to three operands.
    pub fn apply(operation: Operation, mut operands: Vec<Rc<Self>>) -> Result<Rc<Self>> {
        if let (Operation::Select, Some(condition)) = (operation, operands[0].constant) {
            return Ok(operands.swap_remove(if condition != 0.0 { 1 } else { 2 }));
        }
        let constants: Option<Vec<f64>> = operands.iter().map(|term| term.constant).collect();
        if let Some(constants) = constants {
            let mut values = [0.0; 3];
            values[..constants.len()].copy_from_slice(&constants);
            return Ok(Self::constant(operation.apply(values, [0.0; 3], 0.0)));
        }
        let chain = 1 + operands.iter().map(|term| term.chain).fold(0, usize::max);
        if chain > LONGEST_CHAIN {
            let problem = format!("an expression chains more than {LONGEST_CHAIN} operations");
            return Err(Error::input(problem).help("group the terms of a long sum in brackets"));
        }
        let slots_needed = neediest_first(&operands)
            .enumerate()
            .map(|(held, index)| held + operands[index].slots_needed)
            .fold(1, usize::max);
        Ok(Rc::new(Self {
            operation,
            constant: None,
            depends_on_time: operands.iter().any(|term| term.depends_on_time),
            depends_on_place: operands.iter().any(|term| term.depends_on_place),
            slots_needed,
            chain,
            operands,
        }))
    }

    fn leaf(operation: Operation, constant: Option<f64>) -> Rc<Self> {
        Rc::new(Self {
            operation,
            operands: Vec::new(),
            constant,
            depends_on_time: operation == Operation::Time,
            depends_on_place: matches!(operation, Operation::X | Operation::Y | Operation::Z),
            slots_needed: 1,
            chain: 0,
        })
    }
}

/// The order in which to compute operands so as to hold few values: a chain of `if`s of any length
/// then needs three slots.
pub fn neediest_first(operands: &[Rc<Term>]) -> impl Iterator<Item = usize> {
    let mut order: Vec<usize> = (0..operands.len()).collect();
    order.sort_by_key(|&index| std::cmp::Reverse(operands[index].slots_needed));
    order.into_iter()
}
