//! Viscous stresses and Ohm's law, by central differences.

use eider_core::math::{add, add_products, add_scaled, multiply, quick_inverse, scale, subtract};
use eider_core::parallel::VECTOR_WIDTH;

use super::{Pass, flux_row};
use crate::faces::LowerFace;
use crate::runs::{Run, Span, each_lane};
use crate::storage::{row, turned};

impl Pass {
    /// The curl of the field along the edges at the cells' lowest corners.
    #[inline(always)]
    pub(super) fn current(&self, along: usize, span: Span) -> Run {
        let (first, second) = (turned(along, 1), turned(along, 2));
        subtract(
            self.field_slope(second, first, span),
            self.field_slope(first, second, span),
        )
    }

    #[inline(always)]
    fn field_slope(&self, of: usize, along: usize, span: Span) -> Run {
        let rise = subtract(
            self.face_field(of, span),
            self.face_field(of, span.moved(along, -1)),
        );
        scale(self.block.steps_along(along).1, rise)
    }

    /// Between each cell and the one before it.
    #[inline(always)]
    fn slope(&self, row: usize, axis: usize, cell: usize) -> Run {
        let ((stride, per_spacing), input) = (self.block.steps_along(axis), self.input);
        let rise = subtract(input.run(row, cell), input.run(row, cell - stride));
        scale(per_spacing, rise)
    }

    /// The sum of a row in each cell and in the one that is `stride` before it.
    #[inline(always)]
    fn pair(&self, row: usize, cell: usize, stride: usize) -> Run {
        add(
            self.input.run(row, cell - stride),
            self.input.run(row, cell),
        )
    }

    /// The slope of a component of the velocity along a face.
    #[inline(always)]
    fn sideways_slope(&self, of: usize, along: usize, cell: usize, stride: usize) -> Run {
        let ((step, per_spacing), row) = (self.block.steps_along(along), row::VELOCITY + of);
        let rise = subtract(
            self.pair(row, cell + step, stride),
            self.pair(row, cell - step, stride),
        );
        scale(0.25 * per_spacing, rise)
    }

    /// Adds to the fluxes through the run's faces across an axis.
    #[inline(always)]
    pub(super) fn diffuse(&self, span: Span, axis: usize) {
        let (block, mut energy) = (&self.block, [0.0; VECTOR_WIDTH]);
        let (cell, at) = (block.cell(span.place), self.at(span.place));
        let (stride, per_spacing) = block.steps_along(axis);
        // In a repeat, the edges carry all the field's energy.
        if block.physics.resistivity > 0.0 && (block.is_predictor() || !self.clock.is_repeat()) {
            energy = self.ohmic_energy_flux(span, axis);
        }
        if block.physics.viscosity > 0.0 {
            let stresses = self.stresses(axis, cell, stride);
            for item in 0..3 {
                let (row, speed) = (
                    self.rate_row(axis, 1 + item),
                    self.pair(row::VELOCITY + turned(axis, item), cell, stride),
                );
                let rate = add_scaled(self.fluxes.run(row, at), -per_spacing, stresses[item]);
                self.set(row, at, rate);
                energy = add_products(energy, scale(-0.5, speed), stresses[item]);
            }
        }
        if self.is_near_wall(span, axis) {
            for lane in 0..VECTOR_WIDTH {
                if lane < span.count && LowerFace::new(block, span.place_of(lane), axis).is_wall() {
                    energy[lane] = 0.0;
                }
            }
        }
        let row = block.rate_row(axis, flux_row::ENERGY);
        self.set(
            row,
            at,
            add_scaled(self.fluxes.run(row, at), per_spacing, energy),
        );
    }

    /// Along the normal and the next two axes.
    #[inline(always)]
    fn stresses(&self, axis: usize, cell: usize, stride: usize) -> [Run; 3] {
        let (behind, ahead) = (
            self.input.run(row::DENSITY, cell - stride),
            self.input.run(row::DENSITY, cell),
        );
        // With the harmonic mean, a light cell beside a heavy one does not shorten the step.
        let [viscosity] = each_lane(
            #[inline(always)]
            |lane| {
                let share = ahead[lane] * quick_inverse(behind[lane] + ahead[lane]);
                [2.0 * self.block.physics.viscosity * behind[lane] * share]
            },
        );
        let stretch = self.slope(row::VELOCITY + axis, axis, cell);
        let mut strains = [scale(4.0 / 3.0, stretch); 3];
        for steps in 1..3 {
            let other = turned(axis, steps);
            let spread = self.sideways_slope(other, other, cell, stride);
            strains[0] = add_scaled(strains[0], -2.0 / 3.0, spread);
            strains[steps] = add(
                self.slope(row::VELOCITY + other, axis, cell),
                self.sideways_slope(axis, other, cell, stride),
            );
        }
        [
            multiply(viscosity, strains[0]),
            multiply(viscosity, strains[1]),
            multiply(viscosity, strains[2]),
        ]
    }

    /// The part of E x B that is due to the resistivity.
    #[inline(always)]
    fn ohmic_energy_flux(&self, span: Span, axis: usize) -> Run {
        let (block, input) = (&self.block, self.input);
        let (cell, stride) = (block.cell(span.place), block.steps_along(axis).0);
        let (first, second) = (turned(axis, 1), turned(axis, 2));
        let mut flux = [0.0; VECTOR_WIDTH];
        for (along, across, sign) in [(first, second, 0.25), (second, first, -0.25)] {
            let currents = add(
                self.current(along, span),
                self.current(along, span.moved(across, 1)),
            );
            let fields = add(
                input.field_run(across, cell - stride),
                input.field_run(across, cell),
            );
            flux = add_products(
                flux,
                scale(sign * block.physics.resistivity, currents),
                fields,
            );
        }
        flux
    }
}
