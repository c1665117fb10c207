//! The commands other than `run` and `bench`.

use crate::support::case::Case;
use crate::support::check_all;
use crate::support::process::{Process, eider};

#[test]
fn check_finds_that_a_regular_box_shares_one_table() {
    let rows = [
        (Case::example("sod"), 200),
        (Case::example("quadrants"), 3600),
        (Case::example("wave"), 1024),
        (
            Case::file("perf/teno5_3d.toml").set("mesh.cells", "[9, 8, 7]"),
            504,
        ),
    ];
    check_all(rows, |(case, cells)| {
        let report = case.report();
        assert_eq!(report["tables"], 1, "{case:?}");
        assert_eq!(report["cells_sharing_tables"], cells, "{case:?}");
    });
    assert_eq!(
        Case::example("wave").set("mesh.jitter", 0.15).report()["tables"],
        1024
    );
}

#[test]
fn verify_passes_on_the_cpu() {
    let process = Process::run(&mut eider(&["verify", "--device", "cpu"]));
    process.expect(0, &["passed: ", "skipped: the comparison with a GPU"]);
    // For `make vectors`, which compares the release build with it.
    std::fs::write(
        concat!(env!("CARGO_TARGET_TMPDIR"), "/verify.txt"),
        process.stdout,
    )
    .unwrap();
}

#[test]
#[ignore = "needs a GPU, and the feature cuda"]
fn verify_passes_on_a_gpu() {
    let process = Process::run(&mut eider(&["verify", "--device", "gpu"]));
    assert!(!process.expect(0, &["passed: "]).stdout.contains("skipped"));
}

#[test]
fn a_gpu_that_is_asked_for_is_never_replaced_by_the_cpu() {
    let mut command = eider(&["verify", "--device", "gpu"]);
    Process::run(command.env("CUDA_VISIBLE_DEVICES", ""))
        .expect(2, &["no GPU can be used", "--device auto"]);
}

#[test]
fn diff_exits_by_whether_the_bits_agree() {
    let runs = [5, 5, 6].map(|steps| Case::example("sod").set("time.steps", steps).run());
    let [first, same, later] = runs.each_ref().map(|run| run.folder.path());
    let rows: [(_, _, &[_]); 4] = [
        (same.to_owned(), 0, &["identical"]),
        (
            same.join("checkpoints/step-0000000005.h5"),
            0,
            &["identical"],
        ),
        (later.to_owned(), 1, &["rho", "momentum_x", "energy"]),
        (later.join("absent"), 2, &["error: ", "absent"]),
    ];
    check_all(rows, |(other, status, phrases)| {
        Process::run(eider(&["diff"]).arg(first).arg(other)).expect(status, phrases);
    });
}

#[test]
fn the_command_that_new_prints_can_be_pasted() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["shock tube (2).toml", "Sod's $HOME.toml", "-sod.toml"] {
        let mut new = eider(&["new", "sod", &format!("--to={name}")]);
        let printed = Process::run(new.current_dir(folder.path())).stdout;
        let (_, argument) = printed.split_once("eider run ").unwrap();
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &format!("grep -c mesh {argument}")]);
        Process::run(shell.current_dir(folder.path())).expect(0, &[]);
    }
}

#[test]
fn check_predicts_the_steps_of_a_run_and_their_time() {
    for name in ["wave", "linear_wave"] {
        let case = Case::example(name).set("time.end", 0.1);
        let (report, steps) = (case.report(), case.run().figure("steps"));
        let figure = |key: &str| report[key].as_f64().unwrap();
        assert!((figure("steps") - steps).abs() <= 1.0, "{report}");
        assert!(
            (1e3 * figure("wall_seconds") / (figure("steps") * figure("ms_per_step")) - 1.0).abs()
                < 1e-12
        );
    }
    assert_eq!(
        Case::example("wave").set("time.steps", 3).report()["steps"],
        3
    );
    assert!(
        Case::example("flat_plate")
            .set("mesh.cells", "[34, 24]")
            .report()["wall_seconds"]
            .is_null()
    );
}
