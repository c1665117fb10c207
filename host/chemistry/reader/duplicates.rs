//! Finds a reaction that is given twice by mistake, and so would run at twice its rate.

use rustc_hash::FxHashMap;

use super::reaction::Reading;
use crate::chemistry::reaction::{Amounts, Broadening, Rate, merged};
use crate::error::Result;

pub fn check(readings: &[Reading], species: usize) -> Result<()> {
    let mut earlier = FxHashMap::<_, Vec<(&Reading, bool)>>::default();
    for reading in readings {
        let is_marked = reading.entry.flag("duplicate")?;
        let mut key = sides(reading);
        key.sort();
        let alike = earlier.entry((key, form(reading))).or_default();
        for &(other, other_is_marked) in alike.iter() {
            if is_marked && other_is_marked || !overlap(reading, other, species) {
                continue;
            }
            let (equation, place) = (&reading.reaction.equation, other.entry.place());
            if reading.has_any_collider == other.has_any_collider {
                return Err((reading.entry)
                    .error(format!(
                        "the reaction \"{equation}\" repeats the one at {place}"
                    ))
                    .help("remove one, or add `duplicate: true` to both"));
            }
            (reading.entry).note("a reaction's named collider also counts in its twin with M, so both rates act, as in Cantera");
        }
        alike.push((reading, is_marked));
    }
    Ok(())
}

/// Without a named collider.
fn sides(Reading { reaction, .. }: &Reading) -> [Vec<(usize, u64)>; 2] {
    let bits = |side: &Amounts| {
        let collider = reaction.named_collider.map(|species| (species, -1.0));
        let terms = merged(side.iter().copied().chain(collider)).into_iter();
        let left = terms.filter(|&(_, amount)| amount != 0.0);
        left.map(|(species, amount)| (species, amount.to_bits()))
            .collect()
    };
    [bits(&reaction.reactants), bits(&reaction.products)]
}

/// Reactions of different forms never count as the same.
fn form(reading: &Reading) -> (&'static str, &'static str) {
    let rate = &reading.reaction.rate;
    let third_body = if reading.collider.is_some() {
        "three-body"
    } else {
        ""
    };
    match rate {
        Rate::Elementary(_) | Rate::ThreeBody(..) => ("Arrhenius", third_body),
        Rate::Falloff { broadening, .. } => (
            rate.kind(),
            match broadening {
                Broadening::Lindemann => "Lindemann",
                Broadening::Troe(_) => "Troe",
                Broadening::Sri(_) => "SRI",
            },
        ),
        _ => (rate.kind(), third_body),
    }
}

/// Of two reactions with the same two sides.
fn overlap(first: &Reading, second: &Reading, species: usize) -> bool {
    let share_a_direction = sides(first) == sides(second)
        || first.reaction.is_reversible
        || second.reaction.is_reversible;
    let colliders = first.collider.as_ref().zip(second.collider.as_ref());
    share_a_direction
        && colliders.is_none_or(|(first, second)| {
            (0..species)
                .any(|species| first.efficiency(species) * second.efficiency(species) != 0.0)
        })
}
