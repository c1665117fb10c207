//! The low-Mach correction of Thornber and others (2008).

use eider_core::gas::{Gas, Primitive};
use eider_core::math::{
    add_scaled, dot, fma, max, min, quick_quotient, quick_sqrt, scale, subtract,
};

/// Beyond this, giving the heavy side some of the light side's velocity makes sound grow at a contact.
const MOST_DENSITY_RATIO: f64 = 10.0;

/// What one face makes of the correction.
#[derive(Clone, Copy)]
pub struct LowMach {
    /// How much of it to make.
    pub share: f64,
    /// The bounds on the share of a jump in velocity that it leaves.
    pub least: f64,
    /// The jump's own Mach number adds to this, in quadrature.
    pub most: f64,
    /// Whether it leaves the jump along the face.
    pub spares_shear: bool,
}

impl LowMach {
    /// The share of the velocity jump that it takes from each side.
    #[inline(always)]
    pub fn closing<const D: usize>(self, gas: Gas, left: Primitive<D>, right: Primitive<D>) -> f64 {
        let (left_speed, left_sound) = (
            dot(left.velocity, left.velocity),
            gas.sound_speed_squared(left),
        );
        let (right_speed, right_sound) = (
            dot(right.velocity, right.velocity),
            gas.sound_speed_squared(right),
        );
        let (speed, sound) = if left_speed * right_sound > right_speed * left_sound {
            (left_speed, left_sound)
        } else {
            (right_speed, right_sound)
        };
        let jump = subtract(right.velocity, left.velocity);
        // Eddies are resolved only in 3D.
        let speed = if D == 3 {
            min(speed, fma(self.most * self.most, sound, dot(jump, jump)))
        } else {
            speed
        };
        let mach = quick_sqrt(quick_quotient(
            min(sound, max(speed, self.least * self.least * sound)),
            sound,
        ));
        let is_even = max(left.density, right.density)
            < MOST_DENSITY_RATIO * min(left.density, right.density);
        self.share * if is_even { 0.5 * (1.0 - mach) } else { 0.0 }
    }

    /// Scales the velocity jump by the Mach number, so that slow flow is not damped at the speed of sound.
    #[inline(always)]
    pub fn correct<const D: usize>(
        self,
        gas: Gas,
        left: Primitive<D>,
        right: Primitive<D>,
        normal: [f64; D],
    ) -> (Primitive<D>, Primitive<D>) {
        if self.share > 0.0 {
            self.closed(gas, left, right, normal)
        } else {
            (left, right)
        }
    }

    #[inline(always)]
    fn closed<const D: usize>(
        self,
        gas: Gas,
        left: Primitive<D>,
        right: Primitive<D>,
        normal: [f64; D],
    ) -> (Primitive<D>, Primitive<D>) {
        let (closing, mut jump) = (
            self.closing(gas, left, right),
            subtract(right.velocity, left.velocity),
        );
        if self.spares_shear {
            jump = scale(dot(jump, normal), normal);
        }
        (
            Primitive {
                velocity: add_scaled(left.velocity, closing, jump),
                ..left
            },
            Primitive {
                velocity: add_scaled(right.velocity, -closing, jump),
                ..right
            },
        )
    }
}
