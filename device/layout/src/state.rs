//! The solution as one stage sees it, and the face states that it makes of it.

use eider_core::clock::{Clock, Stage, StageCoefficients, counter};
use eider_core::gas::Gas;
use eider_core::parallel::View;

use crate::arrays::{FaceStates, Pair, States};
use crate::face_means::FaceMeans;
use crate::mixture::{MixtureState, row};
use crate::shocks::is_in_shock;

/// The solution after its reactions have caught up. Only a flow that reacts has this level.
pub const REACTED_LEVEL: usize = 2;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct State {
    pub stage: Stage,
    pub coefficients: StageCoefficients,
    pub clock: View<Clock>,
    pub counters: View<u64>,
    pub gas: Gas,
    /// One gas has none.
    pub species: usize,
    /// If so, a step starts from [`REACTED_LEVEL`].
    pub reacts: bool,
    pub slots: usize,
    /// Each level of [`States`].
    pub levels: View<Pair>,
    /// By level, then [`row`], then slot.
    pub mixture_states: View<f64>,
    pub face_states: FaceStates,
    pub face_means: FaceMeans,
    /// By cell, in a mixture: what the smooth pass sensed, until that of the species replaces it.
    pub variances: View<f64>,
    /// By batch slot: the highest pressure around a cell over the lowest, or 1 where TENO finds it smooth.
    pub pressure_ratios: View<f32>,
    /// Whether some flux will ask for the cells whose ratios are a shock's.
    pub lists_shocks: bool,
    pub cells_in_shock: View<u32>,
}

impl State {
    #[inline(always)]
    pub fn level<const D: usize>(&self, level: usize) -> States {
        let length = States::pairs_per_slot(D) * self.slots;
        States {
            pairs: self.levels.part(level * length, length),
            slots: self.slots,
        }
    }

    #[inline(always)]
    pub fn is_mixture(&self) -> bool {
        self.species > 0
    }

    #[inline(always)]
    pub fn mixture_rows(&self) -> usize {
        row::FRACTIONS + self.species
    }

    #[inline(always)]
    pub fn mixture_state(&self, level: usize, slot: usize) -> MixtureState {
        let first = level * self.mixture_rows() * self.slots + slot;
        MixtureState::new(self.mixture_states.from(first), self.slots)
    }

    /// The gas that sound in a cell travels through.
    #[inline(always)]
    pub fn gas_in(&self, level: usize, slot: usize) -> Gas {
        if self.is_mixture() {
            self.mixture_state(level, slot).gas()
        } else {
            self.gas
        }
    }

    #[inline(always)]
    pub fn set_pressure_ratio(&self, batch_slot: usize, cell: usize, ratio: f32) {
        self.pressure_ratios.set(batch_slot, ratio);
        if is_in_shock(ratio) && self.lists_shocks {
            let place = self.counters.atomic_add(counter::IN_SHOCK, 1);
            self.cells_in_shock.set(place as usize, cell as u32);
        }
    }

    /// The level that a step starts from, and that a look at the solution sees.
    #[inline(always)]
    pub fn start_level(&self, clock: &Clock) -> usize {
        if self.reacts {
            REACTED_LEVEL
        } else {
            clock.level
        }
    }

    /// The level that this stage takes its fluxes from.
    #[inline(always)]
    pub fn input_level(&self, clock: &Clock) -> usize {
        match self.stage {
            Stage::First | Stage::Observe => self.start_level(clock),
            Stage::Middle | Stage::Last => clock.level ^ 1,
        }
    }

    /// The clock, unless the run has stopped.
    #[inline(always)]
    pub fn running_clock(&self) -> Option<Clock> {
        let clock = self.clock.get(0);
        (clock.is_running() || self.stage == Stage::Observe).then_some(clock)
    }

    /// The same, with the states that this stage starts from.
    #[inline(always)]
    pub fn stage_input<const D: usize>(&self) -> Option<(Clock, States)> {
        let clock = self.running_clock()?;
        Some((clock, self.level::<D>(self.input_level(&clock))))
    }
}
