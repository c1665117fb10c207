//! A steady run stops when its residual has fallen far enough, and says whether it did.

use crate::support::case::Case;

fn couette() -> Case {
    Case::example("couette")
        .set("define.rows", 6)
        .set("time.tolerance", 1e-4)
}

#[test]
fn a_run_stops_at_its_tolerance() {
    let run = couette().set("output.history_every", 1).run();
    assert_eq!(run.summary()["converged"], true);
    let residuals = run.history("residual");
    let (last, earlier) = residuals[1..].split_last().unwrap();
    assert!(*last <= 1e-4, "it stopped at {last:e}");
    assert!(earlier.iter().all(|&residual| residual > 1e-4), "it ran on");
}

#[test]
fn a_run_that_is_cut_short_has_not_converged() {
    let summary = couette().set("time.steps", 20).run().summary();
    assert_eq!(summary["steps"], 20);
    assert_eq!(summary["converged"], false);
}

#[test]
fn where_a_run_stops_does_not_depend_on_its_history() {
    let hashes = [1, 7, 100_000].map(|every| {
        couette()
            .set("output.history_every", every)
            .run()
            .state_hash()
    });
    assert!(hashes.iter().all(|hash| *hash == hashes[0]), "{hashes:?}");
}
