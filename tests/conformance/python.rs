//! Checks that need Python: against Cantera itself, readers of the output, and the quick ones of the shared faults.

use std::process::Command;

use crate::shared;
use crate::support::process::Process;

/// Those that time nothing, and need no GPU support.
const QUICK_FAULTS: &str = "files runs/address-space-limit runs/checkpoint-held-open \
    runs/checkpoints-never-pruned runs/cost-of-many-snapshots runs/failed-snapshot-leaves-a-gap \
    runs/foreign-launcher runs/hint-is-not-quoted runs/hpcg-process-grid-ignored \
    runs/hpcg-report-lacks-keys runs/hpcg-slender-grid runs/lost-index-deletes-snapshots \
    runs/no-file-locks runs/prisms-inside-out runs/released-checkpoints runs/signals-lose-the-run \
    runs/stop-waits-for-snapshots";

fn python() -> Command {
    let mut command = Command::new(std::env::var_os("EIDER_PYTHON").unwrap_or("python3".into()));
    command.env("EIDER", env!("CARGO_BIN_EXE_eider"));
    command
}

#[test]
fn random_mechanisms_have_canteras_rates() {
    Process::run(python().arg("tests/conformance/against_cantera.py")).expect(0, &["agree"]);
}

#[test]
fn vtk_and_yt_read_blocks() {
    Process::run(python().arg("tests/conformance/read_blocks.py")).expect(0, &["agree"]);
}

#[test]
#[ignore = "long: `make conformance` runs it"]
fn the_quick_shared_faults_are_right() {
    let mut command = python();
    command
        .arg(shared("faults/run"))
        .args(QUICK_FAULTS.split_whitespace());
    Process::run(&mut command).expect(0, &["26 of 26 right"]);
}
