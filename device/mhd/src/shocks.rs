//! Finds the cells in strong shocks, whose faces take a share of the Lax-Friedrichs flux.
//!
//! Along a shock that flux damps the odd-even mode and the carbuncle, as in Quirk (1994). Across it,
//! it damps the ringing of a slow shock, and spreads the error in entropy where one meets a wall.

use eider_core::clock::Clock;
use eider_core::math::{Vector, dot, max, min, quick_inverse, quick_sqrt, subtract};
use eider_core::parallel::{Team, VECTOR_WIDTH};

use crate::fallback::{self, FIRST_ORDER};
use crate::runs::{Region, Span, each_lane, gather, in_lane};
use crate::storage::{Block, BlockShape, Level, row};

/// The strengths between which the share rises from none to all. A jump between them would be a
/// source of noise itself.
const WEAK: f64 = 0.5;
const STRONG: f64 = 2.0;
/// Makes the closing speed, over the root of p / rho, a strength. In a shock the jump in pressure is
/// then the smaller of the two.
const PER_CLOSING_SPEED: f64 = 4.0;

/// The cells whose dampings a block finds itself.
#[inline(always)]
pub fn region(shape: &BlockShape) -> Region {
    let rim = usize::from(shape.reconstruction.has_three_stages());
    Region::owned(shape).grown(shape.dimension, [rim; 2])
}

/// Sets each cell's damping, from the start of the step and its ghosts.
#[inline(always)]
pub fn choose_damping(block: &Block, team: Team) {
    let (block, _, team) = &block.of_team(team);
    let Some((clock, level)) = block.stage_input() else {
        return;
    };
    for span in region(block).share(*team) {
        set_dampings(block, &clock, level, span);
    }
}

#[inline(always)]
pub(crate) fn set_dampings(block: &Block, clock: &Clock, level: Level, span: Span) {
    let first = block.cell(span.place);
    let closing: [_; 3] = gather(
        #[inline(always)]
        |axis| {
            let (row, stride) = (row::VELOCITY + axis, block.strides[axis]);
            subtract(
                level.run(row, first - stride),
                level.run(row, first + stride),
            )
        },
    );
    let densities = level.run(row::DENSITY, first);
    let [rams] = each_lane(
        #[inline(always)]
        |lane| {
            let [x, y, z] = in_lane(&closing, lane);
            let speed = PER_CLOSING_SPEED * max(max(x, y), max(z, 0.0));
            [densities[lane] * speed * speed]
        },
    );
    for lane in 0..VECTOR_WIDTH.min(span.count) {
        let (cell, closing) = (first + lane, in_lane(&closing, lane));
        let mut damping = lax_friedrichs_share(block, level, cell, closing, rams[lane]) as f32;
        if !clock.is_repeat() {
            block.failed.set(cell, 0);
        } else if fallback::is_near_failure(block, cell) {
            damping = FIRST_ORDER;
        }
        block.damping.set(cell, damping);
    }
}

/// A shock has both gas that closes in and a jump in total pressure. A rarefaction lacks the first,
/// and a contact, a shear layer and an Alfvén wave lack the second.
#[inline(always)]
fn lax_friedrichs_share(
    block: &Block,
    level: Level,
    cell: usize,
    closing: Vector,
    ram: f64,
) -> f64 {
    let pressure = level.get(row::PRESSURE, cell);
    if ram <= WEAK * WEAK * pressure {
        return 0.0;
    }
    let mut jump = 0.0;
    for axis in 0..3 {
        // The field along the axis does not resist a squeeze along it.
        let pressures = |cell: usize| {
            let field: [_; 3] = core::array::from_fn(|axis| level.field(axis, cell));
            let total = level.get(row::PRESSURE, cell) + 0.5 * dot(field, field);
            let across = [field[(axis + 1) % 3], field[(axis + 2) % 3]];
            (
                total,
                level.get(row::PRESSURE, cell) + 0.5 * dot(across, across),
            )
        };
        if closing[axis] > 0.0 {
            let stride = block.strides[axis];
            let (behind, ahead) = (pressures(cell - stride), pressures(cell + stride));
            let own = (ahead.0 - behind.0).abs() * quick_inverse(min(behind.1, ahead.1));
            jump = max(own, jump);
        }
    }
    let strength = min(quick_sqrt(ram * quick_inverse(pressure)), jump);
    min(max((strength - WEAK) * (1.0 / (STRONG - WEAK)), 0.0), 1.0)
}
