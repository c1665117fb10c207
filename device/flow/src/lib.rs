//! The Navier-Stokes equations on an unstructured mesh: the physics, and the kernels of a time step.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

#[cfg(test)]
extern crate std;

pub mod averages;
pub mod boundary;
pub mod derived;
mod drag;
pub mod eddies;
mod face;
pub mod face_flux;
mod face_runs;
pub mod flux;
pub mod gradients;
pub mod halo;
pub mod implicit;
pub mod initial;
pub mod integrals;
pub mod kernels;
pub mod least_mach;
pub mod limiter;
pub mod mixture;
pub mod multirate;
pub mod residual;
pub mod restore;
mod safeguard;
pub mod scalars;
mod slopes;
pub mod sources;
pub mod steady;
pub mod subgrid;
pub mod time_step;
pub mod totals;
pub mod turbulence;
pub mod unbent;
mod update;
pub mod viscous;
pub mod viscous_order;
mod vorticity;

use eider_core::clock::Clock;
use eider_core::gas::Conserved;
use eider_core::math::add_scaled;
use eider_core::parallel::View;
use eider_layout::mesh::Mesh;
use eider_layout::mixture::{row, surrogate};
use eider_layout::state::State;

use boundary::Boundaries;
use mixture::Mixture;
use multirate::Tiers;
use scalars::Scalars;
use sources::Sources;
use turbulence::Turbulence;
use viscous::{Transport, ViscousStates};

/// The equations that a case asks for, beyond Euler's.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Model {
    pub transport: Transport,
    pub sources: Sources,
    pub mixture: Mixture,
    pub scalars: Scalars,
    pub turbulence: Turbulence,
    /// Whether the residual must be free of jumps.
    pub is_implicit: bool,
    /// Whether it is a viscous flow in 3D and in time, without RANS.
    pub resolves_eddies: bool,
    /// Whether the viscous terms are of fourth order.
    pub has_viscous_fluxes: bool,
    /// One number, which implicit steps [set](least_mach) from the state at their start.
    pub least_mach: View<f64>,
}

/// What every kernel of a stage can reach.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Flow {
    pub mesh: Mesh,
    pub state: State,
    pub model: Model,
    pub boundaries: Boundaries,
    /// What crosses each face from left to right in unit time, with a row for each conserved
    /// variable, then for each species, then for each scalar.
    pub fluxes: View<f64>,
    pub viscous_states: ViscousStates,
    /// By row and face, if they are [of fourth order](viscous_order).
    pub viscous_fluxes: View<f64>,
    /// Whether the hybrid flux takes each cell to be in a shock.
    pub shocked: View<u8>,
    /// Each cell's stable step, if the run is steady.
    pub local_steps: View<f64>,
    pub tiers: Tiers,
}

impl Flow {
    #[inline(always)]
    pub fn flux(&self, row: usize, face: usize) -> f64 {
        self.fluxes.get(row * self.mesh.faces.count + face)
    }

    #[inline(always)]
    pub fn set_flux_row(&self, row: usize, face: usize, value: f64) {
        self.fluxes.set(row * self.mesh.faces.count + face, value);
    }

    #[inline(always)]
    pub fn set_flux<const D: usize>(&self, face: usize, total: Conserved<D>) {
        for variable in 0..D + 2 {
            self.set_flux_row(variable, face, total[variable]);
        }
    }

    /// The ratios of pressures of a face's two cells.
    #[inline(always)]
    pub fn ratios_beside(&self, face: usize) -> [f32; 2] {
        let batch_slots = self.mesh.faces.batch_slots.get(face);
        batch_slots.map(|batch_slot| self.state.pressure_ratios.get(batch_slot as usize))
    }

    /// Adds to a cell's velocity, and leaves its pressure as it is.
    #[inline(always)]
    fn accelerate<const D: usize>(&self, level: usize, cell: usize, change: [f64; D]) {
        let states = self.state.level::<D>(level);
        let mut state = states.get::<D>(cell);
        let before = state.kinetic_energy();
        state.momentum = add_scaled(state.momentum, state.density, change);
        let work = state.kinetic_energy() - before;
        // Each is written as a restart would find it again.
        if self.state.is_mixture() {
            let (own, pressure) = (
                self.state.mixture_state(level, cell),
                states.record::<D>(cell)[D + 2],
            );
            own.set(row::ENERGY, own.get(row::ENERGY) + work);
            states.set(cell, surrogate(state, pressure), pressure);
        } else {
            state.energy += work;
            states.set(cell, state, self.state.gas.primitive(state).pressure);
        }
    }

    /// How many amounts the mass carries with it: the species, and then the scalars.
    #[inline(always)]
    pub fn transported(&self) -> usize {
        self.state.species + self.model.scalars.count()
    }

    /// One of those in a cell, for each unit of mass.
    #[inline(always)]
    pub fn per_mass(&self, clock: &Clock, level: usize, cell: usize, index: usize) -> f64 {
        match index.checked_sub(self.state.species) {
            None => self.state.mixture_state(level, cell).fraction(index),
            Some(scalar) => self.scalar_values(clock, level, scalar).get(cell),
        }
    }
}
