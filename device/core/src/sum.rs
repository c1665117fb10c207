//! Exact sums of floating-point numbers, which therefore do not depend on the order of the terms.
//!
//! A sum is a fixed-point integer wide enough for every finite `f64`, in signed limbs that each
//! take 32 bits of a term. That leaves room for 2^31 terms before a limb could overflow.

use crate::parallel::{TeamShape, View};

/// For a kernel that sums over cells. Many cells to a lane keep most additions out of shared words.
pub const SUM_SHAPE: TeamShape = TeamShape {
    items: 32 * TeamShape::THREADS.lanes,
    ..TeamShape::THREADS
};

const LIMB_BITS: usize = 32;
/// The words of one sum.
pub const LIMBS: usize = 68;
/// The limbs that a thread holds. A term takes three, so it may lie a limb either side of the last.
const WINDOW: usize = 5;
/// The lowest limb counts units of 2^-1074.
const LOWEST_EXPONENT: i32 = -1074;

/// One thread's share of a sum. Terms of like size gather in registers before they reach memory.
#[derive(Clone, Copy)]
pub struct PartialSum {
    total: View<u64>,
    lowest_limb: usize,
    limbs: [i64; WINDOW],
}

impl PartialSum {
    /// Starts adding to the `LIMBS` words of `total`.
    #[inline(always)]
    pub fn new(total: View<u64>) -> Self {
        Self {
            total,
            lowest_limb: 0,
            limbs: [0; WINDOW],
        }
    }

    #[inline(always)]
    pub fn add(&mut self, term: f64) {
        if term == 0.0 {
            return;
        }
        let bits = term.to_bits();
        let exponent = (bits >> 52) as usize & 0x7ff;
        let mantissa = (bits & ((1 << 52) - 1)) | (u64::from(exponent != 0) << 52);
        let position = exponent.saturating_sub(1);
        let limb = position / LIMB_BITS;
        if limb.wrapping_sub(self.lowest_limb) > WINDOW - 3 {
            self.flush();
            self.lowest_limb = limb.saturating_sub(1);
        }
        let (shifted, offset) = (
            u128::from(mantissa) << (position % LIMB_BITS),
            limb - self.lowest_limb,
        );
        let digits = [
            shifted as u32,
            (shifted >> LIMB_BITS) as u32,
            (shifted >> (2 * LIMB_BITS)) as u32,
        ];
        for limb in 0..WINDOW {
            let mut digit = 0;
            for index in 0..3 {
                digit = if limb == offset + index {
                    i64::from(digits[index])
                } else {
                    digit
                };
            }
            self.limbs[limb] += if term < 0.0 { -digit } else { digit };
        }
    }

    /// Moves what has gathered into the total. Call it after the last term.
    #[inline(always)]
    pub fn flush(&mut self) {
        for limb in 0..WINDOW {
            if self.limbs[limb] != 0 {
                self.total
                    .atomic_add(self.lowest_limb + limb, self.limbs[limb] as u64);
            }
        }
        self.limbs = [0; WINDOW];
    }
}

/// The value of a finished sum, to within a unit in the last place.
#[inline]
pub fn value(total: &[u64]) -> f64 {
    // With the carries passed up, the digits are positive and the last carry is the sign.
    let digits_of = |sign: i32| {
        let (mut digits, mut carry) = ([0u32; LIMBS], 0i128);
        for (digit, &limb) in digits.iter_mut().zip(total) {
            carry += i128::from(sign) * i128::from(limb as i64);
            *digit = carry as u32;
            carry >>= LIMB_BITS;
        }
        (digits, carry)
    };
    let sign = if digits_of(1).1 < 0 { -1 } else { 1 };
    let (digits, _) = digits_of(sign);
    let lowest = digits
        .iter()
        .rposition(|&digit| digit != 0)
        .unwrap_or(0)
        .saturating_sub(3);
    let word = |first: usize| {
        (u64::from(digits[first + 1]) << LIMB_BITS | u64::from(digits[first])) as f64
    };
    let leading = libm::scalbn(word(lowest + 2), 2 * LIMB_BITS as i32) + word(lowest);
    f64::from(sign) * libm::scalbn(leading, (lowest * LIMB_BITS) as i32 + LOWEST_EXPONENT)
}

/// The sum of terms that one thread has.
pub fn exact(terms: impl IntoIterator<Item = f64>) -> f64 {
    value(&limbs(terms))
}

/// The same, unfinished, so that the words of other sums can be added to it.
pub fn limbs(terms: impl IntoIterator<Item = f64>) -> [u64; LIMBS] {
    let mut total = [0; LIMBS];
    // SAFETY: `total` outlives the view.
    let mut sum = PartialSum::new(unsafe { View::new(total.as_mut_ptr(), LIMBS) });
    terms.into_iter().for_each(|term| sum.add(term));
    sum.flush();
    total
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn small_terms_survive_cancellation() {
        assert_eq!(exact([1e300, -2.5, 5e-324, -1e300, -5e-324]), -2.5);
        assert_eq!(exact([0.1; 10]), 1.0);
        assert_eq!(exact([f64::MAX, f64::MAX, -f64::MAX]), f64::MAX);
        assert_eq!(exact([]), 0.0);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn terms_and_their_negatives_cancel(
            terms in prop::collection::vec(prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL | prop::num::f64::POSITIVE | prop::num::f64::NEGATIVE, 1..40),
        ) {
            let negatives = terms[1..].iter().rev().map(|term| -term);
            prop_assert_eq!(exact(terms.iter().copied().chain(negatives)), terms[0]);
        }
    }
}
