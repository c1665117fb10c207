//! The HLL flux with the wave speeds of Einfeldt and others (1991).

use eider_core::math::{add_scaled, max, min, quick_inverse, quick_sqrt, scale, subtract};

use super::roe::Average;
use super::{Amounts, Face, Side};

#[inline(always)]
pub fn hlle(face: Face, left: Side, right: Side) -> Amounts {
    let mean = Average::new(face, left, right);
    let fast = quick_sqrt(mean.fast_squared);
    let slowest = min(
        min(mean.speed - fast, left.speed - face.fast_speed(left)),
        0.0,
    );
    let fastest = max(
        max(mean.speed + fast, right.speed + face.fast_speed(right)),
        0.0,
    );
    between(face, left, right, slowest, fastest)
}

/// The local Lax-Friedrichs flux, which damps every wave as if it were the fastest.
#[inline(always)]
pub fn lax_friedrichs(face: Face, left: Side, right: Side) -> Amounts {
    let fastest = max(
        left.speed.abs() + face.fast_speed(left),
        right.speed.abs() + face.fast_speed(right),
    );
    between(face, left, right, -fastest, fastest)
}

/// The flux of one state between two waves, which run opposite ways.
#[inline(always)]
fn between(face: Face, left: Side, right: Side, slowest: f64, fastest: f64) -> Amounts {
    let jump = subtract(face.amounts(right), face.amounts(left));
    let weighted = add_scaled(scale(fastest, face.flux(left)), -slowest, face.flux(right));
    scale(
        quick_inverse(fastest - slowest),
        add_scaled(weighted, slowest * fastest, jump),
    )
}
