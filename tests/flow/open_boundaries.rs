//! Outlets and far fields do what the gas outside would, whichever way the flow goes.

use std::f64::consts::TAU;

use crate::support::case::Case;
use crate::support::mixture::hydrogen;
use crate::support::{assert_near, check_all, differences, largest, sawtooth};

const NONREFLECTING: &str = ", nonreflecting = { length = 1, sigma = 5 }";

/// A duct along x, with these two ends. Its gas has a speed of sound of 1 at rho = 1.4 and p = 1.
fn duct(case: Case, mesh: &str, [left, right]: [&str; 2]) -> Case {
    let ends = format!("{{ on = 'x_min', {left} }}, {{ on = 'x_max', {right} }}");
    case.table("mesh", mesh)
        .set(
            "boundary",
            format!("[{ends}, {{ on = '*', type = 'slip' }}]"),
        )
        .set("output.history_every", 1000)
}

fn speeds(velocity: &[f64]) -> Vec<f64> {
    velocity.iter().copied().step_by(3).collect()
}

#[test]
fn a_back_pressure_drives_a_shock_in_only_if_a_standing_one_is_too_weak() {
    let stream = "rho = 1.4, p = 1, velocity = 2";
    let (line, strip) = (
        "cells = [50], upper = 1",
        "cells = [25, 2], upper = [1, 0.1], shape = 'tri', jitter = 0.15",
    );
    // A standing shock leaves 4.5.
    let rows = [
        (line, 7.0, ""),
        (line, 7.0, NONREFLECTING),
        (strip, 7.0, ""),
        ("cells = [100], upper = 1", 5.0, ""),
        (line, 4.3, ""),
    ];
    check_all(rows, |(mesh, pressure, form): (_, f64, _)| {
        let ends = [
            format!("type = 'inlet', {stream}"),
            format!("type = 'outlet', p = {pressure}{form}"),
        ];
        let case = duct(Case::blank(), mesh, [&ends[0], &ends[1]]).table("initial", stream);
        let pressures = case.set("time.end", 1).run().solution().field("p");
        let shocked = pressures.iter().filter(|&&found| found > 4.0).count();
        let speed = (1.0 + (pressure - 1.0) * 2.4 / 2.8).sqrt() - 2.0;
        let what = format!("the shock's path at p = {pressure}{form} on {mesh}");
        assert_near(
            &what,
            shocked as f64 / pressures.len() as f64,
            speed.max(0.0),
            0.04,
        );
    });
}

#[test]
fn a_backflow_brings_its_gas_at_the_speed_that_the_pressure_gives() {
    let rows = [
        ("", 1.0),
        (", backflow = { T = 2 }", 2.0),
        (NONREFLECTING, 1.0),
    ];
    check_all(rows, |(keys, temperature): (_, f64)| {
        let ends = [
            "type = 'outlet', p = 1",
            &format!("type = 'outlet', p = 1.2{keys}"),
        ];
        let solution = duct(Case::blank(), "cells = [10], upper = 1", ends)
            .table("initial", "p = 1, T = '0.5 + 0.5*x'")
            .set("time.end", 40)
            .run()
            .solution();
        let speed = (7.0 * temperature * (1.2_f64.powf(2.0 / 7.0) - 1.0)).sqrt();
        let errors = [
            largest(differences(
                &speeds(&solution.field("velocity")),
                &[-speed; 10],
            )),
            largest(differences(&solution.field("T"), &[temperature; 10])),
        ];
        assert!(
            largest(errors) < 1e-3,
            "u and T are off by {errors:?}{keys}"
        );
    });
}

#[test]
fn a_backflow_of_a_mixture_has_the_given_composition_or_else_the_initial_one() {
    let rows = [
        ("", "Y_O2", 400.0),
        (", backflow = { X = { AR = 1 } }", "Y_AR", 400.0),
        (", backflow = { T = 500 }", "Y_O2", 500.0),
    ];
    check_all(rows, |(keys, species, temperature)| {
        let ends = [
            "type = 'outlet', p = 1e5",
            &format!("type = 'outlet', p = 1.2e5{keys}"),
        ];
        let solution = duct(hydrogen("none"), "cells = [8], upper = 1", ends)
            .table(
                "initial",
                "p = 1e5, T = '300 + 100*x', X = { N2 = 'x < 0.9', O2 = 'x >= 0.9' }",
            )
            .reconstruction("muscl")
            .set("time.end", 0.04)
            .run()
            .solution();
        assert_near(species, solution.field(species)[3], 1.0, 1e-3);
        assert_near("T", solution.field("T")[3], temperature, 0.5);
    });
}

#[test]
fn a_wave_leaves_at_third_order() {
    let wave = "rho = '1 + 0.02*sin(2*pi*(x - 0.5*t))', p = 1, velocity = 0.5";
    let sides = [
        "type = 'outlet', p = 1",
        "type = 'farfield', rho = 1, p = 1, velocity = 0.5",
    ];
    check_all(sides, |side| {
        let [coarse, fine] = [30, 60].map(|cells| {
            let ends = [&format!("type = 'state', {wave}"), side];
            let case = duct(
                Case::blank(),
                &format!("cells = [{cells}], upper = 1"),
                ends,
            );
            let found = case
                .table("initial", wave)
                .set("time.end", 1)
                .run()
                .solution();
            let integral =
                |edge: u32| -(TAU * (f64::from(edge) / f64::from(cells) - 0.5)).cos() / TAU;
            let mean = |cell| 1.0 + 0.02 * f64::from(cells) * (integral(cell + 1) - integral(cell));
            largest(differences(
                &found.field("rho"),
                &Vec::from_iter((0..cells).map(mean)),
            ))
        });
        assert!((coarse / fine).log2() > 2.6, "{side}: {coarse:e}, {fine:e}");
    });
}

#[test]
fn noise_does_not_grow_beside_inlets_and_outlets() {
    let half_ring = "cells = [5, 12], upper = 1, map = ['(1 + x)*cos(pi*y)', '(1 + x)*sin(pi*y)']";
    let rows = [
        (half_ring, "type = 'outlet', p = 1"),
        (half_ring, "type = 'inlet', p = 1, rho = 1.4, velocity = 0"),
        (
            "cells = [6, 6], upper = 1, shape = 'mixed', jitter = 0.2",
            "type = 'outlet', p = 1",
        ),
    ];
    check_all(rows, |(mesh, side)| {
        let run = duct(Case::blank(), mesh, ["type = 'slip'", side])
            .table("initial", "rho = 1.4, p = '1 + 1e-8*sin(2e4*x*x + 5e4*y)'")
            .set("time.steps", 600)
            .run();
        let noise = largest(run.solution().field("p").iter().map(|found| found - 1.0));
        assert!(noise < 1e-8, "{side} on {mesh}: {noise:e}");
    });
}

#[test]
fn no_sawtooth_spreads_upstream_from_an_outlet_with_a_central_flux() {
    let stream = "rho = 1.4, p = 1, velocity = [0.5]";
    let ends = [
        &format!("type = 'inlet', {stream}"),
        "type = 'outlet', p = '1 + 0.01*cos(pi*y)'",
    ];
    let mesh = "cells = [32, 6, 2], upper = [5.33, 1, 0.33]";
    let run = duct(Case::blank(), mesh, ends)
        .table("initial", stream)
        .table("scheme", "reconstruction = 'muscl', flux = 'hybrid'")
        .set("gas.viscosity", 1e-5)
        .set("time.end", 20)
        .table("output.average", "from = 10")
        .run();
    // The outlet changes the speed by 1e-2, which potential flow takes to under 1e-5 in these cells.
    let upstream = &speeds(&run.solution().field("mean_velocity"))[..18];
    assert_near("the sawtooth", sawtooth(upstream), 0.0, 1e-5);
}

#[test]
fn a_supersonic_flow_gives_way_to_a_subsonic_far_field() {
    let far = "type = 'farfield', rho = 1.4, p = 1, velocity = 0.3";
    // The far field acts from downstream in the first, and from upstream in the second.
    check_all([far, "type = 'transmissive'"], |exit| {
        let solution = duct(Case::blank(), "cells = [20], upper = 1", [far, exit])
            .table("initial", "rho = 0.4, p = 0.2, velocity = 1.4")
            .set("time.end", 30)
            .run()
            .solution();
        let speed = speeds(&solution.field("velocity"))[10];
        if exit == far {
            assert_near("u", speed, 0.3, 1e-4);
            assert_near("p", solution.field("p")[10], 1.0, 1e-4);
        } else {
            // The stream expands into the duct, and chokes.
            assert_near(
                "the Mach number at the entry",
                speeds(&solution.field("velocity"))[0] / (1.4 * solution.field("T")[0]).sqrt(),
                1.0,
                0.06,
            );
        }
    });
}

#[test]
fn hot_gas_leaves_through_a_far_field_at_its_pressure() {
    let run = Case::blank()
        .table("mesh", "cells = [30], upper = 1")
        .table(
            "initial",
            "p = 1, T = '1 + exp(-100*(x - 0.5)^2)', velocity = 0.4",
        )
        .sides("farfield", "p = 1, T = 1, velocity = 0.4")
        .set("time.end", 1.3)
        .run();
    assert_near(
        "the error in p",
        run.solution().l1_error("p", &[1.0; 30]),
        0.0,
        1e-10,
    );
}
