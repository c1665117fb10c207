//! The Roe average of two states, and the wave speeds that follow from it.

use eider_core::gas::{Gas, Primitive};
use eider_core::math::{add_scaled, dot, fma, max, min, quick_inverse, quick_sqrt, subtract};

pub(super) struct RoeAverage<const D: usize> {
    pub velocity: [f64; D],
    pub sound_speed: f64,
}

impl<const D: usize> RoeAverage<D> {
    /// Roe (1981), with the sound speed in a form that cannot cancel to a negative square.
    #[inline(always)]
    pub fn new(gas: Gas, left: Primitive<D>, right: Primitive<D>) -> Self {
        let ratio = quick_sqrt(right.density * quick_inverse(left.density));
        let left_share = quick_inverse(1.0 + ratio);
        let right_share = ratio * left_share;
        let jump = subtract(right.velocity, left.velocity);
        let mean_square = fma(
            left_share,
            gas.sound_speed_squared(left),
            right_share * gas.sound_speed_squared(right),
        );
        let spread = 0.5 * (gas.gamma - 1.0) * left_share * right_share;
        Self {
            velocity: add_scaled(left.velocity, right_share, jump),
            sound_speed: quick_sqrt(fma(spread, dot(jump, jump), mean_square)),
        }
    }

    /// The slowest and fastest signal speeds along the normal (Einfeldt and others 1991).
    #[inline(always)]
    pub fn einfeldt_speeds(
        &self,
        gas: Gas,
        left: Primitive<D>,
        right: Primitive<D>,
        normal: [f64; D],
    ) -> (f64, f64) {
        let speed = dot(self.velocity, normal);
        (
            min(
                dot(left.velocity, normal) - gas.sound_speed(left),
                speed - self.sound_speed,
            ),
            max(
                dot(right.velocity, normal) + gas.sound_speed(right),
                speed + self.sound_speed,
            ),
        )
    }
}
