//! The states of a perfect gas.

use core::ops::{Index, IndexMut};

use crate::math::{add_scaled, dot, fma, leading, quick_inverse, quick_sqrt, scale};

/// Conserved variables in three dimensions.
pub const MAX_VARIABLES: usize = 5;

/// Amounts per volume, or a flux or difference of them. Indexing runs through the fields in order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conserved<const D: usize> {
    pub density: f64,
    pub momentum: [f64; D],
    pub energy: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Primitive<const D: usize> {
    pub density: f64,
    pub velocity: [f64; D],
    pub pressure: f64,
}

impl<const D: usize> Conserved<D> {
    pub const VARIABLES: usize = D + 2;
    pub const ZERO: Self = Self {
        density: 0.0,
        momentum: [0.0; D],
        energy: 0.0,
    };

    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> f64) -> Self {
        let mut state = Self::ZERO;
        for variable in 0..Self::VARIABLES {
            state[variable] = value(variable);
        }
        state
    }

    /// `self + factor * other`.
    #[inline(always)]
    pub fn add_scaled(self, factor: f64, other: Self) -> Self {
        Self {
            density: fma(factor, other.density, self.density),
            momentum: add_scaled(self.momentum, factor, other.momentum),
            energy: fma(factor, other.energy, self.energy),
        }
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> Self {
        self.add_scaled(-1.0, other)
    }

    #[inline(always)]
    pub fn midway_to(self, other: Self) -> Self {
        self.add_scaled(0.5, other.minus(self))
    }

    #[inline(always)]
    pub fn kinetic_energy(self) -> f64 {
        0.5 * dot(self.momentum, self.momentum) / self.density
    }
}

impl<const D: usize> Index<usize> for Conserved<D> {
    type Output = f64;

    #[inline(always)]
    fn index(&self, variable: usize) -> &f64 {
        match variable {
            0 => &self.density,
            _ if variable <= D => &self.momentum[variable - 1],
            _ => &self.energy,
        }
    }
}

impl<const D: usize> IndexMut<usize> for Conserved<D> {
    #[inline(always)]
    fn index_mut(&mut self, variable: usize) -> &mut f64 {
        match variable {
            0 => &mut self.density,
            _ if variable <= D => &mut self.momentum[variable - 1],
            _ => &mut self.energy,
        }
    }
}

impl<const D: usize> Primitive<D> {
    /// R T.
    #[inline(always)]
    pub fn rt(self) -> f64 {
        self.pressure / self.density
    }

    /// The state at another pressure and the same temperature.
    #[inline(always)]
    pub fn at_pressure(self, pressure: f64) -> Self {
        Self {
            density: self.density * (pressure / self.pressure),
            pressure,
            ..self
        }
    }

    /// Whether density and pressure are positive and everything is finite.
    #[inline(always)]
    pub fn is_physical(self) -> bool {
        let size = self.density + self.pressure + dot(self.velocity, self.velocity);
        self.density > 0.0 && self.pressure > 0.0 && size < f64::INFINITY
    }
}

impl Primitive<3> {
    #[inline(always)]
    pub fn from_array([density, x, y, z, pressure]: [f64; MAX_VARIABLES]) -> Self {
        Self {
            density,
            velocity: [x, y, z],
            pressure,
        }
    }

    #[inline(always)]
    pub fn to_array(self) -> [f64; MAX_VARIABLES] {
        let [x, y, z] = self.velocity;
        [self.density, x, y, z, self.pressure]
    }

    /// The state without the velocity components that a mesh of dimension `D` lacks.
    #[inline(always)]
    pub fn leading<const D: usize>(self) -> Primitive<D> {
        Primitive {
            density: self.density,
            velocity: leading(self.velocity),
            pressure: self.pressure,
        }
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Gas {
    pub gamma: f64,
    /// 1 / (gamma - 1): internal energy per volume over pressure.
    pub energy_per_pressure: f64,
}

impl Gas {
    #[inline(always)]
    pub const fn new(gamma: f64) -> Self {
        Self {
            gamma,
            energy_per_pressure: 1.0 / (gamma - 1.0),
        }
    }

    #[inline(always)]
    pub fn primitive<const D: usize>(self, state: Conserved<D>) -> Primitive<D> {
        let velocity = scale(quick_inverse(state.density), state.momentum);
        let internal_energy = fma(-0.5, dot(velocity, state.momentum), state.energy);
        Primitive {
            density: state.density,
            velocity,
            pressure: (self.gamma - 1.0) * internal_energy,
        }
    }

    #[inline(always)]
    pub fn conserved<const D: usize>(self, state: Primitive<D>) -> Conserved<D> {
        let momentum = scale(state.density, state.velocity);
        let energy = fma(
            self.energy_per_pressure,
            state.pressure,
            0.5 * dot(momentum, state.velocity),
        );
        Conserved {
            density: state.density,
            momentum,
            energy,
        }
    }

    #[inline(always)]
    pub fn sound_speed_squared<const D: usize>(self, state: Primitive<D>) -> f64 {
        // The reciprocal is the one that `primitive` takes, so the compiler divides once.
        self.gamma * state.pressure * quick_inverse(state.density)
    }

    #[inline(always)]
    pub fn sound_speed<const D: usize>(self, state: Primitive<D>) -> f64 {
        quick_sqrt(self.sound_speed_squared(state))
    }

    /// Whether the gas outruns sound in the direction of a unit vector.
    #[inline(always)]
    pub fn is_supersonic<const D: usize>(self, state: Primitive<D>, direction: [f64; D]) -> bool {
        dot(state.velocity, direction) >= self.sound_speed(state)
    }

    /// The Euler flux through unit area.
    #[inline(always)]
    pub fn flux<const D: usize>(self, state: Primitive<D>, normal: [f64; D]) -> Conserved<D> {
        let (carried, speed) = (self.conserved(state), dot(state.velocity, normal));
        Conserved {
            density: speed * carried.density,
            momentum: add_scaled(scale(speed, carried.momentum), state.pressure, normal),
            energy: speed * (carried.energy + state.pressure),
        }
    }
}
