//! The shared meshes from CGNS, OpenFOAM and Fluent are read as `expected.json` says, and flows run on them.

use std::fs;

use serde_json::{Map, Value};

use crate::meshes::{KEYS, agrees, folder, report};
use crate::support::case::Case;
use crate::support::process::{Process, eider};
use crate::support::{check_all, differences, largest};

fn entries() -> Map<String, Value> {
    let entries: Map<_, _> =
        serde_json::from_slice(&fs::read(folder().join("other-formats/expected.json")).unwrap())
            .unwrap();
    assert_eq!(entries.len(), 14);
    entries
}

#[test]
fn each_has_its_expected_values() {
    check_all(entries(), |(file, expected)| {
        let mut report = report(&format!("other-formats/{file}"));
        if !expected["two_dimensional"].is_null() {
            assert_eq!(report["cells"]["quadrilateral"], expected["cell_count"]);
            return assert!(agrees(
                &report["two_dimensional"],
                &expected["two_dimensional"],
                1e-9
            ));
        }
        if file.starts_with("cgns") {
            let boundaries = std::mem::take(report["boundaries"].as_object_mut().unwrap());
            for (name, mut surface) in boundaries {
                surface.as_object_mut().unwrap().remove("type");
                report["boundaries"][name.trim_end_matches("_2D")] = surface;
            }
        }
        let curved = (!expected["curved_volume"].is_null()).then_some(("curved_volume", 1e-9));
        for (key, tolerance) in KEYS.into_iter().chain(curved) {
            assert!(
                agrees(&report[key], &expected[key], tolerance),
                "{file}: {key} is {}",
                report[key]
            );
        }
    });
}

#[test]
fn a_flow_runs_on_each_with_the_entries_that_check_prints() {
    check_all(entries().keys(), |file| {
        let (path, case) = (
            folder().join("other-formats").join(file),
            tempfile::Builder::new().suffix(".toml").tempfile().unwrap(),
        );
        let printed = Process::run(eider(&["check"]).arg(&path))
            .expect(0, &[])
            .stdout
            .clone();
        let start =
            "gas.viscosity = 1e-5\ninitial = { p = 101325, T = '288 + sin(x)' }\ntime.steps = 3";
        fs::write(
            &case,
            format!(
                "mesh.file = {path:?}\n{start}\n{}",
                &printed[printed.find('#').unwrap()..]
            ),
        )
        .unwrap();
        let state = Case::file(case.path()).run().solution();
        assert!(
            largest(state.field("p").iter().map(|pressure| pressure - 101_325.0)) < 20.0,
            "{file}"
        );
    });
}

#[test]
fn the_wedge_has_the_same_flow_from_cgns_as_from_su2() {
    let [from_cgns, from_su2] = [
        "other-formats/cgns/mesh_wedge_inv.cgns",
        "public/mesh_wedge_inv.su2",
    ]
    .map(|file| {
        Case::file(crate::shared("cases/wedge.toml"))
            .set("mesh.file", folder().join(file).display())
            .run()
            .solution()
            .field("rho")
    });
    assert!(largest(differences(&from_cgns, &from_su2)) < 1e-6 * largest(from_su2));
}
