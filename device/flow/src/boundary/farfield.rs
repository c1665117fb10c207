//! A far field, which lets waves out and brings in a given stream.

use eider_core::gas::Gas;
use eider_core::gas::{Conserved, Primitive};
use eider_core::math::{add_scaled, dot, max};

use super::flux::ViscousFace;
use super::{Condition, Contact, Inflow, Properties, shock};

pub struct Farfield;

impl Condition for Farfield {
    const PROPERTIES: Properties = Properties {
        inflow: Inflow::WhereItEnters,
        is_transparent: true,
        ..Properties::OPEN
    };

    #[inline(always)]
    fn exterior<const D: usize>(at: &Contact<D>) -> Primitive<D> {
        farfield(at.gas, at.inside, at.given(), at.normal)
    }

    #[inline(always)]
    fn viscous_flux<const D: usize>(face: &ViscousFace<D>) -> Conserved<D> {
        face.without_slopes()
    }
}

/// Takes each Riemann invariant, the entropy and the tangential velocity from where it comes from.
/// Each invariant holds at the entropy of its own side, so that hot or cold gas leaves at the far
/// field's pressure: this is the solution with two rarefactions (Toro 2009).
#[inline(always)]
fn farfield<const D: usize>(
    gas: Gas,
    inside: Primitive<D>,
    far: Primitive<D>,
    normal: [f64; D],
) -> Primitive<D> {
    let (inside_speed, inside_sound) = (dot(inside.velocity, normal), gas.sound_speed(inside));
    let (far_speed, far_sound) = (dot(far.velocity, normal), gas.sound_speed(far));
    // No invariant leaves against a supersonic inflow.
    if far_speed <= -far_sound || inside_speed <= -inside_sound {
        return far;
    }
    if inside_speed >= inside_sound {
        return if shock::is_driven_in(gas, inside, far, normal) {
            far
        } else {
            inside
        };
    }
    let per_sound = 2.0 * gas.energy_per_pressure;
    // What the far field's speed of sound is multiplied by at the pressure inside.
    let to_inside = libm::pow(
        inside.pressure / far.pressure,
        1.0 / (gas.gamma * per_sound),
    );
    let room = inside_sound + far_sound + (inside_speed - far_speed) / per_sound;
    // The invariants cross only if the two states pull apart into a vacuum.
    let inside_ratio = max(room / (inside_sound + far_sound * to_inside), 0.01);
    let speed = inside_speed + per_sound * inside_sound * (1.0 - inside_ratio);
    let (upwind, upwind_speed, sound_ratio) = if speed > 0.0 {
        (inside, inside_speed, inside_ratio)
    } else {
        (far, far_speed, inside_ratio * to_inside)
    };
    let density_ratio = libm::pow(sound_ratio, per_sound);
    Primitive {
        density: upwind.density * density_ratio,
        velocity: add_scaled(upwind.velocity, speed - upwind_speed, normal),
        pressure: upwind.pressure * density_ratio * sound_ratio * sound_ratio,
    }
}
