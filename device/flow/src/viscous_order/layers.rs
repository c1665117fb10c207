//! The kernel that integrates viscous fluxes over the faces in the thin layers on a curved wall.
//!
//! Such a face bends by more than its cells' thickness, so nothing is linear across it. This replaces what the
//! [usual kernel](super::interior) has written.

use eider_core::gas::Conserved;
use eider_core::math::{add_scaled, dot, normalised, scale};
use eider_core::parallel::{Team, afresh, rolled};

use super::ViscousFlux;
use super::point::{eddy_viscosity, is_trusted, viscous_state};
use super::pointwise::Sampler;
use crate::gradients::GradientArguments;

/// Its tables are TENO's.
#[inline(always)]
pub fn layer_viscous_flux<const D: usize>(arguments: &GradientArguments, team: Team) {
    let (flow, faces) = (&arguments.flow, &arguments.flow.mesh.faces);
    if D == 1 || flow.state.stage_input::<D>().is_none() {
        return;
    }
    let is_unbent = |cell: u32| arguments.unbent.has(cell as usize);
    for face in team.items(faces.with_flux) {
        let [left, right] = faces.cells.get(face);
        if is_unbent(left) | is_unbent(right) {
            integrate::<D>(arguments, face).write(flow, face);
        }
    }
}

#[inline(always)]
fn integrate<const D: usize>(arguments: &GradientArguments, face: usize) -> ViscousFlux<D> {
    let (flow, faces, gas) = (
        &arguments.flow,
        &arguments.flow.mesh.faces,
        arguments.flow.state.gas,
    );
    let (left, right) = (
        Sampler::<D>::new(arguments, face, 0),
        Sampler::<D>::new(arguments, face, 1),
    );
    let cells = [left.cell, right.cell];
    let [of_left, of_right] = [0, 1].map(|side| flow.viscous_states.get::<D>(cells[side]));
    let eddy_viscosity = 0.5 * (eddy_viscosity(flow, &of_left) + eddy_viscosity(flow, &of_right));
    let (points, mut sum) = (
        faces.points.get(face)[0],
        ViscousFlux {
            flux: Conserved::ZERO,
            share: left.share * right.share,
        },
    );
    let (rule, depth) = (
        points.rule::<D>(flow.mesh.order),
        dot(
            faces.centroid_offset(face),
            normalised(faces.area::<D>(face, 0)).0,
        ),
    );
    for index in 0..rolled(usize::from(sum.share > 0.0) * rule.point_count()) {
        let index = afresh(index);
        let (one, other) = (left.at(index), right.at(index));
        let (one, other, densities) = (
            viscous_state(one.values, one.gradients, gas.gamma, one.curvature),
            viscous_state(other.values, other.gradients, gas.gamma, other.curvature),
            [one.values.density, other.values.density],
        );
        if !(is_trusted(densities[0], one.rt, of_left.rt)
            & is_trusted(densities[1], other.rt, of_right.rt))
        {
            sum.share = 0.0;
            break;
        }
        let (normal, size) = normalised(flow.mesh.area_at(face, points, index));
        let (mut state, across) = (one.midway_to(&other), scale(1.0 / depth, normal));
        for axis in 0..D {
            let jump = other.velocity[axis] - one.velocity[axis];
            state.velocity_gradient[axis] = add_scaled(state.velocity_gradient[axis], jump, across);
        }
        state.rt_gradient = add_scaled(state.rt_gradient, other.rt - one.rt, across);
        (state.viscosity, state.conductivity) =
            (flow.model.transport).coefficients(gas, state.rt, eddy_viscosity);
        let flux = state.flux(scale(rule.point(index).weight * size, normal));
        sum.flux = sum.flux.add_scaled(1.0, flux);
    }
    sum
}
