//! Tells a steady run that has stalled from one that needs more steps.

use eider_core::clock::Clock;

/// A run has stalled if its residual has not halved in the last half of its steps, and those are this many.
const LEAST_STEPS: u64 = 50;

#[derive(Clone, Copy)]
pub struct LowestResidual {
    first_step: u64,
    /// When it last halved, and to what.
    step: u64,
    residual: f64,
}

impl LowestResidual {
    pub fn new(clock: &Clock) -> Self {
        Self {
            first_step: clock.step,
            step: clock.step,
            residual: f64::INFINITY,
        }
    }

    pub fn note(&mut self, clock: &Clock) {
        // A uniform start has next to no residual in most cells.
        if clock.residual < 0.5 * self.residual || clock.step < self.first_step + LEAST_STEPS / 2 {
            (self.step, self.residual) = (clock.step, clock.residual);
        }
    }

    pub fn stalled_since(&self, clock: &Clock) -> Option<u64> {
        (clock.step - self.step >= LEAST_STEPS.max(self.step - self.first_step))
            .then_some(self.step)
    }
}
