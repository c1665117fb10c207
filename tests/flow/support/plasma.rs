//! The linear waves of `cases/linear_wave.toml`.

use super::case::Case;
use super::differences;
use super::run::Snapshot;

pub const WAVES: [&str; 4] = ["fast", "alfven", "slow", "entropy"];

/// Density, momenta, energy and field, each as a column.
fn conserved(solution: &Snapshot) -> [Vec<f64>; 8] {
    let [density, pressure, velocity, field] =
        ["rho", "p", "velocity", "B"].map(|name| solution.field(name));
    let square = |vector: &[f64], cell: usize| {
        vector[3 * cell..][..3]
            .iter()
            .map(|value| value * value)
            .sum::<f64>()
    };
    std::array::from_fn(|column| {
        let value = |cell: usize| match column {
            0 => density[cell],
            1..4 => density[cell] * velocity[3 * cell + column - 1],
            4 => {
                1.5 * pressure[cell]
                    + 0.5 * (density[cell] * square(&velocity, cell) + square(&field, cell))
            }
            _ => field[3 * cell + column - 5],
        };
        (0..density.len()).map(value).collect()
    })
}

/// After one period on 2n by n by n cells: the root of the sum of the squares of the mean errors.
pub fn wave_error(wave: &str, flux: &str, n: usize) -> f64 {
    let number = 1 + WAVES.iter().position(|&name| name == wave).unwrap();
    let case = Case::example("linear_wave")
        .set("define.wave", number)
        .set("define.n", n)
        .set("scheme.flux", flux);
    let (start, end) = (
        conserved(&case.clone().set("time.steps", 0).run().solution()),
        conserved(&case.run().solution()),
    );
    let mean_error = |column: usize| {
        differences(&end[column], &start[column]).sum::<f64>() / start[0].len() as f64
    };
    (0..8)
        .map(|column| mean_error(column).powi(2))
        .sum::<f64>()
        .sqrt()
}
