//! Forces, heat, sponges, a held mass flux, radiation and Soret diffusion.

use crate::support::case::Case;
use crate::support::restart::assert_reproducible;
use crate::support::run::Run;
use crate::support::{assert_near, check_all, largest};

const ROUGH: &str = "cells = [7, 6], upper = 1, shape = 'mixed', jitter = 0.2";

fn still() -> Case {
    Case::blank()
        .table("mesh", ROUGH)
        .periodic(0..2)
        .table("initial", "rho = 2, p = 1")
        .table("time", "end = 0.2")
}

fn mixture(state: &str) -> Case {
    Case::blank()
        .table("mesh", "cells = [4], upper = 1, periodic = ['x']")
        .table("gas", "mechanism = 'built-in:hydrogen', transport = 'none'")
        .table("initial", state)
        .reconstruction("muscl")
}

fn gain(run: &Run, column: &str) -> f64 {
    let values = run.history(column);
    values[values.len() - 1] - values[0]
}

#[test]
fn a_force_does_work_and_heat_adds_to_it() {
    let run = still()
        .table("source", "force = ['3*t', 1], heat = '30*t^2*x*y'")
        .run();
    let momenta = [0.06, 0.2];
    assert_near("x", run.solution().momentum(0), momenta[0], 1e-13);
    assert_near("y", run.solution().momentum(1), momenta[1], 1e-13);
    let work = (momenta[0] * momenta[0] + momenta[1] * momenta[1]) / 4.0;
    assert_near("the energy", gain(&run, "energy"), work + 0.02, 1e-5);
}

/// A step is over 0.02 long.
#[test]
fn a_pulse_that_is_shorter_than_a_step_brings_all_its_heat() {
    let rows = [
        ("if(abs(t - 0.1) < 5e-4, 1e3, 0)", 1e-4),
        ("10*(t > 0.125)/0.75", 1e-6),
        ("5*(t > 0)", 1e-12),
        ("if(t < 1e-3 && x < 2, 1e3, 0)", 1e-6),
        ("50*(sin(100*pi*t) > 0.8)*pi/acos(0.8)/10", 1e-4),
        ("1e3*max(1 - abs(t - 0.07)/1e-3, 0)", 1e-6),
        ("1e3*exp(-((t - 0.13)/1e-3)^2)/sqrt(pi)", 1e-4),
        ("1e3*exp(-(y/1e9 + ((t - 0.13)/1e-3)^2))/sqrt(pi)", 1e-4),
        ("500/cosh((t - 0.1)/1e-3)^2", 1e-3),
        ("5 + (t - t > 0)", 1e-12),
    ];
    check_all(rows, |(heat, tolerance)| {
        let case = still().set("source.heat", format!("'{heat}'"));
        assert_near(heat, gain(&case.run(), "energy"), 1.0, tolerance);
    });
    let early = still().set("source.heat", "'exp(-((t - 0.004)/1e-3)^2)'");
    assert_reproducible(&early, &[], &[]);
}

#[test]
fn heat_reaches_a_contact_under_double_flux() {
    let case = mixture("p = 1e5, T = 300, X = { H2 = 'x < 0.5', N2 = 'x > 0.5' }")
        .set("chemistry.enabled", false)
        .set("scheme.double_flux", true);
    let run = case
        .set("source.heat", 1e6)
        .table("time", "end = 1e-4")
        .run();
    assert_near("the energy", gain(&run, "energy"), 100.0, 0.5);
}

#[test]
fn sponges_add_their_rates_and_relax_every_amount() {
    let sponges = "[{ rate = 2, rho = 1, p = 3, velocity = [1], dye = 1 }, { rate = '30*t', rho = 1, p = 3, velocity = [1], dye = 1 }]";
    let case = still().set("gas.scalars", "[dye]").set("sponge", sponges);
    let (run, share) = (case.set("time.dt", 0.002).run(), 1.0 - (-1.0_f64).exp());
    for (column, change) in [("mass", -1.0), ("energy", 5.5), ("mass_dye", 1.0)] {
        assert_near(column, gain(&run, column), share * change, 1e-6);
    }
    assert_near("the momentum", run.solution().momentum(0), share, 1e-6);
}

#[test]
fn a_stiff_sponge_brings_its_own_gas_without_an_overshoot() {
    let sponge = "[{ rate = 1e7, p = 2e5, T = 500, X = 'H2:1, H2O:1' }]";
    check_all([false, true], |double_flux| {
        let case = mixture("p = 1e5, T = 300, X = 'N2'").set("chemistry.enabled", false);
        let case = case
            .set("scheme.double_flux", double_flux)
            .set("sponge", sponge);
        let run = case
            .table("time", "end = 3e-6")
            .set("output.fields", "[p, T, X_H2O]")
            .run();
        assert_eq!(run.figure("repeated_steps"), 0.0);
        for (name, value) in [("p", 2e5), ("T", 500.0), ("X_H2O", 0.5)] {
            assert_near(name, run.solution().field(name)[0], value, 1e-9 * value);
        }
    });
}

#[test]
fn a_sponge_swallows_sound() {
    let tube = Case::blank()
        .table("mesh", "cells = [100], upper = 2")
        .table("initial", "T = 1, p = '1 + 1e-3*exp(-(x/0.1)^2)'")
        .sides("slip", "")
        .set("sponge", "[{ rate = '20*max(x - 1, 0)^2', T = 1, p = 1 }]");
    let end = tube.table("time", "end = 3.2").run().solution();
    assert!(largest(end.field("velocity")) < 1e-3 * 1e-3);
}

fn channel() -> Case {
    Case::blank()
        .table(
            "mesh",
            "cells = [3, 12], lower = [0, -1], upper = 1, map = ['x', 'tanh(y)/tanh(1)']",
        )
        .periodic(0..1)
        .set("gas.viscosity", 0.1)
        .table("initial", "rho = 2, T = 100")
        .sides("wall", "T = 100")
        .set("source.mass_flux", "[0.6]")
}

/// Poiseuille's flow needs 3 mu U / h².
#[test]
fn a_held_mass_flux_finds_the_force_of_poiseuille() {
    let rows = [
        ("steady = true", 0.0),
        ("end = 8, dt = 0.5, method = 'implicit'", 0.0),
        ("end = 8", 0.02),
    ];
    check_all(rows, |(time, help)| {
        let run = channel()
            .table("time", time)
            .set("source.force", format!("[{help}]"))
            .run();
        let force = *run.history("driving_force").last().unwrap();
        assert_near(time, force + help, 0.09, 2e-4);
        assert_near(
            "the momentum",
            run.solution().momentum(0),
            1.2,
            if time.starts_with("steady") {
                1e-6
            } else {
                1e-12
            },
        );
    });
}

#[test]
fn a_steady_channel_converges_on_cells_that_crowd_to_its_walls() {
    let case = channel()
        .set("mesh.cells", "[3, 48]")
        .set("mesh.map", "['x', 'tanh(2.8*y)/tanh(2.8)']");
    let case = case
        .set("source.mass_flux", "[2]")
        .table("time", "steady = true, steps = 100");
    // Dean (1978) gives cf = 0.073 Re^(-1/4), with Re over the whole height.
    let turbulent = case
        .clone()
        .set("gas.viscosity", 2.0 / 6875.0)
        .set("rans.model", "sa");
    let rows = [
        (case.set("gas.viscosity", 0.002), 0.006, 0.002),
        (
            turbulent.set("initial.viscosity_ratio", 10),
            0.073 / 13750_f64.powf(0.25),
            0.06,
        ),
    ];
    check_all(rows, |(case, exact, share)| {
        let run = case.run();
        assert_eq!(run.summary()["converged"], true);
        assert_near(
            "the force",
            *run.history("driving_force").last().unwrap(),
            exact,
            share * exact,
        );
        assert_near("the momentum", run.solution().momentum(0), 4.0, 1e-5);
    });
}

#[test]
fn a_source_that_stops_making_sense_is_named() {
    let case = still().set("source.heat", "sqrt(0.02 - t)");
    case.attempt()
        .expect(1, &["heat is not finite in cell", "just after t = "]);
}

#[test]
fn sources_are_the_same_on_ranks_and_after_a_restart() {
    let case = channel()
        .set("source.heat", "t + x")
        .set("sponge", "[{ rate = 'x', rho = 2, T = '99 + t' }]");
    assert_reproducible(&case, &[], &[]);
    assert_reproducible(&channel().table("time", "steady = true"), &[], &[]);
}

/// Steam at 1000 K absorbs 5.57547 per metre and atmosphere, by the sum of its fit's coefficients.
#[test]
fn hot_steam_radiates_to_its_surroundings() {
    let case = mixture("p = '2*atm', T = 1000, X = 'H2O:1, N2:3'").set("chemistry.enabled", false);
    let run = case
        .table("gas.radiation", "T = 500")
        .table("time", "end = 1e-6")
        .run();
    let loss = 4.0 * 5.670_374e-8 * 0.5 * 5.57547 * (1e12 - 6.25e10);
    assert_near("the loss", -gain(&run, "energy") / 1e-6, loss, 1e-4 * loss);
}

#[test]
fn a_spark_lights_a_mixture_only_if_it_is_strong_enough() {
    let burnt = |joules: f64| {
        let run = Case::example("spark")
            .set("define.energy", joules)
            .set("mesh.cells", "[24]")
            .set("time.end", 6e-5)
            .run();
        gain(&run, "mass_H2O")
    };
    assert!(burnt(100.0) < 1e-12);
    assert!(burnt(400.0) > 1e-5);
}

#[test]
fn a_source_that_makes_no_sense_is_refused_with_its_place() {
    let closed = still().set("mesh.periodic", "['y']").sides("slip", "");
    let rows = [
        (
            still().set("source.heat", "log(x - 0.5)"),
            "heat is not finite in cell",
        ),
        (
            still().set("sponge", "[{ rate = 'x - 0.5', p = 1, T = 1 }]"),
            "rate is negative",
        ),
        (
            still().set("sponge", "[{ rate = 1 }]"),
            "needs two of rho, p and T",
        ),
        (
            still().set("source.gravity", "[0, 0, -9.81]"),
            "has a z component, but the mesh is 2D",
        ),
        (
            still().set("source.gravity", -9.81),
            "give its direction too",
        ),
        (still().set("source.mass_flux", "[0, 0]"), "has a direction"),
        (
            closed.set("source.mass_flux", "[1]"),
            "no way through the mesh",
        ),
        (
            still()
                .set("source.heat", "t")
                .table("time", "steady = true"),
            "depends on t",
        ),
    ];
    check_all(rows, |(case, words)| {
        drop(case.attempt().expect(2, &[words, "-->"]))
    });
}

/// Between walls at two temperatures, Soret's flux and Fick's come to cancel, so that the mole
/// fraction of hydrogen rises by the thermal diffusion ratio for each unit of ln T.
#[test]
fn hydrogen_gathers_at_the_hot_wall() {
    /// From the coefficients of Cantera 3.2 at 500 K.
    const RATIO: f64 = 0.0765;
    let walls =
        "[{ on = 'x_min', type = 'wall', T = 480 }, { on = 'x_max', type = 'wall', T = 520 }]";
    let case = mixture("p = 1e5, T = 500, X = 'H2:3, N2:7'")
        .table("mesh", "cells = [10], upper = 1e-4, jitter = 0.2")
        .table("gas", "mechanism = 'built-in:hydrogen', soret = true")
        .set("chemistry.enabled", false)
        .set("boundary", walls);
    let run = case
        .table("time", "steady = true")
        .set("output.fields", "[T, X_H2]")
        .run();
    let [moles, temperatures] = ["X_H2", "T"].map(|name| run.solution().field(name));
    let found = (moles[9] - moles[0]) / (temperatures[9] / temperatures[0]).ln();
    assert_near("the ratio", found, RATIO, 0.02 * RATIO);
    assert_near("the hydrogen", gain(&run, "mass_H2"), 0.0, 1e-18);
}
