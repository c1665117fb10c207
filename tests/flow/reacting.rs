//! Mixtures that react.

use std::fs;
use std::process::Command;

use crate::support::case::Case;
use crate::support::front::front;
use crate::support::mixture::{check_fractions, flame_speed};
use crate::support::process::{Process, eider};
use crate::support::restart::assert_unbroken;
use crate::support::run::Run;
use crate::support::{assert_near, check_all};

/// Twelve steps in which one side burns.
fn burning(reconstruction: &str) -> Case {
    let case = Case::file("host/commands/verify/mixture.toml").set("define.dimension", 2);
    let case = case
        .table(
            "mesh",
            "cells = [12, 5], upper = 1, shape = 'mixed', jitter = 0.15",
        )
        .reconstruction(reconstruction);
    case.set("time.steps", 12)
        .set("output.history_every", 5)
        .set("output.probes", "[[0.1, 0.5]]")
}

#[test]
fn still_gas_ignites_as_a_reactor_does_and_keeps_its_elements() {
    let state = ["--T", "1200", "--p", "101325", "--X", "H2:2,O2:1,N2:3.76"];
    let arguments = [
        &[
            "reactor",
            "cases/hydrogen.yaml",
            "--json",
            "--end",
            "6e-5",
            "--device",
            "cpu",
        ][..],
        &state,
    ]
    .concat();
    let reactor = Process::run(&mut eider(&arguments)).json();
    // Cantera's, from the same coefficients.
    assert_near(
        "the delay",
        reactor["delay_400K"].as_f64().unwrap() / 44.2773e-6,
        1.0,
        1e-3,
    );

    let case = Case::example("reactive_shock_tube")
        .table("mesh", "cells = [4], upper = 0.01")
        .sides("slip", "");
    let run = case
        .table(
            "initial",
            "T = 1200, p = 'atm', X = { H2 = 2, O2 = 1, N2 = 3.76 }",
        )
        .set("time.end", 6e-5)
        .run();
    assert_near(
        "T",
        run.solution().field("T")[2],
        reactor["end"]["T"].as_f64().unwrap(),
        0.1,
    );
    let history = |name: &str| run.history(name);
    let hydrogen = [
        ("H2", 1.0),
        ("H", 1.0),
        ("OH", 1.008 / 17.007),
        ("H2O", 2.016 / 18.015),
        ("HO2", 1.008 / 33.006),
        ("H2O2", 2.016 / 34.014),
    ];
    let atoms = |row: usize| {
        hydrogen
            .iter()
            .map(|(name, share)| share * history(&format!("mass_{name}"))[row])
            .sum::<f64>()
    };
    let last = history("time").len() - 1;
    assert!(history("mass_H2")[last] < 0.3 * history("mass_H2")[0]);
    assert_near("the hydrogen atoms", atoms(last) / atoms(0), 1.0, 1e-13);
    assert_near(
        "the energy",
        history("energy")[last] / history("energy")[0],
        1.0,
        1e-14,
    );
}

#[test]
fn the_shock_tube_detonates_with_muscl_and_teno() {
    check_all(["muscl", "teno5"], |scheme| {
        let run = Case::example("reactive_shock_tube")
            .set("mesh.cells", 200)
            .reconstruction(scheme)
            .run();
        let solution = run.solution();
        check_fractions(&solution);
        let (shock, flame) = (
            front(&solution.field("p"), 1e5),
            front(&solution.field("Y_H2O"), 0.04),
        );
        assert_near(
            "the cells from the shock to the flame",
            shock - flame,
            1.0,
            1.5,
        );
        assert_near("the front", 0.12 * (shock + 0.5) / 200.0, 0.1, 0.005);
    });
}

#[test]
fn a_detonation_runs_at_the_chapman_jouguet_speed() {
    let case = Case::example("detonation")
        .set("mesh.cells", 500)
        .set("chemistry.rtol", 1e-4);
    let series = case.run().series();
    let place = |index: usize| {
        (
            series[index].0,
            front(&series[index].1.field("p"), 5e4) / 50.0,
        )
    };
    let (from, to) = (place(4), place(series.len() - 1));
    assert_near(
        "the speed",
        (to.1 - from.1) / (to.0 - from.0) / 1616.93,
        1.0,
        0.01,
    );
}

#[test]
fn a_thickened_flame_burns_at_the_laminar_speed() {
    let case = Case::example("flame")
        .set("mesh.cells", 60)
        .set("mesh.upper", 9e-3)
        .set("time.end", 1.5e-3)
        .set("chemistry.rtol", 1e-4);
    let thickening =
        "thickness = 3.28e-4, speed = 2.331, T_unburnt = 300, T_burnt = 2390, cells = 11";
    let run = case
        .set("define.burnt", "'(1 + tanh((x - 3e-3)/7e-4))/2'")
        .table("les.thickened_flame", thickening)
        .run();
    check_fractions(&run.solution());
    assert_near("the speed", flame_speed(&run, 0.6) / 2.331, 1.0, 0.05);
}

#[test]
fn a_wrinkled_detonation_makes_transverse_waves() {
    let run = Case::example("cellular_detonation")
        .set("mesh.cells", "[70, 15]")
        .set("time.end", 4e-5)
        .set("chemistry.rtol", 1e-4)
        .run();
    check_fractions(&run.solution());
    let across = run
        .solution()
        .field("velocity")
        .into_iter()
        .skip(1)
        .step_by(3)
        .fold(0.0, f64::max);
    assert!(across > 50.0, "{across}");
    assert_near(
        "the front",
        front(&run.solution().field("p")[..70], 5e4) * 0.002,
        0.1,
        0.01,
    );
}

fn assert_same(run: &Run, expected: &Run) {
    assert_eq!(run.state_hash(), expected.state_hash());
    assert_eq!(
        run.solution().field("Y_OH"),
        expected.solution().field("Y_OH")
    );
}

#[test]
fn output_and_restarts_do_not_change_the_bits() {
    check_all(
        [
            burning("muscl"),
            burning("teno3").set("scheme.double_flux", true),
        ],
        |case| {
            let unbroken = case.run();
            assert!(unbroken.history("probe0_Y_OH")[1] > 0.0);
            let every = unbroken.summary()["time"].as_f64().unwrap() / 7.3;
            assert_same(
                &case
                    .clone()
                    .set("output.every", every)
                    .set("output.history_every", 1)
                    .run(),
                &unbroken,
            );
            let job = case.set("time.wall_limit", 1e-9).restart("latest");
            let run = (1..12).fold(job.attempt(), |run, _| run.then(&job));
            assert_unbroken(&run.expect(0, &["restarting from"]), &unbroken);
        },
    );
}

#[test]
#[cfg(feature = "mpi")]
fn ranks_that_lend_cells_give_the_same_bits() {
    check_all(["muscl", "teno3"], |scheme| {
        let (case, alone) = (burning(scheme), burning(scheme).run());
        for ranks in [2, 3] {
            let run = case.clone().ranks(ranks).run();
            assert_same(&run, &alone);
            assert_eq!(run.read("history.csv"), alone.read("history.csv"));
        }
        let first = case.clone().set("time.steps", 5).ranks(3).run();
        assert_same(&first.then(&case.ranks(2).restart("latest")), &alone);
    });
}

#[test]
fn a_checkpoint_of_other_species_is_refused() {
    let (case, other) = (
        burning("muscl").set("time.steps", 1),
        "{ mechanism = 'built-in:propane' }",
    );
    let state = "T = '300 + dimension', p = 1e5, X = { N2 = 1 }";
    let propane = case
        .clone()
        .set("gas", other)
        .table("initial", state)
        .sides("slip", "")
        .restart("latest");
    case.run()
        .then(&propane)
        .expect(2, &["another gas", "[H2, H, ", "[C3H8, "]);
}

#[test]
fn a_cell_that_cannot_react_is_given_as_a_command() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("wild.yaml");
    let text =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/cases/hydrogen.yaml")).unwrap();
    fs::write(&file, text.replace("A: 38700, b: 2.7", "A: 38700, b: 95")).unwrap();
    let run = burning("muscl")
        .set("gas.mechanism", file.display())
        .attempt();
    let run = run.expect(
        1,
        &[
            "the reactions of cell",
            "could not be integrated",
            "the last good state",
        ],
    );
    let command = run
        .process
        .stderr
        .lines()
        .find_map(|line| line.trim().strip_prefix("eider reactor"))
        .unwrap();
    let script = format!(
        "'{}' reactor {command} --device cpu",
        env!("CARGO_BIN_EXE_eider")
    );
    Process::run(Command::new("sh").args(["-c", &script])).expect(1, &["error: "]);
}
