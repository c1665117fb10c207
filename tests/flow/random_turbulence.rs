//! Random turbulence in the initial state and at inlets.

use std::f64::consts::TAU;
use std::fs;

use crate::support::case::Case;
use crate::support::restart::assert_reproducible;
use crate::support::{assert_near, check_all, largest, sawtooth};

fn periodic(cells: &[usize]) -> Case {
    Case::blank()
        .table("mesh", format!("cells = {cells:?}, upper = '2*pi'"))
        .periodic(0..cells.len())
        .table("initial", "rho = 2, p = 50")
        .reconstruction("first-order")
        .table("time", "steps = 0")
}

fn rms(values: &[f64]) -> f64 {
    (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt()
}

#[test]
fn eddies_have_their_size_and_their_length_and_no_divergence() {
    check_all([&[64, 64][..], &[32, 32, 32]], |cells| {
        let (count, dimension, length) = (
            cells[0],
            cells.len(),
            if cells.len() == 2 { 0.4 } else { 0.7 },
        );
        let case = periodic(cells).table(
            "initial.turbulence",
            format!("rms = 0.3, length = {length}"),
        );
        let end = case.run().solution();
        let velocity = end.field("velocity");
        assert_near(
            "the size",
            rms(&velocity) * (3.0 / dimension as f64).sqrt(),
            0.3,
            1e-3,
        );
        assert!(largest(end.field("p").iter().map(|p| p - 50.0)) < 1e-12);

        // The differences wrap round, so a field that was not periodic would show.
        let slope = |cell: usize, axis: usize| {
            let stride = count.pow(axis as u32);
            let at = |shift: usize| {
                let place = cell / stride % count;
                velocity[3 * (cell + (place + shift) % count * stride - place * stride) + axis]
            };
            (8.0 * (at(1) - at(count - 1)) - at(2) + at(count - 2)) * count as f64 / (12.0 * TAU)
        };
        let cells = 0..velocity.len() / 3;
        let slopes: Vec<_> = cells
            .flat_map(|cell| (0..dimension).map(move |axis| slope(cell, axis)))
            .collect();
        let divergences: Vec<f64> = slopes
            .chunks(dimension)
            .map(|slopes| slopes.iter().sum())
            .collect();
        assert!(
            rms(&divergences) < 0.03 * rms(&slopes),
            "{}",
            rms(&divergences) / rms(&slopes)
        );
        // That of the correlation exp(-pi r² / (4 L²)).
        let exact = 0.3 * (TAU / 4.0).sqrt() / length;
        assert_near("the slope", rms(&slopes), exact, 0.08 * exact);
    });
}

#[test]
fn a_spectrum_gives_its_energy_as_far_as_the_mesh_resolves_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("spectrum.csv");
    let case = periodic(&[16, 16, 16]).table(
        "initial.turbulence",
        format!("spectrum = '{}'", path.display()),
    );
    // A spreadsheet's file, of E = 4 / k².
    fs::write(&path, "\u{feff}k;E\r\n100;0,0004\r\n2;1\r\n0;0\r\n").unwrap();
    let energy = 1.5 * rms(&case.run().solution().field("velocity")).powi(2);
    assert_near("the energy", energy, 4.0 / 2.0 - 4.0 / 8.0, 0.02);
    for (text, words) in [
        ("k,E\n1,1\n2,-1\n", "negative"),
        ("k,E\n50,1\n60,1\n", "larger than the cells"),
    ] {
        fs::write(&path, text).unwrap();
        case.attempt().expect(2, &[words]);
    }
}

#[test]
fn a_seed_chooses_the_eddies() {
    let case = periodic(&[8, 8]).table("initial.turbulence", "rms = 1, length = 2");
    let hash = |key, seed| case.clone().set(key, seed).run().state_hash();
    assert_eq!(case.run().state_hash(), hash("initial.turbulence.seed", 0));
    assert_ne!(hash("initial.seed", 0), hash("initial.seed", 1));
    assert_eq!(hash("initial.turbulence.seed", 1), hash("initial.seed", 1));
}

fn inflow() -> Case {
    let inlet = "on = 'x_min', type = 'inlet', rho = 1, p = 5, velocity = [1], turbulence = { rms = '0.05*(1 + (y > 1))', length = 0.25 }";
    Case::blank()
        .table("mesh", "cells = [8, 32], upper = [0.5, 2], periodic = ['y']")
        .table("initial", "rho = 1, p = 5, velocity = [1]")
        .set("boundary", format!("[{{ {inlet} }}, {{ on = 'x_max', type = 'outlet', p = 5, nonreflecting = {{ length = 1 }} }}]"))
        .reconstruction("muscl")
}

#[test]
fn an_inlet_brings_eddies_of_the_size_of_its_field() {
    let run = inflow()
        .table("time", "end = 15")
        .table("output.average", "from = 1")
        .run();
    let end = run.solution();
    let [along, across] = [0, 1].map(|axis| end.component("reynolds_stress", [axis, 6]));
    for (rows, exact) in [(3..13, 0.05), (19..29, 0.1)] {
        let squares: f64 = rows.map(|row| along[8 * row] + across[8 * row]).sum();
        assert_near("the size", (squares / 20.0).sqrt(), exact, 0.15 * exact);
    }
}

#[test]
fn eddies_leave_no_sawtooth_along_a_nonreflecting_outlet() {
    let stream = "p = 3, T = 3, velocity = ['8/7*(1 - abs(y))^(1/7)']";
    let eddies = "turbulence = { rms = '0.14*(1 - y^8)', length = 0.4 }";
    let run = Case::blank()
        .table("mesh", "cells = [8, 32], lower = [0, -1], upper = [1.5, 1]")
        .set("gas.viscosity", 2e-5)
        .table("initial", stream)
        .table(
            "boundary.0",
            format!("on = 'x_min', type = 'inlet', {stream}, {eddies}"),
        )
        .table(
            "boundary.1",
            "on = 'x_max', type = 'outlet', p = 3, nonreflecting = { length = 5 }",
        )
        .table(
            "boundary.2",
            "on = '*', type = 'wall', model = 'equilibrium'",
        )
        .set("time.end", 16)
        .table("output.average", "from = 8")
        .run();
    let speeds = run.solution().component("mean_velocity", [0, 3]);
    // Those of the last column, away from the walls.
    let last = Vec::from_iter((3..29).map(|row| speeds[8 * row + 7]));
    assert_near("the sawtooth", sawtooth(&last), 0.0, 1.5e-4);
}

#[test]
fn eddies_are_the_same_on_ranks_and_after_a_restart() {
    let case = inflow()
        .set("mesh.jitter", 0.2)
        .table("initial.turbulence", "rms = 'y/20', length = '0.2 + x'");
    assert_reproducible(&case, &[], &[]);
}

#[test]
fn the_example_starts_with_its_energy_and_loses_it() {
    let case = Case::example("decaying_turbulence").set("mesh.cells", "[12, 12, 12]");
    let energies = case
        .set("initial.turbulence.length", 0.14)
        .set("time.steps", 5)
        .run()
        .history("kinetic_energy");
    assert_near(
        "the energy",
        energies[0],
        1.5 * 1.2 * 0.04 * (0.09 * TAU).powi(3),
        1e-4,
    );
    assert!(energies[1] < energies[0]);
}

#[test]
fn eddies_that_cannot_be_as_asked_say_so() {
    let flat = periodic(&[4, 90]).table("initial.turbulence", "rms = 1, length = 0.3");
    flat.attempt().expect(0, &["weaker than asked"]);
    let ramped = inflow()
        .set("boundary.0.velocity", "['min(t, 1)']")
        .table("time", "steps = 3");
    ramped.attempt().expect(2, &["no known stream", "time.end"]);
    ramped.set("time.end", 2).run();
}
