//! The local Lax-Friedrichs flux (Rusanov 1961).

use eider_core::gas::{Conserved, Gas, Primitive};
use eider_core::math::{dot, max};

#[inline(always)]
pub fn solve<const D: usize>(
    gas: Gas,
    left: Primitive<D>,
    right: Primitive<D>,
    normal: [f64; D],
) -> Conserved<D> {
    let speed = max(
        dot(left.velocity, normal).abs() + gas.sound_speed(left),
        dot(right.velocity, normal).abs() + gas.sound_speed(right),
    );
    let jump = gas.conserved(right).minus(gas.conserved(left));
    gas.flux(left, normal)
        .midway_to(gas.flux(right, normal))
        .add_scaled(-0.5 * speed, jump)
}
