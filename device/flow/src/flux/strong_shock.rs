//! What a flux does differently inside a shock, judged by the ratio of the pressures around a cell.
//!
//! A flux that keeps contacts and shear layers does not damp them along a shock either, and so
//! grows carbuncles (Quirk 1994) and overheats walls. The low-Mach correction leaves the sound that a
//! shock sheds undamped. A contact or a shear layer has one pressure, and is not touched. Each change
//! sets in gradually, so that a steady shock can settle.

use eider_core::gas::{Gas, Primitive};
use eider_core::math::{dot, max, min, quick_quotient, quick_sqrt};
use eider_layout::shocks::SHOCK_RATIO;

/// Between these ratios the damping of a jump in velocity goes back from that of eddies to that of the stream.
const FAINT: [f32; 2] = [SHOCK_RATIO, 1.5];
/// Between these the low-Mach correction fades out, and conduction sets in.
const WEAK: [f32; 2] = [SHOCK_RATIO, 4.0];
/// Between these the flux turns into HLL.
const STRONG: [f32; 2] = [2.0, 4.0];
/// Heat is conducted at this share of the speed of sound. With it, gas that a shock stops at a wall
/// is within 1.5% of its true temperature at any Mach number.
const CONDUCTION_MACH: f64 = 0.33;
/// It is conducted no faster than this many times the speed that the gas loses across the face.
const MOST_PER_SLOWING: f64 = 5.0;
/// Over the sum of two pressures, the difference from which it is clear which is in front.
const LEAST_JUMP: f64 = 0.02;

#[inline(always)]
fn ramp(ratio: f32, [from, to]: [f32; 2]) -> f64 {
    let share = (ratio - from) * (1.0 / (to - from));
    let share = if share < 1.0 { share } else { 1.0 };
    f64::from(if share > 0.0 { share } else { 0.0 })
}

/// That of [`LowMach`](super::LowMach) where eddies are resolved.
#[inline(always)]
pub fn most_mach(pressure_ratio: f32) -> f64 {
    ramp(pressure_ratio, FAINT)
}

/// From 0 in smooth flow to 1 in a strong shock.
#[inline(always)]
pub fn shock_share(pressure_ratio: f32) -> f64 {
    ramp(pressure_ratio, WEAK)
}

#[inline(always)]
pub fn hll_share(pressure_ratio: f32) -> f64 {
    ramp(pressure_ratio, STRONG)
}

/// An artificial heat flux after Noh (1987), from the means on the two sides of a face.
///
/// It acts only in shocks that slow the gas down, whose errors of entropy would stay where they were
/// made. In one that runs into gas at rest, it would only damp the waves that pass through.
#[inline(always)]
pub fn conduction<const D: usize>(
    gas: Gas,
    [left, right]: [Primitive<D>; 2],
    temperatures: [f64; 2],
    (normal, area): ([f64; D], f64),
    is_continuous: bool,
) -> f64 {
    let speeds = [dot(left.velocity, normal), dot(right.velocity, normal)];
    let loss = speeds[0].abs() - speeds[1].abs();
    let mut slowing = if left.pressure < right.pressure {
        loss
    } else {
        -loss
    };
    if is_continuous {
        // Between equal pressures, as across a boundary layer, either side may be the front.
        let jump = quick_quotient(
            (left.pressure - right.pressure).abs(),
            LEAST_JUMP * (left.pressure + right.pressure),
        );
        slowing = max(slowing, (1.0 - jump) * loss.abs());
    }
    let sound = quick_sqrt(quick_quotient(
        gas.gamma * (left.pressure + right.pressure),
        left.density + right.density,
    ));
    let speed = min(
        MOST_PER_SLOWING * max(min(slowing, speeds[0] - speeds[1]), 0.0),
        CONDUCTION_MACH * sound,
    );
    let heat_capacity = gas.energy_per_pressure
        * min(
            quick_quotient(left.pressure, temperatures[0]),
            quick_quotient(right.pressure, temperatures[1]),
        );
    area * speed * heat_capacity * (temperatures[0] - temperatures[1])
}
