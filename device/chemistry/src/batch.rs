//! What the reactor kernels are given.

use eider_core::parallel::View;
use eider_core::reactors::Batch;

use crate::settle::MOST_ELEMENTS;
use crate::system::System;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Tolerances {
    pub relative: f64,
    /// On a mass fraction.
    pub absolute: f64,
    /// After trying this many steps, a cell starts again with smaller ones.
    pub most_steps: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ReactorArguments {
    pub batch: Batch,
    pub cells: usize,
    pub frozen_below: f64,
    pub tolerances: Tolerances,
    pub system: System,

    /// For each species that reacts, its atoms of each element.
    pub atoms: View<[f64; MOST_ELEMENTS]>,
    /// The length of each class's queue, then the number of cells taken. Zero between launches.
    pub counts: View<u64>,
    /// At `class * stride + place`.
    pub queues: View<u32>,
    /// At `row * stride + cell`: the new concentrations, then the next step, then the temperature.
    pub results: View<f64>,
    /// Every team's slots, or nothing if they are in its scratch.
    pub memory: View<f64>,
    pub columns: u32,
    pub parts: u32,
    /// For a single cell, or empty: the time, T and dT/dt at the start of each step, then a
    /// negative time.
    pub trace: View<[f64; 3]>,
}

impl ReactorArguments {
    #[inline(always)]
    pub(super) fn reacts(&self, cell: usize) -> bool {
        let is_frozen = self.batch.temperatures.get(cell) < self.frozen_below;
        self.batch.spans.get(cell) > 0.0 && !is_frozen
    }

    /// A partial density as it came in, but not negative. One that is not a number stays so.
    #[inline(always)]
    pub(super) fn density(&self, species: usize, cell: usize) -> f64 {
        eider_core::math::max(
            0.0,
            self.batch.densities.get(species * self.batch.stride + cell),
        )
    }

    #[inline(always)]
    pub(super) fn concentration(&self, species: usize, cell: usize) -> f64 {
        self.density(species, cell) * self.system.inverse_molar_masses.get(species)
    }
}
