//! The products of concentrations in a rate. Each function also stores, from the slot `slopes` on,
//! the net rate's derivative by each factor.

use eider_core::number::Number;

use crate::TINY;
use crate::rates::{Kinetics, Law, Reaction};
use crate::system::Slots;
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

pub struct Action<N> {
    pub forward: N,
    /// Divided by the equilibrium constant.
    pub reverse: N,
    /// The reaction's change of u/RT, which is d ln Kc / d ln T. Found only with the slopes.
    pub energy_change: N,
}

#[inline(always)]
pub fn of_molecules<N: Number>(
    reaction: &Reaction,
    constant: N,
    slots: &Slots,
    work: impl Work<N>,
    slopes: Option<u32>,
) -> Action<N> {
    let (forward, slopes) = product(reaction.reactants, constant, slots, work, slopes);
    let mut action = Action {
        forward,
        reverse: N::from(0.0),
        energy_change: N::from(0.0),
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
fn product<N: Number>(
    molecules: [u16; 3],
    constant: N,
    slots: &Slots,
    work: impl Work<N>,
    slopes: Option<u32>,
) -> (N, Option<u32>) {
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
fn change<N: Number>(reaction: &Reaction, first: u32, work: impl Work<N>) -> N {
    let mut sum = N::from(0.0);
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
pub fn of_powers<N: Number>(
    kinetics: &Kinetics,
    ranges: [u32; 3],
    constant: N,
    slots: &Slots,
    work: impl Work<N>,
    slopes: Option<u32>,
) -> Action<N> {
    let [start, middle, end] = ranges;
    let mut action = Action {
        forward: N::from(0.0),
        reverse: N::from(0.0),
        energy_change: N::from(0.0),
    };
    let mut ratio = N::from(0.0);
    if middle < end {
        let mut gibbs_change = N::from(0.0);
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

    let (mut first, mut product, mut weight) = (start, N::from(1.0), constant);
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
    fn of<N: Number>(&self, concentration: N, regular_below: f64) -> [N; 2] {
        let order = self.order;
        if self.whole_order > 0 {
            let mut lower = N::from(1.0);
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
        let (value, inverse) = ((base.ln() * order).exp(), base.inverse());
        let share = concentration * inverse;
        // The parabola meets the power smoothly. Below zero it is its tangent.
        let bend = share.max(0.0) * (order - 1.0);
        let (tail, tail_slope) = match self.tail {
            Tail::Zero => (N::from(0.0), N::from(0.0)),
            Tail::Parabola => (
                value * (share * (bend + (2.0 - order))),
                value * inverse * bend.fma(2.0, 2.0 - order),
            ),
            Tail::Plateau => (value, N::from(0.0)),
        };
        [
            concentration.if_above(floor, value, tail),
            concentration.if_above(floor, value * inverse * order, tail_slope),
        ]
    }
}
