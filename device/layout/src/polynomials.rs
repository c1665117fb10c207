//! The coefficients of each cell's central polynomial, which the smooth pass keeps for viscous terms of fourth order.

use eider_core::gas::MAX_VARIABLES;
use eider_core::math::{add_products, add_scaled, scale, subtract};
use eider_core::parallel::{GROUPS, PARTS, View, WARP, afresh, rolled};

use crate::basis::{MAX_DEGREE, Powers, coefficient_count, coefficient_of, exponents};

/// Runs the body for each monomial below a degree, with its number as a constant. A CPU's compiler would
/// keep the loop, and look up every exponent as it runs.
macro_rules! for_each_monomial {
    ($number:ident below $degree:ident in $dimension:ident => $body:block) => {
        for_each_monomial!($number $degree $dimension $body
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33)
    };
    ($number:ident $degree:ident $dimension:ident $body:block $($each:literal)*) => {{
        const { assert!([$($each),*].len() == coefficient_count(3, MAX_DEGREE - 1)) };
        $(if const { $each < coefficient_count($dimension, $degree - 1) } {
            let $number: usize = $each;
            $body
        })*
    }};
}

/// By batch, variable and coefficient, with the cells of a batch side by side.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Polynomials {
    /// Empty if no kernel reads them.
    pub values: View<f64>,
}

impl Polynomials {
    /// The room for one variable of one cell.
    #[inline(always)]
    pub const fn length(dimension: usize, degree: usize) -> usize {
        coefficient_count(dimension, degree).next_multiple_of(PARTS)
    }

    #[inline(always)]
    fn of_variable<const D: usize>(
        self,
        degree: usize,
        batch: usize,
        variable: usize,
    ) -> View<f64> {
        let length = Self::length(D, degree) * GROUPS;
        self.values
            .part((batch * (D + 2) + variable) * length, length)
    }

    /// The `PARTS` coefficients from `PARTS * place` on, with a value for each lane.
    #[inline(always)]
    pub fn line<const D: usize>(
        self,
        degree: usize,
        batch: usize,
        variable: usize,
        place: usize,
    ) -> View<f64> {
        self.of_variable::<D>(degree, batch, variable)
            .part(place * WARP, WARP)
    }

    /// Asks a GPU's cache for one of some equal shares of a batch.
    #[inline(always)]
    pub fn prefetch<const D: usize>(
        self,
        degree: usize,
        batch: usize,
        share: usize,
        shares: usize,
    ) {
        let length = (D + 2) * Self::length(D, degree) * GROUPS;
        (self.values.part(batch * length, length)).prefetch_share(share, shares);
    }

    /// One coefficient of `N` cells, from a batch slot on.
    #[inline(always)]
    fn get<const D: usize, const N: usize>(
        self,
        degree: usize,
        batch_slot: usize,
        variable: usize,
        powers: [usize; 3],
    ) -> [f64; N] {
        self.of_variable::<D>(degree, batch_slot / GROUPS, variable)
            .get_many(coefficient_of(D, powers) * GROUPS + batch_slot % GROUPS)
    }
}

/// The slopes of the polynomials of `N` cells, in their frames, on a face of each.
///
/// Their means over the face are exact. Their changes across it are those of the quadratic terms, which is
/// enough because a flux feels them only in products with other such changes.
pub struct FaceSlopes<const D: usize, const N: usize> {
    centre: [[f64; N]; D],
    means: [[[f64; N]; D]; MAX_VARIABLES],
    polynomials: Polynomials,
    degree: usize,
    batch_slot: usize,
}

impl<const D: usize, const N: usize> FaceSlopes<D, N> {
    /// `point` gives the weights and the positions of each of `points`.
    #[inline(always)]
    pub fn new<const DEGREE: usize>(
        polynomials: Polynomials,
        batch_slot: usize,
        points: usize,
        point: impl Fn(usize) -> ([f64; N], [[f64; N]; 3]),
    ) -> Self {
        let mut moments = [[0.0; N]; coefficient_count(3, MAX_DEGREE - 1)];
        for index in 0..points {
            let (weights, positions) = point(index);
            let powers = Powers::new(positions);
            for_each_monomial!(lower below DEGREE in D => {
                moments[lower] = add_products(moments[lower], weights, powers.monomial(D, lower));
            });
        }
        let mut this = Self {
            centre: core::array::from_fn(|axis| moments[axis]),
            means: [[[0.0; N]; D]; MAX_VARIABLES],
            polynomials,
            degree: DEGREE,
            batch_slot,
        };

        // Unrolled, it would load more than the registers hold. The means move up so that no index varies.
        for variable in 0..rolled(D + 2) {
            // By axis, and by the exponent that comes down.
            let mut sums = [[[0.0; N]; DEGREE]; D];
            for axis in 0..D {
                sums[axis][0] =
                    polynomials.get::<D, N>(DEGREE, batch_slot, variable, exponents(D, axis));
            }
            for_each_monomial!(lower below DEGREE in D => {
                for axis in 0..D {
                    let powers = raised(exponents(D, lower), axis);
                    let sum = &mut sums[axis][powers[axis] - 1];
                    let coefficient = polynomials.get::<D, N>(DEGREE, batch_slot, variable, powers);
                    *sum = add_products(*sum, coefficient, moments[lower]);
                }
            });
            for axis in 0..D {
                let mut mean = sums[axis][0];
                for exponent in 2..DEGREE + 1 {
                    mean = add_scaled(mean, exponent as f64, sums[axis][exponent - 1]);
                }
                for earlier in 0..D + 1 {
                    this.means[earlier][axis] = this.means[earlier + 1][axis];
                }
                this.means[D + 1][axis] = mean;
            }
        }
        this
    }

    /// Each variable's slopes at a point of each cell's face.
    #[inline(always)]
    pub fn at(&self, positions: [[f64; N]; 3]) -> [[[f64; N]; D]; MAX_VARIABLES] {
        // Afresh, or a GPU would keep these terms in registers from point to point.
        let (batch_slot, mut slopes) = (afresh(self.batch_slot), self.means);
        for variable in 0..D + 2 {
            for row in 0..D {
                for column in 0..D {
                    let powers = raised(raised([0; 3], row), column);
                    let offset = subtract(positions[column], self.centre[column]);
                    let coefficient =
                        self.polynomials
                            .get::<D, N>(self.degree, batch_slot, variable, powers);
                    slopes[variable][row] = add_products(
                        slopes[variable][row],
                        coefficient,
                        scale(powers[row] as f64, offset),
                    );
                }
            }
        }
        slopes
    }
}

#[inline(always)]
fn raised([x, y, z]: [usize; 3], axis: usize) -> [usize; 3] {
    [
        x + usize::from(axis == 0),
        y + usize::from(axis == 1),
        z + usize::from(axis == 2),
    ]
}

#[cfg(test)]
mod tests {
    use eider_core::math::Vector;

    use super::*;

    const POINTS: [Vector; 2] = [[0.5, -1.5, 2.0], [0.25, 1.0, -1.0]];

    /// The slopes at the two points, found and exact, of a polynomial whose terms end at a degree.
    fn slopes<const D: usize, const DEGREE: usize>(highest: usize) -> [[[f64; D]; 2]; 2] {
        let mut values = std::vec![0.0; (D + 2) * Polynomials::length(D, DEGREE) * GROUPS];
        let mut exact = [[0.0; D]; 2];
        for index in 0..coefficient_count(D, highest) {
            let (coefficient, powers) = ((index * index % 11) as f64 - 4.5, exponents(D, index));
            values[index * GROUPS] = coefficient;
            for (at, slopes) in POINTS.iter().zip(&mut exact) {
                let monomial: f64 = (0..3)
                    .map(|axis| at[axis].powi(powers[axis] as i32))
                    .product();
                for axis in 0..D {
                    slopes[axis] += coefficient * powers[axis] as f64 * monomial / at[axis];
                }
            }
        }
        // SAFETY: the values outlive the view.
        let values = unsafe { View::new(values.as_mut_ptr(), values.len()) };
        let point = |index: usize| ([0.5], POINTS[index].map(|coordinate| [coordinate]));
        let found = FaceSlopes::<D, 1>::new::<DEGREE>(Polynomials { values }, 0, 2, point);
        let at = |index: usize| found.at(point(index).1)[0].map(|[slope]| slope);
        [[0, 1].map(at), exact]
    }

    fn check<const D: usize, const DEGREE: usize>() {
        let [found, exact] = slopes::<D, DEGREE>(2);
        assert_eq!(found, exact);
        let [found, exact] =
            slopes::<D, DEGREE>(DEGREE).map(|[one, other]| eider_core::math::add(one, other));
        assert_eq!(found, exact);
    }

    #[test]
    fn slopes_are_exact_in_the_mean_and_for_a_quadratic() {
        check::<1, 3>();
        check::<2, 4>();
        check::<3, 3>();
        check::<3, 5>();
    }
}
