//! An inlet, which holds a velocity and a temperature, and the pressure too if it is supersonic.

use eider_core::gas::{Conserved, Primitive};
use eider_core::math::{dot, max, scale, subtract};

use super::flux::ViscousFace;
use super::{Condition, Contact, Properties};

/// An inlet that the gas runs away from keeps this share of the pressure inside.
const LEAST_PRESSURE: f64 = 0.1;

pub struct Inlet;

impl Condition for Inlet {
    const PROPERTIES: Properties = Properties {
        must_point_inwards: true,
        ..Properties::OPEN
    };

    #[inline(always)]
    fn exterior<const D: usize>(at: &Contact<D>) -> Primitive<D> {
        let (inside, given) = (at.inside, at.given());
        if at.gas.is_supersonic(given, scale(-1.0, at.normal)) {
            return given;
        }
        // As at an outlet, one sound wave joins the two states.
        let closing = dot(subtract(inside.velocity, given.velocity), at.normal);
        let rise = inside.density * at.gas.sound_speed(inside) * closing;
        given.at_pressure(max(
            inside.pressure + rise,
            LEAST_PRESSURE * inside.pressure,
        ))
    }

    #[inline(always)]
    fn ghost_state<const D: usize>(at: &Contact<D>, _: f64) -> Primitive<D> {
        let given = at.given();
        if at.gas.is_supersonic(given, scale(-1.0, at.normal)) {
            given
        } else {
            given.at_pressure(at.inside.pressure)
        }
    }

    #[inline(always)]
    fn viscous_flux<const D: usize>(face: &ViscousFace<D>) -> Conserved<D> {
        face.holding(face.given_velocity, face.given_rt)
            .flux(face.area)
    }
}
