//! Reynolds-averaged flows, against NASA's Turbulence Modeling Resource and the laws of friction.

use crate::implicit::converge_within;
use crate::support::case::Case;
use crate::support::{assert_near, check_all};

/// Where NASA gives the plate's friction, and that of each model on its finest grid.
const STATION: f64 = 0.97008;
const FRICTIONS: [(&str, f64); 2] = [("sa", 0.002705), ("sst", 0.002691)];

#[test]
fn a_plate_has_the_friction_of_each_model() {
    check_all(FRICTIONS, |(model, friction)| {
        let case = Case::example("flat_plate")
            .set("mesh.cells", "[34, 64]")
            .set("define.stretch", 12)
            .set("rans.model", model);
        assert_near(
            model,
            converge_within(case, 150).surface_at("y_min", "cf_x", STATION) / friction,
            1.0,
            0.02,
        );
    });
}

#[test]
fn wall_functions_hold_at_any_height() {
    let meshes = [
        (1.0, 32, 10.5),
        (4.3, 28, 9.0),
        (10.0, 24, 8.2),
        (30.0, 20, 7.2),
        (100.0, 16, 6.0),
    ];
    let rows = FRICTIONS
        .into_iter()
        .flat_map(|model| meshes.map(|mesh| (model, mesh)));
    check_all(rows, |((model, friction), (y_plus, layers, stretch))| {
        let case = Case::example("flat_plate")
            .set("mesh.cells", format!("[34, {layers}]"))
            .set("define.stretch", stretch);
        let run = converge_within(
            case.set("rans.model", model)
                .set("boundary.3.model", "equilibrium"),
            150,
        );
        assert_near(
            "y+",
            run.surface_at("y_min", "y_plus", STATION) / y_plus,
            1.0,
            0.15,
        );
        assert_near(
            &format!("{model} at y+ = {y_plus}"),
            run.surface_at("y_min", "cf_x", STATION) / friction,
            1.0,
            0.05,
        );
    });
}

#[test]
fn a_coarse_wall_without_a_wall_function_is_warned_of() {
    let case = Case::example("flat_plate")
        .set("mesh.cells", "[34, 16]")
        .set("define.stretch", 4);
    converge_within(case, 150).expect(
        0,
        &[
            "y+ is over 5",
            "equilibrium",
            "within the tolerance",
            "cd = 0.000",
        ],
    );
}

/// Air at a Reynolds number of 100,000, through 150 diameters of 0.1 m.
fn pipe(layers: usize, stretch: f64, wall: &str) -> Case {
    let radius = format!("0.05*(1 - (exp({stretch}*(1 - y)) - 1)/(exp({stretch}) - 1))");
    Case::blank()
        .table("mesh", format!("cells = [20, {layers}], upper = [15, 1], map = ['x', '{radius}'], axisymmetric = true"))
        .table("gas", "viscosity = 1.8e-5")
        .table("initial", "p = 1e5, T = 300")
        .table("boundary.0", "on = 'x_min', type = 'inlet', mass_flow = '1.8*pi*0.1/4', T = 300, intensity = 0.05, viscosity_ratio = 10")
        .table("boundary.1", "on = 'x_max', type = 'outlet', p = 1e5")
        .table("boundary.2", format!("on = 'y_max', type = 'wall', {wall}"))
        .table("boundary.3", "on = 'y_min', type = 'symmetry'")
        .table("reference", "p = 1e5, T = 300, velocity = '18*287.05*300/1e5'")
        .set("output.surfaces", "y_max")
        .set("time.steady", true)
}

#[test]
fn a_pipe_has_the_friction_of_prandtl_and_the_heat_transfer_of_gnielinski() {
    let measure = |model: &str, case: Case| {
        let run = converge_within(case.set("rans.model", model), 200);
        // The rows run against the flow.
        let [x, friction, temperature] =
            ["x", "cf_x", "T"].map(|column| run.surface("y_max", column)[3]);
        let (capacity, bulk) = (3.5 * 287.05, |capacity: f64| {
            300.0 + 4.0 * 50.0 * x / (1.8 * capacity)
        });
        // Friction heats the wall by about the cube root of the Prandtl number times the kinetic energy.
        let excess = temperature - bulk(capacity) - 0.89 * 0.5 * 15.5 * 15.5 / capacity;
        [
            4.0 * friction,
            50.0 * 0.1 / excess / (1.8e-5 * capacity / 0.71),
        ]
    };
    let compare = |name: &str, found: [f64; 2], right: [f64; 2], tolerances: [f64; 2]| {
        for (index, quantity) in ["friction factor", "Nusselt number"].iter().enumerate() {
            assert_near(
                &format!("{name}'s {quantity}"),
                found[index] / right[index],
                1.0,
                tolerances[index],
            );
        }
    };
    let sa = measure("sa", pipe(40, 6.0, "heat_flux = 50"));
    for (model, found) in [
        ("sa", sa),
        ("sst", measure("sst", pipe(48, 7.5, "heat_flux = 50"))),
    ] {
        compare(model, found, [0.01799, 180.2], [0.05, 0.1]);
    }
    // A wall function stands in for its model's own layer, whose error it shares.
    let modelled = measure("sa", pipe(12, 2.0, "heat_flux = 50, model = 'equilibrium'"));
    compare("a wall function", modelled, sa, [0.05; 2]);
}

#[test]
fn a_polar_goes_on_from_the_last_incidence() {
    let at = |degrees: u32| {
        Case::example("aerofoil")
            .set("mesh.cells", "[112, 32]")
            .set("define.incidence", format!("{degrees}*deg"))
    };
    let first = converge_within(at(4), 150);
    let (lift, steps) = (first.figure("y_min_cl"), first.figure("steps"));
    let next = first.then(&at(6).restart("latest")).expect(0, &[]);
    assert_eq!(next.summary()["converged"], true);
    assert!(
        next.figure("steps") < 2.0 * steps,
        "{} steps, then {}",
        steps,
        next.figure("steps")
    );
    let fresh = converge_within(at(6), 150).figure("y_min_cl");
    assert!(fresh > 1.3 * lift, "{lift}, then {fresh}");
    assert_near("the lift", next.figure("y_min_cl"), fresh, 1e-4);
    assert_near(
        "the moment about the quarter chord",
        next.figure("y_min_cm"),
        0.0,
        0.015,
    );
    assert!(next.path("previous-1/surfaces/y_min.csv").exists());
}

#[test]
fn the_wing_lifts_and_pitches_down() {
    let run = converge_within(
        Case::example("wing")
            .set("mesh.cells", "[42, 24, 4]")
            .set("time.tolerance", 1e-3),
        100,
    );
    // So coarse a mesh loses a third of the lift.
    assert_near("the lift", run.figure("y_min_cl"), 0.2, 0.08);
    assert_near(
        "the centre of pressure, in mean chords",
        -run.figure("y_min_cm") / run.figure("y_min_cl"),
        0.7,
        0.1,
    );
}

#[test]
fn a_state_gives_its_turbulence_in_any_of_three_ways() {
    let start = |model: &str, keys: &str| {
        Case::blank()
            .table("mesh", "cells = [4], upper = 1, periodic = ['x']")
            .set("gas.viscosity", 2e-5)
            .set("rans.model", model)
            .table("initial", format!("rho = 2, p = 10, velocity = 3{keys}"))
            .set("time.steps", 0)
    };
    let rows = [
        ("sa", "", "nu_tilde", 3e-5),
        ("sa", ", nu_tilde = 1e-3", "nu_tilde", 1e-3),
        ("sa", ", viscosity_ratio = 0.5", "eddy_viscosity", 1e-5),
        ("sst", "", "k", 9e-9 * 7.0),
        ("sst", "", "omega", 0.7),
        ("sst", ", intensity = 0.1, viscosity_ratio = 20", "k", 0.135),
        (
            "sst",
            ", intensity = 0.1, viscosity_ratio = 20",
            "eddy_viscosity",
            4e-4,
        ),
    ];
    check_all(rows, |(model, keys, field, expected)| {
        assert_near(
            field,
            start(model, keys).run().solution().field(field)[1] / expected,
            1.0,
            1e-12,
        )
    });
    let slips = [
        ("sst", ", k = 1", "\"omega\""),
        ("sa", ", k = 1", "rans.model = \"sst\""),
        ("sst", ", intensity = 5, viscosity_ratio = 1", "below 1"),
        ("sa", ", nu_tilde = 1, viscosity_ratio = 1", "only 1 of"),
    ];
    check_all(slips, |(model, keys, phrase)| {
        drop(start(model, keys).attempt().expect(2, &[phrase]))
    });
}
