//! Conjugate gradients, with an iteration as one program.

use eider_hpcg::kernels;
use eider_hpcg::vectors::Purpose;

use super::problem::MOST_ITERATIONS;
use super::{Ordering, Problem};
use crate::backend::{Program, Timing, Work};
use crate::error::Result;

/// Its methods are collective.
pub struct Solver<'a> {
    problem: &'a Problem,
    start: Box<dyn Program>,
    iteration: Box<dyn Program>,
}

impl Problem {
    /// Collective. Without an ordering for the smoother there is no preconditioner.
    pub fn solver(&self, ordering: Option<Ordering>) -> Result<Solver<'_>> {
        let (finest, device) = (&self.levels[0], &self.device);
        let (solution, residual, direction, product) = (
            &self.solution,
            &finest.right_side,
            &self.direction,
            &self.product,
        );
        let mut start = vec![self.on_vectors(
            kernels::hpcg_start(),
            &[solution, residual, direction, &self.right_side],
            4,
        )];
        // HPCG counts the product with the first solution, so it is done although that is zero.
        start.extend(finest.multiply(solution, product));
        start.extend(self.dot(residual, residual, Purpose::Residual));

        let mut work: Vec<Work> =
            ordering.map_or(Vec::new(), |ordering| self.precondition(0, ordering));
        let preconditioned = if ordering.is_some() {
            &finest.solution
        } else {
            residual
        };
        work.extend(self.dot(residual, preconditioned, Purpose::Beta));
        work.push(self.on_vectors(kernels::hpcg_turn(), &[direction, preconditioned], 3));
        work.extend(finest.multiply(direction, product));
        work.extend(self.dot(direction, product, Purpose::Alpha));
        work.push(self.on_vectors(
            kernels::hpcg_advance(),
            &[solution, residual, direction, product],
            6,
        ));
        work.extend(self.conclude(Purpose::Residual));
        device.world().in_lockstep(|| {
            Ok(Solver {
                problem: self,
                start: device.prepare(start)?,
                iteration: device.prepare(work)?,
            })
        })
    }
}

impl Solver<'_> {
    /// Solves from zero, and gives the scaled residual at the start and after each iteration.
    pub fn residuals(&self, iterations: usize) -> Result<Vec<f64>> {
        self.in_lockstep(|| {
            self.start.run()?;
            (0..iterations).try_for_each(|_| self.iteration.run())?;
            self.read(iterations)
        })
    }

    /// How many iterations bring the scaled residual down to this, if `most` do.
    pub fn iterations_to(&self, target: f64, most: usize) -> Result<Option<usize>> {
        self.in_lockstep(|| {
            self.start.run()?;
            for iterations in 1..=most.min(MOST_ITERATIONS) {
                self.iteration.run()?;
                if self.read(iterations)?[iterations] <= target {
                    return Ok(Some(iterations));
                }
            }
            Ok(None)
        })
    }

    /// Times each launch of a first iteration.
    pub fn profile(&self) -> Result<Vec<Timing>> {
        self.in_lockstep(|| self.start.run().and_then(|()| self.iteration.profile()))
    }

    fn read(&self, iterations: usize) -> Result<Vec<f64>> {
        let norms = self.problem.residuals.read(0, iterations + 1)?;
        Ok(norms.iter().map(|norm| norm / norms[0]).collect())
    }

    fn in_lockstep<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.problem.device.world().in_lockstep(work)
    }
}
