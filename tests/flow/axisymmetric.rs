//! Flows about an axis keep what they should, and match the Bessel modes of a cylinder.

use std::f64::consts::PI;

use crate::conservation::check_conserved;
use crate::support::case::Case;
use crate::support::{assert_near, check_all, differences, largest};

const SCHEMES: [&str; 4] = ["first-order", "muscl", "teno3", "teno5"];
const IRREGULAR: &str = "cells = [10, 8], shape = 'mixed', jitter = 0.15";
const FIRST_ZERO_OF_J0: f64 = 2.404_825_557_695_773;
const FIRST_ZERO_OF_J1: f64 = 3.831_705_970_207_512;

/// A cylinder of unit length and radius, with slip walls.
fn cylinder(mesh: &str) -> Case {
    let mesh = format!("{mesh}, upper = 1, axisymmetric = true");
    Case::blank().table("mesh", mesh).sides("slip", "")
}

/// J0(wavenumber y) as an expression, from its power series.
fn bessel(wavenumber: f64) -> String {
    (1..16).rev().fold("1".into(), |inner, term| {
        format!("(1 - ({wavenumber}*y/{})^2*{inner})", 2 * term)
    })
}

/// A gas in which sound has unit speed, with this excess of pressure.
fn sound(case: &Case, excess: &str) -> Case {
    let state = format!("rho = '1.4 + {excess}', p = '1 + {excess}'");
    case.clone().table("initial", state)
}

#[test]
fn flow_along_the_axis_stays_uniform() {
    check_all(SCHEMES, |scheme| {
        let run = cylinder(IRREGULAR)
            .periodic(0..1)
            .table("initial", "rho = 1.3, p = 0.9, velocity = 0.7")
            .set("gas.viscosity", 0.01)
            .reconstruction(scheme)
            .set("time.steps", 20)
            .run();
        let velocity = run.solution().field("velocity");
        let errors = velocity
            .chunks(3)
            .flat_map(|cell| differences(cell, &[0.7, 0.0, 0.0]));
        assert_near(scheme, largest(errors), 0.0, 1e-12);
        assert_near("the mass", run.history("mass")[0], 1.3 * PI, 1e-12);
    });
}

#[test]
fn a_closed_cylinder_keeps_its_mass_and_energy() {
    check_all(SCHEMES, |scheme| {
        let run = cylinder(IRREGULAR)
            .table(
                "initial",
                "rho = 1, p = 'if((x - 0.3)^2 + y^2 < 0.4^2, 10, 0.1)'",
            )
            .set("gas.viscosity", 0.01)
            .reconstruction(scheme)
            .set("time.end", 0.25)
            .run();
        check_conserved(&run, scheme);
    });
}

#[test]
fn a_mesh_below_the_axis_is_refused() {
    let case = sound(&cylinder("cells = [4, 4], lower = [0, -0.5]"), "0");
    let run = case.set("time.steps", 1).attempt();
    run.process.expect(2, &["axis", "help: "]);
}

/// Checks the order of a standing wave's error within this distance of the axis.
fn check_orders(radius: f64, highest_order: u8) {
    // Small enough that the wave is linear to well below the finest error.
    let wave = format!("1e-7*cos(pi*x)*{}", bessel(FIRST_ZERO_OF_J1));
    let (end, frequency) = (0.4, FIRST_ZERO_OF_J1.hypot(PI));
    let later = format!("{}*{wave}", (frequency * end).cos());
    let rows = [(3, "quad"), (4, "tri"), (5, "quad"), (5, "tri")];
    check_all(rows, |(order, shape)| {
        let [coarse, fine] = [10, 20].map(|size| {
            let case = cylinder(&format!("cells = [{size}, {size}], shape = '{shape}'"))
                .reconstruction(format!("teno{order}"));
            let exact = sound(&case, &later).set("time.steps", 0).run();
            let time = format!("end = {end}, dt = {}", end / 100.0);
            let found = sound(&case, &wave).table("time", time).run();
            let [found, expected] = [&found, &exact].map(|run| run.solution().field("p"));
            let errors = differences(&found, &expected).zip(exact.solution().centres());
            let inside = errors.filter(|(_, [_, y, _])| *y < radius);
            inside
                .map(|(error, [_, y, _])| error.abs() * y)
                .sum::<f64>()
                / f64::from(size * size)
        });
        assert!(
            (coarse / fine).log2() > f64::from(highest_order.min(order)) - 0.25,
            "TENO{order} on {shape} has the errors {coarse:e} and {fine:e}"
        );
    });
}

#[test]
fn a_standing_wave_has_the_design_order_near_the_axis() {
    // The wall's influence does not get this far in the time.
    check_orders(0.4, 6);
}

#[test]
fn a_standing_wave_has_third_order_up_to_the_wall() {
    // The wall is curved about the axis, so the wave's third derivative is not that of its image.
    check_orders(1.0, 3);
}

#[test]
fn flow_in_a_pipe_decays_at_the_rate_of_its_bessel_mode() {
    check_all(["muscl", "teno5"], |scheme| {
        let profile = bessel(FIRST_ZERO_OF_J0);
        let run = cylinder("cells = [1, 24]")
            .periodic(0..1)
            .set(
                "boundary",
                "[{ on = 'y_max', type = 'wall' }, { on = '*', type = 'symmetry' }]",
            )
            .table(
                "initial",
                format!("rho = 1, p = 1, velocity = '0.001*{profile}'"),
            )
            .set("gas.viscosity", 0.05)
            .reconstruction(scheme)
            .set("time.end", 2)
            .run();
        let energies = run.history("kinetic_energy");
        let rate = (energies[0] / energies.last().unwrap()).ln() / 4.0;
        let exact = 0.05 * FIRST_ZERO_OF_J0.powi(2);
        assert_near(scheme, rate, exact, 0.005 * exact);
    });
}

/// This rate depends on the hoop stress, which flow along a pipe does not have.
#[test]
fn radial_sound_is_damped_at_the_classical_rate() {
    let (viscosity, two_periods) = (0.005, 4.0 * PI / FIRST_ZERO_OF_J1);
    let wave = format!("1e-5*{}", bessel(FIRST_ZERO_OF_J1));
    let run = sound(&cylinder("cells = [1, 32]"), &wave)
        .set("gas.viscosity", viscosity)
        .set("time.end", two_periods)
        .set("output.probes", "[[0.5, 0.01]]")
        .run();
    let pressures = run.history("probe0_p");
    let rate = ((pressures[0] - 1.0) / (pressures.last().unwrap() - 1.0)).ln() / two_periods;
    let exact = FIRST_ZERO_OF_J1.powi(2) / 2.0 * viscosity / 1.4 * (4.0 / 3.0 + 0.4 / 0.71);
    assert_near("the rate", rate, exact, 0.01 * exact);
}
