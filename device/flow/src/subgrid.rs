//! Eddy viscosities for large-eddy simulation, as functions of the velocity gradient.

use eider_core::math::{Matrix, cross, dot, fma, max, min, scale, sqrt};

pub const PRANDTL: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum SubgridModel {
    None,
    Sigma,
    Wale,
    Vreman,
}

impl SubgridModel {
    /// The kinematic eddy viscosity over the square of the filter's width.
    #[inline(always)]
    pub fn rate(self, gradient: &Matrix) -> f64 {
        let size = sqrt(squared_norm(gradient));
        if self == Self::None || size < 1e-100 {
            return 0.0;
        }
        // Every model is of degree one in the gradient. At unit size, its high powers stay in range.
        let mut unit = *gradient;
        for row in 0..3 {
            unit[row] = scale(1.0 / size, unit[row]);
        }
        size * match self {
            Self::Sigma => 1.35 * 1.35 * sigma(&unit),
            Self::Wale => 0.5 * 0.5 * wale(&unit),
            _ => 0.07 * sqrt(squared_norm(&cofactors(&unit))),
        }
    }
}

#[inline(always)]
fn squared_norm(matrix: &Matrix) -> f64 {
    dot(matrix[0], matrix[0]) + dot(matrix[1], matrix[1]) + dot(matrix[2], matrix[2])
}

/// Their squares sum to the second invariant of `g transpose(g)`, which is all that the model of
/// Vreman (2004) needs.
#[inline(always)]
fn cofactors(matrix: &Matrix) -> Matrix {
    [
        cross(matrix[1], matrix[2]),
        cross(matrix[2], matrix[0]),
        cross(matrix[0], matrix[1]),
    ]
}

/// Nicoud and others (2011), from the singular values of a gradient of unit norm.
#[inline(always)]
fn sigma(gradient: &Matrix) -> f64 {
    let cofactors = cofactors(gradient);
    let (second, determinant) = (
        squared_norm(&cofactors),
        dot(gradient[0], cofactors[0]).abs(),
    );
    // The largest root of x³ - x² + second x - determinant², by the cosine formula.
    let radius = sqrt(max(1.0 / 9.0 - second / 3.0, 1e-60));
    let skew = fma(0.5 * determinant, determinant, 1.0 / 27.0 - second / 6.0);
    let largest = fma(
        2.0 * radius,
        cosine_of_third(skew / (radius * radius * radius)),
        1.0 / 3.0,
    );
    // The other two follow from their product and sum, without cancellation when they are small.
    let product = determinant * determinant / largest;
    let half_sum = 0.5 * (second - product) / largest;
    let middle = half_sum + sqrt(max(fma(half_sum, half_sum, -product), 0.0));
    if middle < 1e-60 {
        return 0.0;
    }
    let (first, second, third) = (sqrt(largest), sqrt(middle), sqrt(product / middle));
    max(third * (first - second) * (second - third) / largest, 0.0)
}

/// cos(acos(x) / 3) by Newton's method, which is far cheaper on a GPU than the two functions.
#[inline(always)]
fn cosine_of_third(cosine: f64) -> f64 {
    // With h = cos(acos(x) / 2), the result is (1 + h z) / 2, where z² (h z + 3) = 4.
    let half = sqrt(0.5 * (1.0 + min(max(cosine, -1.0), 1.0)));
    let mut root = fma(-0.1547, half, 1.1547);
    for _ in 0..3 {
        root -= fma(root * root, fma(half, root, 3.0), -4.0) / (3.0 * root * fma(half, root, 2.0));
    }
    0.5 * fma(half, root, 1.0)
}

/// Nicoud and Ducros (1999).
#[inline(always)]
fn wale(gradient: &Matrix) -> f64 {
    let squared = |row: usize, column: usize| {
        dot(
            gradient[row],
            [
                gradient[0][column],
                gradient[1][column],
                gradient[2][column],
            ],
        )
    };
    let mean = (squared(0, 0) + squared(1, 1) + squared(2, 2)) * (1.0 / 3.0);
    let (mut strain, mut deviator) = (0.0, 0.0);
    for row in 0..3 {
        for column in 0..3 {
            let rate = 0.5 * (gradient[row][column] + gradient[column][row]);
            let part = 0.5 * (squared(row, column) + squared(column, row))
                - if row == column { mean } else { 0.0 };
            (strain, deviator) = (fma(rate, rate, strain), fma(part, part, deviator));
        }
    }
    deviator * sqrt(deviator)
        / fma(
            strain * strain,
            sqrt(strain),
            deviator * sqrt(sqrt(deviator)),
        )
}

#[cfg(test)]
mod tests {
    use super::SubgridModel::{Sigma, Vreman, Wale};

    /// The values are worked out from the formulas, without their constants.
    #[test]
    fn models_give_their_values_in_simple_flows() {
        let diagonal = |x: f64, y: f64, z: f64| [[x, 0.0, 0.0], [0.0, y, 0.0], [0.0, 0.0, z]];
        let rotation = [[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0; 3]];
        let shear = [[0.0, 1.0, 0.0], [0.0; 3], [0.0; 3]];
        let cases = [
            (rotation, [0.0, 0.9036, 0.5_f64.sqrt()]),
            (shear, [0.0, 0.0, 0.0]),
            (diagonal(2.0, -1.0, -1.0), [0.0, 0.1506, 1.5_f64.sqrt()]),
            (diagonal(1.0, 1.0, 1.0), [0.0, 0.0, 1.0]),
            (diagonal(0.0, 0.0, 0.0), [0.0, 0.0, 0.0]),
        ];
        for (gradient, expected) in cases {
            for ((model, constant), expected) in
                [(Sigma, 1.35 * 1.35), (Wale, 0.25), (Vreman, 0.07)]
                    .into_iter()
                    .zip(expected)
            {
                assert!(
                    (model.rate(&gradient) / constant - expected).abs() < 1e-4,
                    "{model:?} of {gradient:?}"
                );
            }
        }
    }

    #[test]
    fn sigma_follows_the_singular_values() {
        // Singular values 5, 3 and 0.5, turned about z.
        let gradient = [[3.0, 2.4, 0.0], [-4.0, 1.8, 0.0], [0.0, 0.0, -0.5]];
        assert!((Sigma.rate(&gradient) / (1.35 * 1.35) - 0.5 * 2.0 * 2.5 / 25.0).abs() < 1e-13);
    }
}
