//! A steady, inviscid flow stays smooth on rough meshes. The safeguard follows its jumps, and must not make it ring.

use crate::curved_walls::drift;
use crate::support::case::Case;
use crate::support::{check_all, largest};

/// The most that the velocity changes until a time, over the speed. That of sound is 1.
fn wander(case: Case, speed: f64, end: f64) -> f64 {
    let case = case.sides("slip", "").set("time.end", end);
    largest(drift(&case.set("output.every", end).run(), "velocity")) / speed
}

/// Gas that turns as a solid body in a periodic sector. `height` is over the inner wall, for y up to 1.
fn swirl(mesh: &str, height: &str, mach: f64) -> Case {
    let map = "['radius*sin(arc)', 'radius*cos(arc)']";
    Case::blank()
        .set("define.arc", "0.8*(x + 0.03*sin(2*pi*x))")
        .set("define.radius", format!("1 + {height}"))
        .set("define.level", format!("exp(0.7*{mach}^2*(x^2 + y^2 - 1))"))
        .table("mesh", format!("{mesh}, upper = 1, map = {map}"))
        .periodic(0..1)
        .table(
            "initial",
            format!("rho = '1.4*level', p = 'level', velocity = ['{mach}*y', '-{mach}*x']"),
        )
}

#[test]
fn a_swirl_keeps_its_velocity_among_skewed_cells() {
    let (graded, thin) = ("0.13*(4^y - 1)", "0.063*(2.6^y - 1)");
    let rows = [
        ("shape = 'tri'", "0.6*y", 0.05, 20.0),
        ("shape = 'tri', jitter = 0.15", "0.6*y", 0.05, 20.0),
        ("shape = 'tri'", graded, 0.5, 5.0),
        ("shape = 'tri'", thin, 0.05, 2.0),
        ("shape = 'mixed'", graded, 0.1, 5.0),
        ("jitter = 0.1", thin, 0.05, 3.0),
    ];
    check_all(rows, |(keys, height, mach, end)| {
        let case = swirl(&format!("cells = [12, 10], {keys}"), height, mach);
        let error = wander(case, mach, end);
        assert!(error < 1e-4, "{keys}, {height}: {error:e}");
    });
}

#[test]
fn it_has_cubics_in_a_gap_of_four_rows() {
    let case = swirl("cells = [12, 4]", "0.11*y", 0.1);
    (case.clone().sides("slip", "").set("time.steps", 1)).assert_keeps_cubics();
    let error = wander(case, 0.1, 100.0);
    assert!(error < 5e-6, "{error:e}");
}

/// The cell of Taylor and Green is steady to the square of its Mach number.
#[test]
fn so_does_a_flow_with_points_of_rest() {
    let map = ["x", "y"].map(|axis| format!("pi/2*(1 + tanh(1.8*{axis})/tanh(1.8))"));
    let mesh = "cells = [24, 24], lower = -1, upper = 1, shape = 'tri', jitter = 0.1";
    let velocity = "['0.01*sin(x)*cos(y)', '-0.01*cos(x)*sin(y)']";
    let case = Case::blank()
        .set("define.level", "1 + 3.5e-5*(cos(2*x) + cos(2*y))")
        .table("mesh", format!("{mesh}, map = {map:?}"))
        .table(
            "initial",
            format!("rho = '1.4*level^(1/1.4)', p = 'level', velocity = {velocity}"),
        );
    let error = wander(case, 0.01, 10.0);
    assert!(error < 2e-4, "{error:e}");
}
