//! The kernel that integrates viscous fluxes over boundary faces, at the points where their conditions are given.

use core::array::from_fn;

use eider_core::gas::{Conserved, MAX_VARIABLES};
use eider_core::math::{add, add_scaled, column, dot, max, normalised, scale, subtract};
use eider_core::parallel::{GROUPS, Team, afresh, rolled};
use eider_layout::face_means::{change_of_slopes, mean_place, quadratic_terms, term_place};
use eider_layout::table::CellTable;

use super::ViscousFlux;
use super::point::{add_out_of_frame, eddy_viscosity, is_trusted, viscous_state};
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
    let (cell, batch_slot, points) = (
        faces.cells.get(face)[0] as usize,
        faces.batch_slots.get(face)[0] as usize,
        faces.points.get(face)[0],
    );
    let batch = arguments.tables.batches.get(batch_slot / GROUPS);
    let table = arguments.tables.of_cell(&batch, batch_slot % GROUPS);
    let (gas, mean) = (flow.state.gas, flow.viscous_states.get::<D>(cell));
    let (rule, eddy_viscosity) = (
        points.rule::<D>(flow.mesh.order),
        eddy_viscosity(flow, &mean),
    );
    let mut sum = ViscousFlux {
        flux: Conserved::ZERO,
        share: flow.state.face_means.shares.get(batch_slot),
    };
    let (count, mut middle) = (usize::from(sum.share > 0.0) * rule.point_count(), [0.0; 3]);
    for index in 0..rolled(count) {
        let position = table.point::<D>(points.point(afresh(index)));
        middle = add_scaled(middle, rule.point(index).weight, position);
    }
    for index in 0..rolled(count) {
        let (index, face) = (afresh(index), afresh(face));
        let position = table.point::<D>(points.point(index));
        let values = (flow.state.face_states).get::<D>(batch_slot, points.point(index));
        let mut state = viscous_state(
            values,
            gradients(arguments, face, subtract(position, middle)),
            gas.gamma,
            curvature::<D>(arguments, cell, &table, position),
        );
        if !is_trusted(values.density, state.rt, mean.rt) {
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
            dot(faces.centroid_offset(face), normal),
        ));
        sum.flux = sum.flux.add_scaled(1.0, flux);
    }
    sum
}

/// Those of the conserved variables, this far from a face's middle in its cell's frame.
#[inline(always)]
fn gradients<const D: usize>(
    arguments: &GradientArguments,
    face: usize,
    offset: [f64; 3],
) -> [[f64; D]; MAX_VARIABLES] {
    let (faces, kept) = (&arguments.flow.mesh.faces, arguments.flow.state.face_means);
    let (batch_slot, rank) = (
        faces.batch_slots.get(face)[0] as usize,
        usize::from(faces.spreads.ranks.get(face)[0]),
    );
    let (means, quadratics) = (
        kept.of_face::<D>(batch_slot, rank),
        kept.of_cell::<D>(batch_slot),
    );
    let frame = arguments.frame::<D>(faces.cells.get(face)[0] as usize);
    let frame = from_fn(|row| from_fn(|axis| [frame[row][axis]]));
    let mut gradients = [[0.0; D]; MAX_VARIABLES];
    for variable in 0..D + 2 {
        let mut terms = [[0.0]; _];
        for term in 0..quadratic_terms(D) {
            terms[term] = [quadratics.get(term_place::<D>(variable, term))];
        }
        let mut slopes = change_of_slopes::<D, 1>(&terms, &from_fn(|axis| [offset[axis]]));
        for axis in 0..D {
            slopes[axis] = add(
                slopes[axis],
                [means.get(mean_place::<D>(variable, 1 + axis))],
            );
        }
        let mut gradient = [[0.0]; D];
        add_out_of_frame(&mut gradient, &slopes, &frame);
        gradients[variable] = column(&gradient, 0);
    }
    gradients
}

/// That of [`viscous_state`], at a position in a cell's frame.
#[inline(always)]
fn curvature<const D: usize>(
    arguments: &GradientArguments,
    cell: usize,
    table: &CellTable,
    position: [f64; 3],
) -> f64 {
    if !arguments.flow.mesh.is_axisymmetric::<D>() {
        return 0.0;
    }
    let offset = arguments.offset::<D>(cell, table, position);
    let radius = 1.0 / arguments.curvatures.get(cell) + offset[D - 1];
    // A face on the axis has no area, and must only stay finite.
    1.0 / max(radius, 1e-9 * arguments.widths.get(cell))
}
