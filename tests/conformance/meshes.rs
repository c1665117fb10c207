//! Every shared mesh is read as `expected.json` says, or refused for the cause that it gives.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use serde_json::{Map, Value};

/// The report's keys that `expected.json` has too, each with its relative tolerance.
pub const KEYS: [(&str, f64); 10] = [
    ("dimension", 0.0),
    ("cells", 0.0),
    ("corner_nodes", 0.0),
    ("interior_faces", 0.0),
    ("boundary_faces", 0.0),
    ("volume", 1e-9),
    ("smallest_cell_volume", 1e-5),
    ("bounds", 1e-9),
    ("boundaries", 1e-9),
    ("untagged_boundary", 1e-9),
];

pub fn folder() -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let shared = env::var_os("EIDER_SHARED").map_or_else(beside, PathBuf::from);
    let folder = shared.join("meshes");
    assert!(folder.is_dir(), "{folder:?} is missing: set EIDER_SHARED");
    folder
}

/// The entries of the broken files, or of the valid ones.
fn entries(broken: bool) -> Map<String, Value> {
    let text = fs::read(folder().join("expected.json")).unwrap();
    let mut entries: Map<_, _> = serde_json::from_slice(&text).unwrap();
    assert_eq!(entries.len(), 72);
    entries.retain(|_, entry| entry.get("error").is_some() == broken);
    entries
}

fn check(file: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_eider"));
    command.arg("check").arg(folder().join(file)).arg("--json");
    command.output().unwrap()
}

pub fn report(file: &str) -> Value {
    let output = check(file);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{file}: {errors}");
    serde_json::from_slice(&output.stdout).unwrap()
}

pub fn agrees(found: &Value, expected: &Value, tolerance: f64) -> bool {
    match (found, expected) {
        (Value::Number(found), Value::Number(expected)) => {
            let [found, expected] = [found, expected].map(|number| number.as_f64().unwrap());
            (found - expected).abs() <= tolerance * expected.abs()
        }
        (Value::Array(found), Value::Array(expected)) => {
            let mut pairs = found.iter().zip(expected);
            found.len() == expected.len() && pairs.all(|(a, b)| agrees(a, b, tolerance))
        }
        (Value::Object(entries), Value::Object(expected)) => {
            let mut pairs = expected.iter().map(|(key, value)| (&found[key], value));
            entries.len() == expected.len() && pairs.all(|(a, b)| agrees(a, b, tolerance))
        }
        _ => found == expected,
    }
}

#[test]
fn valid_meshes_are_read_as_expected() {
    for (file, expected) in entries(false) {
        let report = report(&file);
        for (key, tolerance) in KEYS {
            let (found, expected) = (&report[key], &expected[key]);
            assert!(
                agrees(found, expected, tolerance),
                "{file}: {key} is {found}, not {expected}"
            );
        }
    }
}

/// Without their markers, the sharp trailing edges and thin cells must not pass for hanging nodes.
#[test]
fn aerofoils_are_valid_with_no_names() {
    let scratch = tempfile::tempdir().unwrap();
    for name in ["n0012_113-33", "rae2822_cmesh_turb_v2"] {
        let file = format!("../reference/aero/meshes/{name}.su2");
        let text = fs::read_to_string(folder().join(&file)).unwrap();
        let path = scratch.path().join(format!("{name}.su2"));
        fs::write(
            &path,
            format!("{}NMARK= 0\n", text.split_once("NMARK").unwrap().0),
        )
        .unwrap();
        let untagged = report(path.to_str().unwrap());
        assert_eq!(
            untagged["untagged_boundary"]["faces"],
            report(&file)["boundary_faces"]
        );
    }
}

/// What the message must say for a broken file.
fn phrases(file: &str, error: &Value) -> Vec<String> {
    let fixed: &[&str] = match error["cause"].as_str().unwrap() {
        "truncated" => &["ends early", error["section"].as_str().unwrap()],
        "duplicate_cell" => &["duplicate cell"],
        "zero_volume" => &["zero volume"],
        "tangled" => &["tangled"],
        "duplicate_nodes" => &["coincide without being merged"],
        "no_cells" if file.contains("2d") => &["no cells", "Physical Surface"],
        "no_cells" => &["no volume cells", "Physical Volume"],
        "not_in_xy_plane" => &["2D mesh must have constant z"],
        "face_without_cell" => &["touch no cell", "near ("],
        "missing_node" => &["does not exist"],
        "unsupported_version" => &["version 4.0", "2.2, 4.1 and 4.2"],
        "not_gmsh" => &["not a Gmsh", "Fluent"],
        other => panic!("{file}: unknown cause {other}"),
    };
    let always = ["error: ", "help: ", file];
    let mut phrases: Vec<_> = fixed
        .iter()
        .chain(&always)
        .map(|&text| text.to_owned())
        .collect();
    for (key, before, after) in [
        ("elements", "element ", " "),
        ("boundaries", "", ""),
        ("node", "node ", ","),
        ("line", "line ", " "),
        ("node_pairs", " ", " pair"),
    ] {
        let facts = match &error[key] {
            Value::Null => &[],
            Value::Array(facts) => facts.as_slice(),
            fact => std::slice::from_ref(fact),
        };
        phrases.extend(facts.iter().map(|fact| format!("{before}{fact}{after}")));
    }
    phrases
}

/// Whether some position in brackets lies within a fraction of a cell of this one.
fn names_position(message: &str, near: &[Value]) -> bool {
    let bracketed = message.split('(').filter_map(|text| text.split_once(')'));
    bracketed.into_iter().any(|(position, _)| {
        position.split(", ").zip(near).all(|(text, expected)| {
            let is_close = |found: f64| (found - expected.as_f64().unwrap()).abs() < 0.05;
            text.parse().is_ok_and(is_close)
        })
    })
}

#[test]
fn broken_meshes_are_refused_with_cause_place_and_remedy() {
    for (file, expected) in entries(true) {
        let output = check(&file);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{file}: {message}");
        for phrase in phrases(&file, &expected["error"]) {
            assert!(message.contains(&phrase), "no {phrase:?} in:\n{message}");
        }
        if let Some(near) = expected["error"]["near"].as_array() {
            assert!(
                names_position(&message, near),
                "not near {near:?}:\n{message}"
            );
        }
    }
}

#[test]
fn five_formats_give_the_same_mesh() {
    let checksum = |file: String| {
        report(&file)["geometry_checksum"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let [plane, solid] = ["mixed2d", "mixed3d"].map(|mesh| {
        let expected = checksum(format!("formats/{mesh}.su2"));
        for format in ["v22_ascii", "v22_binary", "v41_ascii", "v41_binary"] {
            let found = checksum(format!("formats/{mesh}_{format}.msh"));
            assert_eq!(found, expected, "{mesh} as {format}");
        }
        expected
    });
    assert_eq!(checksum("awkward/other_prism_order.su2".into()), solid);
    // The same cells under other boundary names show that the checksum can tell meshes apart.
    assert_ne!(checksum("awkward/unnamed_groups_v41.msh".into()), plane);
}
