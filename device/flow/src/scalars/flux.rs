//! The kernel that carries scalars through faces, on the flux of mass that the flow has found.
//!
//! A face takes a limited step from the upwind cell towards the other (Darwish and Moukalled 2003).
//! The value further upwind, which a mesh may lack, comes from the gradient and is kept within the
//! range of the stencil, so that no new extreme appears.

use eider_core::clock::Clock;
use eider_core::math::{add, dot, fma, max, min, scale, sqrt};
use eider_core::parallel::Team;

use super::slopes::Slope;
use crate::Flow;

#[inline(always)]
pub fn scalar_flux<const D: usize>(flow: &Flow, team: Team) {
    let (Some(clock), faces) = (flow.state.running_clock(), &flow.mesh.faces) else {
        return;
    };
    for item in team.items(faces.with_flux + flow.boundaries.faces.len()) {
        let boundary = item.checked_sub(faces.with_flux);
        let face = boundary.map_or(item, |number| faces.interior + number);
        for scalar in 0..flow.model.scalars.count() {
            let flux = if boundary.is_some() {
                through_boundary::<D>(flow, &clock, face, scalar)
            } else {
                between_cells::<D>(flow, &clock, face, scalar)
            };
            flow.set_flux_row(D + 2 + flow.state.species + scalar, face, flux);
        }
    }
}

/// The step from a cell's mean to its face, given the changes behind the cell and across the face.
/// It is Koren's (1993), of third order on an even line.
#[inline(always)]
fn face_increment(behind: f64, ahead: f64) -> f64 {
    if behind * ahead <= 0.0 {
        return 0.0;
    }
    let smooth = fma(2.0, ahead.abs(), behind.abs()) / 6.0;
    min(smooth, min(behind.abs(), ahead.abs())).copysign(ahead)
}

#[inline(always)]
fn between_cells<const D: usize>(flow: &Flow, clock: &Clock, face: usize, scalar: usize) -> f64 {
    let (faces, mass) = (&flow.mesh.faces, flow.flux(0, face));
    let values = flow.scalar_values(clock, flow.state.input_level(clock), scalar);
    let [left, right] = faces.cells.get(face).map(|cell| cell as usize);
    let (offset, change) = (
        faces.centroid_offset::<D>(face),
        values.get(right) - values.get(left),
    );
    let slopes = [
        Slope::<D>::read(flow, scalar, left),
        Slope::read(flow, scalar, right),
    ];

    let (upwind, sign, Slope { gradient, room }) = if mass >= 0.0 {
        (left, 1.0, slopes[0])
    } else {
        (right, -1.0, slopes[1])
    };
    let behind = sign * fma(2.0, dot(gradient, offset), -change);
    let increment = if flow.mesh.order > 1 {
        face_increment(min(max(behind, -room[0]), room[1]), sign * change)
    } else {
        0.0
    };
    let carried = mass * (values.get(upwind) + increment);
    if !flow.model.transport.is_viscous {
        return carried;
    }
    // The gradient is corrected as that of heat is.
    let (area, gradient) = (
        faces.area::<D>(face, 0),
        scale(0.5, add(slopes[0].gradient, slopes[1].gradient)),
    );
    let reach = dot(area, area) / dot(offset, area);
    let mut slope = fma(change - dot(gradient, offset), reach, dot(gradient, area));
    if flow
        .model
        .scalars
        .kinds
        .get(scalar)
        .properties()
        .is_positive()
    {
        // What a skewed face adds must not draw on a cell that has none to give.
        let (aside, most) = (
            fma(-change, reach, slope),
            reach * min(values.get(left), values.get(right)),
        );
        slope = fma(
            change,
            reach,
            aside * most / sqrt(fma(aside, aside, most * most) + f64::MIN_POSITIVE),
        );
    }
    let kind = flow.model.scalars.kinds.get(scalar);
    let diffusivity = 0.5
        * (kind.diffusivity::<D>(flow, left, scalar) + kind.diffusivity::<D>(flow, right, scalar));
    fma(-diffusivity, slope, carried)
}

/// Only turbulence diffuses through a boundary, into a wall.
#[inline(always)]
fn through_boundary<const D: usize>(flow: &Flow, clock: &Clock, face: usize, scalar: usize) -> f64 {
    let (faces, mass) = (&flow.mesh.faces, flow.flux(0, face));
    let boundary = flow.boundaries.faces.get(face - faces.interior);
    let values = flow.scalar_values(clock, flow.state.input_level(clock), scalar);
    let (own, enters) = (
        values.get(faces.cells.get(face)[0] as usize),
        mass < 0.0 && boundary.properties().brings_gas(),
    );
    if scalar < flow.turbulence_variables() {
        let (value, conductance) = turbulence_at::<D>(flow, face, scalar);
        return fma(
            conductance,
            own - value,
            mass * if enters { value } else { own },
        );
    }
    if !enters {
        return mass * own;
    }
    let (rule, mut mean) = (faces.points.get(face)[0].rule::<D>(flow.mesh.order), 0.0);
    for point in 0..rule.point_count() {
        let given = flow
            .model
            .scalars
            .given(boundary.at_point(point).boundary_point, scalar);
        mean = fma(rule.point(point).weight, given, mean);
    }
    mass * mean
}

/// A variable's value at a boundary face, and what diffuses out for each unit by which its cell has more.
#[inline(always)]
pub(crate) fn turbulence_at<const D: usize>(
    flow: &Flow,
    face: usize,
    variable: usize,
) -> (f64, f64) {
    let (faces, boundaries) = (&flow.mesh.faces, flow.model.turbulence.boundaries);
    let (value, diffusivity) = boundaries.get_with(face - faces.interior, |at| {
        (at.values[variable], at.diffusivities[variable])
    });
    (value, diffusivity * faces.reach::<D>(face))
}
