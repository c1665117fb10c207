//! The waves of the Euler equations along one direction.

use bytemuck::{Pod, Zeroable};

use crate::gas::{Conserved, Gas, Primitive};
use crate::math::{Vector, add_scaled, dot, fma, leading, padded, scale};

/// The families of waves: sound against the normal, sound along it, entropy, and shear.
pub const FAMILIES: usize = 4;

/// A small change of state split into waves, each relative to the state and so free of units.
/// Shear stays a vector, so that no tangent has to be chosen.
#[derive(Clone, Copy)]
pub struct Waves<const D: usize> {
    /// The strengths of the first three families.
    pub scalars: [f64; 3],
    pub shear: [f64; D],
}

impl<const D: usize> Waves<D> {
    pub const ZERO: Self = Self {
        scalars: [0.0; 3],
        shear: [0.0; D],
    };

    /// The squared strength of each family.
    #[inline(always)]
    pub fn squares(self) -> [f64; FAMILIES] {
        let [against, along, entropy] = self.scalars;
        [
            against * against,
            along * along,
            entropy * entropy,
            dot(self.shear, self.shear),
        ]
    }

    /// Adds to each family its own multiple of `other`.
    #[inline(always)]
    pub fn add_scaled(mut self, factors: [f64; FAMILIES], other: Self) -> Self {
        for family in 0..3 {
            self.scalars[family] =
                fma(factors[family], other.scalars[family], self.scalars[family]);
        }
        self.shear = add_scaled(self.shear, factors[3], other.shear);
        self
    }
}

/// The eigenvectors of the flux Jacobian at one state and unit normal.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Eigensystem {
    normal: Vector,
    velocity: Vector,
    density: f64,
    sound_speed: f64,
    per_density: f64,
    per_sound_speed: f64,
}

impl Eigensystem {
    #[inline(always)]
    pub fn new<const D: usize>(gas: Gas, state: Primitive<D>, normal: [f64; D]) -> Self {
        Self::with_sound_speed(
            state.density,
            state.velocity,
            gas.sound_speed(state),
            normal,
        )
    }

    #[inline(always)]
    pub fn with_sound_speed<const D: usize>(
        density: f64,
        velocity: [f64; D],
        sound_speed: f64,
        normal: [f64; D],
    ) -> Self {
        Self {
            normal: padded(normal),
            velocity: padded(velocity),
            density,
            sound_speed,
            per_density: 1.0 / density,
            per_sound_speed: 1.0 / sound_speed,
        }
    }

    #[inline(always)]
    pub fn split<const D: usize>(&self, gas: Gas, change: Conserved<D>) -> Waves<D> {
        let (normal, velocity) = (leading::<D>(self.normal), leading::<D>(self.velocity));
        let per_impedance = self.per_density * self.per_sound_speed;
        let mach = scale(
            per_impedance,
            add_scaled(change.momentum, -change.density, velocity),
        );
        let internal_energy = fma(
            0.5 * dot(velocity, velocity),
            change.density,
            change.energy - dot(velocity, change.momentum),
        );
        let compression =
            (gas.gamma - 1.0) * per_impedance * self.per_sound_speed * internal_energy;
        let normal_mach = dot(mach, normal);
        Waves {
            scalars: [
                0.5 * (compression - normal_mach),
                0.5 * (compression + normal_mach),
                fma(change.density, self.per_density, -compression),
            ],
            shear: add_scaled(mach, -normal_mach, normal),
        }
    }

    /// The inverse of `split`.
    #[inline(always)]
    pub fn join<const D: usize>(&self, gas: Gas, waves: Waves<D>) -> Conserved<D> {
        let (normal, velocity) = (leading::<D>(self.normal), leading::<D>(self.velocity));
        let [against, along, entropy] = waves.scalars;
        let (compression, impedance) = (along + against, self.density * self.sound_speed);
        let density = self.density * (compression + entropy);
        let impulse = scale(impedance, add_scaled(waves.shear, along - against, normal));
        let pressure = impedance * self.sound_speed * compression;
        let kinetic_energy = fma(
            0.5 * dot(velocity, velocity),
            density,
            dot(velocity, impulse),
        );
        Conserved {
            density,
            momentum: add_scaled(impulse, density, velocity),
            energy: fma(gas.energy_per_pressure, pressure, kinetic_energy),
        }
    }
}
