//! A number that records what is done to it. It folds only what leaves every bit as it was.

use std::cell::RefCell;
use std::ops::{Add, Mul, Neg, Sub};

use eider_core::math::INVERTIBLE;
use eider_core::number::{Bitwise, Number};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Traced {
    Constant(u64),
    Node(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Load(u32),
    Negate,
    Abs,
    Inverse,
    Bitwise(Bitwise),
    Add,
    Multiply,
    Fma,
    IfAbove,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub operation: Operation,
    /// Those that the operation has no use for are zero.
    pub operands: [Traced; 4],
}

thread_local! {
    /// The number of each node of the block in hand. Operators have no other way to reach it.
    static NODES: RefCell<FxHashMap<Node, usize>> = RefCell::default();
}

/// In the order that they were made.
pub fn take_nodes() -> Vec<Node> {
    let mut nodes = Vec::from_iter(NODES.take());
    nodes.sort_unstable_by_key(|&(_, number)| number);
    nodes.into_iter().map(|(node, _)| node).collect()
}

impl Operation {
    pub fn apply(self, [a, b, c, d]: [f64; 4]) -> f64 {
        match self {
            Self::Load(_) => unreachable!("a load has no operands"),
            Self::Negate => -a,
            Self::Abs => a.abs(),
            Self::Inverse => a.inverse_in_range(),
            Self::Bitwise(change) => a.bitwise(change),
            Self::Add => a + b,
            Self::Multiply => a * b,
            Self::Fma => a.fma(b, c),
            Self::IfAbove => a.if_above(b, c, d),
        }
    }
}

impl Traced {
    pub(super) fn of<const N: usize>(operation: Operation, given: [Self; N]) -> Self {
        let operands = std::array::from_fn(|index| given.get(index).copied().unwrap_or(0.0.into()));
        if let (1.., [Some(a), Some(b), Some(c), Some(d)]) = (N, operands.map(Self::constant)) {
            return operation.apply([a, b, c, d]).into();
        }
        NODES.with_borrow_mut(|nodes| {
            let next = nodes.len();
            Self::Node(
                *nodes
                    .entry(Node {
                        operation,
                        operands,
                    })
                    .or_insert(next),
            )
        })
    }

    pub(super) fn node(&self) -> Option<usize> {
        match *self {
            Self::Constant(_) => None,
            Self::Node(node) => Some(node),
        }
    }

    fn constant(self) -> Option<f64> {
        match self {
            Self::Constant(bits) => Some(f64::from_bits(bits)),
            Self::Node(_) => None,
        }
    }

    /// The product, if it takes no multiplication and so has no rounding.
    fn exact_product(self, other: Self) -> Option<Self> {
        match (self.constant(), other.constant()) {
            (Some(1.0), _) => Some(other),
            (_, Some(1.0)) => Some(self),
            (Some(-1.0), _) => Some(-other),
            (_, Some(-1.0)) => Some(-self),
            _ => None,
        }
    }
}

impl From<f64> for Traced {
    fn from(value: f64) -> Self {
        Self::Constant(value.to_bits())
    }
}

impl Neg for Traced {
    type Output = Self;

    fn neg(self) -> Self {
        Self::of(Operation::Negate, [self])
    }
}

impl<Other: Into<Self>> Add<Other> for Traced {
    type Output = Self;

    fn add(self, other: Other) -> Self {
        // Plus zero is no such identity, as it changes minus zero.
        match (self, other.into(), Self::from(-0.0)) {
            (term, other, nothing) | (other, term, nothing) if other == nothing => term,
            (first, second, _) => Self::of(Operation::Add, [first, second]),
        }
    }
}

impl<Other: Into<Self>> Sub<Other> for Traced {
    type Output = Self;

    fn sub(self, other: Other) -> Self {
        self.add(other.into().neg())
    }
}

impl<Other: Into<Self>> Mul<Other> for Traced {
    type Output = Self;

    fn mul(self, other: Other) -> Self {
        let other = other.into();
        self.exact_product(other)
            .unwrap_or_else(|| Self::of(Operation::Multiply, [self, other]))
    }
}

impl Number for Traced {
    fn fma(self, factor: impl Into<Self>, term: impl Into<Self>) -> Self {
        let (factor, term) = (factor.into(), term.into());
        match self.exact_product(factor) {
            Some(product) => product + term,
            None => Self::of(Operation::Fma, [self, factor, term]),
        }
    }

    fn if_above(
        self,
        limit: impl Into<Self>,
        above: impl Into<Self>,
        otherwise: impl Into<Self>,
    ) -> Self {
        let (above, otherwise) = (above.into(), otherwise.into());
        if above == otherwise {
            above
        } else {
            Self::of(Operation::IfAbove, [self, limit.into(), above, otherwise])
        }
    }

    fn abs(self) -> Self {
        Self::of(Operation::Abs, [self])
    }

    fn inverse(self) -> Self {
        let inverse = self.abs().if_above(
            INVERTIBLE.start.next_down(),
            self.inverse_in_range(),
            f64::NAN,
        );
        Self::from(INVERTIBLE.end).if_above(self.abs(), inverse, f64::NAN)
    }

    fn inverse_in_range(self) -> Self {
        Self::of(Operation::Inverse, [self])
    }

    fn bitwise(self, change: Bitwise) -> Self {
        Self::of(Operation::Bitwise(change), [self])
    }

    fn may_be_above(self, _: f64) -> bool {
        true
    }
}
