//! The rate of progress of a reaction, and its derivatives.

use eider_core::number::Number;
use eider_core::parallel::View;

use crate::mass_action::{self, Power};
use crate::pressure::{self, Chebyshev, Falloff, PressureLevel};
use crate::system::Slots;
use crate::work::Work;

/// k = `factor` T^`exponent` exp(-`activation_temperature`/T).
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Arrhenius {
    pub factor: f64,
    pub exponent: f64,
    pub activation_temperature: f64,
}

/// How a rate constant is found, from the cheapest to the dearest.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// Times the collider.
    Constant,
    /// Times the collider.
    Arrhenius,
    Falloff,
    Plog,
    Chebyshev,
}

/// How the concentrations enter a rate.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Law {
    /// The product of `reactants`.
    Forward,
    /// Less that of `products`, over the equilibrium constant.
    Reversible,
    /// A product of any powers, from [`Details`].
    Powers,
}

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug)]
pub struct Reaction {
    pub rate: Arrhenius,
    /// A slot for each molecule, then the slot that holds one.
    pub reactants: [u16; 3],
    pub products: [u16; 3],
    /// The slot of the third bodies' concentration, or the slot that holds one.
    pub collider: u16,
    pub form: Form,
    pub law: Law,
    /// The first slot of its derivatives: by temperature, by the collider if there is one, and by
    /// each factor of the forward and then of the reverse rate.
    pub slopes: u32,
    pub details: u32,
}

/// Where the parameters of an unusual reaction are.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Details {
    /// The start and end of its entries in the table of its form.
    pub entries: [u32; 2],
    /// The start of the forward powers, that of the reverse ones, and their end.
    pub powers: [u32; 3],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Kinetics {
    pub reactions: View<Reaction>,
    pub details: View<Details>,
    pub powers: View<Power>,
    pub falloffs: View<Falloff>,
    pub pressure_levels: View<PressureLevel>,
    pub pressure_terms: View<Arrhenius>,
    pub chebyshevs: View<Chebyshev>,
    pub chebyshev_terms: View<f64>,
    /// The concentration below which an order under one is regularised.
    pub regular_below: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Temperature<N> {
    pub value: N,
    pub inverse: N,
    pub log: N,
}

/// A rate constant, third bodies included.
#[derive(Clone, Copy)]
pub(super) struct RateConstant<N> {
    pub value: N,
    /// d ln k / d ln T.
    pub exponent: N,
    pub by_collider: N,
}

impl<N: Number> Temperature<N> {
    #[inline(always)]
    pub fn new(value: N) -> Self {
        Self {
            value,
            inverse: value.inverse(),
            log: value.ln(),
        }
    }
}

impl Arrhenius {
    #[inline(always)]
    pub(super) fn at<N: Number>(&self, temperature: &Temperature<N>) -> N {
        temperature
            .log
            .fma(
                self.exponent,
                temperature.inverse * -self.activation_temperature,
            )
            .exp()
            * self.factor
    }

    /// d ln k / d ln T.
    #[inline(always)]
    pub(super) fn exponent_at<N: Number>(&self, temperature: &Temperature<N>) -> N {
        temperature
            .inverse
            .fma(self.activation_temperature, self.exponent)
    }
}

impl Kinetics {
    /// The forward and reverse rates of progress. Stores their difference's derivatives if asked.
    #[inline(always)]
    pub(super) fn progress<N: Number>(
        &self,
        index: u32,
        temperature: &Temperature<N>,
        slots: &Slots,
        work: impl Work<N>,
        with_slopes: bool,
    ) -> [N; 2] {
        let reaction = self.reactions.get(index as usize);
        let constant = self.rate_constant(&reaction, temperature, work);
        let has_collider = u32::from(reaction.collider) != slots.one;
        let slopes = with_slopes.then_some(reaction.slopes + 1 + u32::from(has_collider));
        let action = if reaction.law == Law::Powers {
            let ranges = self.details.get(reaction.details as usize).powers;
            mass_action::of_powers(self, ranges, constant.value, slots, work, slopes)
        } else {
            mass_action::of_molecules(&reaction, constant.value, slots, work, slopes)
        };
        if with_slopes {
            let net = action.forward - action.reverse;
            let by_log = constant
                .exponent
                .fma(net, action.reverse * action.energy_change);
            work.set(
                reaction.slopes,
                constant.value * by_log * temperature.inverse,
            );
            if has_collider {
                work.set(reaction.slopes + 1, constant.by_collider * net);
            }
        }
        [
            constant.value * action.forward,
            constant.value * action.reverse,
        ]
    }

    #[inline(always)]
    fn rate_constant<N: Number>(
        &self,
        reaction: &Reaction,
        temperature: &Temperature<N>,
        work: impl Work<N>,
    ) -> RateConstant<N> {
        let collider = work.get(reaction.collider.into());
        let plain = if matches!(reaction.form, Form::Arrhenius | Form::Falloff) {
            reaction.rate.at(temperature)
        } else {
            N::from(reaction.rate.factor)
        };
        let constant = RateConstant {
            value: plain * collider,
            exponent: reaction.rate.exponent_at(temperature),
            by_collider: plain,
        };
        if reaction.form <= Form::Arrhenius {
            return constant;
        }
        let [first, end] = self
            .details
            .get(reaction.details as usize)
            .entries
            .map(|entry| entry as usize);
        match reaction.form {
            Form::Falloff => self
                .falloffs
                .get(first)
                .apply(&constant, collider, temperature),
            Form::Plog => pressure::plog(
                self.pressure_levels.part(first, end - first),
                self.pressure_terms,
                collider,
                temperature,
            ),
            _ => self
                .chebyshevs
                .get(first)
                .at(self.chebyshev_terms, collider, temperature),
        }
    }
}
