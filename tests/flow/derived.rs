//! Fields that output derives from the state.

use crate::support::case::Case;
use crate::support::restart::assert_reproducible;
use crate::support::{assert_near, check_all, largest};

/// Its gradients are uniform, and the middle cell is far from the sides.
fn sheared() -> Case {
    Case::empty()
        .table("mesh", "cells = [9, 9], lower = -1, upper = 1")
        .table(
            "initial",
            "rho = 1, p = 2, velocity = ['1 + 0.5*x - 2*y', '3*x - 0.5*y']",
        )
        .sides("transmissive", "")
        .table("time", "steps = 0")
        .set("output.fields", "[mach, vorticity, q_criterion, schlieren]")
}

#[test]
fn gradients_are_those_of_a_linear_field() {
    let plasma = sheared().table("mhd", "gamma = 1.4");
    let rough = sheared().set("mesh.jitter", 0.1);
    check_all([sheared().reconstruction("muscl"), rough, plasma], |case| {
        let (end, dense) = (
            case.run().solution(),
            case.set("initial.rho", "9 + 3*x + 4*y").run().solution(),
        );
        assert_near(
            "vorticity",
            end.component("vorticity", [2, 3])[40],
            5.0,
            1e-6,
        );
        assert_near("Q", end.field("q_criterion")[40], 5.75, 1e-6);
        assert_near("Mach", end.field("mach")[40], 2.8_f64.sqrt().recip(), 0.03);
        assert_near("schlieren", dense.field("schlieren")[40], 5.0, 1e-6);
    });
}

#[test]
fn the_current_is_the_curl_of_the_field() {
    let case = sheared()
        .table("mhd", "")
        .set("initial.B", "['-2*y', '3*x', '7*y']");
    let end = case.set("output.fields", "current").run().solution();
    for (axis, exact) in [7.0, 0.0, 5.0].into_iter().enumerate() {
        assert_near(
            "the current",
            end.component("current", [axis, 3])[40],
            exact,
            1e-12,
        );
    }
}

fn reactor() -> Case {
    Case::blank()
        .table("mesh", "cells = [4], upper = 1e-3, periodic = ['x']")
        .table("gas", "mechanism = 'built-in:hydrogen', transport = 'none'")
        .table(
            "initial",
            "p = 1e5, T = 1400, phi = 1, fuel = 'H2', oxidiser = 'O2:1, N2:3.76'",
        )
        .reconstruction("muscl")
}

#[test]
fn the_mixture_fraction_outlasts_the_fuel() {
    let case = reactor().table("time", "end = 4e-5").set(
        "output",
        "{ every = 1, fields = ['mixture_fraction', 'X_H2'] }",
    );
    let series = case.run().series();
    assert_near("X", series[0].1.field("X_H2")[0], 2.0 / 6.76, 1e-14);
    assert!(series[1].1.field("X_H2")[0] < 0.15);
    for (_, snapshot) in series {
        let exact = 4.032 / (4.032 + 31.998 + 3.76 * 28.014);
        assert_near("Z", snapshot.field("mixture_fraction")[0], exact, 1e-6);
    }
    let unmixed = reactor()
        .table("initial", "p = 1e5, T = 300, X = 'H2'")
        .table("time", "steps = 0");
    (unmixed.set("output.fields", "mixture_fraction").attempt())
        .expect(2, &["two streams", "oxidiser"]);
}

#[test]
fn the_heat_release_is_that_of_the_mechanism() {
    /// From Cantera 3.2, in W/m³.
    const CANTERA: f64 = -1.9486190e+05;
    let state = "p = 1e5, T = 1400, X = 'H2:2, O2:1, N2:3'";
    let case = reactor().table("initial", state).table("time", "steps = 0");
    let found = case
        .set("output.fields", "heat_release")
        .run()
        .solution()
        .field("heat_release");
    assert!(
        largest(found.iter().map(|rate| rate / CANTERA - 1.0)) < 1e-6,
        "{found:?}"
    );
}

#[test]
fn derived_fields_are_the_same_on_ranks() {
    assert_reproducible(
        &sheared().set("mesh.shape", "tri"),
        &["vorticity", "schlieren"],
        &[],
    );
}
