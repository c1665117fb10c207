//! Momentum and heat diffuse at the rates of linear theory.

use std::f64::consts::TAU;

use crate::support::case::Case;
use crate::support::run::Snapshot;
use crate::support::{assert_near, check_all, differences, largest};

const SCHEMES: [&str; 2] = ["muscl", "teno5"];
/// The gas is far from the reference temperature, so that the form of the law matters.
const SUTHERLAND: &str = "{ reference = 0.004, T = 1, sutherland = 0.4 }";
const TEMPERATURE: f64 = 3.0;
const DENSITY: f64 = 0.5;

fn diffusivity() -> f64 {
    0.004 * TEMPERATURE.powf(1.5) * 1.4 / (TEMPERATURE + 0.4) / DENSITY
}

fn warm_gas(mesh: &str, scheme: &str) -> Case {
    let case = Case::blank().table("mesh", mesh).reconstruction(scheme);
    let case = case
        .set("gas.viscosity", SUTHERLAND)
        .set("initial.T", TEMPERATURE);
    let case = case.set("initial.p", DENSITY * TEMPERATURE);
    match scheme {
        "muscl" => case.set("scheme.limiter", "none"),
        _ => case,
    }
}

#[test]
fn an_oblique_shear_wave_decays_at_its_rate() {
    let mesh = "cells = [24, 24], upper = 1, shape = 'mixed', jitter = 0.15";
    check_all(SCHEMES, |scheme| {
        let wave = "0.001*sin(2*pi*(x + y))";
        let run = warm_gas(mesh, scheme)
            .periodic(0..2)
            .set("initial.velocity", format!("['{wave}', '-{wave}']"))
            .set("time.end", 0.2)
            .run();
        let energies = run.history("kinetic_energy");
        let rate = (energies[0] / energies.last().unwrap()).ln() / 2.0 / 0.2;
        let exact = diffusivity() * 2.0 * TAU * TAU;
        assert_near(scheme, rate, exact, 0.02 * exact);
    });
}

/// Unlike the temperature's, it is free of the sound that the start sends out.
fn entropy_amplitude(snapshot: &Snapshot) -> f64 {
    let states = snapshot.field("p").into_iter().zip(snapshot.field("rho"));
    let entropies = states.map(|(pressure, density)| pressure.ln() - 1.4 * density.ln());
    let terms = entropies.zip(snapshot.centres());
    terms
        .map(|(entropy, [x, ..])| entropy * (TAU * x).sin())
        .sum()
}

#[test]
fn a_thermal_wave_decays_at_its_rate() {
    check_all(SCHEMES, |scheme| {
        let run = warm_gas("cells = [48], upper = 1", scheme)
            .periodic(0..1)
            .set("gas.prandtl", 2)
            .set("initial.T", format!("{TEMPERATURE} + 0.001*sin(2*pi*x)"))
            .set("time.end", 2)
            .set("output.every", 2)
            .run();
        let start = entropy_amplitude(&run.series()[0].1);
        let rate = (start / entropy_amplitude(&run.solution())).ln() / 2.0;
        let exact = diffusivity() / 2.0 * TAU * TAU;
        assert_near(scheme, rate, exact, 0.005 * exact);
    });
}

#[test]
fn an_oscillating_wall_drives_the_layer_of_stokes() {
    let (speed, frequency, end) = (0.01, 2.0, 2.0);
    let depth = (2.0 * diffusivity() / frequency).sqrt();
    let layer = format!("['{speed}*exp(-y/{depth})*cos({frequency}*t - y/{depth})', 0]");
    let exact = |y: f64| speed * (-y / depth).exp() * (frequency * end - y / depth).cos();
    check_all(SCHEMES, |scheme| {
        let run = warm_gas("cells = [1, 64], upper = 1", scheme)
            .periodic(0..1)
            .set("initial.velocity", &layer)
            .table(
                "boundary.0",
                format!("on = '*', type = 'wall', velocity = {layer}"),
            )
            .set("time.end", end)
            .run();
        let centres = run.solution().centres().into_iter();
        let expected: Vec<_> = centres.flat_map(|[_, y, _]| [exact(y), 0.0, 0.0]).collect();
        let error = largest(differences(&run.solution().field("velocity"), &expected));
        assert_near(scheme, error, 0.0, 0.005 * speed);
    });
}
