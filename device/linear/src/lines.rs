//! Gauss-Seidel over lines of rows, each of which is solved at once by cyclic reduction (Hockney 1965).
//!
//! At a stride of s, the rows at odd multiples of s are eliminated. That takes a GPU a few rounds
//! with every row at work, where elimination from one end would take a round for each row.

use eider_core::math::{add_scaled, subtract};
use eider_core::parallel::{Team, TeamShape, VECTOR_WIDTH, View};

use crate::block::Block;
use crate::transfer::Distributed;

/// The most rows of a line, and of a bundle.
pub const MOST_ROWS: usize = 128;
pub const BUNDLE_SHAPE: TeamShape = TeamShape {
    lanes: MOST_ROWS,
    items: 1,
    ..TeamShape::THREADS.narrow()
};

/// In numbers.
const CACHE_LINE: usize = 8;

/// The blocks of a row's factors.
pub const FACTORS: usize = 5;
/// It is inverted when its row is eliminated.
const DIAGONAL: usize = 0;
const LOWER: usize = 1;
const UPPER: usize = 2;
/// The multiples of an eliminated row that were taken from its two neighbours.
const TO_BEFORE: usize = 3;
const TO_AFTER: usize = 4;

/// A row in its line.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Place {
    pub position: u8,
    pub length: u8,
}

/// Whole lines of one colour, which one team takes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bundle {
    pub first_row: u32,
    pub rows: u16,
    pub longest: u16,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct LineArguments {
    pub bundles: View<Bundle>,
    pub places: View<Place>,
    /// Where each row's entries start. Its own comes first, then those of the rows before and after
    /// it in its line, where it has them.
    pub starts: View<u32>,
    pub columns: View<u32>,
    pub blocks: View<f64>,
    pub factors: View<f64>,
    /// The unknowns of a row that are not coupled.
    pub separate: usize,
    pub right_side: View<f64>,
    pub solution: Distributed,
    /// A vector for the reduction to work in.
    pub work: View<f64>,
    /// The share of a line's correction that is taken.
    pub relaxation: f64,
}

/// The coupled unknowns of a row, or one of the others.
#[derive(Clone, Copy)]
struct Part<'a, const N: usize> {
    level: &'a LineArguments,
    block_width: usize,
    in_block: usize,
    in_vector: usize,
    row: usize,
    /// The rows of its line that are one stride away.
    before: Option<usize>,
    after: Option<usize>,
}

/// Calls a method of [`Part`] for all the unknowns of the rows whose positions are `first` and every
/// `spacing` from there, and then waits for the team.
macro_rules! phase {
    ($level:ident, $team:ident, $stride:expr, $first:expr, $spacing:expr, $method:ident) => {
        for_rows(
            $level,
            $team,
            $first,
            $spacing,
            #[inline(always)]
            |row, place| {
                let coupled = Part::<N>::coupled($level, row, place, $stride);
                coupled.$method();
                for index in 0..$level.separate {
                    coupled.separate(index).$method();
                }
            },
        );
        $team.barrier();
    };
}

/// `spacing` is a power of two.
#[inline(always)]
fn for_rows(
    level: &LineArguments,
    team: Team,
    first: usize,
    spacing: usize,
    mut visit: impl FnMut(usize, Place),
) {
    let bundle = level.bundles.get(team.index);
    let (mut start, rows) = (bundle.first_row as usize, usize::from(bundle.rows));
    if VECTOR_WIDTH == 1 {
        for task in team.tasks(rows) {
            let place = level.places.get(start + task);
            if usize::from(place.position) & (spacing - 1) == first {
                visit(start + task, place);
            }
        }
        return;
    }
    while start < bundle.first_row as usize + rows {
        let (length, mut position) = (level.places.get(start).length, first);
        while position < length.into() {
            visit(
                start + position,
                Place {
                    position: position as u8,
                    length,
                },
            );
            position += spacing;
        }
        start += usize::from(length);
    }
}

#[inline(always)]
pub fn factor_lines<const N: usize>(level: &LineArguments, team: Team) {
    let (longest, mut stride) = (usize::from(level.bundles.get(team.index).longest), 1);
    phase!(level, team, 1, 0, 1, copy_line);
    while stride < longest {
        phase!(level, team, stride, stride, 2 * stride, eliminate);
        phase!(level, team, stride, 0, 2 * stride, absorb);
        stride *= 2;
    }
    phase!(level, team, stride, 0, stride, eliminate);
}

#[inline(always)]
pub fn relax_lines<const N: usize>(level: &LineArguments, team: Team) {
    let (longest, mut stride) = (usize::from(level.bundles.get(team.index).longest), 1);
    phase!(level, team, 1, 0, 1, gather);
    while stride < longest {
        phase!(level, team, stride, 0, 2 * stride, reduce);
        stride *= 2;
    }
    let mut first = 0;
    while stride > 0 {
        phase!(level, team, stride, first, 2 * stride, substitute);
        stride /= 2;
        first = stride;
    }
}

impl<'a, const N: usize> Part<'a, N> {
    #[inline(always)]
    fn coupled(level: &'a LineArguments, row: usize, place: Place, stride: usize) -> Self {
        let position = usize::from(place.position);
        Self {
            level,
            block_width: N * N + level.separate,
            in_block: 0,
            in_vector: 0,
            row,
            before: (position >= stride).then_some(row.wrapping_sub(stride)),
            after: (position + stride < place.length.into()).then_some(row + stride),
        }
    }

    #[inline(always)]
    fn separate(self, index: usize) -> Part<'a, 1> {
        let Self {
            level,
            block_width,
            row,
            before,
            after,
            ..
        } = self;
        Part {
            level,
            block_width,
            in_block: N * N + index,
            in_vector: N + index,
            row,
            before,
            after,
        }
    }

    #[inline(always)]
    fn entry(&self, entry: usize) -> Block<N> {
        Block::read(
            self.level
                .blocks
                .from(entry * self.block_width + self.in_block),
        )
    }

    #[inline(always)]
    fn place_of(&self, row: usize, factor: usize) -> View<f64> {
        self.level
            .factors
            .from((row * FACTORS + factor) * self.block_width + self.in_block)
    }

    #[inline(always)]
    fn factor(&self, row: usize, factor: usize) -> Block<N> {
        Block::read(self.place_of(row, factor))
    }

    #[inline(always)]
    fn store(&self, factor: usize, block: Block<N>) {
        block.write(self.place_of(self.row, factor));
    }

    #[inline(always)]
    fn index(&self, row: usize) -> usize {
        row * self.level.solution.width + self.in_vector
    }

    /// `value`, less a factor of one row times the working vector of another.
    #[inline(always)]
    fn less(&self, value: [f64; N], (row, factor): (usize, usize), other: usize) -> [f64; N] {
        subtract(
            value,
            self.factor(row, factor)
                .times(self.level.work.get_many(self.index(other))),
        )
    }

    #[inline(always)]
    fn copy_line(&self) {
        let mut entry = self.level.starts.get(self.row) as usize;
        self.store(DIAGONAL, self.entry(entry));
        for (neighbour, factor) in [(self.before, LOWER), (self.after, UPPER)] {
            entry += usize::from(neighbour.is_some());
            self.store(
                factor,
                if neighbour.is_some() {
                    self.entry(entry)
                } else {
                    Block::ZERO
                },
            );
        }
    }

    #[inline(always)]
    fn eliminate(&self) {
        let inverse = self.factor(self.row, DIAGONAL).inverse();
        self.store(DIAGONAL, inverse);
        if let Some(before) = self.before {
            self.store(TO_BEFORE, self.factor(before, UPPER).product(&inverse));
        }
        if let Some(after) = self.after {
            self.store(TO_AFTER, self.factor(after, LOWER).product(&inverse));
        }
    }

    #[inline(always)]
    fn absorb(&self) {
        if let Some(before) = self.before {
            self.take_in(before, TO_AFTER, [UPPER, LOWER]);
        }
        if let Some(after) = self.after {
            self.take_in(after, TO_BEFORE, [LOWER, UPPER]);
        }
    }

    #[inline(always)]
    fn take_in(&self, row: usize, multiple: usize, [towards, away]: [usize; 2]) {
        let multiple = self.factor(row, multiple);
        let diagonal = self.factor(self.row, DIAGONAL);
        self.store(
            DIAGONAL,
            diagonal.minus(&multiple.product(&self.factor(row, towards))),
        );
        self.store(
            away,
            Block::ZERO.minus(&multiple.product(&self.factor(row, away))),
        );
    }

    /// The right side, less what lies off the line.
    #[inline(always)]
    fn gather(&self) {
        let (level, index) = (self.level, self.index(self.row));
        let ([start, end], mut rest) = (
            level.starts.get_many(self.row),
            level.right_side.get_many(index),
        );
        if VECTOR_WIDTH > 1 && self.in_block == 0 {
            // The reduction visits the rows in an order that a CPU cannot foresee.
            let factors = self.place_of(self.row, 0);
            let length = self.block_width
                * if self.before.or(self.after).is_some() {
                    FACTORS
                } else {
                    1
                };
            (0..length)
                .step_by(CACHE_LINE)
                .for_each(|word| factors.prefetch_anywhere(word));
            for word in (0..2 * self.block_width).step_by(CACHE_LINE) {
                level.blocks.prefetch_anywhere(
                    (end as usize + 3 * (end - start) as usize + 3) * self.block_width + word,
                );
            }
        }
        let on_line = 1 + usize::from(self.before.is_some()) + usize::from(self.after.is_some());
        for entry in start as usize + on_line..end as usize {
            let other = level.solution.item(level.columns.get(entry));
            rest = subtract(
                rest,
                self.entry(entry).times(other.get_many(self.in_vector)),
            );
        }
        level.work.set_many(index, rest);
    }

    #[inline(always)]
    fn reduce(&self) {
        let mut rest = self.level.work.get_many(self.index(self.row));
        if let Some(before) = self.before {
            rest = self.less(rest, (before, TO_AFTER), before);
        }
        if let Some(after) = self.after {
            rest = self.less(rest, (after, TO_BEFORE), after);
        }
        self.level.work.set_many(self.index(self.row), rest);
    }

    #[inline(always)]
    fn substitute(&self) {
        let (level, index) = (self.level, self.index(self.row));
        let mut rest = level.work.get_many(index);
        if let Some(before) = self.before {
            rest = self.less(rest, (self.row, LOWER), before);
        }
        if let Some(after) = self.after {
            rest = self.less(rest, (self.row, UPPER), after);
        }
        let (solved, old) = (
            self.factor(self.row, DIAGONAL).times(rest),
            level.solution.own.get_many(index),
        );
        level.work.set_many(index, solved);
        level.solution.own.set_many(
            index,
            add_scaled(old, level.relaxation, subtract(solved, old)),
        );
    }
}
