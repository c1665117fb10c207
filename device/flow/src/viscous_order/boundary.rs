//! The kernel in which cells integrate their viscous fluxes over boundary faces.

use eider_core::gas::{Conserved, MAX_VARIABLES};
use eider_core::math::{add_scaled, column, dot, fma, normalised, scale};
use eider_core::parallel::{GROUPS, Team, afresh, rolled};
use eider_layout::mesh::CellFace;

use super::SideFlux;
use super::side::{Side, face_slopes, points, viscous_state};
use crate::boundary::flux::ViscousFace;
use crate::gradients::GradientArguments;

/// Its tables are TENO's.
#[inline(always)]
pub fn boundary_side_fluxes<const D: usize>(arguments: &GradientArguments, team: Team) {
    let (flow, faces) = (&arguments.flow, &arguments.flow.mesh.faces);
    if flow.state.stage_input::<D>().is_none() {
        return;
    }
    for number in team.items(faces.count - faces.interior) {
        let own = CellFace::new(faces.interior + number, 0);
        let batch_slot = faces.batch_slots.get(own.face())[0] as usize;
        let batch = arguments.tables.batches.get(batch_slot / GROUPS);
        integrate(
            arguments,
            Side::<D>::new(arguments, &batch, batch_slot, own),
        )
        .write(flow, own);
    }
}

#[inline(always)]
fn integrate<const D: usize>(arguments: &GradientArguments, side: Side<D>) -> SideFlux<D> {
    let (flow, count) = (&arguments.flow, side.point_count(arguments));
    let (faces, gas, face) = (&flow.mesh.faces, flow.state.gas, side.own.face());
    let slopes = face_slopes(arguments, &[side], count);
    let mut sum = SideFlux {
        flux: Conserved::ZERO,
        velocity: [0.0; D],
        rt: 0.0,
        share: side.share,
    };
    for index in 0..rolled(count) {
        let index = afresh(index);
        let ([weight], position) = points(arguments, &[side], index);
        let (values, rows) = (side.values(arguments, index), slopes.at(position));
        let mut slopes = [[0.0; D]; MAX_VARIABLES];
        for variable in 0..D + 2 {
            slopes[variable] = column(&rows[variable], 0);
        }
        let (frame, curvature) = (
            arguments.frame::<D>(afresh(side.cell)),
            side.curvature(arguments, index),
        );
        let mut state = viscous_state(values, slopes, frame, gas.gamma, curvature);
        if !side.trusts(values.density, state.rt) {
            sum.share = 0.0;
            break;
        }
        (state.viscosity, state.conductivity) =
            (flow.model.transport).coefficients(gas, state.rt, side.eddy_viscosity);
        let (normal, size) = normalised(side.area(arguments, index));
        let boundary = flow.boundaries.faces.get(face - faces.interior);
        let flux = boundary.kind.viscous_flux(&ViscousFace::at_point(
            flow,
            boundary.at_point(index),
            state,
            (scale(weight * size, normal), normal),
            dot(faces.centroid_offset(face), normal),
        ));
        sum.flux = sum.flux.add_scaled(1.0, flux);
        sum.velocity = add_scaled(sum.velocity, weight, state.velocity);
        sum.rt = fma(weight, state.rt, sum.rt);
    }
    sum
}
