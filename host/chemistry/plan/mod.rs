//! Plans a reactor's arithmetic: a slot for each number, and tapes for its sparse linear algebra.
//!
//! The plan depends on the mechanism alone, so every processor does the same sums.

mod kinetics;
mod sparse;
mod tape;

use eider_chemistry::rodas::ATTEMPT_SLOTS;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use eider_chemistry::react::KEPT_STAGES;
use eider_chemistry::system::{Slots, System};
use eider_chemistry::tape::Tape;

use super::reaction::{Amounts, Rate, Reaction};
use super::{Mechanism, thermo};
use crate::backend::{Arguments, Device, arguments};
use crate::error::{Error, Result};
use sparse::{Factors, Matrix};
use tape::{Sequence, Slot, Term};

/// A longer sum of production is cut into parts, which threads can share.
const LONGEST_PRODUCTION: usize = 30;

/// Hands out slots in order.
#[derive(Clone, Copy)]
struct Allocator(Slot);

impl Allocator {
    fn take(&mut self, count: usize) -> Slot {
        self.0 += count as Slot;
        self.0 - count as Slot
    }
}

/// A reaction, as the tapes need it.
struct Entry {
    /// Its place in the mechanism.
    number: usize,
    /// By unknown, the total included.
    changes: Amounts,
    /// For each of its slopes, the unknowns that the slope's variable is a weighted sum of.
    variables: Vec<Amounts>,
}

pub struct Plan {
    pub slots: Slots,
    /// Each reaction's place in the mechanism, in the kernel's order.
    pub order: Vec<usize>,
    kinetics: kinetics::Tables,
    constants: Vec<f64>,
    pub colliders: Sequence,
    pub production: Sequence,
    /// Leaves the Jacobian in the slots of `jacobian`.
    pub assembly: Sequence,
    pub jacobian: Matrix,
    pub factorisation: Sequence,
    pub solution: Sequence,
}

impl Plan {
    pub fn new(mechanism: &Mechanism, regular_below: f64) -> Result<Self> {
        let mut plan = Self::of_rates(mechanism, regular_below);
        plan.factorise().ok_or_else(|| {
            Error::input(
                "the mechanism's species are too many, or too closely coupled, to integrate",
            )
            .at(&mechanism.file)
            .help("use a reduced mechanism")
        })?;
        Ok(plan)
    }

    /// All but the factorisation and the solution.
    pub fn of_rates(mechanism: &Mechanism, regular_below: f64) -> Self {
        let (species, unknowns) = (mechanism.species.len(), mechanism.species.len() + 2);
        let mut free = Allocator(unknowns as Slot);
        let [one, accepted, attempt, ticket] =
            [1, unknowns, ATTEMPT_SLOTS, 1].map(|count| free.take(count));
        let mut kinetics = kinetics::Tables::default();
        kinetics.regular_below = regular_below;
        kinetics.is_made = vec![false; mechanism.species_count()];
        for reaction in &mechanism.reactions {
            for (species, change) in reaction.changes() {
                kinetics.is_made[species] |= change > 0.0 || reaction.is_reversible;
            }
        }
        let (entries, colliders) = list_reactions(mechanism, one, &mut kinetics, &mut free);
        let constants = constants(&entries);
        let mut plan = Self {
            slots: Slots {
                species: species as u32,
                one,
                accepted,
                attempt,
                ticket,
                constants: free.take(constants.len()),
                gibbs: free.take(unknowns + 1),
                energy: free.take(unknowns + 1),
                heat: free.take(species),
                progress: free.take(entries.len()),
                production: free.take(unknowns),

                right: free.take(unknowns),
                pivots: free.take(unknowns),
                shift: free.take(1),
                row_scale: free.take(1),
                heating: free.take(1),
                corner: free.take(1),

                ..Slots::default()
            },
            order: entries.iter().map(|entry| entry.number).collect(),
            kinetics,
            constants,
            colliders: Sequence::default(),
            production: Sequence::default(),
            assembly: Sequence::default(),
            jacobian: Matrix::new(unknowns),
            factorisation: Sequence::default(),
            solution: Sequence::default(),
        };
        for (slot, weights) in colliders {
            let terms: Vec<_> = weights
                .iter()
                .map(|&(unknown, weight)| [plan.constant(weight), unknown as Slot])
                .collect();
            plan.colliders.push(slot, plan.constant(0.0), terms);
        }
        plan.sum_production(&entries, &mut free);
        plan.assemble(&entries, free);
        plan
    }

    fn constant(&self, value: f64) -> Slot {
        self.slots.constants + self.constants.partition_point(|&constant| constant < value) as Slot
    }

    fn sum_production(&mut self, entries: &[Entry], free: &mut Allocator) {
        let (mut sums, zero) = (
            vec![Vec::new(); self.slots.species as usize + 1],
            self.constant(0.0),
        );
        for (progress, entry) in (self.slots.progress..).zip(entries) {
            for &(unknown, change) in &entry.changes {
                sums[unknown].push([self.constant(change), progress]);
            }
        }
        for (target, mut terms) in (self.slots.production..).zip(sums) {
            if terms.len() > LONGEST_PRODUCTION {
                let length = terms
                    .len()
                    .div_ceil(terms.len().div_ceil(LONGEST_PRODUCTION));
                let sum_part = |part: &[Term]| {
                    let slot = free.take(1);
                    self.production.push(slot, zero, part.iter().copied());
                    [slot, self.slots.one]
                };
                terms = terms.chunks(length).map(sum_part).collect();
            }
            self.production.push(target, zero, terms);
        }
    }

    /// Gives the last slots to the reactions' slopes, which are dead once the Jacobian is made.
    fn assemble(&mut self, entries: &[Entry], mut free: Allocator) {
        let (species, zero) = (self.slots.species as usize, self.constant(0.0));
        let last = species + 1;
        // An unknown that never changes needs no column.
        let mut varies = vec![false; last + 1];
        entries
            .iter()
            .flat_map(|entry| &entry.changes)
            .for_each(|&(unknown, _)| varies[unknown] = true);
        varies[last] = true;

        let mut sums: BTreeMap<_, Vec<Term>> = (0..last)
            .map(|unknown| ((unknown, unknown), Vec::new()))
            .collect();
        let mut slopes = Allocator(0);
        for (index, entry) in entries.iter().enumerate() {
            self.kinetics.reactions[index].slopes = slopes.take(entry.variables.len());
            for (slope, weights) in (self.kinetics.reactions[index].slopes..).zip(&entry.variables)
            {
                for &(column, weight) in weights.iter().filter(|&&(column, _)| varies[column]) {
                    for &(row, change) in &entry.changes {
                        sums.entry((row, column))
                            .or_default()
                            .push([self.constant(change * weight), slope]);
                    }
                }
            }
        }
        let last_row: Vec<_> = (0..=last).filter(|&column| varies[column]).collect();
        for (row, column) in sums
            .keys()
            .copied()
            .chain(last_row.iter().map(|&column| (last, column)))
        {
            self.jacobian.set(
                row,
                column,
                if row == column {
                    self.slots.pivots + row as Slot
                } else {
                    free.take(1)
                },
            );
        }
        self.slots.stages = free.0;
        let first_slope = free.take(slopes.0 as usize);
        self.kinetics
            .reactions
            .iter_mut()
            .for_each(|reaction| reaction.slopes += first_slope);
        self.slots.heat_slope = free.take(species);
        self.slots.count = free.0;

        let (slots, jacobian) = (self.slots, &self.jacobian);
        for ((row, column), terms) in sums {
            let terms = terms
                .into_iter()
                .map(|[factor, slope]| [factor, first_slope + slope]);
            self.assembly.push(
                jacobian.get(row, column).expect("it was just set"),
                zero,
                terms,
            );
        }
        for column in last_row {
            let heat = (column < species).then_some([slots.heating, slots.heat + column as Slot]);
            let energies = (0..species)
                .filter_map(|row| Some([slots.energy + row as Slot, jacobian.get(row, column)?]));
            self.assembly.push(
                jacobian.get(last, column).expect("it was just set"),
                zero,
                energies.chain(heat),
            );
        }
    }

    fn factorise(&mut self) -> Option<()> {
        let slots = self.slots;
        let mut free = Allocator(slots.stages + KEPT_STAGES * slots.unknowns());
        let shift = |unknown| {
            [
                if unknown == slots.temperature() as usize {
                    slots.corner
                } else {
                    slots.shift
                },
                slots.one,
            ]
        };
        self.factorisation = self.assembly.clone();
        let factors = Factors::new(
            &self.jacobian,
            shift,
            self.constant(0.0),
            &mut free,
            &mut self.factorisation,
        )?;
        self.solution = factors.solution(slots.right, slots.production);
        self.slots.count = slots.count.max(free.0);
        Some(())
    }

    pub fn upload_tape(
        &self,
        sums: &Sequence,
        parts: usize,
        device: &Device,
    ) -> Result<Arguments<Tape>> {
        sums.upload(
            self.slots.count,
            [self.constant(0.0), self.constant(-1.0)],
            parts,
            device,
        )
    }

    /// For cells that this many threads share.
    pub fn upload(
        &self,
        mechanism: &Mechanism,
        parts: usize,
        device: &Device,
    ) -> Result<Arguments<System>> {
        let inverse_molar_masses =
            Vec::from_iter(mechanism.molar_masses().into_iter().map(f64::recip));
        Ok(arguments!(System {
            slots: self.slots,
            inverse_molar_masses: device.upload(&inverse_molar_masses)?,
            thermo: thermo::upload(&mechanism.species, device)?,
            kinetics: self.kinetics.upload(device)?,
            constants: device.upload(&self.constants)?,
            colliders: self.upload_tape(&self.colliders, parts, device)?,
            production: self.upload_tape(&self.production, parts, device)?,
            factorisation: self.upload_tape(&self.factorisation, parts, device)?,
            solution: self.upload_tape(&self.solution, parts, device)?,
        }))
    }
}

/// Fills `kinetics`, with like reactions together and the dearest first. Also gives the slot of each
/// distinct collider, with the unknowns that it is a weighted sum of.
fn list_reactions(
    mechanism: &Mechanism,
    one: Slot,
    kinetics: &mut kinetics::Tables,
    free: &mut Allocator,
) -> (Vec<Entry>, Vec<(Slot, Amounts)>) {
    let total = mechanism.species.len();
    let (mut entries, mut colliders) = (Vec::new(), Vec::<(Slot, Amounts)>::new());
    for (number, reaction) in mechanism.reactions.iter().enumerate() {
        let weights = collider_weights(reaction, total);
        let collider = match &weights {
            None => one,
            Some(weights) if weights.len() == 1 && weights[0].1 == 1.0 => weights[0].0 as Slot,
            Some(weights) => colliders
                .iter()
                .find(|known| known.1 == *weights)
                .map(|known| known.0)
                .unwrap_or_else(|| {
                    colliders.push((free.0, weights.clone()));
                    free.take(1)
                }),
        };
        let factors = kinetics
            .add(reaction, collider, one)
            .into_iter()
            .map(|species| vec![(species, 1.0)]);
        let mut changes = reaction.changes();
        let growth: f64 = changes.iter().map(|(_, change)| change).sum();
        changes.extend((growth != 0.0).then_some((total, growth)));
        let variables = [vec![(total + 1, 1.0)]]
            .into_iter()
            .chain(weights)
            .chain(factors)
            .collect();
        entries.push(Entry {
            number,
            changes,
            variables,
        });
    }
    let unsorted = kinetics.reactions.clone();
    entries.sort_by_key(|entry| Reverse((unsorted[entry.number].form, unsorted[entry.number].law)));
    kinetics.reactions = entries.iter().map(|entry| unsorted[entry.number]).collect();
    (entries, colliders)
}

/// The concentration that a rate constant depends on, as a weighted sum of unknowns.
fn collider_weights(reaction: &Reaction, total: usize) -> Option<Amounts> {
    let Some(collider) = reaction.rate.collider() else {
        return (!matches!(reaction.rate, Rate::Elementary(_))).then(|| vec![(total, 1.0)]);
    };
    let excesses = collider
        .efficiencies
        .iter()
        .map(|&(species, efficiency)| (species, efficiency - collider.default));
    Some(
        excesses
            .chain([(total, collider.default)])
            .filter(|&(_, weight)| weight != 0.0)
            .collect(),
    )
}

/// Every factor that the tapes need, ascending.
fn constants(entries: &[Entry]) -> Vec<f64> {
    let mut constants = vec![0.0, -1.0];
    for entry in entries {
        for &(_, weight) in entry.variables.iter().flatten() {
            constants.push(weight);
            constants.extend(entry.changes.iter().map(|(_, change)| change * weight));
        }
    }
    constants.iter_mut().for_each(|constant| *constant += 0.0);
    constants.sort_by(f64::total_cmp);
    constants.dedup();
    constants
}
