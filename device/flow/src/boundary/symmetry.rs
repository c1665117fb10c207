//! A plane of symmetry, which is also a wall without friction.

use eider_core::gas::{Conserved, Primitive};
use eider_core::math::{dot, reflect, scale};

use super::flux::ViscousFace;
use super::{Condition, Contact, Properties, along};

pub struct Symmetry;

impl Condition for Symmetry {
    const PROPERTIES: Properties = Properties::CLOSED;

    #[inline(always)]
    fn exterior<const D: usize>(at: &Contact<D>) -> Primitive<D> {
        Primitive {
            velocity: reflect(at.inside.velocity, at.normal),
            ..at.inside
        }
    }

    #[inline(always)]
    fn viscous_flux<const D: usize>(face: &ViscousFace<D>) -> Conserved<D> {
        let on_face = face.holding(along(face.cell.velocity, face.normal), face.cell.rt);
        let traction = on_face.traction(face.area);
        Conserved {
            momentum: scale(-dot(traction, face.normal), face.normal),
            ..Conserved::ZERO
        }
    }
}
