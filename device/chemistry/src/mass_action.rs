//! The products of concentrations in a rate. Each function also stores, from the slot `slopes` on,
//! the net rate's derivative by each factor.

use crate::TINY;
use crate::rates::{Kinetics, Law, Reaction};
use crate::system::Slots;
use crate::wide::Wide;
use crate::work::Work;

/// A concentration to any power.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Power {
    pub order: f64,
    pub species: u32,
    /// The order if it is a small positive integer, else zero.
    pub whole_order: u16,
    pub tail: Tail,
}

/// What stands in for a power at the smallest concentrations.
#[repr(u16)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    /// For an order with a finite slope at zero, or where none is to be regularised.
    Zero,
    /// A parabola through zero, so that a species that runs out stops its reaction.
    Parabola,
    /// For a negative order in a species that builds up. A rate that rose from zero to the power's
    /// height would grow faster than any step can follow.
    Plateau,
}

pub struct Action {
    pub forward: Wide,
    /// Divided by the equilibrium constant.
    pub reverse: Wide,
    /// The reaction's change of u/RT, which is d ln Kc / d ln T. Found only with the slopes.
    pub energy_change: Wide,
}

#[inline(always)]
pub fn of_molecules(
    reaction: &Reaction,
    constant: Wide,
    slots: &Slots,
    work: Work,
    slopes: Option<u32>,
) -> Action {
    let (forward, slopes) = product(reaction.reactants, constant, slots, work, slopes);
    let mut action = Action {
        forward,
        reverse: Wide::ZERO,
        energy_change: Wide::ZERO,
    };
    if reaction.law == Law::Reversible {
        let ratio = change(reaction, slots.gibbs, work).exp();
        action.reverse =
            ratio * product(reaction.products, -constant * ratio, slots, work, slopes).0;
        if slopes.is_some() {
            action.energy_change = change(reaction, slots.energy, work);
        }
    }
    action
}

/// Also gives the next slot for slopes.
#[inline(always)]
fn product(
    molecules: [u16; 3],
    constant: Wide,
    slots: &Slots,
    work: Work,
    slopes: Option<u32>,
) -> (Wide, Option<u32>) {
    let [a, b, c] = [
        work.get(molecules[0].into()),
        work.get(molecules[1].into()),
        work.get(molecules[2].into()),
    ];
    let Some(mut slot) = slopes else {
        return (a * b * c, None);
    };
    let others = [b * c, a * c, a * b];
    for index in 0..3 {
        if u32::from(molecules[index]) != slots.one {
            work.set(slot, constant * others[index]);
            slot += 1;
        }
    }
    (a * b * c, Some(slot))
}

/// Products less reactants, of the property whose slots begin at `first`.
#[inline(always)]
fn change(reaction: &Reaction, first: u32, work: Work) -> Wide {
    let mut sum = Wide::ZERO;
    for index in 0..3 {
        let (made, used) = (
            u32::from(reaction.products[index]),
            u32::from(reaction.reactants[index]),
        );
        sum = sum + (work.get(first + made) - work.get(first + used));
    }
    sum
}

/// `ranges` are as in [`super::rates::Details`]. A reversible reaction's orders are its coefficients.
#[inline(always)]
pub fn of_powers(
    kinetics: &Kinetics,
    ranges: [u32; 3],
    constant: Wide,
    slots: &Slots,
    work: Work,
    slopes: Option<u32>,
) -> Action {
    let [start, middle, end] = ranges;
    let mut action = Action {
        forward: Wide::ZERO,
        reverse: Wide::ZERO,
        energy_change: Wide::ZERO,
    };
    let mut ratio = Wide::ZERO;
    if middle < end {
        let mut gibbs_change = Wide::ZERO;
        for index in start..end {
            let Power { order, species, .. } = kinetics.powers.get(index as usize);
            let amount = if index < middle { -order } else { order };
            gibbs_change = work.get(slots.gibbs + species).fma(amount, gibbs_change);
            action.energy_change = work
                .get(slots.energy + species)
                .fma(amount, action.energy_change);
        }
        ratio = gibbs_change.exp();
    }

    let (mut first, mut product, mut weight) = (start, Wide::ONE, constant);
    for index in start..end {
        if index == middle {
            (action.forward, first, product, weight) = (product, middle, ratio, -constant);
        }
        let power = kinetics.powers.get(index as usize);
        let [value, slope] = power.of(work.get(power.species), kinetics.regular_below);
        if let Some(slot) = slopes {
            for earlier in first - start..index - start {
                work.set(slot + earlier, work.get(slot + earlier) * value);
            }
            work.set(slot + index - start, weight * product * slope);
        }
        product = product * value;
    }
    if middle < end {
        action.reverse = product;
    } else {
        action.forward = product;
    }
    action
}

impl Power {
    /// The power and its derivative.
    #[inline(always)]
    fn of(&self, concentration: Wide, regular_below: f64) -> [Wide; 2] {
        let order = self.order;
        if self.whole_order > 0 {
            let mut lower = Wide::ONE;
            for _ in 1..self.whole_order {
                lower = lower * concentration;
            }
            return [lower * concentration, lower * order];
        }
        let floor = if self.tail == Tail::Zero {
            TINY
        } else {
            eider_core::math::max(regular_below, TINY)
        };
        let base = concentration.max(floor);
        let (value, inverse) = ((base.ln() * order).exp(), 1.0 / base);
        let share = concentration * inverse;
        // The parabola meets the power smoothly. Below zero it is its tangent.
        let bend = share.max(0.0) * (order - 1.0);
        let (tail, tail_slope) = match self.tail {
            Tail::Zero => (Wide::ZERO, Wide::ZERO),
            Tail::Parabola => (
                value * (share * (bend + (2.0 - order))),
                value * inverse * bend.fma(2.0, 2.0 - order),
            ),
            Tail::Plateau => (value, Wide::ZERO),
        };
        [
            concentration.if_above(floor, value, tail),
            concentration.if_above(floor, value * inverse * order, tail_slope),
        ]
    }
}
