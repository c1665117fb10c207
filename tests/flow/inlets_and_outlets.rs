//! Inlets and outlets impose their values, and the non-reflecting ones let waves leave.

use crate::support::case::Case;
use crate::support::run::Snapshot;
use crate::support::{assert_near, check_all, largest};

const TENO5: &str = "reconstruction = 'teno5'";
const MUSCL: &str = "reconstruction = 'muscl'";
const HYBRID: &str = "reconstruction = 'muscl', limiter = 'none', flux = 'hybrid'";

/// The largest departure from a stream along x.
fn stray_velocity(solution: &Snapshot, stream: f64) -> f64 {
    let velocity = solution.field("velocity");
    largest(
        velocity
            .chunks(3)
            .flat_map(|cell| [cell[0] - stream, cell[1]]),
    )
}

/// What is left of the pulse in cases/acoustic_pulse.toml, as a share of it.
pub fn pulse_left(solution: &Snapshot) -> f64 {
    let pressures = solution
        .field("p")
        .into_iter()
        .map(|pressure| pressure - 1.0);
    largest(pressures.chain([1.4 * stray_velocity(solution, 0.2)])) / 1e-3
}

/// Checks what is left of cases/vortex.toml.
pub fn check_vortex_has_left(solution: &Snapshot) {
    assert_near(
        "the share of the swirl",
        stray_velocity(solution, 0.3) / 0.06,
        0.0,
        0.02,
    );
    let pressures = solution.field("p");
    let mean = pressures.iter().sum::<f64>() / pressures.len() as f64;
    assert_near("the mean pressure", mean, 1.0, 1e-4);
}

fn check_pulses(scheme: &str, cells: u32) {
    let strip = format!("cells = [{cells}, 2], upper = [1, '2/{cells}'], periodic = ['y']");
    let meshes = [
        "cells = [200], upper = 1".into(),
        strip.clone(),
        format!("{strip}, shape = 'tri', jitter = 0.15"),
    ];
    let rows = meshes
        .iter()
        .flat_map(|mesh: &String| [(mesh, 1), (mesh, -1)]);
    check_all(rows, |(mesh, direction)| {
        let case = Case::example("acoustic_pulse").set("define.direction", direction);
        let run = case.table("mesh", mesh).table("scheme", scheme).run();
        let what = format!("the share left of a pulse in direction {direction} on {mesh}");
        assert_near(&what, pulse_left(&run.solution()), 0.0, 0.02);
    });
}

#[test]
fn a_pulse_leaves_with_teno5() {
    check_pulses(TENO5, 100);
}

#[test]
fn a_pulse_leaves_with_muscl() {
    check_pulses(MUSCL, 100);
}

#[test]
fn a_pulse_leaves_with_the_hybrid_flux() {
    // The validation study's mesh: the central flux's own dispersion shows on a coarser one.
    check_pulses(HYBRID, 200);
}

#[test]
fn a_plain_outlet_sends_the_pulse_back() {
    let outlet = "on = 'x_max', type = 'outlet', p = 1";
    let run = Case::example("acoustic_pulse")
        .table("boundary.1", outlet)
        .run();
    assert_near("the share left", pulse_left(&run.solution()), 1.0, 0.05);
}

#[test]
fn a_vortex_leaves_and_the_pressure_stays() {
    check_all([MUSCL, HYBRID], |scheme| {
        let case = Case::example("vortex").table("scheme", scheme);
        check_vortex_has_left(&case.set("time.end", 12).run().solution());
    });
}

/// The pressure relaxes by a factor of e in a time of 44.
#[test]
fn a_stream_flushes_out_a_backflow_beside_it() {
    let stream = "p = 1, rho = 1.4, velocity = [0.3]";
    let run = Case::blank()
        .table("mesh", "cells = [12, 10], upper = [2, 1]")
        .table("initial", stream)
        .set("initial.velocity", "['if(y < 0.2 && x > 1, -0.3, 0.3)']")
        .table(
            "boundary.0",
            format!("on = 'x_min', type = 'farfield', {stream}"),
        )
        .table(
            "boundary.1",
            "on = 'x_max', type = 'outlet', p = 1, nonreflecting = { length = 5 }",
        )
        .table("boundary.2", "on = '*', type = 'slip'")
        .set("time.end", 300)
        .run();
    let solution = run.solution();
    assert_near("the velocity", stray_velocity(&solution, 0.3), 0.0, 0.01);
    assert_near("p", solution.l1_error("p", &[1.0; 120]), 0.0, 1e-3);
}

#[test]
fn a_duct_settles_to_the_values_at_its_ends() {
    check_all(
        ["", ", nonreflecting = { length = 1, sigma = 1 }"],
        |form| {
            let inlet = "on = 'x_min', type = 'inlet', velocity = 0.5, T = 1.2, p = 1";
            let run = Case::blank()
                .table("mesh", "cells = [10], upper = 1")
                .table("initial", "velocity = 0.4, T = 1, p = 1")
                .table("boundary.0", format!("{inlet}{form}"))
                .table(
                    "boundary.1",
                    format!("on = 'x_max', type = 'outlet', p = 0.9{form}"),
                )
                // Plain ends reflect all sound, so only friction can calm the duct.
                .set("gas.viscosity", 0.05)
                .set("time.end", 100)
                .set("output.history_every", 1000)
                .run();
            let solution = run.solution();
            let errors = [
                stray_velocity(&solution, 0.5),
                solution.l1_error("T", &[1.2; 10]),
                solution.l1_error("p", &[0.9; 10]),
            ];
            assert!(
                largest(errors) < 1e-4,
                "u, T and p are off by {errors:?}{form}"
            );
        },
    );
}
