//! Tests of the output folder, and what they share.

mod checkpoint;
mod claim;
mod diff;
mod snapshot;
mod text_files;

use std::fs;
use std::path::Path;

use super::{Folder, Solution};
use crate::case::{Case, Gas};
use crate::error::{Fault, Result};

const AIR: Gas = Gas {
    gamma: 1.4,
    gas_constant: 287.05,
};
const FINGERPRINT: u64 = 0xfedc_ba98_7654_3210;

fn case() -> Case {
    let text = r#"
        mesh = { cells = [4], upper = [1] }
        initial = { rho = 1, p = 1 }
        boundary = [{ on = "*", type = "symmetry" }]
        time = { steps = 1 }
    "#;
    crate::case::parse(text, "tube.toml", Path::new(""), &[]).unwrap()
}

fn open(root: &Path) -> Folder {
    Folder::create(root, false, &case()).unwrap()
}

/// Three cells in 2D. `tests/data/checkpoint-version-1.h5` holds this, so it must not change.
fn solution() -> Solution {
    Solution {
        dimension: 2,
        step: 12,
        time: 0.1,
        values: vec![
            1.0, 0.0, -0.0, 2.5, 0.125, 0.1, -0.2, 0.25, 1e-300, 5e-324, 3.0, 1e300,
        ],
    }
}

fn read_json(path: &Path) -> serde_json::Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, fault: Fault, words: &str) {
    let error = outcome.err().expect("an error");
    assert!(error.to_string().contains(words), "{error}");
    assert_eq!(error.fault, fault, "{error}");
}
