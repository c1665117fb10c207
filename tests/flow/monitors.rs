//! Forces, probes and enstrophy report known values, and leave the flow alone.

use std::f64::consts::{PI, TAU};

use crate::support::case::Case;
use crate::support::{assert_near, check_all};

fn box_at_rest(mesh: &str) -> Case {
    Case::blank()
        .table("mesh", mesh)
        .table("initial", "rho = 1, p = 3")
        .sides("slip", "")
        .set("time.steps", 2)
}

#[test]
fn a_uniform_pressure_pushes_each_wall_outwards() {
    let (plane, ring) = (
        "cells = [4, 3], upper = [5, 2], shape = 'tri'",
        "axisymmetric = true",
    );
    let solid = "cells = [2, 2, 2], upper = [5, 2, 7], shape = 'mixed'";
    let rows = [
        ("cells = [8], upper = 5", "x_min", [-1.0, 0.0, 0.0]),
        (plane, "y_min", [0.0, -5.0, 0.0]),
        (solid, "z_max", [0.0, 0.0, 10.0]),
        (&format!("{plane}, {ring}"), "x_max", [4.0 * PI, 0.0, 0.0]),
        (&format!("{plane}, {ring}"), "y_max", [0.0; 3]),
    ];
    check_all(rows, |(mesh, side, area)| {
        let run = box_at_rest(mesh).set("output.forces", side).run();
        for (axis, area) in ["x", "y", "z"].into_iter().zip(area) {
            let column = format!("{side}_f{axis}");
            for force in run.history(&column) {
                assert_near(&format!("{column} on {mesh}"), force, 3.0 * area, 1e-11);
            }
        }
    });
}

#[test]
fn probes_read_the_cells_that_hold_them() {
    let run = box_at_rest("cells = [4, 5, 2], upper = 1")
        .table(
            "initial",
            "rho = 2, p = '1 + x + 2*y + 4*z', velocity = [0.1, 0.2, 0.3]",
        )
        .set("output.probes", "[[0.3, 0.45, 0.1], [0.99, 0.01, 0.6]]")
        .run();
    for (probe, [x, y, z]) in [[0.375, 0.5, 0.25], [0.875, 0.1, 0.75]]
        .into_iter()
        .enumerate()
    {
        let pressure = 1.0 + x + 2.0 * y + 4.0 * z;
        let values = [2.0, 0.1, 0.2, 0.3, pressure, pressure / 2.0];
        for (name, value) in ["rho", "u", "v", "w", "p", "T"].into_iter().zip(values) {
            let column = format!("probe{probe}_{name}");
            assert_near(&column, run.history(&column)[0], value, 1e-12);
        }
    }
    let last = *run.history("probe1_p").last().unwrap();
    assert_near(
        "the last pressure",
        last,
        run.solution().field("p")[23],
        1e-12,
    );
}

#[test]
fn a_probe_or_a_force_that_is_not_on_the_mesh_is_refused() {
    let rows = [
        ("output.probes", "[[0.5, 1.5]]", ["probe", "1.5"]),
        ("output.forces", "wing", ["\"wing\"", "x_min"]),
    ];
    check_all(rows, |(key, value, phrases)| {
        let run = box_at_rest("cells = [4, 4], upper = 1")
            .set(key, value)
            .attempt();
        run.process.expect(2, &phrases);
    });
}

#[test]
fn the_enstrophy_of_a_lattice_of_vortices_is_exact() {
    let schemes = ["first-order", "muscl", "teno5"];
    let rows = schemes.map(|scheme| [(scheme, false), (scheme, true)]);
    check_all(rows.concat(), |row @ (scheme, is_viscous)| {
        let velocity = "['sin(x)*cos(y)', '-cos(x)*sin(y)']";
        let case = Case::blank()
            .table("mesh", "cells = [64, 64], upper = '2*pi', shape = 'mixed'")
            .periodic(0..2)
            .table(
                "initial",
                format!("rho = 2, p = 100, velocity = {velocity}"),
            )
            .reconstruction(scheme)
            .set("time.steps", 0);
        let case = if is_viscous {
            case.set("gas.viscosity", 0.01)
        } else {
            case
        };
        // Half the integral of the square of the vorticity, 2 sin(x) sin(y).
        let exact = TAU * TAU / 2.0;
        let found = case.run().history("enstrophy")[0];
        assert_near(
            &format!("the enstrophy in {row:?}"),
            found,
            exact,
            0.015 * exact,
        );
    });
}

#[test]
fn forces_and_probes_do_not_change_the_bits() {
    let cases = [
        ("couette", "y_min"),
        ("vortex", "x_max"),
        ("viscous_shock_tube", "y_min"),
    ];
    check_all(cases, |(name, side)| {
        let case = Case::example(name).set("time.steps", 12);
        let watched = case
            .clone()
            .set("output.forces", side)
            .set("output.probes", "[[0.1, 0.3]]")
            .set("output.history_every", 1);
        assert_eq!(
            watched.run().state_hash(),
            case.run().state_hash(),
            "{name}"
        );
    });
}

#[test]
fn a_probe_between_warped_faces_is_found() {
    let run = box_at_rest("cells = [5, 5, 5], upper = 1, jitter = 0.2")
        .set("output.probes", "[[0.219, 0.41, 0.639]]")
        .run();
    assert_eq!(run.history("probe0_p")[0], run.solution().field("p")[0]);
}

#[test]
fn a_wall_takes_its_velocity_on_the_wall() {
    // The shear is uniform only if the expression is not read at the mirror images.
    let run = Case::blank()
        .table("mesh", "cells = [2, 8], upper = 1")
        .periodic(0..1)
        .set("gas.viscosity", 0.01)
        .table("initial", "rho = 1, p = 1, velocity = ['y']")
        .sides("wall", "velocity = ['y']")
        .reconstruction("muscl")
        .set("time.steps", 0)
        .run();
    assert_near("the enstrophy", run.history("enstrophy")[0], 0.5, 1e-6);
}

#[test]
fn each_probe_of_a_large_rake_finds_its_own_cell() {
    let (side, mut seed) = (24, 7_u64);
    let mut random = || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 11) as f64 / (1_u64 << 53) as f64
    };
    let probes: Vec<_> = (0..500).map(|_| [random(), random()]).collect();
    let run = Case::blank()
        .table("mesh", format!("cells = [{side}, {side}], upper = 1"))
        .table("initial", "rho = '1 + x + 100*y', p = 1")
        .sides("symmetry", "")
        .table("time", "steps = 0")
        .set("output.probes", format!("{probes:?}"))
        .run();
    let history = run.read("history.csv");
    for (number, probe) in probes.into_iter().enumerate() {
        let [x, y] = probe.map(|along| ((along * f64::from(side)).floor() + 0.5) / f64::from(side));
        let found = crate::support::run::read_column(&history, &format!("probe{number}_rho"));
        assert_near("rho", found[0], 1.0 + x + 100.0 * y, 1e-11);
    }
}
