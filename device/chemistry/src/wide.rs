//! One number for each of the cells that a thread works on at once: a CPU's vector, or one register.

use core::ops::{Add, Mul, Neg, Sub};

use eider_core::number::{Bitwise, Number};
use eider_core::parallel::VECTOR_WIDTH;

#[derive(Clone, Copy)]
pub struct Wide(pub [f64; VECTOR_WIDTH]);

/// The [`Wide`] whose every lane is an expression in the lane's number.
macro_rules! each {
    (|$lane:ident| $value:expr) => {{
        let mut result = $crate::wide::Wide([0.0; eider_core::parallel::VECTOR_WIDTH]);
        for $lane in 0..eider_core::parallel::VECTOR_WIDTH {
            result.0[$lane] = $value;
        }
        result
    }};
}
pub(super) use each;

impl Number for Wide {
    #[inline(always)]
    fn fma(self, factor: impl Into<Self>, term: impl Into<Self>) -> Self {
        let (factor, term) = (factor.into(), term.into());
        each!(|lane| self.0[lane].fma(factor.0[lane], term.0[lane]))
    }

    #[inline(always)]
    fn if_above(
        self,
        limit: impl Into<Self>,
        above: impl Into<Self>,
        otherwise: impl Into<Self>,
    ) -> Self {
        let (limit, above, otherwise) = (limit.into(), above.into(), otherwise.into());
        each!(|lane| self.0[lane].if_above(limit.0[lane], above.0[lane], otherwise.0[lane]))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        each!(|lane| self.0[lane].abs())
    }

    #[inline(always)]
    fn inverse(self) -> Self {
        each!(|lane| self.0[lane].inverse())
    }

    #[inline(always)]
    fn inverse_in_range(self) -> Self {
        each!(|lane| self.0[lane].inverse_in_range())
    }

    #[inline(always)]
    fn bitwise(self, change: Bitwise) -> Self {
        each!(|lane| self.0[lane].bitwise(change))
    }

    #[inline(always)]
    fn may_be_above(self, limit: f64) -> bool {
        (0..VECTOR_WIDTH).any(|lane| self.0[lane] > limit)
    }
}

impl From<f64> for Wide {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self([value; VECTOR_WIDTH])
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

        )*};
}
operators!(Add add, Sub sub, Mul mul,);
