//! Comparing runs.

use std::path::Path;

use tempfile::{TempDir, tempdir};

use super::{assert_fails, cells, identity, open, solution};
use crate::error::Fault;
use crate::fields::{Solution, flow_variables};
use crate::output::{Identity, Occasion, Status, Summary, diff};
use crate::ranks::World;

fn hash(state: &Solution) -> String {
    state.conserved.hash(&World::alone()).unwrap()
}

/// A run's folder, with a checkpoint if an identity is given.
fn run(state: &Solution, identity: Option<Identity>, status: Status) -> TempDir {
    let root = tempdir().unwrap();
    let mut folder = open(root.path());
    if let Some(identity) = identity {
        folder
            .write_checkpoint(&identity, state, 0.0, Occasion::Milestone)
            .unwrap();
    }
    let summary = Summary {
        status,
        steps: state.run_state.step,
        time: state.run_state.time,
        cells: state.conserved.keys.len() as u64,
        state_hash: hash(state),
        ..Summary::default()
    };
    folder.write_summary(&summary).unwrap();
    root
}

fn finished(state: &Solution) -> TempDir {
    run(state, Some(identity()), Status::Done)
}

fn with_value(index: usize, value: f64) -> Solution {
    let mut state = solution();
    state.conserved.values[index] = value;
    state
}

/// Compares `other` with a finished run of the usual solution.
#[track_caller]
fn check(other: impl AsRef<Path>, identical: bool, words: &str) {
    let difference = diff(finished(&solution()).path(), other.as_ref()).unwrap();
    let report = difference.to_string();
    let words_only = report.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(difference.identical, identical, "{report}");
    assert!(words_only.contains(words), "{report}");
}

#[test]
fn equal_states_are_identical_as_folders_or_checkpoints() {
    let other = finished(&solution());
    check(&other, true, &hash(&solution()));
    check(
        other.path().join("checkpoints/step-0000000012.h5"),
        true,
        "identical",
    );
    let mut later = solution();
    later.run_state.step = 13;
    check(finished(&later), true, "second at step 13");
}

#[test]
fn unequal_states_get_norms() {
    let norms = "rho 1.000e0 1.732e0 3.000e0 1 momentum_x 0.000e0 0.000e0 0.000e0 0";
    check(finished(&with_value(0, 4.0)), false, norms);
    check(
        finished(&with_value(1, -0.0)),
        false,
        "momentum_x 0.000e0 0.000e0 0.000e0 1",
    );
    check(
        finished(&with_value(3, f64::NAN)),
        false,
        "energy NaN NaN NaN 1",
    );
}

#[test]
fn other_meshes_and_variables_are_not_identical() {
    let moved = Identity {
        mesh_fingerprint: 1,
        ..identity()
    };
    check(
        run(&solution(), Some(moved), Status::Done),
        false,
        "fingerprint",
    );
    let shaped = |dimension: usize, cell_count: usize| {
        let state = Solution {
            conserved: cells(
                flow_variables(dimension),
                vec![1.0; cell_count * (dimension + 2)],
            ),
            ..solution()
        };
        let identity = Identity {
            dimension: dimension as u64,
            cell_count: cell_count as u64,
            ..identity()
        };
        run(&state, Some(identity), Status::Done)
    };
    check(shaped(2, 2), false, "3 cells against 2");
    check(shaped(1, 3), false, "2D against 1D");
    let mut renamed = solution();
    renamed.conserved.names[0] = "rho_H2".into();
    check(finished(&renamed), false, "the variables differ");
}

#[test]
fn the_hash_stands_in_for_a_missing_checkpoint() {
    check(
        run(&solution(), None, Status::Done),
        true,
        "norms are not available",
    );
    check(
        run(&with_value(0, 4.0), None, Status::Done),
        false,
        "norms are not available",
    );
}

#[test]
fn an_unfinished_run_is_named_as_one() {
    check(
        run(&solution(), Some(identity()), Status::Running),
        true,
        "has not finished",
    );
}

#[test]
fn a_path_with_no_state_is_an_input_error() {
    let good = finished(&solution());
    let just_started = run(&solution(), None, Status::Running);
    for (path, words) in [
        (good.path().join("absent"), "No such file"),
        (good.path().join("case.toml"), "not a checkpoint"),
        (just_started.path().to_owned(), "no finished run"),
    ] {
        assert_fails(diff(good.path(), &path), Fault::Input, words);
    }
}
