//! Scalars that the mass carries.

use std::f64::consts::TAU;

use crate::support::case::Case;
use crate::support::{assert_near, check_all};

/// Periodic, with cells that are graded, curved and of two shapes.
fn stream(size: usize, dye: &str) -> Case {
    let map = "['x + 0.04*sin(2*pi*x) + 0.03*sin(2*pi*y)', 'y + 0.04*sin(2*pi*x)']";
    Case::blank()
        .table(
            "mesh",
            format!("cells = [{size}, {size}], upper = 1, shape = 'mixed', map = {map}"),
        )
        .periodic(0..2)
        .reconstruction("muscl")
        .set("gas.scalars", "[dye]")
        .table(
            "initial",
            format!("rho = 1, p = 1, velocity = [1, 0.5], dye = '{dye}'"),
        )
}

#[test]
fn a_wave_drifts_and_diffuses_at_second_order() {
    let wave = |time: f64| {
        let decay = (-2.0 * TAU * TAU * 0.004 * time).exp();
        format!("{decay}*sin(2*pi*(x + y - 1.5*{time}))")
    };
    let [coarse, fine] = [24, 48].map(|size| {
        let exact = stream(size, &wave(0.3)).set("time.steps", 0).run();
        let found = stream(size, &wave(0.0))
            .set("gas.viscosity", 0.004)
            .set("time.end", 0.3)
            .run();
        found
            .solution()
            .l1_error("dye", &exact.solution().field("dye"))
    });
    assert!((coarse / fine).log2() > 1.7, "{coarse:e}, {fine:e}");
}

#[test]
fn a_blob_keeps_its_total_and_its_range_and_leaves_the_flow_alone() {
    let blast = |case: Case| {
        case.reconstruction("teno5")
            .set("initial.p", "1 + 4*(abs(x - 0.5) < 0.1)")
            .set("time.end", 1)
    };
    let run = blast(stream(16, "abs(x - 0.4) + abs(y - 0.5) < 0.3")).run();
    let (dye, totals) = (run.solution().field("dye"), run.history("mass_dye"));
    assert!(
        dye.iter()
            .all(|value| (-1e-12..=1.0 + 1e-12).contains(value)),
        "{dye:?}"
    );
    assert!(dye.iter().any(|&value| value > 0.5));
    assert_near(
        "the total",
        totals[totals.len() - 1] / totals[0],
        1.0,
        1e-13,
    );
    let plain = stream(16, "0")
        .set("gas.scalars", "[]")
        .table("initial", "rho = 1, p = 1, velocity = [1, 0.5]");
    assert_eq!(
        blast(plain).run().solution().field("rho"),
        run.solution().field("rho")
    );
}

#[test]
fn a_steady_run_converges_only_once_the_inlet_has_flushed_the_duct() {
    let run = Case::blank()
        .table("mesh", "cells = [20], upper = 1, map = ['(3^x - 1)/2']")
        .set("gas.scalars", "[dye]")
        .table("initial", "rho = 1, p = 1, velocity = 0.4, dye = -2")
        .table(
            "boundary.0",
            "on = 'x_min', type = 'inlet', rho = 1, p = 1, velocity = 0.4, dye = 7",
        )
        .table("boundary.1", "on = 'x_max', type = 'outlet', p = 1")
        .set("time.steady", true)
        .set("output.probes", "[[0.99]]")
        .run();
    assert_eq!(run.summary()["converged"], true);
    assert_near(
        "the dye at the outlet",
        run.history("probe0_dye").pop().unwrap(),
        7.0,
        1e-5,
    );
}

#[test]
fn a_closed_steady_run_spreads_the_total_that_it_began_with() {
    let run = Case::blank()
        .table("mesh", "cells = [10], upper = 1, map = ['(3^x - 1)/2']")
        .table("gas", "R = 1, viscosity = 0.1, scalars = ['dye']")
        .table("initial", "rho = 1, p = 1, dye = 'x'")
        .sides("wall", "")
        .set("time.steady", true)
        .run();
    for value in run.solution().field("dye") {
        assert_near("the dye", value, 0.5, 1e-5);
    }
}

#[test]
fn a_restart_goes_on_with_the_same_bits_and_only_with_the_same_scalars() {
    let case = stream(8, "x")
        .set("time.steps", 8)
        .set("output.checkpoint_every", 4);
    let whole = case.run();
    let second = case.clone().restart(whole.checkpoint(4));
    assert_eq!(second.run().state_hash(), whole.state_hash());
    second
        .set("gas.scalars", "[dye, ink]")
        .attempt()
        .expect(2, &["other variables", "ink"]);
}

#[test]
fn bad_names_and_values_are_refused() {
    let rows = [
        ("gas.scalars", "[dye, rho]", "cannot be called \"rho\""),
        ("gas.scalars", "[dye, '=1+1']", "a word"),
        ("gas.scalars", "[dye, dye]", "repeats"),
        ("initial.dey", "1", "\"dye\""),
        ("initial.dye", "log(x - 0.5)", "not physical"),
    ];
    check_all(rows, |(key, value, phrase)| {
        stream(4, "0")
            .set("time.steps", 1)
            .set(key, value)
            .attempt()
            .expect(2, &[phrase]);
    });
}
