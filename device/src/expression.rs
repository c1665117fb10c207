//! Runs the expressions of a case file, which the host compiles to instructions.

use bytemuck::{Pod, Zeroable};

use crate::math::Vector;

/// One step of a compiled expression.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Instruction {
    pub value: f64,
}

/// The value of a program of `length` instructions at a place and time.
#[inline(always)]
pub fn evaluate(
    length: usize,
    instruction: impl Fn(usize) -> Instruction,
    _position: Vector,
    _time: f64,
) -> f64 {
    instruction(length - 1).value
}
