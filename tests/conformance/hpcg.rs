//! Residuals and iteration counts, against those of the reference HPCG.

use std::fs;

use serde_json::Value;

use crate::support::process::{Process, eider};
use crate::support::run::read_column;
use crate::support::{assert_near, check_all};
use crate::{coloured_hpcg, shared};

fn text(name: &str) -> String {
    fs::read_to_string(shared(&format!("reference/hpcg/{name}"))).unwrap()
}

fn rate(side: &str, options: &[&str]) -> Value {
    Process::run(
        eider(&[
            "hpcg", "--device", "cpu", "--json", "--size", side, side, side,
        ])
        .args(options),
    )
    .expect(0, &[])
    .json()
}

#[test]
fn the_natural_order_has_the_residuals_of_the_reference() {
    let summary: Value = serde_json::from_str(&text("summary.json")).unwrap();
    check_all(
        [(0, "16", "ell"), (1, "32", "dia"), (2, "64", "ell")],
        |(index, side, format)| {
            let stable = &summary[index]["history_stable_through_iteration"];
            let rating = rate(
                side,
                &[
                    "--ordering",
                    "natural",
                    "--format",
                    format,
                    "--iterations",
                    &stable.to_string(),
                ],
            );
            let expected = read_column(&text("residual_history.csv"), &[side; 3].join("x"));
            for (iteration, found) in rating["residuals"]
                .as_array()
                .unwrap()
                .iter()
                .enumerate()
                .skip(1)
            {
                assert_near(
                    &format!("iteration {iteration} at {side}"),
                    found.as_f64().unwrap() / expected[iteration - 1],
                    1.0,
                    1e-6,
                );
            }
        },
    );
}

#[test]
#[ignore = "long: `make conformance` runs it"]
fn colours_take_the_iterations_of_the_reference() {
    let table = text("coloured_orderings.csv");
    let rows = table
        .lines()
        .map(|line| line.split(',').collect::<Vec<_>>());
    let used = rows.filter(|row| {
        matches!((row[1], row[2]), ("8", "descending") | ("27", "ascending"))
            && !row[0].starts_with("104")
    });
    check_all(used, |row| {
        let rating = rate(&row[0][..2], &["--colors", row[1], "--format", "dia"]);
        let side: usize = row[0][..2].parse().unwrap();
        // Smaller grids converge past round-off.
        let is_counted = side == 64;
        let mut expected: f64 = row[4].parse().unwrap();
        let mut iterations = is_counted.then(|| row[3].parse::<usize>().unwrap());
        if row[1] == "8" {
            // The table lacks Eider's order. A plain solver that gives the table's row stands in.
            let plain = |order| {
                let mut residuals = coloured_hpcg::residuals(side, order);
                let tenth = residuals.nth(9).unwrap();
                let count = is_counted.then(|| {
                    let goal = read_column(&text("residual_history.csv"), row[0])[49];
                    11 + residuals.take(90).position(|found| found <= goal).unwrap()
                });
                (tenth, count)
            };
            let (tenth, count) = plain([7, 6, 5, 4, 3, 2, 1, 0]);
            assert_near("the plain solver", tenth / expected, 1.0, 1e-6);
            assert_eq!(count, iterations, "the plain solver");
            (expected, iterations) = plain([7, 6, 5, 3, 4, 2, 1, 0]);
            assert!(iterations <= count, "{iterations:?} iterations");
        }
        assert_near(
            row[0],
            rating["residuals"][10].as_f64().unwrap() / expected,
            1.0,
            1e-6,
        );
        if let Some(iterations) = iterations {
            assert_eq!(rating["iterations"], iterations);
        }
    });
}
