//! A table as a fit leaves it, in a layout with room for larger ones.

use eider_core::geometry::WeightLabel;
use eider_core::parallel::{Team, View, afresh};
use eider_layout::basis::exponents;
use eider_layout::table::Layout;

use crate::key::Key;
use crate::least_squares::LeastSquares;

/// What lies past the sizes in its labels is not set.
#[derive(Clone, Copy)]
pub struct Draft {
    pub(super) layout: Layout,
    pub(super) reals: View<f64>,
    pub(super) labels: View<u16>,
    /// The pool entry of each stencil entry: the central stencil, then cells that only sectors use.
    pub(crate) picks: View<u16>,
}

impl Draft {
    #[inline(always)]
    pub fn most_picks(layout: Layout) -> usize {
        usize::from(layout.width + u16::from(layout.faces) * layout.sector_width)
    }

    /// The words where its labels and its picks start, after the reals.
    #[inline(always)]
    pub fn starts(layout: Layout) -> [usize; 2] {
        [
            layout.real_count(),
            layout.real_count() + layout.label_count().div_ceil(4),
        ]
    }

    pub fn words(layout: Layout) -> usize {
        Self::starts(layout)[1] + Self::most_picks(layout).div_ceil(4)
    }

    #[inline(always)]
    pub fn new(words: View<f64>, layout: Layout) -> Self {
        let [labels, picks] = Self::starts(layout);
        Self {
            layout,
            reals: words.part(0, labels),
            labels: words.from(labels).take(layout.label_count()),
            picks: words.from(picks).take(Self::most_picks(layout)),
        }
    }

    /// Writes the last fit as the first `size` rows of `length` weights from `first` on.
    #[inline(always)]
    pub(super) fn write_weights(
        &self,
        team: Team,
        solver: &LeastSquares,
        first: usize,
        size: usize,
        length: usize,
        columns: usize,
    ) {
        for member in team.tasks(size) {
            for column in 0..length {
                let weight = if column < columns {
                    solver.weight(member, column)
                } else {
                    0.0
                };
                self.reals.set(first + member * length + column, weight);
            }
        }
    }

    /// Writes what depends on the cell alone.
    #[inline(always)]
    pub(super) fn write_cell(&self, team: Team, key: &Key, means: View<f64>) {
        let layout = self.layout;
        for coefficient in team.tasks(layout.coefficients.into()) {
            self.reals
                .set(layout.mean(coefficient), means.get(coefficient));
            self.reals.set(
                layout.smoothness(coefficient),
                smoothness(layout, means, coefficient),
            );
        }
        for index in team.tasks(key.points.len()) {
            let point = key.points.get(index);
            self.labels.set(layout.point_face(index), point.face as u16);
            for axis in 0..3 {
                if axis < layout.dimension.into() {
                    self.reals
                        .set(layout.coordinate(index, axis), point.position[axis]);
                }
            }
            if layout.sides > 0 {
                self.write_side(key, index);
            }
        }
    }

    /// Writes a point's weight, and the end of its side if it is the last there.
    #[inline(always)]
    fn write_side(&self, key: &Key, index: usize) {
        let (point, end) = (key.points.get(index), index + 1);
        (self.labels).set(self.layout.point_weight(index), point.weight.0);
        let goes_on = end < key.points.len() && {
            let next = key.points.get(end);
            next.side == point.side && next.weight != WeightLabel::NONE
        };
        if point.weight != WeightLabel::NONE && !goes_on {
            (self.labels).set(self.layout.side_end(point.side.into()), end as u16);
        }
    }
}

/// The mean over the cell of the squares of all of a monomial's derivatives, from the cell's
/// moments. This is the diagonal of the smoothness matrix of Jiang and Shu (1996). The rest of
/// it, and the terms in moments above the table's degree, are a few percent, whereas stencils
/// are told apart by factors of ten.
#[inline(always)]
fn smoothness(layout: Layout, means: View<f64>, coefficient: usize) -> f64 {
    const FACTORIALS: [u32; 8] = [1, 1, 2, 6, 24, 120, 720, 5040];
    let dimension = layout.dimension.into();
    let powers = exponents(dimension, coefficient);
    let factorial =
        |[x, y, z]: [usize; 3]| FACTORIALS[x % 8] * FACTORIALS[y % 8] * FACTORIALS[z % 8];
    // The square of the factor that comes down when `powers` are differentiated to `left`.
    let factor_squared = |left: [usize; 3]| f64::from((factorial(powers) / factorial(left)).pow(2));
    let mut total = factor_squared([0; 3]);
    for moment in 0..layout.coefficients.into() {
        let doubled = exponents(dimension, afresh(moment));
        let left = [doubled[0] / 2, doubled[1] / 2, doubled[2] / 2];
        let is_derivative =
            (0..3).all(|axis| doubled[axis].is_multiple_of(2) && left[axis] <= powers[axis]);
        if is_derivative && (0..3).any(|axis| left[axis] != powers[axis]) {
            total += factor_squared(left) * means.get(moment);
        }
    }
    total
}
