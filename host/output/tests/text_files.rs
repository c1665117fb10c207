//! The history, the summary, and writes that fail.

use std::{fs, io};

use tempfile::tempdir;

use super::{assert_fails, open, read_json, write_checkpoint};
use crate::error::Fault;
use crate::output::{Status, Summary, atomic};

#[test]
fn history_values_read_back_exactly() {
    let root = tempdir().unwrap();
    let mut folder = open(root.path());
    let values = [0.1 + 0.2, -0.0, 5e-324, f64::MAX, 1e21, f64::NEG_INFINITY];
    for (step, value) in (0..).zip(values) {
        // Only an outdated row is replaced.
        folder.append_history(step, &[("mass", 0.125)]).unwrap();
        folder.outdate_history();
        for value in [value, 7.0] {
            folder.append_history(step, &[("mass", value)]).unwrap();
        }
    }
    assert_fails(
        folder.append_history(9, &[("energy", 1.0)]),
        Fault::Run,
        "columns changed",
    );

    let text = fs::read_to_string(root.path().join("history.csv")).unwrap();
    let rows = text.strip_prefix("step,mass\n").unwrap().lines();
    let read: Vec<f64> = rows.map(|row| row[2..].parse().unwrap()).collect();
    assert!(
        read.iter()
            .map(|value| value.to_bits())
            .eq(values.map(f64::to_bits)),
        "{text}"
    );
}

#[test]
fn history_names_stay_text() {
    for (name, heading) in [
        ("wing_fx", "wing_fx"),
        ("a,b", "\"a,b\""),
        ("a\"b\nc", "\"a\"\"b\nc\""),
        ("=1+1", "'=1+1"),
        (" -x", "' -x"),
        ("@SUM(1,2)", "\"'@SUM(1,2)\""),
    ] {
        let root = tempdir().unwrap();
        open(root.path()).append_history(3, &[(name, 1.0)]).unwrap();
        let text = fs::read_to_string(root.path().join("history.csv")).unwrap();
        assert_eq!(text, format!("step,{heading}\n3,1.0\n"));
    }
}

#[test]
fn the_summary_has_the_promised_keys() {
    let root = tempdir().unwrap();
    let summary = Summary {
        status: Status::Failed,
        ..Summary::default()
    };
    open(root.path()).write_summary(&summary).unwrap();
    let json = read_json(&root.path().join("summary.json"));
    let promised = "status steps time cells device ranks setup_seconds ms_per_step \
        peak_device_bytes state_hash solution";
    for key in promised.split(' ') {
        assert!(json.get(key).is_some(), "{key}");
    }
    assert_eq!(json["status"], "failed");
    assert!(json["solution"].is_null());
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let root = tempdir().unwrap();
    let path = root.path().join("summary.json");
    atomic::write_text(&path, "old").unwrap();
    let outcome = atomic::write_with(&path, |partial| {
        fs::write(partial, "half")?;
        Err(io::ErrorKind::StorageFull.into())
    });
    assert_fails(outcome, Fault::Run, "free some space");
    assert_eq!(fs::read_to_string(path).unwrap(), "old");
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);
}

#[test]
fn a_failure_inside_hdf5_gives_the_systems_reason() {
    let root = tempdir().unwrap();
    let mut folder = open(root.path());
    fs::create_dir_all(root.path().join("checkpoints/step-0000000012.h5.partial")).unwrap();
    let outcome = write_checkpoint(&mut folder);
    assert_fails(
        outcome,
        Fault::Run,
        "cannot write the output: Is a directory",
    );
}
