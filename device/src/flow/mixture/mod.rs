//! Mixtures of thermally perfect gases in a flow.
//!
//! The flow's states hold a [`STAND_IN`] with the mixture's density, velocity and pressure, so that
//! gradients, MUSCL and TENO need know nothing of species. Each cell's [`Makeup`] holds the rest.

mod diffusion;
pub mod flux;
pub mod slopes;
pub mod split;
pub mod teno;
mod thickening;
pub mod update;

pub use thickening::Thickening;

use super::storage::Flow;
use crate::chemistry::thermo::Caloric;
use crate::chemistry::{Thermo, Transport};
use crate::gas::{Conserved, Gas, Primitive};
use crate::math::fma;
use crate::parallel::{GROUPS, View};

pub const STAND_IN: Gas = Gas::new(1.4);

/// The numbers of a [`Makeup`].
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
    pub const TEMPERATURE: usize = 5;
    /// The first of the mass fractions.
    pub const FRACTIONS: usize = 6;
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Mixture {
    pub thermo: Thermo,
    pub transport: Transport,
    pub thickening: Thickening,
    pub is_unity_lewis: bool,
    pub is_double_flux: bool,
    /// If so, a step starts from [`Flow::REACTED_LEVEL`].
    pub reacts: bool,
    /// By level, then row, then slot.
    pub in_cells: View<f64>,
    /// By site, then row.
    pub at_sites: View<f64>,
    /// The fractions at face points less those of their cell, laid out as face states are.
    pub departures: View<f64>,
    /// By cell: the share of the departures that MUSCL's limiter keeps. With TENO it is 1 where the
    /// fractions are smooth, and 0 elsewhere.
    pub shares: View<f64>,
    /// By row, then reconstructed cell: what [`diffusion::Coefficients`] holds.
    pub coefficients: View<f64>,
}

/// What the gas at one place is made of.
#[derive(Clone, Copy)]
pub struct Makeup {
    values: View<f64>,
    stride: usize,
}

impl Makeup {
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

impl Mixture {
    /// What the arguments of a kernel hold for one gas.
    pub const NONE: Self = Self {
        thermo: Thermo::NONE,
        transport: Transport::NONE,
        thickening: Thickening::NONE,
        is_unity_lewis: false,
        is_double_flux: false,
        reacts: false,
        in_cells: View::empty(),
        at_sites: View::empty(),
        departures: View::empty(),
        shares: View::empty(),
        coefficients: View::empty(),
    };

    #[inline(always)]
    pub fn species(&self) -> usize {
        self.thermo.species()
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        row::FRACTIONS + self.species()
    }

    /// The rows of [`Self::coefficients`].
    pub const fn coefficient_rows(dimension: usize, species: usize) -> usize {
        diffusion::Coefficients::FIXED_ROWS + (1 + dimension) * species
    }

    /// The fluxes through a face are the flow's, the energy that its right side sees with double
    /// flux, and then each species' mass.
    #[inline(always)]
    pub const fn first_species_flux(dimension: usize) -> usize {
        dimension + 3
    }

    #[inline(always)]
    pub fn at_site(&self, site: u32) -> Makeup {
        Makeup {
            values: self.at_sites.from(site as usize * self.rows()),
            stride: 1,
        }
    }

    /// The caloric state of gas with this density and pressure.
    #[inline(always)]
    pub fn at_pressure(&self, makeup: Makeup, density: f64, pressure: f64) -> Caloric {
        let fractions = |species| makeup.fraction(species);
        self.thermo.at_temperature(
            pressure / (density * self.thermo.gas_constant(fractions)),
            fractions,
        )
    }
}

/// A state with the energy that the stand-in has at this pressure.
#[inline(always)]
pub fn stand_in<const D: usize>(state: Conserved<D>, pressure: f64) -> Conserved<D> {
    Conserved {
        energy: fma(
            STAND_IN.energy_per_pressure,
            pressure,
            state.kinetic_energy(),
        ),
        ..state
    }
}

impl Flow {
    /// The solution after its reactions have caught up.
    pub const REACTED_LEVEL: usize = 2;

    #[inline(always)]
    pub fn is_mixture(&self) -> bool {
        self.mixture.species() > 0
    }

    #[inline(always)]
    pub fn makeup(&self, level: usize, slot: usize) -> Makeup {
        let first = level * self.mixture.rows() * self.slots + slot;
        Makeup {
            values: self.mixture.in_cells.from(first),
            stride: self.slots,
        }
    }

    /// The gas that sound in a cell travels through.
    #[inline(always)]
    pub fn gas_in(&self, level: usize, slot: usize) -> Gas {
        if self.is_mixture() {
            self.makeup(level, slot).gas()
        } else {
            self.gas
        }
    }

    /// Writes all of a cell but its fractions and its times. `state` has the true energy.
    #[inline(always)]
    pub(super) fn set_mixed<const D: usize>(
        &self,
        level: usize,
        cell: usize,
        state: Conserved<D>,
        caloric: Caloric,
    ) {
        let (makeup, pressure) = (
            self.makeup(level, cell),
            state.density * caloric.gas_constant * caloric.temperature,
        );
        makeup.set(row::ENERGY, state.energy);
        makeup.set_caloric(caloric);
        self.level::<D>(level)
            .set(cell, stand_in(state, pressure), pressure);
    }

    /// The same for a cell whose fractions are set, from its pressure. Says whether it is physical.
    #[inline(always)]
    pub(super) fn set_mixed_at_pressure<const D: usize>(
        &self,
        level: usize,
        cell: usize,
        state: Conserved<D>,
        pressure: f64,
    ) -> bool {
        let caloric = self
            .mixture
            .at_pressure(self.makeup(level, cell), state.density, pressure);
        let energy = fma(state.density, caloric.energy, state.kinetic_energy());
        self.set_mixed(level, cell, Conserved { energy, ..state }, caloric);
        Primitive {
            pressure,
            ..STAND_IN.primitive(state)
        }
        .is_physical()
            && caloric.cv > 0.0
            && energy.is_finite()
    }

    /// The first species' departure at a point. The others follow, `GROUPS` apart.
    #[inline(always)]
    fn departures(&self, seat: usize, point: usize) -> View<f64> {
        let row = seat / GROUPS * self.face_states.points_per_cell + point;
        self.mixture
            .departures
            .from(row * self.mixture.species() * GROUPS + seat % GROUPS)
    }
}
