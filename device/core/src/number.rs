//! Arithmetic on whatever stands for a number: an `f64`, a CPU's vector of them, or a value of a
//! program that is being traced.

use core::ops::{Add, Mul, Neg, Sub};

use crate::parallel::target;
use crate::{exponential, math};

/// A change to a number's bits, taken as an unsigned integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bitwise {
    /// With wrapping.
    Add(u64),
    And(u64),
    Or(u64),
    ShiftLeft(u32),
    ShiftRight(u32),
}

/// Every kind gives the bits that `f64` does.
pub trait Number:
    Copy
    + From<f64>
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    /// `self * factor + term`, with one rounding.
    fn fma(self, factor: impl Into<Self>, term: impl Into<Self>) -> Self;
    /// `above` where this is above `limit`, and `otherwise` elsewhere.
    fn if_above(
        self,
        limit: impl Into<Self>,
        above: impl Into<Self>,
        otherwise: impl Into<Self>,
    ) -> Self;
    fn abs(self) -> Self;
    /// [`math::quick_inverse`].
    fn inverse(self) -> Self;
    /// The same for a number that is known to be in its range.
    fn inverse_in_range(self) -> Self;
    fn bitwise(self, change: Bitwise) -> Self;
    /// If not, work that only such numbers need may be left out.
    fn may_be_above(self, limit: f64) -> bool;

    /// `other` where either is not a number.
    #[inline(always)]
    fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.if_above(other, self, other)
    }

    /// `other` where either is not a number.
    #[inline(always)]
    fn min(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        other.if_above(self, self, other)
    }

    #[inline(always)]
    fn polynomial<const N: usize>(self, coefficients: [f64; N]) -> Self {
        exponential::polynomial(coefficients, self)
    }

    #[inline(always)]
    fn exp(self) -> Self {
        exponential::exp(self)
    }

    #[inline(always)]
    fn ln(self) -> Self {
        exponential::ln(self)
    }
}

impl Number for f64 {
    #[inline(always)]
    fn fma(self, factor: impl Into<Self>, term: impl Into<Self>) -> Self {
        math::fma(self, factor.into(), term.into())
    }

    #[inline(always)]
    fn if_above(
        self,
        limit: impl Into<Self>,
        above: impl Into<Self>,
        otherwise: impl Into<Self>,
    ) -> Self {
        let choices = (above.into(), otherwise.into());
        if self > limit.into() {
            choices.0
        } else {
            choices.1
        }
    }

    #[inline(always)]
    fn abs(self) -> Self {
        f64::abs(self)
    }

    #[inline(always)]
    fn inverse(self) -> Self {
        math::quick_inverse(self)
    }

    #[inline(always)]
    fn inverse_in_range(self) -> Self {
        target::inverse_in_range(self)
    }

    #[inline(always)]
    fn bitwise(self, change: Bitwise) -> Self {
        let bits = self.to_bits();
        f64::from_bits(match change {
            Bitwise::Add(other) => bits.wrapping_add(other),
            Bitwise::And(other) => bits & other,
            Bitwise::Or(other) => bits | other,
            Bitwise::ShiftLeft(count) => bits << count,
            Bitwise::ShiftRight(count) => bits >> count,
        })
    }

    #[inline(always)]
    fn may_be_above(self, limit: f64) -> bool {
        self > limit
    }
}
