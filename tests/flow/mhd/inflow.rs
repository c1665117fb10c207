//! Boundaries that give a state, and mistakes in the entries.

use super::{AXES, DIRECTIONS, FLUXES, boxed, duct};
use crate::support::case::Case;
use crate::support::{assert_near, check_all, largest};

fn with_state(case: Case, side: &str, state: &str) -> Case {
    let entries = format!(
        "[{{ on = '{side}', type = 'state', {state} }}, {{ on = '*', type = 'transmissive' }}]"
    );
    case.set("boundary", entries)
}

/// The stream is faster than every wave, so it brings in rho u t of mass, which is 0.75 of that there.
#[test]
fn the_step_counts_a_fast_stream_whenever_it_starts() {
    check_all(
        DIRECTIONS.into_iter().enumerate(),
        |(row, (dimension, axis))| {
            let (end, sign) = [("min", ""), ("max", "-")][row % 2];
            for (start, tolerance) in [(-1.0, 1e-3), (0.0, 0.01), (0.0123, 0.015)] {
                let (case, vector) = duct(dimension, axis, [60, 1]);
                let speed = format!("{sign}50*(t > {start})");
                let state = format!("rho = 1, p = 1, velocity = {}", vector([&speed, "0", "0"]));
                let case = with_state(case, &format!("{}_{end}", AXES[axis]), &state)
                    .set("initial.B", "[0.5, 0.4, 0.3]");
                let run = case
                    .set("scheme.flux", FLUXES[row % 3])
                    .set("time.end", f64::max(start, 0.0) + 0.015)
                    .run();
                let mass = run.history("mass");
                assert_near(&speed, mass[mass.len() - 1] / mass[0], 1.75, tolerance);
            }
        },
    );
}

#[test]
fn the_check_counts_the_stream_too() {
    let case = with_state(
        boxed(&[10], "rho = 1, p = 0.6"),
        "x_max",
        "rho = 1, p = 0.6, velocity = [-49]",
    );
    let report = case.report();
    assert_near(
        "the step",
        report["dt"].as_f64().unwrap(),
        0.3 * 0.1 / 50.0,
        1e-15,
    );
    assert_eq!(report["limiting_cell"], 9);
}

#[test]
fn a_state_without_a_field_has_the_initial_one() {
    let case = boxed(
        &[6, 5],
        "rho = 1, p = 1, B = [1, 0.5], A = ['0.3*y', 0, '0.2*x']",
    )
    .set("time.end", 0.2);
    let speed = |state: &str| {
        largest(
            case.clone()
                .sides("state", state)
                .run()
                .solution()
                .field("velocity"),
        )
    };
    assert_near("the speed", speed("rho = 1, p = 1"), 0.0, 1e-13);
    assert!(speed("rho = 1, p = 1, B = [0]") > 0.1);
}

#[test]
fn a_value_that_is_not_physical_names_its_side() {
    let rows = [
        ("rho = 1, p = '1 - 5*t'", 1),
        ("rho = 'if(abs(t - 0.3) < 0.1, -1, 1)', p = 1", 1),
        ("rho = 1, p = 1, B = ['sqrt(0.2 - t)']", 1),
        ("rho = 1, p = 1, velocity = ['log(x - 0.5)']", 2),
    ];
    check_all(rows, |(state, status)| {
        let case = with_state(boxed(&[4, 4], "rho = 1, p = 1"), "y_max", state);
        case.attempt()
            .expect(status, &["not physical", "\"y_max\", at (", "help:"]);
    });
}

#[test]
fn an_entry_that_matches_no_face_is_refused() {
    let case = |first: &str, second: &str| {
        let entries = format!(
            "[{{ on = {first}, type = 'slip' }}, {{ on = {second}, type = 'transmissive' }}]"
        );
        boxed(&[4], "rho = 1, p = 1").set("boundary", entries)
    };
    case("'*'", "'x_min'")
        .attempt()
        .expect(2, &["\"x_min\" matches no face", "move this one up"]);
    case("['x_min', 'x_max']", "'*'").run();
}
