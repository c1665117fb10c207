//! What a plasma may have beyond ideal MHD.

use eider_core::math::{Vector, max};

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Physics {
    /// Both are kinematic.
    pub viscosity: f64,
    pub resistivity: f64,
    pub gravity: Vector,
    /// The square of the speed of sound of an isothermal gas, whose gamma is 1.
    pub pressure_per_density: f64,
    pub is_isothermal: bool,
    pub scalars: usize,
}

impl Physics {
    pub const IDEAL: Self = Self {
        viscosity: 0.0,
        resistivity: 0.0,
        gravity: [0.0; 3],
        pressure_per_density: 0.0,
        is_isothermal: false,
        scalars: 0,
    };

    /// That of whatever diffuses fastest.
    #[inline(always)]
    pub fn diffusivity(&self) -> f64 {
        max(4.0 / 3.0 * self.viscosity, self.resistivity)
    }

    #[inline(always)]
    pub fn has_gravity(&self) -> bool {
        let [x, y, z] = self.gravity;
        x != 0.0 || y != 0.0 || z != 0.0
    }
}
