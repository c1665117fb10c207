//! Properties, rates, ignition and a flame, against Cantera's.

use std::fs;

use serde_json::Value;

use crate::shared;
use crate::support::case::Case;
use crate::support::mixture::flame_speed;
use crate::support::process::{Process, eider};
use crate::support::{assert_near, check_all};

fn path(name: &str) -> String {
    shared(&format!("reference/chemistry/{name}"))
        .display()
        .to_string()
}

fn reference(name: &str) -> Value {
    serde_json::from_str(&fs::read_to_string(path(&format!("{name}.json"))).unwrap()).unwrap()
}

fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        _ => vec![value.as_f64().unwrap()],
    }
}

/// Runs `command` on a reference's mechanism, from a temperature, a pressure and mass fractions.
fn ask(
    command: &[&str],
    reference: &Value,
    [temperature, pressure]: [&Value; 2],
    fractions: Vec<(&str, &Value)>,
) -> Value {
    let fractions: Vec<_> = fractions
        .into_iter()
        .map(|(name, value)| format!("{name}:{value}"))
        .collect();
    let mut process = eider(command);
    process
        .arg(path(reference["mechanism"].as_str().unwrap()))
        .arg("--json");
    process.args([
        "--T",
        &temperature.to_string(),
        "--p",
        &pressure.to_string(),
        "--Y",
        &fractions.join(","),
    ]);
    Process::run(&mut process).expect(0, &[]).json()
}

fn check_state(found: &Value, state: &Value) {
    let turnover: Vec<_> = numbers(&state["creation_rates"])
        .iter()
        .zip(numbers(&state["destruction_rates"]))
        .map(|(made, used)| made + used)
        .collect();
    let thermal = 8314.46 * numbers(&state["T"])[0];
    for (key, expected) in state
        .as_object()
        .unwrap()
        .iter()
        .filter(|(key, _)| *key != "label")
    {
        let is_transport = ["viscosit", "conductivit", "diff_coeffs"]
            .iter()
            .any(|part| key.contains(part));
        let (found_values, expected) = (numbers(&found[key]), numbers(expected));
        assert_eq!(found_values.len(), expected.len(), "{key}");
        for (index, (value, expected)) in found_values.into_iter().zip(expected).enumerate() {
            let size = match key.as_str() {
                "net_production_rates" => turnover[index],
                "heat_release_rate" => turnover
                    .iter()
                    .zip(numbers(&found["species_h_RT"]))
                    .map(|(rate, h)| rate * h.abs() * thermal)
                    .sum(),
                // For the one species of a pure gas, Cantera gives zero in place of 0/0.
                _ if is_transport && expected == 0.0 => continue,
                _ => expected.abs(),
            };
            let what = format!("{key}[{index}] of {} at {} K", state["label"], state["T"]);
            assert_near(
                &what,
                value,
                expected,
                if is_transport { 0.01 } else { 1e-10 } * size,
            );
        }
    }
}

#[test]
fn properties_and_rates_match_at_every_state() {
    check_all(["h2o2", "gri30", "reaction-types"], |name| {
        let reference = reference(&format!("states-{name}"));
        let species = reference["species"]
            .as_array()
            .unwrap()
            .iter()
            .map(|name| name.as_str().unwrap());
        check_all(reference["states"].as_array().unwrap(), |state| {
            let fractions = species
                .clone()
                .zip(state["Y"].as_array().unwrap())
                .collect();
            check_state(
                &ask(
                    &["mixture"],
                    &reference,
                    [&state["T"], &state["p"]],
                    fractions,
                ),
                state,
            );
        });
    });
}

#[test]
fn every_ignition_delay_matches() {
    check_all(["h2o2", "gri30"], |name| {
        let reference = reference(&format!("ignition-{name}"));
        check_all(reference["cases"].as_array().unwrap(), |case| {
            let fractions = case["Y0"]
                .as_object()
                .unwrap()
                .iter()
                .map(|(name, value)| (name.as_str(), value))
                .collect();
            let command = [
                "reactor",
                "--device",
                "cpu",
                "--end",
                &case["end"]["t"].to_string(),
            ];
            let found = ask(&command, &reference, [&case["T0"], &case["p0"]], fractions);
            for (key, tolerance) in [("/delay_400K", 1e-3), ("/end/T", 1e-5), ("/end/p", 1e-5)] {
                let [found, expected] =
                    [&found, case].map(|run| run.pointer(key).unwrap().as_f64().unwrap());
                assert_near(
                    &format!("{key} from {} K and {} Pa", case["T0"], case["p0"]),
                    found / expected,
                    1.0,
                    tolerance,
                );
            }
        });
    });
}

#[test]
fn a_flame_keeps_the_speed_of_its_reference() {
    let initial = format!("profile = '{}', p = 'atm'", path("flame-h2-air.csv"));
    let case = Case::example("flame")
        .set("gas.mechanism", path("mechanisms/h2o2.yaml"))
        .set("define.speed", 2.331);
    let case = case
        .table("mesh", "cells = [120], lower = -8e-4, upper = 1.6e-3")
        .table("initial", initial);
    let run = case
        .set("time.end", 1.5e-4)
        .set("chemistry.rtol", 1e-5)
        .run();
    assert_near("the speed", flame_speed(&run, 0.5) / 2.331, 1.0, 0.01);
}
