//! The tables from which kernels find rates of progress.

use eider_chemistry::pressure::{self, Chebyshev, Falloff, PressureLevel};
use eider_chemistry::rates::{self, Arrhenius, Details, Form, Kinetics, Law};
use eider_chemistry::{Power, Tail};

use super::tape::Slot;
use crate::backend::{Arguments, Device, arguments};
use crate::chemistry::reaction::{Amounts, Broadening, Rate, Reaction, amount_of};
use crate::error::Result;

/// The largest order that is found by multiplying.
const LARGEST_WHOLE_ORDER: f64 = 16.0;

#[derive(Default)]
pub struct Tables {
    pub reactions: Vec<rates::Reaction>,
    details: Vec<Details>,
    powers: Vec<Power>,
    falloffs: Vec<Falloff>,
    pressure_levels: Vec<PressureLevel>,
    pressure_terms: Vec<Arrhenius>,
    chebyshevs: Vec<Chebyshev>,
    chebyshev_terms: Vec<f64>,
    pub regular_below: f64,
    /// By species: whether any reaction makes it.
    pub is_made: Vec<bool>,
}

impl Tables {
    /// Adds a reaction, with its `slopes` left to be set. Gives the species of each factor of its
    /// forward and then its reverse rate.
    pub fn add(&mut self, reaction: &Reaction, collider: Slot, one: Slot) -> Vec<usize> {
        let mut details = Details::default();
        let (form, rate) = self.add_rate(&reaction.rate, &mut details);
        // A reactant of order zero would be used up past zero, unless that order is regularised too.
        let matters = |&(species, order): &(usize, f64)| {
            order != 0.0
                || (self.regular_below > 0.0
                    && amount_of(&reaction.changes(), species).is_some_and(|change| change < 0.0))
        };
        let forward: Amounts = reaction.orders.iter().copied().filter(matters).collect();
        let reverse = if reaction.is_reversible {
            reaction.products.clone()
        } else {
            Vec::new()
        };

        let (mut sides, mut factors) = ([[one as u16; 3]; 2], Vec::new());
        let law = if let (Some(forward), Some(reverse)) = (molecules(&forward), molecules(&reverse))
        {
            for (side, molecules) in sides.iter_mut().zip([forward, reverse]) {
                side.iter_mut()
                    .zip(&molecules)
                    .for_each(|(slot, &species)| *slot = species as u16);
                factors.extend(molecules);
            }
            if reaction.is_reversible {
                Law::Reversible
            } else {
                Law::Forward
            }
        } else {
            details.powers = [0, forward.len(), forward.len() + reverse.len()]
                .map(|count| (self.powers.len() + count) as u32);
            for &(species, order) in forward.iter().chain(&reverse) {
                self.powers.push(Power {
                    order,
                    species: species as u32,
                    whole_order: whole(order).unwrap_or(0) as u16,
                    tail: self.tail(reaction, species, order),
                });
                factors.push(species);
            }
            Law::Powers
        };
        let [reactants, products] = sides;
        self.reactions.push(rates::Reaction {
            rate,
            reactants,
            products,
            collider: collider as u16,
            form,
            law,
            slopes: 0,
            details: self.details.len() as u32,
        });
        if law == Law::Powers || form > Form::Arrhenius {
            self.details.push(details);
        }
        factors
    }

    fn tail(&self, reaction: &Reaction, species: usize, order: f64) -> Tail {
        let is_used_up = amount_of(&reaction.changes(), species).is_some_and(|change| change < 0.0);
        if order >= 1.0 || (order < 0.0 && self.regular_below == 0.0) {
            Tail::Zero
        } else if order < 0.0 && self.is_made[species] && !is_used_up {
            Tail::Plateau
        } else {
            Tail::Parabola
        }
    }

    fn add_rate(&mut self, rate: &Rate, details: &mut Details) -> (Form, Arrhenius) {
        let mut append =
            |first: usize, count: usize| details.entries = [first as u32, (first + count) as u32];
        match *rate {
            Rate::Elementary(rate) | Rate::ThreeBody(rate, _) => {
                let is_constant = rate.exponent == 0.0 && rate.activation_temperature == 0.0;
                (
                    if is_constant {
                        Form::Constant
                    } else {
                        Form::Arrhenius
                    },
                    rate,
                )
            }
            // With either limit at zero the rate is zero, and their ratio may have no value.
            Rate::Falloff { low, high, .. } if low.factor == 0.0 || high.factor == 0.0 => {
                (Form::Constant, Arrhenius::default())
            }
            Rate::Falloff {
                low,
                high,
                broadening,
                is_chemically_activated,
                ..
            } => {
                append(self.falloffs.len(), 1);
                self.falloffs
                    .push(falloff(low, high, broadening, is_chemically_activated));
                (Form::Falloff, low)
            }
            Rate::Plog(ref levels) => {
                append(self.pressure_levels.len(), levels.len());
                for (index, (pressure, terms)) in levels.iter().enumerate() {
                    self.pressure_levels.push(PressureLevel {
                        log_pressure: libm::log(*pressure),
                        inverse_gap: levels
                            .get(index + 1)
                            .map_or(0.0, |next| 1.0 / libm::log(next.0 / pressure)),
                        terms: [0, terms.len()]
                            .map(|count| (self.pressure_terms.len() + count) as u32),
                    });
                    self.pressure_terms.extend(terms);
                }
                (Form::Plog, Arrhenius::default())
            }
            Rate::Chebyshev {
                temperatures,
                pressures,
                ref coefficients,
            } => {
                append(self.chebyshevs.len(), 1);
                let map = |[low, high]: [f64; 2]| [2.0 / (high - low), (low + high) / (low - high)];
                self.chebyshevs.push(Chebyshev {
                    temperature_map: map(temperatures.map(f64::recip)),
                    pressure_map: map(pressures.map(libm::log)),
                    first: self.chebyshev_terms.len() as u32,
                    degrees: [coefficients.len() as u32, coefficients[0].len() as u32],
                });
                self.chebyshev_terms.extend(
                    coefficients
                        .iter()
                        .flatten()
                        .map(|term| term * std::f64::consts::LN_10),
                );
                (Form::Chebyshev, Arrhenius::default())
            }
        }
    }

    pub fn upload(&self, device: &Device) -> Result<Arguments<Kinetics>> {
        Ok(arguments!(Kinetics {
            reactions: device.upload(&self.reactions)?,
            details: device.upload(&self.details)?,
            powers: device.upload(&self.powers)?,
            falloffs: device.upload(&self.falloffs)?,
            pressure_levels: device.upload(&self.pressure_levels)?,
            pressure_terms: device.upload(&self.pressure_terms)?,
            chebyshevs: device.upload(&self.chebyshevs)?,
            chebyshev_terms: device.upload(&self.chebyshev_terms)?,
            regular_below: self.regular_below,
        }))
    }
}

fn whole(order: f64) -> Option<usize> {
    (order.fract() == 0.0 && (1.0..=LARGEST_WHOLE_ORDER).contains(&order)).then_some(order as usize)
}

/// The species of each molecule, if there are at most three whole ones.
fn molecules(orders: &Amounts) -> Option<Vec<usize>> {
    let mut molecules = Vec::new();
    for &(species, order) in orders {
        molecules.extend(std::iter::repeat_n(species, whole(order)?));
    }
    (molecules.len() <= 3).then_some(molecules)
}

fn falloff(
    low: Arrhenius,
    high: Arrhenius,
    broadening: Broadening,
    is_chemically_activated: bool,
) -> Falloff {
    // The weight and decay of weight * exp(-T/scale), which a scale of zero drops.
    let decaying = |weight: f64, scale: f64| {
        if scale.abs() > 1e-200 {
            [weight, 1.0 / scale]
        } else {
            [0.0; 2]
        }
    };
    let (broadening, terms, scaling) = match broadening {
        Broadening::Lindemann => (pressure::Broadening::Lindemann, [[0.0; 2]; 3], [0.0; 2]),
        Broadening::Troe([a, t3, t1, t2]) => (
            pressure::Broadening::Troe,
            [
                decaying(1.0 - a, t3),
                decaying(a, t1),
                [f64::from(t2 != 0.0), t2],
            ],
            [0.0; 2],
        ),
        Broadening::Sri([a, b, c, d, e]) => (
            pressure::Broadening::Sri,
            [decaying(1.0, c), [0.0; 2], [a, b]],
            [libm::log(d), e],
        ),
    };
    Falloff {
        ratio: Arrhenius {
            factor: low.factor / high.factor,
            exponent: low.exponent - high.exponent,
            activation_temperature: low.activation_temperature - high.activation_temperature,
        },
        weights: terms.map(|term| term[0]),
        decays: terms.map(|term| term[1]),
        scaling,
        broadening,
        is_chemically_activated,
    }
}
