//! Makes the integrator's results exact where they can be, and writes them into the batch.
//!
//! The integrator keeps elements only as well as its stiff linear systems allow, keeps energy only
//! to its tolerance, and may leave a trace species just below zero.

use eider_core::math::{add_scaled, dot, fma, max};
use eider_core::parallel::{Team, View};

use crate::ReactorArguments;
use crate::queue::CLASSES;

/// Among the species that react.
pub const MOST_ELEMENTS: usize = 8;
type Elements = [f64; MOST_ELEMENTS];

/// A relative error that is not worth mending.
const ROUND_OFF: f64 = 4.0 * f64::EPSILON;
/// A correction can push a species to zero, which calls for another.
const MOST_CORRECTIONS: usize = 6;
/// Below this share of its diagonal, a pivot belongs to an element that follows from the others.
const LEAST_PIVOT: f64 = 1e-13;

#[inline(always)]
pub fn settle_reactors(arguments: &ReactorArguments, team: Team) {
    if team.index == 0 {
        for count in team.tasks(CLASSES + 1) {
            arguments.counts.set(count, 0);
        }
    }
    for cell in team.items(arguments.cells) {
        if arguments.reacts(cell) && arguments.batch.failures.get(cell) == 0 {
            let results = Column {
                values: arguments.results.from(cell),
                stride: arguments.batch.stride,
            };
            restore_elements(arguments, cell, results);
            if write_back(arguments, cell, results).is_none() {
                arguments.batch.failures.set(cell, 1);
            }
        }
    }
}

/// One cell's results.
#[derive(Clone, Copy)]
struct Column {
    values: View<f64>,
    stride: usize,
}

impl Column {
    #[inline(always)]
    fn get(self, row: usize) -> f64 {
        max(self.values.get(row * self.stride), 0.0)
    }

    #[inline(always)]
    fn set(self, row: usize, value: f64) {
        self.values.set(row * self.stride, value);
    }
}

/// Scales each concentration by 1 + sum(multiplier * atoms), which is the least relative change,
/// weighted by concentration, that brings back every element.
#[inline(always)]
fn restore_elements(arguments: &ReactorArguments, cell: usize, results: Column) {
    let count = arguments.atoms.len();
    for _ in 0..eider_core::parallel::rolled(MOST_CORRECTIONS) {
        let (mut lacking, mut totals) = ([0.0; MOST_ELEMENTS], [0.0; MOST_ELEMENTS]);
        for species in 0..count {
            let (atoms, before) = (
                arguments.atoms.get(species),
                arguments.concentration(species, cell),
            );
            lacking = add_scaled(lacking, before - results.get(species), atoms);
            totals = add_scaled(totals, before, atoms);
        }
        let mut is_exact = true;
        for element in 0..MOST_ELEMENTS {
            is_exact &= lacking[element].abs() <= ROUND_OFF * totals[element].abs();
        }
        if is_exact {
            return;
        }
        let mut matrix = [[0.0; MOST_ELEMENTS]; MOST_ELEMENTS];
        for species in 0..count {
            let (atoms, after) = (arguments.atoms.get(species), results.get(species));
            for row in 0..MOST_ELEMENTS {
                matrix[row] = add_scaled(matrix[row], after * atoms[row], atoms);
            }
        }
        let multipliers = solve(matrix, lacking);
        for species in 0..count {
            let after = results.get(species);
            results.set(
                species,
                fma(after, dot(multipliers, arguments.atoms.get(species)), after),
            );
        }
    }
}

/// Solves a symmetric, semi-definite system from its upper triangle.
#[inline(always)]
fn solve(mut matrix: [Elements; MOST_ELEMENTS], mut right: Elements) -> Elements {
    let mut inverses = [0.0; MOST_ELEMENTS];
    for pivot in 0..MOST_ELEMENTS {
        inverses[pivot] = max(LEAST_PIVOT * matrix[pivot][pivot], super::TINY);
    }
    for pivot in 0..MOST_ELEMENTS {
        let value = matrix[pivot][pivot];
        inverses[pivot] = if value > inverses[pivot] {
            1.0 / value
        } else {
            0.0
        };
        for row in 0..MOST_ELEMENTS {
            if row > pivot {
                let factor = -matrix[pivot][row] * inverses[pivot];
                matrix[row] = add_scaled(matrix[row], factor, matrix[pivot]);
                right[row] = fma(factor, right[pivot], right[row]);
            }
        }
    }
    for row in (0..MOST_ELEMENTS).rev() {
        for column in 0..MOST_ELEMENTS {
            if column > row {
                right[row] = fma(-matrix[row][column], right[column], right[row]);
            }
        }
        right[row] *= inverses[row];
    }
    right
}

/// Gives nothing, and changes nothing, if no temperature has the cell's energy.
#[inline(always)]
fn write_back(arguments: &ReactorArguments, cell: usize, results: Column) -> Option<()> {
    let (batch, thermo, count) = (
        &arguments.batch,
        &arguments.system.thermo,
        arguments.atoms.len(),
    );
    let (mut mass, mut clipped_mass, mut new_mass) = (0.0, 0.0, 0.0);
    for species in 0..count {
        let (before, after) = (arguments.density(species, cell), results.get(species));
        // A species that has not changed keeps its very bits.
        let is_unchanged = after == arguments.concentration(species, cell);
        let density = if is_unchanged {
            before
        } else {
            after / arguments.system.inverse_molar_masses.get(species)
        };
        results.set(species, density);
        mass += batch.densities.get(species * batch.stride + cell);
        (clipped_mass, new_mass) = (clipped_mass + before, new_mass + density);
    }
    let (old_volume, new_volume) = (1.0 / clipped_mass, 1.0 / new_mass);
    let old = thermo.at_temperature(batch.temperatures.get(cell), |species| {
        arguments.density(species, cell) * old_volume
    });
    let new = thermo.at_energy(old.energy, results.get(count + 1), |species| {
        results.get(species) * new_volume
    })?;
    let scale = if (new_mass - mass).abs() <= ROUND_OFF * mass {
        1.0
    } else {
        mass * new_volume
    };
    (scale > 0.0).then_some(())?;
    for species in 0..count {
        batch
            .densities
            .set(species * batch.stride + cell, scale * results.get(species));
    }
    batch.temperatures.set(cell, new.temperature);
    batch.steps.set(cell, results.get(count));
    Some(())
}
