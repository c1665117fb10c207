//! Puts the species' polynomials on common pieces of the temperature axis.

use eider_device::chemistry::thermo::{COLDEST, Fit, HOTTEST};
use eider_device::chemistry::{GAS_CONSTANT, Thermo};
use eider_device::exponential::polynomial;

use super::species::{Polynomials, Species};
use crate::backend::Store;
use crate::error::Result;

/// No gas has a cp/R below 2.5, so an extrapolation that gets down to this has gone wrong.
const LEAST_HEAT_CAPACITY: f64 = 2.0;
/// Extrapolations are cut at multiples of these, in K, so that species share their cuts.
const COLD_SPACING: f64 = 25.0;
const HOT_SPACING: f64 = 500.0;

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

    /// Extrapolates as Cantera does while that is physical, and with a constant cp from there on.
    /// So the energy always rises with the temperature.
    pub fn continued(&self) -> Self {
        let last_sound = |start: f64, spacing: f64| {
            let mut last = start;
            loop {
                let next = ((last / spacing).floor() + 1.0) * spacing;
                let next = next.clamp(COLDEST, HOTTEST);
                if (next - last) * spacing <= 0.0 {
                    return None;
                } else if self.at(next)[0] < LEAST_HEAT_CAPACITY {
                    return Some(last);
                }
                last = next;
            }
        };
        let mut result = self.clone();
        if let Some(cut) = last_sound(self.range[0].max(COLDEST), -COLD_SPACING) {
            result.boundaries.insert(0, cut.next_down());
            result
                .polynomials
                .insert(0, Self::constant_heat(cut, self.at(cut)));
        }
        if let Some(cut) = last_sound(self.range[1].min(HOTTEST), HOT_SPACING) {
            result.boundaries.push(cut);
            result
                .polynomials
                .push(Self::constant_heat(cut, self.at(cut)));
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

pub fn upload(species: &[Species], store: &mut Store) -> Result<Thermo> {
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
    let gas_constants: Vec<_> = species
        .iter()
        .map(|species| GAS_CONSTANT / species.molar_mass)
        .collect();
    Ok(Thermo {
        gas_constants: store.upload(&gas_constants)?,
        boundaries: store.upload(&boundaries)?,
        fits: store.upload(&fits)?,
        has_inverse_terms: fits
            .iter()
            .any(|fit| fit.inverse != 0.0 || fit.logarithm != 0.0),
    })
}

fn fit([a, b, c, d, e, f, g, enthalpy, entropy]: [f64; 9]) -> Fit {
    Fit {
        powers: [enthalpy, c - 1.0, d / 2.0, e / 3.0, f / 4.0, g / 5.0],
        inverse: -a,
        logarithm: b,
        entropy,
    }
}
