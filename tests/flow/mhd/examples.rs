//! The examples that need more than ideal MHD.

use super::run_checked;
use crate::support::assert_near;
use crate::support::case::Case;
use crate::support::run::Snapshot;

#[test]
fn heavy_plasma_falls_at_the_rate_that_the_field_allows() {
    let (gravity, wavenumber) = (0.1, std::f64::consts::TAU / 0.25);
    let exact = f64::sqrt(gravity * wavenumber * 0.5 * 0.7);
    let case = Case::example("magnetised_rayleigh_taylor").set("define.speed", 1e-4);
    let run = run_checked(case.set("time.end", 3));
    let (times, energies) = (run.history("time"), run.history("kinetic_energy"));
    // A seed with no displacement grows as a hyperbolic cosine.
    let (middle, last) = (2 * times.len() / 3, times.len() - 1);
    let size = |row: usize| (exact * times[row]).cosh().ln();
    let growth = 0.5 * (energies[last] / energies[middle]).ln();
    assert_near(
        "the growth",
        growth / (size(last) - size(middle)),
        1.0,
        0.05,
    );
}

/// The flux between the middle of the sheet and that of the island, and the difference of their currents.
fn flux_and_currents(solution: &Snapshot) -> [f64; 2] {
    let (centres, field, current) = (
        solution.centres(),
        solution.field("B"),
        solution.field("current"),
    );
    let (levels, mut sums) = (solution.field("level"), [0.0; 2]);
    for (cell, [x, y, _]) in centres.into_iter().enumerate() {
        let width = 0.4 / levels[cell].exp2();
        if x > 0.0 && y > 0.0 && y < width {
            sums[0] += width * field[3 * cell + 1];
            sums[1] += current[3 * cell + 2] * (f64::from(x > 12.8 - width) - f64::from(x < width));
        }
    }
    sums
}

#[test]
#[ignore = "long: `make long-tests` runs it"]
fn a_current_sheet_reconnects_by_ohms_law() {
    let case = Case::example("reconnection").set("output.layout", "cells");
    let run = run_checked(
        case.table("time", "end = 10, cfl = 0.5")
            .set("output.every", 1),
    );
    let series = Vec::from_iter(
        run.snapshots()
            .map(|(_, solution)| flux_and_currents(&solution)),
    );
    let expected: f64 = series
        .windows(2)
        .map(|pair| 0.005 * pair[0][1].midpoint(pair[1][1]))
        .sum();
    assert_near(
        "the flux",
        (series[10][0] - series[0][0]) / expected,
        1.0,
        0.1,
    );
}
