//! Every example in cases/ gives the result that its opening comment states.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::couette::exact_temperature;
use crate::inlets_and_outlets::{check_vortex_has_left, pulse_left};
use crate::support::case::Case;
use crate::support::oblique_shock::ObliqueShock;
use crate::support::run::Snapshot;
use crate::support::{assert_near, check_all};
use crate::thin_layers::acoustic_energy;

type Check = fn(&Snapshot);

const EXAMPLES: &[(&str, Check)] = &[
    ("acoustic_pulse", acoustic_pulse),
    ("couette", couette),
    ("quadrants", quadrants),
    ("sod", sod),
    ("thin_layer", thin_layer),
    ("viscous_shock_tube", viscous_shock_tube),
    ("vortex", check_vortex_has_left),
    ("wave", wave),
    ("wedge", wedge),
];

/// Examples with tests of their own, most because they are too large or need a mesh file.
const TESTED_ELSEWHERE: &[&str] = &[
    "aerofoil",
    "atmosphere",
    "brio_wu",
    "cellular_detonation",
    "cylinder",
    "decaying_turbulence",
    "detonation",
    "double_mach",
    "field_loop",
    "flame",
    "flat_plate",
    "linear_wave",
    "magnetised_blast",
    "magnetised_rayleigh_taylor",
    "modelled_channel",
    "naca0012",
    "orszag_tang",
    "reactive_shock_tube",
    "reconnection",
    "sedov",
    "spark",
    "sphere",
    "taylor_green",
    "turbulent_inlet",
    "wing",
];

fn acoustic_pulse(solution: &Snapshot) {
    assert_near("the share left", pulse_left(solution), 0.0, 0.02);
}

fn couette(solution: &Snapshot) {
    let velocity = solution.field("velocity");
    for (cell, temperature) in solution.field("T").into_iter().enumerate() {
        let share = velocity[3 * cell] / (2.0 * 1.4_f64.sqrt());
        assert_near("T", temperature, exact_temperature(share), 0.003);
    }
}

fn quadrants(solution: &Snapshot) {
    let density = solution.field("rho");
    let size = density.len().isqrt();
    let bottom: f64 = density[..size].iter().sum();
    let left: f64 = density.iter().step_by(size).sum();
    for sum in [bottom, left] {
        // A jump here would hold the same mass.
        let position = (0.532258 - sum / size as f64) / (0.532258 - 0.137993);
        assert_near("the shock's position", position, 0.4623, 0.002);
    }
}

fn sod(solution: &Snapshot) {
    let (pressure, velocity) = (solution.field("p"), solution.field("velocity"));
    for cell in 110..160 {
        assert_near("p", pressure[cell], 0.30313, 0.001);
        assert_near("u", velocity[3 * cell], 0.92745, 0.003);
    }
}

fn thin_layer(solution: &Snapshot) {
    let initial = Case::example("thin_layer").set("time.steps", 0).run();
    let share = acoustic_energy(solution) / acoustic_energy(&initial.solution());
    assert!(share < 0.8, "{share} of the energy is left");
}

fn viscous_shock_tube(solution: &Snapshot) {
    let (pressure, velocity) = (solution.field("p"), solution.field("velocity"));
    assert!(velocity[3 * 35] < 0.0, "the floor's flow has not turned");
    let centre_line = &pressure[pressure.len() - 50..];
    let rise = |face: usize| centre_line[face] - centre_line[face - 1];
    let shock = (1..50).max_by(|&one, &other| rise(one).total_cmp(&rise(other)));
    assert_near("the shock's x", shock.unwrap() as f64 / 50.0, 0.59, 0.03);
}

fn wave(solution: &Snapshot) {
    let initial = Case::example("wave").set("time.steps", 0).run();
    let change = solution.l1_error("rho", &initial.solution().field("rho"));
    assert_near("the mean change", change, 0.0, 1e-4);
}

fn wedge(solution: &Snapshot) {
    ObliqueShock {
        ramp_degrees: 15.0,
        shock_degrees: 45.344,
        pressure: 2.1947,
    }
    .check(solution);
}

#[test]
fn examples_give_their_results() {
    check_all(EXAMPLES, |(name, check)| {
        check(&Case::example(name).run().solution())
    });
}

#[test]
fn every_example_has_a_check() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("cases");
    let names = fs::read_dir(folder).unwrap().filter_map(|entry| {
        let name = entry.unwrap().file_name().into_string().unwrap();
        name.strip_suffix(".toml").map(String::from)
    });
    let checked = EXAMPLES.iter().map(|(name, _)| name);
    let checked = checked.chain(TESTED_ELSEWHERE).map(|name| name.to_string());
    assert_eq!(names.collect::<BTreeSet<_>>(), checked.collect());
}
