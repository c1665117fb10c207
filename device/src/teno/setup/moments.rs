//! The mean of each monomial over each cell of a pool.

use super::MAX_POOL;
use super::key::{Key, components};
use crate::geometry::CellGeometry;
use crate::math::{Vector, fma, multiply};
use crate::parallel::{Team, VECTOR_WIDTH, View};
use crate::teno::basis::{MAX_COEFFICIENTS, MAX_DEGREE, Powers, coefficient_count, exponents};

type Block = [f64; VECTOR_WIDTH];

/// A little more than a power of two, so that rows do not all fall in one set of a cache.
const STRIDE: usize = MAX_POOL + VECTOR_WIDTH;

#[derive(Clone, Copy)]
pub(super) struct Moments(View<f64>);

impl Moments {
    pub const SCRATCH_WORDS: usize = MAX_COEFFICIENTS * STRIDE;

    pub fn new(scratch: &mut View<f64>) -> Self {
        Self(scratch.take(Self::SCRATCH_WORDS))
    }

    #[inline(always)]
    pub fn get(self, coefficient: usize, entry: usize) -> f64 {
        self.0.get(coefficient * STRIDE + entry)
    }

    /// An entry's centroid, relative to that of the pool's own cell.
    #[inline(always)]
    pub fn offset(self, dimension: usize, entry: usize) -> Vector {
        let mut offset = [0.0; 3];
        for axis in 0..dimension {
            offset[axis] = self.get(axis, entry) - self.get(axis, 0);
        }
        offset
    }

    #[inline(always)]
    pub fn integrate(self, team: Team, key: &Key) {
        let header = key.header.get(0);
        let (degree, entries) = (header.highest_degree(), header.entries as usize);
        for block in team.tasks(entries.div_ceil(VECTOR_WIDTH)) {
            let first = block * VECTOR_WIDTH;
            match header.dimension {
                1 => self.integrate_block::<1>(key, degree, first, entries - 1),
                2 => self.integrate_block::<2>(key, degree, first, entries - 1),
                _ => self.integrate_block::<3>(key, degree, first, entries - 1),
            }
        }
        team.barrier();
    }

    #[inline(always)]
    fn integrate_block<const D: usize>(self, key: &Key, degree: usize, first: usize, last: usize) {
        const ZERO: Block = [0.0; VECTOR_WIDTH];
        let mut cubes = [[ZERO; 3]; 8];
        for vertex in 0..8 {
            for axis in 0..components(D) {
                for item in 0..VECTOR_WIDTH {
                    cubes[vertex][axis][item] =
                        key.coordinate(D, (first + item).min(last), vertex % (1 << D), axis);
                }
            }
        }
        let (count, per_direction) = (
            coefficient_count(D, degree),
            CellGeometry::points_for_degree(degree),
        );
        let mut sums = [[[ZERO; MAX_DEGREE + 1]; MAX_DEGREE + 1]; MAX_DEGREE + 1];
        for index in 0..per_direction.pow(D as u32) {
            let (at, weight) = CellGeometry::reference_point(D, per_direction, index);
            let (mut shares, mut offsets) = (ZERO, [ZERO; 3]);
            for item in 0..VECTOR_WIDTH {
                let mut cube = [[0.0; 3]; 8];
                for vertex in 0..8 {
                    for axis in 0..components(D) {
                        cube[vertex][axis] = cubes[vertex][axis][item];
                    }
                }
                let point = CellGeometry::from_cube(D, cube).map(at, weight);
                // A flipped cube has a negative volume, whose sign cancels in the mean.
                shares[item] = point.volume * if D == 2 { point.offset[2] } else { 1.0 };
                for axis in 0..D {
                    offsets[axis][item] = point.offset[axis];
                }
            }
            let powers = Powers::new(offsets);
            for z in 0..if D > 2 { degree + 1 } else { 1 } {
                for y in 0..if D > 1 { degree + 1 - z } else { 1 } {
                    let factors =
                        multiply(multiply(powers.power(1, y), powers.power(2, z)), shares);
                    for x in 0..degree + 1 - y - z {
                        let (values, sum) = (powers.power(0, x), &mut sums[z][y][x]);
                        for item in 0..VECTOR_WIDTH {
                            sum[item] = fma(values[item], factors[item], sum[item]);
                        }
                    }
                }
            }
        }
        for coefficient in 0..count {
            let [x, y, z] = exponents(D, coefficient);
            let (mut means, volumes) = (sums[z][y][x], sums[0][0][0]);
            for item in 0..VECTOR_WIDTH {
                means[item] /= volumes[item];
            }
            self.0.set_many(coefficient * STRIDE + first, means);
        }
    }
}
