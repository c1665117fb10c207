//! What `eider bench` reports. No test here depends on how long anything takes.

use std::fs;

use serde_json::json;

use crate::support::process::{Process, eider};

#[test]
fn bench_gives_its_figures_by_workload() {
    let mut command = eider(&["bench", "teno5_2d", "--json", "--device", "cpu"]);
    command.args(["--set", "mesh.cells=[10, 10]", "--set", "time.steps=6"]);
    let results = Process::run(&mut command).json();
    assert_eq!(results.as_object().unwrap().len(), 1);
    let figures = &results["teno5_2d"];
    assert_eq!(figures["cells"], 100);
    assert_eq!(figures["steps"], 6);
    for key in [
        "ms_per_step",
        "setup_seconds",
        "device_bytes_per_cell",
        "troubled_share",
    ] {
        assert!(figures[key].is_f64(), "{key} in {figures}");
    }
    assert!(figures["device"].is_string() && figures["state_hash"].is_string());
    assert!(
        !figures["kernel_ms_per_step"]
            .as_object()
            .unwrap()
            .is_empty()
    );
}

#[test]
fn an_answer_is_timed_only_if_it_has_converged() {
    let bench = |steps: &str| {
        Process::run(
            eider(&[
                "bench",
                "flat_plate",
                "--json",
                "--device",
                "cpu",
                "--set",
                "mesh.cells=[17, 24]",
                "--set",
            ])
            .arg(steps),
        )
    };
    let figures = &bench("time.steps=100").json()["flat_plate"];
    assert!(
        figures["seconds"].is_f64() && figures["residual"].as_f64() <= Some(1e-6),
        "{figures}"
    );
    assert!(
        (0.002..0.004).contains(&figures["drag"].as_f64().unwrap()),
        "{figures}"
    );
    bench("time.steps=2").expect(1, &["has no answer"]);
}

#[test]
fn a_sweep_goes_from_4096_cells_to_twice_each_side() {
    let mut command = eider(&["bench", "mhd_hlld", "--sweep", "--json", "--device", "cpu"]);
    command.args(["--set", "mesh.cells=[16, 16, 16]", "--set", "time.steps=1"]);
    let results = Process::run(&mut command).json();
    let rows = results["mhd_hlld"].as_array().unwrap();
    assert_eq!(
        rows.iter()
            .map(|row| row["cells"].clone())
            .collect::<Vec<_>>(),
        [4096, 32768]
    );
}

#[test]
fn a_run_slower_than_the_old_one_fails_and_keeps_its_roofline() {
    let folder = tempfile::tempdir().unwrap();
    let [old, picture] = ["old.json", "roofline.svg"].map(|name| folder.path().join(name));
    let unbeatable = json!({ "muscl_2d": { "cells": 100, "ms_per_step": 1e-30 } });
    fs::write(&old, unbeatable.to_string()).unwrap();
    let mut command = eider(&["bench", "muscl_2d", "--device", "cpu"]);
    command.args(["--set", "mesh.cells=[10, 10]", "--set", "time.steps=2"]);
    command
        .arg("--compare")
        .arg(old)
        .arg("--roofline")
        .arg(&picture);
    Process::run(&mut command).expect(1, &["muscl_2d", "SLOWER"]);
    assert!(
        fs::read_to_string(picture)
            .unwrap()
            .contains("GFLOP/s on CPU")
    );
}

#[test]
fn the_kept_results_still_open() {
    let (kept, card) = ("perf/h100.json", "NVIDIA H100 80GB HBM3");
    for name in ["teno5_3d", "mhd_hlld", "hpcg_ell"] {
        let table = Process::run(&mut eider(&["bench", "--json", "--portability", kept])).json();
        let efficiency = table[name]["efficiency"][card].as_f64().unwrap();
        assert!(efficiency > 0.0 && efficiency < 1.0, "{name}: {efficiency}");
        assert!((table[name]["portability"].as_f64().unwrap() - efficiency).abs() < 1e-15);
    }
}
