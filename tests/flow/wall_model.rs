//! The wall model of a flow that resolves its eddies.

use crate::support::case::Case;
use crate::support::restart::assert_reproducible;
use crate::support::{assert_near, check_all};

/// A uniform stream at unit speed, whose second cell is 0.15 above the wall.
fn stream(viscosity: f64, wall: &str) -> Case {
    Case::blank()
        .table("mesh", "cells = [3, 5], upper = 0.5, periodic = ['x']")
        .set("gas.viscosity", viscosity)
        .table("initial", "rho = 1, T = 1e4, velocity = [1]")
        .sides("wall", &format!("model = 'equilibrium'{wall}"))
        .table("reference", "velocity = [1], rho = 2, T = 1e4")
        .table("time", "steps = 0")
        .table("output", "surfaces = 'y_min', forces = 'y_min'")
}

#[test]
fn the_stress_is_that_of_the_law_of_the_wall_at_any_height() {
    let in_log_layer = |y_plus: f64| (y_plus, y_plus.ln() / 0.41 + 5.1);
    check_all(
        [(0.5, 0.5), in_log_layer(100.0), in_log_layer(1e4)],
        |(y_plus, u_plus)| {
            let run = stream(0.15 / (y_plus * u_plus), "").run();
            let stress = run.surface("y_min", "cf_x")[0];
            assert_near("u+", stress.sqrt().recip(), u_plus, 0.005 * u_plus);
            assert_near(
                "y+",
                run.surface("y_min", "y_plus")[0],
                y_plus / 3.0,
                0.005 * y_plus,
            );
            assert_near("the force", run.history("y_min_fx")[0], 0.5 * stress, 1e-12);
        },
    );
}

/// With no resolved eddies, the first cell's stress has to come from the second by mixing.
#[test]
fn the_stress_does_not_stall_the_first_cell() {
    check_all([2, 4], |order| {
        let case = stream(1e-5, "")
            .table("mesh", "cells = [3, 10], upper = [3, 1], periodic = ['x']")
            .table("initial", "rho = 1, T = 3, velocity = [1]")
            .set("scheme.viscous_order", order);
        let solution = case.table("time", "end = 60").run().solution();
        let speeds = solution.component("velocity", [0, 3]);
        // The law of the wall has 0.87.
        let share = speeds[0] / speeds[3];
        assert!((0.6..0.9).contains(&share), "{share} of {speeds:?}");
    });
}

#[test]
fn heat_follows_the_analogy_of_reynolds_whichever_is_given() {
    let held = stream(1e-5, ", T = 1.01e4").run();
    let (stress, heat) = (
        held.surface("y_min", "cf_x")[0],
        held.surface("y_min", "heat_flux")[0],
    );
    // Colburn's factor, Pr^(-2/3), is 1.26.
    assert_near("2 St / cf", heat / (3.5 * 100.0 * stress), 1.26, 0.06);
    let heated = stream(1e-5, &format!(", heat_flux = {heat}")).run();
    assert_near("T", heated.surface("y_min", "T")[0], 1.01e4, 1e-3);
}

/// The speed and the temperature at a height, by the equations of Kawai and Larsson (2012), in gas
/// with R = 1, a unit pressure and a viscosity of 1e-6 T^0.7. The heat flux is into the gas.
fn layer([stress, heat_flux, mut temperature]: [f64; 3], height: f64) -> [f64; 2] {
    let (mut y, mut speed) = (0.0, 0.0);
    let unit = 1e-6 * temperature.powf(0.7) / (stress / temperature).sqrt();
    while y < height {
        let step = (1e-3 * (unit + y)).min(height - y);
        let (middle, viscosity) = (y + 0.5 * step, 1e-6 * temperature.powf(0.7));
        let damping = 1.0 - (-middle / (17.0 * unit)).exp();
        let eddies = 0.41 * middle * (stress / temperature).sqrt() * damping * damping;
        temperature -=
            step * (heat_flux + stress * speed) / (3.5 * (viscosity / 0.71 + eddies / 0.9));
        (y, speed) = (y + step, speed + step * stress / (viscosity + eddies));
    }
    [speed, temperature]
}

#[test]
fn at_mach_3_the_layer_solves_the_equations_of_equilibrium() {
    let speed = 3.0 * 1.4_f64.sqrt();
    check_all(["", ", T = 2"], |wall| {
        let case =
            stream(1.0, wall).set("gas.viscosity", "{ reference = 1e-6, T = 1, power = 0.7 }");
        let run = case
            .table("initial", format!("p = 1, T = 1, velocity = [{speed}]"))
            .run();
        let [found, temperature] = layer(
            ["cf_x", "heat_flux", "T"].map(|name| run.surface("y_min", name)[0]),
            0.15,
        );
        assert_near("the speed", found, speed, 0.03 * speed);
        assert_near("the temperature", temperature, 1.0, 0.1);
    });
}

#[test]
fn a_mixture_of_nitrogen_alone_has_the_friction_and_heat_of_that_gas() {
    let fast = |case: Case| {
        case.table("initial", "p = 1e5, T = 300, velocity = [50]")
            .table("reference", "velocity = [1], rho = 2, p = 1e5")
    };
    let gas = fast(stream(1.0, ", T = 310"))
        .table("gas", "R = 296.8, viscosity = 1.85e-5, prandtl = 0.71");
    let mixture = gas
        .clone()
        .table("gas", "mechanism = 'built-in:hydrogen'")
        .set("initial.X", "N2");
    let [gas, mixture] = [gas, mixture].map(|case| case.run());
    for column in ["cf_x", "heat_flux"] {
        let expected = gas.surface("y_min", column)[0];
        assert_near(
            column,
            mixture.surface("y_min", column)[0],
            expected,
            0.02 * expected,
        );
    }
}

#[test]
fn a_moving_wall_does_work_and_ranks_agree() {
    let case = stream(1e-4, ", velocity = [2]")
        .set("mesh.shape", "tri")
        .set("mesh.jitter", 0.2);
    let run = case.clone().set("time.steps", 20).run();
    let (energies, impulse) = (run.history("energy"), run.solution().momentum(0) - 0.25);
    assert_near(
        "the work",
        energies[energies.len() - 1] - energies[0],
        2.0 * impulse,
        1e-10,
    );
    assert!(impulse > 1e-7);
    assert_reproducible(&case, &[], &["surfaces/y_min.csv"]);
}

/// The channels of the examples, before their eddies have had time to tell. They have the 1/7 power law.
#[test]
fn a_channel_starts_near_the_friction_of_its_dns() {
    let friction = 1.0 / (21.75 * 21.75);
    let start = |name, cells| {
        Case::example(name)
            .set("mesh.cells", cells)
            .set("time.steps", 1)
            .run()
    };
    let force = start("modelled_channel", "[6, 20, 4]").history("driving_force")[1];
    assert_near("the force", force, friction, 0.15 * friction);
    let stresses = start("turbulent_inlet", "[6, 20, 4]").surface("y_min", "cf_x");
    assert_near(
        "cf",
        stresses.iter().sum::<f64>() / 48.0,
        friction,
        0.15 * friction,
    );
}
