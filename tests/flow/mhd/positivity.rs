//! A cell that would go negative is redone at first order, and an unstable step is never taken.

use super::{FLUXES, boxed, drift, run_checked};
use crate::support::case::Case;
use crate::support::{assert_near, check_all, largest};

fn periodic(cells: &[usize], initial: &str) -> Case {
    boxed(cells, initial)
        .periodic(0..cells.len())
        .set("boundary", "[]")
}

/// The plasma beta is 2.5e-4, as in the blast of Balsara and Spicer (1999).
#[test]
fn a_blast_in_a_strong_field_needs_no_floor() {
    let initial =
        "rho = 1, p = 'if((x - 0.8)^2 + (y - 0.3)^2 + z^2 < 0.06, 1000, 0.1)', B = [24, 12, 9]";
    for flux in FLUXES {
        let cases = [
            periodic(&[16, 16], initial),
            boxed(&[7, 8, 6], initial).sides("slip", ""),
        ];
        check_all(cases, |case| {
            let run = run_checked(case.set("time.steps", 12).set("scheme.flux", flux));
            assert_ne!(run.summary()["repeated_steps"], 0);
            assert_eq!(run.summary()["floor_uses"], 0);
            assert_near("the energy", drift(&run, "energy"), 0.0, 1e-14);
            assert!(run.solution().is_positive());
        });
    }
}

#[test]
fn a_near_vacuum_needs_no_floor() {
    let initial = "rho = 1, p = 1e-9, velocity = ['if(x < 0.5, -9, 9)', 'sin(40*x)'], B = [1, 'if(x < 0.5, 3, -3)']";
    let run = periodic(&[64], initial).set("time.end", 0.02).run();
    assert_eq!(run.summary()["floor_uses"], 0);
    assert_near("the energy", drift(&run, "energy"), 0.0, 1e-14);
}

#[test]
fn floors_are_counted_and_reported() {
    let initial = "rho = 1, p = 1e-9, velocity = [2, 1], A = [0, 0, 'max(0, 0.3 - sqrt((x - 0.5)^2 + (y - 0.5)^2))']";
    let run = periodic(&[24, 24], initial).set("time.steps", 8).run();
    let uses = run.summary()["floor_uses"].as_u64().unwrap();
    assert!(
        uses > 0
            && run.history("floor_uses").pop() == Some(uses as f64)
            && run.solution().is_positive()
    );
    run.expect(0, &[&format!("raised to its floor {uses} times")]);
}

/// The wave is carried along at uniform pressure. Steps above 0.0155 would be unstable.
#[test]
fn too_long_a_step_is_shortened_or_ends_the_run() {
    let case = periodic(
        &[12, 12],
        "rho = '1 + 0.1*sin(2*pi*(x + y))', p = 1, velocity = [1.2, 0.8], B = [0.3, 0.1]",
    );
    check_all(["cfl = 0.9", "cfl = 3", "dt = 0.024"], |step| {
        let run = case.clone().table("time", format!("end = 2, {step}")).run();
        assert_near(
            step,
            largest(run.solution().field("p").iter().map(|p| p - 1.0)),
            0.0,
            1e-12,
        );
    });
    let run = case.table("time", "end = 2, dt = 0.1").attempt();
    assert_eq!(run.summary()["status"], "failed");
    run.expect(
        1,
        &["step 1", "unstable in cell 0", "Courant number", "`dt`"],
    );
}
