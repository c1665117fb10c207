//! The gas on one side of a face point.
//!
//! Its density follows from its moles and its composition, so that where the pressure and the
//! temperature are the same in every cell they are at every point too (Johnsen and Ham 2012).

use eider_core::gas::Primitive;
use eider_core::math::{add_scaled, fma, max, quick_inverse, subtract};
use eider_core::parallel::{GROUPS, View};
use eider_layout::mixture::{MixtureState, row};
use eider_layout::table::GRADIENT_ORDER;

use super::Mixture;
use crate::Flow;

#[derive(Clone, Copy)]
pub(super) struct Side {
    mixture_state: MixtureState,
    /// The moles at the point, and then the face increments.
    values: View<f64>,
    share: f64,
    /// Makes the masses add up to 1.
    per_mass: f64,
    pub gas_constant: f64,
}

impl Side {
    /// The gas of a cell's mean, or of a boundary point.
    #[inline(always)]
    pub fn flat(flow: &Flow, mixture_state: MixtureState) -> Self {
        Self {
            mixture_state,
            values: flow.model.mixture.at_points.part(0, 0),
            share: 0.0,
            per_mass: 1.0,
            gas_constant: quick_inverse(mixture_state.get(row::MOLAR_MASS)),
        }
    }

    #[inline(always)]
    pub fn at_point(
        flow: &Flow,
        mixture_state: MixtureState,
        cell: usize,
        place: (usize, usize),
    ) -> Self {
        let mixture = &flow.model.mixture;
        let mut side = Self {
            mixture_state,
            values: flow.at_point(place.0, place.1),
            share: mixture.shares.get(cell),
            per_mass: 1.0,
            gas_constant: 0.0,
        };
        let (mut mass, mut moles) = (0.0, 0.0);
        for species in 0..mixture.species() {
            // No branch holds up the loads.
            let own = side.mass(species, side.face_increment(species));
            mass += own;
            moles = fma(own, mixture.thermo.gas_constants.get(species), moles);
        }
        side.per_mass = quick_inverse(mass);
        side.gas_constant = moles * side.per_mass;
        side
    }

    /// The state at a point of a cell, where the flow's reconstruction gave `usual`.
    #[inline(always)]
    pub fn state<const D: usize>(
        self,
        flow: &Flow,
        level: usize,
        cell: usize,
        usual: Primitive<D>,
    ) -> Primitive<D> {
        let density = self.values.get(0) * quick_inverse(self.gas_constant);
        if flow.mesh.order == GRADIENT_ORDER {
            return Primitive { density, ..usual };
        }
        // TENO's velocity is a momentum over its own density. Where that is too low, the velocity
        // strays too far from the cell's for a heavier gas to have it, and sound would grow.
        let mean = flow
            .state
            .gas
            .primitive(flow.state.level::<D>(level).get::<D>(cell));
        let excess = max(1.0 - usual.density * quick_inverse(density), 0.0);
        let blend = flow.model.mixture.blends.get(cell);
        Primitive {
            density: fma(blend, density - usual.density, usual.density),
            velocity: add_scaled(
                usual.velocity,
                blend * excess,
                subtract(mean.velocity, usual.velocity),
            ),
            ..usual
        }
    }

    #[inline(always)]
    pub fn fraction(self, species: usize) -> f64 {
        let face_increment = if self.share > 0.0 {
            self.face_increment(species)
        } else {
            0.0
        };
        self.per_mass * self.mass(species, face_increment)
    }

    #[inline(always)]
    fn face_increment(self, species: usize) -> f64 {
        self.values
            .get(Mixture::place_at_point(row::FRACTIONS + species) * GROUPS)
    }

    /// In as many moles as a unit mass of the cell's gas has.
    #[inline(always)]
    fn mass(self, species: usize, face_increment: f64) -> f64 {
        let mean = self.mixture_state.fraction(species);
        // The face increments are bounded, so only round-off can be below zero.
        let departed = max(fma(self.share, face_increment, mean), 0.0);
        if self.share > 0.0 { departed } else { mean }
    }
}
