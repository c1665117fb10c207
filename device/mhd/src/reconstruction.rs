//! A variable's values on the two sides of a face, from its means in a row of cells.

use eider_core::math::{fma, max, min, quick_inverse};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Reconstruction {
    Plm,
    Ppm,
    WenoZ,
}

impl Reconstruction {
    pub const BY_NAME: &[(&str, Self)] = &[
        ("plm", Self::Plm),
        ("ppm", Self::Ppm),
        ("wenoz", Self::WenoZ),
    ];

    /// Whether its steps are those of SSPRK3, and not a predictor and a corrector.
    #[inline(always)]
    pub fn has_three_stages(self) -> bool {
        self != Self::Plm
    }

    /// The layers of ghost cells. They are even, so that they make whole cells of a coarser level.
    #[inline(always)]
    pub fn ghosts(self) -> usize {
        if self == Self::Plm { 2 } else { 4 }
    }
}

/// The one that is nearer to zero, or zero if they have opposite signs.
#[inline(always)]
pub fn minmod(one: f64, other: f64) -> f64 {
    max(min(one, other), 0.0) + min(max(one, other), 0.0)
}

/// With van Leer's slopes. The face is between the two cells in the middle.
#[inline(always)]
pub fn linear([before, left, right, after]: [f64; 4]) -> [f64; 2] {
    /// Keeps the product of two sums in range.
    const LEAST_STEP: f64 = 1e-150;
    let (behind, middle, ahead) = (left - before, right - left, after - right);
    let size = fma(2.0, middle.abs(), LEAST_STEP);
    let sums = [behind, ahead].map(|outer| fma(2.0, outer.abs(), size));
    // One division serves both slopes.
    let share = middle * quick_inverse(sums[0] * sums[1]);
    // Twice its size if it has the middle step's sign, and otherwise zero.
    let agreeing = |outer: f64| fma(1.0_f64.copysign(middle), outer, outer.abs());
    [
        fma(agreeing(behind) * sums[1], share, left),
        fma(agreeing(ahead) * sums[0], -share, right),
    ]
}

/// At the upper face of the cell in the middle, with the limiter of Colella and Sekora (2008), which
/// leaves smooth extrema as they are. They switch between a limit for extrema and one for monotone
/// cells. This takes the looser of the two, as a switch would let round-off break a flow's symmetry.
#[inline(always)]
pub fn parabolic([a, b, c, d, e]: [f64; 5]) -> f64 {
    let [behind, here, ahead] = [bend(a, b, c), bend(b, c, d), bend(c, d, e)];
    let up = at_face([b, c, d, e], [here, ahead]) - c;
    let down = c - at_face([a, b, c, d], [behind, here]);
    let curvature = 6.0 * (up - down);
    let kept = limited(curvature, [behind, here, ahead]);
    let share = kept * quick_inverse(curvature);
    let smooth = if kept.abs() > TINY { share * up } else { 0.0 };
    c + further(smooth, minmod(up, 2.0 * down))
}

/// Of two numbers that do not have opposite signs, the one that is further from zero.
#[inline(always)]
fn further(one: f64, other: f64) -> f64 {
    if one.abs() > other.abs() { one } else { other }
}

/// A number whose inverse is still in range.
const TINY: f64 = 1e-290;

#[inline(always)]
fn bend(behind: f64, here: f64, ahead: f64) -> f64 {
    (behind - here) + (ahead - here)
}

/// Of fourth order, unless that makes an extremum which the cells' curvatures do not bear out.
#[inline(always)]
fn at_face([_, left, right, _]: [f64; 4], [behind, ahead]: [f64; 2]) -> f64 {
    let (mean, curvature) = (0.5 * (left + right), 0.5 * (behind + ahead));
    let between = minmod(curvature, (3.0 * (right - left)).copysign(curvature));
    let smooth = limited(curvature, [behind, ahead, ahead]);
    fma(-1.0 / 6.0, further(between, smooth), mean)
}

/// It is zero unless all have one sign.
#[inline(always)]
fn limited(curvature: f64, [first, second, third]: [f64; 3]) -> f64 {
    const ALLOWANCE: f64 = 1.25;
    let sign = 1.0_f64.copysign(curvature);
    let least = min(sign * first, min(sign * second, sign * third));
    sign * max(min(sign * curvature, ALLOWANCE * least), 0.0)
}

/// At the upper face of the cell in the middle, by Borges and others (2008) with a power of 2. Their
/// epsilon is a share of tau here, so that units do not matter.
#[inline(always)]
pub fn weno_z([a, b, c, d, e]: [f64; 5]) -> f64 {
    let steps = [b - a, c - b, d - c, e - d];
    let roughness =
        |curvature: f64, slope: f64| fma(13.0 / 3.0 * curvature, curvature, slope * slope);
    let betas = [
        roughness(steps[1] - steps[0], fma(3.0, steps[1], -steps[0])),
        roughness(steps[2] - steps[1], steps[1] + steps[2]),
        roughness(steps[3] - steps[2], fma(3.0, steps[2], -steps[3])),
    ];
    let tau = (betas[0] - betas[2]).abs();
    let weight = |linear: f64, beta: f64| {
        let ratio = tau * quick_inverse(beta + fma(1e-20, tau, TINY));
        linear * fma(ratio, ratio, 1.0)
    };
    let weights = [
        weight(1.0, betas[0]),
        weight(6.0, betas[1]),
        weight(3.0, betas[2]),
    ];
    let rises = fma(
        weights[0],
        fma(5.0, steps[1], -2.0 * steps[0]),
        fma(
            weights[1],
            fma(2.0, steps[2], steps[1]),
            weights[2] * fma(4.0, steps[2], -steps[3]),
        ),
    );
    let total = 6.0 * (weights[0] + weights[1] + weights[2]);
    fma(rises, quick_inverse(total), c)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    type Method = fn([f64; 5]) -> f64;
    const METHODS: [(Method, f64); 2] = [(parabolic, 4.0), (weno_z, 5.0)];

    #[test]
    fn each_has_its_order_even_at_a_crest() {
        for (method, order) in METHODS {
            for face in [0.4_f64, core::f64::consts::FRAC_PI_2] {
                let error = |size: f64| {
                    let integral = |cell: usize| -(face + (cell as f64 - 3.0) * size).cos();
                    let mean = |cell: usize| (integral(cell + 1) - integral(cell)) / size;
                    (method(core::array::from_fn(mean)) - face.sin()).abs()
                };
                let found = (error(0.1) / error(0.05)).log2();
                assert!(found > order - 0.2, "{found} at {face}");
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_jump_stays_sharp_in_any_unit(at in 0..6_usize, exponent in -80..80) {
            let jump = 10_f64.powi(exponent);
            let cells = core::array::from_fn(|cell| if cell < at { jump } else { 3.0 * jump });
            for (method, _) in METHODS {
                prop_assert!((method(cells) - cells[2]).abs() < 1e-14 * jump);
            }
        }
    }
}
