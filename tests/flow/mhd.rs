//! Magnetohydrodynamics.

mod examples;
mod high_order;
mod inflow;
mod physics;
mod positivity;
mod refinement;
mod shocks;
mod walls;

use crate::support::case::Case;
use crate::support::plasma::wave_error;
use crate::support::restart::assert_unbroken;
use crate::support::run::Run;
use crate::support::{assert_near, check_all, differences, largest};

const AXES: [&str; 3] = ["x", "y", "z"];
/// Each dimension with each of its axes.
const DIRECTIONS: [(usize, usize); 6] = [(1, 0), (2, 0), (2, 1), (3, 0), (3, 1), (3, 2)];
const FLUXES: [&str; 3] = ["hlld", "hlle", "roe"];

/// Six violent steps in 3D, with every kind of boundary.
fn plasma() -> Case {
    let case = Case::file("host/commands/verify/plasma.toml").table(
        "mesh",
        "cells = [9, 5, 3], upper = [1, 1, 0.3], periodic = ['z']",
    );
    case.set("output.history_every", 2)
        .set("output.probes", "[[0.3, 0.2, 0.1]]")
}

/// A plasma of gamma 5/3 in a unit box.
fn boxed(cells: &[usize], initial: &str) -> Case {
    Case::example("brio_wu")
        .table("mesh", format!("cells = {cells:?}, upper = 1"))
        .table("mhd", "")
        .table("initial", initial)
        .table("time", "end = 1")
}

/// A duct along an axis: the case, and a vector given along that axis and the two after it.
fn duct(
    dimension: usize,
    axis: usize,
    [length, width]: [usize; 2],
) -> (Case, impl Fn([&str; 3]) -> String) {
    let cells: Vec<_> = (0..dimension)
        .map(|own| if own == axis { length } else { width })
        .collect();
    let upper: Vec<_> = cells
        .iter()
        .map(|&count| count as f64 / length as f64)
        .collect();
    let periodic: Vec<_> = (0..dimension)
        .filter(|&own| own != axis)
        .map(|own| AXES[own])
        .collect();
    let mut case = boxed(&cells, "rho = 1, p = 1").set("mesh.upper", format!("{upper:?}"));
    if dimension > 1 {
        case = case.set("mesh.periodic", format!("{periodic:?}"));
    }
    (case, move |parts: [&str; 3]| {
        format!("{:?}", [0, 1, 2].map(|own| parts[(own + 3 - axis) % 3]))
    })
}

/// The largest change of a column of the history, over its first value.
fn drift(run: &Run, name: &str) -> f64 {
    let values = run.history(name);
    largest(values.iter().map(|value| value / values[0] - 1.0))
}

fn run_checked(case: Case) -> Run {
    let run = case.run();
    assert_near(
        "the divergence",
        largest(run.history("max_div_b")),
        0.0,
        1e-12,
    );
    run
}

fn check_conserved(run: &Run, momentum: [f64; 3]) {
    assert_eq!(run.summary()["floor_uses"], 0);
    for name in ["mass", "energy"] {
        let values = run.history(name);
        assert_near(name, values[values.len() - 1] / values[0], 1.0, 1e-14);
    }
    let (density, velocity) = (
        run.solution().field("rho"),
        run.solution().field("velocity"),
    );
    for axis in 0..3 {
        let total: f64 = density
            .iter()
            .enumerate()
            .map(|(cell, density)| density * velocity[3 * cell + axis])
            .sum();
        assert_near(
            "the momentum",
            total / density.len() as f64,
            momentum[axis],
            1e-13,
        );
    }
}

#[test]
fn a_fast_wave_returns_with_the_error_of_the_published_scheme() {
    // That of Athena++ with Roe's flux.
    check_all(["hlld", "roe"], |flux| {
        assert_near(flux, wave_error("fast", flux, 16) / 1.839e-7, 1.0, 0.1)
    });
    // HLLE damps more, and has no published figure.
    let order = (wave_error("fast", "hlle", 8) / wave_error("fast", "hlle", 16)).log2();
    assert!(order > 1.3, "{order}");
    run_checked(Case::example("linear_wave"));
}

#[test]
fn the_shock_tube_has_its_plateaus() {
    check_all(FLUXES, |flux| {
        let solution = run_checked(Case::example("brio_wu").set("scheme.flux", flux)).solution();
        assert_near(
            "the density behind the slow shock",
            solution.field("rho")[310],
            0.235,
            0.003,
        );
        assert_near(
            "the field ahead of it",
            solution.field("B")[3 * 380 + 1],
            -0.902,
            0.003,
        );
    });
}

#[test]
fn the_vortex_conserves_and_has_its_energies() {
    let run = run_checked(Case::example("orszag_tang"));
    check_conserved(&run, [0.0; 3]);
    for (name, expected) in [("kinetic_energy", 0.044748), ("magnetic_energy", 0.060331)] {
        assert_near(
            name,
            run.history(name).pop().unwrap() / expected,
            1.0,
            0.005,
        );
    }
}

#[test]
fn a_field_loop_gains_no_field_out_of_its_plane() {
    check_all(FLUXES, |flux| {
        let run = run_checked(
            Case::example("field_loop")
                .set("mesh.cells", "[48, 24]")
                .set("scheme.flux", flux),
        );
        check_conserved(&run, [2.0, 1.0, 1.0]);
        let field = run.solution().field("B");
        assert_near(
            "Bz over the loop's field",
            largest(field.iter().skip(2).step_by(3).map(|value| value.abs())) / 1e-3,
            0.0,
            1e-12,
        );
        let energy = run.history("magnetic_energy");
        assert!(
            energy.is_sorted_by(|earlier, later| later <= earlier)
                && energy[energy.len() - 1] > 0.4 * energy[0]
        );
    });
}

#[test]
fn a_blast_spreads_furthest_along_the_field() {
    let run = run_checked(Case::example("magnetised_blast").set("mesh.cells", "[24, 24, 24]"));
    check_conserved(&run, [0.0; 3]);
    let (density, at) = (run.solution().field("rho"), |x: usize, y: usize| {
        x + 24 * (y + 24 * 12)
    });
    let emptied =
        |cell: &dyn Fn(usize) -> usize| (12..24).filter(|&step| density[cell(step)] < 0.5).count();
    assert!(emptied(&|step| at(step, step)) > emptied(&|step| at(step, 23 - step)));
}

#[test]
fn a_reflecting_wall_is_a_mirror() {
    let initial =
        "rho = 1, p = '1 + 5*(abs(x) < 0.2)', velocity = ['-x', 'x^2'], B = [0, '1 + x^2', 0.5]";
    let tube = |mesh: &str| {
        Case::example("brio_wu")
            .table("mesh", mesh)
            .table("initial", initial)
            .sides("slip", "")
            .run()
            .solution()
            .field("p")
    };
    let (whole, half) = (
        tube("cells = [64], lower = -0.5, upper = 0.5"),
        tube("cells = [32], upper = 0.5"),
    );
    assert_near(
        "the difference",
        largest(differences(&whole[32..], &half)),
        0.0,
        1e-12,
    );
}

#[test]
fn a_state_boundary_sends_in_an_alfven_wave() {
    let wave = "1e-4*sin(2*pi*(t - x))^2*(t > x)";
    let state =
        format!("type = 'state', rho = 1, p = 1, velocity = [0, '-{wave}'], B = [1, '{wave}']");
    let case = Case::example("brio_wu")
        .table("mesh", "cells = [200], upper = 1")
        .table("initial", "rho = 1, p = 1, B = 1");
    let run = case
        .set(
            "boundary",
            format!("[{{ on = 'x_min', {state} }}, {{ on = '*', type = 'transmissive' }}]"),
        )
        .set("time.end", 0.75)
        .run();
    let field = run.solution().field("B");
    assert_near("the crest", field[3 * 100 + 1], 1e-4, 2e-6);
    assert_near("the field ahead", field[3 * 170 + 1], 0.0, 1e-9);
}

#[test]
fn output_and_restarts_do_not_change_the_bits() {
    let (case, unbroken) = (plasma(), plasma().run());
    assert_ne!(unbroken.summary()["repeated_steps"], 0);
    let every = unbroken.summary()["time"].as_f64().unwrap() / 4.3;
    assert_eq!(
        case.clone()
            .set("output.every", every)
            .threads(2)
            .run()
            .state_hash(),
        unbroken.state_hash()
    );
    let job = case.set("time.wall_limit", 1e-9).restart("latest");
    assert_unbroken(
        &(1..6)
            .fold(job.attempt(), |run, _| run.then(&job))
            .expect(0, &[]),
        &unbroken,
    );
}

#[test]
#[cfg(feature = "mpi")]
fn ranks_do_not_change_the_bits() {
    let vortex = Case::example("orszag_tang")
        .set("mesh.cells", "[12, 7]")
        .set("time.steps", 6);
    check_all([plasma(), vortex], |case| {
        let alone = case.run();
        for ranks in [2, 3, 8] {
            let run = case.clone().ranks(ranks).run();
            assert_eq!(
                (run.state_hash(), run.read("history.csv")),
                (alone.state_hash(), alone.read("history.csv"))
            );
            assert_eq!(
                (run.solution().field("B"), run.solution().centres()),
                (alone.solution().field("B"), alone.solution().centres())
            );
        }
        let first = case.clone().set("time.steps", 3).ranks(3).run();
        assert_eq!(
            first.then(&case.ranks(2).restart("latest")).state_hash(),
            alone.state_hash()
        );
    });
}

#[test]
fn faults_in_a_plasma_are_named() {
    let rows: [(_, _, &[_]); 10] = [
        ("initial.B", "['x']", &["not divergence-free", "A = ["]),
        ("initial.p", "'x'", &["not physical", "cell 0 at"]),
        (
            "mesh.jitter",
            "0.1",
            &["[mhd] cannot be used with a mesh that is not a plain box"],
        ),
        (
            "boundary.0.type",
            "wall",
            &["[mhd] cannot be used with a boundary"],
        ),
        ("boundary.0.on", "x_min", &["\"x_max\" has no condition"]),
        ("boundary.0.on", "y_min", &["no boundary \"y_min\""]),
        ("scheme.flux", "hllc", &["cannot be \"hllc\"", "hlld"]),
        ("gas.R", "1", &["gas is unused", "no [mhd]"]),
        ("output.probes", "[[0.6]]", &["outside the mesh"]),
        ("mesh.cells", "[4e9]", &["cells"]),
    ];
    check_all(rows, |(key, value, phrases)| {
        Case::example("brio_wu")
            .set(key, value)
            .attempt()
            .expect(2, phrases);
    });
}

#[test]
fn a_restart_with_other_periodic_sides_is_refused() {
    let closed = Case::example("orszag_tang")
        .set("mesh.cells", "[8, 8]")
        .set("time.steps", 2);
    let open = closed
        .clone()
        .set("mesh.periodic", "['x']")
        .sides("transmissive", "")
        .run();
    closed
        .restart(open.checkpoint(2))
        .attempt()
        .expect(2, &["`periodic`"]);
}
