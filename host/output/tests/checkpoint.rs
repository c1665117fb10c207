//! Checkpoints and the state hash.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::tempdir;

use super::{AIR, FINGERPRINT, assert_fails, open, solution};
use crate::error::Fault;
use crate::output::{Checkpoint, Solution};

const VERSION_1: &[u8] = include_bytes!("../../../tests/data/checkpoint-version-1.h5");

fn saved(root: &Path, bytes: &[u8]) -> PathBuf {
    let path = root.join("saved.h5");
    fs::write(&path, bytes).unwrap();
    path
}

#[track_caller]
fn assert_holds(checkpoint: &Checkpoint, expected: &Solution) {
    assert_eq!(checkpoint.mesh_fingerprint, FINGERPRINT);
    assert_eq!(checkpoint.gas.gamma, AIR.gamma);
    assert_eq!(checkpoint.gas.gas_constant, AIR.gas_constant);
    assert_eq!(&checkpoint.solution, expected);
    assert_eq!(checkpoint.solution.hash(), expected.hash());
}

#[test]
fn every_dimension_reads_back() {
    for dimension in 1..=3 {
        let root = tempdir().unwrap();
        let values = (1..=60).map(|index| 1.0 / f64::from(index)).collect();
        let state = Solution {
            dimension,
            values,
            ..solution()
        };
        open(root.path())
            .write_checkpoint(FINGERPRINT, &AIR, &state)
            .unwrap();
        let path = root.path().join("checkpoints/step-0000000012.h5");
        assert_holds(&Checkpoint::read(&path).unwrap(), &state);
    }
}

#[test]
fn version_1_still_opens_with_the_same_hash() {
    let root = tempdir().unwrap();
    let checkpoint = Checkpoint::read(&saved(root.path(), VERSION_1)).unwrap();
    assert_holds(&checkpoint, &solution());
    assert_eq!(
        checkpoint.solution.hash(),
        "5e33091b0c635d5fab4aa500f7d5e23b"
    );
}

#[test]
fn a_flipped_bit_is_refused_or_changes_nothing() {
    let root = tempdir().unwrap();
    let mut refused = 0;
    for place in (0..VERSION_1.len()).step_by(7) {
        let mut bytes = VERSION_1.to_vec();
        bytes[place] ^= 1 << (place % 8);
        match Checkpoint::read(&saved(root.path(), &bytes)) {
            Ok(checkpoint) => assert_holds(&checkpoint, &solution()),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 100, "only {refused} were refused");
}

#[test]
fn a_truncated_file_is_refused() {
    let root = tempdir().unwrap();
    for length in [0, 5, VERSION_1.len() / 2, VERSION_1.len() - 1] {
        let path = saved(root.path(), &VERSION_1[..length]);
        assert_fails(Checkpoint::read(&path), Fault::Input, "damaged");
    }
}

#[test]
fn an_edited_file_is_refused_with_the_reason() {
    type Edit = fn(&hdf5::File) -> hdf5::Result<()>;
    const VERSION: &str = "eider_checkpoint_version";
    let edits: [(Edit, &str); 5] = [
        (
            |file| file.attr(VERSION)?.write_scalar(&2_u32),
            "format version 2",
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
        let path = saved(root.path(), VERSION_1);
        edit(&hdf5::File::open_rw(&path).unwrap()).unwrap();
        assert_fails(Checkpoint::read(&path), Fault::Input, words);
    }
}

#[test]
fn the_hash_follows_bits_and_cell_order_and_nothing_else() {
    let hash_after = |change: fn(&mut Solution)| {
        let mut state = solution();
        change(&mut state);
        state.hash()
    };
    let hash = solution().hash();
    assert_eq!(
        hash_after(|state| (state.step, state.time) = (0, 0.0)),
        hash
    );
    assert_ne!(hash_after(|state| state.values[1] = -0.0), hash);
    assert_ne!(hash_after(|state| state.values.rotate_left(4)), hash);
}
