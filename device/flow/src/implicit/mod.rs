//! What Newton's method needs of a flow: its unknowns, its equations and an approximate Jacobian.
//!
//! A cell's unknowns are the relative changes of its density, velocity and pressure, and then of
//! each amount that the mass carries. The velocity's is over the root of R T. An iterate lies in the
//! spare level of states, so that the step's start stays as it is.

pub mod blend;
pub mod equations;
pub mod iterate;
pub mod jacobian;

use bytemuck::{Pod, Zeroable};
use eider_core::clock::Clock;
use eider_core::parallel::View;

use crate::Flow;
use crate::turbulence::Term;

/// What the host decides anew for a launch.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Control {
    /// What each cell's Courant number is multiplied by.
    pub courant_factor: f64,
    /// One above this comes down to it.
    pub most_courant: f64,
    /// A cell that a trial leaves with more of a weighted residual takes a smaller step next.
    pub tolerated: f64,
    /// The share of the direction that a trial takes.
    pub share: f64,
    /// One over the implicit part of a step in time. It is zero in a steady run.
    pub per_step: f64,
    /// A stage's known part is the step's start, and this many times the change since then.
    pub extrapolation: f64,
    /// Whether a stage begins, so that its known part and its weights are to be found.
    pub begins: u64,
}

/// The vectors have each owned cell's unknowns together.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct NewtonArguments {
    pub flow: Flow,
    pub control: View<Control>,
    /// Those of [`StoreArguments`](crate::residual::StoreArguments).
    pub rates: View<f64>,
    pub widths: View<f64>,
    /// By level, then slot: the size of its step in pseudo-time.
    pub courants: View<f64>,
    /// The values that the unknowns are changes of, and what they are relative to.
    pub values: View<f64>,
    pub scales: View<f64>,
    /// The equations' residuals there.
    pub residuals: View<f64>,
    /// What a stage in time is known to hold.
    pub known: View<f64>,
    /// A volume over a step in pseudo-time.
    pub inertias: View<f64>,
    pub weights: View<f64>,
    pub direction: View<f64>,
    /// The word with its [largest](eider_core::math::largest_noted) element.
    pub direction_size: View<u64>,
    /// What a trial has made of the direction.
    pub taken: View<f64>,
    /// By owned cell: the share of the direction that its limits allowed.
    pub allowed: View<f64>,
    /// A word for the largest Mach number.
    pub fastest: View<u64>,
    pub product: View<f64>,
    pub matrix: View<f64>,
    /// Whether the flux leaves contacts and shear layers undamped.
    pub keeps_contacts: bool,
}

impl NewtonArguments {
    #[inline(always)]
    fn of_cell<const D: usize>(&self, vector: View<f64>, cell: usize) -> View<f64> {
        let count = D + 2 + self.flow.transported();
        vector.part(cell * count, count)
    }

    #[inline(always)]
    fn courants(&self, level: usize) -> View<f64> {
        self.courants
            .part(level * self.flow.state.slots, self.flow.state.slots)
    }
}

impl Flow {
    /// Which of a turbulence model's variables a transported amount is.
    #[inline(always)]
    pub(crate) fn turbulence_variable(&self, index: usize) -> Option<usize> {
        let scalar = index.wrapping_sub(self.state.species);
        (scalar < self.turbulence_variables()).then_some(scalar)
    }

    /// What a change of a transported amount is relative to.
    #[inline(always)]
    fn scale_of(&self, clock: &Clock, cell: usize, index: usize) -> f64 {
        match self.turbulence_variable(index) {
            Some(variable) => self.turbulence(Term::Scale, variable, cell),
            None if index < self.state.species => 1.0,
            None => {
                1.0 + self
                    .per_mass(clock, self.state.input_level(clock), cell, index)
                    .abs()
            }
        }
    }
}
