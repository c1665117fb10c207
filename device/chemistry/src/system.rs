//! The equations of an adiabatic reactor of constant volume.
//!
//! The unknowns are the species' concentrations, then their total, then the temperature. Carrying
//! the total keeps the Jacobian sparse, since third bodies and pressure depend on it alone but for
//! a few species.

use eider_core::number::Number;
use eider_core::parallel::View;
use eider_core::thermo::{GAS_CONSTANT, Thermo};

use crate::ATMOSPHERE;
use crate::rates::{Kinetics, Temperature};
use crate::tape::Tape;
use crate::work::Work;

/// Where a cell's numbers are, or begin. The state being evaluated begins at slot 0.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Slots {
    /// The number of species, and so the slot of their total.
    pub species: u32,
    /// Holds one, and follows the unknowns. It stands for no molecule, with no energy.
    pub one: u32,
    /// By unknown: the state at the start of the step.
    pub accepted: u32,
    /// Where an [`Attempt`](crate::rodas::Attempt) passes to and from a compiled step.
    pub attempt: u32,
    /// The cell being worked on, or -1. A compiled step keeps all later slots to itself.
    pub ticket: u32,
    pub constants: u32,
    /// g/RT at unit concentration, u/RT, cv/R and its derivative, by species.
    pub gibbs: u32,
    pub energy: u32,
    pub heat: u32,
    pub heat_slope: u32,
    /// By reaction.
    pub progress: u32,
    /// By unknown: the rates of change, but for the temperature's.
    pub production: u32,

    /// By unknown: the right side of a linear system, then its solution.
    pub right: u32,
    /// By stage, then unknown.
    pub stages: u32,
    /// By unknown: the Jacobian's diagonal, then -1 over each pivot.
    pub pivots: u32,
    /// -1/(gamma h), which is added to the diagonal.
    pub shift: u32,
    /// The temperature's equation is multiplied by this, -sum(C cv/R)/T, so that its row of the
    /// Jacobian is the sum of the others, weighted by u/RT, and of the next two terms.
    pub row_scale: u32,
    /// (dT/dt)/T, which multiplies each species' cv/R there.
    pub heating: u32,
    /// What the diagonal has besides.
    pub corner: u32,

    pub count: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct System {
    pub slots: Slots,
    pub thermo: Thermo,
    pub inverse_molar_masses: View<f64>,
    pub kinetics: Kinetics,
    /// The factors that the tapes need.
    pub constants: View<f64>,
    /// From concentrations to third bodies.
    pub colliders: Tape,
    /// From rates of progress to production.
    pub production: Tape,
    /// From the reactions' slopes to the Jacobian, and on to its factors.
    pub factorisation: Tape,
    /// Overwrites the production.
    pub solution: Tape,
}

impl Slots {
    #[inline(always)]
    pub fn temperature(&self) -> u32 {
        self.species + 1
    }

    #[inline(always)]
    pub fn unknowns(&self) -> u32 {
        self.species + 2
    }
}

impl System {
    /// Fills the slots that never change.
    #[inline(always)]
    pub fn prepare<N: Number>(&self, work: impl Work<N>) {
        for index in work.tasks(self.constants.len() as u32) {
            work.set(
                self.slots.constants + index,
                N::from(self.constants.get(index as usize)),
            );
        }
        if work.is_root() {
            work.set(self.slots.one, N::from(1.0));
            work.set(self.slots.gibbs + self.slots.one, N::from(0.0));
            work.set(self.slots.energy + self.slots.one, N::from(0.0));
        }
    }

    /// From the state to the species' production. Also gives each reaction's number, and its
    /// forward and reverse rates, to `observe`.
    #[inline(always)]
    pub(super) fn evaluate<N: Number>(
        &self,
        work: impl Work<N>,
        with_slopes: bool,
        mut observe: impl FnMut(u32, [N; 2]),
    ) -> Temperature<N> {
        let slots = &self.slots;
        let temperature = Temperature::new(work.get(slots.temperature()));
        self.species_thermo(&temperature, work, with_slopes);
        self.colliders.run(work);
        if self.colliders.rounds == 0 {
            work.barrier();
        }
        for index in work.tasks(self.kinetics.reactions.len() as u32) {
            let rates = self
                .kinetics
                .progress(index, &temperature, slots, work, with_slopes);
            work.set(slots.progress + index, rates[0] - rates[1]);
            observe(index, rates);
        }
        work.barrier();
        self.production.run(work);
        temperature
    }

    /// Lanes whose temperature is not a number are idle, and get any values.
    #[inline(always)]
    fn species_thermo<N: Number>(
        &self,
        temperature: &Temperature<N>,
        work: impl Work<N>,
        with_slopes: bool,
    ) {
        let (
            slots,
            Temperature {
                value,
                inverse,
                log,
            },
        ) = (&self.slots, *temperature);
        // The logarithm of the concentration at one atmosphere, negated, and h/RT - u/RT.
        let offset = log + (eider_core::exponential::ln(GAS_CONSTANT / ATMOSPHERE) + 1.0);
        let (boundaries, mut lowest, mut is_first) =
            (self.thermo.boundaries, f64::NEG_INFINITY, true);
        for piece in 0..boundaries.len() + 1 {
            let highest = if piece < boundaries.len() {
                boundaries.get(piece)
            } else {
                f64::INFINITY
            };
            let start = core::mem::replace(&mut lowest, highest);
            let is_within = value.if_above(highest, 0.0, value.if_above(start, 1.0, 0.0));
            if !is_within.may_be_above(0.0) {
                continue;
            }
            let is_first = core::mem::take(&mut is_first);
            for species in work.tasks(slots.species) {
                let fit = self.thermo.fit(piece, species as usize);
                let [_, a, b, c, d, e] = fit.powers;
                let mut energy = value.polynomial(fit.powers) * inverse;
                let mut heat = value.polynomial([a, 2.0 * b, 3.0 * c, 4.0 * d, 5.0 * e]);
                let mut slope = value.polynomial([2.0 * b, 6.0 * c, 12.0 * d, 20.0 * e]);
                let mut entropy = log.fma(
                    a + 1.0,
                    value.polynomial([fit.entropy, 2.0 * b, 1.5 * c, 4.0 / 3.0 * d, 1.25 * e]),
                );
                if self.thermo.has_inverse_terms {
                    let quotient = inverse * fit.inverse;
                    energy = log.fma(fit.logarithm, quotient).fma(inverse, energy);
                    heat = (-quotient + fit.logarithm).fma(inverse, heat);
                    slope = (quotient.fma(2.0, -fit.logarithm) * inverse).fma(inverse, slope);
                    entropy = quotient.fma(0.5, -fit.logarithm).fma(inverse, entropy);
                }
                let results = [
                    (slots.gibbs, energy - entropy + offset),
                    (slots.energy, energy),
                    (slots.heat, heat),
                    (slots.heat_slope, slope),
                ];
                for index in 0..4 {
                    let (slot, mut result) = (results[index].0 + species, results[index].1);
                    if index < 3 || with_slopes {
                        if !is_first {
                            result = value.if_above(start, result, work.get(slot));
                        }
                        work.set(slot, result);
                    }
                }
            }
        }
    }

    /// dT/dt, after `evaluate`. With a shift, also sets the terms of the Jacobian's last row.
    #[inline(always)]
    pub(super) fn heating<N: Number>(
        &self,
        temperature: &Temperature<N>,
        work: impl Work<N>,
        shift: Option<N>,
    ) -> N {
        let slots = &self.slots;
        let (mut capacity, mut absorbed) = (N::from(0.0), N::from(0.0));
        for species in 0..slots.species {
            capacity = work
                .get(species)
                .fma(work.get(slots.heat + species), capacity);
            absorbed = work
                .get(slots.production + species)
                .fma(work.get(slots.energy + species), absorbed);
        }
        let heating = -absorbed * capacity.inverse();
        let rate = heating * temperature.value;
        if let Some(shift) = shift {
            let (mut by_species, mut by_temperature) = (N::from(0.0), N::from(0.0));
            for species in 0..slots.species {
                by_species = work
                    .get(slots.production + species)
                    .fma(work.get(slots.heat + species), by_species);
                by_temperature = work
                    .get(species)
                    .fma(work.get(slots.heat_slope + species), by_temperature);
            }
            let row_scale = -capacity * temperature.inverse;
            work.set(slots.shift, shift);
            work.set(slots.row_scale, row_scale);
            work.set(slots.heating, heating);
            work.set(
                slots.corner,
                row_scale.fma(
                    shift,
                    rate.fma(by_temperature, by_species) * temperature.inverse,
                ),
            );
        }
        rate
    }
}
