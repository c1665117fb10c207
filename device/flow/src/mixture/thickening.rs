//! The dynamically thickened flame (Colin and others 2000).

use eider_core::exponential::{exp, ln};
use eider_core::math::{add_scaled, dot, fma, max, min, quick_inverse, sqrt};
use eider_core::parallel::View;
use eider_layout::mixture::{MixtureState, row};

use super::diffusion::Coefficients;

/// A flame's sensor is 1 where c (1 - c) is above this, which is from 5% to 95% burnt.
const SENSOR_FLOOR: f64 = 0.0475;
/// In a flame, reactions explain all the rise in temperature and can supply all that is to come.
/// The sensor grows from nothing to its full size between these shares of either.
const FLAME_SHARES: [f64; 2] = [0.05, 0.15];
/// A temperature that varies this much more slowly than in a thickened flame is uniform.
const FLAT: f64 = 0.02;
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
    pub thickness: f64,
    pub speed: f64,
    pub unburnt_temperature: f64,
    pub burnt_temperature: f64,
}

/// One species', in J/kg.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Heats {
    /// At the temperature of the unburnt gas.
    pub enthalpy: f64,
    /// What it releases as a fuel or, negated, as an oxidiser.
    pub burning: f64,
    /// What it releases with no partner, if it is a free atom.
    pub recombining: f64,
}

/// What tells a flame from other warm gas.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Flame {
    pub heats: View<Heats>,
    /// Whether the mechanism burns a fuel with an oxidiser. Others have only the enthalpies.
    pub has_fuel: bool,
}

/// One cell, whose gradients are known.
pub(super) struct Place {
    pub mixture_state: MixtureState,
    pub gradients: Coefficients,
    pub cp: f64,
    pub width: f64,
}

impl Flame {
    /// From 0 to 1: whether the gas is warmer where it has burnt more, and has `rise` kelvins left in
    /// it. A gradient of temperature well below `flat` counts as none.
    #[inline(always)]
    fn presence<const D: usize>(&self, place: &Place, rise: f64, flat: f64) -> f64 {
        let (mixture_state, warming) = (
            place.mixture_state,
            place.gradients.gradient::<D>(row::TEMPERATURE),
        );
        let (mut enthalpy, mut slopes) = (0.0, [0.0; 2]);
        let (mut fuel, mut oxidiser, mut atoms) = (0.0, 0.0, 0.0);
        for species in 0..self.heats.len() {
            let (heats, fraction) = (self.heats.get(species), mixture_state.fraction(species));
            let slope = dot(place.gradients.gradient(row::FRACTIONS + species), warming);
            slopes = add_scaled(slopes, slope, [heats.enthalpy, 1.0]);
            enthalpy = fma(fraction, heats.enthalpy, enthalpy);
            fuel = fma(fraction, max(heats.burning, 0.0), fuel);
            oxidiser = fma(fraction, max(-heats.burning, 0.0), oxidiser);
            atoms = fma(fraction, heats.recombining, atoms);
        }
        // The slopes are of masses in a mole, and the enthalpy is that of a unit mass.
        let released = fma(enthalpy, slopes[1], -slopes[0]);
        let absorbed =
            mixture_state.get(row::MOLAR_MASS) * place.cp * fma(flat, flat, dot(warming, warming));
        let mut share = released / absorbed;
        if self.has_fuel {
            share = min((min(fuel, oxidiser) + atoms) / (place.cp * rise), share);
        }
        let [none, full] = FLAME_SHARES;
        min(max((share - none) * (1.0 / (full - none)), 0.0), 1.0)
    }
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
        thickness: 0.0,
        speed: 0.0,
        unburnt_temperature: 0.0,
        burnt_temperature: 0.0,
    };

    /// `eddy_diffusivity` is the eddy viscosity over the density.
    #[inline(always)]
    pub(super) fn factors<const D: usize>(
        &self,
        flame: &Flame,
        place: &Place,
        eddy_diffusivity: f64,
    ) -> Factors {
        if self.cells_per_thickness == 0.0 {
            return Factors {
                diffusion: 1.0,
                subgrid: 1.0,
                reaction: 1.0,
            };
        }
        let (temperature, width) = (place.mixture_state.get(row::TEMPERATURE), place.width);
        let span = self.burnt_temperature - self.unburnt_temperature;
        let progress = (temperature - self.unburnt_temperature) / span;
        let (hump, most) = (
            progress * (1.0 - progress),
            max(self.cells_per_thickness * width, 1.0),
        );
        let mut sensor = 0.0;
        if hump > 0.0 {
            let steepness = 4.0 * hump * span * quick_inverse(most * self.thickness);
            let rise = self.burnt_temperature - temperature;
            sensor =
                min(hump / SENSOR_FLOOR, 1.0) * flame.presence::<D>(place, rise, FLAT * steepness);
        }
        let thickening = 1.0 + (most - 1.0) * sensor;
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
