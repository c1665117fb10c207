//! Viscosity, conductivity and diffusion of a mixture, by the rules of Kee, Coltrin and Glarborg.
//!
//! Every term of a mixing rule is fitted whole, as a quartic in ln T, so a pair of species costs
//! ten multiply-adds and no division, and no scratch is needed.
//!
//! A diffusivity here is rho D_k, which does not depend on the pressure. The flux of species k is
//! -(rho D_k) (W_k / W) grad X_k, less Y_k times the sum of those fluxes.

use crate::exponential::{exp, ln, polynomial};
use crate::math::{add_scaled, fma, max, min, quick_inverse, sqrt};
use crate::parallel::View;

pub const TERMS: usize = 5;
/// The fits are in ln(T / this), which keeps them well conditioned.
pub const REFERENCE_TEMPERATURE: f64 = 1000.0;
/// The power of T by which collision integrals fall in the coldest and in the hottest gas. The first
/// is that of the attraction r^-6, and the second that at the end of Lennard-Jones tables.
const SOFTNESS: [f64; 2] = [1.0 / 3.0, 0.145];
/// With this much of a labelled twin, a pure gas has its self-diffusion in place of 0/0.
const TRACE: f64 = 1e-100;

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpeciesFit {
    /// mu_k / (W_k sqrt(T)).
    pub viscosity: [f64; TERMS],
    /// lambda_k / sqrt(T).
    pub conductivity: [f64; TERMS],
    pub inverse_molar_mass: f64,
}

/// For each power, what species j does to species k: Wilke's phi_kj / W_j, and the resistance to
/// diffusion R T^1.5 / (W_j p D_kj).
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PairFit(pub [[f64; 2]; TERMS]);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Transport {
    pub species: View<SpeciesFit>,
    /// By k, then j.
    pub pairs: View<PairFit>,
    /// Beyond these temperatures, every property goes on as one power of T.
    pub range: [f64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conduction {
    pub viscosity: f64,
    pub conductivity: f64,
}

impl Conduction {
    /// The rho D of every species when the Lewis number is one.
    #[inline(always)]
    pub fn unity_lewis_diffusivity(&self, cp: f64) -> f64 {
        self.conductivity / cp
    }
}

impl Transport {
    /// Viscosity and conductivity alone.
    #[inline(always)]
    pub fn conduction(&self, temperature: f64, fractions: impl Fn(usize) -> f64) -> Conduction {
        self.mixture_averaged(temperature, fractions, |_, _| {})
    }

    /// Also gives each species' number and its rho D_k to `diffusivity`, in ascending order.
    /// Negative fractions count as zero.
    #[inline(always)]
    pub fn mixture_averaged(
        &self,
        temperature: f64,
        fractions: impl Fn(usize) -> f64,
        mut diffusivity: impl FnMut(usize, f64),
    ) -> Conduction {
        let (count, root, log) = (
            self.species.len(),
            self.growth(temperature),
            self.abscissa(temperature),
        );
        let (mut viscosity, mut moles, mut series, mut parallel) = (0.0, 0.0, 0.0, 0.0);
        for own in 0..count {
            let (fit, fraction) = (self.species.get(own), max(fractions(own), 0.0));
            let row = self.pairs.part(own * count, count);
            // The others are summed, because 1 - Y_k loses every digit in a nearly pure gas.
            let (mut sums, mut others) = ([0.0; 2], 0.0);
            for other in 0..count {
                let weight = if other == own {
                    TRACE
                } else {
                    max(fractions(other), 0.0)
                };
                sums = add_scaled(sums, weight, row.get(other).at(log));
                others += weight;
            }
            diffusivity(own, root * others * quick_inverse(sums[1]));

            let own_moles = fraction * fit.inverse_molar_mass;
            let conductivity = polynomial(fit.conductivity, log);
            viscosity +=
                fraction * polynomial(fit.viscosity, log) * quick_inverse(sums[0] + own_moles);
            moles += own_moles;
            parallel = fma(own_moles, conductivity, parallel);
            series += own_moles * quick_inverse(conductivity);
        }
        Conduction {
            viscosity: root * viscosity,
            conductivity: 0.5 * root * (parallel / moles + moles / series),
        }
    }

    /// Gives `keep` each species' number and D_k^T, by which it has a further flux of -D_k^T grad(ln T)
    /// before the fluxes are made to add up to zero. It is the model of Chapman and Cowling (1970), in the
    /// form of Zirwes and Kronenburg (2025). `scratch` has a number for each species, so far apart.
    #[inline(always)]
    pub fn thermal_diffusion(
        &self,
        temperature: f64,
        fractions: impl Fn(usize) -> f64,
        (scratch, stride): (View<f64>, usize),
        mut keep: impl FnMut(usize, f64),
    ) {
        let (count, log) = (self.species.len(), self.abscissa(temperature));
        let weight = |own: usize, other: usize| {
            if other == own {
                TRACE
            } else {
                max(fractions(other), 0.0)
            }
        };
        // Each species' part of the conductivity of a monatomic mixture.
        for own in 0..count {
            let (fit, mut hindrance) = (self.species.get(own), 0.0);
            for other in 0..count {
                let pair = self.pairs.get(own * count + other);
                hindrance = fma(weight(own, other), pair.at(log)[0], hindrance);
            }
            let moles = max(fractions(own), 0.0) * fit.inverse_molar_mass;
            let part = polynomial(fit.viscosity, log) * moles / fma(1.065, hindrance, moles);
            scratch.set(own * stride, part);
        }
        for own in 0..count {
            let (per_mass, fraction) = (
                self.species.get(own).inverse_molar_mass,
                max(fractions(own), 0.0),
            );
            let (mut sum, mut resistance, mut others) = (0.0, 0.0, 0.0);
            for other in 0..count {
                let (pair, weight) = (self.pairs.get(own * count + other), weight(own, other));
                resistance = fma(weight, pair.at(log)[1], resistance);
                others += weight;
                if other != own {
                    // (6 C* / 5 - 1) times the resistance, as C* - 1 is a third of its logarithmic slope.
                    let coupling = fma(0.2, pair.at(log)[1], 0.4 * pair.slope_of_resistance(log));
                    let lead =
                        fraction * scratch.get(other * stride) - weight * scratch.get(own * stride);
                    sum +=
                        coupling * lead / (per_mass + self.species.get(other).inverse_molar_mass);
                }
            }
            keep(
                own,
                3.75 * self.growth(temperature) * others / resistance * sum,
            );
        }
    }

    /// What the fits are multiplied by. Within their range it is the root of T.
    #[inline(always)]
    pub fn growth(&self, temperature: f64) -> f64 {
        let (end, power) = if temperature < self.range[0] {
            (self.range[0], SOFTNESS[0])
        } else if temperature > self.range[1] {
            (self.range[1], SOFTNESS[1])
        } else {
            return sqrt(temperature);
        };
        sqrt(temperature) * exp(power * ln(temperature * quick_inverse(end)))
    }

    /// What the fits are polynomials in.
    #[inline(always)]
    pub fn abscissa(&self, temperature: f64) -> f64 {
        ln(min(max(temperature, self.range[0]), self.range[1]) * (1.0 / REFERENCE_TEMPERATURE))
    }
}

impl PairFit {
    #[inline(always)]
    fn slope_of_resistance(&self, abscissa: f64) -> f64 {
        let mut sum = 0.0;
        for power in (1..TERMS).rev() {
            sum = fma(sum, abscissa, power as f64 * self.0[power][1]);
        }
        sum
    }

    #[inline(always)]
    pub fn at(&self, abscissa: f64) -> [f64; 2] {
        let mut sum = self.0[TERMS - 1];
        for power in (0..TERMS - 1).rev() {
            sum = add_scaled(self.0[power], abscissa, sum);
        }
        sum
    }
}
