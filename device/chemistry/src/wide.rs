//! One number for each of the cells that a thread works on at once: a CPU's vector, or one register.

use core::ops::{Add, Div, Mul, Neg, Sub};

use eider_core::parallel::VECTOR_WIDTH;
use eider_core::{exponential, math};

#[derive(Clone, Copy)]
pub struct Wide(pub [f64; VECTOR_WIDTH]);

/// The [`Wide`] whose every lane is an expression in the lane's number.
macro_rules! each {
    (|$lane:ident| $value:expr) => {{
        let mut result = $crate::wide::Wide::ZERO;
        for $lane in 0..eider_core::parallel::VECTOR_WIDTH {
            result.0[$lane] = $value;
        }
        result
    }};
}
pub(super) use each;

impl Wide {
    pub const ZERO: Self = Self::all(0.0);
    pub const ONE: Self = Self::all(1.0);

    #[inline(always)]
    pub const fn all(value: f64) -> Self {
        Self([value; VECTOR_WIDTH])
    }

    /// `self * factor + term`, with one rounding.
    #[inline(always)]
    pub fn fma(self, factor: impl Into<Self>, term: impl Into<Self>) -> Self {
        let (factor, term) = (factor.into(), term.into());
        each!(|lane| math::fma(self.0[lane], factor.0[lane], term.0[lane]))
    }

    /// The sum of `coefficients[i] * self^i`.
    #[inline(always)]
    pub fn polynomial<const N: usize>(self, coefficients: [f64; N]) -> Self {
        each!(|lane| exponential::polynomial(coefficients, self.0[lane]))
    }

    #[inline(always)]
    pub fn exp(self) -> Self {
        each!(|lane| exponential::exp(self.0[lane]))
    }

    #[inline(always)]
    pub fn ln(self) -> Self {
        each!(|lane| exponential::ln(self.0[lane]))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        each!(|lane| self.0[lane].abs())
    }

    /// `other` where either is not a number.
    #[inline(always)]
    pub fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        each!(|lane| math::max(self.0[lane], other.0[lane]))
    }

    /// `above` where this is above `limit`, and `otherwise` elsewhere.
    #[inline(always)]
    pub fn if_above(self, limit: f64, above: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        let (above, otherwise) = (above.into(), otherwise.into());
        each!(|lane| {
            let choices = (above.0[lane], otherwise.0[lane]);
            if self.0[lane] > limit {
                choices.0
            } else {
                choices.1
            }
        })
    }
}

impl From<f64> for Wide {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self::all(value)
    }
}

impl Neg for Wide {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        each!(|lane| -self.0[lane])
    }
}

macro_rules! operators {
    ($($name:ident $method:ident,)*) => {$(
        impl<Other: Into<Wide>> $name<Other> for Wide {
            type Output = Wide;

            #[inline(always)]
            fn $method(self, other: Other) -> Wide {
                let other = other.into();
                each!(|lane| self.0[lane].$method(other.0[lane]))
            }
        }

        impl $name<Wide> for f64 {
            type Output = Wide;

            #[inline(always)]
            fn $method(self, other: Wide) -> Wide {
                Wide::all(self).$method(other)
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul,);

/// It is not a number where [`math::quick_inverse`] is none.
impl<Other: Into<Wide>> Div<Other> for Wide {
    type Output = Wide;

    #[inline(always)]
    fn div(self, other: Other) -> Wide {
        let other = other.into();
        self.mul(each!(|lane| math::quick_inverse(other.0[lane])))
    }
}

impl Div<Wide> for f64 {
    type Output = Wide;

    #[inline(always)]
    fn div(self, other: Wide) -> Wide {
        Wide::all(self) / other
    }
}
