//! Gauss rules with more points than the kernels have.

use std::f64::consts::PI;
use std::sync::LazyLock;

use eider_core::geometry::FacePoint;

const MOST_POINTS: usize = 6;

/// The positions in [0, 1] and the weights of the Gauss-Legendre rule of one to six points.
pub(super) fn line_rule(count: usize) -> &'static [(f64, f64)] {
    static RULES: LazyLock<[Vec<(f64, f64)>; MOST_POINTS + 1]> = LazyLock::new(|| {
        std::array::from_fn(|count| (0..count).map(|index| root(count, index)).collect())
    });
    &RULES[count]
}

/// By Newton's method on Legendre's polynomial.
fn root(count: usize, index: usize) -> (f64, f64) {
    let degree = count as f64;
    let (mut place, mut slope) = (-libm::cos(PI * (index as f64 + 0.75) / (degree + 0.5)), 0.0);
    for _ in 0..8 {
        let (mut lower, mut value) = (1.0, place);
        for step in (1..count).map(|step| step as f64) {
            (lower, value) = (
                value,
                ((2.0 * step + 1.0) * place * value - step * lower) / (step + 1.0),
            );
        }
        slope = degree * (lower - place * value) / (1.0 - place * place);
        place -= value / slope;
    }
    (
        0.5 * (1.0 + place),
        1.0 / ((1.0 - place * place) * slope * slope),
    )
}

/// The product rule on an edge, a quadrilateral, or a triangle seen as a collapsed one.
pub(super) fn face_rule(
    corner_count: usize,
    per_direction: usize,
) -> impl Iterator<Item = FacePoint> {
    let across = line_rule(if corner_count > 2 { per_direction } else { 1 });
    across.iter().flat_map(move |&(t, outer)| {
        line_rule(per_direction)
            .iter()
            .map(move |&(s, inner)| match corner_count {
                3 => FacePoint {
                    u: s * (1.0 - t) - 1.0 / 3.0,
                    v: t - 1.0 / 3.0,
                    weight: 2.0 * (1.0 - t) * inner * outer,
                },
                _ => FacePoint {
                    u: s - 0.5,
                    v: t - 0.5,
                    weight: inner * outer,
                },
            })
    })
}
