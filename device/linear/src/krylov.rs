//! The vector work of flexible GMRES (Saad 1993).
//!
//! Each term of a dot product is rounded to a whole number of units, so that the sum does not depend
//! on their order. The unit follows the largest element, which keeps that sum within one word.

use eider_core::math::{fma, largest_noted};
use eider_core::parallel::{Team, TeamShape, VECTOR_WIDTH, View};

pub const VECTOR_SHAPE: TeamShape = TeamShape {
    items: 8 * TeamShape::THREADS.lanes,
    ..TeamShape::THREADS.narrow()
};

/// Adding this rounds a number below 2^51 to an integer, and leaves that in the low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// The words that the host and the kernels pass each other.
pub mod word {
    /// How many vectors of the basis are orthogonal.
    pub const COUNT: usize = 0;
    /// The bits of what makes the last of those a unit vector.
    pub const NORMALISER: usize = 1;
    /// See [`largest_noted`](eider_core::math::largest_noted).
    pub const LARGEST_DIRECTION: usize = 2;
    pub const LARGEST_PRODUCT: usize = 3;
    /// The squared length of the new vector, in units.
    pub const SQUARE: usize = 4;
    /// Its dot product with each earlier one, in units. At the end, the bits of each direction's weight.
    pub const DOTS: usize = 5;
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct KrylovArguments {
    pub words: View<u64>,
    /// The units in the largest element.
    pub resolution: f64,
    /// What each equation is multiplied by in the norm.
    pub weights: View<f64>,
    /// The preconditioner's input and output, and the operator's output.
    pub right_side: View<f64>,
    pub direction: View<f64>,
    pub product: View<f64>,
    /// Vectors, one after the other.
    pub basis: View<f64>,
    pub directions: View<f64>,
}

impl KrylovArguments {
    #[inline(always)]
    fn length(&self) -> usize {
        self.weights.len()
    }

    #[inline(always)]
    fn count(&self) -> usize {
        self.words.get(word::COUNT) as usize
    }

    #[inline(always)]
    fn vector(&self, vectors: View<f64>, index: usize) -> View<f64> {
        vectors.part(index * self.length(), self.length())
    }

    /// The new vector's largest element and its reciprocal, which is zero if there is none.
    #[inline(always)]
    fn size(&self) -> (f64, f64) {
        let size = largest_noted(self.words.get(word::LARGEST_PRODUCT));
        (size, if size > 1e-290 { 1.0 / size } else { 0.0 })
    }

    /// Fills a vector, and notes its largest element. What is not a number counts as the largest.
    #[inline(always)]
    fn fill(&self, team: Team, vector: View<f64>, word: usize, element: impl Fn(usize) -> f64) {
        let mut most = 0;
        for index in team.local_range(self.length()) {
            let value = element(index);
            vector.set(index, value);
            most = most.max(value.abs().to_bits() as i64);
        }
        self.words.atomic_min(word, !(most as u64));
    }

    /// Adds multiples of the first `count` vectors to `sum`.
    #[inline(always)]
    fn add_multiples(
        &self,
        team: Team,
        sum: View<f64>,
        vectors: View<f64>,
        factor: impl Fn(usize) -> f64,
    ) {
        let count = self.count();
        if VECTOR_WIDTH == 1 {
            for index in team.local_range(self.length()) {
                let mut total = sum.get(index);
                for number in 0..count {
                    total = fma(
                        factor(number),
                        self.vector(vectors, number).get(index),
                        total,
                    );
                }
                sum.set(index, total);
            }
            return;
        }
        for number in 0..count {
            let (factor, vector) = (factor(number), self.vector(vectors, number));
            for index in team.local_range(self.length()) {
                sum.set(index, fma(factor, vector.get(index), sum.get(index)));
            }
        }
    }
}

/// Finishes the last vector of the basis, and hands it to the preconditioner.
#[inline(always)]
pub fn normalise(&arguments: &KrylovArguments, team: Team) {
    let last = arguments.vector(arguments.basis, arguments.count() - 1);
    let factor = f64::from_bits(arguments.words.get(word::NORMALISER));
    for index in team.local_range(arguments.length()) {
        let value = factor * last.get(index);
        last.set(index, value);
        arguments
            .right_side
            .set(index, value / arguments.weights.get(index));
    }
}

#[inline(always)]
pub fn keep_direction(&arguments: &KrylovArguments, team: Team) {
    let kept = arguments.vector(arguments.directions, arguments.count() - 1);
    arguments.fill(team, kept, word::LARGEST_DIRECTION, |index| {
        arguments.direction.get(index)
    });
}

/// Starts a new vector of the basis from the product.
#[inline(always)]
pub fn weigh(&arguments: &KrylovArguments, team: Team) {
    let new = arguments.vector(arguments.basis, arguments.count());
    arguments.fill(team, new, word::LARGEST_PRODUCT, |index| {
        arguments.weights.get(index) * arguments.product.get(index)
    });
}

/// It takes a whole set of teams for each vector that the basis may have.
#[inline(always)]
pub fn project(&arguments: &KrylovArguments, team: Team) {
    let most = arguments.directions.len() / arguments.length();
    let (number, team) = (
        team.index % most,
        Team {
            index: team.index / most,
            ..team
        },
    );
    if number >= arguments.count() {
        return;
    }
    let (new, old) = (
        arguments.vector(arguments.basis, arguments.count()),
        arguments.vector(arguments.basis, number),
    );
    let (to_units, mut sum) = (arguments.resolution * arguments.size().1, 0_u64);
    for index in team.local_range(arguments.length()) {
        let rounded = fma(to_units * new.get(index), old.get(index), ROUNDER);
        sum = sum.wrapping_add(rounded.to_bits().wrapping_sub(ROUNDER.to_bits()));
    }
    arguments.words.atomic_add(word::DOTS + number, sum);
}

#[inline(always)]
pub fn orthogonalise(&arguments: &KrylovArguments, team: Team) {
    let (new, (size, per_size)) = (
        arguments.vector(arguments.basis, arguments.count()),
        arguments.size(),
    );
    let unit = size / arguments.resolution;
    arguments.add_multiples(team, new, arguments.basis, |number| {
        -unit * arguments.words.get(word::DOTS + number) as i64 as f64
    });
    let mut sum = 0_u64;
    for index in team.local_range(arguments.length()) {
        let share = per_size * new.get(index);
        sum = sum.wrapping_add(fma(arguments.resolution * share, share, 0.5) as i64 as u64);
    }
    arguments.words.atomic_add(word::SQUARE, sum);
}

/// Leaves the solution as the direction.
#[inline(always)]
pub fn combine_directions(&arguments: &KrylovArguments, team: Team) {
    for index in team.local_range(arguments.length()) {
        arguments.direction.set(index, 0.0);
    }
    arguments.add_multiples(team, arguments.direction, arguments.directions, |number| {
        f64::from_bits(arguments.words.get(word::DOTS + number))
    });
}
