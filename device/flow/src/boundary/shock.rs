//! The normal shock that a high pressure outside drives into a supersonic outflow.
//!
//! The relations are those of Rankine and Hugoniot. `normal` is a unit vector along the outflow.

use eider_core::gas::{Gas, Primitive};
use eider_core::math::{add_scaled, dot, scale, sqrt};

/// The pressure behind a shock that stands still in this stream. A higher one drives it upstream.
#[inline(always)]
pub fn standing_pressure<const D: usize>(gas: Gas, ahead: Primitive<D>, normal: [f64; D]) -> f64 {
    let speed = dot(ahead.velocity, normal);
    (2.0 * ahead.density * speed * speed - (gas.gamma - 1.0) * ahead.pressure) / (gas.gamma + 1.0)
}

/// The gas behind a shock that faces against `normal` and leaves this pressure. For a lower
/// pressure it stands in for the expansion, which it matches to second order.
#[inline(always)]
pub fn behind<const D: usize>(
    gas: Gas,
    ahead: Primitive<D>,
    normal: [f64; D],
    pressure: f64,
) -> Primitive<D> {
    let (above, below) = (gas.gamma + 1.0, gas.gamma - 1.0);
    let compression = above * pressure + below * ahead.pressure;
    let mass_flux = sqrt(0.5 * ahead.density * compression);
    Primitive {
        density: ahead.density * compression / (below * pressure + above * ahead.pressure),
        velocity: add_scaled(
            ahead.velocity,
            (ahead.pressure - pressure) / mass_flux,
            normal,
        ),
        pressure,
    }
}

/// Whether meeting the gas `beyond` drives a shock up the stream `ahead`: it does if, at the
/// pressure of a standing shock, that gas would give way more slowly than the stream arrives.
#[inline(always)]
pub fn is_driven_in<const D: usize>(
    gas: Gas,
    ahead: Primitive<D>,
    beyond: Primitive<D>,
    normal: [f64; D],
) -> bool {
    let pressure = standing_pressure(gas, ahead, normal);
    let giving_way = if pressure > beyond.pressure {
        let inwards = scale(-1.0, normal);
        dot(behind(gas, beyond, inwards, pressure).velocity, normal)
    } else {
        let per_sound = 2.0 * gas.energy_per_pressure;
        let sound_ratio = libm::pow(pressure / beyond.pressure, 1.0 / (gas.gamma * per_sound));
        dot(beyond.velocity, normal) + per_sound * gas.sound_speed(beyond) * (sound_ratio - 1.0)
    };
    giving_way < dot(behind(gas, ahead, normal, pressure).velocity, normal)
}
