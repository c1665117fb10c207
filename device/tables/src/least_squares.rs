//! The weighted least-squares fit of a polynomial to the means over a stencil.

use eider_core::math::{add_scaled, dot, max, scale, sqrt};
use eider_core::parallel::{Team, VECTOR_WIDTH, View, afresh};
use eider_layout::basis::{Powers, coefficient_count};

use crate::RUN;
use crate::key::{Entry, Key};
use crate::moments::Moments;
use crate::room::FitRoom;

type Block = [f64; VECTOR_WIDTH];
type Run = [f64; RUN];

/// A column that keeps less of its length than this depends on those before it.
const RANK_TOLERANCE: f64 = 1e-6;

/// The most that a fit may amplify its data at a face point.
const MAX_LEBESGUE: f64 = 10.0;

/// A cell that is closer than this, in cells' widths, counts for no more.
const NEAREST_SQUARED_IN_RING: f64 = 0.01;

pub(super) struct LeastSquares {
    pub moments: Moments,
    dimension: usize,
    nearest_squared: f64,
    ring_divisors: [u8; 2],
    /// The pool's entries, if they are weighted by their rings.
    rings: Option<View<Entry>>,
    degree: u32,
    is_compact: bool,
    points: usize,
    /// The length of the matrix's rows but for a gap, and that of the triangle's.
    width: usize,
    columns: usize,
    /// Between the weights of one member.
    weight_stride: usize,
    /// The moments of the pool's own cell.
    pub means: View<f64>,
    /// By coefficient: its monomial at each face point.
    basis: View<f64>,
    /// By rows. Once it is factored, the weights take its place.
    matrix: View<f64>,
    triangle: View<f64>,
    column_squares: View<f64>,
    products: View<f64>,
    factors: View<f64>,
    /// Not zero once some point has too large a Lebesgue constant.
    is_wild: View<u64>,
}

/// The most rows and columns, in whole runs.
#[inline(always)]
fn sizes(room: FitRoom) -> (usize, usize) {
    let rows = (room.rows as usize).max(room.layout.sector_width.into());
    (
        rows.next_multiple_of(RUN),
        (room.columns as usize).next_multiple_of(RUN),
    )
}

impl LeastSquares {
    pub fn scratch_words(room: FitRoom) -> usize {
        let ((rows, width), columns) = (sizes(room), room.columns as usize);
        rows * (width + 1) + 4 * width + columns * (columns + usize::from(room.layout.points)) + 1
    }

    /// Gets ready for any number of fits on one key, of up to `columns` coefficients.
    #[inline(always)]
    pub fn new(
        team: Team,
        scratch: &mut View<f64>,
        room: FitRoom,
        key: &Key,
        moments: Moments,
        columns: usize,
    ) -> Self {
        let ((rows, width), points) = (sizes(room), key.points.len());
        let solver = Self {
            moments,
            dimension: key.header.dimension as usize,
            nearest_squared: key.header.nearest_squared,
            ring_divisors: key.header.ring_divisors,
            rings: (key.header.is_by_rings != 0).then_some(key.entries),
            degree: key.header.degree,
            is_compact: key.header.cells_per_coefficient == 2,
            points,
            width,
            columns,
            weight_stride: rows,
            matrix: scratch.take(rows * (width + 1)),
            triangle: scratch.take(columns * columns),
            means: scratch.take(width),
            column_squares: scratch.take(width),
            products: scratch.take(width),
            factors: scratch.take(width),
            basis: scratch.take(columns * points),
            is_wild: scratch.take(1),
        };
        for column in team.tasks(columns) {
            solver.means.set(column, moments.get(column, 0));
        }
        team.barrier();
        for point in team.tasks(points) {
            let powers = Powers::of(key.points.get(point).position);
            for column in 0..columns {
                let value =
                    powers.basis(solver.dimension, afresh(column), solver.means.get(column));
                solver.basis.set(column * points + point, value);
            }
        }
        solver
    }

    /// The weight of a member's difference in a coefficient, from the last [`Self::solve`].
    #[inline(always)]
    pub fn weight(&self, member: usize, coefficient: usize) -> f64 {
        self.matrix.get(coefficient * self.weight_stride + member)
    }

    /// Fits a polynomial to these entries of the pool. Says whether the fit has full rank, enough
    /// [independence](Self::is_independent) and a small enough Lebesgue constant.
    #[inline(always)]
    pub fn solve(
        &self,
        team: Team,
        members: View<u16>,
        degree: usize,
        least_independence: f64,
    ) -> bool {
        let columns = coefficient_count(self.dimension, degree);
        let rows = members.len();
        if team.is_root() {
            self.is_wild.set(0, 0);
        }
        for row in team.tasks(rows) {
            let entry = members.get(row).into();
            let weight = self.row_weight(entry);
            for run in 0..columns.div_ceil(RUN) {
                let values = self.design(entry, run, columns, weight);
                self.matrix.set_many(self.at(row, run * RUN), values);
            }
        }
        team.barrier();
        let is_sound = rows >= columns
            && self.factor(team, rows, columns)
            && (least_independence == 0.0 || self.is_independent(team, degree, least_independence))
            && {
                self.invert(team, members, columns);
                self.is_tame(team, rows, columns)
            };
        team.barrier();
        is_sound
    }

    /// Where lanes take rows, an odd stride keeps them in different banks of a GPU's scratch.
    #[inline(always)]
    fn at(&self, row: usize, column: usize) -> usize {
        (row as u32 * (self.width as u32 + u32::from(VECTOR_WIDTH == 1))) as usize + column
    }

    /// Near cells count for more.
    #[inline(always)]
    fn row_weight(&self, entry: usize) -> f64 {
        let offset = self.moments.offset(self.dimension, entry);
        let Some(entries) = self.rings else {
            return 1.0 / max(dot(offset, offset), self.nearest_squared);
        };
        let ring = f64::from(entries.get(entry).shell);
        let weight = 1.0 / max(ring * ring, self.nearest_squared);
        match self.degree {
            // Large, far cells would rule a slope. But the whole of 1 / distance² is unstable.
            1 if self.is_compact => {
                weight * ring / sqrt(max(dot(offset, offset), NEAREST_SQUARED_IN_RING))
            }
            // Among irregular cells, a quadratic is the more stable for leaning less on its first rings.
            2 if self.nearest_squared > 1.0 => sqrt(weight),
            _ if self.ring_divisors[0] == 0 => weight,
            _ if ring == 2.0 => 1.0 / f64::from(self.ring_divisors[0]),
            _ if ring == 3.0 => 1.0 / f64::from(self.ring_divisors[1]),
            _ => weight * weight,
        }
    }

    /// A run of an entry's row of the design matrix, times a weight, and zero past its end.
    #[inline(always)]
    fn design(&self, entry: usize, run: usize, columns: usize, weight: f64) -> Run {
        let mut values = [0.0; RUN];
        for item in 0..RUN {
            let column = (run * RUN + item).min(columns - 1);
            let value = weight * (self.moments.get(column, entry) - self.means.get(column));
            values[item] = if run * RUN + item < columns {
                value
            } else {
                0.0
            };
        }
        values
    }

    /// Householder QR, of which only R is kept.
    #[inline(always)]
    fn factor(&self, team: Team, rows: usize, columns: usize) -> bool {
        let padded = columns.next_multiple_of(RUN);
        for block in team.tasks(padded / VECTOR_WIDTH) {
            let mut squares = [0.0; VECTOR_WIDTH];
            for row in 0..rows {
                let values: Block = self.matrix.get_many(self.at(row, block * VECTOR_WIDTH));
                for item in 0..VECTOR_WIDTH {
                    squares[item] += values[item] * values[item];
                }
            }
            self.column_squares.set_many(block * VECTOR_WIDTH, squares);
        }
        for pivot in 0..columns {
            let in_pivot = |row: usize| self.matrix.get(self.at(row, pivot));
            for task in team.tasks(padded / VECTOR_WIDTH - pivot / VECTOR_WIDTH) {
                let first = (pivot / VECTOR_WIDTH + task) * VECTOR_WIDTH;
                let (mut products, whole) = ([0.0; VECTOR_WIDTH], (rows - pivot) / RUN);
                let of_row = |row: usize| self.matrix.get_many(self.at(row, first));
                for run in 0..whole {
                    for item in 0..RUN {
                        let row = pivot + run * RUN + item;
                        products = add_scaled(products, in_pivot(row), of_row(row));
                    }
                }
                for row in pivot + whole * RUN..rows {
                    products = add_scaled(products, in_pivot(row), of_row(row));
                }
                self.products.set_many(first, products);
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
            for column in team.tasks(padded) {
                let top = self.matrix.get(self.at(pivot, column));
                let (factor, upper) = if column > pivot {
                    let factor = (diagonal * top - self.products.get(column)) * per_length;
                    (factor, top + factor * (head - diagonal))
                } else {
                    (0.0, diagonal)
                };
                self.factors.set(column, factor);
                if column < columns {
                    self.triangle.set(pivot * self.columns + column, upper);
                }
            }
            team.barrier();
            for task in team.tasks(rows - pivot - 1) {
                let (row, multiple) = (pivot + 1 + task, in_pivot(pivot + 1 + task));
                for run in (pivot + 1) / RUN..padded / RUN {
                    let values: Run = self.matrix.get_many(self.at(row, run * RUN));
                    let factors = self.factors.get_many(run * RUN);
                    self.matrix.set_many(
                        self.at(row, run * RUN),
                        add_scaled(values, multiple, factors),
                    );
                }
            }
            team.barrier();
        }
        true
    }

    /// Whether the monomials of the highest degree stand far enough from the lower ones, over the stencil. The
    /// measure sums the squared cotangents of the angles between the two spans, so it is the same in any frame.
    #[inline(always)]
    fn is_independent(&self, team: Team, degree: usize, least_tangent: f64) -> bool {
        let [lower, columns] =
            [degree - 1, degree].map(|degree| coefficient_count(self.dimension, degree));
        let triangle = |row: usize, column: usize| self.triangle.get(row * self.columns + column);
        // The matrix is free between its factorisation and its inversion.
        for row in team.tasks(lower) {
            let mut square = 0.0;
            for column in lower..columns {
                let mut value = triangle(row, column);
                for earlier in lower..column {
                    value -= triangle(earlier, column) * self.matrix.get(self.at(row, earlier));
                }
                value /= triangle(column, column);
                self.matrix.set(self.at(row, column), value);
                square += value * value;
            }
            self.products.set(row, square);
        }
        team.barrier();
        let squares = (0..lower).fold(0.0, |sum, row| sum + self.products.get(row));
        squares * least_tangent * least_tangent < 1.0
    }

    /// The pseudo-inverse, as two triangular solves for each member. Zeros fill the last run.
    #[inline(always)]
    fn invert(&self, team: Team, members: View<u16>, columns: usize) {
        let stride = self.weight_stride;
        for block in team.tasks(members.len().next_multiple_of(RUN) / VECTOR_WIDTH) {
            let values = self.matrix.from(block * VECTOR_WIDTH);
            for item in 0..VECTOR_WIDTH {
                let member = block * VECTOR_WIDTH + item;
                let entry = members.get(member.min(members.len() - 1)).into();
                let weight = if member < members.len() {
                    self.row_weight(entry)
                } else {
                    0.0
                };
                for run in 0..columns.div_ceil(RUN) {
                    let design = self.design(entry, run, columns, weight * weight);
                    for column in 0..RUN {
                        values.set((run * RUN + column) * stride + item, design[column]);
                    }
                }
            }
            let get = |column: usize| values.get_many::<VECTOR_WIDTH>(column * stride);
            let triangle =
                |row: usize, column: usize| self.triangle.get(row * self.columns + column);
            for column in 0..columns {
                let mut value = get(column);
                for earlier in 0..column {
                    value = add_scaled(value, -triangle(earlier, column), get(earlier));
                }
                values.set_many(
                    column * stride,
                    scale(1.0 / triangle(column, column), value),
                );
            }
            for column in (0..columns).rev() {
                let mut value = get(column);
                for later in (column + 1..columns).rev() {
                    value = add_scaled(value, -triangle(column, later), get(later));
                }
                values.set_many(
                    column * stride,
                    scale(1.0 / triangle(column, column), value),
                );
            }
        }
        team.barrier();
    }

    #[inline(always)]
    fn is_tame(&self, team: Team, rows: usize, columns: usize) -> bool {
        for point in team.tasks(self.points) {
            let (mut own_weight, mut total) = (1.0, 0.0);
            for run in 0..rows.div_ceil(RUN) {
                let mut weights = [0.0; RUN];
                for column in 0..columns {
                    let row = self
                        .matrix
                        .get_many(column * self.weight_stride + run * RUN);
                    weights =
                        add_scaled(weights, self.basis.get(column * self.points + point), row);
                }
                for weight in weights {
                    own_weight -= weight;
                    total += weight.abs();
                }
            }
            let is_tame = total + f64::abs(own_weight) <= MAX_LEBESGUE;
            self.is_wild.atomic_or(0, u64::from(!is_tame));
        }
        team.barrier();
        self.is_wild.get(0) == 0
    }
}
