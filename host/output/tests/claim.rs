//! What a new run does to a folder that is in use.

use std::fs;
use std::path::Path;

use tempfile::tempdir;

use super::{CHECKPOINT, assert_fails, case, contents, create, open, solution, write_checkpoint};
use crate::case::Case;
use crate::error::Fault;
use crate::output::Summary;
use crate::output::checkpoint::Checkpoint;

const RESULTS: [&str; 4] = [
    "history.csv",
    "summary.json",
    CHECKPOINT,
    "summary.json.partial",
];
const USERS_FILES: [&str; 3] = ["notes.txt", "checkpoints/best.h5", "checkpoints/step-12.h5"];

/// Leaves the files of a run that was killed while writing, and some of the user's among them.
fn fill(root: &Path) {
    let mut folder = open(root);
    folder.append_history(0, &[("time", 0.0)]).unwrap();
    write_checkpoint(&mut folder).unwrap();
    folder.write_summary(&Summary::default()).unwrap();
    fs::write(root.join("summary.json.partial"), "{").unwrap();
    for name in USERS_FILES {
        fs::write(root.join(name), "mine").unwrap();
    }
}

#[track_caller]
fn assert_only_results_are_gone(root: &Path) {
    for name in RESULTS {
        assert!(!root.join(name).exists(), "{name}");
    }
    for name in USERS_FILES {
        assert_eq!(fs::read_to_string(root.join(name)).unwrap(), "mine");
    }
}

#[test]
fn a_new_folder_gets_the_filled_in_case() {
    let parent = tempdir().unwrap();
    let root = parent.path().join("out/sod");
    assert_eq!(open(&root).moved_aside(), None);
    assert_eq!(
        fs::read_to_string(root.join("case.toml")).unwrap(),
        case().filled_in
    );
}

#[test]
fn earlier_runs_are_moved_aside_in_turn() {
    let root = tempdir().unwrap();
    let root = root.path();
    fill(root);
    let first = root.join("previous-1");
    assert_eq!(open(root).moved_aside(), Some(&*first));
    assert_only_results_are_gone(root);
    assert_eq!(open(root).moved_aside(), Some(&*root.join("previous-2")));
    assert!(RESULTS.iter().all(|name| first.join(name).exists()));
    assert_eq!(
        contents(
            &Checkpoint::open(&first.join(CHECKPOINT)).unwrap(),
            &solution()
        ),
        solution()
    );
}

#[test]
fn overwriting_deletes_only_results() {
    let root = tempdir().unwrap();
    fill(root.path());
    let folder = create(root.path(), true, &case()).unwrap();
    assert_eq!(folder.moved_aside(), None);
    assert_only_results_are_gone(root.path());
}

#[test]
fn a_users_file_in_the_way_is_refused_and_the_folder_left_as_it_was() {
    for name in ["case.toml", "history.csv", "summary.json"] {
        for overwrite in [false, true] {
            let root = tempdir().unwrap();
            fs::write(root.path().join(name), "mine").unwrap();
            let outcome = create(root.path(), overwrite, &case());
            assert_fails(outcome, Fault::Input, "did not write");
            assert_eq!(fs::read_to_string(root.path().join(name)).unwrap(), "mine");
            assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);
        }
    }
}

#[test]
fn a_case_file_that_is_run_or_edited_is_kept() {
    let root = tempdir().unwrap();
    fill(root.path());
    let path = root.path().join("case.toml");
    let place = root.path().join("./case.toml").display().to_string();
    let outcome = create(root.path(), true, &Case { place, ..case() });
    assert_fails(outcome, Fault::Input, "being run");

    fs::write(&path, "mine").unwrap();
    assert_fails(create(root.path(), true, &case()), Fault::Input, "edited");
    assert_eq!(fs::read_to_string(path).unwrap(), "mine");
    assert!(root.path().join(CHECKPOINT).exists());
}

#[test]
fn two_live_runs_cannot_share_a_folder() {
    let root = tempdir().unwrap();
    let first = open(root.path());
    assert_fails(
        create(root.path(), true, &case()),
        Fault::Input,
        "another run",
    );
    drop(first);
    assert!(create(root.path(), true, &case()).is_ok());
}

#[test]
fn a_file_is_no_folder() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_fails(
        create(file.path(), true, &case()),
        Fault::Input,
        "taken by a file",
    );
}
