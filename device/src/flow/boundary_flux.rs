//! The kernel that integrates the flux over boundary faces.

use super::boundary::{Boundary, BoundaryKind, along};
use super::face_flux::{Face, FluxArguments};
use super::mixture::row;
use super::nonreflecting::Inside;
use super::storage::Flow;
use super::transport::Diffusion;
use crate::clock::{Clock, Stage};
use crate::gas::{Conserved, Gas, Primitive};
use crate::math::{add_scaled, dot, fma, normalised, scale};
use crate::parallel::{Team, rolled};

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
            let states = face.visit(point);
            let beyond = outside(
                flow,
                flow.gas,
                &clock,
                boundary.at_point(point),
                &face,
                states,
            );
            total = total.add_scaled(
                face.point_area,
                face.convection(flow.gas, states[0], beyond, arguments.low_mach && is_closed),
            );
        }
        if flow.transport.is_viscous {
            total = total.add_scaled(1.0, diffusion(flow, boundary, &face));
        }
        face.store(total);
    }
}

/// The state beyond the point that was last visited, given those of the face's two sides.
#[inline(always)]
pub(super) fn outside<const D: usize>(
    flow: &Flow,
    gas: Gas,
    clock: &Clock,
    here: Boundary,
    face: &Face<D>,
    [inside, source]: [Primitive<D>; 2],
) -> Primitive<D> {
    if here.is_nonreflecting() {
        let_sound_out(flow, gas, clock, here, face.index, inside, face.normal)
    } else {
        here.exterior(gas, source, face.normal, flow.prescribed)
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
    let memory = |level: usize| 2 * boundary.site as usize + level;
    let remembered = flow.acoustics.get(memory(clock.level));
    // A point that a checkpoint does not know has no pressure yet.
    let now = if clock.step == 0 || remembered.pressure == 0.0 {
        inside.acoustic
    } else {
        inside.meet(remembered)
    };
    let is_inlet = boundary.kind == BoundaryKind::Inlet;
    if flow.stage == Stage::First {
        let wave = if is_inlet {
            inside.inlet_wave(now, target, boundary.relaxation, clock.dt)
        } else {
            let cell = flow
                .diffusions
                .get::<D>(flow.faces.cells.get(face)[0] as usize);
            inside.outlet_wave(now, target.pressure, &cell, boundary.relaxation, clock.dt)
        };
        flow.acoustics
            .set(memory(clock.level ^ 1), inside.add_incoming(now, wave));
    }
    if is_inlet && gas.is_supersonic(target, scale(-1.0, normal)) {
        return target;
    }
    inside.carrying(if is_inlet { target } else { state }, now)
}

#[inline(always)]
pub(super) fn diffusion<const D: usize>(
    flow: &Flow,
    boundary: Boundary,
    face: &Face<D>,
) -> Conserved<D> {
    let index = face.index;
    let cell = flow
        .diffusions
        .get::<D>(flow.faces.cells.get(index)[0] as usize);
    let (normal, _) = normalised(face.area);
    let (mut velocity, mut warmth) = ([0.0; D], 0.0);
    if boundary.kind.is_prescribed() {
        for point in 0..face.rule.point_count() {
            let (weight, given) = (
                face.rule.point(point).weight,
                boundary.at_point(point).prescribed::<D>(flow.prescribed),
            );
            // A mixture conducts by its temperature, which is what its walls are given.
            let held = if flow.is_mixture() && boundary.kind.brings_gas() {
                flow.mixture
                    .at_site(boundary.at_point(point).site)
                    .get(row::TEMPERATURE)
            } else {
                given.warmth()
            };
            (velocity, warmth) = (
                add_scaled(velocity, weight, given.velocity),
                fma(weight, held, warmth),
            );
        }
    }
    let holding = |velocity: [f64; D], warmth: f64| {
        let on_face = Diffusion {
            velocity,
            warmth,
            ..cell
        };
        on_face.corrected(&cell, &on_face, flow.faces.span(index), face.area)
    };
    match boundary.kind {
        BoundaryKind::Symmetry => {
            let traction = holding(along(cell.velocity, normal), cell.warmth).traction(face.area);
            Conserved {
                momentum: scale(-dot(traction, normal), normal),
                ..Conserved::ZERO
            }
        }
        BoundaryKind::AdiabaticWall => Diffusion {
            conductivity: 0.0,
            ..holding(along(velocity, normal), cell.warmth)
        }
        .flux(face.area),
        BoundaryKind::IsothermalWall => holding(along(velocity, normal), warmth).flux(face.area),
        BoundaryKind::State | BoundaryKind::Inlet if !boundary.is_nonreflecting() => {
            holding(velocity, warmth).flux(face.area)
        }
        _ => cell.flux(face.area),
    }
}
