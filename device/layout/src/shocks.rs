//! How reconstructions tell the fluxes of a shock: by the highest pressure round a cell over the lowest.

use eider_core::math::{max, quick_inverse};

/// The least ratio that counts as a shock's.
pub const SHOCK_RATIO: f32 = 1.2;

/// A lowest pressure that round-off has lost counts as a strong shock.
#[inline(always)]
pub fn pressure_ratio(highest: f64, lowest: f64) -> f32 {
    (highest * quick_inverse(max(lowest, 1e-6 * highest))) as f32
}

#[inline(always)]
pub fn is_in_shock(pressure_ratio: f32) -> bool {
    pressure_ratio > SHOCK_RATIO
}
