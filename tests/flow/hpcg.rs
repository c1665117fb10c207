//! `eider hpcg`.

use std::fs;

use crate::support::assert_near;
use crate::support::process::{Process, eider};

#[test]
fn the_report_has_the_keys_of_the_reference_and_says_what_conforms() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("hpcg.dat"),
        "HPCG\r\ninput\r\n16 8 8\r\n0\r\n",
    )
    .unwrap();
    let process = Process::run(eider(&["hpcg", "--device", "cpu"]).current_dir(folder.path()));
    process.expect(
        0,
        &[
            "GFLOP/s",
            "a size below 16 is raised",
            "the run conforms",
            "lasts 1800 s",
            "hpcg_sweep_ell",
            "report: HPCG-Benchmark_3.1_",
        ],
    );
    let files = fs::read_dir(folder.path())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let report = files
        .filter(|path| path.extension().unwrap() == "txt")
        .map(|path| fs::read_to_string(path).unwrap())
        .collect::<String>();
    for line in [
        "Global Problem Dimensions::Global nx=16\n",
        "Linear System Information::Number of Nonzero Terms=97336\n",
        "Multigrid Information::Coarse Grids::Number of Nonzero Terms=10648\n",
        "Spectral Convergence Tests::Result=PASSED\n",
        "Final Summary::HPCG result is VALID with a GFLOP/s rating of=",
    ] {
        assert!(report.contains(line), "{report}");
    }
    // The ratios in a report of the reference's, for the same size and iterations.
    let value = |key: &str| -> f64 {
        let line = report.lines().find_map(|line| line.strip_prefix(key));
        line.unwrap().trim_start_matches('=').parse().unwrap()
    };
    for (key, expected) in [
        ("GB/s Summary::Raw Read B/W", 20.4228 / 3.30318),
        ("GB/s Summary::Raw Write B/W", 4.72366 / 3.30318),
    ] {
        assert_near(
            key,
            value(key) / value("GFLOP/s Summary::Raw Total") / expected,
            1.0,
            1e-3,
        );
    }
    let parts = ["DDOT", "WAXPBY", "SpMV", "MG"]
        .map(|kernel| value(&format!("Benchmark Time Summary::{kernel}")));
    assert!(parts.iter().all(|&part| part > 0.0));
    assert_near(
        "the times",
        parts.iter().sum::<f64>() / value("Benchmark Time Summary::Total"),
        1.0,
        1e-12,
    );
    let slender = Process::run(&mut eider(&[
        "hpcg", "--device", "cpu", "--size", "16", "16", "136",
    ]));
    slender.expect(0, &["does not conform", "under 1/8 of the longest"]);
    let diagonal = Process::run(&mut eider(&[
        "hpcg", "--device", "cpu", "--size", "8", "8", "8", "--format", "dia",
    ]));
    diagonal.expect(0, &["does not conform", "HPCG's rules forbid"]);
}

#[test]
fn a_size_that_cannot_work_is_refused_with_the_nearest_that_can() {
    let run =
        |size: [&str; 3]| Process::run(eider(&["hpcg", "--device", "cpu", "--size"]).args(size));
    run(["30", "0", "17"]).expect(2, &["multiple of 8", "--size 32 8 16"]);
    run(["8000", "8000", "8000"]).expect(2, &["do not fit", "the nearest that works is  --size "]);
}

#[test]
#[cfg(feature = "mpi")]
fn eight_ranks_pass_every_test() {
    let command = eider(&[
        "hpcg",
        "--device",
        "cpu",
        "--size",
        "8",
        "8",
        "8",
        "--iterations",
        "20",
        "--json",
    ]);
    let rating = Process::run(&mut crate::support::process::launched(8, &command)).json();
    assert_eq!(
        (&rating["ranks"], &rating["valid"]),
        (&serde_json::json!([2, 2, 2]), &true.into())
    );
    assert!(rating["residuals"][20].as_f64().unwrap() < 1e-9, "{rating}");
}
