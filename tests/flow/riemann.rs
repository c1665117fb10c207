//! The exact solution of a shock tube.

use crate::support::assert_near;
use crate::support::tube::{State, Tube};

const GAMMA: f64 = 1.4;
const SAMPLES_PER_CELL: usize = 100;

/// The average density in each of these many equal cells, at the tube's end time.
pub fn exact_densities(tube: &Tube, cells: usize) -> Vec<f64> {
    let (pressure, velocity) = star_state(tube);
    let sample = |index: usize| {
        let x = (index as f64 + 0.5) / (cells * SAMPLES_PER_CELL) as f64;
        let speed = (x - 0.5) / tube.end;
        if speed < velocity {
            left_density(tube.left, pressure, speed)
        } else {
            left_density(mirrored(tube.right), pressure, -speed)
        }
    };
    let samples: Vec<_> = (0..cells * SAMPLES_PER_CELL).map(sample).collect();
    let mean = |cell: &[f64]| cell.iter().sum::<f64>() / SAMPLES_PER_CELL as f64;
    samples.chunks(SAMPLES_PER_CELL).map(mean).collect()
}

/// The pressure and velocity between the two waves, by bisection.
fn star_state(&Tube { left, right, .. }: &Tube) -> (f64, f64) {
    let (mut low, mut high) = (0.0, 1e3 * left[2].max(right[2]));
    for _ in 0..100 {
        let pressure = 0.5 * (low + high);
        if slowing(left, pressure) + slowing(right, pressure) > left[1] - right[1] {
            high = pressure;
        } else {
            low = pressure;
        }
    }
    (low, left[1] - slowing(left, low))
}

fn mirrored([density, velocity, pressure]: State) -> State {
    [density, -velocity, pressure]
}

fn sound_speed([density, _, pressure]: State) -> f64 {
    (GAMMA * pressure / density).sqrt()
}

/// Through the shock that raises a state to the pressure `behind`.
fn mass_flux([density, _, pressure]: State, behind: f64) -> f64 {
    (0.5 * density * ((GAMMA + 1.0) * behind + (GAMMA - 1.0) * pressure)).sqrt()
}

/// The fall in velocity across the left-going wave that takes a state to the pressure `behind`.
fn slowing(state @ [_, _, pressure]: State, behind: f64) -> f64 {
    if behind > pressure {
        return (behind - pressure) / mass_flux(state, behind);
    }
    let sound_ratio = (behind / pressure).powf(0.5 * (GAMMA - 1.0) / GAMMA);
    2.0 * sound_speed(state) * (sound_ratio - 1.0) / (GAMMA - 1.0)
}

/// The density along the ray x/t = `speed`, left of the contact.
fn left_density(state @ [density, velocity, pressure]: State, behind: f64, speed: f64) -> f64 {
    if behind > pressure {
        let inflow = mass_flux(state, behind) / density;
        let is_shocked = speed > velocity - inflow;
        let compression = inflow / (inflow - slowing(state, behind));
        return density * if is_shocked { compression } else { 1.0 };
    }
    let mach = (velocity - speed) / sound_speed(state);
    let sound_ratio = (2.0 + (GAMMA - 1.0) * mach) / (GAMMA + 1.0);
    let in_fan = sound_ratio.max(0.0).powf(2.0 / (GAMMA - 1.0));
    density * in_fan.clamp((behind / pressure).powf(1.0 / GAMMA), 1.0)
}

/// Table 4.3 of Toro, "Riemann Solvers and Numerical Methods for Fluid Dynamics".
#[test]
fn star_states_are_those_that_toro_gives() {
    for (name, published) in [
        ("sod", [0.30313, 0.92745, 0.42632, 0.26557]),
        ("toro2", [0.00189, 0.0, 0.02185, 0.02185]),
        ("toro3", [460.894, 19.5975, 0.57506, 5.99924]),
        ("toro4", [46.0950, -6.19633, 5.99242, 0.57511]),
        ("toro5", [1691.64, 8.68975, 14.2823, 31.0426]),
    ] {
        let tube = Tube::named(name);
        let (pressure, velocity) = star_state(&tube);
        let left = left_density(tube.left, pressure, velocity);
        let right = left_density(mirrored(tube.right), pressure, -velocity);
        for (found, expected) in [pressure, velocity, left, right].into_iter().zip(published) {
            assert_near(name, found, expected, 1e-5 * f64::abs(expected).max(1.0));
        }
    }
}
