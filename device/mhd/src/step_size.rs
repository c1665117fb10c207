//! The stable step of cells and of the states that boundaries bring in.

use eider_core::clock::{Clock, counter};
use eider_core::math::{Vector, max, min};
use eider_core::parallel::{Team, VECTOR_WIDTH};

use crate::riemann::{Face, Side};
use crate::runs::{Region, each_lane, gather, in_lane};
use crate::storage::{Block, BlockShape, row};

/// The scheme is stable while the Courant numbers along the axes add up to 1. The rest is for a step
/// that is meant to be exactly that long.
const MOST_COURANT_SUM: f64 = 1.0 + 1e-6;

/// How many cells the fastest wave and diffusion cross in unit time, along each axis.
#[derive(Clone, Copy)]
pub struct Rates(Vector);

impl Rates {
    #[inline(always)]
    pub fn new(block: &BlockShape, values: [f64; row::MOMENTUM]) -> Self {
        let value = |row: usize| values[row];
        let field = |axis: usize| {
            0.5 * (value(row::LOWER_FIELD + axis % 3) + value(row::UPPER_FIELD + axis % 3))
        };
        let mut rates = [0.0; 3];
        for axis in 0..3 {
            let face = Face {
                gas: block.gas,
                normal_field: field(axis).abs()
                    + (value(row::LOWER_FIELD + axis) - field(axis)).abs(),
            };
            let side = Side {
                density: value(row::DENSITY),
                speed: value(row::VELOCITY + axis),
                sideways: [0.0; 2],
                pressure: value(row::PRESSURE),
                field: [field(axis + 1), field(axis + 2)],
            };
            let per_spacing = block.per_spacing[axis];
            let diffusion = 2.0 * block.physics.diffusivity() * per_spacing;
            rates[axis] = (side.speed.abs() + face.fast_speed(side) + diffusion) * per_spacing;
        }
        Self(rates)
    }

    #[inline(always)]
    fn sum(self) -> f64 {
        self.0[0] + self.0[1] + self.0[2]
    }

    /// The time to cross a cell along any axis, or less if `cfl` times that would be unstable.
    #[inline(always)]
    pub fn crossing_time(self, cfl: f64) -> f64 {
        let [x, y, z] = self.0;
        1.0 / max(cfl * self.sum(), max(x, max(y, z)))
    }

    /// Fails the attempt in progress, at the cell with this global id, if it is too long. No new
    /// failure is noted, as only a smaller step can help.
    #[inline(always)]
    pub fn judge_step(self, block: &Block, clock: &Clock, id: u64) {
        if clock.dt * self.sum() > MOST_COURANT_SUM {
            block.counters.atomic_min(counter::FAILED_CELL, id);
        }
    }
}

#[inline(always)]
pub fn time_step(block: &Block, team: Team) {
    let (block, _, team) = &block.of_team(team);
    let Some((clock, level)) = block.stage_input() else {
        return;
    };
    let mut least = f64::INFINITY;
    for span in Region::owned(block).share(*team) {
        let first = block.cell(span.place);
        let rows: [_; row::MOMENTUM] = gather(
            #[inline(always)]
            |row| match row.checked_sub(row::UPPER_FIELD) {
                // The next cell has the same face, in a row that is read anyway.
                Some(axis) if span.place[axis] + VECTOR_WIDTH < block.size[axis] => {
                    level.run(row::LOWER_FIELD + axis, first + block.strides[axis])
                }
                _ => level.run(row, first),
            },
        );
        let [times] = each_lane(
            #[inline(always)]
            |lane| [Rates::new(block, in_lane(&rows, lane)).crossing_time(clock.cfl)],
        );
        for lane in 0..VECTOR_WIDTH {
            if lane < span.count {
                least = min(times[lane], least);
            }
        }
    }
    limit_step(block, least);
}

/// Bounds the step that is about to be chosen.
#[inline(always)]
pub fn limit_step(block: &Block, time: f64) {
    // Positive numbers are ordered as their bits are.
    (block.counters).atomic_min(counter::STABLE_DT, time.to_bits());
}

/// A fixed step that is too long would make noise well before it made any cell fail.
#[inline(always)]
pub fn judge_fixed_step(block: &Block, team: Team) {
    let (block, _, team) = &block.of_team(team);
    let Some((clock, level)) = block.stage_input() else {
        return;
    };
    for number in team.items(block.cells()) {
        let place = block.place(number);
        let values = core::array::from_fn(|row| level.get(row, block.cell(place)));
        Rates::new(block, values).judge_step(block, &clock, block.global_id(place));
    }
}
