//! The weighted least-squares fit of a polynomial to the means over a stencil.

use super::key::{Header, Key};
use super::moments::Moments;
use super::{MAX_POINTS, MAX_POOL};
use crate::math::{add_scaled, dot, max, scale, sqrt};
use crate::parallel::{Team, VECTOR_WIDTH, View};
use crate::teno::basis::{MAX_COEFFICIENTS, Powers};

type Block = [f64; VECTOR_WIDTH];

/// A column that keeps less than this share of its length depends on those before it.
const RANK_TOLERANCE: f64 = 1e-6;
/// The most that a fit may amplify its data at a face point.
const MAX_LEBESGUE: f64 = 10.0;

const COLUMNS: usize = MAX_COEFFICIENTS.next_multiple_of(VECTOR_WIDTH);
const MEMBERS: usize = MAX_POOL + VECTOR_WIDTH;

pub(super) struct LeastSquares {
    pub moments: Moments,
    /// The basis at each face point.
    basis: View<f64>,
    /// By rows, and overwritten as it is factored.
    matrix: View<f64>,
    triangle: View<f64>,
    column_squares: View<f64>,
    products: View<f64>,
    factors: View<f64>,
    /// The weight of each member's difference in each coefficient.
    weights: View<f64>,
    lebesgue: View<f64>,
}

impl LeastSquares {
    pub const SCRATCH_WORDS: usize =
        Moments::SCRATCH_WORDS + COLUMNS * (MAX_POINTS + 2 * MEMBERS + COLUMNS + 3) + MAX_POINTS;

    pub fn new(scratch: &mut View<f64>) -> Self {
        Self {
            moments: Moments::new(scratch),
            basis: scratch.take(MAX_POINTS * COLUMNS),
            matrix: scratch.take(MEMBERS * COLUMNS),
            triangle: scratch.take(COLUMNS * COLUMNS),
            column_squares: scratch.take(COLUMNS),
            products: scratch.take(COLUMNS),
            factors: scratch.take(COLUMNS),
            weights: scratch.take(COLUMNS * MEMBERS),
            lebesgue: scratch.take(MAX_POINTS),
        }
    }

    /// Gets ready for any number of fits on one key, of up to `columns` coefficients.
    #[inline(always)]
    pub fn prepare(&self, team: Team, key: &Key, columns: usize) {
        self.moments.integrate(team, key);
        let header = key.header.get(0);
        for point in team.tasks(header.points as usize) {
            let powers = Powers::of(key.points.get(point).position);
            for column in 0..columns {
                let value = powers.basis(
                    header.dimension as usize,
                    column,
                    self.moments.get(column, 0),
                );
                self.basis.set(point * COLUMNS + column, value);
            }
        }
        team.barrier();
    }

    /// A result of the last [`Self::solve`].
    #[inline(always)]
    pub fn weight(&self, member: usize, coefficient: usize) -> f64 {
        self.weights.get(coefficient * MEMBERS + member)
    }

    /// Fits `columns` coefficients to these entries of the pool. Says whether the fit has full
    /// rank and a small enough Lebesgue constant.
    #[inline(always)]
    pub fn solve(&self, team: Team, key: &Key, members: View<u16>, columns: usize) -> bool {
        let header = key.header.get(0);
        let rows = members.len();
        for row in team.tasks(rows) {
            let entry = members.get(row).into();
            let weight = self.row_weight(header, entry);
            for column in 0..columns.next_multiple_of(VECTOR_WIDTH) {
                let value = if column < columns {
                    weight * self.design(entry, column)
                } else {
                    0.0
                };
                self.matrix.set(row * COLUMNS + column, value);
            }
        }
        team.barrier();
        let is_sound = rows >= columns && self.factor(team, rows, columns) && {
            self.invert(team, header, members, columns);
            self.is_tame(team, header.points as usize, rows, columns)
        };
        team.barrier();
        is_sound
    }

    /// Near cells count for more.
    #[inline(always)]
    fn row_weight(&self, header: Header, entry: usize) -> f64 {
        let offset = self.moments.offset(header.dimension as usize, entry);
        1.0 / max(dot(offset, offset), header.nearest_squared)
    }

    #[inline(always)]
    fn design(&self, entry: usize, column: usize) -> f64 {
        self.moments.get(column, entry) - self.moments.get(column, 0)
    }

    /// Householder QR, of which only R is kept.
    #[inline(always)]
    fn factor(&self, team: Team, rows: usize, columns: usize) -> bool {
        let blocks = columns.div_ceil(VECTOR_WIDTH);
        let block_at = |row: usize, block: usize| row * COLUMNS + block * VECTOR_WIDTH;
        for block in team.tasks(blocks) {
            let mut squares = [0.0; VECTOR_WIDTH];
            for row in 0..rows {
                let values: Block = self.matrix.get_many(block_at(row, block));
                for item in 0..VECTOR_WIDTH {
                    squares[item] += values[item] * values[item];
                }
            }
            self.column_squares.set_many(block * VECTOR_WIDTH, squares);
        }
        for pivot in 0..columns {
            let in_pivot = |row: usize| self.matrix.get(row * COLUMNS + pivot);
            for task in team.tasks(blocks - pivot / VECTOR_WIDTH) {
                let (block, mut products) = (pivot / VECTOR_WIDTH + task, [0.0; VECTOR_WIDTH]);
                for row in pivot..rows {
                    products = add_scaled(
                        products,
                        in_pivot(row),
                        self.matrix.get_many(block_at(row, block)),
                    );
                }
                self.products.set_many(block * VECTOR_WIDTH, products);
            }
            team.barrier();
            let (square, head) = (self.products.get(pivot), in_pivot(pivot));
            let is_independent =
                square > RANK_TOLERANCE * RANK_TOLERANCE * self.column_squares.get(pivot);
            if !is_independent {
                return false;
            }
            let diagonal = if head > 0.0 {
                -sqrt(square)
            } else {
                sqrt(square)
            };
            let per_length = 1.0 / (square - diagonal * head);
            for column in team.tasks(blocks * VECTOR_WIDTH) {
                let top = self.matrix.get(pivot * COLUMNS + column);
                let factor = if column > pivot {
                    (diagonal * top - self.products.get(column)) * per_length
                } else {
                    0.0
                };
                self.factors.set(column, factor);
                self.triangle.set(
                    pivot * COLUMNS + column,
                    if column > pivot {
                        top + factor * (head - diagonal)
                    } else {
                        diagonal
                    },
                );
            }
            team.barrier();
            for task in team.tasks(rows - pivot - 1) {
                let (row, multiple) = (pivot + 1 + task, in_pivot(pivot + 1 + task));
                for block in (pivot + 1) / VECTOR_WIDTH..blocks {
                    let values: Block = self.matrix.get_many(block_at(row, block));
                    let factors = self.factors.get_many(block * VECTOR_WIDTH);
                    self.matrix
                        .set_many(block_at(row, block), add_scaled(values, multiple, factors));
                }
            }
            team.barrier();
        }
        true
    }

    /// The pseudo-inverse, as two triangular solves for each member.
    #[inline(always)]
    fn invert(&self, team: Team, header: Header, members: View<u16>, columns: usize) {
        for block in team.tasks(members.len().div_ceil(VECTOR_WIDTH)) {
            let values = self.weights.from(block * VECTOR_WIDTH);
            for item in 0..VECTOR_WIDTH {
                let member = block * VECTOR_WIDTH + item;
                let entry = members.get(member.min(members.len() - 1)).into();
                let weight = if member < members.len() {
                    self.row_weight(header, entry)
                } else {
                    0.0
                };
                for column in 0..columns {
                    values.set(
                        column * MEMBERS + item,
                        weight * weight * self.design(entry, column),
                    );
                }
            }
            let get = |column: usize| values.get_many::<VECTOR_WIDTH>(column * MEMBERS);
            let triangle = |row: usize, column: usize| self.triangle.get(row * COLUMNS + column);
            for pivot in 0..columns {
                let solved = scale(1.0 / triangle(pivot, pivot), get(pivot));
                values.set_many(pivot * MEMBERS, solved);
                for later in pivot + 1..columns {
                    values.set_many(
                        later * MEMBERS,
                        add_scaled(get(later), -triangle(pivot, later), solved),
                    );
                }
            }
            for pivot in (0..columns).rev() {
                let solved = scale(1.0 / triangle(pivot, pivot), get(pivot));
                values.set_many(pivot * MEMBERS, solved);
                for earlier in 0..pivot {
                    values.set_many(
                        earlier * MEMBERS,
                        add_scaled(get(earlier), -triangle(earlier, pivot), solved),
                    );
                }
            }
        }
        team.barrier();
    }

    #[inline(always)]
    fn is_tame(&self, team: Team, points: usize, rows: usize, columns: usize) -> bool {
        for point in team.tasks(points) {
            let (mut own_weight, mut total) = (1.0, 0.0);
            for block in 0..rows.div_ceil(VECTOR_WIDTH) {
                let mut weights = [0.0; VECTOR_WIDTH];
                for column in 0..columns {
                    let row = self
                        .weights
                        .get_many(column * MEMBERS + block * VECTOR_WIDTH);
                    weights = add_scaled(weights, self.basis.get(point * COLUMNS + column), row);
                }
                for weight in weights {
                    own_weight -= weight;
                    total += weight.abs();
                }
            }
            self.lebesgue.set(point, total + f64::abs(own_weight));
        }
        team.barrier();
        (0..points).all(|point| self.lebesgue.get(point) <= MAX_LEBESGUE)
    }
}
