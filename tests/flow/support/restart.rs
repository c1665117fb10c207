//! Cases that a restart could get wrong, and the comparison with an unbroken run.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::case::Case;
use super::run::Run;

/// Eight steps of a blast beside a near-vacuum, which has troubled cells and repeats steps.
pub fn violent() -> Case {
    Case::file("host/commands/verify/gas.toml")
        .set("define.dimension", 2)
        .table(
            "mesh",
            "cells = [11, 9], upper = 1, shape = 'mixed', jitter = 0.15",
        )
        .set("define.exit_speed", 30)
        .reconstruction("teno5")
        .set("scheme.flux", "roe")
        .set("output.history_every", 3)
        .set("output.every", 0.004)
}

/// Eight steps between boundaries that remember, with three points on each face.
pub fn nonreflecting() -> Case {
    violent()
        .table("mesh", "cells = [9, 7], upper = 1")
        .set("scheme.flux", "hllc")
        .set("define.exit_speed", 0.3)
        .set("boundary.0.type", "inlet")
        .set("boundary.0.nonreflecting", "{ length = 1 }")
        .set("boundary.1.type", "outlet")
        .set("boundary.1.p", 0.4)
        .set("boundary.1.nonreflecting", "{ length = 1 }")
        .set("output.probes", "[[0.9, 0.5]]")
}

/// A steady run that reaches its tolerance in some tens of steps.
pub fn steady() -> Case {
    Case::example("couette")
        .set("define.rows", 6)
        .set("time.method", "explicit")
        .set("time.tolerance", 0.2)
        .set("output.history_every", 4)
}

/// Twelve implicit steps of turbulent flow, on a mesh with a cut, with loads and a surface.
pub fn turbulent() -> Case {
    Case::example("aerofoil")
        .set("mesh.cells", "[42, 12]")
        .set("rans.model", "sst")
        .set("time.steps", 12)
}

/// Six implicit steps in time, with a surface in each snapshot.
pub fn implicit() -> Case {
    tube()
        .table("time", "end = 0.06, dt = 0.01, method = 'implicit'")
        .set("output.surfaces", "x_min")
}

/// Twenty steps. Round-off puts their ends on either side of the snapshots' times.
pub fn tube() -> Case {
    Case::example("sod")
        .set("mesh.cells", "[40]")
        .table("time", "end = 0.06, dt = 0.003")
        .table(
            "output",
            "every = 0.009, history_every = 3, checkpoint_every = 5, keep_checkpoints = 'all'",
        )
}

/// Every file below a folder, by its name there.
pub fn files(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        let (name, path) = (PathBuf::from(entry.file_name()), entry.path());
        if path.is_dir() {
            found.extend(
                files(&path)
                    .into_iter()
                    .map(|(below, bytes)| (name.join(below), bytes)),
            );
        } else {
            found.insert(name, fs::read(path).unwrap());
        }
    }
    found
}

/// A case of six steps writes the same on three ranks, and when it is stopped half way.
#[track_caller]
pub fn assert_reproducible(case: &Case, fields: &[&str], tables: &[&str]) {
    let (case, mut others) = (case.clone().set("time.steps", 6), Vec::new());
    let whole = case.run();
    let half = case.clone().set("time.steps", 3).run();
    others.push(
        half.then(&case.clone().restart("latest"))
            .expect(0, &["at step 3 "]),
    );
    #[cfg(feature = "mpi")]
    others.push(case.ranks(3).run());
    for other in others {
        assert_eq!(other.state_hash(), whole.state_hash());
        for name in fields {
            assert!(
                other.solution().field(name) == whole.solution().field(name),
                "{name}"
            );
        }
        for name in tables.iter().chain(&["history.csv"]) {
            assert_eq!(other.read(name), whole.read(name), "{name}");
        }
    }
}

#[track_caller]
pub fn assert_unbroken(run: &Run, unbroken: &Run) {
    for name in ["history.csv", "solution.vtkhdf.series"] {
        assert_eq!(run.read(name), unbroken.read(name), "{name}");
    }
    let keys =
        "status steps time cells state_hash troubled_share repeated_steps converged solution";
    for key in keys.split(' ') {
        assert_eq!(run.summary()[key], unbroken.summary()[key], "{key}");
    }
    let tables = |run: &Run| {
        Vec::from_iter(
            files(&run.path("surfaces"))
                .into_iter()
                .map(|(name, bytes)| {
                    (name.extension() == Some("csv".as_ref()))
                        .then_some(bytes)
                        .ok_or(name)
                }),
        )
    };
    assert!(tables(run) == tables(unbroken), "the surfaces");
    let snapshots = |run: &Run| Vec::from_iter(files(&run.path("snapshots")).into_keys());
    assert_eq!(snapshots(run), snapshots(unbroken));
    for ((time, found), (_, expected)) in run.snapshots().zip(unbroken.snapshots()) {
        assert!(found.centres() == expected.centres(), "the mesh at {time}");
        for name in ["rho", "velocity", "p"] {
            assert!(
                found.field(name) == expected.field(name),
                "{name} at {time}"
            );
        }
    }
    let is_partial = |name: &PathBuf| name.extension().is_some_and(|end| end == "partial");
    let is_own = |name: &PathBuf| !name.to_string_lossy().starts_with("previous-");
    let names = files(run.folder.path()).into_keys();
    assert_eq!(names.filter(is_own).find(is_partial), None);
}
