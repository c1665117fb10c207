//! An outlet, which holds a pressure, and lets in a defined gas if the flow reverses.
//!
//! Its prescribed state is that gas at the outlet's pressure.

use eider_core::fields::Fields;
use eider_core::gas::{Conserved, Gas, Primitive};
use eider_core::math::{Vector, add_scaled, dot, max, min};
use eider_core::parallel::rolled;
use eider_core::thermo::Thermo;
use eider_layout::mixture::MixtureState;

use super::flux::{FacePoint, ViscousFace};
use super::{Condition, Contact, Inflow, Properties, along, shock};
use crate::initial::evaluate_state;

pub struct Outlet;

impl Condition for Outlet {
    const PROPERTIES: Properties = Properties {
        inflow: Inflow::Backflow,
        is_transparent: true,
        ..Properties::OPEN
    };

    #[inline(always)]
    fn exterior<const D: usize>(at: &Contact<D>) -> Primitive<D> {
        exterior(at.gas, at.inside, at.given(), at.normal)
    }

    /// An expansion that runs inwards leaves the face in the outer state. An approximate solver
    /// would miss that by enough to hold a slow shock in the last cell.
    #[inline(always)]
    fn sides<const D: usize>(at: &FacePoint<D>, inside: Primitive<D>) -> [Primitive<D>; 2] {
        let (Contact { gas, normal, .. }, beyond) = (at.contact, Self::exterior(&at.contact));
        let expands = beyond.pressure < inside.pressure && dot(beyond.velocity, normal) > 0.0;
        if expands && !gas.is_supersonic(beyond, normal) {
            [beyond, beyond]
        } else {
            [inside, beyond]
        }
    }

    #[inline(always)]
    fn ghost_state<const D: usize>(at: &Contact<D>, _: f64) -> Primitive<D> {
        at.inside
    }

    #[inline(always)]
    fn viscous_flux<const D: usize>(face: &ViscousFace<D>) -> Conserved<D> {
        face.without_slopes()
    }
}

/// Which parts of the gas that flows back in are those of the initial state.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Backflow {
    pub has_initial_temperature: bool,
    pub has_initial_fractions: bool,
}

impl Backflow {
    /// The state that an outlet prescribes, where `state` of the fields has what its entry gives.
    /// The velocity is the initial one, so that a stream along the outlet is not held back.
    #[inline(always)]
    pub(super) fn prescribe(
        self,
        (fields, state): (Fields, usize),
        position: Vector,
        time: f64,
        thermo: &Thermo,
        mixture_state: Option<MixtureState>,
    ) -> Primitive<3> {
        let gas_constant = || {
            mixture_state.map_or(fields.gas_constant, |mixture_state| {
                thermo.gas_constant(|species| mixture_state.fraction(species))
            })
        };
        let (mut velocity, mut pressure, mut temperature) = ([0.0; 3], 0.0, 0.0);
        // The state that is evaluated last leaves its fractions in `mixture_state`.
        for turn in 0..rolled(2) {
            let is_initial = (turn == 1) == self.has_initial_fractions;
            let (state, time) = if is_initial { (0, 0.0) } else { (state, time) };
            let found = evaluate_state(fields, state, position, time, thermo, mixture_state);
            if is_initial {
                velocity = found.velocity;
            } else {
                pressure = found.pressure;
            }
            if is_initial == self.has_initial_temperature {
                temperature = found.rt() / gas_constant();
            }
        }
        Primitive {
            density: pressure / (gas_constant() * temperature),
            velocity,
            pressure,
        }
    }
}

/// The state outside, where the unit normal leaves the fluid.
///
/// One wave joins it to the state inside, so the Riemann solver finds the whole of the outlet's
/// pressure. A new pressure alone would be met halfway, and sound would grow beside one-sided fits.
#[inline(always)]
pub fn exterior<const D: usize>(
    gas: Gas,
    inside: Primitive<D>,
    given: Primitive<D>,
    normal: [f64; D],
) -> Primitive<D> {
    if gas.is_supersonic(inside, normal) && !holds_back(gas, inside, given, normal) {
        return inside;
    }
    let pressure = pressure(gas, given, dot(inside.velocity, normal));
    let leaving = shock::behind(gas, inside, normal, pressure);
    let speed = dot(leaving.velocity, normal);
    if speed >= 0.0 {
        return leaving;
    }
    // A backflow chokes at the speed of sound.
    let speed = max(speed, -gas.sound_speed(given));
    Primitive {
        velocity: add_scaled(along(given.velocity, normal), speed, normal),
        ..given.at_pressure(pressure)
    }
}

/// Whether the outlet's pressure drives a shock into a supersonic outflow.
#[inline(always)]
pub fn holds_back<const D: usize>(
    gas: Gas,
    inside: Primitive<D>,
    given: Primitive<D>,
    normal: [f64; D],
) -> bool {
    given.pressure > shock::standing_pressure(gas, inside, normal)
}

/// The pressure to hold where gas leaves at this speed. For a backflow the given one is the total
/// pressure: at a fixed static one, it would bring in kinetic energy for nothing, and feed on itself.
#[inline(always)]
pub fn pressure<const D: usize>(gas: Gas, given: Primitive<D>, speed: f64) -> f64 {
    if speed >= 0.0 {
        return given.pressure;
    }
    let mach_squared = min(speed * speed / gas.sound_speed_squared(given), 1.0);
    let heating = 1.0 + 0.5 * (gas.gamma - 1.0) * mach_squared;
    given.pressure * libm::pow(heating, -gas.gamma * gas.energy_per_pressure)
}
