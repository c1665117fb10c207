//! Keeps the upwind term of a face from feeding waves where the mesh is graded or bent.
//!
//! Upwinding takes energy from a wave only if the jump of the reconstructed states points along the
//! jump of the means (Fjordholm, Mishra and Tadmor 2012). On a graded mesh it need not, for any fit
//! that is exact for quadratics. Their remedy, to drop such a jump, stalls steady runs. Here the
//! states are moved apart along the means' jump instead, by a length in proportion to their own
//! jump. That is a truncation error, so the order stays, and it is smooth in the states.
//!
//! In a smooth flow the means' jump is the flow's own, and does not follow a small wave. An addition that outgrew the
//! states' jump would then turn upwinding round, and itself feed that wave. So it has only the least strength there.

use eider_core::gas::{Gas, Primitive};
use eider_core::math::{
    add, add_scaled, dot, fma, max, min, quick_inverse, quick_quotient, quick_sqrt, scale, subtract,
};
use eider_layout::mesh::{FULL_STRENGTH, LEAST_STRENGTH};

use crate::flux::LowMach;

/// The most of the means' jump that is added. More would limit the time step.
const MOST_SHARE: f64 = 0.5;
/// Nothing is added where the means' relative jumps have squares that add up to this. That is a
/// shock or a contact, which TENO's choice of stencils looks after.
const SHARP_JUMP: f64 = 0.1;
/// What is beyond the least strength fades as the flow through a face passes this Mach number. The flow
/// then damps waves itself, and would pay for more with its entropy.
const CALM_MACH: f64 = 0.1;
/// A flow is smooth where the means' jump in sound is under this share of its speed.
const SMOOTH_CHANGE: f64 = 0.1;
/// Near a point of rest it is told by the states' jump, which is under this share of the means'. That share is at most
/// the second times the means' jump in sound, so that faint noise is never taken for a flow.
const SMOOTH_MISFIT: f64 = 0.1;
const MISFIT_PER_JUMP: f64 = 300.0;

/// From the left of a face to its right: relative in pressure and temperature, plain in velocity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Jump<const D: usize> {
    pub pressure: f64,
    pub temperature: f64,
    pub velocity: [f64; D],
}

#[inline(always)]
pub(crate) fn relative_jump(left: f64, right: f64) -> f64 {
    quick_quotient(2.0 * (right - left), left + right)
}

impl<const D: usize> Jump<D> {
    /// Within one gas.
    #[inline(always)]
    pub fn between(left: Primitive<D>, right: Primitive<D>) -> Self {
        Self {
            pressure: relative_jump(left.pressure, right.pressure),
            temperature: relative_jump(
                left.pressure * right.density,
                right.pressure * left.density,
            ),
            velocity: subtract(right.velocity, left.velocity),
        }
    }

    #[inline(always)]
    fn scaled(self, factor: f64) -> Self {
        Self {
            pressure: factor * self.pressure,
            temperature: factor * self.temperature,
            velocity: scale(factor, self.velocity),
        }
    }

    /// Two states with this added to their jump. Neither's composition changes.
    #[inline(always)]
    pub fn widen(self, [left, right]: [Primitive<D>; 2]) -> [Primitive<D>; 2] {
        let moved = |state: Primitive<D>, half: f64| Primitive {
            density: state.density * fma(half, self.pressure - self.temperature, 1.0),
            velocity: add_scaled(state.velocity, half, self.velocity),
            pressure: state.pressure * fma(half, self.pressure, 1.0),
        };
        [moved(left, -0.5), moved(right, 0.5)]
    }
}

/// As a share of the speed. The addition follows the direction of a jump however small, so Newton's method would
/// chase it for ever in a nearly uniform stream. Venkatakrishnan (1995) cures a limiter in the same way.
const SLIGHT_JUMP: f64 = 0.02;

/// From 0 to 1, as the root of a square goes from that of a limit to twice that.
#[inline(always)]
fn rise(square: f64, limit: f64) -> f64 {
    const LEAST_DIVISOR: f64 = 1e-200;
    let share = quick_quotient(square - limit, max(3.0 * limit, LEAST_DIVISOR));
    min(max(share, 0.0), 1.0)
}

/// The product in which a flux damps jumps: each wave's energy times its speed.
pub(crate) struct Damping<const D: usize> {
    normal: [f64; D],
    per_gamma: f64,
    per_sound_squared: f64,
    /// Of entropy and shear waves, over that of sound.
    speed: f64,
    /// What the low-Mach correction leaves of a jump in velocity.
    velocity_share: f64,
    /// The speed of shear, times what the correction leaves of it, over that share.
    shear_speed: f64,
    mach_squared: f64,
    /// From 1 at rest to 0 in a fast flow.
    calmness: f64,
    /// The square of a jump below which the safeguard fades, in a steady run.
    slight: f64,
}

impl<const D: usize> Damping<D> {
    /// `is_for_newton` is for a steady state.
    #[inline(always)]
    pub fn new(
        gas: Gas,
        [left, right]: [Primitive<D>; 2],
        normal: [f64; D],
        low_mach: LowMach,
        keeps_contacts: bool,
        is_for_newton: bool,
    ) -> Self {
        let per_sound_squared = quick_quotient(
            left.density + right.density,
            gas.gamma * (left.pressure + right.pressure),
        );
        let speed = 0.5 * dot(add(left.velocity, right.velocity), normal).abs();
        let mach = speed * quick_sqrt(per_sound_squared);
        let mach_squared = dot(left.velocity, right.velocity).abs() * per_sound_squared;
        let velocity_share = fma(-2.0, low_mach.closing(gas, left, right), 1.0);
        let speed = if keeps_contacts { min(mach, 1.0) } else { 1.0 };
        Self {
            normal,
            per_gamma: quick_inverse(gas.gamma),
            per_sound_squared,
            speed,
            velocity_share,
            shear_speed: if low_mach.spares_shear {
                quick_quotient(speed, velocity_share)
            } else {
                speed
            },
            slight: if is_for_newton {
                SLIGHT_JUMP
                    * SLIGHT_JUMP
                    * min(mach_squared, CALM_MACH * CALM_MACH)
                    * velocity_share
            } else {
                0.0
            },
            mach_squared,
            calmness: quick_inverse(fma(mach * mach, 1.0 / (CALM_MACH * CALM_MACH), 1.0)),
        }
    }

    #[inline(always)]
    fn product(&self, first: Jump<D>, second: Jump<D>) -> f64 {
        let compression = |jump: Jump<D>| self.per_gamma * jump.pressure;
        let entropy = |jump: Jump<D>| jump.pressure - jump.temperature - compression(jump);
        let along = dot(first.velocity, self.normal) * dot(second.velocity, self.normal);
        let across = dot(first.velocity, second.velocity) - along;
        let motion =
            self.velocity_share * self.per_sound_squared * fma(self.shear_speed, across, along);
        fma(
            self.speed * entropy(first),
            entropy(second),
            fma(compression(first), compression(second), motion),
        )
    }

    /// From 0 where the means' jump is that of a smooth flow to 1 where it is a wave's, given the squares of both jumps.
    #[inline(always)]
    fn waviness(&self, of_means: Jump<D>, [square, misfit]: [f64; 2]) -> f64 {
        let (compression, across) = (
            self.per_gamma * of_means.pressure,
            dot(of_means.velocity, self.normal),
        );
        let sound = fma(
            self.per_sound_squared * across,
            across,
            compression * compression,
        );
        let smooth_misfit = min(
            MISFIT_PER_JUMP * MISFIT_PER_JUMP * sound,
            SMOOTH_MISFIT * SMOOTH_MISFIT,
        );
        min(
            rise(sound, SMOOTH_CHANGE * SMOOTH_CHANGE * self.mach_squared),
            rise(misfit, smooth_misfit * square),
        )
    }

    /// What to add to the jump of the states. At a strength of 1/2 the upwind term is unchanged
    /// if the two jumps agree, and vanishes if they are opposed. A greater strength also outweighs
    /// what the central term feeds in.
    #[inline(always)]
    pub fn addition(&self, of_means: Jump<D>, of_states: Jump<D>, strength: f64) -> Jump<D> {
        let least = f64::from(LEAST_STRENGTH);
        let (square, misfit) = (
            self.product(of_means, of_means),
            self.product(of_states, of_states),
        );
        let strength = if strength < FULL_STRENGTH.into() {
            let waviness = self.waviness(of_means, [square, misfit]);
            fma(self.calmness * waviness, strength - least, least)
        } else {
            strength
        };
        let lengths = quick_sqrt(max(square * misfit, 0.0));
        let excess = fma(strength, lengths, -0.5 * self.product(of_means, of_states));
        let sharpness = fma(
            self.per_sound_squared,
            dot(of_means.velocity, of_means.velocity),
            fma(
                of_means.pressure,
                of_means.pressure,
                of_means.temperature * of_means.temperature,
            ),
        );
        let fading = max(fma(sharpness, -1.0 / SHARP_JUMP, 1.0), 0.0);
        let share = if lengths > 0.0 {
            min(quick_quotient(excess, square + self.slight), MOST_SHARE)
        } else {
            0.0
        };
        of_means.scaled(fading * share)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const LOW_MACH: LowMach = LowMach {
        share: 1.0,
        least: 0.1,
        most: 1.0,
        spares_shear: false,
    };

    fn jump(size: f64) -> impl Strategy<Value = Jump<2>> {
        [-size..size, -size..size, -size..size, -size..size].prop_map(|[p, t, u, v]| Jump {
            pressure: p,
            temperature: t,
            velocity: [u, v],
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

        #[test]
        fn for_newton_a_uniform_stream_has_no_kink(of_means in jump(1e-6), of_states in jump(1e-6)) {
            let state = Primitive { density: 1.4, velocity: [0.1, 0.0], pressure: 1.0 };
            let damping = Damping::new(Gas::new(1.4), [state; 2], [0.6, 0.8], LOW_MACH, true, true);
            let added = damping.addition(of_means, of_states, 1.75);
            prop_assert!(damping.product(added, added) <= 1e-8 * damping.product(of_means, of_means));
        }

        #[test]
        fn in_a_smooth_flow_it_never_outgrows_a_change_of_the_states(
            of_means in jump(1e-3),
            [one, other] in [jump(1e-4), jump(1e-4)],
            strength in 0.5..1.75,
        ) {
            let state = Primitive { density: 1.4, velocity: [0.08, -0.06], pressure: 1.0 };
            let damping = Damping::new(Gas::new(1.4), [state; 2], [0.6, 0.8], LOW_MACH, true, false);
            let squared_distance = |one, other| {
                damping.product(one, one) - 2.0 * damping.product(one, other) + damping.product(other, other)
            };
            let [first, second] = [one, other].map(|of_states| damping.addition(of_means, of_states, strength));
            prop_assert!(squared_distance(first, second) <= squared_distance(one, other));
        }

        #[test]
        fn upwinding_feeds_no_wave(of_means in jump(1e-6), of_states in jump(1e-8), speed in -2.0..2.0) {
            let state = Primitive { density: 1.4, velocity: [speed, 0.3], pressure: 1.0 };
            let damping = Damping::new(Gas::new(1.4), [state; 2], [0.6, 0.8], LOW_MACH, true, false);
            let added = damping.addition(of_means, of_states, 0.5);
            let own = damping.product(of_states, of_states);
            let taken = damping.product(of_means, of_states) + damping.product(of_means, added);
            prop_assert!(taken > -1e-22);
            prop_assert!(damping.product(added, added) <= own * (1.0 + 1e-12));
        }
    }
}
