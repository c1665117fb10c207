//! The atmosphere at rest that a case's gravity is balanced for.
//!
//! It has the initial state's usual R T at each height, and the pressure that holds that up. So it is
//! the initial state itself if that is at rest, and its background if it has a bubble or a blast.

use eider_core::math::{Vector, add_scaled, dot, normalised, scale};
use eider_flow::sources::gravity::interpolate;
use rayon::prelude::*;

use crate::case::Case;
use crate::error::Result;
use crate::mesh::{Bounds, Mesh, Periods};
use crate::ranks::World;

/// Interpolation then misses by about 1e-10 of the pressure in a scale height.
const INTERVALS: usize = 1 << 15;
/// The usual value at a height is the median of so many places.
const COLUMNS: usize = 9;
/// R T may change by this share within a piece of the integral, which is halved at most so often.
const SMOOTH: f64 = 1e-3;
const MOST_HALVINGS: u32 = 30;
/// Gas whose ln p is further than this from the atmosphere's is nothing like at rest.
const MOST_DEPARTURE: f64 = 1.0;

pub struct Atmosphere {
    /// The part of the case's that a pressure can hold. Along a periodic direction none can.
    pub gravity: Vector,
    pub up: Vector,
    lowest: f64,
    pub per_spacing: f64,
    /// At evenly spaced heights.
    pub pressures: Vec<f64>,
    pub rts: Vec<f64>,
}

impl Atmosphere {
    /// Collective. There is none without gravity, or if the initial state is far from one.
    pub fn new(case: &Case, mesh: &Mesh, world: &World) -> Result<Option<Self>> {
        let Some(gravity) = case.sources.gravity() else {
            return Ok(None);
        };
        let gravity = Periods::new(mesh, world)?.across(gravity);
        let bounds = mesh.whole_bounds(world)?;
        Ok((gravity != [0.0; 3])
            .then(|| Self::integrate(case, gravity, bounds))
            .flatten())
    }

    fn integrate(case: &Case, gravity: Vector, bounds: Bounds) -> Option<Self> {
        let (up, strength) = normalised(scale(-1.0, gravity));
        let [lowest, highest] = [up, gravity].map(|way| dot(bounds.rearmost(way), up));
        let spacing = (highest - lowest) / INTERVALS as f64;
        // Multiples of these spread evenly over a cube (Roberts 2018).
        let steps = [0.819_172_513_396, 0.671_043_606_704, 0.549_700_477_902];
        let columns: [Vector; COLUMNS] = std::array::from_fn(|column| {
            let place = [0, 1, 2].map(|axis| {
                let share = (0.5 + column as f64 * steps[axis]).fract();
                bounds.lower[axis] + share * (bounds.upper[axis] - bounds.lower[axis])
            });
            add_scaled(place, lowest - dot(place, up), up)
        });
        let constants = (case.mixture.as_ref()).map(|mixture| mixture.mechanism.gas_constants());
        let (initial, gas_constant) = (&case.initial, case.gas.gas_constant);
        // The usual pressure and R T. A state may jump on the boundary itself.
        let usual = |place: f64| {
            let height = spacing * place.clamp(1e-6, INTERVALS as f64 - 1e-6);
            let states = columns.map(|foot| {
                initial.pressure_and_rt(
                    add_scaled(foot, height, up),
                    gas_constant,
                    constants.as_deref(),
                )
            });
            let sound = states
                .iter()
                .filter(|state| state.iter().all(|value| value.is_finite() && *value > 0.0));
            [0, 1].map(|index| median(sound.clone().map(|state| state[index]).collect()))
        };
        let given: Vec<_> = (0..=INTERVALS)
            .into_par_iter()
            .map(|node| usual(node as f64))
            .collect();
        let falls: Vec<_> = (0..INTERVALS)
            .into_par_iter()
            .map(|node| {
                let ends = [node, node + 1].map(|end| [end as f64, given[end][1]]);
                strength * spacing * integral_of_inverse(&|place| usual(place)[1], ends, 0)
            })
            .collect();
        let mut logs = vec![0.0; INTERVALS + 1];
        for node in 0..INTERVALS {
            logs[node + 1] = logs[node] - falls[node];
        }
        let departures: Vec<_> = (given.iter().zip(&logs))
            .map(|(state, log)| libm::log(state[0]) - log)
            .collect();
        let offset = median(departures.clone());
        let is_near = |departure: &f64| (departure - offset).abs() < MOST_DEPARTURE;
        departures.iter().all(is_near).then(|| Self {
            gravity,
            up,
            lowest,
            per_spacing: 1.0 / spacing,
            pressures: logs.iter().map(|log| libm::exp(log + offset)).collect(),
            rts: given.iter().map(|state| state[1]).collect(),
        })
    }

    /// In spacings.
    pub fn height(&self, position: Vector) -> f64 {
        (dot(position, self.up) - self.lowest) * self.per_spacing
    }

    /// The density and the pressure.
    pub fn at(&self, position: Vector) -> [f64; 2] {
        let value =
            |values: &[f64], height| interpolate(values.len(), |index| values[index], height);
        let height = self.height(position);
        let pressure = value(&self.pressures, height).max(0.1 * self.pressures[INTERVALS]);
        [
            pressure / value(&self.rts, height.clamp(0.0, INTERVALS as f64)),
            pressure,
        ]
    }
}

/// It is not a number if there are none.
fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

/// Between two places with their values. A jump is closed in on.
fn integral_of_inverse(
    value: &dyn Fn(f64) -> f64,
    [from, to]: [[f64; 2]; 2],
    halvings: u32,
) -> f64 {
    if (to[1] - from[1]).abs() > SMOOTH * from[1] && halvings < MOST_HALVINGS {
        let place = from[0].midpoint(to[0]);
        let middle = [place, value(place)];
        let halves = [[from, middle], [middle, to]];
        return halves
            .iter()
            .map(|&ends| integral_of_inverse(value, ends, halvings + 1))
            .sum();
    }
    (to[0] - from[0]) * (1.0 / from[1]).midpoint(1.0 / to[1])
}
