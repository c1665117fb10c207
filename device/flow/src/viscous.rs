//! Viscous stress and heat conduction.
//!
//! Temperature appears throughout as `rt`, which is R T and so also p / rho.

use core::array::from_fn;
use eider_core::exponential::{exp, ln};

use eider_core::gas::{Conserved, Gas};
use eider_core::math::{add, add_scaled, dot, fma, max, scale, sqrt, subtract};
use eider_core::parallel::View;
use eider_layout::arrays::Pair;

use crate::subgrid::{self, SubgridModel};

#[derive(Clone, Copy, Debug)]
#[repr(C, u64)]
pub enum ViscosityLaw {
    Constant(f64),
    /// `factor (R T)^1.5 / (R T + offset)`.
    Sutherland {
        factor: f64,
        offset: f64,
    },
    /// `factor (R T)^power`.
    Power {
        factor: f64,
        power: f64,
    },
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Transport {
    pub is_viscous: bool,
    /// A mixture has its own, and zero here.
    pub viscosity: ViscosityLaw,
    pub per_prandtl: f64,
    pub subgrid: SubgridModel,
    /// From a sub-grid model, or in the cells at a modelled wall.
    pub has_eddy_viscosity: bool,
}

impl Transport {
    /// The viscosity and the conductivity for a gradient of R T, with their sub-grid parts.
    #[inline(always)]
    pub fn coefficients(self, gas: Gas, rt: f64, eddy_viscosity: f64) -> (f64, f64) {
        let viscosity = match self.viscosity {
            ViscosityLaw::Constant(viscosity) => viscosity,
            ViscosityLaw::Sutherland { factor, offset } => factor * (rt * sqrt(rt) / (rt + offset)),
            ViscosityLaw::Power { factor, power } => factor * exp(power * ln(rt)),
        };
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

/// That of momentum or of heat.
#[inline(always)]
pub fn fastest_diffusivity(gas: Gas, viscosity: f64, conductivity: f64, density: f64) -> f64 {
    max(4.0 / 3.0 * viscosity, (gas.gamma - 1.0) * conductivity) * (1.0 / density)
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
        fastest_diffusivity(gas, self.viscosity, self.conductivity, density)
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

    /// The state that its gradients give some way off.
    #[inline(always)]
    pub fn moved(mut self, way: [f64; D]) -> Self {
        for axis in 0..D {
            self.velocity[axis] += dot(self.velocity_gradient[axis], way);
        }
        self.rt += dot(self.rt_gradient, way);
        self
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

    /// What diffusion carries through a face from this cell to another.
    #[inline(always)]
    pub fn flux_to(&self, other: &Self, centroid_offset: [f64; D], area: [f64; D]) -> Conserved<D> {
        self.midway_to(other)
            .corrected(self, other, centroid_offset, area)
            .flux(area)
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

/// Each cell's [`ViscousState`], with each pair of its numbers an array of its own.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ViscousStates {
    pub pairs: View<Pair>,
    pub cells: usize,
}

impl ViscousStates {
    pub(crate) const MOST_NUMBERS: usize = 2 * Self::pairs_per_cell(3);

    /// A row for each velocity component and for R T, then the coefficients and the hoop rate.
    #[inline(always)]
    pub const fn pairs_per_cell(dimension: usize) -> usize {
        ((dimension + 1) * (dimension + 1) + 3) / 2
    }

    #[inline(always)]
    pub fn get<const D: usize>(self, cell: usize) -> ViscousState<D> {
        let mut numbers = [0.0; Self::MOST_NUMBERS];
        for pair in 0..Self::pairs_per_cell(D) {
            [numbers[2 * pair], numbers[2 * pair + 1]] = self.pair(pair, cell);
        }
        Self::state_of(numbers)
    }

    #[inline(always)]
    pub(crate) fn pair(self, pair: usize, cell: usize) -> [f64; 2] {
        self.pairs.get(pair * self.cells + cell).0
    }

    #[inline(always)]
    pub(crate) fn state_of<const D: usize>(numbers: [f64; Self::MOST_NUMBERS]) -> ViscousState<D> {
        let row = |row: usize| {
            (
                numbers[row * (D + 1)],
                from_fn(|axis| numbers[row * (D + 1) + 1 + axis]),
            )
        };
        let ((rt, rt_gradient), rest) = (row(D), (D + 1) * (D + 1));
        ViscousState {
            velocity: from_fn(|axis| row(axis).0),
            rt,
            velocity_gradient: from_fn(|axis| row(axis).1),
            rt_gradient,
            viscosity: numbers[rest],
            conductivity: numbers[rest + 1],
            hoop_rate: if D == 2 { numbers[rest + 2] } else { 0.0 },
        }
    }

    #[inline(always)]
    pub fn set<const D: usize>(self, cell: usize, diffusion: &ViscousState<D>) {
        let number = |index: usize| match (index / (D + 1), index % (D + 1)) {
            (row, 0) if row < D => diffusion.velocity[row],
            (row, column) if row < D => diffusion.velocity_gradient[row][column - 1],
            (row, 0) if row == D => diffusion.rt,
            (row, column) if row == D => diffusion.rt_gradient[column - 1],
            (_, column) => [
                diffusion.viscosity,
                diffusion.conductivity,
                diffusion.hoop_rate,
            ][column],
        };
        for pair in 0..Self::pairs_per_cell(D) {
            self.pairs.set(
                pair * self.cells + cell,
                Pair([number(2 * pair), number(2 * pair + 1)]),
            );
        }
    }
}
