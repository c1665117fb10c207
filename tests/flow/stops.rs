//! Runs that are asked to stop, and runs that are killed.

use std::fs;
use std::path::Path;
use std::time::Duration;

use rustix::process::Signal;
use tempfile::tempdir;

use crate::support::case::Case;
use crate::support::check_all;
use crate::support::job::Job;
use crate::support::process::in_shell;
use crate::support::restart::{assert_unbroken, files, nonreflecting};
use crate::support::run::Run;

fn endless() -> Case {
    nonreflecting()
        .table("time", "end = 1e6")
        .table("output", "history_every = 7, every = 0.5")
}

/// Takes a stopped run of `endless` a little further, alone.
#[track_caller]
fn assert_goes_on(run: Run) {
    assert_eq!(run.summary()["status"], "stopped");
    let steps = run.summary()["steps"].as_u64().unwrap();
    let case = endless().set("time.steps", steps + 9);
    let run = run.then(&case.clone().restart("latest"));
    assert_unbroken(&run.expect(0, &[&format!("at step {steps} ")]), &case.run());
}

#[test]
fn a_signal_ends_the_run_with_a_checkpoint() {
    let rows = [
        (Signal::TERM, "SIGTERM"),
        (Signal::INT, "SIGINT"),
        (Signal::USR1, "SIGUSR1"),
        (Signal::USR2, "SIGUSR2"),
        (Signal::QUIT, "SIGQUIT"),
        (Signal::ALARM, "SIGALRM"),
        (Signal::XCPU, "SIGXCPU"),
    ];
    check_all(rows, |(signal, name)| {
        let mut job = Job::start(&endless(), tempdir().unwrap());
        job.wait_for_step(7);
        job.signal(signal);
        assert_goes_on(job.finish().expect(3, &[name, "--restart latest"]));
    });
}

#[test]
fn a_lost_terminal_stops_a_run_unless_that_is_to_be_ignored() {
    let start = |wrapper: &str| {
        let folder = tempdir().unwrap();
        let command = in_shell(
            &format!("set -- {wrapper} \"$@\""),
            &endless().run_command(folder.path()),
        );
        let mut job = Job::of_command(command, folder);
        job.wait_for_step(7);
        job.signal(Signal::HUP);
        job
    };
    assert_goes_on(
        start("env --default-signal=HUP")
            .finish()
            .expect(3, &["SIGHUP"]),
    );
    let mut job = start("nohup");
    let rows = |folder: &Path| {
        fs::read_to_string(folder.join("history.csv"))
            .unwrap()
            .lines()
            .count()
    };
    let before = rows(job.folder.path());
    job.wait_until(|folder| rows(folder) > before + 3);
    job.signal(Signal::TERM);
    job.finish().expect(3, &["SIGTERM"]);
}

#[test]
fn a_run_stops_among_the_snapshots_of_one_step() {
    let film = Case::example("sod")
        .set("mesh.cells", "[8]")
        .table("time", "steps = 2, dt = 0.01")
        .table(
            "output",
            "every = 2.5e-5, fields = ['rho', 'velocity', 'p']",
        );
    let mut job = Job::start(&film, tempdir().unwrap());
    job.wait_until(|folder| folder.join("snapshots/solution-000003.vtkhdf").exists());
    job.signal(Signal::TERM);
    let run = job.finish().expect(3, &["stopped: 0 steps"]);
    assert_unbroken(
        &run.then(&film.clone().restart("latest")).expect(0, &[]),
        &film.run(),
    );
}

#[test]
fn a_signal_during_setup_leaves_a_checkpoint_of_the_start() {
    // The run cannot get past reading its case from a pipe until the signal has been sent.
    let pipes = tempdir().unwrap();
    let pipe = pipes.path().join("case.toml");
    let made = std::process::Command::new("mkfifo").arg(&pipe).status();
    assert!(made.unwrap().success());
    let mut job = Job::start(&Case::file(&pipe), tempdir().unwrap());
    let mut writer = fs::File::options().write(true).open(&pipe).unwrap();
    job.signal(Signal::TERM);
    std::io::Write::write_all(&mut writer, include_bytes!("../../cases/sod.toml")).unwrap();
    drop(writer);

    let run = job.finish().expect(3, &["stopped: 0 steps"]);
    let run = run.then(&Case::example("sod").restart("latest"));
    assert_unbroken(&run.expect(0, &["at step 0 "]), &Case::example("sod").run());
}

#[test]
fn the_wall_limit_ends_a_run_that_would_not_end() {
    let run = endless().set("time.wall_limit", 0.5).attempt();
    assert_goes_on(run.expect(3, &["wall_limit"]));
}

#[test]
#[cfg(feature = "mpi")]
fn a_signal_to_one_rank_or_to_mpirun_stops_them_all() {
    check_all([Some(2), None], |rank| {
        let mut job = Job::start(&endless().ranks(3), tempdir().unwrap());
        job.wait_for_step(7);
        match rank {
            Some(rank) => rustix::process::kill_process(job.rank(rank), Signal::TERM).unwrap(),
            None => job.signal(Signal::USR1),
        }
        let run = job.finish().expect(3, &["ended the run early"]);
        assert_eq!(run.process.stdout.matches("stopped: ").count(), 1);
        assert_goes_on(run);
    });
}

fn is_writing(folder: &Path) -> bool {
    let entries = ["", "checkpoints", "snapshots"].map(|name| fs::read_dir(folder.join(name)));
    let mut entries = entries.into_iter().flatten().flatten().flatten();
    entries.any(|entry| entry.path().extension().is_some_and(|end| end == "partial"))
}

#[test]
fn a_run_killed_at_random_moments_ends_as_an_unbroken_one() {
    const KILLS: u64 = 45;
    let case = endless().set("time.steps", 4 * KILLS).table(
        "output",
        "history_every = 1, checkpoint_every = 3, every = 0.02",
    );
    let (job, mut seed) = (case.clone().restart("latest"), 2024_u64);
    let mut random = |below: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) % below
    };
    let (mut folder, mut torn) = (tempdir().unwrap(), 0);
    for round in 0..KILLS {
        let mut running = Job::start(&job, folder);
        match round % 3 {
            // While it starts, and puts the folder in order.
            0 => std::thread::sleep(Duration::from_micros(random(60_000))),
            1 => {
                running.wait_for_step(3 * round + random(6));
                std::thread::sleep(Duration::from_micros(random(3000)));
            }
            _ => {
                running.wait_for_step(3 * round + random(6));
                running.wait_until(is_writing);
            }
        }
        running.signal(Signal::KILL);
        let run = running.finish();
        let printed = &run.process.stderr;
        assert!(matches!(run.process.status, None | Some(0)), "{printed}");
        assert!(!printed.contains("warning"), "{printed}");
        torn += u32::from(is_writing(run.folder.path()));
        folder = run.folder;
    }
    assert!(torn > 0, "no kill came in the middle of a write");
    let (run, unbroken) = (Job::start(&job, folder).finish().expect(0, &[]), case.run());
    assert_unbroken(&run, &unbroken);
    let checkpoints = |run: &Run| Vec::from_iter(files(&run.path("checkpoints")).into_keys());
    assert_eq!(checkpoints(&run), checkpoints(&unbroken));
}
