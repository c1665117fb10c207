//! The flux of Roe (1981), with the entropy fix of Harten (1983) on the sound waves.

use eider_core::characteristic::{Eigensystem, Waves};
use eider_core::gas::{Conserved, Gas, Primitive};
use eider_core::math::{dot, fma};

use super::waves::RoeAverage;

/// Sound waves slower than this share of the sound speed are damped as if they were faster.
const ENTROPY_FIX: f64 = 0.2;

#[inline(always)]
pub fn solve<const D: usize>(
    gas: Gas,
    left: Primitive<D>,
    right: Primitive<D>,
    normal: [f64; D],
) -> Conserved<D> {
    let RoeAverage {
        velocity,
        sound_speed,
    } = RoeAverage::new(gas, left, right);
    // The density only scales the waves, and cancels between splitting and joining them.
    let eigensystem = Eigensystem::with_sound_speed(left.density, velocity, sound_speed, normal);
    let waves = eigensystem.split(gas, gas.conserved(right).minus(gas.conserved(left)));
    let (speed, width) = (dot(velocity, normal), ENTROPY_FIX * sound_speed);
    let fixed = |speed: f64| {
        if speed.abs() < width {
            fma(
                speed * speed * (1.0 / sound_speed),
                0.5 / ENTROPY_FIX,
                0.5 * width,
            )
        } else {
            speed.abs()
        }
    };
    let speeds = [
        fixed(speed - sound_speed),
        fixed(speed + sound_speed),
        speed.abs(),
        speed.abs(),
    ];
    let damping = eigensystem.join(gas, Waves::ZERO.add_scaled(speeds, waves));
    gas.flux(left, normal)
        .midway_to(gas.flux(right, normal))
        .add_scaled(-0.5, damping)
}
