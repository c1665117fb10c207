//! Finds a reaction that is given twice by mistake, and so would run at twice its rate.

use rustc_hash::FxHashMap;

use super::yaml::Node;
use crate::chemistry::reaction::{Amounts, Collider, Reaction};
use crate::error::Result;

pub fn check(reactions: &[Reaction], entries: &[Node], species: usize) -> Result<()> {
    let mut earlier = FxHashMap::<_, Vec<(usize, bool)>>::default();
    for (index, (reaction, entry)) in reactions.iter().zip(entries).enumerate() {
        let is_marked = entry.flag("duplicate")?;
        let bits = |side: &Amounts| {
            side.iter()
                .map(|&(species, amount)| (species, amount.to_bits()))
                .collect::<Vec<_>>()
        };
        let mut sides = [bits(&reaction.reactants), bits(&reaction.products)];
        sides.sort();
        let alike = earlier.entry((sides, reaction.rate.kind())).or_default();
        for &(other, other_is_marked) in alike.iter() {
            if !(is_marked && other_is_marked) && overlap(reaction, &reactions[other], species) {
                return Err(entry
                    .error(format!(
                        "the reaction \"{}\" repeats the one at {}",
                        reaction.equation,
                        entries[other].place()
                    ))
                    .help("remove one, or add `duplicate: true` to both"));
            }
        }
        alike.push((index, is_marked));
    }
    Ok(())
}

/// Of two reactions with the same two sides.
fn overlap(first: &Reaction, second: &Reaction, species: usize) -> bool {
    let share_a_direction =
        first.reactants == second.reactants || first.is_reversible || second.is_reversible;
    let share_a_collider = |(first, second): (&Collider, &Collider)| {
        (0..species).any(|species| first.efficiency(species) * second.efficiency(species) != 0.0)
    };
    share_a_direction
        && first
            .rate
            .collider()
            .zip(second.rate.collider())
            .is_none_or(share_a_collider)
}
