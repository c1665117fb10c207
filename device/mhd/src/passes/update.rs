//! Advances a run of cells, whose every face and edge is known.

use eider_core::clock::Stage;
use eider_core::math::{
    add, add_products, add_scaled, max, multiply, quick_inverse, scale, subtract,
};
use eider_core::parallel::VECTOR_WIDTH;
use eider_core::unrolled;

use super::{Pass, flux_row};
use crate::fallback;
use crate::runs::{Run, Span, each_lane, gather, in_lane, moved};
use crate::storage::{Block, Contents, Level, row};

const ZERO: Run = [0.0; VECTOR_WIDTH];
/// Those that a step advances: the five amounts, and then the fields of the faces.
const ROWS: [usize; 11] = {
    use row::{DENSITY, ENERGY, LOWER_FIELD as B, MOMENTUM as M};
    [
        DENSITY,
        M,
        M + 1,
        M + 2,
        ENERGY,
        B,
        B + 1,
        B + 2,
        B + 3,
        B + 4,
        B + 5,
    ]
};
const FIELDS: usize = 5;

/// A stage takes an Euler step from `base`, and then mixes that with the start of the step.
struct Rule {
    base: Level,
    dt: f64,
    /// That of the Euler step, unless it is all.
    weight: Option<f64>,
    level: usize,
}

impl Rule {
    #[inline(always)]
    fn mix(&self, start: Run, euler: Run) -> Run {
        match self.weight {
            Some(weight) => add_scaled(start, weight, subtract(euler, start)),
            None => euler,
        }
    }
}

impl Pass {
    /// The predictor and corrector of van Leer, or SSPRK3.
    #[inline(always)]
    fn rule(&self) -> Rule {
        let (block, clock) = (&self.block, &self.clock);
        let (start, other) = (block.level(clock.level), clock.level ^ 1);
        let (base, share, weight, level) =
            match (block.stage, block.reconstruction.has_three_stages()) {
                (Stage::Last, false) | (Stage::First, true) => (start, 1.0, None, other),
                (_, false) => (start, 0.5, None, Block::HALF_LEVEL),
                (Stage::Last, true) => (self.input, 1.0, Some(2.0 / 3.0), other),
                (_, true) => (self.input, 1.0, Some(0.25), Block::HALF_LEVEL),
            };
        Rule {
            base,
            dt: share * clock.dt,
            weight,
            level,
        }
    }

    #[inline(always)]
    pub(super) fn update(&self, span: Span) {
        let (block, clock, rule) = (&self.block, &self.clock, self.rule());
        let (cell, start, to) = (
            block.cell(span.place),
            block.level(clock.level),
            block.level(rule.level),
        );
        start.prefetch::<{ row::SCALARS }>(cell + block.strides[1]);
        to.prefetch::<{ row::MOMENTUM }>(cell + block.strides[1]);
        let mut values: [_; 11] = gather(
            #[inline(always)]
            |item| match item.checked_sub(FIELDS) {
                Some(face) => scale(-1.0, self.curl(span.place, face % 3, face / 3)),
                None => self.gain(span.place, item),
            },
        );
        self.add_sources(&mut values, cell);
        unrolled!(11, |item| {
            values[item] = add_scaled(rule.base.run(ROWS[item], cell), rule.dt, values[item]);
        });
        if clock.is_repeat() && !block.is_predictor() {
            let gains = scale(rule.dt, self.poynting_gains(span));
            values[flux_row::ENERGY] = add(values[flux_row::ENERGY], gains);
        }
        unrolled!(11, |item| {
            values[item] = rule.mix(start.run(ROWS[item], cell), values[item]);
        });
        let [u, v, w, pressure, energy, failures] = each_lane(
            #[inline(always)]
            |lane| {
                let [density, x, y, z, energy, a, b, c, d, e, f] = in_lane(&values, lane);
                let ([u, v, w], pressure, energy) = block.derive(&Contents {
                    density,
                    momentum: [x, y, z],
                    energy,
                    lower_field: [a, b, c],
                    upper_field: [d, e, f],
                });
                let failure = if block.is_physical(density, pressure) {
                    0.0
                } else {
                    1.0
                };
                [u, v, w, max(pressure, block.floors[1]), energy, failure]
            },
        );
        values[flux_row::ENERGY] = energy;
        let is_whole = rule.level != Block::HALF_LEVEL || block.has_whole_half_step();
        unrolled!(11, |item| {
            if is_whole || ROWS[item] < row::MOMENTUM {
                to.set_run(ROWS[item], cell, span, values[item]);
            }
        });
        to.set_run(row::VELOCITY, cell, span, u);
        to.set_run(row::VELOCITY + 1, cell, span, v);
        to.set_run(row::VELOCITY + 2, cell, span, w);
        to.set_run(row::PRESSURE, cell, span, pressure);
        for scalar in 0..block.physics.scalars {
            self.update_scalar(scalar, span, &rule, values[0]);
        }
        if failures
            .iter()
            .fold(0, |bits, failure| bits | failure.to_bits())
            != 0
        {
            for lane in 0..span.count {
                if failures[lane] != 0.0 {
                    self.mend(span.place_of(lane), to);
                }
            }
        }
    }

    #[inline(always)]
    fn mend(&self, place: [usize; 3], to: Level) {
        let (block, clock) = (&self.block, &self.clock);
        if block.stage == Stage::Last {
            fallback::mend_whole_step(block, clock, place);
        } else if block.is_predictor() {
            fallback::mend_half_step(block, clock, block.cell(place));
        } else {
            fallback::mend_early_stage(block, clock, place, to);
        }
    }

    /// What comes in through the two faces across an axis.
    #[inline(always)]
    fn ends(&self, place: [usize; 3], axis: usize, amount: usize) -> [Run; 2] {
        if axis >= self.block.dimension {
            return [ZERO; 2];
        }
        let row = self.block.rate_row(axis, amount);
        [
            self.fluxes.run(row, self.at(place)),
            self.fluxes.run(row, self.at(moved(place, axis, 1))),
        ]
    }

    /// The sum is in the order of [`crate::stage`].
    #[inline(always)]
    fn gain(&self, place: [usize; 3], amount: usize) -> Run {
        let ([left, right], [front, back], [below, above]) = (
            self.ends(place, 0, amount),
            self.ends(place, 1, amount),
            self.ends(place, 2, amount),
        );
        let in_plane = add(subtract(left, right), subtract(front, back));
        subtract(add(below, in_plane), above)
    }

    /// That of E, on the lower or the upper face across an axis.
    #[inline(always)]
    fn curl(&self, place: [usize; 3], axis: usize, side: usize) -> Run {
        let face = moved(place, axis, side as isize);
        let (first, second) = ((axis + 1) % 3, (axis + 2) % 3);
        subtract(
            self.edge_slope(face, second, first),
            self.edge_slope(face, first, second),
        )
    }

    #[inline(always)]
    fn edge_slope(&self, face: [usize; 3], along: usize, towards: usize) -> Run {
        let rise = subtract(
            (self.fluxes).run(flux_row::EDGES + along, self.at(moved(face, towards, 1))),
            self.fluxes.run(flux_row::EDGES + along, self.at(face)),
        );
        scale(self.block.per_spacing[towards], rise)
    }

    #[inline(always)]
    fn add_sources(&self, gains: &mut [Run; 11], cell: usize) {
        let (physics, has_body) = (self.block.physics, !self.body.values.is_empty());
        if !(has_body || physics.has_gravity()) {
            return;
        }
        let (densities, mut power) = (self.input.run(row::DENSITY, cell), ZERO);
        for axis in 0..3 {
            let mut force = scale(physics.gravity[axis], densities);
            if has_body {
                force = add(force, self.body.run(axis, cell));
            }
            gains[1 + axis] = add(gains[1 + axis], force);
            power = add_products(power, force, self.input.run(row::VELOCITY + axis, cell));
        }
        if has_body {
            power = add(power, self.body.run(3, cell));
        }
        gains[flux_row::ENERGY] = add(gains[flux_row::ENERGY], power);
    }

    #[inline(always)]
    fn poynting_gains(&self, span: Span) -> Run {
        let mut gains = ZERO;
        for lane in 0..VECTOR_WIDTH.min(span.count) {
            let place = span.place_of(lane);
            let edge = |along: usize, up: [usize; 3]| {
                let corner = core::array::from_fn(|axis| place[axis] + up[axis]);
                self.fluxes.get(flux_row::EDGES + along, self.at(corner))
            };
            gains[lane] = fallback::poynting_gain(&self.block, &self.clock, place, edge);
        }
        gains
    }

    #[inline(always)]
    fn update_scalar(&self, scalar: usize, span: Span, rule: &Rule, densities: Run) {
        let (block, row) = (&self.block, row::SCALARS + scalar);
        let (cell, start) = (block.cell(span.place), block.level(self.clock.level));
        let euler = add_scaled(
            multiply(rule.base.run(row::DENSITY, cell), rule.base.run(row, cell)),
            rule.dt,
            self.gain(span.place, flux_row::SCALARS + scalar),
        );
        let at_start = multiply(start.run(row::DENSITY, cell), start.run(row, cell));
        let amounts = rule.mix(at_start, euler);
        let [values] = each_lane(
            #[inline(always)]
            |lane| [amounts[lane] * quick_inverse(densities[lane])],
        );
        block.level(rule.level).set_run(row, cell, span, values);
    }
}
