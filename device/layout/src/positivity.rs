//! Keeps density and pressure positive at face points (Zhang and Shu 2010).

use eider_core::gas::{Conserved, Gas};
use eider_core::math::{dot, min};

/// A point keeps at least this share of its cell's density and pressure. A floor near zero, as
/// published, lets through near-vacuums whose wave speeds are far beyond the time step's.
pub const FLOOR: f64 = 0.01;

/// Whether a point is above the floors of a cell with this mean density and pressure.
#[inline(always)]
pub fn is_above_floors<const D: usize>(
    gas: Gas,
    point: Conserved<D>,
    density: f64,
    pressure: f64,
) -> bool {
    let spare_energy = point.energy - FLOOR * gas.energy_per_pressure * pressure;
    (point.density >= FLOOR * density)
        & (2.0 * point.density * spare_energy >= dot(point.momentum, point.momentum))
}

/// How much of a point's departure from the mean keeps it above the floors.
#[inline(always)]
pub fn allowed_share<const D: usize>(
    gas: Gas,
    point: Conserved<D>,
    mean: Conserved<D>,
    pressure: f64,
) -> f64 {
    if is_above_floors(gas, point, mean.density, pressure) {
        return 1.0;
    }
    let share = |mean: f64, value: f64| {
        if value < FLOOR * mean {
            (1.0 - FLOOR) * mean / (mean - value)
        } else {
            1.0
        }
    };
    let for_density = share(mean.density, point.density);
    let point = mean.add_scaled(for_density, point.minus(mean));
    // Pressure is concave in the conserved variables, so the chord is a safe bound.
    min(
        for_density * share(pressure, gas.primitive(point).pressure),
        1.0,
    )
}
