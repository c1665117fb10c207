//! Arithmetic that gives the same bits on every processor.

use crate::parallel::target;

/// A point or direction. Components beyond the mesh's dimension are zero.
pub type Vector = [f64; 3];

/// `a * b + c` with one rounding.
#[inline(always)]
pub fn fma(a: f64, b: f64, c: f64) -> f64 {
    #[cfg(target_arch = "nvptx64")]
    return core::f64::math::mul_add(a, b, c);
    #[cfg(not(target_arch = "nvptx64"))]
    return a.mul_add(b, c);
}

/// The correctly rounded square root.
#[inline(always)]
pub fn sqrt(value: f64) -> f64 {
    #[cfg(target_arch = "nvptx64")]
    return core::f64::math::sqrt(value);
    #[cfg(not(target_arch = "nvptx64"))]
    return value.sqrt();
}

/// From 2^-1022 to 2^1017.
pub const INVERTIBLE: core::ops::Range<f64> = f64::MIN_POSITIVE..f64::from_bits(2040 << 52);

/// 2^-970.
pub(crate) const LEAST_RADICAND: f64 = f64::from_bits(53 << 52);

/// `1.0 / value`, but not a number unless its size is [`INVERTIBLE`].
///
/// On a GPU, division and [`sqrt`] branch to deal with the ends of the range, so that no two overlap.
#[inline(always)]
pub fn quick_inverse(value: f64) -> f64 {
    target::inverse(value)
}

/// Two inverses for the price of one. Each is rounded thrice, and the product must be [`INVERTIBLE`].
#[inline(always)]
pub fn quick_inverses([one, other]: [f64; 2]) -> [f64; 2] {
    scale(quick_inverse(one * other), [other, one])
}

/// `above / below` by [`quick_inverse`] and one correction, which rounds as division does unless it
/// underflows (Markstein 1990).
#[inline(always)]
pub fn quick_quotient(above: f64, below: f64) -> f64 {
    let inverse = quick_inverse(below);
    let quotient = above * inverse;
    fma(fma(-below, quotient, above), inverse, quotient)
}

/// [`sqrt`], but a zero of the same sign for a size below 2^-970, and not a number for infinity.
#[inline(always)]
pub fn quick_sqrt(value: f64) -> f64 {
    target::sqrt(value)
}

/// Compare-and-select, because the built-in `min` may return either signed zero.
#[inline(always)]
pub fn min(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// Compare-and-select, because the built-in `max` may return either signed zero.
#[inline(always)]
pub fn max(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The largest magnitude that threads have noted in a word. Its bits are inverted, so that the least word wins.
#[inline(always)]
pub fn largest_noted(word: u64) -> f64 {
    f64::from_bits(!word)
}

#[inline(always)]
pub fn dot<const N: usize>(a: [f64; N], b: [f64; N]) -> f64 {
    let mut sum = a[0] * b[0];
    for axis in 1..N {
        sum = fma(a[axis], b[axis], sum);
    }
    sum
}

#[inline(always)]
pub fn length<const N: usize>(a: [f64; N]) -> f64 {
    sqrt(dot(a, a))
}

#[inline(always)]
pub fn add<const N: usize>(mut a: [f64; N], b: [f64; N]) -> [f64; N] {
    for axis in 0..N {
        a[axis] += b[axis];
    }
    a
}

#[inline(always)]
pub fn subtract<const N: usize>(mut a: [f64; N], b: [f64; N]) -> [f64; N] {
    for axis in 0..N {
        a[axis] -= b[axis];
    }
    a
}

#[inline(always)]
pub fn scale<const N: usize>(factor: f64, mut a: [f64; N]) -> [f64; N] {
    for axis in 0..N {
        a[axis] *= factor;
    }
    a
}

/// The product of each pair of components.
#[inline(always)]
pub fn multiply<const N: usize>(mut a: [f64; N], b: [f64; N]) -> [f64; N] {
    for axis in 0..N {
        a[axis] *= b[axis];
    }
    a
}

/// `base + factor * direction`.
#[inline(always)]
pub fn add_scaled<const N: usize>(
    mut base: [f64; N],
    factor: f64,
    direction: [f64; N],
) -> [f64; N] {
    for axis in 0..N {
        base[axis] = fma(factor, direction[axis], base[axis]);
    }
    base
}

/// `sums + left * right`, by component.
#[inline(always)]
pub fn add_products<const N: usize>(
    mut sums: [f64; N],
    left: [f64; N],
    right: [f64; N],
) -> [f64; N] {
    for axis in 0..N {
        sums[axis] = fma(left[axis], right[axis], sums[axis]);
    }
    sums
}

/// The mirror image of a direction in the plane with this unit normal.
#[inline(always)]
pub fn reflect<const N: usize>(direction: [f64; N], normal: [f64; N]) -> [f64; N] {
    add_scaled(direction, -2.0 * dot(direction, normal), normal)
}

/// One item of each row.
#[inline(always)]
pub fn column<const N: usize, const M: usize>(rows: &[[f64; M]; N], item: usize) -> [f64; N] {
    let mut column = [0.0; N];
    for row in 0..N {
        column[row] = rows[row][item];
    }
    column
}

#[inline(always)]
pub fn set_column<const N: usize, const M: usize>(
    rows: &mut [[f64; M]; N],
    item: usize,
    column: [f64; N],
) {
    for row in 0..N {
        rows[row][item] = column[row];
    }
}

#[inline(always)]
pub fn cross(a: Vector, b: Vector) -> Vector {
    [
        a[1] * b[2] - a[2] * b[1],
        a[2] * b[0] - a[0] * b[2],
        a[0] * b[1] - a[1] * b[0],
    ]
}

/// The components of a vector that a mesh of dimension `D` uses.
#[inline(always)]
pub fn leading<const D: usize>(vector: Vector) -> [f64; D] {
    let mut result = [0.0; D];
    result.copy_from_slice(&vector[..D]);
    result
}

/// The inverse of [`leading`].
#[inline(always)]
pub fn padded<const D: usize>(components: [f64; D]) -> Vector {
    let mut result = [0.0; 3];
    result[..D].copy_from_slice(&components);
    result
}

/// The direction of a vector, and its length.
#[inline(always)]
pub fn normalised<const N: usize>(vector: [f64; N]) -> ([f64; N], f64) {
    let length = length(vector);
    (scale(1.0 / length, vector), length)
}

/// A 3 x 3 matrix, by rows.
pub type Matrix = [Vector; 3];

pub const IDENTITY: Matrix = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

#[inline(always)]
pub fn apply(matrix: &Matrix, vector: Vector) -> Vector {
    [
        dot(matrix[0], vector),
        dot(matrix[1], vector),
        dot(matrix[2], vector),
    ]
}

#[inline(always)]
pub fn trace(matrix: Matrix) -> f64 {
    matrix[0][0] + matrix[1][1] + matrix[2][2]
}

/// `matrix + factor * vector * transpose(vector)`.
#[inline(always)]
pub fn add_outer(mut matrix: Matrix, factor: f64, vector: Vector) -> Matrix {
    for row in 0..3 {
        matrix[row] = add_scaled(matrix[row], factor * vector[row], vector);
    }
    matrix
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_quick_functions_end_where_they_say() {
        let power = |exponent: i32| libm::scalbn(1.0, exponent);
        assert_eq!(quick_inverse(-power(-1022)), -power(1022));
        assert_eq!(
            quick_inverse(power(1017).next_down()),
            1.0 / power(1017).next_down()
        );
        for outside in [
            0.0,
            power(-1022).next_down(),
            -power(1017),
            f64::INFINITY,
            f64::NAN,
        ] {
            assert!(quick_inverse(outside).is_nan(), "{outside}");
        }
        assert_eq!(
            [0.0, power(-970).next_down(), power(-970)].map(quick_sqrt),
            [0.0, 0.0, power(-485)]
        );
        assert!(quick_sqrt(f64::INFINITY).is_nan() && quick_sqrt(-1.0).is_nan());
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 10_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_quick_quotient_is_the_true_one(above in -1e9..1e9, below in 1e-9..1e3) {
            prop_assert_eq!(quick_quotient(above, below), above / below);
        }
    }
}
