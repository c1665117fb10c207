//! Implicit steps, to a steady state and in time.

use crate::support::case::Case;
use crate::support::oblique_shock::ObliqueShock;
use crate::support::restart::{assert_unbroken, implicit, turbulent};
use crate::support::run::Run;
use crate::support::{assert_near, check_all, differences, largest};

#[track_caller]
pub fn converge_within(case: Case, steps: u64) -> Run {
    let run = case.set("time.steps", steps).run();
    assert_eq!(run.summary()["converged"], true, "{}", run.process.stderr);
    run
}

#[test]
fn every_reconstruction_converges_on_an_oblique_shock() {
    check_all(["muscl", "teno3", "teno4", "teno5", "teno6"], |name| {
        let case = Case::example("wedge")
            .table("time", "steady = true")
            .reconstruction(name);
        ObliqueShock {
            ramp_degrees: 15.0,
            shock_degrees: 45.344,
            pressure: 2.1947,
        }
        .check(&converge_within(case, 60).solution());
    });
}

/// The cavity of de Vahl Davis (1983) at a Rayleigh number of 1e4, in real air. It moves at Mach 1e-4.
#[test]
fn natural_convection_has_its_nusselt_number() {
    const NUSSELT: f64 = 2.243;
    let case = Case::blank()
        .table(
            "define",
            "nu = '1.8e-5*287*300/1e5', side = '(1e4*nu^2/0.71/(9.81*10/300))^(1/3)'",
        )
        .table("mesh", "cells = [20, 20], upper = 'side'")
        .table("gas", "R = 287, viscosity = 1.8e-5, prandtl = 0.71")
        .set("source.gravity", "[0, -9.81]")
        .table("initial", "p = '1e5*exp(-9.81*y/(287*300))', T = 300")
        .table("boundary.0", "on = 'x_min', type = 'wall', T = 305")
        .table("boundary.1", "on = 'x_max', type = 'wall', T = 295")
        .table("boundary.2", "on = '*', type = 'wall'")
        .set("time.steady", true)
        .set("output.surfaces", "x_min");
    check_all([("teno5", 0.01), ("muscl", 0.03)], |(name, tolerance)| {
        let run = converge_within(case.clone().reconstruction(name), 120);
        let fluxes = run.surface("x_min", "heat_flux").into_iter();
        let faces = fluxes.zip(run.surface("x_min", "area"));
        let heat: f64 = faces.map(|(flux, area)| flux * area).sum();
        let conducted = 10.0 * 1.8e-5 * 3.5 * 287.0 / 0.71;
        assert_near(name, heat / conducted / NUSSELT, 1.0, tolerance);
    });
}

#[test]
fn a_bow_shock_settles_at_mach_10() {
    let stream = "rho = 1.4, p = 1, velocity = 10";
    let case = Case::blank()
        .table(
            "define",
            "angle = 'pi*y/2', radius = '1 + x*(0.8 + 2*sin(angle)^2)'",
        )
        .table(
            "mesh",
            "cells = [20, 16], upper = 1, map = ['-radius*cos(angle)', 'radius*sin(angle)']",
        )
        .table("initial", stream)
        .table(
            "boundary.0",
            format!("on = 'x_max', type = 'state', {stream}"),
        )
        .table("boundary.1", "on = 'y_max', type = 'transmissive'")
        .table("boundary.2", "on = '*', type = 'slip'")
        .set("time.steady", true);
    let pitot = largest(converge_within(case, 400).solution().field("p"));
    assert_near(
        "the pitot pressure over Rayleigh's",
        pitot / 129.22,
        1.0,
        0.03,
    );
}

#[test]
fn a_cavity_has_the_flow_of_ghia() {
    let case = Case::blank()
        .table(
            "mesh",
            "cells = [25, 25], upper = 1, map = ['(1 - cos(pi*x))/2', '(1 - cos(pi*y))/2']",
        )
        .set("gas.viscosity", "1.4*0.1/100")
        .table("initial", "rho = 1.4, p = 1")
        .table(
            "boundary.0",
            "on = 'y_max', type = 'wall', velocity = 0.1, T = '1/1.4'",
        )
        .table("boundary.1", "on = '*', type = 'wall'")
        .set("output.probes", "[[0.5, 0.5]]")
        .set("time.steady", true);
    // Ghia, Ghia and Shin (1982), at the centre and a Reynolds number of 100.
    assert_near(
        "u",
        converge_within(case, 100)
            .history("probe0_u")
            .pop()
            .unwrap()
            / 0.1,
        -0.2058,
        0.004,
    );
}

fn duct(inlet: &str) -> Case {
    Case::blank()
        .table(
            "mesh",
            "cells = [24, 6], upper = [3, 0.5], map = ['x', 'y*(1 + x^2/45)'], shape = 'mixed'",
        )
        .table("initial", "p = 1, T = 1")
        .table(
            "boundary.0",
            format!("on = 'x_min', type = 'inlet', {inlet}"),
        )
        .table("boundary.1", "on = 'x_max', type = 'outlet', p = 1")
        .table("boundary.2", "on = '*', type = 'slip'")
        .table("output", "surfaces = ['x_min', 'x_max']")
        .set("time.steady", true)
}

/// The flow of mass through the last column of cells, and their mean state.
fn outflow(run: &Run) -> [f64; 3] {
    let solution = run.solution();
    let (centres, volumes) = (solution.centres(), solution.field("volume"));
    let (densities, velocities, temperatures) = (
        solution.field("rho"),
        solution.field("velocity"),
        solution.field("T"),
    );
    let last = || (0..volumes.len()).filter(|&cell| centres[cell][0] > 2.875);
    let total =
        |value: &dyn Fn(usize) -> f64| last().map(|cell| volumes[cell] * value(cell)).sum::<f64>();
    let volume = total(&|_| 1.0);
    [
        total(&|cell| densities[cell] * velocities[3 * cell]) / 0.125,
        total(&|cell| velocities[3 * cell]) / volume,
        total(&|cell| temperatures[cell]) / volume,
    ]
}

#[test]
fn an_inlet_brings_its_flow_of_mass() {
    let run = converge_within(duct("mass_flow = 0.2, T = 0.8"), 100);
    assert_near("the flow of mass", outflow(&run)[0], 0.2, 2e-4);
    assert_near("T", run.surface("x_min", "T")[2], 0.8, 1e-3);
}

#[test]
fn an_inlet_holds_its_total_pressure_and_temperature() {
    let [_, speed, temperature] =
        outflow(&converge_within(duct("total_p = 1.1, total_T = 2"), 100));
    let expected = 2.0 / 1.1_f64.powf(1.0 / 3.5);
    assert_near("T", temperature, expected, 2e-3);
    assert_near("the speed", speed, (7.0 * (2.0 - expected)).sqrt(), 0.01);
}

#[test]
fn a_wall_conducts_its_heat_flux() {
    check_all([0.004, -0.002], |flux: f64| {
        let case = Case::blank()
            .table("mesh", "cells = [12], upper = 1, map = ['(3^x - 1)/2']")
            .table("gas", "R = 1, viscosity = 0.01, prandtl = 0.7")
            .table("initial", "p = 1, T = 1")
            .table(
                "boundary.0",
                format!("on = 'x_min', type = 'wall', heat_flux = {flux}"),
            )
            .table("boundary.1", "on = 'x_max', type = 'wall', T = 1")
            .table("output", "surfaces = ['x_min', 'x_max']")
            .set("time.steady", true);
        let run = converge_within(case, 100);
        assert_near(
            "the wall's T",
            run.surface("x_min", "T")[0],
            1.0 + flux / 0.05,
            1e-6,
        );
        assert_near(
            "what leaves",
            run.surface("x_max", "heat_flux")[0] / flux,
            -1.0,
            1e-5,
        );
    });
}

#[test]
fn a_mixture_of_one_species_flows_as_the_single_gas() {
    let channel = |gas: &str, composition: &str| {
        let case = duct(&format!("total_p = 1.2e5, total_T = 500{composition}"))
            .table("gas", gas)
            .table("initial", format!("p = 1e5, T = 400{composition}"))
            .set("boundary.1.p", 1e5)
            .reconstruction("muscl");
        let case = if composition.is_empty() {
            case
        } else {
            case.set("chemistry.enabled", false)
        };
        converge_within(case, 100).solution()
    };
    let single = channel("gamma = '5/3', R = '8314.46261815324/39.95'", "");
    let mixture = channel(
        "mechanism = 'built-in:hydrogen', transport = 'none'",
        ", X = 'AR:1'",
    );
    for (name, size) in [("T", 500.0), ("velocity", 200.0)] {
        assert_near(
            name,
            largest(differences(&single.field(name), &mixture.field(name))) / size,
            0.0,
            1e-4,
        );
    }
}

#[test]
fn two_gases_mix_in_a_steady_stream() {
    let case = duct("mass_flow = 20, T = 300, X = { H2 = 'y < 0.25', N2 = 1 }")
        .table("gas", "mechanism = 'built-in:hydrogen'")
        .set("chemistry.enabled", false)
        .table("initial", "p = 1e5, T = 300, X = 'N2:1'")
        .set("boundary.1.p", 1e5)
        .set("boundary.2.type", "wall")
        .set("boundary.2.model", "equilibrium")
        .set("rans.model", "sa");
    let solution = converge_within(case, 200).solution();
    let temperatures = solution.field("T");
    assert_near(
        "the change of T",
        largest(temperatures.iter().map(|found| found - 300.0)),
        0.0,
        2.0,
    );
    assert_near(
        "the richest",
        largest(solution.field("Y_H2")),
        2.016 / 30.03,
        1e-3,
    );
}

#[test]
fn steps_in_time_are_of_second_order_and_conserve() {
    let run = |time: String| {
        Case::blank()
            .table("mesh", "cells = [12, 6], upper = 1, shape = 'mixed', map = ['x + 0.1*sin(2*pi*x)', 'y']")
            .periodic(0..2)
            .table("gas", "R = 1, viscosity = 0.01, scalars = ['dye']")
            .table("initial", "rho = '1 + 0.02*sin(2*pi*(x + y))', p = '1 + 0.02*cos(2*pi*x)', velocity = [0.5, 0.2], dye = 'sin(2*pi*y)'")
            .table("time", format!("end = 0.5, {time}"))
            .run()
    };
    let exact = run("cfl = 0.2".into()).solution().field("p");
    let [coarse, fine] = [0.05, 0.025].map(|dt| {
        let run = run(format!("dt = {dt}, method = 'implicit'"));
        let energies = run.history("energy");
        assert_near(
            "the energy",
            energies[energies.len() - 1] / energies[0],
            1.0,
            1e-14,
        );
        run.solution().l1_error("p", &exact)
    });
    assert_near("the order", (coarse / fine).log2(), 2.0, 0.1);
}

#[test]
fn a_step_in_time_sees_its_boundaries_at_each_stage() {
    let run = |time: String| {
        Case::blank()
            .table("mesh", "cells = [1, 10], upper = 1, periodic = ['x']")
            .set("gas.viscosity", 0.2)
            .table("initial", "p = 1, T = 1")
            .table(
                "boundary.0",
                "on = 'y_min', type = 'wall', velocity = '0.01*sin(3*t)^2'",
            )
            .table("boundary.1", "on = 'y_max', type = 'slip'")
            .table("time", format!("end = 1, {time}"))
            .run()
            .solution()
            .field("velocity")
    };
    let exact = run("cfl = 0.5".into());
    let [coarse, fine] = [0.04, 0.02].map(|dt| {
        largest(differences(
            &run(format!("dt = {dt}, method = 'implicit'")),
            &exact,
        ))
    });
    assert!((coarse / fine).log2() > 1.8, "{coarse:e}, {fine:e}");
}

#[test]
fn a_restart_has_the_bits_and_the_files_of_an_unbroken_run() {
    check_all([turbulent(), implicit()], |case| {
        let first = case.clone().set("time.steps", 4).run();
        assert_unbroken(
            &first.then(&case.clone().restart("latest")).expect(0, &[]),
            &case.run(),
        );
    });
}

#[cfg(feature = "mpi")]
#[test]
fn three_ranks_have_the_bits_and_the_files_of_one() {
    check_all([turbulent(), implicit()], |case| {
        assert_unbroken(&case.clone().ranks(3).run(), &case.run())
    });
}

#[test]
fn a_stall_is_reported_with_its_equation_and_place() {
    // Nothing balances the heat, and the tolerance is below the noise that it stirs up.
    let case = Case::blank()
        .table("mesh", "cells = [6], upper = 1")
        .set("gas.viscosity", 0.01)
        .table("initial", "p = 1, T = 1")
        .sides("wall", "heat_flux = 1e-12")
        .table("time", "steady = true, steps = 120, tolerance = 1e-12");
    let run = case.run().expect(
        0,
        &["has stalled since step", "is largest for momentum in cell"],
    );
    assert_eq!(run.summary()["converged"], false);
}
