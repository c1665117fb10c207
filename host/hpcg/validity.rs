//! HPCG's tests that a solver is still the one that it rates. They are collective.

use eider_hpcg::problem::{DIAGONAL_VALUE, Task};
use serde::Serialize;

use super::{Ordering, Problem};
use crate::backend::Work;
use crate::error::Result;

/// Without the preconditioner, and with it.
pub const MOST_SPECTRAL_ITERATIONS: [usize; 2] = [12, 2];
const SPECTRAL_TOLERANCE: f64 = 1e-12;
const MOST_VARIANCE: f64 = 1e-6;

#[derive(Debug, Serialize)]
pub struct Spectral {
    pub passed: bool,
    /// Without the preconditioner, and with it. None if 50 were not enough.
    pub iterations: [Option<usize>; 2],
}

#[derive(Debug, Serialize)]
pub struct Symmetry {
    pub passed: bool,
    /// Of the matrix and of the preconditioner, as shares of what round-off allows.
    pub departures: [f64; 2],
}

#[derive(Debug, Serialize)]
pub struct Reproducibility {
    pub passed: bool,
    /// Of the last scaled residuals of the timed sets.
    pub mean: f64,
    pub variance: f64,
}

/// A diagonal that outweighs the rest leaves ten clusters of eigenvalues, and so few iterations.
pub fn spectral(problem: &Problem, ordering: Ordering) -> Result<Spectral> {
    let change = |task| {
        problem
            .device
            .launch([problem.levels[0].prepare(task, &problem.right_side)])
    };
    change(Task::Exaggerate)?;
    let count = |ordering| {
        problem
            .solver(ordering)?
            .iterations_to(SPECTRAL_TOLERANCE, 50)
    };
    let iterations = [count(None)?, count(Some(ordering))?];
    change(Task::Restore)?;
    let passed = (0..2)
        .all(|test| iterations[test].is_some_and(|count| count <= MOST_SPECTRAL_ITERATIONS[test]));
    Ok(Spectral { passed, iterations })
}

pub fn symmetry(problem: &Problem, ordering: Ordering) -> Result<Symmetry> {
    let finest = &problem.levels[0];
    let (given, other) = (&finest.right_side, &problem.direction);
    // Each operator takes the vector of one seed, and its result meets that of the other.
    let product = |seed: u64, operator: Vec<Work>, result: &_| {
        let vectors = [
            finest.prepare(Task::Randomise(seed), given),
            finest.prepare(Task::Randomise(3 - seed), other),
        ];
        problem.product_after(
            vectors
                .into_iter()
                .map(Work::from)
                .chain(operator)
                .collect(),
            result,
            other,
        )
    };
    let by_matrix = |seed| {
        product(
            seed,
            finest.multiply(given, &problem.product).into(),
            &problem.product,
        )
    };
    let by_cycle = |seed| product(seed, problem.precondition(0, ordering), &finest.solution);
    let allowed = 4.0
        * DIAGONAL_VALUE
        * product(1, Vec::new(), other)?
        * product(2, Vec::new(), other)?
        * f64::EPSILON;
    let departures = [by_matrix(1)? - by_matrix(2)?, by_cycle(1)? - by_cycle(2)?]
        .map(|difference| difference.abs() / allowed);
    Ok(Symmetry {
        passed: departures.iter().all(|&departure| departure <= 1.0),
        departures,
    })
}

pub fn reproducibility(residuals: &[f64]) -> Reproducibility {
    let count = residuals.len() as f64;
    let mean = residuals[0]
        + residuals
            .iter()
            .map(|residual| residual - residuals[0])
            .sum::<f64>()
            / count;
    let variance = residuals
        .iter()
        .map(|residual| (residual - mean) * (residual - mean))
        .sum::<f64>()
        / count;
    Reproducibility {
        passed: variance < MOST_VARIANCE,
        mean,
        variance,
    }
}
