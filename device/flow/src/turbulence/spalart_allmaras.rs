//! The negative Spalart-Allmaras model, in the conservative form of Allmaras, Johnson and Spalart (2012).
//!
//! It has the term ft2 and no trip, as "SA-neg" has in NASA's Turbulence Modeling Resource.

use eider_core::exponential::{exp, ln};
use eider_core::math::{max, min};

use super::wall_law::Shortfall;
use super::{Closure, KARMAN, Local, squared};

const CB1: f64 = 0.1355;
const CB2: f64 = 0.622;
pub const SIGMA: f64 = 2.0 / 3.0;
const CW1: f64 = CB1 / (KARMAN * KARMAN) + (1.0 + CB2) / SIGMA;
const CW2: f64 = 0.3;
const CW3_TO_THE_SIXTH: f64 = 64.0;
const CV1_CUBED: f64 = 7.1 * 7.1 * 7.1;
const CV2: f64 = 0.7;
const CV3: f64 = 0.9;
const CT3: f64 = 1.2;
const CT4: f64 = 0.5;
const CN1: f64 = 16.0;
const LARGEST_R: f64 = 10.0;

pub const SHORTFALL: Shortfall = Shortfall {
    largest: 2.05,
    height: 6.5,
};

/// fv1, of the variable over the molecular viscosity.
#[inline(always)]
pub fn damping(chi: f64) -> f64 {
    let cube = chi * chi * chi;
    cube / (cube + CV1_CUBED)
}

#[inline(always)]
pub fn close(at: &Local) -> Closure {
    let (value, chi) = (at.values[0], at.values[0] / at.viscosity);
    let per_area = 1.0 / squared(at.wall_distance);
    let (eddy_share, diffusion_share, [production, destruction, stiffness]) = if value >= 0.0 {
        (damping(chi), 1.0, positive_rates(at, chi, per_area))
    } else {
        let (cube, production) = (chi * chi * chi, CB1 * (1.0 - CT3) * at.vorticity);
        let destruction = -CW1 * value * per_area;
        (
            0.0,
            (CN1 + cube) / (CN1 - cube),
            [production, destruction, 2.0 * destruction - production],
        )
    };
    let (mass, diffusivity) = (
        at.density * value,
        (at.viscosity + diffusion_share * value) / SIGMA,
    );
    let spreading =
        at.density * (CB2 / SIGMA) * at.cross_gradient - diffusivity * at.density_gradient;
    Closure {
        eddy_viscosity: mass * eddy_share,
        diffusivities: [at.density * diffusivity, 0.0],
        scales: [value.abs() + at.viscosity, 0.0],
        sources: [mass * (production - destruction) + spreading, 0.0],
        turnovers: [
            mass.abs() * (production.abs() + destruction.abs()) + spreading.abs(),
            0.0,
        ],
        stiffnesses: [at.density * max(stiffness, 0.0), 0.0],
    }
}

/// Production and destruction over the variable, and the slope of their difference.
#[inline(always)]
fn positive_rates(at: &Local, chi: f64, per_area: f64) -> [f64; 3] {
    let (vorticity, rate) = (at.vorticity, at.values[0] * per_area);
    let (fv1, shear) = (damping(chi), rate * (1.0 / (KARMAN * KARMAN)));
    let per_sum = 1.0 / (1.0 + chi * fv1);
    // The second of each pair is the variable times the first one's derivative by it.
    let added = shear * (1.0 - chi * per_sum);
    let added_slope =
        added - shear * chi * per_sum * per_sum * (1.0 - 3.0 * chi * fv1 * (1.0 - fv1));
    let (modified, modified_slope) = if added >= -CV2 * vorticity {
        (vorticity + added, added_slope)
    } else {
        let per_below = 1.0 / ((CV3 - 2.0 * CV2) * vorticity - added);
        let slope = squared((CV3 - CV2) * vorticity * per_below) * added_slope;
        (
            vorticity * (1.0 + (CV2 * CV2 * vorticity + CV3 * added) * per_below),
            slope,
        )
    };
    let (r, r_slope) = if shear < LARGEST_R * modified {
        let r = shear / modified;
        (r, r * (1.0 - modified_slope / modified))
    } else {
        (LARGEST_R, 0.0)
    };
    let fifth = squared(r * r) * r;
    let g = r + CW2 * (fifth * r - r);
    let per_sum = 1.0 / (squared(g * g * g) + CW3_TO_THE_SIXTH);
    let root = exp(ln((1.0 + CW3_TO_THE_SIXTH) * per_sum) * (1.0 / 6.0));
    let fw_slope = root * CW3_TO_THE_SIXTH * per_sum * (1.0 + CW2 * (6.0 * fifth - 1.0)) * r_slope;
    let ft2 = CT3 * exp(-min(CT4 * chi * chi, 700.0));

    let production = CB1 * (1.0 - ft2) * modified;
    let destruction = (CW1 * g * root - CB1 / (KARMAN * KARMAN) * ft2) * rate;
    let ft2_part = 2.0 * CT4 * chi * chi * ft2 * CB1 * (shear - modified);
    let stiffness = 2.0 * destruction + CW1 * fw_slope * rate + ft2_part
        - production
        - CB1 * (1.0 - ft2) * modified_slope;
    [production, destruction, stiffness]
}
