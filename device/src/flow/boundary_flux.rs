//! The kernel that integrates the flux over boundary faces.

use super::boundary::{Boundary, BoundaryKind, along};
use super::face::Face;
use super::face_flux::FluxArguments;
use super::mixture::row;
use super::nonreflecting::{Acoustic, Inside};
use super::outlet;
use super::storage::Flow;
use super::transport::ViscousState;
use crate::clock::{Clock, Stage};
use crate::gas::{Conserved, Gas, Primitive};
use crate::math::{add_scaled, dot, fma, max, normalised, scale, subtract};
use crate::parallel::{Team, rolled};

/// A one-sided fit counts for half where it takes the density or pressure this far from the mean.
const MOST_DEPARTURE: f64 = 0.1;

#[inline(always)]
pub fn boundary_flux<const D: usize>(arguments: &FluxArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, means)) = flow.stage_input::<D>() else {
        return;
    };
    for number in team.items(flow.faces.boundaries.len()) {
        let (boundary, index) = (
            flow.faces.boundaries.get(number),
            flow.faces.interior + number,
        );
        // Open boundaries need their full damping, or they would reflect sound.
        let is_closed = !boundary.kind.is_open();
        let mut face = Face::<D>::new(flow, &clock, means, index, arguments.flux, is_closed);
        let mut total = Conserved::<D>::ZERO;
        for point in 0..rolled(face.rule.point_count()) {
            let mut states = face.visit(point);
            if boundary.is_transparent() {
                let mean = means.get::<D>(flow.faces.cells.get(index)[0] as usize);
                states = [tempered(states[0], flow.gas.primitive(mean)); 2];
            }
            let [inside, beyond] = sides(
                flow,
                flow.gas,
                &clock,
                boundary.at_point(point),
                &face,
                states,
            );
            total = total.add_scaled(
                face.point_area,
                face.convection(flow.gas, inside, beyond, arguments.low_mach && is_closed),
            );
        }
        if flow.transport.is_viscous {
            total = total.add_scaled(1.0, diffusion(flow, boundary, &face));
        }
        face.store(total);
    }
}

/// A one-sided fit overshoots at a jump in the last cell, which would hold a slow shock there for
/// good, so it then gives way to the mean.
#[inline(always)]
pub(super) fn tempered<const D: usize>(fitted: Primitive<D>, mean: Primitive<D>) -> Primitive<D> {
    let (density, pressure) = (
        mean.density - fitted.density,
        mean.pressure - fitted.pressure,
    );
    let departure =
        max(density.abs() / mean.density, pressure.abs() / mean.pressure) / MOST_DEPARTURE;
    let fourth_power = (departure * departure) * (departure * departure);
    let share = fourth_power / (1.0 + fourth_power);
    Primitive {
        density: fma(share, density, fitted.density),
        velocity: add_scaled(
            fitted.velocity,
            share,
            subtract(mean.velocity, fitted.velocity),
        ),
        pressure: fma(share, pressure, fitted.pressure),
    }
}

/// What the Riemann solver meets at the point that was last visited.
#[inline(always)]
pub(super) fn sides<const D: usize>(
    flow: &Flow,
    gas: Gas,
    clock: &Clock,
    here: Boundary,
    face: &Face<D>,
    [inside, source]: [Primitive<D>; 2],
) -> [Primitive<D>; 2] {
    let normal = face.normal;
    if here.is_nonreflecting() {
        return [
            inside,
            let_sound_out(flow, gas, clock, here, face.index, inside, normal),
        ];
    }
    let beyond = here.exterior(gas, source, normal, flow.prescribed);
    // An expansion that runs inwards leaves the face in the outer state. An approximate solver
    // would miss that by enough to hold a slow shock in the last cell.
    let expands = beyond.pressure < inside.pressure && dot(beyond.velocity, normal) > 0.0;
    if here.kind == BoundaryKind::Outlet && expands && !gas.is_supersonic(beyond, normal) {
        [beyond, beyond]
    } else {
        [inside, beyond]
    }
}

/// The state outside a non-reflecting point. The first stage also writes what the next step
/// will remember, in the level that only a step that succeeds makes current.
#[inline(always)]
fn let_sound_out<const D: usize>(
    flow: &Flow,
    gas: Gas,
    clock: &Clock,
    boundary: Boundary,
    face: usize,
    state: Primitive<D>,
    normal: [f64; D],
) -> Primitive<D> {
    let (inside, target) = (
        Inside::new(gas, state, normal),
        boundary.prescribed::<D>(flow.prescribed),
    );
    let memory = |level: usize| 2 * boundary.boundary_point as usize + level;
    let is_inlet = boundary.kind == BoundaryKind::Inlet;
    // No sound can relax a supersonic stream that an outlet has to stop.
    let must_stop = gas.is_supersonic(state, scale(-1.0, normal))
        || gas.is_supersonic(state, normal) && outlet::holds_back(gas, state, target, normal);
    if !is_inlet && must_stop {
        let beyond = outlet::exterior(gas, state, target, normal);
        if flow.stage == Stage::First {
            let imposed = Acoustic {
                pressure: beyond.pressure,
                speed: dot(beyond.velocity, normal),
            };
            flow.acoustics.set(memory(clock.level ^ 1), imposed);
        }
        return beyond;
    }
    let remembered = flow.acoustics.get(memory(clock.level));
    // A point that a checkpoint does not know has no pressure yet.
    let now = if clock.step == 0 || remembered.pressure == 0.0 {
        inside.acoustic
    } else {
        inside.meet(remembered)
    };
    if flow.stage == Stage::First {
        let wave = if is_inlet {
            inside.inlet_wave(now, target, boundary.relaxation, clock.dt)
        } else {
            let cell = flow
                .viscous_states
                .get::<D>(flow.faces.cells.get(face)[0] as usize);
            let pressure = outlet::pressure(gas, target, now.speed);
            inside.outlet_wave(now, pressure, &cell, boundary.relaxation, clock.dt)
        };
        flow.acoustics
            .set(memory(clock.level ^ 1), inside.add_incoming(now, wave));
    }
    if is_inlet && gas.is_supersonic(target, scale(-1.0, normal)) {
        return target;
    }
    let brings_gas = is_inlet || now.speed < 0.0;
    inside.carrying(if brings_gas { target } else { state }, now)
}

#[inline(always)]
pub(super) fn diffusion<const D: usize>(
    flow: &Flow,
    boundary: Boundary,
    face: &Face<D>,
) -> Conserved<D> {
    let index = face.index;
    let cell = flow
        .viscous_states
        .get::<D>(flow.faces.cells.get(index)[0] as usize);
    let (normal, _) = normalised(face.area);
    let (mut velocity, mut rt) = ([0.0; D], 0.0);
    if boundary.kind.is_prescribed() {
        for point in 0..face.rule.point_count() {
            let (weight, given) = (
                face.rule.point(point).weight,
                boundary.at_point(point).prescribed::<D>(flow.prescribed),
            );
            // A mixture conducts by its temperature, which is what its walls are given.
            let held = if flow.is_mixture() && boundary.kind.brings_gas() {
                flow.mixture
                    .at_boundary_point(boundary.at_point(point).boundary_point)
                    .get(row::TEMPERATURE)
            } else {
                given.rt()
            };
            (velocity, rt) = (
                add_scaled(velocity, weight, given.velocity),
                fma(weight, held, rt),
            );
        }
    }
    let holding = |velocity: [f64; D], rt: f64| {
        let on_face = ViscousState {
            velocity,
            rt,
            ..cell
        };
        on_face.corrected(
            &cell,
            &on_face,
            flow.faces.centroid_offset(index),
            face.area,
        )
    };
    match boundary.kind {
        BoundaryKind::Symmetry => {
            let traction = holding(along(cell.velocity, normal), cell.rt).traction(face.area);
            Conserved {
                momentum: scale(-dot(traction, normal), normal),
                ..Conserved::ZERO
            }
        }
        BoundaryKind::AdiabaticWall => ViscousState {
            conductivity: 0.0,
            ..holding(along(velocity, normal), cell.rt)
        }
        .flux(face.area),
        BoundaryKind::IsothermalWall => holding(along(velocity, normal), rt).flux(face.area),
        BoundaryKind::State | BoundaryKind::Inlet if !boundary.is_nonreflecting() => {
            holding(velocity, rt).flux(face.area)
        }
        // Nothing else settles the slopes across these sides, whose fits see no images.
        BoundaryKind::Farfield | BoundaryKind::Outlet if !boundary.is_nonreflecting() => {
            holding(cell.velocity, cell.rt).flux(face.area)
        }
        _ => cell.flux(face.area),
    }
}
