//! Built-in mechanisms, for cases, benchmarks, `eider verify` and tests.

use std::fmt::Write;
use std::path::Path;

use super::Mechanism;
use crate::error::{Error, Result};
use crate::input::suggestion;

pub const HYDROGEN: &str = include_str!("../../../cases/hydrogen.yaml");
pub const FORMS: &str = include_str!("forms.yaml");

/// What a case puts before the name of a built-in mechanism.
pub const PREFIX: &str = "built-in:";
const BY_NAME: [(&str, &str); 2] = [
    ("hydrogen", HYDROGEN),
    ("propane", include_str!("../../../perf/propane.yaml")),
];

pub(super) fn named(name: &str, phase: Option<&str>) -> Result<Mechanism> {
    let (_, text) = BY_NAME
        .iter()
        .find(|(known, _)| *known == name)
        .ok_or_else(|| {
            Error::input(format!("no mechanism \"{name}\" is built in"))
                .help(suggestion(name, &BY_NAME.map(|(name, _)| name)))
        })?;
    Mechanism::parse(text, Path::new(&format!("{PREFIX}{name}")), phase)
}

pub fn hydrogen() -> Result<Mechanism> {
    Mechanism::parse(HYDROGEN, Path::new("hydrogen.yaml"), None)
}

/// Every form of rate.
pub fn forms() -> Result<Mechanism> {
    Mechanism::parse(FORMS, Path::new("forms.yaml"), None)
}

/// An invented mechanism of any size, in which chains of 1 to `species` links join and trade links.
/// As in a real one, a few small species take part in most reactions.
pub fn chains(species: usize, reactions: usize) -> Result<Mechanism> {
    const SMALL: usize = 6;
    let mut text =
        String::from("phases:\n- {name: chains, thermo: ideal-gas, kinetics: gas}\nspecies:\n");
    for links in 1..=species {
        let (heat, enthalpy, entropy) = (20 + 10 * links, 40 + 5 * (links % 3), 100 + 20 * links);
        let _ = writeln!(
            text,
            "- {{name: C{links}, composition: {{C: {links}}}, thermo: {{model: constant-cp, cp0: {heat}e3, h0: {enthalpy}e6, s0: {entropy}e3}}}}"
        );
    }
    text += "reactions:\n";
    for number in 0..reactions {
        let random = |salt: u64, count: usize| {
            xxhash_rust::xxh3::xxh3_64_with_seed(&(number as u64).to_le_bytes(), salt) as usize
                % count
        };
        let (chain, factor) = (1 + number % (species - 1), 5 + random(0, 5));
        let moved = 1 + random(1, SMALL.min(species - chain));
        let (longer, kept) = (chain + moved, 1 + random(2, SMALL));
        let (equation, factor) = if number % 7 == 0 {
            (
                format!("C{chain} + C{moved} + M <=> C{longer} + M"),
                factor + 1,
            )
        } else {
            (
                format!("C{chain} + C{} <=> C{longer} + C{kept}", moved + kept),
                factor,
            )
        };
        let _ = writeln!(
            text,
            "- {{equation: {equation}, rate-constant: [1e{factor}, 0.3, 2e7], duplicate: true}}"
        );
    }
    Mechanism::parse(&text, Path::new("chains.yaml"), None)
}
