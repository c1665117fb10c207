//! The shear-stress transport model of Menter (1994), with the vorticity source of Menter (1992).
//!
//! It is "SST-Vm" in NASA's Turbulence Modeling Resource: k adds nothing to the pressure or the energy.

use eider_core::exponential::exp;
use eider_core::math::{fma, max, min, sqrt};

use super::wall_law::Shortfall;
use super::{Closure, KARMAN, Layer, Local, squared};

const BETA_STAR: f64 = 0.09;
const ROOT_OF_BETA_STAR: f64 = 0.3;
const A1: f64 = 0.31;
/// Each near a wall, and then away from it.
const SIGMA_K: [f64; 2] = [0.85, 1.0];
const SIGMA_OMEGA: [f64; 2] = [0.5, 0.856];
const BETA: [f64; 2] = [0.075, 0.0828];
const GAMMA: [f64; 2] = [gamma(0), gamma(1)];
/// The most that k's production may be, over its destruction.
const PRODUCTION_LIMIT: f64 = 20.0;
/// A k that gives this share of the molecular viscosity is small.
const SMALL_EDDY_SHARE: f64 = 0.01;
/// Under a wall function, the variables relax to their values this many times as fast as omega would decay.
const RELAXATION: f64 = 30.0;

pub const SHORTFALL: Shortfall = Shortfall {
    largest: 1.45,
    height: 3.9,
};

const fn gamma(set: usize) -> f64 {
    BETA[set] / BETA_STAR - SIGMA_OMEGA[set] * KARMAN * KARMAN / ROOT_OF_BETA_STAR
}

/// Of a number that is not negative.
#[inline(always)]
fn tanh(value: f64) -> f64 {
    let decay = exp(-2.0 * value);
    (1.0 - decay) / (1.0 + decay)
}

/// Omega in the viscous sublayer.
#[inline(always)]
pub fn sublayer_omega(viscosity: f64, wall_distance: f64) -> f64 {
    6.0 / BETA[0] * viscosity / squared(wall_distance)
}

#[inline(always)]
pub fn close(at: &Local) -> Closure {
    let (density, k, omega) = (at.density, max(at.values[0], 0.0), at.values[1]);
    let (per_omega, per_distance) = (1.0 / omega, 1.0 / at.wall_distance);
    let cross_diffusion = 2.0 * SIGMA_OMEGA[1] * per_omega * at.cross_gradient;
    let turbulent = sqrt(k) * per_omega * per_distance * (1.0 / BETA_STAR);
    let viscous = 500.0 * at.viscosity * per_omega * squared(per_distance);
    // With k alone in the limit, F1 would jump in calm gas where the cross-diffusion changes sign.
    let scale = fma(SMALL_EDDY_SHARE * at.viscosity, omega, k);
    let (mut argument, limit) = (
        max(turbulent, viscous),
        4.0 * SIGMA_OMEGA[1] * scale * squared(per_distance),
    );
    if limit < argument * cross_diffusion {
        argument = limit / cross_diffusion;
    }
    let (f1, f2) = (
        tanh(squared(squared(argument))),
        tanh(squared(max(2.0 * turbulent, viscous))),
    );
    let blend = |[inner, outer]: [f64; 2]| fma(f1, inner - outer, outer);

    let eddy = A1 * k / max(A1 * omega, at.vorticity * f2);
    let decay = [BETA_STAR * k * omega, blend(BETA) * omega * omega];
    let shear = squared(at.vorticity);
    let production = [
        min(eddy * shear, PRODUCTION_LIMIT * decay[0]),
        blend(GAMMA) * shear,
    ];
    let crossing = (1.0 - f1) * cross_diffusion;
    Closure {
        eddy_viscosity: density * eddy,
        diffusivities: [
            density * fma(blend(SIGMA_K), eddy, at.viscosity),
            density * fma(blend(SIGMA_OMEGA), eddy, at.viscosity),
        ],
        scales: [scale, omega],
        sources: [
            density * (production[0] - decay[0]),
            density * (production[1] - decay[1] + crossing),
        ],
        turnovers: [
            density * (production[0] + decay[0]),
            density * (production[1] + decay[1] + crossing.abs()),
        ],
        stiffnesses: [
            density * BETA_STAR * omega,
            density * (2.0 * decay[1] + crossing.abs()) * per_omega,
        ],
    }
}

/// Roughly k and omega at this distance from a wall, under a stream of this speed.
#[inline(always)]
pub fn typical_layer(viscosity: f64, distance: f64, speed: f64) -> [f64; 2] {
    const FRICTION_SHARE: f64 = 0.04;
    /// The y+ of the buffer layer, and of the layer's edge.
    const HEIGHTS: [f64; 2] = [10.0, 1000.0];
    let friction_velocity = FRICTION_SHARE * speed;
    let height = squared(friction_velocity * distance / viscosity);
    let (above, within) = (
        height / (height + squared(HEIGHTS[0])),
        1.0 / (1.0 + height / squared(HEIGHTS[1])),
    );
    [
        above * squared(within * friction_velocity) / ROOT_OF_BETA_STAR,
        sublayer_omega(viscosity, distance)
            + within * friction_velocity / (ROOT_OF_BETA_STAR * KARMAN * distance),
    ]
}

/// Holds k and omega in a cell under a wall function, so that the cells above it follow the law.
///
/// k gives the law's eddy viscosity at the omega of Menter and Esch (2001). Omega itself is held lower,
/// as a coarse mesh diffuses too much of it: the shares are fitted to a layer of constant stress.
#[inline(always)]
pub fn hold(at: &Local, layer: Layer, closure: &mut Closure) {
    const SUBLAYER_SHARE: f64 = 0.25;
    const BUFFER_SHARE: f64 = 0.45;
    const BUFFER_HEIGHT: f64 = 45.0;
    let (sublayer, logarithmic) = (
        sublayer_omega(at.viscosity, at.wall_distance),
        layer.friction_velocity / (ROOT_OF_BETA_STAR * KARMAN * at.wall_distance),
    );
    let (blend, height) = (
        sqrt(squared(sublayer) + squared(logarithmic)),
        squared(layer.point.height),
    );
    let share = fma(
        1.0 - BUFFER_SHARE,
        height / (height + squared(BUFFER_HEIGHT)),
        BUFFER_SHARE,
    );
    let held = [
        blend * at.viscosity * (1.0 / layer.point.slope() - 1.0),
        fma(SUBLAYER_SHARE, sublayer, share * logarithmic),
    ];
    let rate = at.density * RELAXATION * BETA[0] * blend;
    closure.stiffnesses = [rate; 2];
    for variable in 0..2 {
        closure.sources[variable] = rate * (held[variable] - at.values[variable]);
        closure.turnovers[variable] = rate * held[variable];
    }
}
