//! The products of a batch with interleaved tables on a CPU, whose registers hold the sums of one
//! coefficient or one point.
//!
//! It reads the tables of [`super::chunks`], and adds in the same order.

use eider_core::gas::MAX_VARIABLES;
use eider_core::math::{add_products, subtract};
use eider_core::parallel::{GROUPS, Lane, PARTS, Warp};
use eider_layout::basis::{Powers, coefficient_count};
use eider_layout::reals::{CENTRAL_STENCIL, Precision, RUN_WORDS, Real, run_place, unpack_run};
use eider_layout::table::{Batch, Tables};

use super::averages::Averages;
use super::interleaved::{Faces, Interleaved, write_shares};
use super::staging::{Coefficients, Staging};
use super::stencil::{Jumps, Stencils};
use super::{Product, Tile, ZERO_TILE};

/// Steps of the fit that are taken together. Their weights and those of the next fill a first-level cache.
const STEPS: usize = 4;

/// A value for each cell of the batch.
type Row = [f64; GROUPS];

pub(super) struct Rows<R, const D: usize, const ORDER: usize, const TILES: usize> {
    tables: Interleaved<R>,
    coefficients: Coefficients<TILES>,
}

impl<R: Real, const D: usize, const ORDER: usize, const TILES: usize> Rows<R, D, ORDER, TILES> {
    const COEFFICIENTS: usize = coefficient_count(D, ORDER - 1);

    #[inline(always)]
    fn row(&self, place: usize) -> Row {
        let (stored, mut row) = (
            self.tables.reals.get_many::<GROUPS>(place * GROUPS),
            [0.0; GROUPS],
        );
        for group in 0..GROUPS {
            row[group] = stored[group].into();
        }
        row
    }

    #[inline(always)]
    fn real(&self, index: usize) -> Row {
        self.row(R::PRECISION.place(self.tables.layout, index))
    }

    /// Those of a step's entries in one coefficient.
    #[inline(always)]
    fn weights(&self, step: usize, coefficient: usize, units: Row) -> [Row; PARTS] {
        let (layout, mut weights) = (self.tables.layout, [[0.0; GROUPS]; PARTS]);
        if R::PRECISION == Precision::Double {
            for entry in 0..PARTS {
                weights[entry] = self.row(layout.central(PARTS * step + entry, coefficient));
            }
            return weights;
        }
        let mut words = [[0; GROUPS]; RUN_WORDS];
        for word in 0..RUN_WORDS {
            let place = run_place(layout, step, word, coefficient);
            words[word] = self.tables.reals.cast().get_many(place * GROUPS);
        }
        for group in 0..GROUPS {
            let run = [words[0][group], words[1][group], words[2][group]];
            let run = unpack_run(run, units[group]);
            for entry in 0..PARTS {
                weights[entry][group] = run[entry];
            }
        }
        weights
    }

    /// Asks for one coefficient's share of the weights of some steps, in their order in memory. Past
    /// the last come the means and the points.
    #[inline(always)]
    fn prefetch(&self, first_step: usize, coefficient: usize) {
        const LINE_BYTES: usize = 64;
        let per_step = match R::PRECISION {
            Precision::Single => RUN_WORDS * GROUPS,
            Precision::Double => PARTS * GROUPS,
        };
        let start = (first_step * Self::COEFFICIENTS + coefficient * STEPS) * per_step;
        for offset in (0..STEPS * per_step).step_by(LINE_BYTES / size_of::<R>()) {
            self.tables.reals.prefetch_anywhere(start + offset);
        }
    }
}

impl<R: Real, const D: usize, const ORDER: usize, const TILES: usize> Product<D>
    for Rows<R, D, ORDER, TILES>
{
    #[inline(always)]
    fn new(_: Warp, tables: &Tables, _: usize, batch: &Batch) -> Self {
        let rows = Self {
            tables: Interleaved::new(tables, batch),
            coefficients: Coefficients::ZERO,
        };
        (0..Self::COEFFICIENTS).for_each(|coefficient| rows.prefetch(0, coefficient));
        rows
    }

    #[inline(always)]
    fn fit(&mut self, stencils: &Stencils) -> Jumps {
        let (mut staging, mut jumps) = (Staging::<STEPS>::EMPTY, Jumps::NONE);
        let units = self.row(CENTRAL_STENCIL);
        for first in (0..stencils.steps).step_by(STEPS) {
            let differences = staging.fill::<D, false>(stencils, first, &mut jumps);
            let (steps, _) = differences.as_chunks::<PARTS>();
            for coefficient in 0..Self::COEFFICIENTS {
                self.prefetch(first + STEPS, coefficient);
                let mut sums = [[0.0; GROUPS]; MAX_VARIABLES];
                for variable in 0..D + 2 {
                    sums[variable] = self.coefficients.each()[coefficient][variable].0;
                }
                for (step, entries) in (first..).zip(steps) {
                    let weights = self.weights(step, coefficient, units);
                    for entry in 0..PARTS {
                        for variable in 0..D + 2 {
                            let differences = entries[entry][variable].0;
                            sums[variable] =
                                add_products(sums[variable], differences, weights[entry]);
                        }
                    }
                }
                for variable in 0..D + 2 {
                    self.coefficients.blocks_mut().as_flattened_mut()[coefficient][variable].0 =
                        sums[variable];
                }
            }
        }
        jumps
    }

    #[inline(always)]
    fn average(&self, averages: &Averages<D>) {
        write_shares(averages);
        averages.write_quadratics(|place, variable| self.coefficients.by_lane(place, variable));
        for face in 0..averages.layout.sides.into() {
            let faces = Faces::<R, D, GROUPS> {
                averages,
                tables: self.tables,
                lanes: core::array::from_fn(|group| (Lane::new(group, 0), face)),
            };
            faces.write::<ORDER>(
                #[inline(always)]
                |coefficient, variable| self.coefficients.each()[coefficient][variable].0,
            );
        }
    }

    #[inline(always)]
    fn evaluate(&self, tile: usize) -> Tile {
        let mut values = ZERO_TILE;
        for item in 0..GROUPS {
            let point = GROUPS * tile + item;
            let point = if point < self.tables.layout.points.into() {
                point
            } else {
                0
            };
            let mut coordinates = [[0.0; GROUPS]; 3];
            for axis in 0..D {
                coordinates[axis] = self.real(self.tables.layout.coordinate(point, axis));
            }
            let (powers, mut sums) = (Powers::new(coordinates), [[0.0; GROUPS]; MAX_VARIABLES]);
            for coefficient in 0..Self::COEFFICIENTS {
                let mean = self.real(self.tables.layout.mean(coefficient));
                let basis = subtract(powers.monomial(D, coefficient), mean);
                for variable in 0..D + 2 {
                    let value = self.coefficients.each()[coefficient][variable].0;
                    sums[variable] = add_products(sums[variable], value, basis);
                }
            }
            for variable in 0..D + 2 {
                for group in 0..GROUPS {
                    values[variable][item % 2][Lane::new(group, item / 2)] = sums[variable][group];
                }
            }
        }
        values
    }
}
