//! Checkpoints that are damaged or another run's, and disks that fill.

use std::fs;
use std::path::Path;

use crate::support::case::Case;
use crate::support::check_all;
use crate::support::process::{Process, in_shell};
use crate::support::restart::{assert_unbroken, files, tube};

fn square() -> Case {
    Case::blank()
        .table("mesh", "cells = [4, 3], upper = 1")
        .table("initial", "rho = 1, p = '1 + x'")
        .sides("symmetry", "")
        .table("time", "steps = 1")
}

#[test]
fn a_checkpoint_for_another_mesh_or_gas_is_refused_and_nothing_changes() {
    let rows = [
        (
            "mesh.cells",
            "[12]",
            "another mesh: its dimension is 2D, and the case's is 1D",
        ),
        (
            "mesh.cells",
            "[4, 4]",
            "it has 12 cells, and the case has 16",
        ),
        ("mesh.cells", "[3, 4]", "node positions"),
        ("mesh.jitter", "0.01", "node positions"),
        (
            "mesh.periodic",
            "['y']",
            "`periodic`, which leaves 14 boundary faces against the case's 6",
        ),
        (
            "mesh.axisymmetric",
            "true",
            "`axisymmetric` is false in it, and true in the case",
        ),
        (
            "gas.gamma",
            "1.3",
            "another gas: it has gamma = 1.4 and R = 1, and the case has gamma = 1.3",
        ),
        ("gas.R", "2", "and the case has gamma = 1.4 and R = 2"),
    ];
    let run = square().run();
    let before = files(run.folder.path());
    check_all(rows, |(key, value, words)| {
        for from in ["latest".into(), run.checkpoint(1)] {
            let case = square().set(key, value).restart(from).option("--overwrite");
            let process = Process::run(&mut case.run_command(run.folder.path()));
            process.expect(2, &[words, "step-0000000001.h5", "help: "]);
            assert!(files(run.folder.path()) == before);
        }
    });
}

#[test]
fn a_file_that_is_no_checkpoint_is_refused() {
    let rows = [
        ("absent.h5", "No such file"),
        ("cases/sod.toml", "not a checkpoint"),
        ("cases", "a folder is not a checkpoint"),
    ];
    check_all(rows, |(path, words)| {
        let run = tube().restart(path).attempt().expect(2, &[words, path]);
        assert!(files(run.folder.path()).is_empty());
    });
}

fn truncate(path: &Path) {
    let bytes = fs::read(path).unwrap();
    fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
}

#[test]
fn a_damaged_checkpoint_is_passed_over_and_kept() {
    let (unbroken, run) = (tube().run(), tube().run());
    truncate(&run.checkpoint(20));
    let file = hdf5::File::open_rw(run.checkpoint(15)).unwrap();
    let density = file.dataset("cells/rho").unwrap();
    density.write_slice(&[0.5], 7..8).unwrap();
    drop((density, file));

    let run = run.then(&tube().restart("latest").option("--overwrite"));
    let warnings = [
        "warning: passing over",
        "step-0000000020.h5",
        "`rho` does not match",
    ];
    let run = run.expect(0, &warnings).expect(0, &["at step 10 "]);
    assert_unbroken(&run, &unbroken);
    assert_eq!(files(&run.path("previous-1/checkpoints")).len(), 2);
}

#[test]
fn with_every_checkpoint_damaged_the_run_starts_again_and_keeps_the_old_one() {
    let (unbroken, run) = (tube().run(), tube().run());
    for step in [5, 10, 15, 20] {
        truncate(&run.checkpoint(step));
    }
    let before = files(run.folder.path());
    let run = run.then(&tube().restart("latest").option("--overwrite"));
    let run = run.expect(0, &["step-0000000005.h5", "from the beginning"]);
    assert_unbroken(&run, &unbroken);
    assert!(files(&run.path("previous-1")) == before);
}

#[test]
fn a_checkpoint_of_a_later_version_is_not_taken_for_damaged() {
    let run = tube().run();
    let file = hdf5::File::open_rw(run.checkpoint(20)).unwrap();
    let version = file.attr("eider_checkpoint_version").unwrap();
    version.write_scalar(&99_u32).unwrap();
    drop((version, file));
    let run = run.then(&tube().restart("latest"));
    run.expect(2, &["format version 99"]);
}

#[test]
fn a_checkpoint_that_cannot_be_reached_is_taken_neither_for_damaged_nor_for_absent() {
    check_all(["checkpoints/step-0000000020.h5", "checkpoints"], |name| {
        let run = tube().run();
        fs::rename(run.path(name), run.path("unmounted")).unwrap();
        std::os::unix::fs::symlink("/nowhere/at/present", run.path(name)).unwrap();
        let history = run.read("history.csv");
        let run = run.then(&tube().restart("latest").option("--overwrite"));
        let run = run.expect(2, &["No such file", "try again"]);
        assert!(run.read("history.csv") == history && !run.path("previous-1").exists());
    });
}

#[test]
fn a_locked_checkpoint_is_read() {
    let run = tube().set("time.steps", 10).run();
    let holder = fs::File::open(run.checkpoint(10)).unwrap();
    holder.lock().unwrap();
    let run = run.then(&tube().restart("latest"));
    assert_unbroken(&run.expect(0, &["at step 10 "]), &tube().run());
}

#[test]
fn the_index_has_no_say_in_which_snapshots_are_kept() {
    let unbroken = tube().run();
    let one = r#"{"files": [{"name": "snapshots/solution-000001.vtkhdf", "time": 1e9}]}"#;
    check_all([None, Some(one), Some("{ broken")], |index| {
        let run = tube().set("time.steps", 15).run();
        let path = run.path("solution.vtkhdf.series");
        index
            .map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text))
            .unwrap();
        let run = run.then(&tube().restart("latest").option("--overwrite"));
        assert_unbroken(&run.expect(0, &["at step 15 "]), &unbroken);
    });
}

#[test]
fn a_damaged_snapshot_is_left_where_it_is() {
    let (run, name) = (
        tube().set("time.steps", 15).run(),
        "snapshots/solution-000002.vtkhdf",
    );
    fs::write(run.path(name), "half").unwrap();
    let run = run
        .then(&tube().restart("latest").option("--overwrite"))
        .expect(0, &[]);
    assert_eq!(run.read(name), "half");
    assert_eq!(run.series().len(), tube().run().series().len() - 1);
}

#[test]
fn torn_rows_and_partial_files_are_cleared() {
    let (unbroken, run) = (tube().run(), tube().run());
    for name in [
        run.checkpoint(20),
        run.checkpoint(15),
        run.path("summary.json"),
    ] {
        fs::remove_file(name).unwrap();
    }
    let history = run.read("history.csv");
    fs::write(run.path("history.csv"), &history[..history.len() - 9]).unwrap();
    for name in [
        "checkpoints/step-0000000011.h5",
        "snapshots/solution-000009.vtkhdf",
    ] {
        fs::write(run.path(&format!("{name}.partial")), "half").unwrap();
    }
    let run = run
        .then(&tube().restart("latest"))
        .expect(0, &["at step 10 "]);
    assert_unbroken(&run, &unbroken);
    assert!(!run.path("previous-1").exists());
}

/// Its checkpoints have more than 48,000 bytes.
fn long_tube() -> Case {
    Case::example("sod")
        .set("mesh.cells", "[2000]")
        .reconstruction("muscl")
        .set("time.steps", 12)
        .table("output", "history_every = 2, checkpoint_every = 4")
}

#[test]
fn a_full_disk_is_an_error_that_leaves_the_last_checkpoint_whole() {
    let unbroken = long_tube().run();
    // In blocks of 512 bytes: no room at all, none for the first dataset, and none for the last.
    check_all([0, 8, 80], |blocks| {
        let run = long_tube().set("time.steps", 4).run();
        let before = files(&run.path("checkpoints"));
        let restart = long_tube().restart("latest");
        let command = restart.run_command(run.folder.path());
        let mut limited = in_shell(&format!("ulimit -f {blocks}"), &command);
        let words = ["cannot write the output: File too large", "free some space"];
        Process::run(&mut limited).expect(1, &words);
        assert!(files(&run.path("checkpoints")) == before);
        assert_unbroken(&run.then(&restart).expect(0, &["at step 4 "]), &unbroken);
    });
}

#[test]
#[cfg(feature = "mpi")]
fn a_full_disk_under_the_leader_stops_every_rank_with_one_message() {
    use rustix::process::{Resource, Rlimit, prlimit};

    let case = long_tube().table("time", "end = 1000").ranks(3);
    let mut job = crate::support::job::Job::start(&case, tempfile::tempdir().unwrap());
    job.wait_for_step(6);
    let limit = Rlimit {
        current: Some(30_000),
        maximum: Some(30_000),
    };
    prlimit(Some(job.rank(0)), Resource::Fsize, limit).unwrap();
    let run = job.finish().expect(1, &["File too large"]);
    assert_eq!(run.process.stderr.matches("error: ").count(), 1);
    assert_eq!(run.summary()["status"], "failed");
    let run = run.then(&long_tube().set("time.steps", 0).restart("latest"));
    assert!(
        !run.expect(0, &["restarting from"])
            .process
            .stderr
            .contains("passing over")
    );
}
