//! What becomes of a cell that a stage leaves without a positive density and pressure.
//!
//! The step is repeated, and the cell and all that touch it take Lax-Friedrichs fluxes of the states
//! at its start. That is the first-order scheme, which keeps the density positive if the step is
//! stable. The field comes from the edges and not from the faces' fluxes, so in a repeat the energy
//! that it carries comes from the edges too. If the pressure is lost even so, a floor acts.

use eider_core::clock::{Clock, counter};
use eider_core::parallel::{Team, rolled};

use crate::faces::LowerFace;
use crate::storage::{Block, Level, row};

/// The damping of a cell that takes the first-order scheme. It is above any share of a shock's.
pub const FIRST_ORDER: f32 = 2.0;
/// A pressure that is first lost after this many repeats takes the floor at once. The clock would soon
/// halve the step, which does not stop failures from spreading through plasma with next to no heat.
const MOST_REPEATS: u64 = 10;

/// Whether this cell, or one that shares a corner with it, has failed in this step.
#[inline(always)]
pub fn is_near_failure(block: &Block, cell: usize) -> bool {
    let ([x, y, z], mut failed) = (block.strides, 0);
    for plane in 0..rolled(if z > 0 { 3 } else { 1 }) {
        for line in 0..rolled(if y > 0 { 3 } else { 1 }) {
            let middle = cell + plane * z + line * y - z - y;
            failed |= block.failed.get(middle - x)
                | block.failed.get(middle)
                | block.failed.get(middle + x);
        }
    }
    failed != 0
}

/// The rate at which the edges' fields carry energy into a cell. In a repeat, fluxes leave that part
/// out, or else the heat would pay for the difference between the two, times the whole field.
///
/// `edge` gives E along an axis, on the edge at these steps from the cell's lowest corner.
#[inline(always)]
pub fn poynting_gain(
    block: &Block,
    clock: &Clock,
    place: [usize; 3],
    edge: impl Fn(usize, [usize; 3]) -> f64,
) -> f64 {
    let mut gain = 0.0;
    for number in 0..rolled(2 * block.dimension) {
        let (axis, side) = (number / 2, number % 2);
        let face = LowerFace::new(
            block,
            core::array::from_fn(|other| place[other] + side * usize::from(other == axis)),
            axis,
        );
        // Levels must agree on it, so it is among a seam's fluxes.
        if face.is_seam() {
            continue;
        }
        let flux = face.poynting_flux(clock, |along, towards, far| {
            let corner = |other: usize| {
                side * usize::from(other == axis) + far * usize::from(other == towards)
            };
            edge(along, core::array::from_fn(corner))
        });
        gain += block.steps_along(axis).1 * if side == 0 { flux } else { -flux };
    }
    gain
}

/// The half step serves only to find fluxes, so the gas of the step's start can stand in for it.
#[inline(always)]
pub fn mend_half_step(block: &Block, clock: &Clock, cell: usize) {
    let (start, half) = (block.level(clock.level), block.level(Block::HALF_LEVEL));
    for row in 0..row::LOWER_FIELD {
        half.set(row, cell, start.get(row, cell));
    }
    for row in row::SCALARS..block.rows() {
        half.set(row, cell, start.get(row, cell));
    }
}

/// The first two stages of three. The next builds on the cell's amounts, so only its pressure can be replaced.
#[inline(always)]
pub fn mend_early_stage(block: &Block, clock: &Clock, place: [usize; 3], to: Level) {
    let (cell, start) = (block.cell(place), block.level(clock.level));
    let contents = to.contents(cell);
    let pressure = block.derive(&contents).1;
    if contents.density > 0.0 && pressure.is_finite() {
        if pressure <= 0.0 {
            to.set(row::PRESSURE, cell, start.get(row::PRESSURE, cell));
        }
        return;
    }
    fail(block, place, is_new_failure(block, clock, cell));
    // So that the cells round it do not fail for its sake.
    for row in 0..rolled(block.rows()) {
        to.set(row, cell, start.get(row, cell));
    }
}

/// Whether a cell has yet to be given the first-order scheme in this step.
#[inline(always)]
fn is_new_failure(block: &Block, clock: &Clock, cell: usize) -> bool {
    !clock.is_repeat() || block.failed.get(cell) == 0
}

#[inline(always)]
fn fail(block: &Block, place: [usize; 3], is_new: bool) {
    let id = block.global_id(place);
    if is_new {
        block.failed.set(block.cell(place), 1);
        block.counters.atomic_min(counter::NEW_FAILURE, id);
    }
    block.counters.atomic_min(counter::FAILED_CELL, id);
}

/// A cell that is positive but below a floor takes that. Any other asks for the first-order scheme,
/// and if it has had that, it takes a floor or a smaller step.
#[inline(always)]
pub fn mend_whole_step(block: &Block, clock: &Clock, place: [usize; 3]) {
    let (cell, level) = (block.cell(place), clock.level ^ 1);
    let is_new = is_new_failure(block, clock, cell);
    let mut contents = block.level(level).contents(cell);
    let is_last_resort = !is_new || clock.attempt - clock.first_attempt >= MOST_REPEATS;
    if is_last_resort || block.derive(&contents).1 > 0.0 {
        let has_mass = contents.density > 0.0;
        block.apply_floors(&mut contents);
        if has_mass && block.store(level, cell, &contents).is_finite() {
            block.counters.atomic_add(counter::FLOORS, 1);
            return;
        }
    }
    fail(block, place, is_new);
}

/// Floors count only in an attempt that is kept.
#[inline(always)]
pub fn count_floors(block: &Block, team: Team) {
    let counters = block.counters;
    if !team.is_root() {
        return;
    }
    if counters.get(counter::FAILED_CELL) == u64::MAX {
        counters.atomic_add(counter::FLOORS_EVER, counters.get(counter::FLOORS));
    }
    counters.set(counter::FLOORS, 0);
}
