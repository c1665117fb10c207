//! Viscous stress and heat conduction.
//!
//! Temperature appears throughout as `warmth`, which is R T and so also p / rho.

use super::subgrid::{self, SubgridModel};
use crate::gas::{Conserved, Gas};
use crate::math::{add, add_scaled, dot, fma, max, scale, sqrt, subtract};

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Transport {
    pub is_viscous: bool,
    /// The viscosity, or the factor of Sutherland's law. It is zero for a mixture, which has its own.
    pub coefficient: f64,
    /// R times Sutherland's constant. It is negative if the viscosity is constant.
    pub sutherland: f64,
    pub per_prandtl: f64,
    pub subgrid: SubgridModel,
}

impl Transport {
    /// The viscosity and the conductivity for warmth, with their sub-grid parts.
    #[inline(always)]
    pub fn coefficients(self, gas: Gas, warmth: f64, eddy_viscosity: f64) -> (f64, f64) {
        let law = if self.sutherland < 0.0 {
            1.0
        } else {
            warmth * sqrt(warmth) / (warmth + self.sutherland)
        };
        let viscosity = self.coefficient * law;
        let per_capacity = fma(
            viscosity,
            self.per_prandtl,
            eddy_viscosity * (1.0 / subgrid::PRANDTL),
        );
        (
            viscosity + eddy_viscosity,
            gas.gamma * gas.energy_per_pressure * per_capacity,
        )
    }
}

/// What diffusion depends on at one place.
#[derive(Clone, Copy, Debug)]
pub struct Diffusion<const D: usize> {
    pub velocity: [f64; D],
    pub warmth: f64,
    /// The gradient of each component of the velocity.
    pub strain: [[f64; D]; D],
    pub warmth_gradient: [f64; D],
    /// Radial velocity over radius in axisymmetric flow, and otherwise zero.
    pub hoop_rate: f64,
    pub viscosity: f64,
    pub conductivity: f64,
}

impl<const D: usize> Diffusion<D> {
    #[inline(always)]
    pub fn divergence(&self) -> f64 {
        let mut sum = self.hoop_rate;
        for axis in 0..D {
            sum += self.strain[axis][axis];
        }
        sum
    }

    #[inline(always)]
    pub fn vorticity_squared(&self) -> f64 {
        let mut sum = 0.0;
        for row in 0..D {
            for column in 0..row {
                let component = self.strain[row][column] - self.strain[column][row];
                sum = fma(component, component, sum);
            }
        }
        sum
    }

    /// The faster of the diffusivities of momentum and heat.
    #[inline(always)]
    pub fn diffusivity(&self, gas: Gas, density: f64) -> f64 {
        max(
            4.0 / 3.0 * self.viscosity,
            (gas.gamma - 1.0) * self.conductivity,
        ) * (1.0 / density)
    }

    #[inline(always)]
    pub fn hoop_stress(&self) -> f64 {
        2.0 * self.viscosity * fma(-1.0 / 3.0, self.divergence(), self.hoop_rate)
    }

    #[inline(always)]
    pub fn midway_to(&self, other: &Self) -> Self {
        let mut strain = self.strain;
        for row in 0..D {
            strain[row] = scale(0.5, add(strain[row], other.strain[row]));
        }
        Self {
            velocity: scale(0.5, add(self.velocity, other.velocity)),
            warmth: 0.5 * (self.warmth + other.warmth),
            strain,
            warmth_gradient: scale(0.5, add(self.warmth_gradient, other.warmth_gradient)),
            hoop_rate: 0.5 * (self.hoop_rate + other.hoop_rate),
            viscosity: 0.5 * (self.viscosity + other.viscosity),
            conductivity: 0.5 * (self.conductivity + other.conductivity),
        }
    }

    /// Corrects the gradients to match the change from `from` to `to`, which lie `span` apart.
    /// Changing only the part normal to the face keeps thin, skewed cells damped.
    #[inline(always)]
    pub fn corrected(mut self, from: &Self, to: &Self, span: [f64; D], area: [f64; D]) -> Self {
        let direction = scale(1.0 / dot(span, area), area);
        let correct = |gradient: [f64; D], change: f64| {
            add_scaled(gradient, change - dot(gradient, span), direction)
        };
        let change = subtract(to.velocity, from.velocity);
        for row in 0..D {
            self.strain[row] = correct(self.strain[row], change[row]);
        }
        self.warmth_gradient = correct(self.warmth_gradient, to.warmth - from.warmth);
        self
    }

    /// The viscous force of the gas beyond a face on the gas behind it.
    #[inline(always)]
    pub fn traction(&self, area: [f64; D]) -> [f64; D] {
        let mut traction = scale(-2.0 / 3.0 * self.divergence(), area);
        for row in 0..D {
            traction[row] += dot(self.strain[row], area);
            traction = add_scaled(traction, area[row], self.strain[row]);
        }
        scale(self.viscosity, traction)
    }

    /// What diffusion carries through a face, in the direction of its area vector.
    #[inline(always)]
    pub fn flux(&self, area: [f64; D]) -> Conserved<D> {
        let momentum = scale(-1.0, self.traction(area));
        let energy = fma(
            -self.conductivity,
            dot(self.warmth_gradient, area),
            dot(momentum, self.velocity),
        );
        Conserved {
            density: 0.0,
            momentum,
            energy,
        }
    }
}
