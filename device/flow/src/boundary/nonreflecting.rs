//! Inlets and outlets that let sound out (Poinsot and Lele 1992).
//!
//! Each point remembers a pressure and a normal velocity. They follow the outgoing wave freely,
//! while the incoming wave, p - rho a u, relaxes towards the prescribed value.

use bytemuck::{Pod, Zeroable};
use eider_core::clock::Stage;
use eider_core::gas::{Gas, Primitive};
use eider_core::math::{add_scaled, dot, fma, length, max, min, scale};
use eider_core::parallel::rolled;
use eider_layout::mesh::CellFace;

use super::flux::FacePoint;
use super::{Condition, Contact, Inflow, Properties, outlet};
use crate::viscous::ViscousState;

/// An outlet diffuses its pressure along itself, at this share of the speed of sound times a cell's width.
const SMOOTHING: f64 = 0.125;
/// The cosine between the normals of the outlet and of a face that leads along it.
const MOST_SLANT: f64 = 0.3;

/// Its parameter is sigma over the length.
pub struct Nonreflecting<const IS_INLET: bool>;

impl<const IS_INLET: bool> Condition for Nonreflecting<IS_INLET> {
    const PROPERTIES: Properties = Properties {
        inflow: if IS_INLET {
            Inflow::Prescribed
        } else {
            Inflow::Backflow
        },
        must_point_inwards: IS_INLET,
        is_transparent: true,
        is_nonreflecting: true,
        ..Properties::OPEN
    };

    /// Only a ghost asks for it.
    #[inline(always)]
    fn exterior<const D: usize>(at: &Contact<D>) -> Primitive<D> {
        at.inside
    }

    #[inline(always)]
    fn sides<const D: usize>(at: &FacePoint<D>, inside: Primitive<D>) -> [Primitive<D>; 2] {
        [inside, let_sound_out(at, inside, IS_INLET)]
    }
}

/// The state outside. The first stage of the cell's step also writes what the next step will remember, in the level
/// that only a step that succeeds makes current.
#[inline(always)]
fn let_sound_out<const D: usize>(
    at: &FacePoint<D>,
    state: Primitive<D>,
    is_inlet: bool,
) -> Primitive<D> {
    let (
        FacePoint {
            flow, clock, face, ..
        },
        Contact {
            gas,
            boundary,
            normal,
            ..
        },
    ) = (*at, at.contact);
    let (inside, target) = (Inside::new(gas, state, normal), at.contact.given());
    let memory = |level: usize| 2 * boundary.boundary_point as usize + level;
    let (cell, is_first) = (
        flow.mesh.faces.cells.get(face)[0] as usize,
        flow.state.stage == Stage::First,
    );
    // Among tiers a cell takes several steps, each of which goes on from the one before.
    let (begins_step, dt, goes_on) = match flow.tiers.beat(cell) {
        Some(beat) => (beat.begins_step(), beat.share * clock.dt, !is_first),
        None => (is_first, clock.dt, false),
    };
    // No sound can relax a supersonic stream that an outlet has to stop.
    let must_stop = gas.is_supersonic(state, scale(-1.0, normal))
        || gas.is_supersonic(state, normal) && outlet::holds_back(gas, state, target, normal);
    if !is_inlet && must_stop {
        let beyond = outlet::exterior(gas, state, target, normal);
        if begins_step {
            let imposed = Acoustic {
                pressure: beyond.pressure,
                speed: dot(beyond.velocity, normal),
            };
            flow.boundaries
                .acoustics
                .set(memory(clock.level ^ 1), imposed);
        }
        return beyond;
    }
    let remembered = (flow.boundaries.acoustics).get(memory(clock.level ^ usize::from(goes_on)));
    // A point that a checkpoint does not know has no pressure yet.
    let now = if clock.step == 0 && !goes_on || remembered.pressure == 0.0 {
        inside.acoustic
    } else {
        inside.meet(remembered)
    };
    if begins_step {
        let wave = if is_inlet {
            inside.inlet_wave(now, target, boundary.parameter, dt)
        } else {
            let courant = inside.sound_speed * dt * length(flow.mesh.faces.area::<D>(face, 0))
                / flow.mesh.cells.volumes.get(cell);
            let relaxation = max(
                inside.relaxation(boundary.parameter, dt),
                inside.backflow_share(now, target.pressure) * min(courant, 1.0),
            );
            relaxation * (outlet::pressure(gas, target, now.speed) - now.pressure)
                - dt * inside.transverse(&flow.viscous_states.get::<D>(cell))
                + SMOOTHING * inside.sound_speed * dt * sawtooth(at, cell)
        };
        flow.boundaries
            .acoustics
            .set(memory(clock.level ^ 1), inside.add_incoming(now, wave));
    }
    if is_inlet && gas.is_supersonic(target, scale(-1.0, normal)) {
        return target;
    }
    let brings_gas = is_inlet || now.speed < 0.0;
    inside.carrying(if brings_gas { target } else { state }, now)
}

/// The second difference of pressure along the outlet, over the cell's width. Eddies
/// leave an odd-even pattern there, which no gradient sees and the slow relaxation lets grow.
#[inline(always)]
fn sawtooth<const D: usize>(at: &FacePoint<D>, cell: usize) -> f64 {
    let (flow, faces, cells) = (at.flow, &at.flow.mesh.faces, &at.flow.mesh.cells);
    let states = flow.state.level::<D>(flow.state.input_level(at.clock));
    let pressure = |cell: u32| {
        flow.state
            .gas
            .primitive(states.get::<D>(cell as usize))
            .pressure
    };
    let (mut bend, mut count) = (0.0, 0);
    for number in 0..rolled(if cell < cells.owned {
        cells.most_faces
    } else {
        0
    }) {
        let face = cells.face(cell, number);
        if face == CellFace::NONE {
            continue;
        }
        let (index, area) = (face.face(), faces.area::<D>(face.face(), 0));
        if dot(area, at.contact.normal).abs() >= MOST_SLANT * length(area) {
            continue;
        }
        if let Some(number) = index.checked_sub(faces.interior) {
            count += usize::from(!flow.boundaries.faces.get(number).properties().is_open);
        } else {
            let [left, right] = faces.cells.get(index);
            let jump = flow.jump_in_pressure(index, pressure(left), pressure(right));
            (bend, count) = (fma(-face.sign() * length(area), jump, bend), count + 1);
        }
    }
    // Unless the faces come in pairs, a slope would count as a bend. At a wall there is none.
    if count % 2 == 1 {
        return 0.0;
    }
    bend * pressure(cell as u32) / cells.volumes.get(cell)
}

/// Pressure and outward speed at a point of the boundary.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Acoustic {
    pub pressure: f64,
    pub speed: f64,
}

/// The gas just inside a point of the boundary.
struct Inside<const D: usize> {
    state: Primitive<D>,
    normal: [f64; D],
    sound_speed: f64,
    impedance: f64,
    acoustic: Acoustic,
}

impl<const D: usize> Inside<D> {
    #[inline(always)]
    fn new(gas: Gas, state: Primitive<D>, normal: [f64; D]) -> Self {
        let sound_speed = gas.sound_speed(state);
        let acoustic = Acoustic {
            pressure: state.pressure,
            speed: dot(state.velocity, normal),
        };
        Self {
            state,
            normal,
            sound_speed,
            impedance: state.density * sound_speed,
            acoustic,
        }
    }

    /// The outgoing wave from inside, with the incoming wave that was remembered.
    #[inline(always)]
    fn meet(&self, remembered: Acoustic) -> Acoustic {
        let own = self.acoustic;
        if own.speed >= self.sound_speed {
            return own;
        }
        self.add_incoming(
            own,
            fma(
                self.impedance,
                own.speed - remembered.speed,
                remembered.pressure - own.pressure,
            ),
        )
    }

    #[inline(always)]
    fn add_incoming(&self, acoustic: Acoustic, wave: f64) -> Acoustic {
        // A wave this strong is beyond linear acoustics, and must not leave a negative pressure.
        let change = max(0.5 * wave, -0.9 * acoustic.pressure);
        Acoustic {
            pressure: acoustic.pressure + change,
            speed: acoustic.speed - change / self.impedance,
        }
    }

    /// `state` at the pressure and normal velocity of `acoustic`, and at its own temperature.
    #[inline(always)]
    fn carrying(&self, state: Primitive<D>, acoustic: Acoustic) -> Primitive<D> {
        let velocity = add_scaled(
            state.velocity,
            acoustic.speed - dot(state.velocity, self.normal),
            self.normal,
        );
        Primitive {
            velocity,
            ..state.at_pressure(acoustic.pressure)
        }
    }

    /// K of Rudy and Strikwerda (1980), but never so fast that one step overshoots.
    #[inline(always)]
    fn relaxation(&self, sigma_per_length: f64, dt: f64) -> f64 {
        let mach = self.acoustic.speed / self.sound_speed;
        min(
            sigma_per_length * self.sound_speed * max(1.0 - mach * mach, 0.0) * dt,
            1.0,
        )
    }

    /// The incoming wave that an inlet adds in one step.
    #[inline(always)]
    fn inlet_wave(
        &self,
        now: Acoustic,
        target: Primitive<D>,
        sigma_per_length: f64,
        dt: f64,
    ) -> f64 {
        self.relaxation(sigma_per_length, dt)
            * self.impedance
            * (now.speed - dot(target.velocity, self.normal))
    }

    /// From 0 in outflow, or if outgoing sound explains half of the inflow, to 1 if it explains none.
    /// A true backflow feeds on itself unless its total pressure is held firmly.
    #[inline(always)]
    fn backflow_share(&self, now: Acoustic, target: f64) -> f64 {
        if now.speed >= 0.0 {
            return 0.0;
        }
        let of_sound = (now.pressure - target) / (self.impedance * now.speed);
        min(max(fma(-2.0, of_sound, 1.0), 0.0), 1.0)
    }

    /// The rate at which eddies that leave lower the incoming wave. It is the transverse term, damped
    /// by the Mach number (Yoo and others 2005).
    #[inline(always)]
    fn transverse(&self, cell: &ViscousState<D>) -> f64 {
        let mut speed_gradient = [0.0; D];
        for axis in 0..D {
            speed_gradient = add_scaled(
                speed_gradient,
                self.normal[axis],
                cell.velocity_gradient[axis],
            );
        }
        let spreading = cell.divergence() - dot(speed_gradient, self.normal);
        let sliding = dot(
            add_scaled(self.state.velocity, -self.acoustic.speed, self.normal),
            speed_gradient,
        );
        let mach = min(max(self.acoustic.speed / self.sound_speed, 0.0), 1.0);
        mach * self.impedance * fma(self.sound_speed, spreading, -sliding)
    }
}
