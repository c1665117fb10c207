//! One side of a face, at each point of the face's own rule.

use core::array::from_fn;

use eider_core::gas::{Conserved, MAX_VARIABLES};
use eider_core::math::{Vector, add, add_scaled, column, max, subtract};
use eider_core::parallel::{GROUPS, afresh, rolled};
use eider_layout::face_means::{change_of_slopes, mean_place, quadratic_terms, term_place};
use eider_layout::mesh::PointMap;
use eider_layout::table::CellTable;

use super::point::add_out_of_frame;
use crate::gradients::GradientArguments;

/// The conserved variables at a point.
pub(super) struct Sample<const D: usize> {
    pub values: Conserved<D>,
    pub gradients: [[f64; D]; MAX_VARIABLES],
    /// That of [`viscous_state`](super::point::viscous_state).
    pub curvature: f64,
}

pub(super) struct Sampler<'a, const D: usize> {
    arguments: &'a GradientArguments,
    pub cell: usize,
    batch_slot: usize,
    rank: usize,
    points: PointMap,
    table: CellTable,
    /// The face's, in the cell's frame.
    middle: Vector,
    /// That of the cell's polynomial in the flux. Without one, the side has no points.
    pub share: f64,
}

impl<'a, const D: usize> Sampler<'a, D> {
    #[inline(always)]
    pub fn new(arguments: &'a GradientArguments, face: usize, side: usize) -> Self {
        let (flow, faces) = (&arguments.flow, &arguments.flow.mesh.faces);
        let (batch_slot, points) = (
            faces.batch_slots.get_with(face, |slots| slots[side]) as usize,
            faces.points.get_with(face, |points| points[side]),
        );
        let batch = arguments.tables.batches.get(batch_slot / GROUPS);
        let table = arguments.tables.of_cell(&batch, batch_slot % GROUPS);
        let (rule, share) = (
            points.rule::<D>(flow.mesh.order),
            flow.state.face_means.shares.get(batch_slot),
        );
        let mut middle = [0.0; 3];
        for index in 0..rolled(usize::from(share > 0.0) * rule.point_count()) {
            let position = table.point::<D>(points.point(afresh(index)));
            middle = add_scaled(middle, rule.point(index).weight, position);
        }
        Self {
            arguments,
            cell: faces.cells.get_with(face, |cells| cells[side]) as usize,
            batch_slot,
            rank: (faces.spreads.ranks.get_with(face, |ranks| ranks[side])).into(),
            points,
            table,
            middle,
            share,
        }
    }

    #[inline(always)]
    pub fn at(&self, index: usize) -> Sample<D> {
        let (flow, point) = (&self.arguments.flow, self.points.point(index));
        let position = self.table.point::<D>(point);
        let mut gradients = self.gradients(subtract(position, self.middle));
        if let Some(place) = self.arguments.unbent.at(self.cell, point) {
            for variable in 0..D + 2 {
                gradients[variable] = place.true_gradient(gradients[variable]);
            }
        }
        Sample {
            values: flow.state.face_states.get::<D>(self.batch_slot, point),
            gradients,
            curvature: self.curvature(point),
        }
    }

    /// This far from the face's middle.
    #[inline(always)]
    fn gradients(&self, offset: Vector) -> [[f64; D]; MAX_VARIABLES] {
        // Afresh, or a GPU would keep all these in registers from one point to the next.
        let (kept, batch_slot) = (
            self.arguments.flow.state.face_means,
            afresh(self.batch_slot),
        );
        let (means, quadratics) = (
            kept.of_face::<D>(batch_slot, self.rank),
            kept.of_cell::<D>(batch_slot),
        );
        let frame = self.arguments.frame::<D>(afresh(self.cell));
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

    #[inline(always)]
    fn curvature(&self, point: usize) -> f64 {
        let (arguments, cell) = (self.arguments, self.cell);
        if !arguments.flow.mesh.is_axisymmetric::<D>() {
            return 0.0;
        }
        let offset = arguments.offset::<D>(cell, &self.table, point);
        let radius = 1.0 / arguments.curvatures.get(cell) + offset[D - 1];
        // A face on the axis has no area, and must only stay finite.
        1.0 / max(radius, 1e-9 * arguments.widths.get(cell))
    }
}
