//! The kinetic-energy and entropy preserving flux of Kuya, Totani and Kawai (2018).
//!
//! Internal energy is carried as in Shima and others (2021), so that a contact at uniform pressure
//! and velocity keeps both.

use eider_core::gas::{Conserved, Gas, Primitive};
use eider_core::math::{add, add_scaled, dot, fma, scale};

#[inline(always)]
pub fn keep<const D: usize>(
    gas: Gas,
    left: Primitive<D>,
    right: Primitive<D>,
    normal: [f64; D],
) -> Conserved<D> {
    let (left_speed, right_speed) = (dot(left.velocity, normal), dot(right.velocity, normal));
    let (speed, pressure) = (
        0.5 * (left_speed + right_speed),
        0.5 * (left.pressure + right.pressure),
    );
    let mass = 0.5 * (left.density + right.density) * speed;
    let work = 0.5 * (left_speed * right.pressure + right_speed * left.pressure);
    let kinetic_energy = 0.5 * mass * dot(left.velocity, right.velocity);
    Conserved {
        density: mass,
        momentum: add_scaled(
            scale(0.5 * mass, add(left.velocity, right.velocity)),
            pressure,
            normal,
        ),
        energy: fma(
            gas.energy_per_pressure * pressure,
            speed,
            kinetic_energy + work,
        ),
    }
}
