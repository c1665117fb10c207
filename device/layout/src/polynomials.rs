//! The coefficients of each cell's central polynomial, which the smooth pass keeps for viscous terms of fourth order.

use eider_core::gas::MAX_VARIABLES;
use eider_core::math::{Vector, add_products, fma, scale};
use eider_core::parallel::{GROUPS, PARTS, View, WARP, afresh, rolled};

use crate::basis::{MAX_DEGREE, Powers, coefficient_count, coefficient_of, exponents};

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
        const LINE: usize = 16;
        let (length, mut place) = ((D + 2) * Self::length(D, degree) * GROUPS, share * LINE);
        while place < length {
            self.values.prefetch(batch * length + place);
            place += shares * LINE;
        }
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
            for lower in 0..coefficient_count(D, DEGREE - 1) {
                moments[lower] = add_products(moments[lower], weights, powers.monomial(D, lower));
            }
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
            for axis in 0..D {
                let mut mean =
                    polynomials.get::<D, N>(DEGREE, batch_slot, variable, exponents(D, axis));
                for lower in 0..coefficient_count(D, DEGREE - 1) {
                    let powers = raised(exponents(D, lower), axis);
                    let coefficient = polynomials.get::<D, N>(DEGREE, batch_slot, variable, powers);
                    mean = add_products(
                        mean,
                        scale(powers[axis] as f64, coefficient),
                        moments[lower],
                    );
                }
                for earlier in 0..D + 1 {
                    this.means[earlier][axis] = this.means[earlier + 1][axis];
                }
                this.means[D + 1][axis] = mean;
            }
        }
        this
    }

    /// Each variable's slopes at a point of one cell's face.
    #[inline(always)]
    pub fn at(&self, cell: usize, position: Vector) -> [[f64; D]; MAX_VARIABLES] {
        // Afresh, or a GPU would keep these terms in registers from point to point.
        let (batch_slot, mut slopes) = (afresh(self.batch_slot + cell), [[0.0; D]; MAX_VARIABLES]);
        for variable in 0..D + 2 {
            for row in 0..D {
                let mut slope = self.means[variable][row][cell];
                for column in 0..D {
                    let powers = raised(raised([0; 3], row), column);
                    let offset = position[column] - self.centre[column][cell];
                    let [coefficient] =
                        self.polynomials
                            .get::<D, 1>(self.degree, batch_slot, variable, powers);
                    slope = fma(
                        coefficient,
                        if row == column { 2.0 * offset } else { offset },
                        slope,
                    );
                }
                slopes[variable][row] = slope;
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
        [POINTS.map(|at| found.at(0, at)[0]), exact]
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
