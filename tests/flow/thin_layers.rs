//! Sound decays in prisms and tetrahedra of aspect ratio 100, where a poor fit would feed it.

use crate::support::case::Case;
use crate::support::check_all;
use crate::support::run::Snapshot;

/// Of a gas whose bulk modulus is 1.4.
pub fn acoustic_energy(snapshot: &Snapshot) -> f64 {
    let [volumes, pressures, densities, velocities] =
        ["volume", "p", "rho", "velocity"].map(|name| snapshot.field(name));
    let integral = |value: &dyn Fn(usize) -> f64| -> f64 {
        (0..volumes.len())
            .map(|cell| volumes[cell] * value(cell))
            .sum()
    };
    let mean = integral(&|cell| pressures[cell]) / integral(&|_| 1.0);
    integral(&|cell| {
        let speed_squared: f64 = velocities[3 * cell..][..3]
            .iter()
            .map(|part| part * part)
            .sum();
        ((pressures[cell] - mean).powi(2) / 1.4 + densities[cell] * speed_squared) / 2.0
    })
}

/// Rows hold the scheme, the layers' growth, the jitter and the wall's curvature.
fn check_decay(shape: &str, end: f64, rows: &[(&str, f64, f64, f64)]) {
    check_all(rows, |row @ &(scheme, growth, jitter, curvature)| {
        let run = Case::example("thin_layer")
            .reconstruction(scheme)
            .set("mesh.shape", shape)
            .set("mesh.jitter", jitter)
            .set("define.growth", growth)
            .set("define.curvature", curvature)
            .set("time.end", end)
            .set("output.every", end / 2.0)
            .run();
        let series = run.series();
        let energies: Vec<_> = series
            .iter()
            .map(|(_, state)| acoustic_energy(state))
            .collect();
        assert!(
            energies.len() == 3 && energies.is_sorted_by(|earlier, later| earlier > later),
            "{row:?} has the energies {energies:?}"
        );
    });
}

#[test]
fn a_pulse_decays_in_prisms() {
    let rows = [
        ("muscl", 1.3, 0.15, 0.0),
        ("teno3", 1.2, 0.0, 0.5),
        ("teno4", 1.3, 0.15, 0.0),
        ("teno5", 1.3, 0.0, 0.0),
        ("teno6", 1.3, 0.15, 0.0),
    ];
    check_decay("prism", 0.2, &rows);
}

#[test]
fn a_pulse_decays_in_tetrahedra() {
    let rows = [
        ("muscl", 1.2, 0.0, 0.5),
        ("teno3", 1.2, 0.0, 0.5),
        ("teno4", 1.3, 0.15, 0.0),
        ("teno5", 1.0, 0.0, 0.0),
    ];
    check_decay("tet", 0.1, &rows);
}
