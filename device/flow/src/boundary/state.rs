//! A side beyond which the whole state is known.

use eider_core::gas::{Conserved, Primitive};

use super::flux::ViscousFace;
use super::{Condition, Contact, Properties};

pub struct State;

impl Condition for State {
    const PROPERTIES: Properties = Properties {
        holds_outside: true,
        ..Properties::OPEN
    };

    #[inline(always)]
    fn exterior<const D: usize>(at: &Contact<D>) -> Primitive<D> {
        at.given()
    }

    #[inline(always)]
    fn viscous_flux<const D: usize>(face: &ViscousFace<D>) -> Conserved<D> {
        face.holding(face.given_velocity, face.given_rt)
            .flux(face.area)
    }
}
