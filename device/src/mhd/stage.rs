//! The kernel that takes a whole stage: face states, fluxes, edge fields and the update.
//!
//! A team has a tile of columns, and a rim of one column around it. It marches along z, a plane at
//! a time, so that nothing but cells' states ever reaches the device's memory.

use super::riemann::{Face, Side, Solver};
use super::storage::{Block, Contents, Level, row};
use crate::clock::{Clock, Stage, tally};
use crate::math::{Vector, add_scaled, cross, fma, max, min, quick_inverse};
use crate::parallel::{Team, TeamShape, View, afresh, rolled};

/// The launch gives each column a lane, up to this many, and [`COLUMN_WORDS`] of scratch.
pub const SHAPE: TeamShape = TeamShape {
    lanes: 192,
    scratch_words: 0,
    items: 1,
    registers: 168,
};
/// An odd number, which keeps neighbouring lanes in different banks of a GPU's scratch.
pub const COLUMN_WORDS: usize = word::EDGES + 6;
/// How sharply the edge field's upwinding turns with the mass flux's Courant number.
const UPWIND_SHARPNESS: f64 = 1024.0;

/// What a column keeps. All but the fluxes are there for two planes, which take turns.
mod word {
    /// Five for the face across x, and five for that across y.
    pub const FLUXES: usize = 0;
    /// The rate of change of the five amounts.
    pub const GAINS: usize = 10;
    /// For the faces across x and y: two components of E, and the weight of the cell behind.
    pub const FACES: usize = 20;
    /// The same for the face across z, of one plane alone.
    pub const FLOOR_FACE: usize = 32;
    /// E at the cell's centre.
    pub const CENTRES: usize = 35;
    /// E along the three edges at the cell's lowest corner.
    pub const EDGES: usize = 41;
}

/// The cells that a team advances.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Tile {
    pub start: [u32; 3],
    pub size: [u32; 3],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct StageArguments {
    pub block: Block,
    pub tiles: View<Tile>,
}

#[inline(always)]
pub fn stage(arguments: &StageArguments, solver: Solver, team: Team) {
    let block = &arguments.block;
    let Some((clock, input)) = block.stage_input() else {
        return;
    };
    let (tile, rim) = (
        arguments.tiles.get(team.index),
        [
            1,
            u32::from(block.dimension > 1),
            u32::from(block.dimension > 2),
        ],
    );
    let (width, depth) = (tile.size[0] + 2, tile.size[1] + 2 * rim[1]);
    let columns = (width * depth) as usize;
    // A product takes the place of each column's division by the width.
    let per_width = ((1 << 20) - 1) / width;
    for plane in 0..tile.size[2] + 2 * rim[2] {
        let column = |index: usize| {
            let index = afresh(index);
            let row = ((index as u32 + 1) * per_width) >> 20;
            let within = [index as u32 - row * width, row, plane];
            Column {
                block,
                words: team.scratch,
                index,
                step_y: (width * rim[1]) as usize,
                turns: [plane as usize % 2, (plane + rim[2]) as usize % 2],
                place: core::array::from_fn(|axis| {
                    ((tile.start[axis] + within[axis]) as usize).wrapping_sub(rim[axis] as usize)
                }),
                is_begun: core::array::from_fn(|axis| within[axis] >= rim[axis]),
                is_inside: (0..2)
                    .all(|axis| within[axis].wrapping_sub(rim[axis]) < tile.size[axis]),
            }
        };
        for index in team.tasks(columns) {
            column(index).find_fluxes(solver, input, clock.dt);
        }
        team.barrier();
        for index in team.tasks(columns) {
            column(index).find_edges();
        }
        team.barrier();
        for index in team.tasks(if plane >= 2 * rim[2] { columns } else { 0 }) {
            column(index).update(&clock);
        }
    }
}

/// One column, at the plane in hand.
struct Column<'a> {
    block: &'a Block,
    words: View<f64>,
    index: usize,
    /// To the next column along y, or zero in 1D.
    step_y: usize,
    /// Those of this plane and of the one before, which below 3D is this one again.
    turns: [usize; 2],
    place: [usize; 3],
    /// By axis: whether the cell is past the lower rim, so that its lower face is needed.
    is_begun: [bool; 3],
    is_inside: bool,
}

impl Column<'_> {
    #[inline(always)]
    fn get(&self, word: usize, column: usize) -> f64 {
        self.words.get(column * COLUMN_WORDS + word)
    }

    #[inline(always)]
    fn set(&self, word: usize, value: f64) {
        self.words.set(self.index * COLUMN_WORDS + word, value);
    }

    /// The words of the face across an axis.
    #[inline(always)]
    fn face_word(axis: usize, turn: usize) -> usize {
        if axis == 2 {
            word::FLOOR_FACE
        } else {
            word::FACES + 6 * turn + 3 * axis
        }
    }

    #[inline(always)]
    fn find_fluxes(&self, solver: Solver, input: Level, dt: f64) {
        let (block, [turn, last_turn]) = (self.block, self.turns);
        let cell = block.cell(self.place);
        let centre = cross(
            core::array::from_fn(|axis| input.field(axis, cell)),
            input.vector(row::VELOCITY, cell),
        );
        for axis in 0..3 {
            self.set(word::CENTRES + 3 * turn + axis, centre[axis]);
            // Along an axis that the mesh lacks, a face is like its cell.
            if axis >= block.dimension {
                let values = [centre[(axis + 1) % 3], centre[(axis + 2) % 3], 0.5];
                (0..3).for_each(|item| self.set(Self::face_word(axis, turn) + item, values[item]));
            }
        }
        for amount in 0..if block.dimension < 3 { 5 } else { 0 } {
            self.set(word::GAINS + 5 * turn + amount, 0.0);
        }
        // One loop takes every axis, so that the kernel holds one copy of the solver.
        for axis in 0..rolled(block.dimension) {
            let [x, y, z] = self.is_begun;
            if pick([x.into(), y.into(), z.into()], axis) == 0 {
                continue;
            }
            let (stride, per_spacing) = (
                pick(block.strides, axis),
                f64::from_bits(pick(bytemuck::cast(block.per_spacing), axis) as u64),
            );
            let is_past_end = pick(self.place, axis) == pick(block.size, axis);
            let normal_field = if is_past_end {
                input.get(row::UPPER_FIELD + axis, cell - stride)
            } else {
                input.get(row::LOWER_FIELD + axis, cell)
            };
            let [left, right] = sides(input, axis, cell, stride, block.stage == Stage::Second);
            let flux = solver.solve(
                Face {
                    gas: block.gas,
                    normal_field,
                },
                left,
                right,
            );
            let courant = UPWIND_SHARPNESS
                * dt
                * per_spacing
                * flux[0]
                * quick_inverse(left.density + right.density);
            let values = [flux[6], -flux[5], 0.5 + min(max(courant, -0.5), 0.5)];
            (0..3).for_each(|item| self.set(Self::face_word(axis, turn) + item, values[item]));
            for item in 0..5 {
                let (amount, rate) = (
                    if (1..4).contains(&item) {
                        1 + turned(axis, item - 1)
                    } else {
                        item
                    },
                    per_spacing * flux[item],
                );
                if axis < 2 {
                    self.set(word::FLUXES + 5 * axis + amount, rate);
                } else {
                    let below = word::GAINS + 5 * last_turn + amount;
                    self.set(below, self.get(below, self.index) - rate);
                    self.set(word::GAINS + 5 * turn + amount, rate);
                }
            }
        }
    }

    /// The upwind field of Gardiner and Stone (2005) along one axis, from the faces across the others.
    #[inline(always)]
    fn find_edge<const AXIS: usize, const FIRST: usize, const SECOND: usize>(&self) {
        if !(self.is_begun[FIRST] && self.is_begun[SECOND]) {
            return;
        }
        let here = (self.index, self.turns[0]);
        let behind = |axis: usize, (column, turn): (usize, usize)| match axis {
            0 => (column - 1, turn),
            1 => (column - self.step_y, turn),
            _ => (column, self.turns[1]),
        };
        let centre =
            |(column, turn): (usize, usize)| self.get(word::CENTRES + 3 * turn + AXIS, column);
        let face = |across: usize, item: usize, (column, turn): (usize, usize)| {
            self.get(Self::face_word(across, turn) + item, column)
        };
        let mut sum = 0.0;
        // Each of the four faces at the edge adds its own field, and the slope of the field towards
        // the edge in the cell that its mass comes from.
        for number in 0..4 {
            let (across, item, along) = if number < 2 {
                (FIRST, 1, SECOND)
            } else {
                (SECOND, 0, FIRST)
            };
            let cell = if number % 2 == 0 {
                behind(along, here)
            } else {
                here
            };
            let from_back =
                face(along, 1 - item, behind(across, here)) - centre(behind(across, cell));
            let from_ahead = face(along, 1 - item, here) - centre(cell);
            sum += face(across, item, cell)
                + fma(face(across, 2, cell), from_back - from_ahead, from_ahead);
        }
        self.set(word::EDGES + 3 * here.1 + AXIS, 0.25 * sum);
    }

    /// Also adds what the plane's own faces bring.
    #[inline(always)]
    fn find_edges(&self) {
        let turn = self.turns[0];
        self.find_edge::<0, 1, 2>();
        self.find_edge::<1, 2, 0>();
        self.find_edge::<2, 0, 1>();
        for amount in 0..if self.is_inside { 5 } else { 0 } {
            let through = |axis: usize, step: usize| {
                let word = word::FLUXES + 5 * axis + amount;
                self.get(word, self.index) - self.get(word, self.index + step)
            };
            let (word, along_y) = (
                word::GAINS + 5 * turn + amount,
                if self.step_y > 0 {
                    through(1, self.step_y)
                } else {
                    0.0
                },
            );
            self.set(word, self.get(word, self.index) + (through(0, 1) + along_y));
        }
    }

    /// Advances the cell of the plane before, whose every face and edge is now known.
    #[inline(always)]
    fn update(&self, clock: &Clock) {
        if !self.is_inside {
            return;
        }
        let (block, [turn_above, turn], [x, y, z]) = (self.block, self.turns, self.place);
        let place = [x, y, z - usize::from(block.dimension > 2)];
        let (cell, is_whole) = (block.cell(place), block.stage == Stage::Second);
        let (dt, level) = if is_whole {
            (clock.dt, clock.level ^ 1)
        } else {
            (0.5 * clock.dt, Block::HALF_LEVEL)
        };
        let edge = |along: usize, up: [usize; 3]| {
            let turn = if up[2] == 1 { turn_above } else { turn };
            self.get(
                word::EDGES + 3 * turn + along,
                self.index + up[0] + up[1] * self.step_y,
            )
        };
        let curl = |side: usize| -> Vector {
            core::array::from_fn(|axis| {
                let slope = |along: usize, towards: usize| {
                    let corner = |far: usize| {
                        core::array::from_fn(|other| {
                            if other == axis {
                                side
                            } else {
                                far * usize::from(other == towards)
                            }
                        })
                    };
                    block.per_spacing[towards] * (edge(along, corner(1)) - edge(along, corner(0)))
                };
                slope((axis + 2) % 3, (axis + 1) % 3) - slope((axis + 1) % 3, (axis + 2) % 3)
            })
        };
        let (start, gain) = (block.level(clock.level).contents(cell), |amount: usize| {
            self.get(word::GAINS + 5 * turn + amount, self.index)
        });
        let mut contents = Contents {
            density: fma(dt, gain(0), start.density),
            momentum: add_scaled(start.momentum, dt, [gain(1), gain(2), gain(3)]),
            energy: fma(dt, gain(4), start.energy),
            lower_field: add_scaled(start.lower_field, -dt, curl(0)),
            upper_field: add_scaled(start.upper_field, -dt, curl(1)),
        };
        if block.apply_floors(&mut contents) {
            block.tallies.atomic_add(tally::FLOORS_EVER, 1);
        }
        if !block.store(level, cell, &contents) {
            block
                .tallies
                .atomic_min(tally::FAILED_CELL, block.global_id(place));
        }
    }
}

/// Indexing with a variable, or even a `match`, would move the array out of a GPU's registers.
#[inline(always)]
fn pick([x, y, z]: [usize; 3], axis: usize) -> usize {
    let mask = |own: usize| usize::from(axis == own).wrapping_neg();
    x & mask(0) | y & mask(1) | z & mask(2)
}

/// The axis that comes this many after another.
#[inline(always)]
fn turned(axis: usize, steps: usize) -> usize {
    if axis + steps < 3 {
        axis + steps
    } else {
        axis + steps - 3
    }
}

/// The states on the two sides of a cell's lower face: the cells' own, or with van Leer's slopes.
#[inline(always)]
fn sides(input: Level, axis: usize, cell: usize, stride: usize, is_linear: bool) -> [Side; 2] {
    let variables = |cell: usize| -> [f64; 7] {
        let velocity = |steps: usize| input.get(row::VELOCITY + turned(axis, steps), cell);
        let field = |steps: usize| input.field(turned(axis, steps), cell);
        [
            input.get(row::DENSITY, cell),
            velocity(0),
            velocity(1),
            velocity(2),
            input.get(row::PRESSURE, cell),
            field(1),
            field(2),
        ]
    };
    let (mut left, mut right) = (variables(cell - stride), variables(cell));
    if is_linear {
        let (before, after) = (variables(cell - 2 * stride), variables(cell + stride));
        for item in 0..7 {
            let middle = right[item] - left[item];
            let half_slope = |outer: f64| {
                let quotient = outer * middle * quick_inverse(outer + middle);
                if outer * middle > 0.0 { quotient } else { 0.0 }
            };
            (left[item], right[item]) = (
                left[item] + half_slope(left[item] - before[item]),
                right[item] - half_slope(after[item] - right[item]),
            );
        }
    }
    let side = |[density, speed, v, w, pressure, first, second]: [f64; 7]| Side {
        density,
        speed,
        sideways: [v, w],
        pressure,
        field: [first, second],
    };
    [side(left), side(right)]
}
