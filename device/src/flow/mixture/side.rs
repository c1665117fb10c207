//! The gas on one side of a face point.
//!
//! Its density follows from its moles and its composition, so that where the pressure and the
//! temperature are the same in every cell they are at every point too (Johnsen and Ham 2012).

use super::{Makeup, Mixture, row};
use crate::flow::storage::Flow;
use crate::gas::Primitive;
use crate::math::{add_scaled, fma, max, quick_inverse, subtract};
use crate::parallel::{GROUPS, View};
use crate::teno::setup::GRADIENT_ORDER;

#[derive(Clone, Copy)]
pub(super) struct Side {
    makeup: Makeup,
    /// The moles at the point, and then the departures.
    values: View<f64>,
    share: f64,
    /// Makes the masses add up to 1.
    per_mass: f64,
    pub gas_constant: f64,
}

impl Side {
    /// The gas of a cell's mean, or of a boundary's site.
    #[inline(always)]
    pub fn flat(makeup: Makeup) -> Self {
        Self {
            makeup,
            values: View::empty(),
            share: 0.0,
            per_mass: 1.0,
            gas_constant: quick_inverse(makeup.get(row::MOLAR_MASS)),
        }
    }

    #[inline(always)]
    pub fn at_point(flow: &Flow, makeup: Makeup, cell: usize, place: (usize, usize)) -> Self {
        let mixture = &flow.mixture;
        let mut side = Self {
            makeup,
            values: flow.at_point(place.0, place.1),
            share: mixture.shares.get(cell),
            per_mass: 1.0,
            gas_constant: 0.0,
        };
        let (mut mass, mut moles) = (0.0, 0.0);
        for species in 0..mixture.species() {
            // No branch holds up the loads.
            let own = side.mass(species, side.departure(species));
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
        if flow.order == GRADIENT_ORDER {
            return Primitive { density, ..usual };
        }
        // TENO's velocity is a momentum over its own density. Where that is too low, the velocity
        // strays too far from the cell's for a heavier gas to have it, and sound would grow.
        let mean = flow.gas.primitive(flow.level::<D>(level).get::<D>(cell));
        let excess = max(1.0 - usual.density * quick_inverse(density), 0.0);
        let blend = flow.mixture.blends.get(cell);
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
        let departure = if self.share > 0.0 {
            self.departure(species)
        } else {
            0.0
        };
        self.per_mass * self.mass(species, departure)
    }

    #[inline(always)]
    fn departure(self, species: usize) -> f64 {
        self.values
            .get(Mixture::place_at_point(row::FRACTIONS + species) * GROUPS)
    }

    /// In as many moles as a unit mass of the cell's gas has.
    #[inline(always)]
    fn mass(self, species: usize, departure: f64) -> f64 {
        let mean = self.makeup.fraction(species);
        // The departures are bounded, so only round-off can be below zero.
        let departed = max(fma(self.share, departure, mean), 0.0);
        if self.share > 0.0 { departed } else { mean }
    }
}
