//! Energy, heat capacity and temperature of a mixture. Energies include that of formation.
//!
//! The temperatures at which any species changes its polynomial cut the axis into pieces. In one
//! piece the mixture's energy is a single polynomial, so the species are visited only once.

use crate::exponential::{ln, polynomial};
use crate::math::{add_scaled, fma, max, min};
use crate::parallel::View;

/// The range in which a temperature is looked for, in K.
pub const COLDEST: f64 = 1e-3;
pub const HOTTEST: f64 = 1e9;
/// Newton's method leaves the square of its last relative change.
const SETTLED_CHANGE: f64 = 3e-8;
const MOST_ITERATIONS: usize = 100;

/// One species in one piece: u/R = sum(`powers[i]` T^i) + `inverse`/T + `logarithm` ln T.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fit {
    pub powers: [f64; 6],
    pub inverse: f64,
    pub logarithm: f64,
    /// The constant of integration in s/R at one atmosphere.
    pub entropy: f64,
}

/// In J/(kmol K).
pub const GAS_CONSTANT: f64 = 8_314.462_618_153_24;

/// The species of a mixture, as kernels see them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Thermo {
    /// Each species' gas constant, in J/(kg K).
    pub gas_constants: View<f64>,
    /// The highest temperature of each piece but the last, ascending.
    pub boundaries: View<f64>,
    /// By piece, then species.
    pub fits: View<Fit>,
    /// Whether any fit uses `inverse` or `logarithm`, as NASA9 does.
    pub has_inverse_terms: bool,
}

/// A mixture at one temperature, per unit mass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Caloric {
    pub temperature: f64,
    pub gas_constant: f64,
    /// Internal energy.
    pub energy: f64,
    /// At constant volume. Add the gas constant for cp.
    pub cv: f64,
}

/// Gives each species' enthalpy at one temperature.
#[derive(Clone, Copy)]
pub struct Enthalpies {
    thermo: Thermo,
    piece: usize,
    temperature: f64,
    inverse_terms: [f64; 2],
}

/// A mixture's fit in one piece, in J/kg.
#[derive(Clone, Copy)]
struct Blend {
    gas_constant: f64,
    powers: [f64; 6],
    inverse_terms: [f64; 2],
}

impl Thermo {
    /// The number of species.
    #[inline(always)]
    pub fn species(&self) -> usize {
        self.gas_constants.len()
    }

    #[inline(always)]
    pub fn gas_constant(&self, fractions: impl Fn(usize) -> f64) -> f64 {
        let mut sum = 0.0;
        for species in 0..self.species() {
            sum += fractions(species) * self.gas_constants.get(species);
        }
        sum
    }

    #[inline(always)]
    pub fn at_temperature(&self, temperature: f64, fractions: impl Fn(usize) -> f64) -> Caloric {
        self.evaluate(
            &self.blend(self.piece(temperature), &fractions),
            temperature,
        )
    }

    /// The state with this internal energy, if there is one from [`COLDEST`] to [`HOTTEST`].
    ///
    /// Any guess will do, but the last bits of the result depend on it. An energy that falls in
    /// the small jump between two pieces gives their boundary.
    #[inline(always)]
    pub fn at_energy(
        &self,
        energy: f64,
        guess: f64,
        fractions: impl Fn(usize) -> f64,
    ) -> Option<Caloric> {
        let mut temperature = min(max(guess, COLDEST), HOTTEST);
        let (mut piece, last) = (self.piece(temperature), self.boundaries.len());
        let (mut has_risen, mut has_fallen) = (false, false);
        loop {
            let blend = self.blend(piece, &fractions);
            let lowest = if piece == 0 {
                COLDEST
            } else {
                self.boundaries.get(piece - 1)
            };
            let highest = if piece == last {
                HOTTEST
            } else {
                self.boundaries.get(piece)
            };
            let (state, excess) = self.search(&blend, energy, temperature, lowest, highest)?;
            temperature = state.temperature;
            if excess < 0.0 && !has_fallen {
                (piece, has_risen) = ((piece < last).then_some(piece + 1)?, true);
            } else if excess > 0.0 && !has_risen {
                (piece, has_fallen) = (piece.checked_sub(1)?, true);
            } else {
                return (state.cv > 0.0).then_some(Caloric { energy, ..state });
            }
        }
    }

    #[inline(always)]
    pub fn enthalpies(&self, temperature: f64) -> Enthalpies {
        Enthalpies {
            thermo: *self,
            piece: self.piece(temperature),
            temperature,
            inverse_terms: if self.has_inverse_terms {
                [1.0 / temperature, ln(temperature)]
            } else {
                [0.0; 2]
            },
        }
    }

    #[inline(always)]
    pub fn piece(&self, temperature: f64) -> usize {
        let mut piece = 0;
        while piece < self.boundaries.len() && temperature > self.boundaries.get(piece) {
            piece += 1;
        }
        piece
    }

    #[inline(always)]
    pub fn fit(&self, piece: usize, species: usize) -> Fit {
        self.fits.get(piece * self.species() + species)
    }

    #[inline(always)]
    fn blend(&self, piece: usize, fractions: &impl Fn(usize) -> f64) -> Blend {
        let mut blend = Blend {
            gas_constant: 0.0,
            powers: [0.0; 6],
            inverse_terms: [0.0; 2],
        };
        for species in 0..self.species() {
            let weight = fractions(species) * self.gas_constants.get(species);
            let fit = self.fit(piece, species);
            blend.gas_constant += weight;
            blend.powers = add_scaled(blend.powers, weight, fit.powers);
            if self.has_inverse_terms {
                blend.inverse_terms =
                    add_scaled(blend.inverse_terms, weight, [fit.inverse, fit.logarithm]);
            }
        }
        blend
    }

    #[inline(always)]
    fn evaluate(&self, blend: &Blend, temperature: f64) -> Caloric {
        let (mut energy, mut cv) = (
            fma(blend.powers[5], temperature, blend.powers[4]),
            blend.powers[5],
        );
        for power in (0..4).rev() {
            cv = fma(cv, temperature, energy);
            energy = fma(energy, temperature, blend.powers[power]);
        }
        if self.has_inverse_terms {
            let ([inverse, logarithm], reciprocal) = (blend.inverse_terms, 1.0 / temperature);
            energy += fma(inverse, reciprocal, logarithm * ln(temperature));
            cv = fma(fma(-inverse, reciprocal, logarithm), reciprocal, cv);
        }
        Caloric {
            temperature,
            gas_constant: blend.gas_constant,
            energy,
            cv,
        }
    }

    /// Newton's method in one piece, with bisection where it leaves the bracket. Gives the solution
    /// and zero, or the end that it lies beyond and the excess of energy there.
    #[inline(always)]
    fn search(
        &self,
        blend: &Blend,
        energy: f64,
        mut temperature: f64,
        lowest: f64,
        highest: f64,
    ) -> Option<(Caloric, f64)> {
        let (mut too_cold, mut too_hot, mut is_settled) = (0.0, f64::INFINITY, false);
        for _ in 0..MOST_ITERATIONS {
            let state = self.evaluate(blend, temperature);
            let excess = state.energy - energy;
            if !excess.is_finite() {
                return None;
            } else if (excess < 0.0 && temperature == highest)
                || (excess > 0.0 && temperature == lowest)
            {
                return Some((state, excess));
            } else if is_settled || excess == 0.0 {
                return Some((state, 0.0));
            }
            if excess < 0.0 {
                too_cold = temperature;
            } else {
                too_hot = temperature;
            }
            let change = excess / state.cv;
            is_settled = change.abs() <= SETTLED_CHANGE * temperature;
            temperature -= change;
            if !(is_settled || (temperature > too_cold && temperature < too_hot)) {
                temperature = 0.5 * (too_cold + too_hot);
            }
            temperature = min(max(temperature, lowest), highest);
        }
        None
    }
}

impl Enthalpies {
    /// In J/kg.
    #[inline(always)]
    pub fn of(&self, species: usize) -> f64 {
        let fit = self.thermo.fit(self.piece, species);
        let mut enthalpy = polynomial(fit.powers, self.temperature) + self.temperature;
        if self.thermo.has_inverse_terms {
            let [reciprocal, logarithm] = self.inverse_terms;
            enthalpy += fma(fit.inverse, reciprocal, fit.logarithm * logarithm);
        }
        enthalpy * self.thermo.gas_constants.get(species)
    }
}
