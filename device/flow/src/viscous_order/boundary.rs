//! The kernel that integrates viscous fluxes over boundary faces, at the points where their conditions are given.

use eider_core::gas::Conserved;
use eider_core::math::{dot, normalised, scale};
use eider_core::parallel::{Team, afresh, rolled};

use super::ViscousFlux;
use super::point::{eddy_viscosity, is_trusted, viscous_state};
use super::pointwise::Sampler;
use crate::boundary::flux::ViscousFace;
use crate::gradients::GradientArguments;

/// Its tables are TENO's.
#[inline(always)]
pub fn boundary_viscous_flux<const D: usize>(arguments: &GradientArguments, team: Team) {
    let (flow, faces) = (&arguments.flow, &arguments.flow.mesh.faces);
    if flow.state.stage_input::<D>().is_none() {
        return;
    }
    for number in team.items(faces.count - faces.interior) {
        let face = faces.interior + number;
        integrate::<D>(arguments, face).write(flow, face);
    }
}

#[inline(always)]
fn integrate<const D: usize>(arguments: &GradientArguments, face: usize) -> ViscousFlux<D> {
    let (flow, faces) = (&arguments.flow, &arguments.flow.mesh.faces);
    let (side, points) = (
        Sampler::<D>::new(arguments, face, 0),
        faces.points.get(face)[0],
    );
    let (gas, mean) = (flow.state.gas, flow.viscous_states.get::<D>(side.cell));
    let (rule, eddy_viscosity) = (
        points.rule::<D>(flow.mesh.order),
        eddy_viscosity(flow, &mean),
    );
    // Along a point's own normal, a thin triangle's centroid may lie beyond a curved wall.
    let height = dot(
        faces.centroid_offset(face),
        normalised(faces.area::<D>(face, 0)).0,
    );
    let mut sum = ViscousFlux {
        flux: Conserved::ZERO,
        share: side.share,
    };
    for index in 0..rolled(usize::from(sum.share > 0.0) * rule.point_count()) {
        let (index, face) = (afresh(index), afresh(face));
        let sample = side.at(index);
        let mut state = viscous_state(sample.values, sample.gradients, gas.gamma, sample.curvature);
        if !is_trusted(sample.values.density, state.rt, mean.rt) {
            sum.share = 0.0;
            break;
        }
        (state.viscosity, state.conductivity) =
            (flow.model.transport).coefficients(gas, state.rt, eddy_viscosity);
        let (normal, size) = normalised(flow.mesh.area_at(face, points, index));
        let boundary = flow.boundaries.faces.get(face - faces.interior);
        let flux = boundary.kind.viscous_flux(&ViscousFace::at_point(
            flow,
            boundary.at_point(index),
            state,
            (scale(rule.point(index).weight * size, normal), normal),
            height,
        ));
        sum.flux = sum.flux.add_scaled(1.0, flux);
    }
    sum
}
