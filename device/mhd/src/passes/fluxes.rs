//! The fluxes through the lower faces of a run of cells.

use eider_core::math::{cross, multiply};
use eider_core::parallel::{VECTOR_WIDTH, rolled};

use super::sides::Faces;
use super::{Pass, flux_row};
use crate::faces::{FaceFlux, LowerFace};
use crate::fallback::FIRST_ORDER;
use crate::riemann::{Face, Side, Solver};
use crate::runs::{Run, Span, each_lane, gather, in_lane};
use crate::storage::{Level, pick, row, side_bit, turned};

impl Pass {
    /// A cell in the lower rim, which starts at `rim`, has no need of the face on its far side.
    #[inline(always)]
    pub(super) fn find_fluxes(&self, span: Span, rim: [usize; 3]) {
        let block = &self.block;
        let (cell, at) = (block.cell(span.place), self.at(span.place));
        // The plane that the stencils reach first comes from memory.
        let ahead = cell + usize::from(!block.is_predictor()) * block.strides[2] + block.strides[1];
        self.input
            .prefetch::<{ row::MOMENTUM }>(ahead + block.strides[1]);
        let is_unusual = self.is_unusual(cell);
        self.find_centres(cell, at, is_unusual);
        for axis in 0..rolled(block.dimension) {
            let is_begun = pick(span.place, axis) != pick(rim, axis);
            if !is_begun && (axis > 0 || VECTOR_WIDTH == 1) {
                continue;
            }
            self.solve(span, axis, cell, at);
            let lanes = usize::from(!is_begun)..span.count;
            if is_unusual || self.is_near_wall(span, axis) {
                for lane in lanes.clone() {
                    self.amend(span.place_of(lane), axis, at + lane);
                }
            }
            for scalar in 0..block.physics.scalars {
                self.carry(scalar, span, axis, lanes.clone());
            }
            if block.physics.diffusivity() > 0.0 {
                self.diffuse(span, axis);
            }
        }
    }

    /// Whether a shock or a repeat may change the flux at any of the run's faces.
    #[inline(always)]
    fn is_unusual(&self, cell: usize) -> bool {
        let (block, mut bits) = (&self.block, 0);
        if block.is_predictor() {
            return false;
        }
        let [x, y, z] = block.strides;
        for first in [cell, cell - x, cell - y, cell - z] {
            let dampings: [f32; VECTOR_WIDTH] = block.damping.get_many(first);
            for damping in dampings {
                bits |= damping.to_bits();
            }
        }
        bits != 0 || self.clock.is_repeat()
    }

    /// Whether any of the run's faces across an axis is in a side that has a wall.
    #[inline(always)]
    pub(super) fn is_near_wall(&self, span: Span, axis: usize) -> bool {
        let (first, size) = (pick(span.place, axis), pick(self.block.size, axis));
        let reach = if axis == 0 { span.count } else { 1 };
        let sides = (u32::from(first.wrapping_neg() < reach) * side_bit(axis, 0))
            | (u32::from(size.wrapping_sub(first) < reach) * side_bit(axis, 1));
        sides & self.block.sides.walls != 0
    }

    #[inline(always)]
    fn find_centres(&self, cell: usize, at: usize, is_unusual: bool) {
        let block = &self.block;
        let mut centres = electric_field(self.input, cell);
        if is_unusual && self.clock.is_repeat() {
            let at_start = electric_field(block.level(self.clock.level), cell);
            for lane in 0..VECTOR_WIDTH {
                if block.damping.get(cell + lane) == FIRST_ORDER {
                    (0..3).for_each(|axis| centres[axis][lane] = at_start[axis][lane]);
                }
            }
        }
        for axis in 0..3 {
            self.set(flux_row::CENTRES + axis, at, centres[axis]);
            // Along an axis that the mesh lacks, a face is like its cell.
            if axis >= block.dimension {
                let first = flux_row::FACES + 3 * axis;
                self.set(first, at, centres[(axis + 1) % 3]);
                self.set(first + 1, at, centres[(axis + 2) % 3]);
                self.set(first + 2, at, [0.5; VECTOR_WIDTH]);
            }
        }
    }

    /// A row has room for whole runs from the rim on.
    #[inline(always)]
    pub(super) fn set(&self, row: usize, at: usize, values: Run) {
        let fluxes = self.fluxes;
        fluxes.values.set_many(row * fluxes.length + at, values);
    }

    /// Where an item of the flux across an axis is, as a rate of change.
    #[inline(always)]
    pub(super) fn rate_row(&self, axis: usize, item: usize) -> usize {
        let is_momentum = (1..4).contains(&item);
        let amount = if is_momentum {
            1 + turned(axis, item - 1)
        } else {
            item
        };
        self.block.rate_row(axis, amount)
    }

    /// That through the lower faces across an axis. A ghost beyond the box's end does not know it.
    #[inline(always)]
    pub(super) fn face_field(&self, axis: usize, span: Span) -> Run {
        let (block, cell) = (&self.block, self.block.cell(span.place));
        let mut field = self.input.run(row::LOWER_FIELD + axis, cell);
        if block.sides.ends & side_bit(axis, 1) != 0 {
            let behind =
                (self.input).run(row::UPPER_FIELD + axis, cell - pick(block.strides, axis));
            for lane in 0..VECTOR_WIDTH {
                if pick(span.place_of(lane), axis) == pick(block.size, axis) {
                    field[lane] = behind[lane];
                }
            }
        }
        field
    }

    #[inline(always)]
    fn solve(&self, span: Span, axis: usize, cell: usize, at: usize) {
        let block = &self.block;
        let (stride, per_spacing) = block.steps_along(axis);
        let normal = self.face_field(axis, span);
        let [left, right] = self.sides(Faces { axis, cell, stride });
        let (gas, dt) = (block.gas, self.clock.dt);
        macro_rules! by {
            ($solver:expr) => {
                each_lane(
                    #[inline(always)]
                    |lane| {
                        let normal_field = normal[lane];
                        let left = Side::new(in_lane(&left, lane));
                        let right = Side::new(in_lane(&right, lane));
                        let flux = $solver.solve(Face { gas, normal_field }, left, right);
                        let densities = left.density + right.density;
                        let ([a, b, c, d, e], [f, g, h]) =
                            FaceFlux::new(flux, densities, dt, per_spacing).stored(per_spacing);
                        [a, b, c, d, e, f, g, h]
                    },
                )
            };
        }
        let stored = match self.solver {
            Solver::Hlld => by!(Solver::Hlld),
            Solver::Hlle => by!(Solver::Hlle),
            Solver::Roe => by!(Solver::Roe),
        };
        for item in 0..5 {
            self.set(self.rate_row(axis, item), at, stored[item]);
        }
        for item in 0..3 {
            self.set(flux_row::FACES + 3 * axis + item, at, stored[5 + item]);
        }
    }

    #[inline(always)]
    fn amend(&self, place: [usize; 3], axis: usize, at: usize) {
        let (face, fluxes) = (LowerFace::new(&self.block, place, axis), self.fluxes);
        if !face.needs_amending(&self.clock) {
            return;
        }
        let (per_spacing, first) = (self.block.steps_along(axis).1, flux_row::FACES + 3 * axis);
        let rate = |item: usize| fluxes.get(self.rate_row(axis, item), at);
        let rates = [rate(0), rate(1), rate(2), rate(3), rate(4)];
        let solved = FaceFlux::from_stored(rates, fluxes.vector(first, at), per_spacing);
        let (rates, values) = face
            .amend(solved, self.input, &self.clock)
            .stored(per_spacing);
        for item in 0..5 {
            fluxes.set(self.rate_row(axis, item), at, rates[item]);
        }
        fluxes.set_vector(first, at, values);
    }

    /// A scalar goes with the mass, at its value on the side that the mass comes from.
    #[inline(always)]
    fn carry(&self, scalar: usize, span: Span, axis: usize, lanes: core::ops::Range<usize>) {
        let (block, row) = (&self.block, row::SCALARS + scalar);
        let (cell, stride) = (block.cell(span.place), block.steps_along(axis).0);
        let at = self.at(span.place);
        let mass = self.fluxes.run(block.rate_row(axis, 0), at);
        let [mut left, mut right] = self.sides_of_scalar(row, Faces { axis, cell, stride }, mass);
        for lane in if self.clock.is_repeat() { lanes } else { 0..0 } {
            if LowerFace::new(block, span.place_of(lane), axis).is_first_order() {
                let start = block.level(self.clock.level);
                left[lane] = start.get(row, cell + lane - stride);
                right[lane] = start.get(row, cell + lane);
            }
        }
        let [upwind] = each_lane(
            #[inline(always)]
            |lane| {
                [if mass[lane] > 0.0 {
                    left[lane]
                } else {
                    right[lane]
                }]
            },
        );
        let row = block.rate_row(axis, flux_row::SCALARS + scalar);
        self.set(row, at, multiply(mass, upwind));
    }
}

/// That of ideal MHD, at the cells' centres.
#[inline(always)]
fn electric_field(level: Level, cell: usize) -> [Run; 3] {
    let field = gather(
        #[inline(always)]
        |axis| level.field_run(axis, cell),
    );
    let velocity = gather(
        #[inline(always)]
        |axis| level.run(row::VELOCITY + axis, cell),
    );
    each_lane(
        #[inline(always)]
        |lane| cross(in_lane(&field, lane), in_lane(&velocity, lane)),
    )
}
