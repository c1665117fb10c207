//! The memory that a case takes: its prediction, its peak, and tables in single precision.

use crate::support::case::Case;
use crate::support::process::{Process, eider};
use crate::support::{assert_near, check_all, differences, largest};

fn device_bytes(file: &str, settings: &[&str], options: &[&str]) -> f64 {
    let settings = settings.iter().flat_map(|setting| ["--set", setting]);
    let arguments: Vec<_> = ["check", file, "--json"]
        .into_iter()
        .chain(settings)
        .chain(options.iter().copied())
        .collect();
    let report = Process::run(&mut eider(&arguments)).expect(0, &[]).json();
    report["device_bytes"].as_f64().unwrap()
}

#[test]
fn memory_is_predicted_within_a_tenth() {
    const JITTER: &str = "mesh.jitter=0.15";
    const THIRD_ORDER: &str = "scheme.reconstruction=teno3";
    let rows: [(_, &[_]); 10] = [
        ("cases/flat_plate.toml", &[]),
        ("cases/wing.toml", &["mesh.cells=[42, 16, 12]"]),
        ("perf/teno5_3d.toml", &["mesh.cells=[24, 24, 24]"]),
        (
            "perf/teno5_3d.toml",
            &["mesh.cells=[22, 22, 22]", JITTER, THIRD_ORDER],
        ),
        (
            "perf/teno5_3d.toml",
            &[
                "mesh.cells=[5, 5, 5]",
                JITTER,
                "mesh.shape=tet",
                "scheme.tables=f32",
            ],
        ),
        (
            "perf/teno5_2d.toml",
            &["mesh.cells=[90, 90]", JITTER, "mesh.shape=mixed"],
        ),
        ("perf/air_3d.toml", &["mesh.cells=[48, 16, 16]"]),
        ("perf/flame_3d.toml", &["mesh.cells=[48, 16, 16]"]),
        ("cases/wedge.toml", &["mesh.cells=[150, 100]"]),
        ("cases/sod.toml", &["mesh.cells=[20000]"]),
    ];
    check_all(rows, |(file, settings)| {
        let ratio = device_bytes(file, settings, &["--memory"]) / device_bytes(file, settings, &[]);
        assert_near(
            &format!("the prediction over the truth for {file} with {settings:?}"),
            ratio,
            1.0,
            0.1,
        );
    });
}

#[test]
fn setup_takes_no_more_memory_than_the_steps() {
    let case = Case::example("wave")
        .set("mesh.cells", "[224, 224]")
        .set("mesh.jitter", 0.15)
        .reconstruction("teno3");
    let (steady, run) = (
        case.report()["device_bytes"].as_f64().unwrap(),
        case.set("time.steps", 0).run(),
    );
    assert_near(
        "the peak over the steady state",
        run.summary()["peak_device_bytes"].as_f64().unwrap() / steady,
        1.0,
        0.0,
    );
}

#[test]
fn single_precision_tables_keep_uniform_flow_as_double_ones_do() {
    let case = Case::blank()
        .table(
            "mesh",
            "cells = [8, 7], upper = 1, shape = 'mixed', jitter = 0.15",
        )
        .periodic(0..2)
        .table("initial", "rho = 1.3, p = 0.9, velocity = [0.7, -0.4]")
        .set("time.steps", 20);
    let density = case
        .set("scheme.tables", "f32")
        .run()
        .solution()
        .field("rho");
    assert_near(
        "the error",
        largest(density.iter().map(|value| (value - 1.3).abs())),
        0.0,
        1e-13,
    );
}

#[test]
fn single_precision_tables_change_a_smooth_flow_by_their_rounding() {
    let density = |tables| {
        let case = Case::example("wave")
            .set("mesh.jitter", 0.15)
            .set("time.steps", 20);
        case.set("scheme.tables", tables)
            .run()
            .solution()
            .field("rho")
    };
    let change = largest(differences(&density("f32"), &density("f64")));
    assert!(change > 0.0 && change < 1e-8, "{change}");
}
