//! A steady run stops when its residual has fallen far enough, and says whether it did.

use crate::support::case::Case;
use crate::support::mixture::hydrogen;
use crate::support::run::Run;
use crate::support::{assert_near, check_all, differences, largest};

fn couette() -> Case {
    Case::example("couette")
        .set("define.rows", 6)
        .set("time.tolerance", 1e-4)
}

#[test]
fn a_run_stops_at_its_tolerance() {
    let run = couette().set("output.history_every", 1).run();
    assert_eq!(run.summary()["converged"], true);
    let residuals = run.history("residual");
    let (last, earlier) = residuals[1..].split_last().unwrap();
    assert!(*last <= 1e-4, "it stopped at {last:e}");
    assert!(earlier.iter().all(|&residual| residual > 1e-4), "it ran on");
}

#[test]
fn a_run_that_is_cut_short_has_not_converged_and_says_where() {
    let summary = couette()
        .set("time.steps", 2)
        .run()
        .expect(0, &["largest for", " in cell ", "raise `steps`"])
        .summary();
    assert_eq!(summary["steps"], 2);
    assert_eq!(summary["converged"], false);
}

#[test]
fn where_a_run_stops_does_not_depend_on_its_history() {
    let hashes = [1, 7, 100_000].map(|every| {
        couette()
            .set("output.history_every", every)
            .run()
            .state_hash()
    });
    assert!(hashes.iter().all(|hash| *hash == hashes[0]), "{hashes:?}");
}

fn steady(case: Case, mesh: &str, initial: &str) -> Case {
    case.table("mesh", mesh)
        .table("initial", initial)
        .reconstruction("muscl")
        .set("time.steady", true)
        .set("output.history_every", 1000)
}

const METHODS: [&str; 2] = ["explicit", "implicit"];

#[track_caller]
fn converge(case: &Case) -> Run {
    let run = case.run();
    assert_eq!(run.summary()["converged"], true);
    run
}

/// Both methods must end in a state that passes.
fn check_converged(case: Case, check: impl Fn(Run)) {
    check_all(METHODS, |method| {
        check(converge(&case.clone().set("time.method", method)))
    });
}

fn drift(run: &Run, column: &str) -> f64 {
    let values = run.history(column);
    values[values.len() - 1] / values[0] - 1.0
}

const GRADED: &str = "cells = [10], upper = 1, map = ['x*(1 + 3*x)/4']";

#[test]
fn a_sealed_gas_that_is_heated_keeps_its_mass() {
    let case = steady(Case::blank(), GRADED, "p = 1, T = 1")
        .set("gas.viscosity", 0.03)
        .set(
            "boundary",
            "[{ on = 'x_min', type = 'wall', T = 1 }, { on = 'x_max', type = 'wall', T = 3 }]",
        );
    check_converged(case, |run| {
        assert_near("the drift of the mass", drift(&run, "mass"), 0.0, 1e-12);
        // The temperature is linear.
        assert_near("p", run.solution().field("p")[5], 2.0 / 3.0_f64.ln(), 0.01);
    });
}

#[test]
fn an_isolated_gas_keeps_its_energy_and_momentum() {
    let mesh = format!("{GRADED}, periodic = ['x']");
    let case = steady(
        Case::blank(),
        &mesh,
        "rho = 1, p = 'if(x < 0.25, 3, 1)', velocity = 'x'",
    );
    check_converged(case.set("gas.viscosity", 0.03), |run| {
        assert_near("the drift of the energy", drift(&run, "energy"), 0.0, 1e-12);
        let speed = run.solution().field("velocity")[0];
        assert_near("the final speed", speed, 0.5, 1e-5);
    });
}

#[test]
fn a_sealed_mixture_keeps_each_species() {
    let mesh = "cells = [6], upper = 1e-6, map = ['x*(1 + 3e6*x)/4']";
    let initial = "p = 1e5, T = 300, X = { H2 = 'x < 3e-7', N2 = 1 }";
    check_converged(
        steady(hydrogen("mixture-averaged"), mesh, initial).sides("slip", ""),
        |run| {
            for column in ["mass_H2", "mass_N2", "energy"] {
                assert_near(column, drift(&run, column), 0.0, 1e-9);
            }
            let mean = run.history("mass_H2")[0] / run.history("mass")[0];
            let error = largest(differences(&run.solution().field("Y_H2"), &[mean; 6]));
            assert_near("the share of unmixed hydrogen", error / mean, 0.0, 1e-4);
        },
    );
}

#[test]
fn a_creeping_flow_is_not_taken_for_gas_at_rest() {
    let case = steady(
        Case::blank(),
        "cells = [1, 6], upper = 1, periodic = ['x']",
        "p = 1, T = 1",
    )
    .set("gas.viscosity", 0.01)
    .set(
        "boundary",
        "[{ on = 'y_min', type = 'wall' }, { on = 'y_max', type = 'wall', velocity = 1e-6 }]",
    );
    check_converged(case, |run| {
        let speed = run.solution().field("velocity")[3 * 2];
        assert_near(
            "the share of the wall's speed",
            speed / 1e-6,
            2.5 / 6.0,
            1e-3,
        );
    });
}

#[test]
fn gas_at_rest_has_converged_unless_it_holds_noise() {
    // The cells' volumes differ by 1e10.
    let mesh = "cells = [30, 30], upper = 1, map = ['1.5^(30*x) - 1', '1.5^(30*y) - 1']";
    check_all(
        [(0.0, true), (1e-8, false)],
        |(noise, converged): (f64, _)| {
            let initial =
                format!("rho = 1.4, p = '1 + {noise:e}*sin(2e4*x*x + 5e4*y)*(x + y < 10)'");
            let case = steady(Case::blank(), mesh, &initial).sides("slip", "");
            let run = case
                .set("time.tolerance", 1e-14)
                .set("time.method", "explicit")
                .set("time.steps", 20)
                .run();
            assert_eq!(run.summary()["converged"], converged, "{noise:e}");
        },
    );
}

#[test]
fn a_restart_with_other_conditions_goes_on_to_their_steady_state() {
    let stream = |speed: f64| {
        steady(Case::blank(), "cells = [10], upper = 1", "rho = 1.4, p = 1")
            .sides("farfield", &format!("rho = 1.4, p = 1, velocity = {speed}"))
    };
    let first = converge(&stream(0.3));
    let (steps, changed) = (
        first.summary()["steps"].clone(),
        stream(0.5).restart("latest"),
    );
    let run = first
        .then(&changed.clone().set("time.steps", steps))
        .expect(0, &["still above"]);
    assert_eq!(run.summary()["converged"], false);
    let run = run.then(&changed).expect(0, &[]);
    assert_eq!(run.summary()["converged"], true);
    assert_near("the speed", run.solution().field("velocity")[15], 0.5, 1e-5);
}

#[test]
fn a_flow_that_grows_without_bound_fails() {
    let inlet = "{ on = 'x_min', type = 'inlet', p = 1, T = 1, velocity = 0.3 }";
    let case = steady(Case::blank(), "cells = [10], upper = 1", "p = 1, T = 1").set(
        "boundary",
        format!("[{inlet}, {{ on = 'x_max', type = 'slip' }}]"),
    );
    check_all(
        [(500, "explicit"), (100_000, "explicit"), (1000, "implicit")],
        |(steps, method)| {
            let run = case
                .clone()
                .set("time.steps", steps)
                .set("time.method", method)
                .attempt();
            let summary = run.expect(1, &["diverges", "cell ", "can leave"]).summary();
            assert_eq!(summary["converged"], false);
        },
    );
}
