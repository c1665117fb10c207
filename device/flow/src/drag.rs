//! Damps shear between thin, tapered cells in gas that is nearly at rest.
//!
//! A flux that keeps shear layers does not damp a jump along a face that no gas crosses. Such cells slide past each other
//! with hardly any jump across their faces, so the least error of their pressures makes that grow.

use eider_core::gas::{Conserved, Gas, Primitive};
use eider_core::math::{add, add_scaled, dot, length, max, min, quick_quotient, scale, subtract};

/// Of the floor of the low-Mach correction. Half of it left a mode in a corner.
const STRENGTH: f64 = 0.2;
/// The whole jump of the means is damped once the square of the states' jump is this share of its own. The drag on a
/// smooth profile is thus of higher order than the scheme's error.
const ROUGH_SLIP: f64 = 0.1;
/// Under this square a jump could not be divided by.
const NO_SLIP: f64 = 1e-200;

pub(crate) struct Drag<const D: usize> {
    pub means: [Primitive<D>; 2],
    /// That in velocity, of the reconstructed states.
    pub jump: [f64; D],
    pub normal: [f64; D],
    pub area: f64,
    /// The force with which viscosity resists a unit jump already.
    pub friction: f64,
}

impl<const D: usize> Drag<D> {
    /// Through the whole face. It ends as the flow reaches `least_mach`, and carries any such mode off.
    #[inline(always)]
    pub fn flux(&self, gas: Gas, least_mach: f64) -> Conserved<D> {
        let [left, right] = self.means;
        let velocity = scale(0.5, add(left.velocity, right.velocity));
        let sound = 0.5 * (gas.sound_speed(left) + gas.sound_speed(right));
        let speed = STRENGTH * (least_mach * sound - length(velocity));
        let wanted = 0.25 * (left.density + right.density) * speed * self.area;
        let [of_means, of_states] = [subtract(right.velocity, left.velocity), self.jump]
            .map(|jump| add_scaled(jump, -dot(jump, self.normal), self.normal));
        let share = quick_quotient(
            dot(of_states, of_states),
            max(ROUGH_SLIP * dot(of_means, of_means), NO_SLIP),
        );
        let momentum = scale(min(self.friction - wanted, 0.0) * min(share, 1.0), of_means);
        Conserved {
            density: 0.0,
            momentum,
            energy: dot(momentum, velocity),
        }
    }
}
