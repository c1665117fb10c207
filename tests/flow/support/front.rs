//! Locates a shock that has still gas ahead of it.

/// Where `values` last falls through `level`, counted in samples from the first.
pub fn front(values: &[f64], level: f64) -> f64 {
    let behind = values.iter().rposition(|&value| value > level).unwrap();
    behind as f64 + (values[behind] - level) / (values[behind] - values[behind + 1])
}
