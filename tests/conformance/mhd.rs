//! Waves, a shock tube and a vortex, against Athena++'s.

use std::fs;

use crate::shared;
use crate::support::case::Case;
use crate::support::plasma::wave_error;
use crate::support::run::read_column;
use crate::support::{assert_near, check_all, differences};

fn text(name: &str) -> String {
    fs::read_to_string(shared(&format!("reference/mhd/{name}"))).unwrap()
}

/// The finer meshes are a validation study.
#[test]
fn linear_waves_are_as_accurate() {
    let table = text("linear_wave_3d.csv");
    let rows = table
        .lines()
        .map(|line| line.split(',').collect::<Vec<_>>());
    check_all(rows.filter(|row| row[2] == "32"), |row| {
        let ratio = wave_error(row[0], row[1], 16) / row[7].parse::<f64>().unwrap();
        assert!(
            ratio < 1.02,
            "{} with {} has {ratio} times the error",
            row[0],
            row[1]
        );
    });
}

#[test]
fn the_shock_tube_is_as_close_to_the_fine_solution() {
    let fine = read_column(&text("brio_wu_8192_averaged_to_512.csv"), "rho");
    check_all(["roe", "hlld"], |flux| {
        let found = Case::example("brio_wu")
            .set("scheme.flux", flux)
            .run()
            .solution()
            .field("rho");
        let theirs = read_column(&text(&format!("brio_wu_512_{flux}.csv")), "rho");
        let ratio =
            differences(&found, &fine).sum::<f64>() / differences(&theirs, &fine).sum::<f64>();
        assert!(ratio < 1.02, "{flux} has {ratio} times the error");
    });
}

#[test]
fn the_vortex_has_the_same_energies() {
    let summary: serde_json::Value =
        serde_json::from_str(&text("orszag_tang_128_summary.json")).unwrap();
    check_all(["roe", "hlld"], |flux| {
        let run = Case::example("orszag_tang").set("scheme.flux", flux).run();
        for name in ["kinetic_energy", "magnetic_energy"] {
            assert_near(
                name,
                run.history(name).pop().unwrap() / summary[flux][0][name].as_f64().unwrap(),
                1.0,
                0.005,
            );
        }
    });
}
