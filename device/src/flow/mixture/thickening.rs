//! The dynamically thickened flame (Colin and others 2000).

use crate::exponential::{exp, ln};
use crate::math::{max, min, sqrt};

/// The sensor is 1 where c (1 - c) is above this, which is from 5% to 95% burnt.
const SENSOR_FLOOR: f64 = 0.0475;
/// The sub-grid velocity is this times the eddy viscosity, over the density and the cell's width.
const VELOCITY_PER_VISCOSITY: f64 = 28.0;
const KOLMOGOROV: f64 = 1.5;
/// Kolmogorov's constant times pi^(4/3).
const SPECTRUM: f64 = KOLMOGOROV * 4.601_151_114_470_49;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Thickening {
    /// The cells that the flame is to span, over its laminar thickness.
    pub cells_per_thickness: f64,
    pub speed: f64,
    pub unburnt_temperature: f64,
    pub burnt_temperature: f64,
}

/// What multiplies each process in one cell.
pub(super) struct Factors {
    pub diffusion: f64,
    pub subgrid: f64,
    pub reaction: f64,
}

impl Thickening {
    pub const NONE: Self = Self {
        cells_per_thickness: 0.0,
        speed: 0.0,
        unburnt_temperature: 0.0,
        burnt_temperature: 0.0,
    };

    /// `eddy_diffusivity` is the eddy viscosity over the density.
    #[inline(always)]
    pub(super) fn factors(&self, temperature: f64, width: f64, eddy_diffusivity: f64) -> Factors {
        if self.cells_per_thickness == 0.0 {
            return Factors {
                diffusion: 1.0,
                subgrid: 1.0,
                reaction: 1.0,
            };
        }
        let progress = (temperature - self.unburnt_temperature)
            / (self.burnt_temperature - self.unburnt_temperature);
        let sensor = min(max(progress * (1.0 - progress), 0.0) / SENSOR_FLOOR, 1.0);
        let thickening = 1.0 + (max(self.cells_per_thickness * width, 1.0) - 1.0) * sensor;
        let efficiency = efficiency(
            thickening,
            VELOCITY_PER_VISCOSITY * eddy_diffusivity / (width * self.speed),
        );
        Factors {
            diffusion: efficiency * thickening,
            subgrid: 1.0 - sensor,
            reaction: efficiency / thickening,
        }
    }
}

/// The wrinkling that thickening hides, from Charlette, Meneveau and Veynante (2002) with the
/// exponent 1/2. It is bounded by F - 1 (Wang, Boileau and Veynante 2011), so it is 1 where F is.
/// `intensity` is the sub-grid velocity over the flame's speed.
#[inline(always)]
fn efficiency(thickening: f64, intensity: f64) -> f64 {
    const BLEND: f64 = 1.4;
    let reynolds = 4.0 * thickening * intensity;
    // Below this the fit is under 1e-40.
    if !(thickening > 1.0 + 1e-9 && reynolds > 0.05) {
        return 1.0;
    }
    let power = |base: f64, exponent: f64| exp(exponent * ln(base));
    let by_velocity =
        4.0 * sqrt(27.0 * KOLMOGOROV / 110.0) * (18.0 * KOLMOGOROV / 55.0) * intensity * intensity;
    let by_size = sqrt(27.0 / 110.0 * SPECTRUM * (power(thickening, 4.0 / 3.0) - 1.0));
    let by_viscosity = sqrt(9.0 / 55.0 * exp(-1.5 * SPECTRUM / reynolds) * reynolds);
    let sharpness = 0.6 + 0.2 * exp(-0.1 * intensity) - 0.2 * exp(-0.01 * thickening);
    let inviscid = power(
        power(by_velocity, -sharpness) + power(by_size, -sharpness),
        BLEND / sharpness,
    );
    let straining = power(inviscid + power(by_viscosity, -BLEND), -1.0 / BLEND);
    sqrt(1.0 + min(straining * intensity, thickening - 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn efficiency_rises_from_one_to_the_root_of_the_thickening() {
        assert!(
            (SPECTRUM / (KOLMOGOROV * libm::pow(core::f64::consts::PI, 4.0 / 3.0)) - 1.0).abs()
                < 1e-14
        );
        assert_eq!([efficiency(1.0, 50.0), efficiency(20.0, 0.0)], [1.0; 2]);
        let rising = [0.001, 0.1, 1.0, 3.0, 100.0].map(|intensity| efficiency(20.0, intensity));
        assert!(
            rising.is_sorted() && rising[1] < 1.001 && rising[2] > 1.1,
            "{rising:?}"
        );
        assert_eq!(rising[4], sqrt(20.0));
    }
}
