//! Finds the cells in strong shocks, whose faces take a share of the Lax-Friedrichs flux.
//!
//! Along a shock that flux damps the odd-even mode and the carbuncle, as in Quirk (1994). Across it,
//! it damps the ringing of a slow shock, and spreads the error in entropy where one meets a wall.

use eider_core::math::{dot, max, min, quick_inverse, quick_sqrt};
use eider_core::parallel::Team;

use crate::fallback::{self, FIRST_ORDER};
use crate::storage::{Block, Level, row};

/// The strengths between which the share rises from none to all. A jump between them would be a
/// source of noise itself.
const WEAK: f64 = 0.5;
const STRONG: f64 = 2.0;
/// Makes the closing speed, over the root of p / rho, a strength. In a shock the jump in pressure is
/// then the smaller of the two.
const PER_CLOSING_SPEED: f64 = 4.0;

/// Sets each cell's damping for the corrector, from the start of the step and its ghosts.
#[inline(always)]
pub fn choose_damping(block: &Block, team: Team) {
    let Some((clock, level)) = block.stage_input() else {
        return;
    };
    for number in team.items(block.cells()) {
        let cell = block.cell(block.place(number));
        let mut damping = lax_friedrichs_share(block, level, cell) as f32;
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
fn lax_friedrichs_share(block: &Block, level: Level, cell: usize) -> f64 {
    let closing = |axis: usize| {
        let (row, stride) = (row::VELOCITY + axis, block.strides[axis]);
        level.get(row, cell - stride) - level.get(row, cell + stride)
    };
    let speed = PER_CLOSING_SPEED * max(max(closing(0), closing(1)), max(closing(2), 0.0));
    let (ram, pressure) = (
        level.get(row::DENSITY, cell) * speed * speed,
        level.get(row::PRESSURE, cell),
    );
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
        if closing(axis) > 0.0 {
            let stride = block.strides[axis];
            let (behind, ahead) = (pressures(cell - stride), pressures(cell + stride));
            let own = (ahead.0 - behind.0).abs() * quick_inverse(min(behind.1, ahead.1));
            jump = max(own, jump);
        }
    }
    let strength = min(quick_sqrt(ram * quick_inverse(pressure)), jump);
    min(max((strength - WEAK) * (1.0 / (STRONG - WEAK)), 0.0), 1.0)
}
