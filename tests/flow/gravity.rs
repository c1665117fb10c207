//! Gravity, and its balance against the pressure.

use std::f64::consts::PI;

use crate::support::case::Case;
use crate::support::restart::assert_reproducible;
use crate::support::{assert_near, check_all, differences, largest};

const ROUGH: &str =
    "cells = [9, 11], upper = 1, shape = 'mixed', jitter = 0.2, map = ['x', '(3^y - 1)/2']";
const HILL: &str = "cells = [12, 9], upper = 1, map = ['x', 'y + 0.15*(1 - y)*sin(pi*x)^2']";
/// Thin layers on a dome, whose radius `r` a case defines.
const BENT: &str = "cells = [12, 18], upper = [12, 18], map = ['r*sin(x/12)', 'r*cos(x/12)']";
const ISOTHERMAL: &str = "p = 'exp(-y)', T = 1";
const ADIABATIC: &str = "p = '(1 - y/3.5)^3.5', T = '1 - y/3.5'";

fn atmosphere(mesh: &str, state: &str) -> Case {
    Case::blank()
        .table("mesh", mesh)
        .table("initial", state)
        .table("source", "gravity = [0, -1]")
        .sides("slip", "")
        .table("time", "steps = 200")
        .set("output.fields", "[mach, velocity]")
}

#[test]
fn an_atmosphere_stays_at_rest() {
    let layers = "rho = 'if(y < 0.37, 2, 1)', p = '3 - y - min(y, 0.37)'";
    let walls =
        "[{ on = 'y_max', type = 'outlet', p = 'exp(-y)' }, { on = '*', type = 'wall', T = 1 }]";
    let helium_above = "T = 300, X = { N2 = '1 - y/2', H2 = 'y/2' }, p = '1e5*exp(-5e4/(8314.46261815324*300)*(28.014*y - 25.998*y*y/4))'";
    let bent = |more: &str, state| {
        atmosphere(&format!("{BENT}{more}"), state).set("define.r", "1 + 0.0005*(1.3^y - 1)")
    };
    let rows = [
        bent("", ISOTHERMAL),
        bent("", ADIABATIC).reconstruction("muscl"),
        bent(", axisymmetric = true", "p = 'exp(-x)', T = 1").set("source.gravity", "[-1]"),
        Case::example("atmosphere")
            .set("mesh.cells", "[16, 10]")
            .set("time.steps", 100),
        atmosphere(ROUGH, ISOTHERMAL),
        atmosphere(HILL, ADIABATIC),
        atmosphere(ROUGH, ADIABATIC).reconstruction("muscl"),
        atmosphere(HILL, ADIABATIC)
            .reconstruction("teno3")
            .set("scheme.flux", "roe"),
        atmosphere(HILL, ISOTHERMAL).set("scheme.flux", "hybrid"),
        atmosphere("cells = [4, 16], upper = 1, periodic = ['x']", layers),
        atmosphere(ROUGH, ISOTHERMAL)
            .set("gas.viscosity", 1e-3)
            .set("boundary", walls),
        atmosphere(ROUGH, "p = 'exp(-0.6*x - 0.8*y)', T = 1").set("source.gravity", "[-0.6, -0.8]"),
        atmosphere(
            &format!("{ROUGH}, axisymmetric = true"),
            "p = 'exp(-x)', T = 1",
        )
        .set("source.gravity", "[-1]"),
        atmosphere(
            "cells = [3, 4, 3], upper = 1, shape = 'tet', jitter = 0.15",
            ADIABATIC,
        )
        .set("time.steps", 30),
        atmosphere(ROUGH, helium_above)
            .table("gas", "mechanism = 'built-in:hydrogen', transport = 'none'")
            .set("chemistry.enabled", false)
            .set("source.gravity", "[0, -5e4]"),
    ];
    check_all(rows.into_iter().enumerate(), |(row, case)| {
        let mach = largest(case.run().solution().field("mach"));
        assert!(mach < 1e-6, "{row}: {mach}");
    });
}

#[test]
#[ignore = "long: `make long-tests` runs it"]
fn noise_does_not_overturn_a_stable_or_a_neutral_atmosphere() {
    let noise = "velocity = ['1e-8*sin(9e3*x*y + 4e4*y)', '1e-8*sin(7e3*x*x + 3e4*y)']";
    let rows = [
        (ISOTHERMAL, "teno5"),
        (ADIABATIC, "teno5"),
        (ADIABATIC, "muscl"),
    ];
    check_all(rows, |(state, scheme)| {
        let case = atmosphere(ROUGH, &format!("{state}, {noise}")).reconstruction(scheme);
        let energies = case
            .set("time.steps", 10_000)
            .run()
            .history("kinetic_energy");
        let growth = energies[energies.len() - 1] / energies[0];
        assert!(growth < 1.0, "{state} with {scheme}: {growth}");
    });
}

#[test]
fn what_gas_gains_in_potential_energy_it_loses_of_its_own() {
    let stirred = format!("{ADIABATIC}, velocity = ['0.1*sin(9*y)', '0.2*sin(5*x)']");
    let case = atmosphere("cells = [8, 8], upper = 1", &stirred).set("output.fields", "[rho]");
    let run = case.table("time", "end = 1").set("output.every", 1).run();
    let potentials: Vec<f64> = (run.series().iter())
        .map(|(_, state)| {
            let height = |cell: usize| ((cell / 8) as f64 + 0.5) / 8.0;
            let densities = state.field("rho").into_iter().enumerate();
            densities
                .map(|(cell, density)| density * height(cell) / 64.0)
                .sum()
        })
        .collect();
    let energies = run.history("energy");
    let (lost, gained) = (
        energies[0] - energies[energies.len() - 1],
        potentials[1] - potentials[0],
    );
    // What is left is the work of the force that balances the atmosphere.
    assert_near("the energy", lost, gained, 1e-4 * gained.abs());
}

/// An isothermal column has the standing wave exp(y / 2) sin(k y), at the frequency a sqrt(k² + 1/4).
#[test]
fn a_faint_wave_has_the_frequency_of_lamb() {
    const SIZE: f64 = 1e-6;
    let period = 2.0 * PI / (1.4 * (PI * PI + 0.25)).sqrt();
    let state = format!("{ISOTHERMAL}, velocity = [0, '{SIZE}*exp(y/2)*sin(pi*y)']");
    let mesh = "cells = [6, 24], upper = [0.25, 1], shape = 'tri', jitter = 0.15";
    // At an odd quarter of a period, an error in the frequency shows at first order.
    let run = atmosphere(mesh, &state)
        .table("time", format!("end = {}", 1.25 * period))
        .run();
    let energies = run.history("kinetic_energy");
    // Without gravity's share of the frequency, a tenth of the speed would be left.
    assert!(energies[energies.len() - 1] < 0.01 * 0.01 * energies[0]);
}

#[test]
fn gas_that_nothing_holds_up_falls_freely_and_stays_as_warm() {
    let case = atmosphere(
        "cells = [5, 6], upper = 1, shape = 'tri', jitter = 0.2",
        "p = 1, T = 1",
    );
    let case = case
        .periodic(0..2)
        .table("time", "end = 0.5")
        .set("output.fields", "[T, velocity]");
    let end = case.run().solution();
    assert!(largest(differences(&end.component("velocity", [1, 3]), &[-0.5; 60])) < 1e-13);
    assert!(largest(differences(&end.field("T"), &[1.0; 60])) < 1e-13);
}

#[test]
fn a_bubble_rises_by_its_buoyancy() {
    let bubble = "p = '100 - y', rho = '1 - 1e-3*exp(-((x - 0.5)^2 + (y - 0.5)^2)/0.02)'";
    let case = atmosphere("cells = [25, 25], upper = 1", bubble);
    let run = case.table("time", "end = 0.5").run();
    // The middle of a round bubble has half its buoyancy, as it must push as much gas aside.
    // The box takes off the mean buoyancy, and the middle cell's is a little below the peak's.
    let exact = 0.5 * 0.5e-3 * (1.0 - 0.02 * PI - 0.04 * 0.04 / (6.0 * 0.02));
    let rise = run.solution().component("velocity", [1, 3])[25 * 25 / 2];
    assert_near("the speed", rise, exact, 0.03 * exact);
}

#[test]
fn the_balance_is_the_same_on_ranks_and_after_a_restart() {
    let case = atmosphere(ROUGH, &format!("{ADIABATIC}, velocity = ['0.1*y']"));
    assert_reproducible(&case, &["mach"], &[]);
}
