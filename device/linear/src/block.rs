//! Small dense matrices, by columns.

use core::array::from_fn;

use eider_core::math::{add_scaled, scale};
use eider_core::parallel::View;

#[derive(Clone, Copy)]
pub struct Block<const N: usize>([[f64; N]; N]);

impl<const N: usize> Block<N> {
    pub const ZERO: Self = Self([[0.0; N]; N]);

    #[inline(always)]
    pub fn read(numbers: View<f64>) -> Self {
        let mut block = Self::ZERO;
        for column in 0..N {
            block.0[column] = numbers.get_many(column * N);
        }
        block
    }

    #[inline(always)]
    pub fn write(&self, numbers: View<f64>) {
        for column in 0..N {
            numbers.set_many(column * N, self.0[column]);
        }
    }

    #[inline(always)]
    pub fn times(&self, vector: [f64; N]) -> [f64; N] {
        let mut sum = scale(vector[0], self.0[0]);
        for column in 1..N {
            sum = add_scaled(sum, vector[column], self.0[column]);
        }
        sum
    }

    #[inline(always)]
    pub fn product(&self, other: &Self) -> Self {
        let mut result = Self::ZERO;
        for column in 0..N {
            result.0[column] = self.times(other.0[column]);
        }
        result
    }

    #[inline(always)]
    pub fn minus(mut self, other: &Self) -> Self {
        for column in 0..N {
            self.0[column] = add_scaled(self.0[column], -1.0, other.0[column]);
        }
        self
    }

    /// By Gauss-Jordan elimination among the columns. Swaps are selections, so that every index is constant.
    #[inline(always)]
    pub fn inverse(self) -> Self {
        let mut own = self.0;
        let mut result: [[f64; N]; N] = from_fn(|column| from_fn(|row| f64::from(row == column)));
        for pivot in 0..N {
            for other in 0..N {
                if other > pivot && own[other][pivot].abs() > own[pivot][pivot].abs() {
                    (own[pivot], own[other]) = (own[other], own[pivot]);
                    (result[pivot], result[other]) = (result[other], result[pivot]);
                }
            }
            let factor = 1.0 / own[pivot][pivot];
            (own[pivot], result[pivot]) = (scale(factor, own[pivot]), scale(factor, result[pivot]));
            for other in 0..N {
                if other != pivot {
                    let share = -own[other][pivot];
                    own[other] = add_scaled(own[other], share, own[pivot]);
                    result[other] = add_scaled(result[other], share, result[pivot]);
                }
            }
        }
        Self(result)
    }
}
