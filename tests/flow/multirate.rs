//! Large cells take longer steps than small ones.

use crate::riemann::exact_densities;
use crate::support::case::Case;
use crate::support::restart::assert_reproducible;
use crate::support::run::Run;
use crate::support::tube::Tube;
use crate::support::{assert_near, check_all, differences, largest};

/// Cells that differ a hundredfold, smoothly round the period.
const PINCHED: &str = "x - 0.98*sin(2*pi*x)/(2*pi)";
const RINGS: &str = "cells = [14, 16], upper = 1, periodic = ['y'], \
    map = ['0.5*30^x*cos(2*pi*y)', '0.5*30^x*sin(2*pi*y)']";

fn wave() -> Case {
    let mesh = format!("cells = [96], upper = 1, periodic = ['x'], map = ['{PINCHED}']");
    Case::blank()
        .table("mesh", mesh)
        .table(
            "initial",
            "rho = '1 + 0.1*sin(2*pi*x)', p = '1 + 0.05*cos(2*pi*x)', velocity = [0.5]",
        )
        .set("time.end", 0.1)
}

/// It asserts that the steps were multirate.
#[track_caller]
fn run(case: &Case) -> Run {
    let run = case.run();
    assert!(run.summary()["substeps"].as_u64() >= Some(3));
    run
}

fn single_rate(case: &Case) -> Run {
    let run = case.clone().set("time.multirate", false).run();
    assert!(run.summary()["substeps"].is_null());
    run
}

#[test]
fn the_order_in_time_is_three() {
    // The safeguard has kinks, which this source makes large enough to hide the order.
    let heated = (wave().reconstruction("first-order")).set("source.heat", "sin(2*pi*x)");
    check_all([wave(), heated], |case| {
        let exact = single_rate(&case.clone().set("time.cfl", 0.2));
        let exact = exact.solution().field("p");
        let error = |cfl| {
            let found = run(&case.clone().set("time.cfl", cfl)).solution();
            found.l1_error("p", &exact)
        };
        let order = (error(0.8) / error(0.2)).log2() / 2.0;
        assert_near("the order", order, 3.0, 0.2);
    });
}

#[test]
fn a_blast_that_crosses_tiers_keeps_its_totals() {
    let mesh = format!(
        "cells = [20, 6], upper = [1, 3], shape = 'mixed', jitter = 0.15, periodic = ['x', 'y'], map = ['{PINCHED}', 'y']"
    );
    let case = Case::blank()
        .table("mesh", mesh)
        .table("gas", "R = 1, viscosity = 1e-5, scalars = ['dye']")
        .table(
            "initial",
            "rho = 1, p = 'if(abs(x - 0.2) < 0.15, 30, 1)', velocity = [0.3, 'sin(2*pi*x)'], dye = '2 + sin(2*pi*x)'",
        )
        .set("time.end", 0.1)
        .set("output.every", 1);
    let run = run(&case);
    for total in ["mass", "energy"] {
        let history = run.history(total);
        let drift = largest(history.iter().map(|value| value / history[0] - 1.0));
        assert_near(total, drift, 0.0, 1e-14);
    }
    let series = run.series();
    let totals = [0, series.len() - 1].map(|index| {
        let state = &series[index].1;
        let masses = state.field("rho").into_iter().zip(state.field("volume"));
        let dyes = masses.zip(state.field("dye"));
        let dye: f64 = dyes.map(|((rho, volume), dye)| rho * volume * dye).sum();
        [state.momentum(0), state.momentum(1), dye]
    });
    let change = largest(differences(&totals[0], &totals[1]));
    assert_near("momentum and dye", change, 0.0, 1e-13);
}

#[test]
fn every_tube_is_about_as_accurate_as_with_one_rate() {
    const SAMPLES: usize = 4000;
    check_all(Tube::all(), |tube| {
        let case = (tube.case(100)).set("mesh.map", "['x + 0.95*sin(2*pi*x)/(2*pi)']");
        let exact = exact_densities(&tube, SAMPLES);
        let [found, usual] = [run(&case), single_rate(&case)].map(|run| {
            let state = run.solution();
            assert!(state.is_positive());
            let at = |centre: &[f64; 3]| exact[(centre[0] * SAMPLES as f64) as usize];
            state.l1_error("rho", &Vec::from_iter(state.centres().iter().map(at)))
        });
        // Its fans are always a few cells wide, and cross the large ones at a full Courant number.
        let most = if tube.name == "toro2" { 1.3 } else { 1.1 };
        assert!(found < most * usual, "{}: {found} {usual}", tube.name);
    });
}

fn cylinder() -> Case {
    let stream = "rho = 1.4, p = 1, velocity = [0.3, 0.02]";
    Case::blank()
        .table("mesh", RINGS)
        .set("gas.viscosity", 0.01)
        .table("initial", stream)
        .table("boundary.0", "on = 'x_min', type = 'wall'")
        .table(
            "boundary.1",
            format!("on = 'x_max', type = 'farfield', {stream}"),
        )
        .set("output.forces", "x_min")
}

#[test]
fn a_cylinder_has_the_drag_of_a_single_rate() {
    let case = cylinder().set("time.end", 5);
    let [found, usual] = [run(&case), single_rate(&case)].map(|run| {
        (
            *run.history("x_min_fx").last().unwrap(),
            run.figure("steps"),
        )
    });
    assert_near("the drag", found.0 / usual.0, 1.0, 5e-3);
    assert!(8.0 * found.1 < usual.1);
}

#[test]
fn the_bits_are_the_same_on_ranks_and_after_a_restart() {
    let case = cylinder()
        .set("output.average.from", 0)
        .set("time.steps", 1);
    assert!(case.report()["substeps"].as_u64() >= Some(9));
    assert_reproducible(&case, &["mean_p"], &[]);
}

#[test]
fn sound_leaves_fine_cells_through_a_nonreflecting_outlet() {
    let pulse = "1e-3*exp(-(15*(x - 0.5))^2)";
    let case = Case::blank()
        .table(
            "mesh",
            "cells = [100], upper = 1, map = ['(1 - 30^-x)*30/29']",
        )
        .table(
            "initial",
            format!("rho = '1.4 + {pulse}', p = '1 + {pulse}', velocity = '0.2 + {pulse}/1.4'"),
        )
        .table(
            "boundary.0",
            "on = 'x_min', type = 'inlet', rho = 1.4, p = 1, velocity = 0.2",
        )
        .table(
            "boundary.1",
            "on = 'x_max', type = 'outlet', p = 1, nonreflecting = { length = 1 }",
        )
        .set("time.end", 0.8);
    let [found, usual] = [run(&case), single_rate(&case)].map(|run| run.solution().field("p"));
    assert!(largest(usual.iter().map(|pressure| pressure - 1.0)) < 3e-5);
    assert_near("the echo", largest(differences(&found, &usual)), 0.0, 1e-6);
}

#[test]
fn gas_that_speeds_up_within_a_step_has_it_halved() {
    let case = wave().set("source.force", "[2e3]").set("time.end", 6e-3);
    let [found, usual] = [run(&case), single_rate(&case)];
    assert!(found.figure("repeated_steps") > 0.0);
    let densities = [found, usual].map(|run| run.solution().field("rho"));
    let error = largest(differences(&densities[0], &densities[1]));
    assert_near("the density", error, 0.0, 5e-3);
}

#[test]
fn a_pulse_that_is_shorter_than_a_large_cells_step_is_not_lost() {
    let pulse = "exp(-((t - 0.01)/3e-4)^2)/(3e-4*sqrt(pi))";
    let heated = wave().set("source.heat", format!("'0.01*{pulse}'"));
    let energies = heated.set("time.end", 0.02).run().history("energy");
    let gain = energies[energies.len() - 1] - energies[0];
    assert_near("the heat", gain, 0.01, 1e-7);
    let pushed = cylinder().set("time.steps", 1);
    let pushed = pushed.set("boundary.1.p", format!("'1 + 1e-4*{pulse}'"));
    assert_eq!(pushed.report()["substeps"], 1);
}

#[test]
fn one_rate_is_kept_where_more_would_gain_little() {
    let mild = wave().set("mesh.map", "['x - 0.6*sin(2*pi*x)/(2*pi)']");
    // The large cells' own steps are no longer than the small ones'.
    let damped = wave().set("sponge", "[{ rate = 1e4, rho = 1, p = 1 }]");
    let steady = wave().table("time", "steady = true, method = 'explicit'");
    check_all(
        [mild, damped, steady, wave().set("time.dt", 1e-5)],
        |case| {
            assert_eq!(case.report()["substeps"], 1);
        },
    );
    let [many, one] = [true, false].map(|flag| wave().set("time.multirate", flag).report());
    let ratio = many["dt"].as_f64().unwrap() / one["dt"].as_f64().unwrap();
    assert_near("the step", ratio, many["substeps"].as_f64().unwrap(), 3.0);
    assert!(many["multirate_gain"].as_f64() > Some(3.0));
}
