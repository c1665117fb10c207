//! The mass that a flux sends against its own direction.
//!
//! A flux that smears contacts, such as HLL, takes gas from both sides of a face. If all its mass
//! had the upwind composition, the volume that crossed would be wrong, and so would the temperature.

use eider_core::gas::{Gas, Primitive};
use eider_core::math::{dot, fma, max, min, quick_inverse};

/// Densities that differ by a smaller share than this are the same.
const LEAST_CONTRAST: f64 = 1e-10;

/// What comes from downwind for `mass` to go with the volume that the gas moves. That is exact at a
/// contact, and it fades where sound makes the volume uncertain. `normal` points downwind.
#[inline(always)]
pub(super) fn counterflow<const D: usize>(
    gas: Gas,
    [upwind, downwind]: [Primitive<D>; 2],
    normal: [f64; D],
    mass: f64,
) -> f64 {
    let (speed, other_speed) = (dot(upwind.velocity, normal), dot(downwind.velocity, normal));
    let fastest = max(
        speed.abs() + gas.sound_speed(upwind),
        other_speed.abs() + gas.sound_speed(downwind),
    );
    let contrast = (upwind.density - downwind.density) * quick_inverse(downwind.density);
    let doubt = LEAST_CONTRAST
        + (speed - other_speed).abs() * quick_inverse(fastest)
        + (upwind.pressure - downwind.pressure).abs()
            * quick_inverse(upwind.pressure + downwind.pressure);
    let excess = fma(-0.5 * (speed + other_speed), upwind.density, mass);
    let wanted = excess * contrast * quick_inverse(fma(contrast, contrast, doubt * doubt));
    // Neither side gives more than it would to Rusanov's flux, which keeps every species positive.
    let most = min(
        0.5 * downwind.density * (fastest - other_speed),
        fma(0.5 * upwind.density, fastest + speed, -mass),
    );
    max(min(wanted, most), 0.0)
}
