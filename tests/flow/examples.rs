//! Every example in cases/ gives the result that its opening comment states.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::support::case::Case;
use crate::support::oblique_shock::ObliqueShock;
use crate::support::run::Snapshot;
use crate::support::{assert_near, check_all};

type Check = fn(&Snapshot);

const EXAMPLES: &[(&str, Check)] = &[
    ("quadrants", quadrants),
    ("sod", sod),
    ("wave", wave),
    ("wedge", wedge),
];

/// Examples with tests of their own, most because they are too large or need a mesh file.
const TESTED_ELSEWHERE: &[&str] = &[
    "cylinder",
    "double_mach",
    "naca0012",
    "sedov",
    "taylor_green",
];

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
