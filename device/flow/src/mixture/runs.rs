//! What MUSCL and TENO share: the rows of a mixture state that are fitted together, and their bounds.
//!
//! A species is fitted as its mass in a mole of the gas. Across an interface at one pressure and
//! temperature that goes with its partial density, which a mass fraction does not.

use eider_core::clock::Clock;
use eider_core::math::{fma, length, max, quick_inverse};
use eider_layout::mixture::{MixtureState, row};

use crate::Flow;

/// Rows that are fitted together, with one reading of the weights.
pub(super) const RUN: usize = 4;
/// A change in a mole fraction is judged against the fraction plus this, so that traces do not count.
pub(super) const LEAST_SCALE: f64 = 0.01;
/// The Courant number that a step of fixed size is taken to have.
const USUAL_CFL: f64 = 0.8;
/// Gas at rest is taken to have this Mach number, as a wave may set it moving.
const LEAST_MACH: f64 = 0.05;
/// The growth that is allowed whatever the step. A cell that it drains is redone at first order.
const LEAST_GROWTH: f64 = 1.05;

pub(super) type Run = [f64; RUN];

/// The rows from `first` on. Past the last species it repeats that one.
#[inline(always)]
pub(super) fn run_of(flow: &Flow, mixture_state: MixtureState, first: usize) -> Run {
    let (molar_mass, last) = (
        mixture_state.get(row::MOLAR_MASS),
        flow.state.mixture_rows() - 1,
    );
    core::array::from_fn(|item| {
        let row = (first + item).min(last);
        mixture_state.get(row)
            * if row < row::FRACTIONS {
                1.0
            } else {
                molar_mass
            }
    })
}

/// Keeps a cell's species positive at its faces, and keeps a step from carrying off more than it holds.
pub(super) struct Bounds {
    /// By what factor a partial density may be larger at a face.
    growth: f64,
    /// The most moles that flattening has taken from a point, as a share of all.
    deficit: f64,
}

impl Bounds {
    /// Slow gas allows more growth, because sound sets the step.
    #[inline(always)]
    pub fn new<const D: usize>(flow: &Flow, clock: &Clock, cell: usize) -> Self {
        let level = flow.state.input_level(clock);
        let state = flow
            .state
            .gas
            .primitive(flow.state.level::<D>(level).get::<D>(cell));
        let sound = flow
            .state
            .mixture_state(level, cell)
            .gas()
            .sound_speed(state);
        let speed = max(length(state.velocity), LEAST_MACH * sound);
        let cfl = if clock.cfl > 0.0 {
            clock.cfl
        } else {
            USUAL_CFL
        };
        Self {
            growth: (speed + sound) * quick_inverse(cfl * speed),
            deficit: 0.0,
        }
    }

    /// Leaves to the mole fractions what the moles themselves do not use.
    #[inline(always)]
    pub fn allow_for(&mut self, mean_moles: f64, most_moles: f64) {
        self.growth = max(
            self.growth * mean_moles * quick_inverse(most_moles),
            LEAST_GROWTH,
        );
    }

    /// The share to keep of a species' face increments, given its mole fraction and the most that it rises
    /// and falls. Each species is flattened alone, so that traces do not cost the others their order.
    #[inline(always)]
    pub fn share(&mut self, fraction: f64, [rise, fall]: [f64; 2]) -> f64 {
        let excess = max(rise * quick_inverse(self.growth - 1.0), fall);
        let share = if excess > fraction {
            fraction / excess
        } else {
            1.0
        };
        self.deficit = fma(1.0 - share, rise, self.deficit);
        share
    }

    /// The share of all face increments that keeps the bounds once the fractions are made to add up to 1.
    #[inline(always)]
    pub fn common_share(&self) -> f64 {
        (self.growth - 1.0) * quick_inverse(fma(self.growth, self.deficit, self.growth - 1.0))
    }
}
