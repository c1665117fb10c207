//! The shared wedge runs unchanged, has the right shock, and opens in VTK.

use std::env;
use std::process::Command;

use serde_json::json;

use crate::shared;
use crate::support::case::Case;
use crate::support::oblique_shock::ObliqueShock;
use crate::support::process::Process;

#[test]
fn the_wedge_has_the_exact_shock_and_vtk_reads_it() {
    let run = Case::file(shared("cases/wedge.toml")).threads(2).run();
    ObliqueShock {
        ramp_degrees: 10.0,
        shock_degrees: 39.314,
        pressure: 1.7066,
    }
    .check(&run.solution());

    let mut python = Command::new(env::var_os("EIDER_PYTHON").unwrap_or("python3".into()));
    python
        .args(["-c", include_str!("read_with_vtk.py")])
        .arg(run.folder.path());
    let seen = Process::run(&mut python).json();
    assert_eq!(seen["cells"], 3626);
    for field in ["rho", "velocity", "p", "T", "volume"] {
        assert!(
            seen[field] == json!(run.solution().field(field)),
            "VTK reads another {field}"
        );
    }
}
