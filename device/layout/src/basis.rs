//! The monomials of a cell's polynomial, in ascending degree and without the constant.

use eider_core::math::{Vector, multiply};

pub const MAX_DEGREE: usize = 5;
pub const MAX_COEFFICIENTS: usize = coefficient_count(3, MAX_DEGREE);
/// The degree of the sector polynomials, whose monomials are the first of the central one's.
pub const SECTOR_DEGREE: usize = 2;
pub const MAX_SECTOR_COEFFICIENTS: usize = coefficient_count(3, SECTOR_DEGREE);

#[inline(always)]
pub const fn coefficient_count(dimension: usize, degree: usize) -> usize {
    match dimension {
        1 => degree,
        2 => (degree + 1) * (degree + 2) / 2 - 1,
        _ => (degree + 1) * (degree + 2) * (degree + 3) / 6 - 1,
    }
}

/// The powers of x, y and z in each monomial, by dimension.
const EXPONENTS: [[[u8; 3]; MAX_COEFFICIENTS]; 3] =
    [list_exponents(1), list_exponents(2), list_exponents(3)];

const fn list_exponents(dimension: usize) -> [[u8; 3]; MAX_COEFFICIENTS] {
    let mut list = [[0; 3]; MAX_COEFFICIENTS];
    let (mut count, mut degree) = (0, 1);
    while degree <= MAX_DEGREE as u8 {
        let mut z = 0;
        while z <= degree && (z == 0 || dimension > 2) {
            let mut y = 0;
            while y + z <= degree && (y == 0 || dimension > 1) {
                list[count] = [degree - y - z, y, z];
                count += 1;
                y += 1;
            }
            z += 1;
        }
        degree += 1;
    }
    list
}

#[inline(always)]
pub fn exponents(dimension: usize, coefficient: usize) -> [usize; 3] {
    let [x, y, z] = EXPONENTS[dimension - 1][coefficient];
    [x as usize, y as usize, z as usize]
}

/// The inverse of [`exponents`].
#[inline(always)]
pub const fn coefficient_of(dimension: usize, [x, y, z]: [usize; 3]) -> usize {
    let degree = x + y + z;
    coefficient_count(dimension, degree - 1) + z * (2 * degree + 3 - z) / 2 + y
}

/// The powers of the coordinates of `N` points, side by side so that a CPU can vectorise over them.
#[derive(Clone, Copy)]
pub struct Powers<const N: usize>([[[f64; N]; MAX_DEGREE + 1]; 3]);

impl<const N: usize> Powers<N> {
    #[inline(always)]
    pub fn new(coordinates: [[f64; N]; 3]) -> Self {
        let mut powers = [[[1.0; N]; MAX_DEGREE + 1]; 3];
        for axis in 0..3 {
            for power in 0..MAX_DEGREE {
                for item in 0..N {
                    powers[axis][power + 1][item] =
                        powers[axis][power][item] * coordinates[axis][item];
                }
            }
        }
        Self(powers)
    }

    #[inline(always)]
    pub fn power(&self, axis: usize, exponent: usize) -> [f64; N] {
        self.0[axis][exponent]
    }

    #[inline(always)]
    pub fn monomial(&self, dimension: usize, coefficient: usize) -> [f64; N] {
        let [x, y, z] = exponents(dimension, coefficient);
        multiply(
            multiply(self.power(0, x), self.power(1, y)),
            self.power(2, z),
        )
    }
}

impl Powers<1> {
    #[inline(always)]
    pub fn of([x, y, z]: Vector) -> Self {
        Self::new([[x], [y], [z]])
    }

    /// A monomial less its mean over the cell.
    #[inline(always)]
    pub fn basis(&self, dimension: usize, coefficient: usize, mean: f64) -> f64 {
        self.monomial(dimension, coefficient)[0] - mean
    }
}
