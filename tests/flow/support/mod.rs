//! Runs the binary, and measures what it writes.

pub mod airfoil;
pub mod case;
pub mod front;
pub mod job;
pub mod mach_stem;
pub mod mixture;
pub mod oblique_shock;
pub mod plasma;
pub mod process;
pub mod restart;
pub mod run;
pub mod tube;

pub const RECONSTRUCTIONS: [&str; 5] = ["first-order", "teno3", "teno4", "teno5", "teno6"];

/// The largest magnitude, or NaN if there is one, so that no bound on it holds.
pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    let magnitudes = values.into_iter().map(f64::abs);
    magnitudes.max_by(f64::total_cmp).expect("no values")
}

/// Their magnitudes.
/// The mean amplitude of the wave of two cells in a row of values.
pub fn sawtooth(row: &[f64]) -> f64 {
    let teeth =
        (row.array_windows()).map(|[a, b, c, d, e]| (a + e - 4.0 * (b + d) + 6.0 * c) / 16.0);
    teeth.map(f64::abs).sum::<f64>() / (row.len() - 4) as f64
}

pub fn differences(first: &[f64], second: &[f64]) -> impl Iterator<Item = f64> {
    assert_eq!(first.len(), second.len());
    first.iter().zip(second).map(|(a, b)| (a - b).abs())
}

#[track_caller]
pub fn assert_near(what: &str, found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{what} is {found}, not within {tolerance:e} of {expected}"
    );
}

/// Checks every row before it fails, so that one run shows all that miss.
#[track_caller]
pub fn check_all<Row>(rows: impl IntoIterator<Item = Row>, check: impl Fn(Row)) {
    let attempt = |row| std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(row)));
    let failures = rows.into_iter().map(attempt).filter(Result::is_err).count();
    assert!(failures == 0, "{failures} rows failed");
}
