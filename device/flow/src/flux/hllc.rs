//! The HLLC flux (Toro, Spruce and Speares 1994) with Einfeldt's wave speeds.

use eider_core::gas::{Conserved, Gas, Primitive};
use eider_core::math::{add_scaled, dot, fma, max, min, quick_quotient};

use super::waves::RoeAverage;

#[inline(always)]
pub fn solve<const D: usize>(
    gas: Gas,
    left: Primitive<D>,
    right: Primitive<D>,
    normal: [f64; D],
) -> Conserved<D> {
    let (slowest, fastest) =
        RoeAverage::new(gas, left, right).einfeldt_speeds(gas, left, right, normal);
    let (left_speed, right_speed) = (dot(left.velocity, normal), dot(right.velocity, normal));
    // The mass that each outer wave sweeps up.
    let left_sweep = left.density * (slowest - left_speed);
    let right_sweep = right.density * (fastest - right_speed);
    let contact = quick_quotient(
        (right.pressure - left.pressure) + (left_sweep * left_speed - right_sweep * right_speed),
        left_sweep - right_sweep,
    );

    let (state, speed, sweep, wave, wave_if_upwind) = if contact >= 0.0 {
        (left, left_speed, left_sweep, slowest, min(slowest, 0.0))
    } else {
        (right, right_speed, right_sweep, fastest, max(fastest, 0.0))
    };
    // The star state less the outer state is `compression` times `direction`.
    let compression = quick_quotient(contact - speed, wave - contact);
    let outer = gas.conserved(state);
    let direction = Conserved {
        density: outer.density,
        momentum: add_scaled(outer.momentum, sweep, normal),
        energy: fma(sweep, contact, outer.energy + state.pressure),
    };
    gas.flux(state, normal)
        .add_scaled(wave_if_upwind * compression, direction)
}
