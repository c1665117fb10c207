//! `eider hpcg`.

use std::fs;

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
        "Linear System Information::Number of Nonzero Terms=22264\n",
        "Spectral Convergence Tests::Result=PASSED\n",
        "Final Summary::HPCG result is VALID with a GFLOP/s rating of=",
    ] {
        assert!(report.contains(line), "{report}");
    }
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
