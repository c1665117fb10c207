//! Mixtures of thermally perfect gases in a flow.

mod counterflow;
mod diffusion;
pub mod double_flux;
pub mod energy;
pub mod flux;
pub mod range;
mod runs;
mod side;
pub mod slopes;
pub mod soret;
pub mod split;
pub mod teno;
mod thickening;
pub mod update;

pub use thickening::{Flame, Heats, Thickening};

use eider_core::gas::{Conserved, Primitive};
use eider_core::math::fma;
use eider_core::parallel::{GROUPS, View};
use eider_core::thermo::{Caloric, Thermo};
use eider_core::transport::Transport;
use eider_layout::mixture::{MixtureState, SURROGATE_GAS, row, surrogate};

use crate::Flow;
use range::FitRanges;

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
    /// By boundary point, then row.
    pub at_boundary_points: View<f64>,
    /// Laid out as face states are: the moles at a point, and then each species' face increment from its
    /// cell's fraction, as a mass in as many moles as a unit mass of the cell's gas has.
    pub at_points: View<f64>,
    /// By cell: the share of the face increments that is kept.
    pub shares: View<f64>,
    /// By cell, with TENO: the weight of the density that the moles give, against the flow's own.
    pub blends: View<f64>,
    /// By row, then reconstructed cell: what [`diffusion::Coefficients`] holds.
    pub coefficients: View<f64>,
}

impl Mixture {
    /// That of [`Self::coefficients`] with the time that a cell reacts for in unit time.
    pub const PACE_ROW: usize = diffusion::Coefficients::PACE;

    #[inline(always)]
    pub fn species(&self) -> usize {
        self.thermo.species()
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        row::FRACTIONS + self.species()
    }

    /// The rows of [`Self::coefficients`].
    #[inline(always)]
    pub const fn coefficient_rows(dimension: usize, species: usize) -> usize {
        diffusion::Coefficients::FIXED_ROWS + species + dimension * (1 + species)
    }

    /// Among the rows of [`Flow::fluxes`].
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
        let first = boundary_point as usize * self.rows();
        MixtureState::new(self.at_boundary_points.from(first), 1)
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

impl Flow {
    /// Writes all of a cell but its fractions and its times. `state` has the true energy.
    #[inline(always)]
    pub(crate) fn set_mixed<const D: usize>(
        &self,
        level: usize,
        cell: usize,
        state: Conserved<D>,
        caloric: Caloric,
    ) {
        let (mixture_state, moles) = (
            self.state.mixture_state(level, cell),
            state.density * caloric.gas_constant,
        );
        let pressure = moles * caloric.temperature;
        mixture_state.set(row::MOLES, moles);
        mixture_state.set(row::ENERGY, state.energy);
        mixture_state.set_caloric(caloric);
        self.state
            .level::<D>(level)
            .set(cell, surrogate(state, pressure), pressure);
    }

    /// The same for a cell whose fractions are set, from its pressure. Says whether it is physical.
    #[inline(always)]
    pub(crate) fn set_mixed_at_pressure<const D: usize>(
        &self,
        level: usize,
        cell: usize,
        state: Conserved<D>,
        pressure: f64,
    ) -> bool {
        let caloric = self.model.mixture.at_pressure(
            self.state.mixture_state(level, cell),
            state.density,
            pressure,
        );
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
    pub(crate) fn set_ghost_mixture_state<const D: usize>(
        &self,
        level: usize,
        slot: usize,
        from: MixtureState,
        state: Primitive<D>,
    ) {
        let (mixture_state, molar_mass) = (
            self.state.mixture_state(level, slot),
            from.get(row::MOLAR_MASS),
        );
        mixture_state.copy_rows(from, row::FRACTIONS..self.model.mixture.rows());
        mixture_state.set(row::MOLAR_MASS, molar_mass);
        mixture_state.set(row::TEMPERATURE, state.rt() * molar_mass);
        mixture_state.set(row::MOLES, state.density / molar_mass);
    }

    /// A point's numbers in [`Mixture::at_points`], which are `GROUPS` apart.
    #[inline(always)]
    fn at_point(&self, batch_slot: usize, point: usize) -> View<f64> {
        let row = batch_slot / GROUPS * self.state.face_states.points_per_cell + point;
        let count = Mixture::place_at_point(self.model.mixture.rows());
        self.model
            .mixture
            .at_points
            .from(row * count * GROUPS + batch_slot % GROUPS)
    }
}
