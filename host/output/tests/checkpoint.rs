//! Checkpoints and the state hash.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::tempdir;

use super::{CHECKPOINT, assert_fails, cells, contents, identity, open, solution};
use crate::error::Fault;
use crate::fields::{RunState, Solution, Table, flow_variables, hash_of_parts, point_key};
use crate::output::checkpoint::{Checkpoint, Substance};
use crate::output::{Identity, Occasion};

const VERSION_1: &[u8] = include_bytes!("../../../tests/data/checkpoint-version-1.h5");
const VERSION_2: &[u8] = include_bytes!("../../../tests/data/checkpoint-version-2.h5");
const HASH: &str = "5e33091b0c635d5fab4aa500f7d5e23b";

fn saved(root: &Path, bytes: &[u8]) -> PathBuf {
    let path = root.join("saved.h5");
    fs::write(&path, bytes).unwrap();
    path
}

fn version_1() -> (Identity, Solution) {
    let identity = Identity {
        outline: None,
        ..identity()
    };
    (identity, solution())
}

/// Something in every part of the format.
fn version_2() -> (Identity, Solution) {
    let solution = Solution {
        run_state: RunState {
            dt: 0.01,
            repeated_steps: 2,
            troubled_cells: 31,
            residual: 0.5,
            largest_residual: 4.0,
            ..solution().run_state
        },
        auxiliary: cells(vec!["T".into()], vec![300.0, 301.0, 302.0]),
        boundary: Table {
            names: vec!["pressure".into(), "speed".into()],
            keys: vec![point_key(0, 3, 1, 0), point_key(2, 1, 1, 0)],
            values: vec![1e5, -3.0, 2e5, 4.0],
        },
        ..solution()
    };
    (identity(), solution)
}

fn mixture(species: &[&str], data_hash: u64) -> Identity {
    let species = species.iter().map(ToString::to_string).collect();
    Identity {
        gas: Substance::Mixture { species, data_hash },
        ..identity()
    }
}

#[track_caller]
fn assert_holds(checkpoint: &Checkpoint, (identity, solution): &(Identity, Solution)) {
    assert_eq!(&checkpoint.header.identity, identity);
    assert_eq!(&contents(checkpoint, solution), solution);
    let hash = hash_of_parts([solution.conserved.hash_part()]);
    assert_eq!(checkpoint.state_hash().unwrap(), hash);
}

#[track_caller]
fn assert_reads_back(identity: Identity, solution: Solution) {
    let root = tempdir().unwrap();
    let mut folder = open(root.path());
    folder
        .write_checkpoint(&identity, &solution, 0.05, Occasion::Milestone)
        .unwrap();
    let checkpoint = Checkpoint::open(&root.path().join(CHECKPOINT)).unwrap();
    assert_holds(&checkpoint, &(identity, solution));
    assert_eq!(checkpoint.header.snapshots_until, 0.05);
}

#[test]
fn every_dimension_reads_back() {
    for dimension in 1..=3 {
        let values = (1..=60).map(|index| 1.0 / f64::from(index)).collect();
        let conserved = cells(flow_variables(dimension), values);
        let identity = Identity {
            dimension: dimension as u64,
            cell_count: conserved.keys.len() as u64,
            ..identity()
        };
        assert_reads_back(
            identity,
            Solution {
                conserved,
                ..solution()
            },
        );
    }
}

#[test]
fn every_part_reads_back_for_a_gas_or_a_mixture() {
    let (identity, mut solution) = version_2();
    assert_reads_back(identity, solution.clone());
    solution.conserved.names[0] = "rho_C3H5(a/b)".into();
    assert_reads_back(mixture(&["C3H5(a/b)", "N2"], 7), solution);
}

#[test]
fn a_mixture_is_told_from_another_and_from_a_gas() {
    let stored = mixture(&["H2", "O2"], 7);
    assert_eq!(stored.difference(&stored), None);
    for (case, words) in [
        (
            mixture(&["O2", "H2"], 7),
            "[H2, O2], and the case has the species [O2, H2]",
        ),
        (
            mixture(&["H2", "O2"], 8),
            "the same species, but other data",
        ),
        (identity(), "the case has gamma = 1.4 and R = 287.05"),
    ] {
        let difference = stored.difference(&case).unwrap();
        assert!(difference.contains(words), "{difference}");
    }
}

#[test]
fn every_version_still_opens_with_the_same_hash() {
    let root = tempdir().unwrap();
    for (bytes, expected) in [(VERSION_1, version_1()), (VERSION_2, version_2())] {
        let checkpoint = Checkpoint::open(&saved(root.path(), bytes)).unwrap();
        assert_holds(&checkpoint, &expected);
        assert_eq!(checkpoint.state_hash().unwrap(), HASH);
    }
    assert_eq!(version_2().1.boundary.keys, [784, 4368]);
}

#[test]
fn a_flipped_bit_is_refused_or_changes_nothing() {
    let root = tempdir().unwrap();
    for (sound, expected) in [(VERSION_1, version_1()), (VERSION_2, version_2())] {
        let mut refused = 0;
        for place in (0..sound.len()).step_by(7) {
            let mut bytes = sound.to_vec();
            bytes[place] ^= 1 << (place % 8);
            match Checkpoint::open(&saved(root.path(), &bytes)) {
                Ok(checkpoint) => assert_holds(&checkpoint, &expected),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 100, "only {refused} were refused");
    }
}

#[test]
fn a_truncated_file_is_refused() {
    let root = tempdir().unwrap();
    for length in [0, 5, VERSION_2.len() / 2, VERSION_2.len() - 1] {
        let path = saved(root.path(), &VERSION_2[..length]);
        assert_fails(Checkpoint::open(&path), Fault::Input, "damaged");
    }
}

#[test]
fn an_edited_file_is_refused_with_the_reason() {
    type Edit = fn(&hdf5::File) -> hdf5::Result<()>;
    const VERSION: &str = "eider_checkpoint_version";
    let edits: [(Edit, &str); 5] = [
        (
            |file| file.attr(VERSION)?.write_scalar(&3_u32),
            "format version 3",
        ),
        (|file| file.delete_attr(VERSION), "not a checkpoint"),
        (
            |file| file.attr("time")?.write_scalar(&0.2),
            "the header does not match",
        ),
        (
            |file| file.dataset("cells/rho")?.write_raw(&[0.125, 1.0, 1e-300]),
            "`rho` does not match",
        ),
        (|file| file.unlink("cells/energy"), "energy"),
    ];
    let root = tempdir().unwrap();
    for (edit, words) in edits {
        for bytes in [VERSION_1, VERSION_2] {
            let path = saved(root.path(), bytes);
            edit(&hdf5::File::open_rw(&path).unwrap()).unwrap();
            assert_fails(Checkpoint::open(&path), Fault::Input, words);
        }
    }
}

#[test]
fn the_hash_follows_bits_and_cell_order() {
    let hash_after = |change: fn(&mut Vec<f64>)| {
        let mut table = solution().conserved;
        change(&mut table.values);
        hash_of_parts([table.hash_part()])
    };
    assert_eq!(hash_after(|_| ()), HASH);
    assert_ne!(hash_after(|values| values[1] = -0.0), HASH);
    assert_ne!(hash_after(|values| values.rotate_left(4)), HASH);
}
