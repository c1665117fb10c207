//! Riemann solvers, in the axes of a face: along its normal, and then two across it.

mod hlld;
mod hlle;
mod roe;
#[cfg(test)]
mod tests;

use eider_core::gas::Gas;
use eider_core::math::{add_scaled, dot, fma, quick_inverse, quick_inverses, quick_sqrt, scale};
pub use hlle::lax_friedrichs;

/// With a gamma of 1 and no heat, each serves an isothermal gas too. HLLD is then a relaxation solver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Solver {
    Hlld,
    Hlle,
    Roe,
}

impl Solver {
    pub const BY_NAME: &[(&str, Self)] = &[
        ("hlld", Self::Hlld),
        ("hlle", Self::Hlle),
        ("roe", Self::Roe),
    ];

    #[inline(always)]
    pub fn solve(self, face: Face, left: Side, right: Side) -> Amounts {
        match self {
            Self::Hlld => hlld::hlld(face, left, right),
            Self::Hlle => hlle::hlle(face, left, right),
            Self::Roe => roe::roe(face, left, right),
        }
    }
}

/// What both sides of a face share.
#[derive(Clone, Copy)]
pub struct Face {
    pub gas: Gas,
    pub normal_field: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Side {
    pub density: f64,
    /// Along the normal.
    pub speed: f64,
    pub sideways: [f64; 2],
    pub pressure: f64,
    /// Across the normal.
    pub field: [f64; 2],
}

/// Mass, three momenta, energy and the field across the normal; or their flux.
pub type Amounts = [f64; 7];

impl Face {
    #[inline(always)]
    fn magnetic_pressure(self, side: Side) -> f64 {
        0.5 * fma(
            self.normal_field,
            self.normal_field,
            dot(side.field, side.field),
        )
    }

    #[inline(always)]
    fn total_pressure(self, side: Side) -> f64 {
        side.pressure + self.magnetic_pressure(side)
    }

    /// The product of the velocity and the field.
    #[inline(always)]
    fn alignment(self, side: Side) -> f64 {
        fma(
            side.speed,
            self.normal_field,
            dot(side.sideways, side.field),
        )
    }

    #[inline(always)]
    fn energy(self, side: Side) -> f64 {
        let motion =
            0.5 * side.density * fma(side.speed, side.speed, dot(side.sideways, side.sideways));
        fma(
            self.gas.energy_per_pressure,
            side.pressure,
            motion + self.magnetic_pressure(side),
        )
    }

    #[inline(always)]
    fn amounts(self, side: Side) -> Amounts {
        side.with_energy(self.energy(side))
    }

    #[inline(always)]
    fn flux(self, side: Side) -> Amounts {
        let (mass, pressure, normal) = (
            side.density * side.speed,
            self.total_pressure(side),
            self.normal_field,
        );
        let momentum = add_scaled(scale(mass, side.sideways), -normal, side.field);
        let field = add_scaled(scale(side.speed, side.field), -normal, side.sideways);
        let energy = fma(
            side.speed,
            self.energy(side) + pressure,
            -normal * self.alignment(side),
        );
        [
            mass,
            fma(mass, side.speed, fma(-normal, normal, pressure)),
            momentum[0],
            momentum[1],
            energy,
            field[0],
            field[1],
        ]
    }

    #[inline(always)]
    pub fn fast_speed(self, side: Side) -> f64 {
        quick_sqrt(self.fast_modulus(side) * quick_inverse(side.density))
    }

    #[inline(always)]
    fn fast_speeds(self, left: Side, right: Side) -> [f64; 2] {
        let volumes = quick_inverses([left.density, right.density]);
        [
            quick_sqrt(self.fast_modulus(left) * volumes[0]),
            quick_sqrt(self.fast_modulus(right) * volumes[1]),
        ]
    }

    /// The density times the square of the fast speed.
    #[inline(always)]
    fn fast_modulus(self, side: Side) -> f64 {
        let (stiffness, whole) = (
            self.gas.gamma * side.pressure,
            2.0 * self.magnetic_pressure(side),
        );
        let root = quick_sqrt(fma(
            whole - stiffness,
            whole - stiffness,
            4.0 * stiffness * dot(side.field, side.field),
        ));
        0.5 * (stiffness + whole + root)
    }
}

impl Side {
    #[inline(always)]
    pub fn new([density, speed, v, w, pressure, first, second]: [f64; 7]) -> Self {
        Self {
            density,
            speed,
            sideways: [v, w],
            pressure,
            field: [first, second],
        }
    }

    #[inline(always)]
    fn with_energy(self, energy: f64) -> Amounts {
        let momentum = scale(self.density, self.sideways);
        [
            self.density,
            self.density * self.speed,
            momentum[0],
            momentum[1],
            energy,
            self.field[0],
            self.field[1],
        ]
    }
}
