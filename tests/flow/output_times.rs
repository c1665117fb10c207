//! Runs stop, and write, at the times that the case gives.

use crate::support::case::Case;
use crate::support::{assert_near, check_all, differences, largest};

#[test]
fn snapshots_fall_on_multiples_of_every_and_on_the_end() {
    check_all([(0.06, 4), (0.05, 4), (1.0, 1)], |(every, before_end)| {
        let run = Case::example("sod").set("output.every", every).run();
        let times: Vec<_> = run.series().into_iter().map(|(time, _)| time).collect();
        let multiples = (0..before_end).map(|count| f64::from(count) * every);
        assert_eq!(times, multiples.chain([0.2]).collect::<Vec<_>>());
    });
}

#[test]
fn a_snapshot_holds_the_state_at_its_time() {
    let longer = Case::example("sod").set("output.every", 0.06).run();
    let stopped = Case::example("sod").set("time.end", 0.12).run();
    let (found, expected) = (
        longer.series()[2].1.field("rho"),
        stopped.solution().field("rho"),
    );
    assert_near(
        "the difference",
        largest(differences(&found, &expected)),
        0.0,
        1e-12,
    );
}

#[test]
fn a_run_stops_at_its_end_or_its_last_step() {
    let rows = [
        ("end = 0.01, dt = 0.003", 4, 0.01),
        // Ten sums of 0.001 miss 0.01 by round-off, which must not cost another step.
        ("end = 0.01, dt = 0.001", 10, 0.01),
        ("end = 0.01, dt = 0.001, steps = 2", 2, 0.002),
        ("end = 0.01, steps = 0", 0, 0.0),
    ];
    check_all(rows, |(keys, steps, time)| {
        let run = Case::example("sod").table("time", keys).run();
        assert_eq!(run.summary()["steps"], steps, "{keys}");
        assert_eq!(run.summary()["time"], time, "{keys}");
        assert_eq!(run.history("time").last(), Some(&time), "{keys}");
    });
}

#[test]
fn zero_steps_write_the_initial_state() {
    let run = Case::example("sod").set("time.steps", 0).run();
    assert_eq!(run.summary()["status"], "done");
    assert_eq!(run.series().len(), 1);
    assert_eq!(
        run.solution().field("rho"),
        [[1.0; 100], [0.125; 100]].concat()
    );
}
