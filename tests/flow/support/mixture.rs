//! Cases and checks for mixtures of the species in `cases/hydrogen.yaml`.

use serde_json::Value;

use super::case::Case;
use super::process::{Process, eider};
use super::run::{Run, Snapshot};

pub const SPECIES: [&str; 10] = ["H2", "H", "O", "O2", "OH", "H2O", "HO2", "H2O2", "AR", "N2"];

/// A mixture that does not react, and nothing else.
pub fn hydrogen(transport: &str) -> Case {
    let gas = format!("mechanism = 'cases/hydrogen.yaml', transport = '{transport}'");
    Case::blank()
        .table("gas", gas)
        .set("chemistry.enabled", false)
}

/// What `eider mixture` gives.
pub fn properties(temperature: &str, pressure: &str, moles: &str) -> Value {
    let arguments = [
        "mixture",
        "cases/hydrogen.yaml",
        "--json",
        "--T",
        temperature,
        "--p",
        pressure,
        "--X",
        moles,
    ];
    Process::run(&mut eider(&arguments)).json()
}

#[track_caller]
pub fn check_fractions(solution: &Snapshot) {
    let columns = SPECIES.map(|name| solution.field(&format!("Y_{name}")));
    for cell in 0..columns[0].len() {
        let fractions = columns.each_ref().map(|column| column[cell]);
        assert!(
            fractions
                .iter()
                .all(|fraction| (0.0..=1.0).contains(fraction)),
            "{fractions:?}"
        );
        assert!(
            (fractions.iter().sum::<f64>() - 1.0).abs() < 1e-15,
            "{fractions:?}"
        );
    }
}

/// The speed at which a flame burns into the gas on its left, over the last part of a run, from
/// the mass that the mesh gains as the flame drifts.
pub fn flame_speed(run: &Run, from_share: f64) -> f64 {
    let (times, masses, solution) = (run.history("time"), run.history("mass_H2"), run.solution());
    let (first, last) = ((from_share * times.len() as f64) as usize, times.len() - 1);
    let (density, fraction) = (solution.field("rho"), solution.field("Y_H2"));
    let jump = density[0] * fraction[0] - density[density.len() - 1] * fraction[density.len() - 1];
    solution.field("velocity")[0]
        - (masses[last] - masses[first]) / (times[last] - times[first]) / jump
}
