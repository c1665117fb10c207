//! Tests of the output folder, and what they share.

mod checkpoint;
mod claim;
mod diff;
mod ranks;
mod snapshot;
mod text_files;

use std::fs;
use std::path::Path;

use super::checkpoint::{Checkpoint, Outline, Substance, fill};
use super::{Folder, Identity, Occasion};
use crate::case::Case;
use crate::error::{Fault, Result};
use crate::fields::{NO_RESIDUAL, RunState, Solution, Table, flow_variables};
use crate::ranks::World;

const CHECKPOINT: &str = "checkpoints/step-0000000012.h5";

fn case() -> Case {
    let text = r#"
        mesh = { cells = [4], upper = [1] }
        initial = { rho = 1, p = 1 }
        boundary = [{ on = "*", type = "symmetry" }]
        time = { steps = 1 }
    "#;
    crate::case::parse(text, "tube.toml", Path::new(""), &[]).unwrap()
}

fn create(root: &Path, overwrite: bool, case: &Case) -> Result<Folder> {
    Folder::create(&World::alone(), root, overwrite, case)
}

fn open(root: &Path) -> Folder {
    create(root, false, &case()).unwrap()
}

/// The files in `tests/data` hold this and `solution`, so they must not change.
fn identity() -> Identity {
    Identity {
        dimension: 2,
        cell_count: 3,
        mesh_fingerprint: 0xfedc_ba98_7654_3210,
        outline: Some(Outline {
            boundary_faces: 8,
            open_fingerprint: 0x0123_4567_89ab_cdef,
            is_axisymmetric: true,
        }),
        gas: Substance::Perfect {
            gamma: 1.4,
            gas_constant: 287.05,
        },
    }
}

fn cells(names: Vec<String>, values: Vec<f64>) -> Table {
    Table {
        keys: (0..(values.len() / names.len()) as u64).collect(),
        names,
        values,
    }
}

fn solution() -> Solution {
    let values = vec![
        1.0, 0.0, -0.0, 2.5, 0.125, 0.1, -0.2, 0.25, 1e-300, 5e-324, 3.0, 1e300,
    ];
    Solution {
        surface: Table::default(),
        run_state: RunState {
            step: 12,
            time: 0.1,
            residual: NO_RESIDUAL,
            largest_residual: NO_RESIDUAL,
            ..RunState::default()
        },
        conserved: cells(flow_variables(2), values),
        ..Solution::default()
    }
}

fn write_checkpoint(folder: &mut Folder) -> Result<()> {
    folder.write_checkpoint(&identity(), &solution(), 0.0, Occasion::Milestone)
}

/// The rows and columns of a solution, with no values.
fn blank(solution: &Solution) -> Solution {
    let mut blank = solution.clone();
    for table in [
        &mut blank.conserved,
        &mut blank.auxiliary,
        &mut blank.boundary,
    ] {
        table.values.fill(f64::NAN);
    }
    blank
}

/// What a checkpoint has for the rows and columns of `like`.
fn contents(checkpoint: &Checkpoint, like: &Solution) -> Solution {
    let mut solution = blank(like);
    solution.run_state = checkpoint.header.run_state;
    fill(&World::alone(), Some(checkpoint), &mut solution).unwrap();
    solution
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
