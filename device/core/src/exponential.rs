//! The exponential and the logarithm for hot loops: no branch and no table, so that they vectorise.

use core::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use crate::number::{Bitwise, Number};

/// What `LN_2` lacks of the true value.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
const FRACTION_BITS: u32 = 52;
const BIAS: u64 = 1023;
/// Adding this rounds a small number to an integer, and leaves that in the low bits.
const ROUNDER: f64 = (3_u64 << (FRACTION_BITS - 1)) as f64;

/// The sum of `coefficients[i] * x^i`.
#[inline(always)]
pub fn polynomial<T: Number, const N: usize>(coefficients: [f64; N], x: T) -> T {
    let mut sum = T::from(coefficients[N - 1]);
    for power in (0..N - 1).rev() {
        sum = sum.fma(x, coefficients[power]);
    }
    sum
}

/// Within 2 units in the last place. It is zero below -708, and stops growing at 709.
#[inline(always)]
pub fn exp<T: Number>(x: T) -> T {
    const EVEN: [f64; 6] = [
        1.0 / 2.0,
        1.0 / 24.0,
        1.0 / 720.0,
        1.0 / 40_320.0,
        1.0 / 3_628_800.0,
        1.0 / 479_001_600.0,
    ];
    const ODD: [f64; 5] = [
        1.0 / 6.0,
        1.0 / 120.0,
        1.0 / 5040.0,
        1.0 / 362_880.0,
        1.0 / 39_916_800.0,
    ];
    let capped = x.if_above(709.0, 709.0, x);
    let shifted = capped.fma(LOG2_E, ROUNDER + BIAS as f64);
    let twos = shifted - (ROUNDER + BIAS as f64);
    let rest = twos.fma(-LN_2_REST, twos.fma(-LN_2, capped));
    let square = rest * rest;
    let tail = polynomial(ODD, square).fma(rest, polynomial(EVEN, square));
    let scale = shifted.bitwise(Bitwise::ShiftLeft(FRACTION_BITS));
    let result = tail.fma(square, rest).fma(scale, scale);
    T::from(-708.0).if_above(x, 0.0, result)
}

/// Within 2 units in the last place, for a positive normal number. Others give a finite number.
#[inline(always)]
pub fn ln<T: Number>(x: T) -> T {
    const SERIES: [f64; 9] = [
        2.0 / 3.0,
        2.0 / 5.0,
        2.0 / 7.0,
        2.0 / 9.0,
        2.0 / 11.0,
        2.0 / 13.0,
        2.0 / 15.0,
        2.0 / 17.0,
        2.0 / 19.0,
    ];
    // x = mantissa * 2^twos, with the mantissa between 1/sqrt(2) and sqrt(2).
    let least = FRAC_1_SQRT_2.to_bits();
    let moved = x.bitwise(Bitwise::Add(1.0_f64.to_bits() - least));
    let exponent = moved.bitwise(Bitwise::ShiftRight(FRACTION_BITS));
    let twos = exponent.bitwise(Bitwise::Or(ROUNDER.to_bits())) - (ROUNDER + BIAS as f64);
    let fraction = moved.bitwise(Bitwise::And((1 << FRACTION_BITS) - 1));
    let excess = fraction.bitwise(Bitwise::Add(least)) - 1.0;
    // ln(1 + excess) = 2 atanh(ratio), and 2 ratio = excess - ratio * excess.
    let ratio = excess * (excess + 2.0).inverse_in_range();
    let square = ratio * ratio;
    let of_mantissa = ratio.fma(square.fma(polynomial(SERIES, square), -excess), excess);
    twos.fma(LN_2, twos.fma(LN_2_REST, of_mantissa))
}

#[cfg(test)]
mod tests {
    use super::{exp, ln};

    fn units_apart(a: f64, b: f64) -> u64 {
        a.to_bits().abs_diff(b.to_bits())
    }

    #[test]
    fn both_agree_with_libm_over_their_ranges() {
        for step in -100_000..=100_000 {
            for x in [f64::from(step) * 7.07e-3, f64::from(step) * 1.1e-5] {
                let power = libm::exp(x);
                assert!(units_apart(exp(x), power) <= 2, "exp({x})");
                assert!(units_apart(ln(power), libm::log(power)) <= 2, "ln({power})");
            }
        }
    }

    #[test]
    fn the_exponential_is_tame_outside_its_range() {
        assert_eq!([exp(-709.0), exp(f64::NEG_INFINITY)], [0.0; 2]);
        assert_eq!(exp(f64::INFINITY), exp(709.0));
        assert!(exp(709.0).is_finite() && exp(f64::NAN).is_nan());
    }
}
