//! Kernels that integrate the numerical flux over each face.

use super::clock::Clock;
use super::flux::{hllc, low_mach};
use super::gas::{Conserved, Primitive};
use super::storage::{Flow, States};
use crate::math::{add_scaled, normalised};
use crate::parallel::Team;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct FluxArguments {
    pub flow: Flow,
    pub low_mach: bool,
}

#[inline(always)]
pub fn interior_flux<const D: usize>(arguments: &FluxArguments, team: Team) {
    let Some((clock, means)) = arguments.flow.stage_input::<D>() else {
        return;
    };
    for face in team.items(arguments.flow.faces.interior) {
        integrate::<D>(arguments, &clock, means, face, |_, right, _| right);
    }
}

#[inline(always)]
pub fn boundary_flux<const D: usize>(arguments: &FluxArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, means)) = flow.stage_input::<D>() else {
        return;
    };
    for index in team.items(flow.faces.boundaries.len()) {
        let boundary = flow.faces.boundaries.get(index);
        integrate::<D>(
            arguments,
            &clock,
            means,
            flow.faces.interior + index,
            #[inline(always)]
            |point, inside, normal| {
                boundary
                    .at_point(point)
                    .exterior(flow.gas, inside, normal, flow.prescribed)
            },
        );
    }
}

/// `exterior` turns the state stored for the right side of a point into the one beyond the face.
#[inline(always)]
fn integrate<const D: usize>(
    arguments: &FluxArguments,
    clock: &Clock,
    means: States,
    face: usize,
    exterior: impl Fn(usize, Primitive<D>, [f64; D]) -> Primitive<D>,
) {
    let (flow, faces) = (&arguments.flow, &arguments.flow.faces);
    let (seats, points) = (faces.seats.get(face), faces.points.get(face));
    let falls_back = clock.attempt > clock.first_attempt && {
        let failed = |cell: u32| clock.falls_back(flow.cells.failed_in.get(cell as usize));
        let [left, right] = faces.cells.get(face);
        failed(left) || failed(right)
    };
    let state = |side: usize, point: usize| {
        if flow.order == 1 || falls_back {
            means.get::<D>(faces.cells.get(face)[side] as usize)
        } else {
            flow.face_states
                .get::<D>(seats[side] as usize, points[side].point(point))
        }
    };

    let rule = points[0].rule::<D>(flow.order);
    let mean_area = faces.area::<D>(face, 0);
    let (mut normal, mut area) = normalised(mean_area);
    let mut total = Conserved::<D>::ZERO;
    for index in 0..rule.point_count() {
        let (left, right) = (state(0, index), state(1, index));
        let point = rule.point(index);
        if D == 3 && points[0].is_warped() {
            let along_u = add_scaled(mean_area, point.u, faces.area(face, 1));
            (normal, area) = normalised(add_scaled(along_u, point.v, faces.area(face, 2)));
        }
        let mut left = flow.gas.primitive(left);
        let mut right = exterior(index, flow.gas.primitive(right), normal);
        if arguments.low_mach && !falls_back {
            (left, right) = low_mach(flow.gas, left, right);
        }
        total = total.add_scaled(point.weight * area, hllc(flow.gas, left, right, normal));
    }
    for variable in 0..D + 2 {
        flow.fluxes
            .set(variable * faces.count + face, total[variable]);
    }
}
