//! The rotated HLL-Roe flux of Nishikawa and Kitamura (2008), which grows no carbuncles.

use eider_core::gas::{Conserved, Gas, Primitive};
use eider_core::math::{add_scaled, dot, normalised, scale, subtract};

use super::hll::solve as hll;
use super::roe::solve as roe;

/// A jump in velocity below this Mach number has no direction to speak of.
const SMALLEST_JUMP: f64 = 1e-10;
/// A part of the normal shorter than this is left out, as its direction is round-off.
const SMALLEST_PART: f64 = 1e-12;

/// Splits the normal into a part along the jump in velocity, which crosses shocks and goes to
/// HLL, and the rest, which crosses shear layers and goes to Roe.
#[inline(always)]
pub fn solve<const D: usize>(
    gas: Gas,
    left: Primitive<D>,
    right: Primitive<D>,
    normal: [f64; D],
) -> Conserved<D> {
    let jump = subtract(right.velocity, left.velocity);
    let (mut flux, mut rest) = (Conserved::ZERO, normal);
    if dot(jump, jump) > SMALLEST_JUMP * SMALLEST_JUMP * gas.sound_speed_squared(left) {
        let (along, _) = normalised(jump);
        let part = dot(along, normal);
        flux = flux.add_scaled(
            part.abs(),
            hll(
                gas,
                left,
                right,
                scale(if part < 0.0 { -1.0 } else { 1.0 }, along),
            ),
        );
        rest = add_scaled(normal, -part, along);
    }
    if dot(rest, rest) > SMALLEST_PART * SMALLEST_PART {
        let (across, part) = normalised(rest);
        flux = flux.add_scaled(part, roe(gas, left, right, across));
    }
    flux
}
