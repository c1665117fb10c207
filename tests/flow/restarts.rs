//! A run that goes on from a checkpoint writes what an unbroken run would have.

use std::fs;

use crate::inlets_and_outlets::pulse_left;
use crate::support::case::Case;
use crate::support::check_all;
use crate::support::process::{Process, eider};
use crate::support::restart::{assert_unbroken, files, nonreflecting, steady, tube, violent};

#[test]
fn a_chain_of_jobs_of_one_step_each_is_an_unbroken_run() {
    let rows = [
        (violent(), Some("repeated_steps")),
        (nonreflecting(), Some("troubled_share")),
        (steady(), None),
        (tube(), None),
        (tube().set("output.every", 0.002).set("time.steps", 6), None),
    ];
    check_all(rows, |(case, must_be_positive)| {
        let unbroken = case.run();
        if let Some(key) = must_be_positive {
            assert!(unbroken.summary()[key].as_f64().unwrap() > 0.0, "{key}");
        }
        let job = case.set("time.wall_limit", 1e-9).restart("latest");
        let mut run = job.attempt().expect(3, &["from the beginning"]);
        for step in 1..unbroken.summary()["steps"].as_u64().unwrap() {
            run.process.expect(3, &["stopped: ", "wall_limit"]);
            assert_eq!(run.summary()["status"], "stopped");
            assert_eq!(run.summary()["steps"], step);
            run = run.then(&job);
        }
        assert_unbroken(&run.expect(0, &["restarting from"]), &unbroken);
    });
}

#[test]
#[cfg(feature = "mpi")]
fn a_run_stopped_on_two_ranks_goes_on_on_five() {
    check_all([violent(), nonreflecting(), steady()], |case| {
        let first = case.clone().set("time.steps", 4).ranks(2).run();
        let run = first.then(&case.clone().restart("latest").ranks(5));
        let run = run.expect(0, &["at step 4"]);
        assert_eq!(run.process.stderr.matches("restarting from").count(), 1);
        assert_eq!(run.summary()["ranks"], 5);
        assert_unbroken(&run, &case.run());
    });
}

#[test]
fn a_finished_run_is_left_as_it_is() {
    check_all([tube(), steady()], |case| {
        let run = case.run();
        let (before, hash) = (files(run.folder.path()), run.state_hash());
        let run = run.then(&case.restart("latest"));
        run.process.expect(0, &["already done", &hash]);
        assert!(files(run.folder.path()) == before);
    });
}

#[test]
fn a_finished_run_goes_further_and_its_last_files_are_kept() {
    let case = tube().set("time.steps", 14);
    let first = tube().set("time.steps", 7).run();
    let (history, summary) = (first.read("history.csv"), first.summary());
    let last = summary["solution"].as_str().unwrap();
    let snapshot = fs::read(first.path(last)).unwrap();

    let run = first.then(&case.clone().restart("latest"));
    let run = run.expect(0, &["previous-1", "done: 14 steps"]);
    assert_unbroken(&run, &case.run());
    assert_eq!(run.read("previous-1/history.csv"), history);
    assert!(fs::read(run.path("previous-1").join(last)).unwrap() == snapshot);

    let run = run.then(&tube().set("time.steps", 3).restart("latest"));
    run.expect(0, &["warning: that is past", "done: 14 steps"]);
}

#[test]
fn a_later_end_takes_the_snapshot_that_the_final_one_stood_for() {
    let case = Case::example("sod").set("output.every", 0.02);
    let first = case.clone().set("time.end", 0.04).run();
    let run = first.then(&case.set("time.end", 0.07).restart("latest"));
    let times: Vec<_> = run.series().into_iter().map(|(time, _)| time).collect();
    assert_eq!(times, [0.0, 0.02, 0.04, 0.06, 0.07]);
}

#[test]
fn an_earlier_checkpoint_goes_on_in_another_folder_or_its_own() {
    let (unbroken, first) = (tube().run(), tube().run());
    let before = files(first.folder.path());
    let again = tube().restart(first.checkpoint(10));
    assert_unbroken(&again.run(), &unbroken);
    assert!(files(first.folder.path()) == before);

    let run = first.then(&again).expect(0, &["previous-1"]);
    assert_unbroken(&run, &unbroken);
    let mut diff = eider(&["diff"]);
    diff.arg(run.path("previous-1")).arg(unbroken.folder.path());
    Process::run(&mut diff).expect(0, &["identical"]);

    let run = run.then(&again.option("--overwrite")).expect(0, &[]);
    assert_unbroken(&run, &unbroken);
    assert!(!run.path("previous-2").exists());
}

#[test]
fn a_checkpoint_on_its_own_starts_the_history_and_the_series() {
    let unbroken = tube().run();
    fs::copy(unbroken.checkpoint(10), unbroken.path("copy.h5")).unwrap();
    let from_copy = tube().restart(unbroken.path("copy.h5")).run();

    let moved = tube().set("time.steps", 0).run();
    fs::remove_dir_all(moved.folder.path()).unwrap();
    fs::create_dir_all(moved.path("checkpoints")).unwrap();
    fs::copy(unbroken.checkpoint(10), moved.checkpoint(10)).unwrap();
    let moved = moved.then(&tube().restart("latest")).expect(0, &[]);

    for run in [from_copy, moved] {
        assert_eq!(run.state_hash(), unbroken.state_hash());
        assert_eq!(run.history("step"), [10.0, 12.0, 15.0, 18.0, 20.0]);
        assert_eq!(run.series()[0].0, 4.0 * 0.009);
        assert!(run.checkpoint(10).exists() && !run.path("previous-1").exists());
    }
}

#[test]
fn output_keys_may_change_at_a_restart() {
    let keys = "every = 0.02, history_every = 4, probes = [[0.5]]";
    let run = tube().set("time.steps", 10).run();
    let run = run.then(&tube().table("output", keys).restart("latest"));
    let unbroken = tube().table("output", keys).run();
    assert_eq!(run.state_hash(), unbroken.state_hash());
    assert_eq!(run.history("step"), [0.0, 3.0, 6.0, 9.0, 12.0, 16.0, 20.0]);
    let probe = run.history("probe0_p");
    assert!(probe[..4].iter().all(|value| value.is_nan()));
    assert_eq!(probe[4..], unbroken.history("probe0_p")[3..]);
    let times: Vec<_> = run.series().into_iter().map(|(time, _)| time).collect();
    assert_eq!(times, [0.0, 0.009, 0.018, 3.0 * 0.009, 0.04, 0.06]);
}

#[test]
fn a_run_without_snapshots_still_stops_with_a_checkpoint() {
    let case = tube().table("output", "snapshots = false");
    let run = case.clone().set("time.wall_limit", 1e-9).attempt();
    let run = run.expect(3, &[]).then(&case.clone().restart("latest"));
    let (run, unbroken) = (run.expect(0, &["at step 1 "]), case.run());
    assert_eq!(run.state_hash(), unbroken.state_hash());
    assert_eq!(run.read("history.csv"), unbroken.read("history.csv"));
    assert!(!run.path("snapshots").exists() && !run.checkpoint(20).exists());
}

/// The file is from `cases/acoustic_pulse.toml` on 20 cells, after 5 steps.
#[test]
fn a_checkpoint_of_version_1_restarts_with_its_boundaries_afresh() {
    let case = Case::example("acoustic_pulse").set("mesh.cells", "[20]");
    let old = "tests/data/pulse-version-1.h5";
    let at_once = case.clone().set("time.steps", 5).restart(old).run();
    Process::run(eider(&["diff", old]).arg(at_once.folder.path())).expect(0, &["identical"]);
    let stored = hdf5::File::open(old).unwrap().attr("time").unwrap();
    assert_eq!(
        at_once.history("time"),
        [stored.read_scalar::<f64>().unwrap()]
    );

    // The pulse is 0.001 high, and a boundary that remembered no pressure would suck gas out.
    let found = case.clone().restart(old).run().solution();
    assert!(pulse_left(&found) < 0.02);

    // The same state, in today's format but with no memory.
    let closed = case
        .clone()
        .sides("slip", "")
        .set("time.steps", 5)
        .restart(old)
        .run();
    let expected = closed.then(&case.restart("latest")).expect(0, &[]);
    assert_eq!(found.field("p"), expected.solution().field("p"));
}

#[test]
fn a_boundary_that_has_become_nonreflecting_starts_afresh() {
    // The outlet's stencil must not yet hold the pulse.
    let case = Case::example("acoustic_pulse").set("mesh.cells", "[40]");
    let outlet = "{ on = 'x_max', type = 'outlet', p = 1 }";
    let first = case
        .clone()
        .set("boundary.1", outlet)
        .set("time.steps", 2)
        .run();
    let run = first.then(&case.clone().restart("latest")).expect(0, &[]);
    let error = run
        .solution()
        .l1_error("p", &case.run().solution().field("p"));
    assert!(error < 1e-6, "{error:e}");
}

#[test]
fn a_steady_run_can_start_from_an_unsteady_one() {
    let first = steady().table("time", "steps = 3").run();
    let run = first.then(&steady().restart("latest")).expect(0, &[]);
    assert_eq!(run.summary()["converged"], true);
    assert!(run.summary()["steps"].as_u64().unwrap() > 5);
}
