//! Puts the species' polynomials on common pieces of the temperature axis.

use eider_core::exponential::polynomial;
use eider_core::thermo::{COLDEST, Fit, HOTTEST, Thermo};

use super::species::{Polynomials, Species};
use crate::backend::{Arguments, Device, arguments};
use crate::error::Result;

/// A fit is followed down to this share of its lowest temperature, because many start at 300 K and
/// are meant for room temperature too.
const COLD_REACH: f64 = 0.9;
/// The cp/R of an atom. No gas has less.
const LEAST_HEAT_CAPACITY: f64 = 2.5;

/// Some fits fall off before their end. They are left where cp/R drops below this, while the energy
/// still rises with the temperature.
const COLLAPSED_HEAT_CAPACITY: f64 = 1.5;
const COLLAPSE_SAMPLES: u32 = 200;

impl Polynomials {
    /// cp/R, h/RT and s/R, as in NASA TP-2002-211556.
    pub fn at(&self, temperature: f64) -> [f64; 3] {
        let [a, b, c, d, e, f, g, enthalpy, entropy] = self.polynomial_at(temperature);
        let (inverse, log) = (1.0 / temperature, libm::log(temperature));
        [
            (a * inverse + b) * inverse + polynomial([c, d, e, f, g], temperature),
            (b * log + enthalpy - a * inverse) * inverse
                + polynomial([c, d / 2.0, e / 3.0, f / 4.0, g / 5.0], temperature),
            c * log - (a * inverse / 2.0 + b) * inverse
                + polynomial([entropy, d, e / 2.0, f / 3.0, g / 4.0], temperature),
        ]
    }

    /// A constant cp/R, through this h/RT and s/R.
    pub fn constant_heat(temperature: f64, [heat, enthalpy, entropy]: [f64; 3]) -> [f64; 9] {
        let constants = [
            (enthalpy - heat) * temperature,
            entropy - heat * libm::log(temperature),
        ];
        [
            0.0,
            0.0,
            heat,
            0.0,
            0.0,
            0.0,
            0.0,
            constants[0],
            constants[1],
        ]
    }

    fn polynomial_at(&self, temperature: f64) -> [f64; 9] {
        self.polynomials[self
            .boundaries
            .partition_point(|&boundary| temperature > boundary)]
    }

    /// The temperatures between which the polynomials are followed.
    pub fn followed(&self) -> [f64; 2] {
        let [lowest, highest] = self.range;
        let sample = |number: u32| {
            lowest + (highest - lowest) * f64::from(number) / f64::from(COLLAPSE_SAMPLES)
        };
        let is_sound = |number: u32| self.at(sample(number))[0] >= COLLAPSED_HEAT_CAPACITY;
        let last_sound =
            (0..COLLAPSE_SAMPLES).find(|&number| is_sound(number) && !is_sound(number + 1));
        [COLD_REACH * lowest, last_sound.map_or(highest, sample)]
    }

    /// With cp held from each end on, where a polynomial would soon run wild. Enthalpy and entropy go
    /// on from their values there, and so equilibrium constants do.
    pub fn continued(&self) -> Self {
        let held = |cut: f64| {
            let [heat, enthalpy, entropy] = self.at(cut);
            Self::constant_heat(cut, [heat.max(LEAST_HEAT_CAPACITY), enthalpy, entropy])
        };
        let is_constant = |[a, b, _, d, e, f, g, _, _]: [f64; 9]| [a, b, d, e, f, g] == [0.0; 6];
        let ([coldest, hottest], mut result) = (self.followed(), self.clone());
        if coldest > COLDEST && !is_constant(self.polynomial_at(coldest)) {
            result.boundaries.insert(0, coldest.next_down());
            result.polynomials.insert(0, held(coldest));
        }
        if hottest < HOTTEST && !is_constant(self.polynomial_at(hottest)) {
            let followed = result
                .boundaries
                .partition_point(|&boundary| boundary < hottest);
            result.boundaries.truncate(followed);
            result.polynomials.truncate(followed + 1);
            result.boundaries.push(hottest);
            result.polynomials.push(held(hottest));
        }
        result
    }
}

/// The temperatures that every species was fitted for.
pub fn common_range(species: &[Species]) -> [f64; 2] {
    let ends = |end: usize| species.iter().map(move |species| species.thermo.range[end]);
    [
        ends(0).fold(0.0, f64::max),
        ends(1).fold(f64::INFINITY, f64::min),
    ]
}

pub fn upload(species: &[Species], device: &Device) -> Result<Arguments<Thermo>> {
    let curves: Vec<_> = species
        .iter()
        .map(|species| species.thermo.continued())
        .collect();
    let mut boundaries: Vec<_> = curves
        .iter()
        .flat_map(|curve| curve.boundaries.clone())
        .collect();
    boundaries.retain(|boundary| (COLDEST..HOTTEST).contains(boundary));
    boundaries.sort_by(f64::total_cmp);
    boundaries.dedup();
    let tops = boundaries.iter().chain([&HOTTEST]);
    let fits: Vec<_> = tops
        .flat_map(|&top| {
            curves
                .iter()
                .map(move |curve| fit(curve.polynomial_at(top)))
        })
        .collect();
    let gas_constants: Vec<_> = species.iter().map(Species::gas_constant).collect();
    Ok(arguments!(Thermo {
        gas_constants: device.upload(&gas_constants)?,
        boundaries: device.upload(&boundaries)?,
        fits: device.upload(&fits)?,
        has_inverse_terms: fits
            .iter()
            .any(|fit| fit.inverse != 0.0 || fit.logarithm != 0.0),
    }))
}

fn fit([a, b, c, d, e, f, g, enthalpy, entropy]: [f64; 9]) -> Fit {
    Fit {
        powers: [enthalpy, c - 1.0, d / 2.0, e / 3.0, f / 4.0, g / 5.0],
        inverse: -a,
        logarithm: b,
        entropy,
    }
}
