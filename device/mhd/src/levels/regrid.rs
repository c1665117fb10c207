//! The kernels that make the cells of new blocks from old ones, with the same amounts and no divergence.

use eider_core::clock::counter;
use eider_core::math::{max, quick_inverse, scale};
use eider_core::parallel::{Team, View, rolled};

use super::parcels::Parcel;
use super::transfer::{Brood, Profile, bits};
use super::{Neighbour, Relation, Surroundings};
use crate::runs::moved;
use crate::storage::{Block, Contents, Level, offset, ordered_energy, pick, row, side_bit};

/// A whole child of a block, or the part of its parent that it covers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Piece {
    pub block: u32,
    pub child: u32,
    /// Where it goes in the messages, with every row.
    pub word: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct RegridArguments {
    pub block: Block,
    pub neighbours: View<Neighbour>,
    pub pieces: View<Piece>,
    pub words: View<u64>,
}

impl RegridArguments {
    /// The block of a team's piece and its present level, and half of that block.
    #[inline(always)]
    fn source(&self, piece: Piece) -> (Block, Level, Parcel) {
        let block = self.block.nth(piece.block as usize);
        let half = Parcel {
            cell: block.first,
            word: piece.word,
            size: core::array::from_fn(|axis| block.size[axis].div_ceil(2) as u32),
        };
        (block, block.level(block.clock.get(0).level), half)
    }

    #[inline(always)]
    fn target(&self, piece: Piece, cells: usize) -> Level {
        Level {
            values: self.words.cast().from(piece.word),
            length: cells,
        }
    }
}

#[inline(always)]
pub fn merge_blocks(arguments: &RegridArguments, team: Team) {
    let piece = arguments.pieces.get(team.index);
    let (block, level, half) = &arguments.source(piece);
    let to = arguments.target(piece, half.cells());
    for number in team.tasks(half.cells()) {
        let brood = Brood {
            level: *level,
            first: block.cell(half.place(number).map(|index| 2 * index)),
            strides: block.strides,
        };
        for row in 0..rolled(row::SCALARS) {
            to.set(row, number, brood.mean(row));
        }
        let contents = to.contents(number);
        block.write(to, number, &contents, true);
        for row in row::SCALARS..block.rows() {
            let mut amount = 0.0;
            for child in 0..8 {
                amount +=
                    level.get(row::DENSITY, brood.cell(child)) * level.get(row, brood.cell(child));
            }
            to.set(row, number, 0.125 * amount / contents.density);
        }
    }
}

/// The ghosts must be up to date.
#[inline(always)]
pub fn split_blocks(arguments: &RegridArguments, team: Team) {
    let piece = arguments.pieces.get(team.index);
    let (block, level, half) = &arguments.source(piece);
    let around = Surroundings::new(block, piece.block as usize, arguments.neighbours);
    let strides =
        core::array::from_fn(|axis| usize::from(axis < block.dimension) * block.id_strides[axis]);
    for number in team.tasks(half.cells()) {
        let (within, corner) = (half.place(number), bits(piece.child as usize));
        let parent = Parent {
            block,
            level: *level,
            place: core::array::from_fn(|axis| {
                within[axis] + corner[axis] * half.size[axis] as usize
            }),
            children: Brood {
                level: arguments.target(piece, block.cells()),
                first: 2 * offset(0, within, strides),
                strides,
            },
        };
        parent.split_field(around);
        parent.split_gas();
        for row in row::SCALARS..block.rows() {
            parent.split_scalar(row);
        }
    }
}

struct Parent<'a> {
    block: &'a Block,
    level: Level,
    place: [usize; 3],
    children: Brood,
}

impl Parent<'_> {
    /// A bit for each axis, which is also the number of the last child.
    #[inline(always)]
    fn axes(&self) -> usize {
        (1 << self.block.dimension) - 1
    }

    #[inline(always)]
    fn profile(&self, row: usize, cell: usize, mean: f64, axes: usize) -> Profile {
        Profile::new(mean, axes, |axis, side| {
            let stride = self.block.strides[axis];
            self.level.get(row, cell - stride + 2 * side * stride)
        })
    }

    #[inline(always)]
    fn profile_in_cell(&self, row: usize) -> Profile {
        let cell = self.block.cell(self.place);
        self.profile(row, cell, self.level.get(row, cell), self.axes())
    }

    /// A face that a finer block already has keeps its field.
    #[inline(always)]
    fn split_field(&self, around: Surroundings) {
        let (block, level, cell) = (self.block, self.level, self.block.cell(self.place));
        let outer = |axis: usize, child: usize| {
            let child = child & self.axes();
            let (side, stride) = (child >> axis & 1, pick(block.strides, axis));
            let (relation, first) = around.find(moved(self.place, axis, 2 * side as isize - 1));
            if relation == Relation::Finer {
                let fine = offset(first, bits(child ^ 1 << axis), block.strides);
                return level.get(row::UPPER_FIELD - 3 * side + axis, fine);
            }
            let own = row::LOWER_FIELD + 3 * side + axis;
            let is_end = pick(self.place, axis) + 1 == pick(block.size, axis)
                && block.sides.ends & side_bit(axis, 1) != 0;
            // Both cells of a face take its slopes from the same numbers.
            let (row, holder) = if is_end {
                (own, cell)
            } else {
                (row::LOWER_FIELD + axis, cell + side * stride)
            };
            let axes = self.axes() & !(1 << axis);
            self.profile(row, holder, level.get(own, cell), axes)
                .of(child)
        };
        self.children.split_field(block, outer);
    }

    /// The children have slopes of density, velocity and pressure, and are then made to add up.
    #[inline(always)]
    fn split_gas(&self) {
        let (block, to, last) = (self.block, self.children.level, self.axes());
        let (whole, share) = (
            self.level.contents(block.cell(self.place)),
            1.0 / (last + 1) as f64,
        );
        for row in 0..rolled(row::LOWER_FIELD) {
            let profile = self.profile_in_cell(row);
            (0..=last).for_each(|child| to.set(row, self.children.cell(child), profile.of(child)));
        }
        for axis in 0..rolled(3) {
            let row = row::VELOCITY + axis;
            self.add_up(
                row,
                self.level.get(row::MOMENTUM + axis, block.cell(self.place)),
            );
        }
        let cold = |child: usize| {
            let cell = self.children.cell(child);
            let density = to.get(row::DENSITY, cell);
            let mut contents = Contents {
                density,
                momentum: scale(density, to.vector(row::VELOCITY, cell)),
                energy: 0.0,
                lower_field: to.vector(row::LOWER_FIELD, cell),
                upper_field: to.vector(row::UPPER_FIELD, cell),
            };
            contents.energy = ordered_energy(&contents).1;
            contents
        };
        let (mut heat, mut pressure) = (whole.energy, 0.0);
        for child in 0..rolled(last + 1) {
            heat -= share * cold(child).energy;
            pressure += share * to.get(row::PRESSURE, self.children.cell(child));
        }
        let mut heat_per_pressure = heat * quick_inverse(pressure);
        // The slopes' own energy is more than the heat can pay for.
        if heat <= 0.0 && !block.physics.is_isothermal {
            heat_per_pressure = block.gas.energy_per_pressure;
            block.counters.atomic_add(counter::FLOORS_EVER, 1);
        }
        for child in 0..rolled(last + 1) {
            let (mut contents, cell) = (cold(child), self.children.cell(child));
            contents.energy += max(heat_per_pressure, 0.0) * to.get(row::PRESSURE, cell);
            block.write(to, cell, &contents, true);
        }
    }

    #[inline(always)]
    fn split_scalar(&self, row: usize) {
        let (profile, cell) = (self.profile_in_cell(row), self.block.cell(self.place));
        for child in 0..=self.axes() {
            (self.children.level).set(row, self.children.cell(child), profile.of(child));
        }
        self.add_up(
            row,
            self.level.get(row::DENSITY, cell) * self.level.get(row, cell),
        );
    }

    /// Shifts the children's amounts in unit mass alike, so that they have this mean in unit volume.
    #[inline(always)]
    fn add_up(&self, row: usize, wanted: f64) {
        let (to, last) = (self.children.level, self.axes());
        let (mut lack, mut mass) = ((last + 1) as f64 * wanted, 0.0);
        for cell in (0..=last).map(|child| self.children.cell(child)) {
            lack -= to.get(row::DENSITY, cell) * to.get(row, cell);
            mass += to.get(row::DENSITY, cell);
        }
        for cell in (0..=last).map(|child| self.children.cell(child)) {
            to.set(row, cell, to.get(row, cell) + lack / mass);
        }
    }
}
