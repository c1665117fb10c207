//! The ways to give a mixture's amounts, and a profile to start from.

use std::fs;

use crate::support::case::Case;
use crate::support::process::{Process, eider};
use crate::support::{assert_near, check_all};

fn tube(amounts: &str) -> Case {
    Case::blank()
        .table("gas", "mechanism = 'built-in:hydrogen'")
        .table("mesh", "cells = [4], upper = 1")
        .table("initial", format!("p = 1e5, T = 300, {amounts}"))
        .sides("symmetry", "")
        .table("time", "steps = 0")
}

#[test]
fn a_string_gives_the_bits_of_its_table() {
    check_all(
        [
            (
                "X = 'H2:2, O2:1 n2: 3.76'",
                "X = { H2 = 2, O2 = 1, N2 = 3.76 }",
            ),
            ("Y = 'N2'", "Y = { N2 = 1 }"),
        ],
        |(string, table)| {
            assert_eq!(
                tube(string).run().state_hash(),
                tube(table).run().state_hash()
            );
        },
    );
}

#[test]
fn an_equivalence_ratio_may_vary() {
    // Two moles of hydrogen burn one of oxygen, of which the fuel brings a little.
    let run = tube("phi = '4*x', fuel = 'H2:1, O2:0.1', oxidiser = { O2 = 1, N2 = 3.76 }").run();
    let (hydrogen, nitrogen) = (run.solution().field("Y_H2"), run.solution().field("Y_N2"));
    let expected = tube("X = { H2 = '10*x', O2 = '1 + x', N2 = 3.76 }")
        .run()
        .solution();
    for (found, name) in [(hydrogen, "Y_H2"), (nitrogen, "Y_N2")] {
        for (found, expected) in found.into_iter().zip(expected.field(name)) {
            assert_near(name, found, expected, 1e-14);
        }
    }
    let state = [
        "mixture",
        "built-in:hydrogen",
        "--T",
        "300",
        "--p",
        "1e5",
        "--json",
    ];
    let lean =
        Process::run(eider(&state).args(["--phi", "0.5", "--fuel", "H2", "--oxidiser", "O2"]))
            .json();
    assert_near(
        "the molar mass",
        lean["mean_molecular_weight"].as_f64().unwrap(),
        17.007,
        1e-12,
    );
}

#[test]
fn amounts_that_make_no_gas_are_refused_with_the_cause() {
    let rows = [
        ("X = 'H2:2, O3:1'", "no species \"O3\""),
        ("X = 'H2:2, O2:-1'", "negative"),
        ("X = 'H2', phi = 1", "only 1 of X, Y, phi"),
        ("phi = 1, fuel = 'H2'", "oxidiser"),
        (
            "phi = 1, fuel = 'N2', oxidiser = 'O2'",
            "the fuel needs no oxygen",
        ),
        (
            "phi = 1, fuel = 'H2', oxidiser = 'H2O'",
            "no oxygen to spare",
        ),
        (
            "phi = 1, fuel = { H2 = 'x' }, oxidiser = 'O2'",
            "may not depend on x",
        ),
        ("X = 'H2', fuel = 'H2'", "only with a mechanism, and phi"),
    ];
    check_all(rows, |(amounts, cause)| {
        drop(tube(amounts).attempt().expect(2, &[cause]))
    });
}

#[test]
fn a_profile_in_other_units_than_the_mesh_is_not_taken_silently() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("measured.csv");
    for (text, status, words) in [
        ("x,u\n200,1\n800,2\n", 2, "misses the mesh"),
        ("x,u\n0,1\n800,2\n", 0, "give its unit"),
        ("x [mm],u\n200,1\n800,2\n", 0, "done"),
    ] {
        fs::write(&path, text).unwrap();
        let run = tube(&format!("X = 'N2', profile = {path:?}"))
            .attempt()
            .expect(status, &[words]);
        assert_eq!(run.process.stderr.contains("measured.csv"), words != "done");
    }
}
