//! The Jacobian, and mechanisms that are damaged or ask for too much.

use std::path::Path;

use eider_chemistry::inspection::Inspection;
use eider_core::parallel::{VECTOR_WIDTH, View};
use proptest::prelude::*;

use super::plan::Plan;
use super::*;
use crate::backend::Device;
use crate::ranks::World;

/// Compares with central differences along each reaction and the temperature, which are the ways
/// that a state can move. `state` holds concentrations and then a temperature.
fn check_jacobian(mechanism: &Mechanism, state: &[f64], regular_below: f64) {
    let (plan, species) = (
        Plan::new(mechanism, regular_below).unwrap(),
        state.len() - 1,
    );
    let device = &Device::cpu(&World::alone());
    let tables = (
        plan.upload(mechanism, 1, device).unwrap(),
        plan.upload_tape(&plan.assembly, 1, device).unwrap(),
    );
    // SAFETY: the tables live to the end.
    let (system, assembly) = unsafe { (tables.0.on_host(), tables.1.on_host()) };
    let inspect = |state: &[f64]| {
        let memory = vec![0.0; plan.slots.count as usize * VECTOR_WIDTH].leak();
        // SAFETY: it is never freed, and has every slot of the plan.
        let memory = unsafe { View::new(memory.as_mut_ptr(), memory.len()) };
        Inspection::new(&system, memory, &state[..species], state[species])
    };
    let here = inspect(state);
    let (row_scale, corner) = (here.get(plan.slots.row_scale), here.get(plan.slots.corner));
    here.run(&assembly);
    let entry = |row: usize, column: usize| {
        plan.jacobian
            .get(row, column)
            .map_or(0.0, |slot| here.get(slot))
    };
    // The integrator carries the total concentration between the species and the temperature.
    let slope = |row: usize, column: usize| match (row == species, column == species) {
        (false, false) => entry(row, column) + entry(row, species),
        (false, true) => entry(row, species + 1),
        (true, false) => (entry(species + 1, column) + entry(species + 1, species)) / row_scale,
        (true, true) => (entry(species + 1, species + 1) + corner) / row_scale,
    };
    let changes = mechanism
        .reactions
        .iter()
        .map(|reaction| reaction.changes());
    let by_reaction = changes.map(|changes| {
        changes
            .into_iter()
            .map(|(species, change)| (species, change * state[0]))
            .collect()
    });
    for direction in by_reaction.chain([vec![(species, state[species])]]) {
        const STEP: f64 = 1e-6;
        let [above, below] = [STEP, -STEP].map(|step| {
            let mut moved = state.to_vec();
            direction
                .iter()
                .for_each(|&(column, change)| moved[column] += step * change);
            let there = inspect(&moved);
            (0..species as u32)
                .map(|row| there.get(plan.slots.production + row))
                .chain([there.heating])
                .collect::<Vec<_>>()
        });
        for row in 0..=species {
            let size = (0..=species)
                .map(|column| (state[column] * slope(row, column)).abs())
                .fold(0.0, f64::max);
            let found: f64 = direction
                .iter()
                .map(|&(column, change)| change * slope(row, column))
                .sum();
            let (expected, equation) = (
                (above[row] - below[row]) / (2.0 * STEP),
                &mechanism.reactions[0].equation,
            );
            assert!(
                (found - expected).abs() <= 1e-7 * size,
                "{equation}: row {row} along {direction:?} is {found}, not {expected}, at {state:?}"
            );
        }
    }
}

#[test]
fn the_jacobian_matches_differences_for_every_form_of_rate() {
    let all = samples::forms().unwrap();
    let alone = all.reactions.iter().map(|reaction| Mechanism {
        reactions: vec![reaction.clone()],
        ..all.clone()
    });
    for mechanism in alone.chain([all.clone(), samples::hydrogen().unwrap()]) {
        for (temperature, total, regular_below) in [
            (830.0, 2e-4, 1e-12),
            (1450.0, 9e-3, 1e-12),
            (2600.0, 0.7, 1e-12),
            (1100.0, 0.01, 1.0),
        ] {
            let amounts = (0..mechanism.species_count())
                .map(|species| total * (1 + species * 7 % 5) as f64 / 30.0);
            check_jacobian(
                &mechanism,
                &amounts.chain([temperature]).collect::<Vec<_>>(),
                regular_below,
            );
        }
    }
}

fn parse(text: &str) -> Result<Mechanism> {
    Mechanism::parse(text, Path::new("hydrogen.yaml"), None)
}

#[test]
fn what_is_not_supported_is_refused_by_name_with_its_line() {
    const RATE: &str = "  rate-constant: {A: 38700, b: 2.7, Ea: 6260}";
    for (old, new, name) in [
        (
            "thermo: ideal-gas",
            "thermo: Redlich-Kwong",
            "Redlich-Kwong",
        ),
        ("model: NASA7", "model: piecewise-Gibbs", "piecewise-Gibbs"),
        (RATE, "  type: Blowers-Masel", "Blowers-Masel"),
        ("O + H2 <=> H + OH", "O + H3 <=> H + OH", "H3"),
        ("O + H2 <=> H + OH", "O + H2 <=> OH", "balance"),
        ("length: cm", "length: furlong", "furlong"),
    ] {
        let line = 1 + samples::HYDROGEN[..samples::HYDROGEN.find(old).unwrap()]
            .matches('\n')
            .count();
        let message = parse(&samples::HYDROGEN.replacen(old, new, 1))
            .unwrap_err()
            .to_string();
        assert!(
            message.contains(name) && message.contains(&format!("hydrogen.yaml:{line}")),
            "{message}"
        );
    }
}

#[test]
fn a_key_that_cantera_ignores_is_named_once_with_what_it_may_stand_for() {
    let notes = parse(&samples::HYDROGEN.replace("efficiencies:", "efficiences:"))
        .unwrap()
        .notes;
    // With no efficiencies of zero, named colliders now count twice, which is the second note.
    assert_eq!(notes.len(), 2, "{notes:?}");
    assert!(notes[1].contains("twin with M"));
    assert!(
        notes[0].contains("more: the key \"efficiences\"")
            && notes[0].ends_with("\"efficiencies\"?")
    );
}

#[test]
fn a_fit_that_collapses_is_left_while_the_energy_still_rises() {
    let thermo = species::Polynomials {
        range: [200.0, 5000.0],
        boundaries: Vec::new(),
        polynomials: vec![[0.0, 0.0, 5.0, 0.0, 0.0, 0.0, -1.2e-14, 20.0, -1.0]],
    };
    let continued = thermo.continued();
    assert_eq!(continued.at(4000.0), thermo.at(4000.0));
    assert!((200..9000).all(|temperature| continued.at(temperature.into())[0] >= 1.5));
}

#[test]
fn a_mechanism_as_people_save_it_reads_alike() {
    let saved = format!(
        "\u{feff}{}",
        samples::HYDROGEN
            .replace("e+16", "D16")
            .replace('\n', "\r\n\r\n")
    );
    assert_eq!(
        parse(&saved).unwrap().fingerprint(),
        samples::hydrogen().unwrap().fingerprint()
    );
    let rates = |mechanism| {
        Properties::new(&mechanism, 1500.0, 1e5, &[0.1; 10])
            .unwrap()
            .rates
            .net_production_rates
    };
    assert_eq!(
        rates(parse(&saved).unwrap()),
        rates(samples::hydrogen().unwrap())
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_mechanism_is_planned_or_refused_with_a_place(
        place in 0..samples::FORMS.len(),
        length in prop_oneof![0..6_usize, Just(usize::MAX / 2)],
        insert in "[-+:,\\[\\]{}\n &*0-9eM(]{0,3}",
    ) {
        let (bytes, end) = (samples::FORMS.as_bytes(), samples::FORMS.len().min(place + length));
        let text = [&bytes[..place], insert.as_bytes(), &bytes[end..]].concat();
        if let Err(error) = parse(&String::from_utf8_lossy(&text)).and_then(|mechanism| Plan::new(&mechanism, 1e-12)) {
            prop_assert!(error.to_string().contains("--> "), "{error}");
        }
    }
}
