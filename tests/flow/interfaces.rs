//! Interfaces between unlike gases, and contacts beside shocks.

use crate::support::case::Case;
use crate::support::front::front;
use crate::support::mixture::{check_fractions, hydrogen};
use crate::support::run::Run;
use crate::support::{assert_near, check_all, largest};

const LINE: &str = "cells = [30], upper = 1, periodic = ['x']";
const TRIANGLES: &str =
    "cells = [8, 8], upper = 1, periodic = ['x', 'y'], shape = 'tri', jitter = 0.15";
const SOLIDS: &str =
    "cells = [4, 3, 3], upper = 1, periodic = ['x', 'y', 'z'], shape = 'prism', jitter = 0.1";
const AIR: &str = "X = { O2 = 0.21, N2 = 0.79 }";

/// Hydrogen in air, all at one pressure, temperature and velocity.
fn bubble(transport: &str, mesh: &str, speed: f64) -> Case {
    let amounts = "{ H2 = 'inside', O2 = '0.21*!inside', N2 = '0.79*!inside' }";
    let initial = format!("T = 300, p = 1e5, velocity = [{speed}], X = {amounts}");
    hydrogen(transport)
        .set(
            "define.inside",
            "'(x - 0.5)^2 + (y - 0.5*(y > 0))^2 < 0.21^2'",
        )
        .table("mesh", mesh)
        .table("initial", initial)
}

#[track_caller]
fn check_uniform(run: &Run, speed: f64, what: &str) {
    let solution = run.solution();
    let speeds = solution.field("velocity").into_iter().step_by(3).collect();
    for (name, values, expected, size) in [
        ("T", solution.field("T"), 300.0, 300.0),
        ("p", solution.field("p"), 1e5, 1e5),
        ("u", speeds, speed, 350.0),
    ] {
        let error = largest(values.iter().map(|value| (value - expected) / size));
        assert_near(
            &format!("the error in {name} with {what}"),
            error,
            0.0,
            1e-8,
        );
    }
    check_fractions(&solution);
}

#[track_caller]
fn check_conserved(run: &Run, what: &str) {
    for name in ["energy", "mass_H2", "mass_O2", "mass_N2"] {
        let values = run.history(name);
        let ratio = values[values.len() - 1] / values[0];
        assert_near(&format!("{name} with {what}"), ratio, 1.0, 1e-13);
    }
}

#[test]
fn an_interface_keeps_its_state_and_its_species() {
    let fluxes = ["hll", "roe", "rhll", "rusanov", "hybrid"];
    let schemes = ["first-order", "muscl", "teno3", "teno4", "teno5", "teno6"];
    let rows = [
        &fluxes.map(|flux| (LINE, "muscl", flux, 100.0, 60))[..],
        &fluxes.map(|flux| (LINE, "teno5", flux, -2000.0, 60)),
        &schemes.map(|scheme| (LINE, scheme, "hllc", 2000.0, 60)),
        &[
            (TRIANGLES, "muscl", "hllc", 100.0, 40),
            (TRIANGLES, "teno3", "hllc", 0.0, 60),
            (TRIANGLES, "teno5", "hllc", 100.0, 40),
            (SOLIDS, "muscl", "hllc", 300.0, 10),
        ],
    ];
    check_all(rows.concat(), |(mesh, scheme, flux, speed, steps)| {
        let case = bubble("none", mesh, speed).reconstruction(scheme);
        let run = case.set("scheme.flux", flux).set("time.steps", steps).run();
        let what = format!("{scheme} and {flux} on {mesh}");
        check_uniform(&run, speed, &what);
        check_conserved(&run, &what);
    });
}

#[test]
fn an_interface_crosses_every_open_boundary() {
    let state = "T = 300, p = 1e5, velocity = 300";
    let far = format!("type = 'farfield', {state}, {AIR}");
    let rows = [
        ("type = 'state'", "type = 'transmissive'"),
        ("type = 'inlet'", "type = 'outlet', p = 1e5"),
        (
            "type = 'inlet', nonreflecting = { length = 1 }",
            "type = 'outlet', p = 1e5, nonreflecting = { length = 1 }",
        ),
        ("type = 'farfield'", &far),
    ];
    check_all(rows, |(entry, exit)| {
        let entry = format!("{entry}, {state}, X = {{ H2 = 1, AR = 1 }}");
        let sides = format!("[{{ on = 'x_min', {entry} }}, {{ on = 'x_max', {exit} }}]");
        let case = bubble("none", "cells = [20], upper = 1", 300.0).set("boundary", sides);
        let run = case.set("time.end", 2e-3).run();
        check_uniform(&run, 300.0, exit);
        let argon = run.solution().field("Y_AR")[0];
        assert_near("the argon that entered", argon, 39.95 / 41.966, 1e-3);
    });
}

#[test]
fn diffusion_across_a_sharp_interface_conserves_every_species() {
    check_all(["mixture-averaged", "unity-lewis"], |transport| {
        let case = bubble(transport, TRIANGLES, 0.0).reconstruction("muscl");
        // So thin a gas makes diffusion set the step.
        let run = case.set("initial.p", 0.01).set("time.steps", 30).run();
        check_conserved(&run, transport);
        check_fractions(&run.solution());
        assert_eq!(run.summary()["repeated_steps"], 0);
    });
}

#[test]
fn hydrogen_that_drifts_through_warm_air_does_not_ignite() {
    // Cantera gives every blend of the two a delay of over 0.5 s.
    let case = bubble("mixture-averaged", LINE, 100.0).set("chemistry.enabled", true);
    let solution = case
        .set("initial.T", 850)
        .set("time.end", 1e-3)
        .run()
        .solution();
    assert_near("the hottest gas", largest(solution.field("T")), 850.0, 0.1);
    assert!(largest(solution.field("Y_H2O")) < 1e-8);
}

#[test]
fn double_flux_leaves_a_shock_its_speed_and_its_energy() {
    let sides = "[{ on = 'x_min', type = 'slip' }, { on = 'x_max', type = 'transmissive' }]";
    let case = hydrogen("none")
        .table("mesh", "cells = [60], upper = 0.3")
        .table(
            "initial",
            format!("T = 300, p = 1e3, velocity = -2000, {AIR}"),
        )
        .set("boundary", sides)
        .set("time.end", 6e-4);
    check_all(["muscl", "teno5"], |scheme| {
        let case = case.clone().reconstruction(scheme);
        let (usual, run) = (case.run(), case.set("scheme.double_flux", true).run());
        // The jump conditions, with Cantera's thermodynamics, give 368.45 m/s and 55,789 Pa.
        let place = (front(&run.solution().field("p"), 28_400.0) + 0.5) * 0.005;
        assert_near("the shock's place", place, 368.45 * 6e-4, 0.004);
        let energy = |run: &Run| run.history("energy").pop().unwrap();
        assert_near("the energy", energy(&run) / energy(&usual), 1.0, 1e-3);
    });
}
