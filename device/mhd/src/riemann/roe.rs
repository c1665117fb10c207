//! Roe's flux, with the average of Cargo and Gallice (1997) and the waves of Roe and Balsara (1996).

use eider_core::math::{
    add, add_scaled, dot, fma, max, min, quick_inverse, quick_sqrt, scale, subtract,
};

use super::hlle::lax_friedrichs;
use super::{Amounts, Face, Side};

pub(super) struct Average {
    density: f64,
    per_density: f64,
    pub speed: f64,
    sideways: [f64; 2],
    field: [f64; 2],
    /// Per mass, without the field's part.
    enthalpy: f64,
    /// The jump in magnetic pressure that goes with a unit jump in density.
    spread: f64,
    sound_squared: f64,
    pub fast_squared: f64,
    /// The square of the fast speed less that of the slow one.
    split: f64,
}

impl Average {
    #[inline(always)]
    pub fn new(face: Face, left: Side, right: Side) -> Self {
        let (left_root, right_root, gamma) = (
            quick_sqrt(left.density),
            quick_sqrt(right.density),
            face.gas.gamma,
        );
        let (density, per_sum) = (
            left_root * right_root,
            quick_inverse(left_root + right_root),
        );
        let (per_density, left_share, right_share) = (
            quick_inverse(density),
            left_root * per_sum,
            right_root * per_sum,
        );
        let (slip, shear) = (
            subtract(right.sideways, left.sideways),
            subtract(right.field, left.field),
        );
        let (speed, sideways) = (
            fma(right_share, right.speed - left.speed, left.speed),
            add_scaled(left.sideways, right_share, slip),
        );
        let (field, spread) = (
            add_scaled(left.field, left_share, shear),
            0.5 * dot(shear, shear) * per_sum * per_sum,
        );
        // This sum of positive terms is Cargo and Gallice's square, which could cancel to nothing.
        let pressure = fma(right_share, left.pressure, left_share * right.pressure);
        let closing = fma(
            right.speed - left.speed,
            right.speed - left.speed,
            dot(slip, slip),
        );
        let thermal = fma(
            gamma * pressure,
            per_density,
            0.5 * (gamma - 1.0) * left_share * right_share * closing,
        );
        let sound_squared = fma(gamma, spread, thermal);
        let (across, along) = (
            dot(field, field) * per_density,
            face.normal_field * face.normal_field * per_density,
        );
        let excess = across + along - sound_squared;
        let split = quick_sqrt(fma(excess, excess, 4.0 * sound_squared * across));
        let motion = 0.5 * fma(speed, speed, dot(sideways, sideways));
        Self {
            density,
            per_density,
            speed,
            sideways,
            field,
            enthalpy: fma(
                face.gas.energy_per_pressure,
                thermal,
                fma(2.0, spread, motion),
            ),
            spread,
            sound_squared,
            fast_squared: 0.5 * (across + along + sound_squared + split),
            split,
        }
    }
}

/// The sum over the waves of each one's jump times `weight` of its speed, and the least density
/// between them.
#[inline(always)]
pub(super) fn waves(
    face: Face,
    left: Side,
    right: Side,
    weight: impl Fn(f64) -> f64,
) -> (Amounts, f64) {
    let mean = Average::new(face, left, right);
    let (root, sound, fast) = (
        quick_sqrt(mean.density),
        quick_sqrt(mean.sound_squared),
        quick_sqrt(mean.fast_squared),
    );
    let (per_root, per_sound_squared, sign) = (
        root * mean.per_density,
        quick_inverse(mean.sound_squared),
        1.0_f64.copysign(face.normal_field),
    );
    let alfven = face.normal_field.abs() * per_root;
    let slow = sound * alfven * quick_inverse(fast);
    let slow_share = if mean.split > 0.0 {
        min(
            max(
                (mean.fast_squared - mean.sound_squared) * quick_inverse(mean.split),
                0.0,
            ),
            1.0,
        )
    } else {
        0.0
    };
    let (fast_part, slow_part, strength) = (
        quick_sqrt(1.0 - slow_share),
        quick_sqrt(slow_share),
        quick_sqrt(dot(mean.field, mean.field)),
    );
    let along = if strength > 0.0 {
        scale(quick_inverse(strength), mean.field)
    } else {
        [1.0, 0.0]
    };
    let across = [-along[1], along[0]];

    let (slip, shear, thickening) = (
        subtract(right.sideways, left.sideways),
        subtract(right.field, left.field),
        right.density - left.density,
    );
    let (squeeze, push) = (
        fma(mean.spread, thickening, right.pressure - left.pressure),
        mean.density * (right.speed - left.speed),
    );
    let (drag, bend) = (
        sign * mean.density * dot(along, slip),
        root * sound * dot(along, shear),
    );
    // A slow wave is a fast one with the parts swapped, and one of them turned round.
    let (mut mass, mut momentum, mut sideways, mut field, mut densities) =
        (0.0, 0.0, 0.0, 0.0, [[0.0; 2]; 2]);
    for family in 0..2 {
        let (speed, own, other_speed, other) = if family == 0 {
            (fast, fast_part, slow, slow_part)
        } else {
            (slow, slow_part, fast, -fast_part)
        };
        let (even, odd) = (
            fma(own, squeeze, other * bend),
            fma(own * speed, push, -other * other_speed * drag),
        );
        let [behind, ahead] = scale(0.5 * per_sound_squared, [even - odd, even + odd]);
        densities[family] = [own * behind, own * ahead];
        let (behind, ahead) = (
            behind * weight(mean.speed - speed),
            ahead * weight(mean.speed + speed),
        );
        mass = fma(own, ahead + behind, mass);
        momentum = fma(own * speed, ahead - behind, momentum);
        sideways = fma(-sign * other * other_speed, ahead - behind, sideways);
        field = fma(other * sound * per_root, ahead + behind, field);
    }
    let (twist, turn) = (
        0.5 * dot(across, slip),
        0.5 * sign * per_root * dot(across, shear),
    );
    let (behind, ahead) = (
        (twist + turn) * weight(mean.speed - alfven),
        (twist - turn) * weight(mean.speed + alfven),
    );
    let sideways = add_scaled(
        scale(sideways, along),
        mean.density * (ahead + behind),
        across,
    );
    let fields = add_scaled(scale(field, along), sign * root * (behind - ahead), across);
    let entropy = fma(-squeeze, per_sound_squared, thickening) * weight(mean.speed);
    let motion = 0.5 * fma(mean.speed, mean.speed, dot(mean.sideways, mean.sideways));
    let entropy_energy = fma(
        (face.gas.gamma - 2.0) * face.gas.energy_per_pressure,
        mean.spread,
        motion,
    );
    let work = fma(mean.speed, momentum, dot(mean.sideways, sideways));
    let energy = fma(
        mass,
        mean.enthalpy,
        fma(entropy, entropy_energy, fma(field, strength, work)),
    );

    let (mass, [fast, slow]) = (mass + entropy, densities);
    let sideways = add_scaled(sideways, mass, mean.sideways);
    let least = min(
        left.density + fast[0] + min(slow[0], 0.0),
        right.density - fast[1] - max(slow[1], 0.0),
    );
    (
        [
            mass,
            fma(mass, mean.speed, momentum),
            sideways[0],
            sideways[1],
            energy,
            fields[0],
            fields[1],
        ],
        least,
    )
}

/// Where the waves would leave a negative density, this is the local Lax-Friedrichs flux.
#[inline(always)]
pub fn roe(face: Face, left: Side, right: Side) -> Amounts {
    let (damping, least_density) = waves(face, left, right, f64::abs);
    if least_density > 0.0 {
        return scale(
            0.5,
            subtract(add(face.flux(left), face.flux(right)), damping),
        );
    }
    lax_friedrichs(face, left, right)
}
