//! Means over time, and their profile.

use std::fs;

use crate::support::case::Case;
use crate::support::process::{Process, eider};
use crate::support::restart::assert_reproducible;
use crate::support::{assert_near, check_all, differences, largest};

/// Uniform gas whose velocity is (sin, 2 sin) and whose pressure is 1 + sin / 10, over periods of 1.
fn shaken() -> Case {
    Case::blank()
        .table(
            "mesh",
            "cells = [3, 4], upper = 1, shape = 'tri', jitter = 0.2",
        )
        .periodic(0..2)
        .set("define.rate", "2*pi*cos(2*pi*t)")
        .table("initial", "rho = 2, p = 1")
        .table("source", "force = ['2*rate', '4*rate'], heat = 'rate/4'")
        .reconstruction("muscl")
        .table("time", "end = 1.3037, dt = 0.002")
        .table("output.average", "from = 0.3037")
}

#[test]
fn the_means_of_a_period_are_exact() {
    let end = shaken().run().solution();
    let rows: [(_, &[f64]); 7] = [
        ("mean_rho", &[2.0]),
        ("mean_p", &[1.0]),
        ("mean_T", &[0.5]),
        ("rms_p", &[0.005_f64.sqrt()]),
        ("mean_velocity", &[0.0; 3]),
        ("favre_velocity", &[0.0; 3]),
        ("reynolds_stress", &[0.5, 2.0, 0.0, 1.0, 0.0, 0.0]),
    ];
    for (name, exact) in rows {
        assert!(
            largest(differences(&end.field(name), &exact.repeat(24))) < 1e-5,
            "{name}"
        );
    }
}

#[test]
fn snapshots_change_no_bit_of_the_means() {
    let [plain, filmed] =
        [shaken(), shaken().set("output.every", 0.0777)].map(|case| case.run().solution());
    assert!(plain.field("reynolds_stress") == filmed.field("reynolds_stress"));
}

/// A wave of density is carried along x, with a velocity along y that varies with it.
#[test]
fn a_profile_weighs_by_mass_and_counts_what_differs_along_its_axes() {
    check_all(
        [
            ("quad", "end = 1", 6),
            ("quad", "steps = 0", 6),
            ("tri", "steps = 0", 0),
        ],
        |(shape, time, rows)| {
            let jitter = if rows == 0 { 0.2 } else { 0.0 };
            let run = Case::blank()
            .table("mesh", format!("cells = [32, 6], upper = 1, shape = '{shape}', jitter = {jitter}, map = ['x', '(5^y - 1)/4']"))
            .periodic(0..2)
            .set("gas.scalars", "[dye]")
            .table("initial", "rho = '1 + 0.5*sin(2*pi*x)', p = 10, velocity = [1, 'sin(2*pi*x)'], dye = 3")
            .table("time", time)
            .table("output.average", "over = ['x']")
            .run();
            let column = |name| run.column("profile.csv", name);
            assert!(column("y").is_sorted() && (column("y").len() == rows || rows == 0));
            let near = if rows == 0 { 0.25 } else { 0.01 };
            for (name, exact) in [
                ("mean_velocity_y", 0.0),
                ("favre_velocity_y", 0.25),
                ("reynolds_stress_yy", 0.4375),
                ("mean_dye", 3.0),
            ] {
                assert!(
                    largest(column(name).iter().map(|value| value - exact)) < near,
                    "{name} {:?}",
                    column(name)
                );
            }
        },
    );
}

fn channel() -> Case {
    Case::blank()
        .table(
            "mesh",
            "cells = [6, 5, 4], upper = 1, periodic = ['x', 'z'], jitter = 0.1",
        )
        .set("gas.viscosity", 1e-3)
        .table(
            "initial",
            "rho = 1, p = 2, velocity = [1], turbulence = { rms = 0.1, length = 0.3 }",
        )
        .sides("wall", "T = 2")
        .reconstruction("muscl")
        .table("reference", "velocity = [1], rho = 1, p = 2")
        .table(
            "output",
            "surfaces = 'y_min', average = { over = ['x', 'z'] }, history_every = 1",
        )
}

#[test]
fn a_surface_has_the_mean_of_its_steps() {
    let case = channel()
        .set("output.forces", "y_min")
        .set("mesh.jitter", 0);
    let run = case.table("time", "steps = 8, dt = 0.01").run();
    let forces = run.history("y_min_fx");
    let friction: f64 = run.surface("y_min", "mean_cf_x").iter().sum::<f64>() / 24.0;
    assert_near(
        "the drag",
        0.5 * friction,
        forces[..8].iter().sum::<f64>() / 8.0,
        1e-12,
    );
}

#[test]
fn means_are_the_same_on_ranks_and_after_a_restart() {
    assert_reproducible(
        &channel(),
        &["reynolds_stress", "rms_p"],
        &["profile.csv", "surfaces/y_min.csv"],
    );
}

#[test]
fn a_restart_may_begin_the_means_or_put_them_off() {
    let whole = shaken()
        .set("output.average.from", 0.5)
        .run()
        .solution()
        .field("reynolds_stress");
    let (early, late) = (
        shaken().set("time.end", 0.4),
        shaken().set("output.average.from", 0.5),
    );
    check_all([early.clone(), early.table("output", "")], |first| {
        let run = first
            .run()
            .then(&late.clone().restart("latest"))
            .expect(0, &[]);
        assert!(
            largest(differences(
                &run.solution().field("reynolds_stress"),
                &whole
            )) < 1e-9
        );
    });
}

#[test]
fn means_that_a_restart_could_not_begin_in_time_say_so() {
    let first = shaken().table("output", "").set("time.end", 0.5).run();
    let run = first
        .then(&shaken().restart("latest"))
        .expect(0, &["the means are from t = 5.000000e-1, and not 0.3037"]);
    assert_near("their start", run.figure("means_from"), 0.5, 1e-12);
}

#[test]
fn a_stress_can_be_plotted() {
    let run = shaken().set("time.steps", 160).run();
    let (folder, picture) = (run.folder.path().to_str().unwrap(), run.path("uv.png"));
    let mut plot = eider(&["plot", folder, "--field", "reynolds_stress_xy", "--to"]);
    Process::run(plot.arg(&picture)).expect(0, &[]);
    assert!(picture.exists());
}

#[test]
fn a_users_profile_is_never_replaced() {
    let run = shaken().run();
    fs::write(run.path("profile.csv"), "x,T\n0,300\n").unwrap();
    let run = run.then(&shaken().option("--overwrite")).expect(0, &[]);
    let run = run
        .then(&shaken().set("output.average.over", "x"))
        .expect(2, &["profile.csv", "did not write"]);
    assert_eq!(run.read("profile.csv"), "x,T\n0,300\n");
}
