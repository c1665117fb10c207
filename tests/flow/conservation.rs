//! What the scheme keeps to round-off: uniform flow, and mass and energy in a closed box.

use crate::support::case::Case;
use crate::support::run::Run;
use crate::support::{RECONSTRUCTIONS, assert_near, check_all, differences, largest};

const ROUND_OFF: f64 = 1e-12;

fn jittered_mixed_box(dimension: usize) -> Case {
    let cells = if dimension == 2 {
        "[10, 8]"
    } else {
        "[4, 3, 3]"
    };
    let mesh = format!("cells = {cells}, upper = 1, shape = 'mixed', jitter = 0.15");
    Case::blank().table("mesh", mesh)
}

fn check_uniform(dimension: usize, sides: &str, reconstruction: &str) {
    let velocity = [0.7, -0.4, if dimension == 3 { 0.3 } else { 0.0 }];
    let state = format!("rho = 1.3, p = 0.9, velocity = {velocity:?}");
    let case = match sides {
        "periodic" => jittered_mixed_box(dimension).periodic(0..dimension),
        kind => jittered_mixed_box(dimension).sides(kind, &state),
    };
    let case = case.table("initial", &state).reconstruction(reconstruction);
    let run = case.set("time.steps", 20).run();
    for (name, expected) in [("rho", &[1.3][..]), ("p", &[0.9]), ("velocity", &velocity)] {
        let found = run.solution().field(name);
        let error = largest(
            found
                .chunks(expected.len())
                .flat_map(|cell| differences(cell, expected)),
        );
        let what = format!("the error of {name} with {sides} sides and {reconstruction}");
        assert_near(&what, error, 0.0, ROUND_OFF);
    }
}

fn check_uniform_flows(dimension: usize) {
    check_all(RECONSTRUCTIONS, |scheme| {
        check_uniform(dimension, "periodic", scheme)
    });
    check_all(["state", "farfield", "transmissive"], |sides| {
        check_uniform(dimension, sides, "teno5")
    });
}

#[test]
fn uniform_flow_stays_uniform_in_2d() {
    check_uniform_flows(2);
}

#[test]
fn uniform_flow_stays_uniform_in_3d() {
    check_uniform_flows(3);
}

#[test]
fn a_closed_box_keeps_its_mass_and_energy() {
    check_all([(2, 0.5), (3, 0.1)], |(dimension, end)| {
        // Near a corner, so that the blast strikes the walls at once.
        let inside = "(x - 0.3)^2 + (y - 0.2)^2 + z^2 < 0.4^2";
        let run = jittered_mixed_box(dimension)
            .table("initial", format!("rho = 1, p = 'if({inside}, 10, 0.1)'"))
            .sides("symmetry", "")
            .set("time.end", end)
            .run();
        check_conserved(&run, &format!("{dimension}D"));
    });
}

pub fn check_conserved(run: &Run, which: &str) {
    assert!(
        largest(run.history("kinetic_energy")) > 0.05,
        "the gas hardly moved"
    );
    for column in ["mass", "energy"] {
        let totals = run.history(column);
        let drift = largest(totals.iter().map(|total| total / totals[0] - 1.0));
        assert_near(
            &format!("the drift of {column} ({which})"),
            drift,
            0.0,
            1e-14,
        );
    }
}
