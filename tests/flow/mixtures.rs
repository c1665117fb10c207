//! Mixtures that do not react.

use std::f64::consts::TAU;
use std::fs;

use crate::support::case::Case;
use crate::support::mixture::{SPECIES, check_fractions, hydrogen, properties};
use crate::support::run::Run;
use crate::support::{assert_near, check_all, differences, largest};

/// Hot hydrogen in cold oxygen and argon, all at one pressure and velocity.
fn contact(mesh: &str, dimension: usize) -> Case {
    let inside = "abs(x - 0.4) + abs(y - 0.1*(y > 0)) < 0.23";
    let amounts = format!("{{ H2 = '{inside}', O2 = '!({inside})', AR = '2*!({inside})' }}");
    let initial = format!("p = 1e5, velocity = 300, T = 'if({inside}, 1500, 300)', X = {amounts}");
    let case = hydrogen("none").table("mesh", mesh).periodic(0..dimension);
    case.table("initial", initial).set("time.steps", 60)
}

const LINE: &str = "cells = [50], upper = 1";
const TRIANGLES: &str = "cells = [15, 4], upper = [1, 0.25], shape = 'tri', jitter = 0.15";

fn pressure_error(run: &Run) -> f64 {
    largest(
        run.solution()
            .field("p")
            .iter()
            .map(|p| (p / 1e5 - 1.0).abs()),
    )
}

#[test]
fn double_flux_keeps_the_pressure_and_velocity_of_a_contact() {
    let fluxes = ["hll", "roe", "rhll", "rusanov", "hybrid"].map(|flux| (LINE, 1, "muscl", flux));
    let schemes =
        ["first-order", "muscl", "teno3", "teno5"].map(|scheme| (LINE, 1, scheme, "hllc"));
    let planes = ["muscl", "teno5"].map(|scheme| (TRIANGLES, 2, scheme, "hllc"));
    check_all(
        [&fluxes[..], &schemes, &planes].concat(),
        |(mesh, dimension, scheme, flux)| {
            let case = contact(mesh, dimension)
                .reconstruction(scheme)
                .set("scheme.flux", flux);
            let (run, what) = (
                case.set("scheme.double_flux", true).run(),
                format!("{scheme} and {flux} in {dimension}D"),
            );
            assert_near(
                &format!("the pressure with {what}"),
                pressure_error(&run),
                0.0,
                1e-10,
            );
            let velocity = run.solution().field("velocity");
            let error = largest(
                velocity
                    .chunks(3)
                    .flat_map(|cell| differences(cell, &[300.0, 0.0, 0.0])),
            );
            assert_near(
                &format!("the velocity with {what}"),
                error / 300.0,
                0.0,
                1e-10,
            );
            check_fractions(&run.solution());
        },
    );
}

#[test]
fn without_double_flux_energy_and_every_species_are_conserved() {
    check_all(
        [
            (LINE, 1, "teno5"),
            (TRIANGLES, 2, "muscl"),
            (TRIANGLES, 2, "teno4"),
        ],
        |(mesh, dimension, scheme)| {
            let run = contact(mesh, dimension)
                .reconstruction(scheme)
                .set("gas.transport", "mixture-averaged")
                .run();
            for name in ["mass", "energy", "mass_H2", "mass_O2", "mass_AR"] {
                let values = run.history(name);
                assert_near(
                    &format!("{name} with {scheme}"),
                    values[values.len() - 1] / values[0],
                    1.0,
                    1e-12,
                );
            }
            assert!(
                (1e-4..0.1).contains(&pressure_error(&run)),
                "{}",
                pressure_error(&run)
            );
            check_fractions(&run.solution());
        },
    );
}

#[test]
fn argon_alone_is_a_perfect_gas_at_every_kind_of_boundary() {
    let state = "T = 400, p = 1.2e5, velocity = [150, 20]";
    let rows = [
        format!("type = 'state', {state}"),
        format!("type = 'farfield', {state}"),
        format!("type = 'inlet', {state}"),
        format!("type = 'inlet', nonreflecting = {{ length = 1 }}, {state}"),
        "type = 'outlet', p = 0.8e5".into(),
        "type = 'outlet', p = 0.8e5, nonreflecting = { length = 1 }".into(),
        "type = 'transmissive'".into(),
        "type = 'slip'".into(),
    ];
    let with_teno = [(&rows[1], "teno3"), (&rows[7], "teno5")];
    let rows = rows.iter().map(|row| (row, "muscl")).chain(with_teno);
    check_all(rows, |(condition, scheme)| {
        let run = |case: Case, amounts: &str| {
            let entry = condition.replace("T = 400", &format!("T = 400{amounts}"));
            let case = case
                .table("mesh", TRIANGLES)
                .set("mesh.axisymmetric", true)
                .reconstruction(scheme);
            let initial = format!("T = '300 + 90*y', p = 'if(x < 0.4, 3e5, 1e5)'{amounts}");
            let boundaries =
                format!("[{{ on = 'x_min', {entry} }}, {{ on = '*', type = 'slip' }}]");
            let case = case.set("boundary", boundaries);
            case.table("initial", initial).set("time.steps", 40).run()
        };
        let gas = Case::blank().table("gas", "gamma = '5/3', R = '8314.46261815324/39.95'");
        let (gas, mixture) = (run(gas, ""), run(hydrogen("none"), ", X = { AR = 1 }"));
        for name in ["rho", "p", "T"] {
            let (expected, found) = (gas.solution().field(name), mixture.solution().field(name));
            assert_near(
                &format!("{name} with {scheme} and {condition}"),
                largest(differences(&found, &expected)) / expected[0],
                0.0,
                1e-7,
            );
        }
    });
}

#[test]
fn gas_that_enters_brings_its_own_species() {
    check_all(["state", "farfield", "inlet"], |kind| {
        let entry = format!(
            "{{ on = 'x_min', type = '{kind}', T = 300, p = 1e5, velocity = 200, Y = {{ O2 = 1, AR = 3 }} }}"
        );
        let case = hydrogen("none").table("mesh", LINE).set(
            "boundary",
            format!("[{entry}, {{ on = '*', type = 'outlet', p = 1e5 }}]"),
        );
        let run = case
            .table(
                "initial",
                "T = 300, p = 1e5, velocity = 200, X = { N2 = 1 }",
            )
            .table("time", "end = 2.5e-3")
            .run();
        let argon = run.solution().field("Y_AR");
        assert_near("the argon behind", argon[5], 0.75, 1e-5);
        assert_near("the argon ahead", argon[45], 0.0, 1e-5);
        assert_near(
            "the contact",
            argon.iter().sum::<f64>() / 0.75 / 50.0,
            0.5,
            0.03,
        );
    });
}

#[test]
fn species_converge_at_the_order_of_the_scheme() {
    check_all(
        [("muscl", 1.8), ("teno3", 2.8), ("teno5", 4.7)],
        |(scheme, least)| {
            let error = |cells: usize| {
                let initial =
                    "T = 300, p = 1e5, velocity = 500, X = { O2 = '1 + sin(2*pi*x)/9', AR = 1 }";
                let case = hydrogen("none")
                    .table("mesh", format!("cells = [{cells}], upper = 1"))
                    .periodic(0..1);
                let case = case
                    .table("initial", initial)
                    .reconstruction(scheme)
                    .set("scheme.double_flux", true);
                let start = case
                    .clone()
                    .set("time.steps", 0)
                    .run()
                    .solution()
                    .field("Y_O2");
                case.table("time", "end = 2e-3, cfl = 0.1")
                    .run()
                    .solution()
                    .l1_error("Y_O2", &start)
            };
            let order = (error(20) / error(40)).log2();
            assert!(order > least, "{scheme} has order {order}");
        },
    );
}

#[test]
fn a_ripple_of_one_gas_in_another_decays_at_their_diffusivity() {
    let state = properties("300", "1e3", "H2:1,N2:1");
    let number = |key: &str| state[key].as_f64().unwrap();
    let binary = state["binary_diff_coeffs"][0][SPECIES.len() - 1]
        .as_f64()
        .unwrap();
    let thermal = number("thermal_conductivity") / (number("density") * number("cp"));
    check_all(
        [
            ("mixture-averaged", binary, false),
            ("mixture-averaged", binary, true),
            ("unity-lewis", thermal, false),
        ],
        |(transport, diffusivity, double_flux)| {
            let (length, initial) = (
                3e-3,
                "T = 300, p = 1e3, X = { H2 = '1 + sin(2*pi*x/3e-3)/100', N2 = 1 }",
            );
            let end = 0.5 / (diffusivity * (TAU / length).powi(2));
            let case = hydrogen(transport)
                .table("mesh", format!("cells = [40], upper = {length}"))
                .periodic(0..1);
            let case = case
                .table("initial", initial)
                .set("scheme.double_flux", double_flux);
            let height = |run: Run| {
                assert_near(
                    "the temperature",
                    largest(
                        run.solution()
                            .field("T")
                            .iter()
                            .map(|value| (value - 300.0).abs()),
                    ),
                    0.0,
                    0.02,
                );
                let fractions = run.solution().field("Y_H2");
                fractions[10] - fractions[30]
            };
            let decay = height(case.clone().table("time", format!("end = {end}")).run())
                / height(case.set("time.steps", 0).run());
            assert_near(
                &format!("the decay with {transport}"),
                -decay.ln(),
                0.5,
                0.005,
            );
        },
    );
}

#[test]
fn walls_hold_a_mixture_at_their_temperatures() {
    let walls =
        "[{ on = 'x_min', type = 'wall', T = 300 }, { on = 'x_max', type = 'wall', T = 310 }]";
    let case = hydrogen("mixture-averaged")
        .table("mesh", "cells = [10], upper = 2e-4")
        .set("boundary", walls);
    let run = case
        .table("initial", "T = 300, p = 1e3, X = { H2 = 1, N2 = 1 }")
        .table("time", "end = 2e-5")
        .run();
    let line: Vec<_> = (0..10).map(|cell| 300.5 + f64::from(cell)).collect();
    // The conductivity rises by 2.5% across the gap, which bends the line by 0.03 K.
    assert_near(
        "the temperature",
        largest(differences(&run.solution().field("T"), &line)),
        0.0,
        0.05,
    );
}

#[test]
fn a_profile_gives_what_the_keys_do_not() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("ramp.csv");
    fs::write(
        &file,
        "x,u,T,rho,Y_N2,Y_O2\n0.2,10,300,9,1,0\n0.8,70,300,9,1,1\n",
    )
    .unwrap();
    let initial = format!("profile = '{}', p = 1e5", file.display());
    check_all(
        [hydrogen("none"), Case::blank().table("gas", "R = 296.8")],
        |case| {
            let run = case
                .table("mesh", "cells = [10], upper = 1")
                .sides("slip", "")
                .table("initial", &initial)
                .set("time.steps", 0)
                .run();
            let (solution, velocity) = (run.solution(), run.solution().field("velocity"));
            assert_near(
                "the density on the left",
                solution.field("rho")[0],
                1e5 / 296.8 / 300.0,
                1e-4,
            );
            assert_near(
                "T",
                largest(differences(&solution.field("T"), &[300.0; 10])),
                0.0,
                0.01,
            );
            assert_near(
                "u",
                largest(differences(
                    &[velocity[0], velocity[12], velocity[27]],
                    &[10.0, 35.0, 70.0],
                )),
                0.0,
                0.02,
            );
        },
    );
    let run = hydrogen("none")
        .table("mesh", LINE)
        .sides("slip", "")
        .table("initial", initial)
        .set("time.steps", 0)
        .run();
    assert_near(
        "the oxygen on the right",
        run.solution().field("Y_O2")[49],
        0.5,
        1e-14,
    );
}

#[test]
fn faults_in_a_mixture_are_named() {
    let rows: [(_, _, &[_]); 9] = [
        (
            "initial.X",
            "{ H3 = 1 }",
            &["no species \"H3\"", "--set initial.X"],
        ),
        ("initial.X", "{ H2 = 0 }", &["holds no gas"]),
        (
            "initial.X",
            "{ H2 = 1, O2 = 'x - 0.5' }",
            &["not physical", "negative"],
        ),
        ("initial.X", "[1, 2]", &["a table of species"]),
        ("initial", "{ T = 300, p = 1e5 }", &["needs X or Y"]),
        ("gas.gamma", "1.3", &["gas.gamma is unused", "one gas"]),
        ("gas.mechanism", "absent.yaml", &["absent.yaml"]),
        (
            "time",
            "{ steady = true }",
            &["time.steady cannot be used with a mechanism that reacts"],
        ),
        ("output.fields", "[Y_CH4]", &["Y_CH4"]),
    ];
    check_all(rows, |(key, value, phrases)| {
        Case::example("reactive_shock_tube")
            .set(key, value)
            .attempt()
            .expect(2, phrases);
    });
    Case::example("sod")
        .set("scheme.double_flux", true)
        .attempt()
        .expect(2, &["without a mechanism"]);
}
