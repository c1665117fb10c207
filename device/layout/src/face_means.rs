//! What the smooth pass keeps of each cell's central polynomial for viscous terms of fourth order.
//!
//! That is its means over each face, which are exact, and its quadratic terms. Those give the changes across the face
//! well enough, because a flux feels them only in products with other such changes. All are in the cell's frame.

use eider_core::gas::MAX_VARIABLES;
use eider_core::math::{add_products, fma, max, min, scale};
use eider_core::parallel::{GROUPS, View};
use eider_core::unrolled;

use crate::basis::{coefficient_count, coefficient_of, exponents};
use crate::selection::TROUBLED_VARIANCE;

/// From this variance on, a cell's faces keep the flux of second order, which cannot overshoot.
const ROUGH_VARIANCE: f64 = 4.0 * TROUBLED_VARIANCE;

/// A face has the mean of the value, and then that of the slope along each axis.
pub const fn means_per_face(dimension: usize) -> usize {
    1 + dimension
}

pub const fn quadratic_terms(dimension: usize) -> usize {
    coefficient_count(dimension, 2) - dimension
}

/// The arrays are empty if no kernel reads them. The cells of a batch lie side by side.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FaceMeans {
    /// By batch, face, variable and mean.
    pub means: View<f64>,
    pub faces_per_cell: usize,
    /// By batch, variable and term.
    pub quadratics: View<f64>,
    /// By batch slot: its cell's [`share`], or 0 if its polynomial is linear.
    pub shares: View<f64>,
}

impl FaceMeans {
    /// Those of one of a cell's faces, each at its [`mean_place`].
    #[inline(always)]
    pub fn of_face<const D: usize>(&self, batch_slot: usize, face: usize) -> View<f64> {
        let number = batch_slot / GROUPS * self.faces_per_cell + face;
        (self.means).from(number * mean_place::<D>(D + 2, 0) + batch_slot % GROUPS)
    }

    /// A cell's quadratic terms, each at its [`term_place`].
    #[inline(always)]
    pub fn of_cell<const D: usize>(&self, batch_slot: usize) -> View<f64> {
        (self.quadratics)
            .from(batch_slot / GROUPS * term_place::<D>(D + 2, 0) + batch_slot % GROUPS)
    }
}

#[inline(always)]
pub const fn mean_place<const D: usize>(variable: usize, mean: usize) -> usize {
    (variable * means_per_face(D) + mean) * GROUPS
}

#[inline(always)]
pub const fn term_place<const D: usize>(variable: usize, term: usize) -> usize {
    (variable * quadratic_terms(D) + term) * GROUPS
}

/// How much of the flux of fourth order a cell allows. It is smooth in the state, for Newton's method.
#[inline(always)]
pub fn share(variance: f64) -> f64 {
    let calm = (ROUGH_VARIANCE - variance) * (1.0 / (ROUGH_VARIANCE - TROUBLED_VARIANCE));
    let calm = min(max(calm, 0.0), 1.0);
    calm * calm * fma(-2.0, calm, 3.0)
}

/// The mean of a monomial's slope over `N` faces, from those of the monomials. There is none if it is always zero.
#[inline(always)]
pub fn mean_slope<const N: usize>(
    dimension: usize,
    coefficient: usize,
    axis: usize,
    over_face: impl Fn(usize) -> [f64; N],
) -> Option<[f64; N]> {
    let [x, y, z] = exponents(dimension, coefficient);
    let exponent = [x, y, z][axis];
    if exponent == 0 {
        return None;
    } else if coefficient < dimension {
        return Some([1.0; N]);
    }
    let lower = [
        x - usize::from(axis == 0),
        y - usize::from(axis == 1),
        z - usize::from(axis == 2),
    ];
    let lower = over_face(coefficient_of(dimension, lower));
    Some(scale(exponent as f64, lower))
}

/// How one variable's slopes change over an offset in each of `N` cells, given its quadratic terms there.
#[inline(always)]
pub fn change_of_slopes<const D: usize, const N: usize>(
    terms: &[[f64; N]; quadratic_terms(3)],
    offset: &[[f64; N]; D],
) -> [[f64; N]; D] {
    let mut change = [[0.0; N]; D];
    unrolled!(D, |row| unrolled!(D, |column| {
        // The terms run through the lower triangle, row by row.
        let (high, low) = (row.max(column), row.min(column));
        change[row] = add_products(
            change[row],
            terms[high * (high + 1) / 2 + low],
            scale(if row == column { 2.0 } else { 1.0 }, offset[column]),
        );
    }));
    change
}

/// A number for each variable of `N` cells.
pub type Variables<const N: usize> = [[f64; N]; MAX_VARIABLES];

#[cfg(test)]
mod tests {
    use core::array::from_fn;

    use eider_core::math::Vector;

    use super::*;
    use crate::basis::{MAX_DEGREE, Powers};

    const POINT: Vector = [0.5, -1.5, 2.0];

    fn monomial(dimension: usize, coefficient: usize) -> f64 {
        Powers::of(POINT).monomial(dimension, coefficient)[0]
    }

    fn slope(dimension: usize, coefficient: usize, axis: usize) -> f64 {
        exponents(dimension, coefficient)[axis] as f64 * monomial(dimension, coefficient)
            / POINT[axis]
    }

    #[test]
    fn a_face_of_one_point_has_the_slopes_there() {
        for dimension in 1..=3 {
            for coefficient in 0..coefficient_count(dimension, MAX_DEGREE) {
                for axis in 0..dimension {
                    let found = mean_slope(dimension, coefficient, axis, |other| {
                        [monomial(dimension, other)]
                    });
                    assert_eq!(
                        found.unwrap_or([0.0]),
                        [slope(dimension, coefficient, axis)]
                    );
                }
            }
        }
    }

    fn check_change<const D: usize>() {
        let terms = from_fn(|term| [(term * term % 11) as f64 - 4.5]);
        let found = change_of_slopes::<D, 1>(&terms, &from_fn(|axis| [POINT[axis]]));
        for axis in 0..D {
            let exact =
                (0..quadratic_terms(D)).map(|term| terms[term][0] * slope(D, D + term, axis));
            assert_eq!(found[axis], [exact.sum::<f64>()]);
        }
    }

    #[test]
    fn the_slopes_of_a_quadratic_change_exactly() {
        check_change::<1>();
        check_change::<2>();
        check_change::<3>();
    }
}
