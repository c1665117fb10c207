//! A subsonic inlet that holds a flow of mass, a temperature and a direction.
//!
//! Its parameter is the mass that enters unit area in unit time. Of its prescribed state only the
//! temperature and the direction of the velocity count.

use eider_core::gas::{Conserved, Primitive};
use eider_core::math::{fma, max, scale, sqrt};

use super::flux::{FacePoint, ViscousFace};
use super::{Condition, Contact, Properties};

pub struct MassFlow;

impl Condition for MassFlow {
    const PROPERTIES: Properties = Properties {
        must_point_inwards: true,
        is_transparent: true,
        ..Properties::OPEN
    };

    /// One sound wave joins it to the state inside, unless that would take more than the speed of sound.
    #[inline(always)]
    fn exterior<const D: usize>(at: &Contact<D>) -> Primitive<D> {
        let (rt, flux, (wave, impedance)) =
            (at.given().rt(), at.boundary.parameter, at.outgoing_wave());
        let joined = 0.5 * (wave + sqrt(fma(wave, wave, 4.0 * impedance * flux * rt)));
        let (pressure, (direction, cosine)) = (
            max(joined, flux * sqrt(rt / at.gas.gamma)),
            at.inflow_direction(),
        );
        Primitive {
            density: pressure / rt,
            velocity: scale(flux * rt / (pressure * cosine), direction),
            pressure,
        }
    }

    /// A Riemann solver would bring in a little of the gas inside.
    #[inline(always)]
    fn sides<const D: usize>(at: &FacePoint<D>, _: Primitive<D>) -> [Primitive<D>; 2] {
        [Self::exterior(&at.contact); 2]
    }

    #[inline(always)]
    fn viscous_flux<const D: usize>(face: &ViscousFace<D>) -> Conserved<D> {
        face.without_slopes()
    }
}
