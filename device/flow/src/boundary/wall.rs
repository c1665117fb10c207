//! A wall without slip. Of its prescribed state only the velocity, and perhaps the temperature, count.

use core::marker::PhantomData;

use eider_core::gas::{Conserved, Primitive};
use eider_core::math::{add_scaled, dot, scale};

use super::flux::ViscousFace;
use super::symmetry::Symmetry;
use super::{Condition, Contact, Properties, along};
use crate::viscous::ViscousState;

pub struct Wall<H>(PhantomData<H>);

/// What a wall does with heat.
pub trait Heat {
    const HOLDS_TEMPERATURE: bool = false;
    const HOLDS_FLUX: bool = false;
}

pub struct Adiabatic;
pub struct Isothermal;
/// Its heat flux, which has either sign, is its prescribed pressure less its density.
pub struct Heated;

impl Heat for Adiabatic {}

impl Heat for Isothermal {
    const HOLDS_TEMPERATURE: bool = true;
}

impl Heat for Heated {
    const HOLDS_FLUX: bool = true;
}

impl<H: Heat> Condition for Wall<H> {
    const PROPERTIES: Properties = Properties {
        is_prescribed: true,
        is_no_slip: true,
        conducts: H::HOLDS_TEMPERATURE || H::HOLDS_FLUX,
        ..Properties::CLOSED
    };

    /// Friction is the viscous flux's work.
    #[inline(always)]
    fn exterior<const D: usize>(at: &Contact<D>) -> Primitive<D> {
        Symmetry::exterior(at)
    }

    #[inline(always)]
    fn ghost_state<const D: usize>(at: &Contact<D>, wall_constant: f64) -> Primitive<D> {
        let (inside, wall) = (at.inside, at.given());
        let velocity = add_scaled(
            scale(-1.0, inside.velocity),
            2.0,
            along(wall.velocity, at.normal),
        );
        // Mirroring the logarithm of the temperature keeps it positive.
        let ratio = if H::HOLDS_TEMPERATURE {
            inside.rt() / (wall_constant * wall.rt())
        } else {
            1.0
        };
        Primitive {
            density: inside.density * ratio * ratio,
            velocity,
            pressure: inside.pressure,
        }
    }

    #[inline(always)]
    fn viscous_flux<const D: usize>(face: &ViscousFace<D>) -> Conserved<D> {
        let velocity = along(face.given_velocity, face.normal);
        let on_face = if H::HOLDS_TEMPERATURE {
            face.holding(velocity, face.given_rt)
        } else {
            ViscousState {
                conductivity: 0.0,
                ..face.holding(velocity, face.cell.rt)
            }
        };
        let mut flux = on_face.flux(face.area);
        if H::HOLDS_FLUX {
            flux.energy -= face.given_heat_flux * dot(face.area, face.normal);
        }
        flux
    }
}
