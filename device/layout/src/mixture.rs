//! What a mixture's cells hold.
//!
//! The flow's states hold a [`SURROGATE_GAS`] with the mixture's density, velocity and pressure, so
//! that gradients, MUSCL and TENO need know nothing of species. It is only a way to store the
//! pressure, and its gamma enters no result. Each cell's [`MixtureState`] holds the rest.

use eider_core::gas::{Conserved, Gas};
use eider_core::math::fma;
use eider_core::parallel::View;
use eider_core::thermo::Caloric;

use crate::arrays::States;

pub const SURROGATE_GAS: Gas = Gas::new(1.4);

/// The numbers of a [`MixtureState`].
pub mod row {
    /// Per volume, with the energies of motion and of formation.
    pub const ENERGY: usize = 0;
    /// The time by which the cell's reactions are behind its flow.
    pub const OWED_TIME: usize = 1;
    /// How far to react beyond that before the next step: half the last one.
    pub const LEAD_TIME: usize = 2;
    pub const CHEMISTRY_STEP: usize = 3;
    /// Other cells read this and the rows after it.
    pub const GAMMA: usize = 4;
    /// Over the universal gas constant, and so one over the gas's own.
    pub const MOLAR_MASS: usize = 5;
    /// Stencils fit this and the rows after it.
    pub const TEMPERATURE: usize = 6;
    /// Per volume and times the universal gas constant, and so p / T. Boundary points lack it.
    pub const MOLES: usize = 7;
    /// The first of the mass fractions.
    pub const FRACTIONS: usize = 8;
}

/// What the gas at one place is made of.
#[derive(Clone, Copy)]
pub struct MixtureState {
    values: View<f64>,
    stride: usize,
}

impl MixtureState {
    /// Its rows are `stride` apart.
    #[inline(always)]
    pub fn new(values: View<f64>, stride: usize) -> Self {
        Self { values, stride }
    }

    #[inline(always)]
    pub fn get(self, row: usize) -> f64 {
        self.values.get(row * self.stride)
    }

    #[inline(always)]
    pub fn set(self, row: usize, value: f64) {
        self.values.set(row * self.stride, value);
    }

    #[inline(always)]
    pub fn fraction(self, species: usize) -> f64 {
        self.get(row::FRACTIONS + species)
    }

    #[inline(always)]
    pub fn set_fraction(self, species: usize, value: f64) {
        self.set(row::FRACTIONS + species, value);
    }

    /// The perfect gas with the same frozen speed of sound.
    #[inline(always)]
    pub fn gas(self) -> Gas {
        Gas::new(self.get(row::GAMMA))
    }

    #[inline(always)]
    pub fn copy_rows(self, from: Self, rows: core::ops::Range<usize>) {
        for row in rows {
            self.set(row, from.get(row));
        }
    }

    #[inline(always)]
    pub fn set_caloric(self, caloric: Caloric) {
        self.set(row::GAMMA, 1.0 + caloric.gas_constant / caloric.cv);
        self.set(row::MOLAR_MASS, 1.0 / caloric.gas_constant);
        self.set(row::TEMPERATURE, caloric.temperature);
    }

    /// Makes masses into fractions, given their sum.
    #[inline(always)]
    pub fn normalise(self, species: usize, sum: f64) {
        // A product with the reciprocal could pass 1.
        for species in 0..species {
            self.set_fraction(species, self.fraction(species) / sum);
        }
    }
}

/// A state with the energy that the surrogate gas has at this pressure.
#[inline(always)]
pub fn surrogate<const D: usize>(state: Conserved<D>, pressure: f64) -> Conserved<D> {
    Conserved {
        energy: fma(
            SURROGATE_GAS.energy_per_pressure,
            pressure,
            state.kinetic_energy(),
        ),
        ..state
    }
}

/// The internal energy that a gas has beyond the surrogate gas's, for each unit of pressure.
#[inline(always)]
pub fn energy_excess(gas: Gas) -> f64 {
    gas.energy_per_pressure - SURROGATE_GAS.energy_per_pressure
}

impl States {
    /// A mixture's cell, with the energy that a perfect gas has at its pressure.
    #[inline(always)]
    pub fn as_gas<const D: usize>(self, gas: Gas, slot: usize) -> Conserved<D> {
        let (state, pressure) = (self.get::<D>(slot), self.record::<D>(slot)[D + 2]);
        Conserved {
            energy: fma(energy_excess(gas), pressure, state.energy),
            ..state
        }
    }
}

/// A finished face state of this gas, as the kernels of fluxes read it.
#[inline(always)]
pub fn to_surrogate<const D: usize>(gas: Gas, state: Conserved<D>) -> Conserved<D> {
    surrogate(state, gas.primitive(state).pressure)
}
