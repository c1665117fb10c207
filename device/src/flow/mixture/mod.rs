//! Mixtures of thermally perfect gases in a flow.
//!
//! The flow's states hold a [`SURROGATE_GAS`] with the mixture's density, velocity and pressure, so that
//! gradients, MUSCL and TENO need know nothing of species. It is only a way to store the pressure,
//! and its gamma enters no result. Each cell's [`MixtureState`] holds the rest.

mod counterflow;
mod diffusion;
pub mod double_flux;
pub mod energy;
pub mod flux;
pub mod range;
mod runs;
mod side;
pub mod slopes;
pub mod split;
pub mod teno;
mod thickening;
pub mod update;

pub use thickening::{Flame, Heats, Thickening};

use super::storage::{Flow, States};
use crate::chemistry::thermo::Caloric;
use crate::chemistry::{Thermo, Transport};
use crate::gas::{Conserved, Gas, Primitive};
use crate::math::fma;
use crate::parallel::{GROUPS, View};
use range::FitRanges;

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

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Mixture {
    pub thermo: Thermo,
    pub transport: Transport,
    pub thickening: Thickening,
    pub flame: Flame,
    pub ranges: FitRanges,
    pub is_unity_lewis: bool,
    pub is_double_flux: bool,
    /// Whether the flux takes gas from both sides of a contact, as HLL does.
    pub smears_contacts: bool,
    /// If so, a step starts from [`Flow::REACTED_LEVEL`].
    pub reacts: bool,
    /// By level, then row, then slot.
    pub in_cells: View<f64>,
    /// By boundary point, then row.
    pub at_boundary_points: View<f64>,
    /// Laid out as face states are: the moles at a point, and then each species' face increment from its
    /// cell's fraction, as a mass in as many moles as a unit mass of the cell's gas has.
    pub at_points: View<f64>,
    /// By cell: the share of the face increments that is kept.
    pub shares: View<f64>,
    /// By cell, with TENO: the weight of the density that the moles give, against the flow's own.
    pub blends: View<f64>,
    /// By cell, with TENO: what the smooth pass sensed, until that of the species replaces it.
    pub variances: View<f64>,
    /// By row, then reconstructed cell: what [`diffusion::Coefficients`] holds.
    pub coefficients: View<f64>,
}

/// What the gas at one place is made of.
#[derive(Clone, Copy)]
pub struct MixtureState {
    values: View<f64>,
    stride: usize,
}

impl MixtureState {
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

impl Mixture {
    /// What the arguments of a kernel hold for one gas.
    pub const NONE: Self = Self {
        thermo: Thermo::NONE,
        transport: Transport::NONE,
        thickening: Thickening::NONE,
        flame: Flame::NONE,
        ranges: FitRanges::NONE,
        is_unity_lewis: false,
        is_double_flux: false,
        smears_contacts: false,
        reacts: false,
        in_cells: View::empty(),
        at_boundary_points: View::empty(),
        at_points: View::empty(),
        shares: View::empty(),
        blends: View::empty(),
        variances: View::empty(),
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
        diffusion::Coefficients::FIXED_ROWS + species + dimension * (1 + species)
    }

    /// The fluxes through a face are the flow's, each species' mass, and any [`double_flux::ROWS`].
    #[inline(always)]
    pub const fn first_species_flux(dimension: usize) -> usize {
        dimension + 2
    }

    /// Which of a point's numbers belongs to a row of its cell's mixture state.
    #[inline(always)]
    pub const fn place_at_point(row: usize) -> usize {
        row - row::MOLES
    }

    #[inline(always)]
    pub fn at_boundary_point(&self, boundary_point: u32) -> MixtureState {
        MixtureState {
            values: self
                .at_boundary_points
                .from(boundary_point as usize * self.rows()),
            stride: 1,
        }
    }

    /// The caloric state of gas with this density and pressure.
    #[inline(always)]
    pub fn at_pressure(&self, mixture_state: MixtureState, density: f64, pressure: f64) -> Caloric {
        let fractions = |species| mixture_state.fraction(species);
        self.thermo.at_temperature(
            pressure / (density * self.thermo.gas_constant(fractions)),
            fractions,
        )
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

impl Flow {
    /// The solution after its reactions have caught up.
    pub const REACTED_LEVEL: usize = 2;

    #[inline(always)]
    pub fn is_mixture(&self) -> bool {
        self.mixture.species() > 0
    }

    #[inline(always)]
    pub fn mixture_state(&self, level: usize, slot: usize) -> MixtureState {
        let first = level * self.mixture.rows() * self.slots + slot;
        MixtureState {
            values: self.mixture.in_cells.from(first),
            stride: self.slots,
        }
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

    /// Writes all of a cell but its fractions and its times. `state` has the true energy.
    #[inline(always)]
    pub(super) fn set_mixed<const D: usize>(
        &self,
        level: usize,
        cell: usize,
        state: Conserved<D>,
        caloric: Caloric,
    ) {
        let (mixture_state, moles) = (
            self.mixture_state(level, cell),
            state.density * caloric.gas_constant,
        );
        let pressure = moles * caloric.temperature;
        mixture_state.set(row::MOLES, moles);
        mixture_state.set(row::ENERGY, state.energy);
        mixture_state.set_caloric(caloric);
        self.level::<D>(level)
            .set(cell, surrogate(state, pressure), pressure);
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
        let caloric =
            self.mixture
                .at_pressure(self.mixture_state(level, cell), state.density, pressure);
        let energy = fma(state.density, caloric.energy, state.kinetic_energy());
        self.set_mixed(level, cell, Conserved { energy, ..state }, caloric);
        Primitive {
            pressure,
            ..SURROGATE_GAS.primitive(state)
        }
        .is_physical()
            && caloric.cv > 0.0
            && energy.is_finite()
    }

    /// Gives a mirror image in this state the composition of `from`.
    #[inline(always)]
    pub(super) fn set_ghost_mixture_state<const D: usize>(
        &self,
        level: usize,
        slot: usize,
        from: MixtureState,
        state: Primitive<D>,
    ) {
        let (mixture_state, molar_mass) =
            (self.mixture_state(level, slot), from.get(row::MOLAR_MASS));
        mixture_state.copy_rows(from, row::FRACTIONS..self.mixture.rows());
        mixture_state.set(row::MOLAR_MASS, molar_mass);
        mixture_state.set(row::TEMPERATURE, state.rt() * molar_mass);
        mixture_state.set(row::MOLES, state.density / molar_mass);
    }

    /// A point's numbers in [`Mixture::at_points`], which are `GROUPS` apart.
    #[inline(always)]
    fn at_point(&self, batch_slot: usize, point: usize) -> View<f64> {
        let row = batch_slot / GROUPS * self.face_states.points_per_cell + point;
        let count = Mixture::place_at_point(self.mixture.rows());
        self.mixture
            .at_points
            .from(row * count * GROUPS + batch_slot % GROUPS)
    }
}
