//! The kernels that copy reactors to and from the messages in which ranks lend them.

use eider_core::parallel::{Team, View};
use eider_core::reactors::Batch;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MigrationArguments {
    pub batch: Batch,
    pub species: usize,
    /// The place in the batch of each reactor of the messages.
    pub places: View<u32>,
    /// Each reactor in turn, so that one rank's are one range.
    pub words: View<u64>,
}

/// The densities, the temperature, the span and the step, and one word for the cost and failure.
pub const fn words_per_reactor(species: usize) -> usize {
    species + 4
}

/// A reactor that has left is not advanced here.
#[inline(always)]
pub fn pack_reactors(arguments: &MigrationArguments, team: Team) {
    let MigrationArguments {
        batch,
        species,
        places,
        words,
    } = *arguments;
    for index in team.items(places.len()) {
        let (place, words) = (
            places.get(index) as usize,
            words.from(index * words_per_reactor(species)),
        );
        for species in 0..species {
            words.set(
                species,
                batch
                    .densities
                    .get(species * batch.stride + place)
                    .to_bits(),
            );
        }
        let counts = u64::from(batch.costs.get(place)) << 32 | u64::from(batch.failures.get(place));
        let bits = |values: View<f64>| values.get(place).to_bits();
        words.set_many(
            species,
            [
                bits(batch.temperatures),
                bits(batch.spans),
                bits(batch.steps),
                counts,
            ],
        );
        batch.spans.set(place, 0.0);
    }
}

#[inline(always)]
pub fn unpack_reactors(arguments: &MigrationArguments, team: Team) {
    let MigrationArguments {
        batch,
        species,
        places,
        words,
    } = *arguments;
    for index in team.items(places.len()) {
        let (place, words) = (
            places.get(index) as usize,
            words.from(index * words_per_reactor(species)),
        );
        for species in 0..species {
            batch.densities.set(
                species * batch.stride + place,
                f64::from_bits(words.get(species)),
            );
        }
        let [temperature, span, step, counts] = words.get_many(species);
        batch.temperatures.set(place, f64::from_bits(temperature));
        batch.spans.set(place, f64::from_bits(span));
        batch.steps.set(place, f64::from_bits(step));
        batch.costs.set(place, (counts >> 32) as u32);
        batch.failures.set(place, counts as u32);
    }
}
