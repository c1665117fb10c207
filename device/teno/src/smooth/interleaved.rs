//! A batch's tables where each cell has its own, and the means over its faces.
//!
//! Such tables do not hold the means of the basis. Each face works them out from its points, to the bits of a shared table's.

use core::ops::Range;

use eider_core::gas::MAX_VARIABLES;
use eider_core::geometry::WeightLabel;
use eider_core::math::add_products;
use eider_core::parallel::{GROUPS, Lane, VECTOR_WIDTH, View, afresh, rolled};
use eider_core::unrolled;
use eider_layout::basis::{MAX_COEFFICIENTS, Powers, coefficient_count};
use eider_layout::face_means::{mean_place, mean_slope, means_per_face};
use eider_layout::reals::{Precision, Real};
use eider_layout::table::{Batch, Layout, Tables};

use super::averages::Averages;

#[derive(Clone, Copy)]
pub(super) struct Interleaved<R> {
    pub layout: Layout,
    pub reals: View<R>,
}

impl<R: Real> Interleaved<R> {
    #[inline(always)]
    pub fn new(tables: &Tables, batch: &Batch) -> Self {
        debug_assert_eq!(batch.stride as usize, GROUPS);
        Self {
            layout: batch.layout,
            reals: tables.reals.stored_as::<R>().from(batch.reals),
        }
    }

    #[inline(always)]
    pub fn real(&self, index: usize, lane: Lane) -> f64 {
        let place = R::PRECISION.place(self.layout, index);
        self.reals.get(place * GROUPS + lane.group()).into()
    }
}

#[inline(always)]
fn label<const D: usize>(averages: &Averages<D>, index: usize, lane: Lane) -> u16 {
    averages.labels.get(index * GROUPS + lane.group())
}

#[inline(always)]
pub(super) fn write_shares<const D: usize>(averages: &Averages<D>) {
    averages.write_shares(|lane| label(averages, averages.layout.side_end(0), lane) > 0);
}

/// One face for each of `N` lanes.
pub(super) struct Faces<'a, R, const D: usize, const N: usize> {
    pub averages: &'a Averages<'a, D>,
    pub tables: Interleaved<R>,
    pub lanes: [(Lane, usize); N],
}

type Moments<const N: usize> = [[f64; N]; MAX_COEFFICIENTS];

impl<R: Real, const D: usize, const N: usize> Faces<'_, R, D, N> {
    /// Whether a GPU has the registers to wait once for several points, and to load each coefficient once.
    #[inline(always)]
    const fn has_room(order: usize) -> bool {
        VECTOR_WIDTH == 1 && (D < 3 || order < 6 && matches!(R::PRECISION, Precision::Single))
    }

    /// `coefficients` gives one of a variable's, in each lane's cell.
    #[inline(always)]
    pub fn write<const ORDER: usize>(&self, coefficients: impl Fn(usize, usize) -> [f64; N]) {
        let moments = self.moments::<ORDER>();
        if const { Self::has_room(ORDER) } {
            return self.write_means::<ORDER>(0..means_per_face(D), &moments, &coefficients);
        }
        if const { VECTOR_WIDTH > 1 } {
            for mean in 0..means_per_face(D) {
                self.write_means::<ORDER>(mean..mean + 1, &moments, &coefficients);
            }
            return;
        }
        self.write_means::<ORDER>(0..1, &moments, &coefficients);
        // As turns of a loop, they cannot have their loads made all at once.
        for turn in 0..rolled(D) {
            unrolled!(D, |axis| if axis == afresh(turn) {
                self.write_means::<ORDER>(1 + axis..2 + axis, &moments, &coefficients);
            });
        }
    }

    /// Each monomial's mean.
    #[inline(always)]
    fn moments<const ORDER: usize>(&self) -> Moments<N> {
        let (averages, layout) = (self.averages, self.averages.layout);
        let (mut firsts, mut counts, mut most) = ([0; N], [0; N], 0);
        for (item, (lane, face)) in self.lanes.into_iter().enumerate() {
            let points = layout.points_of_side(face, |index| label(averages, index, lane));
            (firsts[item], counts[item]) = (points.start, points.len());
            most = most.max(points.len());
        }
        let mut moments = [[0.0; N]; MAX_COEFFICIENTS];
        const MOST_AT_ONCE: usize = 4;
        let at_once = if Self::has_room(ORDER) {
            MOST_AT_ONCE
        } else {
            1
        };
        for turn in 0..rolled(most.div_ceil(at_once)) {
            let mut points = [([0.0; N], [[0.0; N]; 3]); MOST_AT_ONCE];
            for (index, (weights, coordinates)) in
                (at_once * afresh(turn)..).zip(&mut points[..at_once])
            {
                for (item, (lane, _)) in self.lanes.into_iter().enumerate() {
                    let is_point = index < counts[item];
                    let point = if is_point { firsts[item] + index } else { 0 };
                    let weight = label(averages, layout.point_weight(point), lane);
                    weights[item] = WeightLabel(if is_point {
                        weight
                    } else {
                        WeightLabel::NONE.0
                    })
                    .weight();
                    for axis in 0..D {
                        coordinates[axis][item] =
                            self.tables.real(layout.coordinate(point, axis), lane);
                    }
                }
            }
            unrolled!(
                if Self::has_room(ORDER) {
                    MOST_AT_ONCE
                } else {
                    1
                },
                |index| {
                    let (weights, powers) = (points[index].0, Powers::new(points[index].1));
                    for monomial in 0..coefficient_count(D, ORDER - 1) {
                        moments[monomial] =
                            add_products(moments[monomial], weights, powers.monomial(D, monomial));
                    }
                }
            );
        }
        moments
    }

    #[inline(always)]
    fn write_means<const ORDER: usize>(
        &self,
        means: Range<usize>,
        moments: &Moments<N>,
        coefficients: &impl Fn(usize, usize) -> [f64; N],
    ) {
        let (averages, mut sums) = (
            self.averages,
            [[[0.0; N]; MAX_VARIABLES]; means_per_face(3)],
        );
        // In one loop, they would be too many for a GPU's compiler to unroll.
        unrolled!(if VECTOR_WIDTH == 1 { ORDER - 1 } else { 1 }, |degree| {
            let highest = if VECTOR_WIDTH == 1 {
                degree + 1
            } else {
                ORDER - 1
            };
            for coefficient in coefficient_count(D, degree)..coefficient_count(D, highest) {
                for mean in means.clone() {
                    if let Some(basis) = self.basis(moments, coefficient, mean) {
                        for variable in 0..D + 2 {
                            let sum = &mut sums[mean][variable];
                            *sum = add_products(*sum, coefficients(coefficient, variable), basis);
                        }
                    }
                }
            }
        });
        for (item, (lane, face)) in self.lanes.into_iter().enumerate() {
            let kept = (averages.kept).of_face::<D>(averages.batch_slot + lane.group(), face);
            for mean in means.clone() {
                for variable in 0..D + 2 {
                    let sum = sums[mean][variable][item] + averages.constant(mean, variable, lane);
                    kept.set(mean_place::<D>(variable, mean), sum);
                }
            }
        }
    }

    /// One of the means of a function of the basis, unless it is always zero.
    #[inline(always)]
    fn basis(&self, moments: &Moments<N>, coefficient: usize, mean: usize) -> Option<[f64; N]> {
        if let Some(axis) = mean.checked_sub(1) {
            return mean_slope(D, coefficient, axis, |monomial| moments[monomial]);
        }
        let (mut basis, over_cell) = (moments[coefficient], self.averages.layout.mean(coefficient));
        for item in 0..N {
            basis[item] -= self.tables.real(over_cell, self.lanes[item].0);
        }
        Some(basis)
    }
}
