//! Runs the expressions of a case file, which the host compiles to instructions.
//!
//! An instruction reads and writes a few numbered slots. Unlike a stack, slots let a program use
//! a named sub-expression many times and compute it once.

use bytemuck::{CheckedBitPattern, Pod, Zeroable};

use crate::math::{self, Vector};

/// How many values a program can hold at once. The host refuses a program that needs more.
pub const SLOTS: usize = 32;

/// Whole powers up to this are products, which are faster than `pow` and make `x^2` equal `x*x`.
const LARGEST_PRODUCT_POWER: u32 = 16;

/// What an instruction computes. Truth is 1 or 0, and any value but 0 counts as true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, CheckedBitPattern)]
#[repr(u32)]
pub enum Operation {
    Constant,
    X,
    Y,
    Z,
    Time,
    Negate,
    Not,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Exp,
    Log,
    Sqrt,
    Abs,
    Floor,
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Atan2,
    Min,
    Max,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    And,
    Or,
    Select,
}

impl Operation {
    /// The result for these operands, of which the operation reads as many as it takes.
    /// `Constant` gives the first. The host folds constants with this too, so folding changes no bit.
    #[inline(always)]
    pub fn apply(self, [a, b, c]: [f64; 3], position: Vector, time: f64) -> f64 {
        match self {
            Self::Constant => a,
            Self::X => position[0],
            Self::Y => position[1],
            Self::Z => position[2],
            Self::Time => time,
            Self::Negate => -a,
            Self::Not => f64::from(a == 0.0),
            Self::Sin => libm::sin(a),
            Self::Cos => libm::cos(a),
            Self::Tan => libm::tan(a),
            Self::Asin => libm::asin(a),
            Self::Acos => libm::acos(a),
            Self::Atan => libm::atan(a),
            Self::Sinh => libm::sinh(a),
            Self::Cosh => libm::cosh(a),
            Self::Tanh => libm::tanh(a),
            Self::Exp => libm::exp(a),
            Self::Log => libm::log(a),
            Self::Sqrt => math::sqrt(a),
            Self::Abs => a.abs(),
            Self::Floor => libm::floor(a),
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power => power(a, b),
            Self::Atan2 => libm::atan2(a, b),
            Self::Min => math::min(a, b),
            Self::Max => math::max(a, b),
            Self::Less => f64::from(a < b),
            Self::LessOrEqual => f64::from(a <= b),
            Self::Greater => f64::from(a > b),
            Self::GreaterOrEqual => f64::from(a >= b),
            Self::Equal => f64::from(a == b),
            Self::NotEqual => f64::from(a != b),
            Self::And => f64::from(a != 0.0 && b != 0.0),
            Self::Or => f64::from(a != 0.0 || b != 0.0),
            Self::Select if a != 0.0 => b,
            Self::Select => c,
        }
    }
}

#[inline(always)]
fn power(base: f64, exponent: f64) -> f64 {
    let mut remaining = exponent.abs() as u32;
    if remaining > LARGEST_PRODUCT_POWER || f64::from(remaining) != exponent.abs() {
        return libm::pow(base, exponent);
    }
    let mut product = 1.0;
    let mut square = base;
    while remaining > 0 {
        if remaining % 2 == 1 {
            product *= square;
        }
        square *= square;
        remaining /= 2;
    }
    if exponent < 0.0 {
        1.0 / product
    } else {
        product
    }
}

/// One step of a compiled expression.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Instruction {
    /// The value of a `Constant`.
    value: f64,
    /// An `Operation`, as a number because not every bit pattern is one.
    operation: u32,
    operands: [u8; 3],
    target: u8,
}

impl Instruction {
    /// Puts `value` in the slot `target`.
    pub fn constant(value: f64, target: u8) -> Self {
        Self {
            value,
            ..Self::new(Operation::Constant, [0; 3], target)
        }
    }

    /// Applies `operation` to the slots `operands` and puts the result in the slot `target`.
    pub fn new(operation: Operation, operands: [u8; 3], target: u8) -> Self {
        Self {
            value: 0.0,
            operation: operation as u32,
            operands,
            target,
        }
    }

    /// Its operation, the slots that it reads, and the one that it writes.
    pub fn parts(self) -> (Operation, [u8; 3], u8) {
        let operation = bytemuck::checked::cast(self.operation);
        (operation, self.operands, self.target)
    }

    pub fn is(self, operation: Operation) -> bool {
        self.parts().0 == operation
    }

    /// The value that this instruction loads, if it loads a constant.
    #[inline(always)]
    pub fn as_constant(self) -> Option<f64> {
        (self.operation == Operation::Constant as u32).then_some(self.value)
    }
}

/// The value of a program of `length` instructions at a place and time: that of the last one.
#[inline(always)]
pub fn evaluate(
    length: usize,
    instruction: impl Fn(usize) -> Instruction,
    position: Vector,
    time: f64,
) -> f64 {
    // The remainder shows the compiler that an index is in bounds, so a kernel gains no trap.
    let slot = |number: u8| usize::from(number) % SLOTS;
    let mut slots = [0.0; SLOTS];
    let mut result = 0.0;
    for index in 0..length {
        let step = instruction(index);
        let [a, b, c] = step.operands;
        let first = step.as_constant().unwrap_or(slots[slot(a)]);
        result = match bytemuck::checked::try_cast::<u32, Operation>(step.operation) {
            Ok(operation) => {
                operation.apply([first, slots[slot(b)], slots[slot(c)]], position, time)
            }
            Err(_) => f64::NAN,
        };
        slots[slot(step.target)] = result;
    }
    result
}
