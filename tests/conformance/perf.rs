//! The benchmark's cases are the shared ones, and the viscous ones run.

use std::fs;
use std::path::Path;

use crate::shared;
use crate::support::case::Case;
use crate::support::{assert_near, check_all};

fn settings(file: &Path) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap();
    text.lines()
        .filter(|line| !line.starts_with('#'))
        .map(String::from)
        .collect()
}

#[test]
fn benchmark_cases_equal_the_shared_ones() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("perf");
    for name in ["air_3d", "blast_3d", "teno5_2d", "teno5_3d"].map(|name| format!("{name}.toml")) {
        let expected = settings(&shared(&format!("cases/{name}")));
        assert_eq!(settings(&folder.join(&name)), expected, "{name}");
    }
}

#[test]
fn the_flame_benchmark_has_the_bits_of_the_shared_case() {
    let [own, expected] = [
        Case::file("perf/flame_3d.toml"),
        Case::file(shared("cases/flame_3d.toml")),
    ]
    .map(|case| {
        case.set("mesh.cells", "[24, 8, 8]")
            .set("time.steps", 30)
            .run()
    });
    assert_eq!(own.state_hash(), expected.state_hash());
    assert!(own.solution().is_positive() && own.history("mass_CO")[3] > 0.0);
}

#[test]
fn the_viscous_cases_run_on_coarser_meshes() {
    // The duct gains a little mass, because cold gas enters and hot gas leaves.
    let rows = [
        ("air_3d", "[24, 12, 12]", 0.05),
        ("teno5_3d", "[12, 12, 12]", 1e-13),
    ];
    check_all(rows, |(name, cells, tolerance)| {
        let case = Case::file(shared(&format!("cases/{name}.toml")));
        let run = case.set("mesh.cells", cells).run();
        assert_eq!(run.summary()["steps"], 100);
        assert!(run.solution().is_positive(), "{name}");
        let masses = run.history("mass");
        assert_near(name, masses[masses.len() - 1] / masses[0], 1.0, tolerance);
    });
}
