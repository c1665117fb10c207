//! A step that fails is taken again at a smaller size, and steps that are too large are named.

use crate::support::case::Case;
use crate::support::{assert_near, check_all, largest};

/// A stream at Mach 12 is switched on in the middle of a step.
fn jet() -> Case {
    let jet = "on = 'x_min', type = 'state', rho = 1.4, p = 1, velocity = 'if(t > 0.04, 12, 0)'";
    Case::blank()
        .table("mesh", "cells = [50], upper = 1")
        .table("initial", "rho = 1.4, p = 1")
        .table("boundary.0", jet)
        .table("boundary.1", "on = 'x_max', type = 'transmissive'")
        .set("time.end", 0.1)
}

#[test]
fn a_jet_that_is_switched_on_brings_its_mass_whatever_the_output() {
    let (run, with_snapshots) = (jet().run(), jet().set("output.every", 0.047).run());
    assert_near(
        "the mass",
        *run.history("mass").last().unwrap(),
        1.4 * (1.0 + 12.0 * 0.06),
        0.02,
    );
    assert_eq!(with_snapshots.state_hash(), run.state_hash());
    // The side step to this snapshot crosses the switch too.
    let (time, snapshot) = &with_snapshots.series()[1];
    let mass = snapshot.field("rho").iter().sum::<f64>() / 50.0;
    assert_near(
        "the snapshot's mass",
        mass,
        1.4 * (1.0 + 12.0 * (time - 0.04)),
        0.02,
    );
}

#[test]
fn local_steps_survive_a_shock_that_runs_into_thin_gas() {
    let run = jet()
        .table("initial", "rho = 0.014, p = 0.01")
        .set("boundary.0.velocity", 3)
        .table("time", "steady = true, method = 'explicit'")
        .run();
    assert!(run.summary()["repeated_steps"].as_u64().unwrap() > 0);
    assert_near(
        "the error in p",
        run.solution().l1_error("p", &[1.0; 50]),
        0.0,
        1e-4,
    );
}

fn wave() -> Case {
    Case::example("wave")
        .table("mesh", "cells = [32], upper = 1, periodic = ['x']")
        .set("define.v", 0)
        .set("time.end", 8)
}

#[test]
fn a_run_whose_steps_feed_noise_fails_and_names_them() {
    let couette = Case::example("couette")
        .set("define.rows", 6)
        .set("time.method", "explicit")
        .set("time.steps", 300);
    let rows = [
        (wave().set("time.cfl", 1.62), "`cfl`"),
        (wave().set("time.dt", 0.021), "`dt`"),
        (couette.set("time.cfl", 2.6), "`cfl`"),
    ];
    check_all(rows, |(case, key)| {
        let run = case
            .attempt()
            .expect(1, &[key, "unstable", "cell ", "help: "]);
        assert_eq!(run.summary()["status"], "failed");
    });
}

#[test]
fn large_steps_that_are_stable_are_not_blamed() {
    let run = wave().set("time.cfl", 1.4).run();
    assert!(largest(run.solution().field("p").iter().map(|found| found - 1.0)) < 1e-12);
    let wedge = Case::example("wedge").set("mesh.cells", "[12, 8]");
    check_all([Case::example("sod"), wedge], |case| {
        let run = case.set("time.cfl", 1.3).run();
        assert!(
            !run.process.stderr.contains("cfl"),
            "{}",
            run.process.stderr
        );
    });
}

#[test]
fn the_trial_of_smaller_steps_leaves_no_trace() {
    let case = Case::example("acoustic_pulse")
        .set("mesh.cells", "[40]")
        .set("time.cfl", 1.2);
    let first = case.clone().set("time.steps", 11).run();
    let (run, unbroken) = (first.then(&case.clone().restart("latest")), case.run());
    for key in ["state_hash", "troubled_share", "steps"] {
        assert_eq!(run.summary()[key], unbroken.summary()[key], "{key}");
    }
}
