//! The start of the Taylor-Green vortex, for which there are series in time.

use crate::support::assert_near;
use crate::support::case::Case;

/// The last value of a column of the history, over its first.
fn growth(viscosity: f64, end: f64, column: &str) -> f64 {
    let case = Case::example("taylor_green")
        .set("mesh.cells", "[14, 14, 14]")
        .set("gas.viscosity", viscosity)
        .set("time.end", end);
    let history = case.run().history(column);
    history.last().unwrap() / history[0]
}

#[test]
fn viscosity_takes_energy_at_the_rate_of_the_first_mode() {
    let (viscosity, end) = (0.05, 0.3);
    let rate = -growth(viscosity, end, "kinetic_energy").ln() / end;
    // Twice the viscosity times the squared wavenumber, which is 3.
    assert_near("the rate of decay", rate, 6.0 * viscosity, 0.01);
}

#[test]
fn stretching_raises_the_enstrophy() {
    let (viscosity, end) = (1.0 / 1600.0, 0.5);
    let gain = growth(viscosity, end, "enstrophy") - 1.0;
    let series = 5.0 * end * end / 48.0 - 6.0 * viscosity * end;
    assert_near("the gain in enstrophy", gain, series, 0.2 * series);
}

/// A difference across a face sees 8/π² of the square of a wave's slope, at four cells a wavelength.
#[test]
fn at_second_order_the_enstrophy_is_that_of_the_differences() {
    let run = Case::blank()
        .table("mesh", "cells = [4, 4], upper = '2*pi'")
        .periodic(0..2)
        .table("gas", "viscosity = 0.01")
        .table("initial", "rho = 1, p = 100, velocity = ['sin(y)', 0]")
        .reconstruction("muscl")
        .set("time.steps", 0)
        .run();
    let ratio = run.history("enstrophy")[0] / run.history("kinetic_energy")[0];
    assert_near(
        "the ratio",
        ratio,
        8.0 / std::f64::consts::PI.powi(2),
        1e-12,
    );
}
