//! A subsonic inlet that holds a total pressure, a total temperature and a direction.
//!
//! Its prescribed state is the gas at rest in the reservoir, with the direction for its velocity.

use eider_core::exponential::{exp, ln};
use eider_core::gas::{Conserved, Primitive};
use eider_core::math::{add_scaled, dot, fma, min, scale, sqrt};
use eider_core::parallel::rolled;

use super::flux::{FacePoint, ViscousFace};
use super::{Condition, Contact, Properties};

pub struct Reservoir;

impl Condition for Reservoir {
    const PROPERTIES: Properties = Properties {
        must_point_inwards: true,
        is_transparent: true,
        inflow: super::Inflow::WhereItEnters,
        ..Properties::OPEN
    };

    /// The gas expands from the reservoir until one sound wave joins it to the state inside, or it chokes.
    #[inline(always)]
    fn exterior<const D: usize>(at: &Contact<D>) -> Primitive<D> {
        let (gas, total, (wave, impedance)) = (at.gas, at.given(), at.outgoing_wave());
        if wave >= total.pressure {
            let gain = (wave - total.pressure) / impedance - dot(at.inside.velocity, at.normal);
            return Primitive {
                velocity: add_scaled(at.inside.velocity, gain, at.normal),
                ..at.inside.at_pressure(total.pressure)
            };
        }
        let ((direction, cosine), enthalpy) = (
            at.inflow_direction(),
            gas.gamma * gas.energy_per_pressure * total.rt(),
        );
        let sonic = sqrt(2.0 * gas.gamma / (gas.gamma + 1.0) * total.rt());
        let (mut speed, mut state) = (
            min((total.pressure - wave) / (impedance * cosine), sonic),
            total,
        );
        // Newton's method, which comes down to the root of this concave function from above.
        for _ in 0..rolled(8) {
            let cooling = 1.0 - 0.5 * speed * speed / enthalpy;
            let expansion = exp(gas.energy_per_pressure * ln(cooling));
            state = Primitive {
                density: total.density * expansion,
                velocity: scale(speed, direction),
                pressure: total.pressure * expansion * cooling,
            };
            let excess = state.pressure - fma(impedance * cosine, speed, wave);
            speed = min(
                speed + excess / fma(state.density, speed, impedance * cosine),
                sonic,
            );
        }
        state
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
