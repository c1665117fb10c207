//! When checkpoints are written, and which are kept.

use std::fs;

use rustix::process::Signal;
use tempfile::tempdir;

use crate::support::case::Case;
use crate::support::job::Job;
use crate::support::restart::{assert_unbroken, files};
use crate::support::run::Run;

fn tube(steps: u64) -> Case {
    Case::example("sod")
        .set("mesh.cells", "[40]")
        .table("time", format!("steps = {steps}, dt = 1e-4"))
        .table("output", "checkpoint_every = 2")
}

fn steps(run: &Run) -> Vec<u64> {
    let names = files(&run.path("checkpoints")).into_keys();
    let step = |name: std::path::PathBuf| {
        name.to_str()?
            .strip_prefix("step-")?
            .strip_suffix(".h5")?
            .parse()
            .ok()
    };
    names.filter_map(step).collect()
}

#[test]
fn only_older_periodic_ones_are_pruned() {
    let run = tube(11).run();
    assert_eq!(steps(&run), [8, 10, 11]);
    let run = run.then(&tube(20).restart("latest")).expect(0, &[]);
    assert_eq!(steps(&run), [11, 16, 18, 20]);
    let run = run.then(&tube(25).set("output.keep_checkpoints", 1).restart("latest"));
    assert_eq!(steps(&run), [11, 20, 25]);
    assert_eq!(
        steps(&tube(9).set("output.keep_checkpoints", "all").run()),
        [2, 4, 6, 8, 9]
    );
    tube(9)
        .set("output.keep_checkpoints", 0)
        .attempt()
        .expect(2, &["at least 1, or \"all\""]);
}

#[test]
fn none_is_pruned_for_one_that_does_not_read_back() {
    let (folder, tools) = (tempdir().unwrap(), tempdir().unwrap());
    let library = tools.path().join("bad_disk.so");
    crate::support::process::compile("bad_disk.c", &library);
    let mut command = tube(12).run_command(folder.path());
    command
        .env("LD_PRELOAD", library)
        .env("TRUNCATED", "step-000000001");
    let run = Job::of_command(command, folder).finish();
    let run = run.expect(0, &["warning: older checkpoints are kept after step 10"]);
    assert_eq!(steps(&run), [4, 6, 8, 10, 12]);
}

#[test]
fn wall_time_alone_saves_a_run_from_a_kill() {
    let endless = tube(1 << 40).table("output", "checkpoint_seconds = 0.01, every = 0.00035");
    let mut job = Job::start(&endless, tempdir().unwrap());
    job.wait_until(|folder| {
        fs::read_dir(folder.join("checkpoints")).is_ok_and(|names| names.count() > 2)
    });
    job.signal(Signal::KILL);
    let run = job.finish();
    let last = *steps(&run).last().unwrap();
    let case = endless.set("time.steps", last + 5);
    let run = run.then(&case.clone().restart("latest"));
    assert_unbroken(&run.expect(0, &[&format!("at step {last} ")]), &case.run());
}

#[test]
fn a_snapshot_that_fails_in_the_background_leaves_no_gap() {
    let tools = tempdir().unwrap();
    let library = tools.path().join("bad_disk.so");
    crate::support::process::compile("bad_disk.c", &library);
    let case = tube(6)
        .set("mesh.cells", "[50001]")
        .reconstruction("first-order")
        .set("time.dt", 1e-6)
        .set("output.every", 1.5e-6);
    let unbroken = case.run();
    // After one failure the draft stands in. After more, no checkpoint may pass the snapshot.
    for (failures, status) in [("1", 0), ("9", 1)] {
        let folder = tempdir().unwrap();
        let mut command = case.run_command(folder.path());
        command
            .env("LD_PRELOAD", &library)
            .env("FULL", "solution-000002")
            .env("FAILURES", failures);
        let run = Job::of_command(command, folder)
            .finish()
            .expect(status, &[]);
        assert_unbroken(
            &run.then(&case.clone().restart("latest")).expect(0, &[]),
            &unbroken,
        );
    }
}
