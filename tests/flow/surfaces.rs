//! The files of surfaces, the coefficients of loads, and their plots.

use std::f64::consts::PI;
use std::fs;

use crate::support::case::Case;
use crate::support::process::{Process, eider};
use crate::support::run::Run;
use crate::support::{assert_near, check_all, largest};

/// A cylinder of unit radius in gas at rest, whose pressure rises along x and y.
fn cylinder() -> Case {
    Case::blank()
        .table("mesh", "cells = [8, 128], upper = 1, periodic = ['y'], map = ['(1 + x)*cos(2*pi*y)', '(1 + x)*sin(2*pi*y)']")
        .table("initial", "rho = 1, p = '10 + 0.1*x + 0.3*y'")
        .sides("slip", "")
        .table("reference", "rho = 1, p = 10, velocity = [2, 0], area = 2, length = 4, centre = [-1, 0]")
        .table("output", "forces = 'x_min', surfaces = 'x_min'")
        .set("time.steps", 0)
}

#[test]
fn coefficients_are_those_of_buoyancy() {
    let (lift, drag) = (-0.3 * PI / 4.0, -0.1 * PI / 4.0);
    let rows = [
        ("[2, 0]", [lift, drag, -lift / 4.0]),
        ("[0, 2]", [-drag, lift, -lift / 4.0]),
        ("[-2, 0]", [lift, -drag, lift / 4.0]),
    ];
    check_all(rows, |(velocity, expected)| {
        let run = cylinder().set("reference.velocity", velocity).run();
        for (name, expected) in ["x_min_cl", "x_min_cd", "x_min_cm"]
            .into_iter()
            .zip(expected)
        {
            assert_near(name, run.figure(name), expected, 3e-4);
            assert_eq!(run.history(name), [run.figure(name)]);
        }
    });
}

#[test]
fn rows_go_round_a_body_from_its_rear() {
    let run = cylinder().run();
    let [x, y, cp] = ["x", "y", "cp"].map(|column| run.surface("x_min", column));
    for row in 0..128 {
        let angle = -2.0 * PI * (row as f64 + 0.5) / 128.0;
        assert_near(
            "the place",
            (x[row] - angle.cos()).hypot(y[row] - angle.sin()),
            0.0,
            1e-3,
        );
        assert_near("cp", cp[row], 0.05 * x[row] + 0.15 * y[row], 1e-4);
    }
    assert_near(
        "the area",
        largest(run.surface("x_min", "area")),
        2.0 * (PI / 128.0).sin(),
        1e-12,
    );
}

#[test]
fn a_users_files_among_the_surfaces_are_left_alone() {
    let run = cylinder().run();
    fs::write(run.path("surfaces/x_max.csv"), "x,cp").unwrap();
    let run = run
        .then(
            &cylinder()
                .set("output.surfaces", "[]")
                .option("--overwrite"),
        )
        .expect(0, &[]);
    assert!(!run.path("surfaces/x_min.csv").exists());
    let run = run
        .then(&cylinder().set("output.surfaces", "x_max"))
        .expect(2, &["did not write", "x_max.csv"]);
    assert_eq!(run.read("surfaces/x_max.csv"), "x,cp");
}

fn plot(run: &Run, data: &str, options: &[&str]) -> Process {
    fs::write(run.path("data.csv"), data).unwrap();
    let mut command = eider(&["plot"]);
    Process::run(
        command
            .arg(run.folder.path())
            .args(options)
            .arg("--against")
            .arg(run.path("data.csv")),
    )
}

#[test]
fn data_are_laid_over_a_surface_however_they_were_saved() {
    let run = cylinder().run();
    let picture = |data: &str| {
        plot(&run, data, &["--surface", "x_min"]).expect(0, &["x_min-cp.png"]);
        fs::read(run.path("x_min-cp.png")).unwrap()
    };
    let clean = picture("x,cp\n0.5,0.1\n-0.5,0\n0.5,-0.1\n");
    assert_ne!(picture("x,cp\n0.5,0.1\n"), clean);
    for data in [
        "\u{feff}Tunnel B\r\nside;X [mm];Cp\r\nu;500;0,1\r\nu;-500;0\r\nl;0;\r\nl;500;-0,1\r\n",
        "# x  measured\n0.5 0.1\n-0.5 0\n0.5 -0.1",
    ] {
        assert!(picture(data) == clean, "{data:?}");
    }
    plot(&run, "x,a,b\n0,1,2", &["--surface", "x_min"])
        .expect(2, &["no column \"cp\"", "data.csv:1"]);
    plot(&run, "x,cp\n0,\n1,", &["--surface", "x_min"]).expect(2, &["\"cp\" has no values"]);
    plot(&run, "x,cp\n0,1", &["--surface", "wing"]).expect(2, &["no surface \"wing\""]);
    plot(&run, "x,rho\n0,1", &[]).expect(2, &["no curve"]);
}

#[test]
fn a_coefficient_is_not_plotted_without_a_reference() {
    let run = Case::example("double_mach")
        .set("mesh.cells", "[8, 4]")
        .set("time.steps", 0)
        .set("output.surfaces", "y_min")
        .run();
    plot(&run, "x,cp\n0,1", &["--surface", "y_min"]).expect(2, &["[reference]", "--field p"]);
}

#[test]
fn a_wing_is_plotted_along_a_section() {
    let run = Case::example("wing")
        .set("mesh.cells", "[28, 6, 8]")
        .set("time.steps", 0)
        .run();
    plot(
        &run,
        "x,cp\n0.5,0",
        &["--surface", "y_min", "--slice", "y=0.5"],
    )
    .expect(0, &[]);
    plot(
        &run,
        "x,cp\n0.5,0",
        &["--surface", "y_min", "--slice", "y=5"],
    )
    .expect(2, &["misses"]);
}
