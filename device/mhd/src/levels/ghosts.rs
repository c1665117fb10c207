//! The kernels that give a block's ghosts the states of its neighbours.

use eider_core::math::{fma, multiply, scale};
use eider_core::parallel::{Team, View, rolled};

use super::transfer::{Brood, Profile, bits};
use super::{Neighbour, Relation, Spot, Surroundings, place_of};
use crate::runs::moved;
use crate::storage::{Block, Level, offset, row};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct LinkArguments {
    pub block: Block,
    pub neighbours: View<Neighbour>,
    /// The first child of each cell that a block's ghosts would make on the level below.
    pub broods: View<Spot>,
}

/// From blocks of the same level, and finer ones.
#[inline(always)]
pub fn link_ghosts(arguments: &LinkArguments, team: Team) {
    let block = &arguments.block.nth(team.index);
    let Some((_, level)) = block.stage_input() else {
        return;
    };
    let around = Surroundings::new(block, team.index, arguments.neighbours);
    let (marks, strides) = (block.marks(), block.strides);
    for index in team.tasks(arguments.broods.len()) {
        let place = place_of(arguments.broods.get(index));
        let ((relation, source), ghost) = (around.find(place), block.cell(place));
        // Each turn takes two cells along x.
        for line in 0..rolled(1 << (block.dimension - 1)) {
            let step = offset(0, bits(2 * line), strides);
            if relation == Relation::Same {
                let (from, to) = (source + step, ghost + step);
                for number in 0..block.ghost_rows() {
                    let first = row::of_ghost(number) * level.length;
                    let pair: [_; 2] = level.values.get_many(first + from);
                    level.values.set_many(first + to, pair);
                }
                marks.set_many(to, marks.get_many::<2>(from));
            } else if relation == Relation::Finer {
                for x in 0..rolled(2) {
                    let (first, to) = (source + 2 * (step + x), ghost + step + x);
                    let brood = Brood {
                        level,
                        first,
                        strides,
                    };
                    for number in 0..rolled(block.ghost_rows()) {
                        let row = row::of_ghost(number);
                        level.set(row, to, brood.mean(row));
                    }
                    let mut mark = 0;
                    for child in 0..8 {
                        mark = mark.max(marks.get(brood.cell(child)));
                    }
                    marks.set(to, mark);
                }
            }
        }
    }
}

/// From coarser blocks.
#[inline(always)]
pub fn prolong_ghosts(arguments: &LinkArguments, team: Team) {
    let block = &arguments.block.nth(team.index);
    let Some((_, level)) = block.stage_input() else {
        return;
    };
    let around = Surroundings::new(block, team.index, arguments.neighbours);
    for index in team.tasks(arguments.broods.len()) {
        let place = place_of(arguments.broods.get(index));
        if around.neighbour(place).relation == Relation::Coarser {
            prolong(block, level, around, place);
        }
    }
}

#[inline(always)]
fn prolong(block: &Block, level: Level, around: Surroundings, place: [usize; 3]) {
    let (parent, strides, axes) = (
        around.find(place).1,
        block.strides,
        (1 << block.dimension) - 1,
    );
    // Each is a coarse cell, or the first of some cells of this level. Beyond the box there is no slope.
    let mut beside = [[(false, parent); 2]; 3];
    for axis in 0..3 {
        for side in 0..2 {
            let (relation, cell) = around.find(moved(place, axis, 4 * side as isize - 2));
            if axis < block.dimension && relation != Relation::Outside {
                beside[axis][side] = (relation == Relation::Same, cell);
            }
        }
    }
    let brood = |first: usize| Brood {
        level,
        first,
        strides,
    };
    let value = |row: usize, cell: Option<(bool, usize)>| match cell.unwrap_or((false, parent)) {
        (true, first) => brood(first).mean(row),
        (false, cell) => level.get(row, cell),
    };
    let profile = |row: usize, axes: usize| {
        Profile::new(value(row, None), axes, |axis, side| {
            value(row, Some(beside[axis][side]))
        })
    };
    let (ghosts, mut faces) = (brood(block.cell(place)), [Profile::ZERO; 6]);
    for number in 0..rolled(block.ghost_rows()) {
        let row = row::of_ghost(number);
        let face = row.wrapping_sub(row::LOWER_FIELD);
        let profile = profile(
            row,
            if face < 6 {
                axes & !(1 << (face % 3))
            } else {
                axes
            },
        );
        if face < 6 {
            faces[face] = profile;
        } else if row == row::PRESSURE && block.physics.has_gravity() {
            let held_up = hydrostatic(
                block,
                [value(row::DENSITY, None), value(row, None)],
                |axis, side| {
                    let there = Some(beside[axis][side]);
                    (beside[axis][side].1 != parent)
                        .then(|| [value(row::DENSITY, there), value(row, there)])
                },
            );
            let profile = held_up.unwrap_or(profile);
            (0..=axes).for_each(|child| level.set(row, ghosts.cell(child), profile.of(child)));
        } else {
            (0..=axes).for_each(|child| level.set(row, ghosts.cell(child), profile.of(child)));
        }
    }
    ghosts.split_field(
        block,
        #[inline(always)]
        |axis, child| {
            let side = child >> axis & 1;
            match beside[axis][side] {
                (true, first) => {
                    let row = row::UPPER_FIELD - 3 * side + axis;
                    level.get(row, brood(first).cell(child ^ 1 << axis))
                }
                (false, _) => faces[3 * side + axis].of(child),
            }
        },
    );
    let marks = block.marks();
    (0..=axes).for_each(|child| marks.set(ghosts.cell(child), marks.get(parent)));
}

/// The pressure in a coarse cell: that which holds up its gas, and the slopes of what is left. Those
/// of the whole would vanish at a side of the box. There is none if the cell is too tall for its gas.
///
/// `beside` gives the density and the pressure of each neighbour that the cell has.
#[inline(always)]
fn hydrostatic(
    fine: &Block,
    [density, pressure]: [f64; 2],
    beside: impl Fn(usize, usize) -> Option<[f64; 2]>,
) -> Option<Profile> {
    // From the coarse cell's middle to its upper faces.
    let falls = multiply(fine.physics.gravity, fine.spacing);
    let rest = Profile::new(pressure, (1 << fine.dimension) - 1, |axis, side| {
        let fall = if side == 0 { -falls[axis] } else { falls[axis] };
        beside(axis, side).map_or(pressure, |[other, found]| {
            fma(-fall, density + other, found)
        })
    });
    let profile = rest.tilted(scale(0.5 * density, falls));
    (0..8)
        .all(|child| profile.of(child) > 0.0)
        .then_some(profile)
}
