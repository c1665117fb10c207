//! Viscous stress and heat conduction.
//!
//! Temperature appears throughout as `rt`, which is R T and so also p / rho.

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
    /// The viscosity and the conductivity for R T, with their sub-grid parts.
    #[inline(always)]
    pub fn coefficients(self, gas: Gas, rt: f64, eddy_viscosity: f64) -> (f64, f64) {
        let law = if self.sutherland < 0.0 {
            1.0
        } else {
            rt * sqrt(rt) / (rt + self.sutherland)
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
pub struct ViscousState<const D: usize> {
    pub velocity: [f64; D],
    pub rt: f64,
    /// The gradient of each component of the velocity.
    pub velocity_gradient: [[f64; D]; D],
    pub rt_gradient: [f64; D],
    /// Radial velocity over radius in axisymmetric flow, and otherwise zero.
    pub hoop_rate: f64,
    pub viscosity: f64,
    pub conductivity: f64,
}

impl<const D: usize> ViscousState<D> {
    #[inline(always)]
    pub fn divergence(&self) -> f64 {
        let mut sum = self.hoop_rate;
        for axis in 0..D {
            sum += self.velocity_gradient[axis][axis];
        }
        sum
    }

    #[inline(always)]
    pub fn vorticity_squared(&self) -> f64 {
        let mut sum = 0.0;
        for row in 0..D {
            for column in 0..row {
                let component =
                    self.velocity_gradient[row][column] - self.velocity_gradient[column][row];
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
        let mut velocity_gradient = self.velocity_gradient;
        for row in 0..D {
            velocity_gradient[row] = scale(
                0.5,
                add(velocity_gradient[row], other.velocity_gradient[row]),
            );
        }
        Self {
            velocity: scale(0.5, add(self.velocity, other.velocity)),
            rt: 0.5 * (self.rt + other.rt),
            velocity_gradient,
            rt_gradient: scale(0.5, add(self.rt_gradient, other.rt_gradient)),
            hoop_rate: 0.5 * (self.hoop_rate + other.hoop_rate),
            viscosity: 0.5 * (self.viscosity + other.viscosity),
            conductivity: 0.5 * (self.conductivity + other.conductivity),
        }
    }

    /// Corrects the gradients to match the change from `from` to `to`, which lie `centroid_offset` apart.
    /// Changing only the part normal to the face keeps thin, skewed cells damped.
    #[inline(always)]
    pub fn corrected(
        mut self,
        from: &Self,
        to: &Self,
        centroid_offset: [f64; D],
        area: [f64; D],
    ) -> Self {
        let direction = scale(1.0 / dot(centroid_offset, area), area);
        let correct = |gradient: [f64; D], change: f64| {
            add_scaled(gradient, change - dot(gradient, centroid_offset), direction)
        };
        let change = subtract(to.velocity, from.velocity);
        for row in 0..D {
            self.velocity_gradient[row] = correct(self.velocity_gradient[row], change[row]);
        }
        self.rt_gradient = correct(self.rt_gradient, to.rt - from.rt);
        self
    }

    /// The viscous force of the gas beyond a face on the gas behind it.
    #[inline(always)]
    pub fn traction(&self, area: [f64; D]) -> [f64; D] {
        let mut traction = scale(-2.0 / 3.0 * self.divergence(), area);
        for row in 0..D {
            traction[row] += dot(self.velocity_gradient[row], area);
            traction = add_scaled(traction, area[row], self.velocity_gradient[row]);
        }
        scale(self.viscosity, traction)
    }

    /// What diffusion carries through a face, in the direction of its area vector.
    #[inline(always)]
    pub fn flux(&self, area: [f64; D]) -> Conserved<D> {
        let momentum = scale(-1.0, self.traction(area));
        let energy = fma(
            -self.conductivity,
            dot(self.rt_gradient, area),
            dot(momentum, self.velocity),
        );
        Conserved {
            density: 0.0,
            momentum,
            energy,
        }
    }
}
