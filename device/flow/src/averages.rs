//! The kernel that adds a step to the means over time.
//!
//! They are running means (West 1979), which lose no digit when a fluctuation is small beside its mean.

use eider_core::clock::counter;
use eider_core::math::{fma, max, min};
use eider_core::parallel::{Team, View};
use eider_layout::mixture::row as mixture_row;

use crate::Flow;
use crate::boundary::surface::SurfaceValues;

/// A cell's rows.
pub mod row {
    /// The time that the means are over.
    pub const SPAN: usize = 0;
    pub const DENSITY: usize = 1;
    pub const PRESSURE: usize = 2;
    pub const TEMPERATURE: usize = 3;
    pub const PRESSURE_VARIANCE: usize = 4;
    /// These have a row for each axis.
    pub const VELOCITY: usize = 5;

    pub const fn favre_velocity(dimension: usize) -> usize {
        VELOCITY + dimension
    }

    /// The density-weighted covariance of two components, of which the first is not the lower.
    pub const fn stress(dimension: usize, one: usize, other: usize) -> usize {
        VELOCITY + 2 * dimension + one * (one + 1) / 2 + other
    }

    /// The first of the species and the scalars.
    pub const fn transported(dimension: usize) -> usize {
        stress(dimension, dimension, 0)
    }
}

/// A boundary face's span, and then the means of its pressure, temperature, shear stress and heat flux.
pub type SurfaceMeans = [f64; 7];

#[derive(Clone, Copy)]
#[repr(C)]
pub struct AverageArguments {
    pub flow: Flow,
    pub from: f64,
    /// That of one gas.
    pub gas_constant: f64,
    /// By [`row`], then owned cell.
    pub means: View<f64>,
    /// By boundary face, if surfaces are wanted. The values are those at the step's start.
    pub surface_values: View<SurfaceValues>,
    pub surface_means: View<SurfaceMeans>,
}

/// It comes just before the attempt is kept or thrown away. Cells follow the trapezoidal rule.
#[inline(always)]
pub fn accumulate<const D: usize>(arguments: &AverageArguments, team: Team) {
    let flow = &arguments.flow;
    let Some(clock) = flow.state.running_clock() else {
        return;
    };
    let mut is_kept = !clock.is_aside;
    for failure in counter::FAILURES {
        is_kept &= flow.state.counters.get(failure) == u64::MAX;
    }
    let span = min(clock.dt, clock.dt - (arguments.from - clock.time));
    if !is_kept || span <= 0.0 {
        return;
    }
    // Of a step that the means begin in, only the later part counts.
    let of_start = 0.5 * span / clock.dt;
    let (owned, levels) = (
        flow.mesh.cells.owned,
        [flow.state.start_level(&clock), clock.level ^ 1],
    );
    for cell in team.items(owned) {
        let (means, mut own) = (arguments.means.from(cell), [0.0; row::transported(3)]);
        for row in 0..row::transported(D) {
            own[row] = means.get(row * owned);
        }
        let shares = [
            add_sample::<D>(arguments, levels[0], cell, of_start * span, &mut own),
            add_sample::<D>(arguments, levels[1], cell, span - of_start * span, &mut own),
        ];
        for row in 0..row::transported(D) {
            means.set(row * owned, own[row]);
        }
        for index in 0..flow.transported() {
            let place = (row::transported(D) + index) * owned;
            let mut mean = means.get(place);
            for end in 0..2 {
                let value = flow.per_mass(&clock, levels[end], cell, index);
                mean = fma(shares[end], value - mean, mean);
            }
            means.set(place, mean);
        }
    }
    for face in team.items(arguments.surface_means.len()) {
        let (now, mut means) = (
            arguments.surface_values.get(face),
            arguments.surface_means.get(face),
        );
        let [x, y, z] = now.shear_stress;
        let values = [now.pressure, now.temperature, x, y, z, now.heat_flux];
        means[0] += span;
        for index in 0..values.len() {
            let mean = means[1 + index];
            means[1 + index] = fma(span / means[0], values[index] - mean, mean);
        }
        arguments.surface_means.set(face, means);
    }
}

/// Gives the sample's share of the means.
#[inline(always)]
fn add_sample<const D: usize>(
    arguments: &AverageArguments,
    level: usize,
    cell: usize,
    span: f64,
    means: &mut [f64; row::transported(3)],
) -> f64 {
    let flow = &arguments.flow;
    let record = flow.state.level::<D>(level).record::<D>(cell);
    let (density, pressure, per_density) = (record[0], record[D + 2], 1.0 / record[0]);
    let temperature = if flow.state.is_mixture() {
        (flow.state.mixture_state(level, cell)).get(mixture_row::TEMPERATURE)
    } else {
        pressure * per_density / arguments.gas_constant
    };
    means[row::SPAN] += span;
    let share = span / max(means[row::SPAN], f64::MIN_POSITIVE);
    // Gives how far the value is from the mean before.
    let blend = |mean: &mut f64, share: f64, value: f64| {
        let departure = value - *mean;
        *mean = fma(share, departure, *mean);
        departure
    };
    blend(&mut means[row::DENSITY], share, density);
    blend(&mut means[row::TEMPERATURE], share, temperature);
    let rise = blend(&mut means[row::PRESSURE], share, pressure);
    let square = (1.0 - share) * rise * rise;
    blend(&mut means[row::PRESSURE_VARIANCE], share, square);

    let of_mass = min(share * density / means[row::DENSITY], 1.0);
    let mut departures = [0.0; D];
    for axis in 0..D {
        let velocity = record[1 + axis] * per_density;
        blend(&mut means[row::VELOCITY + axis], share, velocity);
        departures[axis] = blend(&mut means[row::favre_velocity(D) + axis], of_mass, velocity);
        for other in 0..axis + 1 {
            let product = (1.0 - of_mass) * departures[axis] * departures[other];
            blend(&mut means[row::stress(D, axis, other)], of_mass, product);
        }
    }
    share
}
