//! Diffusion, an isothermal gas, scalars, sources, floors and sides with several conditions.

use std::f64::consts::{PI, TAU};

use super::{DIRECTIONS, FLUXES, boxed, drift, duct, run_checked};
use crate::support::case::Case;
use crate::support::restart::assert_reproducible;
use crate::support::run::Run;
use crate::support::{assert_near, check_all, differences, largest};

const RECONSTRUCTIONS: [&str; 3] = ["plm", "ppm", "wenoz"];

/// That of an amplitude, from the history of its energy.
fn decay_rate(run: &Run, column: &str) -> f64 {
    let energies = run.history(column);
    (energies[0] / energies[energies.len() - 1]).ln() / (2.0 * run.figure("time"))
}

/// Each wave runs along the diagonal, and has a component in the plane and one out of it.
#[test]
fn shear_and_currents_decay_at_their_exact_rates() {
    let rows = [
        (&[64][..], "x", "[0, 's', 's']"),
        (&[48, 48], "x + y", "['s', '-s', 's']"),
        (&[32, 32, 32], "x + y + z", "['s', 's', '-2*s']"),
    ];
    check_all(rows, |(cells, phase, vector)| {
        let kinds = [
            (
                "viscosity",
                "kinetic_energy",
                format!("velocity = {vector}"),
            ),
            ("resistivity", "magnetic_energy", format!("A = {vector}")),
        ];
        for (key, column, wave) in kinds {
            let case = boxed(cells, &format!("rho = 3, p = 0.01, {wave}"))
                .periodic(0..cells.len())
                .set("define.s", format!("'1e-5*sin(2*pi*({phase}))'"))
                .set(&format!("mhd.{key}"), 0.05)
                .set("time.end", 0.05);
            let run = run_checked(case);
            let exact = 0.05 * TAU * TAU * cells.len() as f64;
            assert_near(key, decay_rate(&run, column) / exact, 1.0, 0.01);
            assert!(drift(&run, "energy") < 1e-14);
        }
    });
}

#[test]
fn viscosity_damps_sound_at_two_thirds_of_its_rate() {
    let initial = "rho = '1 + s*sqrt(2)', velocity = ['s', 's']";
    let run = boxed(&[64, 64], initial)
        .periodic(0..2)
        .table("mhd", "sound_speed = 1, viscosity = 0.01")
        .set("define.s", "'1e-5*sin(2*pi*(x + y))'")
        .reconstruction("wenoz")
        .set("time.end", 0.5_f64.sqrt())
        .run();
    let exact = 2.0 / 3.0 * 0.01 * 2.0 * TAU * TAU;
    assert_near(
        "the rate",
        decay_rate(&run, "kinetic_energy") / exact,
        1.0,
        0.01,
    );
}

/// Heat appears where the shear or the current is, and not where their energy was.
#[test]
fn diffusion_heats_the_gas_in_the_right_place() {
    let rows = [
        ("viscosity", "velocity = [0, 's']"),
        ("resistivity", "B = [0, 's']"),
    ];
    check_all(rows, |(key, wave)| {
        let time = 1e-4;
        let solution = boxed(&[128], &format!("rho = 1, p = 1, {wave}"))
            .periodic(0..1)
            .set("define.s", "'sin(2*pi*x)'")
            .set(&format!("mhd.{key}"), 0.1)
            .set("time.end", time)
            .run()
            .solution();
        let (density, pressure) = (solution.field("rho"), solution.field("p"));
        let peak = 2.0 / 3.0 * 0.1 * TAU * TAU * time;
        for (cell, [x, ..]) in solution.centres().into_iter().enumerate() {
            let gain = pressure[cell] / density[cell].powf(5.0 / 3.0) - 1.0;
            assert_near(key, gain / peak, (TAU * x).cos().powi(2), 0.02);
        }
    });
}

#[test]
fn strong_diffusion_is_stable_and_keeps_within_walls() {
    check_all(RECONSTRUCTIONS, |name| {
        let initial = "rho = 'if(x + y < 0.9, 1000, 1)', p = 9, velocity = ['sin(40*x*y)', 'x > 0.5', 'y'], A = [0, 0, 'x*sin(9*y)/9']";
        let case = boxed(&[16, 12], initial)
            .sides("slip", "")
            .table("mhd", "viscosity = 3, resistivity = 4")
            .reconstruction(name)
            .table("time", "steps = 300, cfl = 0.5");
        let run = run_checked(case);
        assert!(drift(&run, "mass").max(drift(&run, "energy")) < 1e-14);
        assert_eq!(run.summary()["repeated_steps"], 0);
        assert!(run.history("kinetic_energy").is_sorted_by(|a, b| b < a));
    });
}

/// The streams meet at the speed that squeezes the gas, and the field across them, fourfold.
#[test]
fn an_isothermal_shock_has_its_jump() {
    let rows = FLUXES.into_iter().zip(RECONSTRUCTIONS);
    check_all(
        rows.flat_map(|row| [(row, 0.0), (row, 1.0)]),
        |((flux, name), field): (_, f64)| {
            let speed = (0.75 * (3.0 * 4.0 + 7.5 * field * field)).sqrt();
            let initial =
                format!("rho = 1, velocity = ['if(x < 0.5, {speed}, -{speed})'], B = [0, {field}]");
            let case = boxed(&[200], &initial)
                .table("mhd", "sound_speed = 2")
                .set("scheme.flux", flux);
            let solution = case
                .reconstruction(name)
                .set("time.end", 0.9 / speed)
                .run()
                .solution();
            let density = solution.field("rho");
            assert_near("rho", density[55..85].iter().sum::<f64>() / 30.0, 4.0, 0.01);
            assert_near("the gas ahead", density[35], 1.0, 1e-6);
            assert!(
                solution
                    .field("T")
                    .iter()
                    .all(|rt| (rt - 4.0).abs() < 1e-14)
            );
        },
    );
}

#[test]
fn scalars_go_with_the_mass() {
    check_all(
        DIRECTIONS.into_iter().zip(RECONSTRUCTIONS.iter().cycle()),
        |((dimension, axis), name)| {
            let (case, along) = duct(dimension, axis, [64, 2]);
            let (wave, velocity) = (
                format!("sin(2*pi*{})", super::AXES[axis]),
                along(["-2", "0.3", "0"]),
            );
            let initial = format!(
                "rho = '2 + {wave}', p = 1, velocity = {velocity}, dye = '{wave}^2', ink = 0.7"
            );
            let case = case
                .periodic(0..dimension)
                .table("initial", initial)
                .set("mhd.scalars", "[dye, ink]");
            let run = case.reconstruction(name).set("time.end", 0.125).run();
            let solution = run.solution();
            let exact = Vec::from_iter(
                solution
                    .centres()
                    .iter()
                    .map(|centre| (TAU * centre[axis]).cos().powi(2)),
            );
            assert_near("the dye", solution.l1_error("dye", &exact), 0.0, 0.01);
            assert!(
                solution
                    .field("ink")
                    .iter()
                    .all(|ink| (ink - 0.7).abs() < 1e-14)
            );
            assert!(drift(&run, "mass_dye") < 1e-14);
        },
    );
}

#[test]
fn layers_under_gravity_stay_at_rest() {
    let rows = DIRECTIONS.into_iter().zip(RECONSTRUCTIONS.iter().cycle());
    check_all(rows, |((dimension, axis), name)| {
        let ((case, along), height) = (duct(dimension, axis, [16, 2]), super::AXES[axis]);
        let (density, field) = (
            format!("if({height} < 0.5, 5, 1)"),
            along(["0", "0.3", "0"]),
        );
        let initial =
            format!("rho = '{density}', p = '2 - 2*({height} - 0.5)*{density}', B = {field}");
        let case = case
            .table("initial", initial)
            .set("source.gravity", along(["-2", "0", "0"]));
        let solution = case
            .sides("slip", "")
            .reconstruction(name)
            .set("time.end", 5)
            .run()
            .solution();
        assert_near("the speed", largest(solution.field("velocity")), 0.0, 1e-13);
    });
}

/// The state at the cells' centres is a balance of second order.
#[test]
fn a_smooth_atmosphere_barely_stirs() {
    let gases = [
        ("", "rho = 'exp(-3*x)', p = 'exp(-3*x)'"),
        ("sound_speed = 1", "rho = 'exp(-3*x)'"),
    ];
    check_all(gases, |(gas, initial)| {
        let speed = |cells| {
            let case = boxed(&[cells], initial)
                .table("mhd", gas)
                .set("source.gravity", "[-3]");
            let run = case.sides("slip", "").set("time.end", 10).run();
            largest(run.history("kinetic_energy")).sqrt()
        };
        let (coarse, fine) = (speed(32), speed(64));
        assert!(fine < 2e-4 && fine < 0.3 * coarse, "{coarse} and {fine}");
    });
}

#[test]
fn forces_and_heat_act_as_they_are_given() {
    check_all(RECONSTRUCTIONS, |name| {
        let source = "gravity = [0, 0, -3], force = ['2*t', 1], heat = '3*t'";
        let case = boxed(&[4, 4], "rho = 2, p = 1, B = 1")
            .periodic(0..2)
            .table("source", source);
        let solution = case
            .reconstruction(name)
            .set("time.dt", 0.002)
            .run()
            .solution();
        let velocity = solution.field("velocity");
        assert_near(
            "the velocity",
            largest(differences(&velocity[..3], &[0.5, 0.5, -3.0])),
            0.0,
            1e-12,
        );
        assert_near("p", solution.field("p")[0], 2.0, 1e-5);
    });
}

#[test]
fn a_held_mass_flux_takes_the_force_that_cancels_a_drag() {
    let case = boxed(&[8, 16], "rho = '2 + sin(2*pi*y)', p = 1, B = [0.2]")
        .periodic(0..2)
        .table(
            "source",
            "mass_flux = [0.6], force = ['-0.3 + 0.1*cos(2*pi*y)']",
        )
        .set("output.history_every", 1);
    let run = case.run();
    assert_near("the flux", run.solution().momentum(0), 0.6, 1e-14);
    assert_near(
        "the force",
        run.history("driving_force").pop().unwrap(),
        0.3,
        1e-12,
    );
    assert_reproducible(&case, &["velocity"], &[]);
}

#[test]
fn a_cases_floors_hold_and_are_counted() {
    check_all(RECONSTRUCTIONS, |name| {
        let case = boxed(
            &[100],
            "rho = 1, p = 0.4, velocity = ['if(x < 0.5, -3, 3)'], B = [0, 0.1]",
        );
        let case = case
            .set("mhd.floors", "{ rho = 0.05, p = 0.02 }")
            .set("time.end", 0.1);
        let run = case.reconstruction(name).attempt().expect(0, &["floor"]);
        let least = |name| run.solution().field(name).into_iter().fold(PI, f64::min);
        assert_eq!(least("rho"), 0.05);
        assert!(least("p") >= 0.02 && run.figure("floor_uses") > 0.0);
    });
}

/// A jet comes through a hole in a wall, faster than any wave, so the box gains just what it brings.
#[test]
fn a_side_may_have_several_conditions() {
    let nozzle = "on = 'x_min', where = 'abs(y - 0.5) < 0.125', type = 'state', rho = 2, p = 1, velocity = [5], dye = 1";
    let case = boxed(
        &[32, 32],
        "rho = 1, p = 1, velocity = ['5*(x < 0.1 && abs(y - 0.5) < 0.125)'], B = [0, 0, 0.1]",
    )
    .set("mhd.scalars", "[dye]")
    .set(
        "boundary",
        format!("[{{ {nozzle} }}, {{ on = '*', type = 'slip' }}]"),
    )
    .set("time.end", 0.1);
    let refined = case
        .clone()
        .table("refine", "levels = 1, block = 8")
        .set("output.layout", "cells");
    check_all([case.clone(), refined], |case| {
        let run = run_checked(case.clone());
        let gain = |name| run.history(name).pop().unwrap() - run.history(name)[0];
        assert_near("the mass", gain("mass"), 2.0 * 5.0 * 0.25 * 0.1, 1e-13);
        assert_near("the dye", gain("mass_dye"), gain("mass"), 1e-13);
        assert_reproducible(&case, &["dye"], &[]);
    });
    let rows = [
        (
            "boundary.1.on",
            "[x_max, y_min, y_max]",
            "\"x_min\" has no condition at (0, 0.015625)",
        ),
        ("boundary.0.where", "y > 2", "matches no face"),
    ];
    check_all(rows, |(key, value, phrase)| {
        drop(case.clone().set(key, value).attempt().expect(2, &[phrase]))
    });
}

#[test]
fn faults_in_the_physics_are_named() {
    let rows: [(_, _, &[_]); 6] = [
        (
            "mhd.sound_speed",
            "1",
            &["follows from mhd.sound_speed", "rho alone"],
        ),
        ("mhd.resistivity", "-1", &["mhd.resistivity"]),
        ("mhd.floors.rho", "0", &["mhd.floors.rho"]),
        ("mhd.scalars", "[Bx]", &["cannot be called"]),
        ("scheme.reconstruction", "weno", &["wenoz"]),
        ("sponge", "[{ rate = 1, rho = 1, p = 1 }]", &["[[sponge]]"]),
    ];
    check_all(rows, |(key, value, phrases)| {
        Case::example("brio_wu")
            .set(key, value)
            .attempt()
            .expect(2, phrases);
    });
}

#[test]
fn a_source_that_is_not_a_number_is_named() {
    let case = Case::example("brio_wu").set("source.heat", "'sqrt(1e-3 - t)'");
    case.attempt()
        .expect(1, &["the force or the heat is not finite in cell"]);
}

#[test]
fn scalars_keep_their_bounds_where_the_density_jumps() {
    let initial = "rho = 'if((x - 0.5)^2 + (y - 0.5)^2 < 0.04, 1000, 1)', p = 1, velocity = [2, 1], \
        dye = 'abs(x - 0.5) < 0.2 && abs(y - 0.5) < 0.15'";
    check_all(RECONSTRUCTIONS, |name| {
        let case = boxed(&[64, 64], initial)
            .periodic(0..2)
            .set("mhd.scalars", "[dye]");
        let dye = case
            .reconstruction(name)
            .set("time.end", 0.25)
            .run()
            .solution()
            .field("dye");
        assert_near(
            "its reach",
            largest(dye.iter().map(|dye| dye - 0.5)),
            0.5,
            1e-3,
        );
    });
}

#[test]
fn a_blast_between_walls_stays_symmetric() {
    let initial = "rho = 1, p = 'if((x - 0.5)^2 + (y - 0.2)^2 < 0.03, 20, 0.1)', B = [3]";
    let rows = RECONSTRUCTIONS
        .into_iter()
        .zip(["slip", "slip", "transmissive"]);
    check_all(rows, |(name, kind)| {
        let case = boxed(&[32, 32], initial)
            .sides(kind, "")
            .set("mhd.resistivity", 0.003);
        let density = case
            .reconstruction(name)
            .set("time.steps", 100)
            .run()
            .solution()
            .field("rho");
        let mirrored = Vec::from_iter(density.chunks(32).flat_map(|row| row.iter().rev().copied()));
        assert_near(
            "the asymmetry",
            largest(differences(&density, &mirrored)),
            0.0,
            1e-8,
        );
    });
}
