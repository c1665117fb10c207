//! The kernels of conjugate gradients that need no matrix. Every scalar stays on the device.

use eider_core::math::{fma, sqrt};
use eider_core::parallel::{Team, TeamShape, VECTOR_WIDTH, View};
use eider_core::sum::{self, LIMBS, PartialSum};

/// Lanes add to this many copies of a sum, so that few atomics meet at one address.
pub const COPIES: usize = 128;
/// Rows that a lane loads together.
const RUN: usize = 4;
pub const SUM_SHAPE: TeamShape = TeamShape {
    items: 8 * RUN * TeamShape::THREADS.lanes,
    ..TeamShape::THREADS
};

#[derive(Clone, Copy, Debug, Default, bytemuck::Zeroable)]
#[repr(C)]
pub struct Scalars {
    /// The residuals that have been recorded.
    pub recorded: usize,
    /// The product of the residual and the preconditioned residual, or the last that was asked for.
    pub product: f64,
    pub alpha: f64,
    pub beta: f64,
}

/// What the sum in hand is for.
#[derive(Clone, Copy, Debug)]
#[repr(u64)]
pub enum Purpose {
    Beta,
    Alpha,
    Residual,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct VectorArguments {
    pub vectors: [View<f64>; 4],
    pub scalars: View<Scalars>,
    /// The total, and then the copies. All are zero between sums.
    pub sums: View<u64>,
    /// The norm of the residual at the start and after each iteration.
    pub residuals: View<f64>,
    pub purpose: Purpose,
}

impl VectorArguments {
    /// Adds up exactly, so that no order of rows or ranks changes the bits. `load` may not write.
    #[inline(always)]
    fn sum<T: Copy + Default>(
        &self,
        team: Team,
        load: impl Fn(usize) -> T,
        term: impl Fn(usize, T) -> f64,
    ) {
        let (first, length, lanes) = (
            team.index * SUM_SHAPE.items,
            self.vectors[0].len(),
            SUM_SHAPE.lanes,
        );
        // A CPU has one lane, which takes the rows in order.
        let (count, step) = if VECTOR_WIDTH == 1 {
            (lanes, lanes)
        } else {
            (1, 1)
        };
        for lane in team.tasks(count) {
            let copy = 1 + (team.index + lane) % COPIES;
            let mut total = PartialSum::new(self.sums.part(copy * LIMBS, LIMBS));
            for run in (first + lane..length.min(first + SUM_SHAPE.items)).step_by(RUN * step) {
                let mut loaded = [T::default(); RUN];
                for item in 0..RUN {
                    loaded[item] = load((run + item * step).min(length - 1));
                }
                for item in 0..RUN {
                    if run + item * step < length {
                        total.add(term(run + item * step, loaded[item]));
                    }
                }
            }
            total.flush();
        }
    }
}

#[inline(always)]
pub fn dot(arguments: &VectorArguments, team: Team) {
    let [first, second, ..] = arguments.vectors;
    arguments.sum(
        team,
        |row| first.get(row) * second.get(row),
        |_, product| product,
    );
}

/// Moves the solution and the residual along the direction, and sums the residual's squares.
#[inline(always)]
pub fn advance(arguments: &VectorArguments, team: Team) {
    let ([solution, residual, direction, product], alpha) =
        (arguments.vectors, arguments.scalars.get(0).alpha);
    let load = |row: usize| {
        [
            fma(alpha, direction.get(row), solution.get(row)),
            fma(-alpha, product.get(row), residual.get(row)),
        ]
    };
    arguments.sum(team, load, |row, [moved, left]| {
        solution.set(row, moved);
        residual.set(row, left);
        left * left
    });
}

#[inline(always)]
pub fn turn(arguments: &VectorArguments, team: Team) {
    let ([direction, preconditioned, ..], beta) =
        (arguments.vectors, arguments.scalars.get(0).beta);
    for row in team.items(direction.len()) {
        direction.set(row, fma(beta, direction.get(row), preconditioned.get(row)));
    }
}

/// Starts from a solution of zero, whose residual is the right side.
#[inline(always)]
pub fn start(arguments: &VectorArguments, team: Team) {
    let [solution, residual, direction, right_side] = arguments.vectors;
    if team.index == 0 && team.is_root() {
        arguments.scalars.set(0, Scalars::default());
    }
    for row in team.items(solution.len()) {
        solution.set(row, 0.0);
        direction.set(row, 0.0);
        residual.set(row, right_side.get(row));
    }
}

/// Moves the copies of a sum into its total.
#[inline(always)]
pub fn gather(arguments: &VectorArguments, team: Team) {
    for place in team.items(COPIES * LIMBS).map(|place| LIMBS + place) {
        let word = arguments.sums.get(place);
        if word != 0 {
            arguments.sums.atomic_add(place % LIMBS, word);
            arguments.sums.set(place, 0);
        }
    }
}

/// A residual that has fallen to nothing leaves every later step zero.
#[inline(always)]
pub fn conclude(arguments: &VectorArguments, team: Team) {
    if !team.is_root() {
        return;
    }
    let (value, mut scalars) = (
        sum::value(&arguments.sums.get_many::<LIMBS>(0)),
        arguments.scalars.get(0),
    );
    arguments.sums.set_many(0, [0; LIMBS]);
    let ratio = |above: f64, below: f64| if below == 0.0 { 0.0 } else { above / below };
    match arguments.purpose {
        Purpose::Beta => (scalars.beta, scalars.product) = (ratio(value, scalars.product), value),
        Purpose::Alpha => scalars.alpha = ratio(scalars.product, value),
        Purpose::Residual => {
            arguments.residuals.set(
                scalars.recorded.min(arguments.residuals.len() - 1),
                sqrt(value),
            );
            scalars.recorded += 1;
        }
    }
    arguments.scalars.set(0, scalars);
}
