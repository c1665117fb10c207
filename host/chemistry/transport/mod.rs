//! Fits the terms of the mixing rules to kinetic theory.

mod collisions;
mod theory;

use std::array::from_fn;

use eider_core::exponential::polynomial;
use eider_core::thermo::GAS_CONSTANT;
use eider_core::transport::{PairFit, REFERENCE_TEMPERATURE, SpeciesFit, TERMS, Transport};

use super::species::Species;
use crate::backend::{Arguments, Device, arguments};
use crate::error::{Error, Result};
use theory::Encounter;

/// Evenly spaced over the range that all thermo covers, as in Cantera, whose errors of up to 0.9%
/// in conductivity the fits then share.
const SAMPLES: usize = 50;
/// Bounds that range, in K.
const WIDEST_RANGE: [f64; 2] = [100.0, 20_000.0];
/// Stands in for it if it is narrow or has no end.
const USUAL_RANGE: [f64; 2] = [300.0, 3500.0];
/// How far beyond their range the fits are followed, if they stay positive.
const REACH: [f64; 2] = [0.8, 1.2];

type Samples = [f64; SAMPLES];

pub struct Fits {
    pub species: Vec<SpeciesFit>,
    pub pairs: Vec<PairFit>,
    pub range: [f64; 2],
}

impl Fits {
    /// Every species must have transport data.
    pub fn new(species: &[Species]) -> Result<Self> {
        let [lowest, highest] = fitted_range(species);
        let temperatures: Samples =
            from_fn(|sample| lowest + (highest - lowest) * sample as f64 / (SAMPLES - 1) as f64);
        let abscissas = temperatures.map(abscissa);
        let molecules: Vec<_> = species
            .iter()
            .filter_map(|species| Some((species.molecule?, species.molar_mass)))
            .collect();
        let mut fits = Self {
            species: Vec::new(),
            pairs: Vec::new(),
            range: [lowest, highest],
        };

        let mut viscosities = Vec::new();
        for (species, &own) in species.iter().zip(&molecules) {
            let (pure, thermo) = (Encounter::new(own, own), species.thermo.continued());
            let viscosity = temperatures.map(|at| pure.viscosity(at) / at.sqrt());
            let conductivity =
                temperatures.map(|at| pure.conductivity(&own.0, thermo.at(at)[0], at) / at.sqrt());
            fits.species.push(SpeciesFit {
                viscosity: fit(&abscissas, viscosity.map(|value| value / own.1)),
                conductivity: fit(&abscissas, conductivity),
                inverse_molar_mass: 1.0 / own.1,
            });
            viscosities.push(viscosity);
        }
        for (&own, own_viscosity) in molecules.iter().zip(&viscosities) {
            for (&other, other_viscosity) in molecules.iter().zip(&viscosities) {
                let (encounter, mass_ratio) = (Encounter::new(own, other), own.1 / other.1);
                let wilke = from_fn(|sample| {
                    let root = 1.0
                        + (own_viscosity[sample] / other_viscosity[sample] / mass_ratio.sqrt())
                            .sqrt();
                    root * root / (8.0 * (1.0 + mass_ratio)).sqrt()
                });
                let resistance =
                    temperatures.map(|at| GAS_CONSTANT * at * at.sqrt() / encounter.diffusion(at));
                let both = [wilke, resistance].map(|values| fit(&abscissas, values));
                fits.pairs.push(PairFit(from_fn(|power| {
                    both.map(|fit| fit[power] / other.1)
                })));
            }
        }

        if let Some(unsound) = fits.first_unsound(fits.range) {
            let name = &species[unsound].name;
            return Err(Error::input(format!(
                "the transport properties of \"{name}\" are not positive"
            ))
            .help(
                "check its thermo, and that its diameter is in angstroms and its well depth in K",
            ));
        }
        let wider = [lowest * REACH[0], highest * REACH[1]];
        if fits.first_unsound(wider).is_none() {
            fits.range = wider;
        }
        Ok(fits)
    }

    /// A species with a fit that is not positive over a range.
    fn first_unsound(&self, range: [f64; 2]) -> Option<usize> {
        let [low, high] = range.map(abscissa);
        let is_sound = |own: &SpeciesFit, pairs: &[PairFit]| {
            (0..=16).all(|sample| {
                let at = low + (high - low) * f64::from(sample) / 16.0;
                let values = [own.viscosity, own.conductivity].map(|fit| polynomial(fit, at));
                let mut values = values
                    .into_iter()
                    .chain(pairs.iter().flat_map(|pair| pair.at(at)));
                values.all(|value| value > 0.0 && value.is_finite())
            })
        };
        let mut rows = self
            .species
            .iter()
            .zip(self.pairs.chunks(self.species.len()));
        // A faulty species spoils its pair with every other, so look at each alone first.
        let alone = self.species.iter().position(|own| !is_sound(own, &[]));
        alone.or_else(|| rows.position(|(own, pairs)| !is_sound(own, pairs)))
    }

    pub fn upload(&self, device: &Device) -> Result<Arguments<Transport>> {
        Ok(arguments!(Transport {
            species: device.upload(&self.species)?,
            pairs: device.upload(&self.pairs)?,
            range: self.range,
        }))
    }
}

fn abscissa(temperature: f64) -> f64 {
    libm::log(temperature / REFERENCE_TEMPERATURE)
}

fn fitted_range(species: &[Species]) -> [f64; 2] {
    let [lowest, highest] = super::thermo::common_range(species);
    let bounded = [lowest.max(WIDEST_RANGE[0]), highest.min(WIDEST_RANGE[1])];
    if highest.is_finite() && bounded[1] > 2.0 * bounded[0] {
        bounded
    } else {
        USUAL_RANGE
    }
}

/// The polynomial with the least squared relative error, from the normal equations.
fn fit(abscissas: &Samples, values: Samples) -> [f64; TERMS] {
    let (mut moments, mut right) = ([0.0; 2 * TERMS - 1], [0.0; TERMS]);
    for (abscissa, value) in abscissas.iter().zip(values) {
        let mut weight = 1.0 / (value * value);
        for (power, moment) in moments.iter_mut().enumerate() {
            *moment += weight;
            if power < TERMS {
                right[power] += weight * value;
            }
            weight *= abscissa;
        }
    }
    let mut matrix: [[f64; TERMS]; TERMS] = from_fn(|row| from_fn(|column| moments[row + column]));
    for pivot in 0..TERMS {
        for row in (0..TERMS).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / matrix[pivot][pivot];
            matrix[row] = from_fn(|column| matrix[row][column] - factor * matrix[pivot][column]);
            right[row] -= factor * right[pivot];
        }
    }
    from_fn(|power| right[power] / matrix[power][power])
}
