//! The choice of step sizes for one cell. Every part of a column keeps its own, equal, copy.

use eider_core::math::{max, min, sqrt};
use eider_core::number::Number;

use crate::Tolerances;

const SAFETY: f64 = 0.9;
const LEAST_GROWTH: f64 = 0.1;
const MOST_GROWTH: f64 = 6.0;
/// A step is stretched by up to this to reach the end.
const STRETCH: f64 = 1.05;
/// In seconds. A try that needs a shorter step has failed. A negative order can make the first
/// trace of a product appear within 1e-40 s.
const SHORTEST_STEP: f64 = 1e-60;
/// A cell that fails starts again this often, each time with its tolerances multiplied by these.
const RETRIES: u32 = 2;
const RELATIVE_TIGHTENING: f64 = 0.1;
const ABSOLUTE_TIGHTENING: f64 = 1e-3;

/// The size to take, given that to try and the time that is left.
#[inline(always)]
pub fn step_size<N: Number>(step: N, rest: N) -> N {
    rest.if_above(step * STRETCH, step, rest)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Idle,
    /// The queue is empty, so there is no more to do.
    Retired,
    /// The cell's state has yet to be read.
    Starting,
    Running,
    Done,
    Failed,
}

#[derive(Clone, Copy)]
pub struct Control {
    pub phase: Phase,
    pub cell: u32,
    pub time: f64,
    pub span: f64,
    /// The size to try next, or zero if it has yet to be estimated.
    pub step: f64,
    pub density: f64,
    /// Steps tried in all, and accepted since the last start.
    pub cost: u32,
    pub accepted: u32,
    retries: u32,
    was_rejected: bool,
}

impl Control {
    pub const IDLE: Self = Self {
        phase: Phase::Idle,
        cell: 0,
        time: 0.0,
        span: 1.0,
        step: 1.0,
        density: 1.0,
        cost: 0,
        accepted: 0,
        retries: 0,
        was_rejected: false,
    };

    #[inline(always)]
    pub fn new(cell: u32, span: f64, step: f64) -> Self {
        let step = if step > SHORTEST_STEP { step } else { 0.0 };
        Self {
            phase: Phase::Starting,
            cell,
            span,
            step,
            ..Self::IDLE
        }
    }

    /// The relative tolerance, and the absolute one as a partial density.
    #[inline(always)]
    pub fn tolerances(&self, asked: &Tolerances) -> [f64; 2] {
        let (mut relative, mut absolute) = (asked.relative, asked.absolute * self.density);
        for _ in 0..self.retries {
            (relative, absolute) = (
                relative * RELATIVE_TIGHTENING,
                absolute * ABSOLUTE_TIGHTENING,
            );
        }
        [relative, absolute]
    }

    /// Says whether a step is accepted, given the mean square of its errors over their tolerances.
    #[inline(always)]
    pub fn judge(&mut self, error: f64, asked: &Tolerances) -> bool {
        let (size, is_accepted) = (step_size(self.step, self.span - self.time), error <= 1.0);
        let is_last = size == self.span - self.time;
        // The error goes with the fourth power of the step. One that is not a number shrinks it most.
        let growth = max(SAFETY / sqrt(sqrt(sqrt(error))), LEAST_GROWTH);
        let next = size * min(growth, if self.was_rejected { 1.0 } else { MOST_GROWTH });
        // A step that was cut short at the end says little about a full one.
        self.step = if is_accepted && is_last {
            max(next, min(self.step, size * growth))
        } else {
            next
        };
        (self.was_rejected, self.cost) = (!is_accepted, self.cost + 1);
        if is_accepted {
            (self.time, self.accepted) = (self.time + size, self.accepted + 1);
        }
        if is_accepted && (is_last || self.time >= self.span) {
            self.phase = Phase::Done;
        } else if !(self.step > SHORTEST_STEP && self.cost < asked.most_steps * (self.retries + 1))
        {
            *self = Self {
                phase: if self.retries < RETRIES {
                    Phase::Starting
                } else {
                    Phase::Failed
                },
                cost: self.cost,
                retries: self.retries + 1,
                ..Self::new(self.cell, self.span, 0.0)
            };
        }
        is_accepted
    }
}
