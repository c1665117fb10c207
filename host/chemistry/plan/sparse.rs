//! Writes out the LU factorisation of a sparse matrix N, and the solution of -N x = b.
//!
//! Pivots are on the diagonal, in an order fixed beforehand: a step whose matrix that does not suit
//! is rejected, and a shorter one makes the diagonal dominate. A tape can only add, so each pivot is
//! stored as -1 over it, and the lower factor negated.

use std::ops::Range;

use super::Allocator;
use super::tape::{Sequence, Slot, Sum, Term};

/// The factors' diagonal blocks of this size are inverted, so that a solution waits for two levels
/// a block in place of one a row.
const BLOCK: usize = 8;
/// Bounds the memory and time that a factorisation takes.
const MOST_PRODUCTS: usize = 60_000_000;

/// The slot of each entry of a square matrix.
#[derive(Clone)]
pub struct Matrix {
    size: usize,
    slots: Vec<Option<Slot>>,
}

impl Matrix {
    pub fn new(size: usize) -> Self {
        Self {
            size,
            slots: vec![None; size * size],
        }
    }

    pub fn get(&self, row: usize, column: usize) -> Option<Slot> {
        self.slots[row * self.size + column]
    }

    pub fn set(&mut self, row: usize, column: usize, slot: Slot) {
        self.slots[row * self.size + column] = Some(slot);
    }

    /// The columns and slots of a row's entries in a range.
    fn entries(&self, row: usize, columns: Range<usize>) -> impl Iterator<Item = (usize, Slot)> {
        columns.filter_map(move |column| Some((column, self.get(row, column)?)))
    }

    /// Markowitz's order: next, the unknown whose elimination touches the fewest entries. The last
    /// stays last. Gives nothing if the factorisation would be too large.
    fn elimination_order(&self) -> Option<Vec<usize>> {
        let size = self.size;
        let mut filled: Vec<_> = self.slots.iter().map(Option::is_some).collect();
        let count = |index: &dyn Fn(usize) -> usize| {
            (0..size).filter(|&other| filled[index(other)]).count()
        };
        let mut in_row: Vec<_> = (0..size)
            .map(|row| count(&|column| row * size + column))
            .collect();
        let mut in_column: Vec<_> = (0..size)
            .map(|column| count(&|row| row * size + column))
            .collect();
        let (mut left, mut order, mut products): (Vec<_>, _, _) =
            ((0..size).collect(), Vec::new(), 0);
        while let Some(place) = (0..left.len() - 1)
            .min_by_key(|&place| (in_row[left[place]] - 1) * (in_column[left[place]] - 1))
        {
            let pivot = left.remove(place);
            let rows: Vec<_> = left
                .iter()
                .copied()
                .filter(|row| filled[row * size + pivot])
                .collect();
            let columns: Vec<_> = left
                .iter()
                .copied()
                .filter(|column| filled[pivot * size + column])
                .collect();
            products += rows.len() * columns.len();
            if products > MOST_PRODUCTS {
                return None;
            }
            columns.iter().for_each(|&column| in_column[column] -= 1);
            for row in rows {
                in_row[row] -= 1;
                for &column in &columns {
                    if !std::mem::replace(&mut filled[row * size + column], true) {
                        in_row[row] += 1;
                        in_column[column] += 1;
                    }
                }
            }
            order.push(pivot);
        }
        Some([order, left].concat())
    }
}

pub struct Factors {
    /// The unknown that each pivot eliminates. The matrices here are in that order.
    order: Vec<usize>,
    factors: Matrix,
    /// The inverses of both factors' diagonal blocks. The lower one's diagonal is one.
    inverses: Matrix,
    zero: Slot,
}

impl Factors {
    /// Appends the factorisation, in place, of `matrix` with `shift(unknown)` added to its diagonal.
    pub fn new(
        matrix: &Matrix,
        shift: impl Fn(usize) -> Term,
        zero: Slot,
        slots: &mut Allocator,
        sums: &mut Sequence,
    ) -> Option<Self> {
        let (size, order) = (matrix.size, matrix.elimination_order()?);
        let mut factors = Matrix::new(size);
        for row in 0..size {
            let mut lower: Vec<(usize, Slot)> = Vec::new();
            for column in 0..size {
                let products = lower
                    .iter()
                    .filter_map(|&(inner, left)| Some([left, factors.get(inner, column)?]));
                let (mut terms, given): (Vec<_>, _) =
                    (products.collect(), matrix.get(order[row], order[column]));
                if given.is_none() && terms.is_empty() {
                    continue;
                }
                let (target, source) = (
                    given.unwrap_or_else(|| slots.take(1)),
                    given.unwrap_or(zero),
                );
                factors.set(row, column, target);
                if column == row {
                    terms.insert(0, shift(order[row]));
                    sums.0.push(Sum {
                        target,
                        source,
                        terms,
                        is_pivot: true,
                    });
                } else {
                    sums.push(target, source, terms);
                }
                if column < row {
                    sums.push(target, zero, [[target, factors.get(column, column)?]]);
                    lower.push((column, target));
                }
            }
        }
        let mut result = Self {
            order,
            factors,
            inverses: Matrix::new(size),
            zero,
        };
        result.invert_blocks(slots, sums)?;
        Some(result)
    }

    /// Counted from the end, where the factors are dense.
    fn blocks(&self) -> impl DoubleEndedIterator<Item = Range<usize>> + use<> {
        let size = self.order.len();
        (0..size.div_ceil(BLOCK))
            .rev()
            .map(move |later| size.saturating_sub((later + 1) * BLOCK)..size - later * BLOCK)
    }

    fn invert_blocks(&mut self, slots: &mut Allocator, sums: &mut Sequence) -> Option<()> {
        for block in self.blocks() {
            for (row, column) in block
                .clone()
                .flat_map(|row| (block.start..row).map(move |column| (row, column)))
            {
                let (direct, terms) = (
                    self.factors.get(row, column),
                    self.products(row, column + 1..row, column),
                );
                let Some(slot) = (if terms.is_empty() {
                    direct
                } else {
                    Some(slots.take(1))
                }) else {
                    continue;
                };
                sums.push(slot, direct.unwrap_or(self.zero), terms);
                self.inverses.set(row, column, slot);
            }
            for row in block.clone().rev() {
                let pivot = self.factors.get(row, row)?;
                self.inverses.set(row, row, pivot);
                for column in row + 1..block.end {
                    let terms = self.products(row, row + 1..column + 1, column);
                    if !terms.is_empty() {
                        let slot = slots.take(1);
                        sums.push(slot, self.zero, terms);
                        sums.push(slot, self.zero, [[slot, pivot]]);
                        self.inverses.set(row, column, slot);
                    }
                }
            }
        }
        Some(())
    }

    /// Part of a row of the factors, times a column of the inverses.
    fn products(&self, row: usize, inner: Range<usize>, column: usize) -> Vec<Term> {
        self.factors
            .entries(row, inner)
            .filter_map(|(inner, left)| Some([left, self.inverses.get(inner, column)?]))
            .collect()
    }

    /// Replaces b, in the slots from `right` on, by x. Overwrites as many from `spare` on.
    pub fn solution(&self, right: Slot, spare: Slot) -> Sequence {
        let vector = |first: Slot| {
            self.order
                .iter()
                .map(|&unknown| first + unknown as Slot)
                .collect::<Vec<_>>()
        };
        let (right, spare, mut sums) = (vector(right), vector(spare), Sequence::default());
        let times = |matrix: &Matrix, row, columns, vector: &[Slot]| -> Vec<Term> {
            matrix
                .entries(row, columns)
                .map(|(column, entry)| [entry, vector[column]])
                .collect()
        };
        let mut reduced = right.clone();
        for block in self.blocks() {
            for row in block.clone() {
                let within = times(&self.inverses, row, block.start..row, &reduced);
                if within.is_empty() {
                    reduced[row] = spare[row];
                }
                sums.push(
                    reduced[row],
                    right[row],
                    times(&self.factors, row, 0..block.start, &spare),
                );
                sums.push(spare[row], reduced[row], within);
            }
        }
        for block in self.blocks().rev() {
            for row in block.clone().rev() {
                // In the order that they become known.
                let later = times(&self.factors, row, block.end..self.order.len(), &right);
                sums.push(spare[row], spare[row], later.into_iter().rev());
                sums.push(
                    right[row],
                    self.zero,
                    times(&self.inverses, row, row..block.end, &spare),
                );
            }
        }
        sums
    }
}
