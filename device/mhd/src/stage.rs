//! The kernel that takes a whole stage of an ideal plasma on a GPU: face states, fluxes, edge fields
//! and the update.
//!
//! A team has a tile of columns, and a rim of one column around it. It marches along z, a plane at
//! a time, so that nothing but cells' states ever reaches the device's memory. The exception is a
//! block's touching sides, whose fluxes it leaves for [`crate::passes`] to apply once the levels agree.

use eider_core::clock::{Clock, Stage};
use eider_core::math::{Vector, add_scaled, cross, fma};
use eider_core::parallel::{Team, TeamShape, View, afresh, rolled};
use eider_core::unrolled;

use crate::faces::{FaceFlux, LowerFace};
use crate::fallback::{self, FIRST_ORDER};
use crate::passes::{FluxLayout, flux_row};
use crate::riemann::Solver;
use crate::runs::Span;
use crate::storage::{Block, Contents, Level, offset, pick, row, side_bit, turned};
use crate::tiles::Tile;
use crate::{shocks, walls};

/// The launch gives each column a lane, up to this many, and [`COLUMN_WORDS`] of scratch. Roe's solver
/// needs so many registers that a multiprocessor holds one large team, and not two.
pub const fn shape(solver: Solver) -> TeamShape {
    let is_roe = matches!(solver, Solver::Roe);
    TeamShape {
        lanes: if is_roe { 384 } else { 256 },
        scratch_words: 0,
        items: 1,
        registers: if is_roe { 168 } else { 128 },
        is_wide: false,
    }
}
/// An odd number, which keeps neighbouring lanes in different banks of a GPU's scratch.
pub const COLUMN_WORDS: usize = word::EDGES + 6;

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

#[derive(Clone, Copy)]
#[repr(C)]
pub struct StageArguments {
    pub block: Block,
    pub tiles: View<Tile>,
    pub layout: FluxLayout,
    pub fluxes: View<f64>,
}

/// Takes either the plain tiles or the special ones, whose work would cost the others registers.
#[inline(always)]
pub fn stage(arguments: &StageArguments, solver: Solver, is_plain: bool, team: Team) {
    let tile = arguments.tiles.get(team.index);
    let block = &arguments.block.ideal().nth(tile.block as usize);
    let Some((clock, input)) = block.stage_input() else {
        return;
    };
    if tile.is_plain(block) != is_plain {
        return;
    }
    let rim = Tile::rim(block);
    let (width, depth) = (tile.size[0] + 2, tile.size[1] + 2 * rim[1]);
    let columns = (width * depth) as usize;
    // No lane has more than one column.
    let own = Team { index: 0, ..team };
    // A product takes the place of each column's division by the width.
    let per_width = ((1 << 20) - 1) / width;
    for plane in 0..tile.size[2] + 2 * rim[2] {
        let column = |index: usize| {
            let index = afresh(index);
            let row = ((index as u32 + 1) * per_width) >> 20;
            let within = [index as u32 - row * width, row, plane];
            Column {
                block,
                is_plain,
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
        for index in own.items(columns) {
            column(index).find_fluxes(solver, input, &clock);
        }
        team.barrier();
        for index in own.items(columns) {
            column(index).find_edges();
            if block.sides.touching != 0 {
                column(index).leave_fluxes(arguments, tile);
            }
            column(index).add_gains();
        }
        team.barrier();
        for index in own.items(if plane >= 2 * rim[2] { columns } else { 0 }) {
            column(index).update(&clock);
        }
    }
}

/// One column, at the plane in hand.
struct Column<'a> {
    block: &'a Block,
    /// Whether its tile is.
    is_plain: bool,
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

impl<'a> Column<'a> {
    #[inline(always)]
    fn get(&self, word: usize, column: usize) -> f64 {
        self.words.get(column * COLUMN_WORDS + word)
    }

    #[inline(always)]
    fn set(&self, word: usize, value: f64) {
        self.words.set(self.index * COLUMN_WORDS + word, value);
    }

    /// As [`Block::afresh`], for what follows from the plane.
    #[inline(always)]
    fn afresh(&self, block: &'a Block) -> Self {
        let [x, y, z] = self.place;
        Self {
            block,
            turns: [afresh(self.turns[0]), afresh(self.turns[1])],
            place: [x, y, afresh(z.wrapping_add(1)).wrapping_sub(1)],
            ..*self
        }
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
    fn find_fluxes(&self, solver: Solver, input: Level, clock: &Clock) {
        let (block, [turn, _]) = (self.block, self.turns);
        // The dampings are asked for first, so that the wait for them is that for the cell's state.
        let mut damped = 0;
        if !self.is_plain && block.stage == Stage::Last {
            let (cell, [x, y, z]) = (block.cell(self.place), block.strides);
            let behind = |stride: usize| block.damping.get(cell - stride).to_bits();
            damped = behind(0) | behind(x) | behind(y) | behind(z) | u32::from(clock.is_repeat());
        }
        self.find_centre(input);
        let is_plain = self.is_plain || damped | block.sides.walls == 0;
        for amount in 0..if block.dimension < 3 { 5 } else { 0 } {
            self.set(word::GAINS + 5 * turn + amount, 0.0);
        }
        unrolled!(3, |axis| {
            if axis < block.dimension && self.is_begun[axis] {
                let face = LowerFace::new(block, self.place, axis);
                self.set_face_flux(axis, face.solve(solver, input, clock));
            }
        });
        if !is_plain {
            self.afresh(&block.afresh()).amend_fluxes(clock);
        }
    }

    #[inline(always)]
    fn find_centre(&self, level: Level) {
        let (cell, turn) = (self.block.cell(self.place), self.turns[0]);
        let centre = cross(
            core::array::from_fn(|axis| level.field(axis, cell)),
            level.vector(row::VELOCITY, cell),
        );
        for axis in 0..3 {
            self.set(word::CENTRES + 3 * turn + axis, centre[axis]);
            // Along an axis that the mesh lacks, a face is like its cell.
            if axis >= self.block.dimension {
                let values = [centre[(axis + 1) % 3], centre[(axis + 2) % 3], 0.5];
                (0..3).for_each(|item| self.set(Self::face_word(axis, turn) + item, values[item]));
            }
        }
    }

    /// Few columns need this. It is a pass of its own, so that it costs the others no registers.
    #[inline(always)]
    fn amend_fluxes(&self, clock: &Clock) {
        let block = self.block;
        let (is_whole, start) = (block.stage == Stage::Last, block.level(clock.level));
        if is_whole && block.damping.get(block.cell(self.place)) == FIRST_ORDER {
            self.find_centre(start);
        }
        let input = if is_whole {
            block.level(Block::HALF_LEVEL)
        } else {
            start
        };
        for axis in 0..rolled(block.dimension) {
            let face = LowerFace::new(block, self.place, axis);
            if pick(self.is_begun.map(usize::from), axis) != 0 && face.needs_amending(clock) {
                self.set_face_flux(axis, face.amend(self.face_flux(axis), input, clock));
            }
        }
    }

    /// Where an item of the flux across an axis is, as a rate of change.
    #[inline(always)]
    fn rate_word(&self, axis: usize, item: usize) -> usize {
        let first = if axis < 2 {
            word::FLUXES + 5 * axis
        } else {
            word::GAINS + 5 * self.turns[0]
        };
        first
            + if (1..4).contains(&item) {
                1 + turned(axis, item - 1)
            } else {
                item
            }
    }

    #[inline(always)]
    fn set_face_flux(&self, axis: usize, face_flux: FaceFlux) {
        let (rates, values) = face_flux.stored(self.block.steps_along(axis).1);
        (0..3).for_each(|item| self.set(Self::face_word(axis, self.turns[0]) + item, values[item]));
        (0..5).for_each(|item| self.set(self.rate_word(axis, item), rates[item]));
    }

    #[inline(always)]
    fn face_flux(&self, axis: usize) -> FaceFlux {
        let face = |item: usize| self.get(Self::face_word(axis, self.turns[0]) + item, self.index);
        let rate = |item: usize| self.get(self.rate_word(axis, item), self.index);
        FaceFlux::from_stored(
            [rate(0), rate(1), rate(2), rate(3), rate(4)],
            [face(0), face(1), face(2)],
            self.block.steps_along(axis).1,
        )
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

    #[inline(always)]
    fn find_edges(&self) {
        let turn = self.turns[0];
        self.find_edge::<0, 1, 2>();
        self.find_edge::<1, 2, 0>();
        self.find_edge::<2, 0, 1>();
        if !self.is_plain && self.block.sides.walls != 0 {
            for axis in 0..3 {
                if walls::holds_edge(self.block, self.place, axis) {
                    self.set(word::EDGES + 3 * turn + axis, 0.0);
                }
            }
        }
    }

    /// Whether a place is within some steps of the lowest corners of a touching side's cells.
    #[inline(always)]
    fn is_touching(&self, place: [usize; 3], steps: usize) -> bool {
        let mut sides = 0;
        for axis in 0..3 {
            sides |= u32::from(place[axis] <= steps) * side_bit(axis, 0);
            sides |= u32::from(place[axis] + 1 >= self.block.size[axis]) * side_bit(axis, 1);
        }
        sides & self.block.sides.touching != 0
    }

    #[inline(always)]
    fn leave_fluxes(&self, arguments: &StageArguments, tile: Tile) {
        let (block, layout, turn, mut is_own) = (self.block, arguments.layout, self.turns[0], true);
        for axis in 0..3 {
            let (index, end) = (
                self.place[axis],
                (tile.start[axis] + tile.size[axis]) as usize,
            );
            is_own &= self.is_begun[axis] && (index < end || index == block.size[axis]);
        }
        if !(is_own && self.is_touching(self.place, 1)) {
            return;
        }
        let at = offset(
            layout.first_of(tile.block as usize),
            self.place,
            layout.strides,
        );
        let leave = |row: usize, word: usize| {
            (arguments.fluxes).set(row * layout.length + at, self.get(word, self.index));
        };
        for axis in 0..3 {
            leave(flux_row::EDGES + axis, word::EDGES + 3 * turn + axis);
            for amount in 0..if axis < block.dimension { 5 } else { 0 } {
                leave(
                    block.rate_row(axis, amount),
                    self.rate_word(axis, 0) + amount,
                );
            }
        }
    }

    /// Adds what the plane's own faces bring.
    #[inline(always)]
    fn add_gains(&self) {
        let turn = self.turns[0];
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
            let from_below = self.get(word, self.index);
            if self.block.dimension > 2 {
                let below = word::GAINS + 5 * self.turns[1] + amount;
                self.set(below, self.get(below, self.index) - from_below);
            }
            self.set(word, from_below + (through(0, 1) + along_y));
        }
    }

    /// E along an edge of the cell of the plane before, given the edge's steps from its lowest corner.
    #[inline(always)]
    fn edge(&self, along: usize, up: [usize; 3]) -> f64 {
        let turn = if up[2] == 1 {
            self.turns[0]
        } else {
            self.turns[1]
        };
        self.get(
            word::EDGES + 3 * turn + along,
            self.index + up[0] + up[1] * self.step_y,
        )
    }

    #[inline(always)]
    fn set_damping(&self, clock: &Clock, place: [usize; 3]) {
        let (block, span) = (self.block, Span { place, count: 1 });
        if block.stage == Stage::First {
            shocks::set_dampings(block, clock, block.level(clock.level), span);
        }
    }

    /// Advances the cell of the plane before, whose every face and edge is now known. The predictor also finds
    /// its damping.
    #[inline(always)]
    fn update(&self, clock: &Clock) {
        let (block, [_, turn], [x, y, z]) = (self.block, self.turns, self.place);
        let place = [x, y, z - usize::from(block.dimension > 2)];
        if self.is_inside && self.is_touching(place, 0) {
            self.set_damping(clock, place);
        }
        if !self.is_inside || self.is_touching(place, 0) {
            return;
        }
        let (cell, is_whole) = (block.cell(place), block.stage == Stage::Last);
        let (dt, level) = if is_whole {
            (clock.dt, clock.level ^ 1)
        } else {
            (0.5 * clock.dt, Block::HALF_LEVEL)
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
                    block.per_spacing[towards]
                        * (self.edge(along, corner(1)) - self.edge(along, corner(0)))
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
        // Any earlier, its stores would hold up the loads above.
        self.set_damping(clock, place);
        let is_repeat = !self.is_plain && clock.is_repeat();
        if is_whole && is_repeat {
            let block = &block.afresh();
            let (column, place) = (self.afresh(block), [x, y, afresh(place[2])]);
            let edge = |along, up| column.edge(along, up);
            contents.energy += dt * fallback::poynting_gain(block, clock, place, edge);
        }
        let is_physical = block.is_physical(contents.density, block.store(level, cell, &contents));
        if !is_physical && is_whole {
            fallback::mend_whole_step(&block.afresh(), clock, place);
        } else if !is_physical {
            fallback::mend_half_step(&block.afresh(), clock, cell);
        }
    }
}
