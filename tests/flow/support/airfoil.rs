//! The force coefficients of the airfoil in cases/naca0012.toml.

use super::run::Run;

/// Those of the last step, on the boundary with this name.
pub fn lift_and_drag(run: &Run, boundary: &str) -> (f64, f64) {
    let force = |axis| run.history(&format!("{boundary}_f{axis}")).pop().unwrap();
    let [x, y] = ["x", "y"].map(force);
    let (sine, cosine) = 1.25_f64.to_radians().sin_cos();
    // The dynamic pressure is 1/2.
    (2.0 * (y * cosine - x * sine), 2.0 * (x * cosine + y * sine))
}
