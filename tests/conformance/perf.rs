//! The benchmark's cases are the shared ones.

use std::fs;
use std::path::Path;

use crate::shared;

/// The start of each line that a case lacks while the solver has no such feature.
const LEFT_OUT: [(&str, &str); 2] = [
    ("teno5_3d.toml", "viscosity ="),
    ("teno5_3d.toml", "prandtl ="),
];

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
    let entries: Vec<_> = fs::read_dir(folder).unwrap().map(Result::unwrap).collect();
    assert!(!entries.is_empty());
    for entry in entries {
        let name = entry.file_name().into_string().unwrap();
        let mut expected = settings(&shared(&format!("cases/{name}")));
        expected.retain(|line| {
            !LEFT_OUT
                .iter()
                .any(|&(file, key)| file == name && line.starts_with(key))
        });
        assert_eq!(settings(&entry.path()), expected, "{name}");
    }
}
