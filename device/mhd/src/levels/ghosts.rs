//! The kernels that give a block's ghosts the states of its neighbours.

use eider_core::math::{fma, multiply, scale};
use eider_core::parallel::{Team, View, rolled};
use eider_core::unrolled;

use super::transfer::{Brood, Profile};
use super::{Neighbour, Relation, Spot, Surroundings, place_of};
use crate::runs::moved;
use crate::storage::{Block, Level, row};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct LinkArguments {
    pub block: Block,
    pub neighbours: View<Neighbour>,
    /// Every other ghost of a block, in the order of memory.
    pub pairs: View<Spot>,
    pub broods: View<GhostBrood>,
}

/// The ghosts that a coarser block's cell covers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct GhostBrood {
    pub block: u32,
    pub first: Spot,
}

/// From blocks of the same level, and finer ones. Each block has an item for each of `pairs`.
#[inline(always)]
pub fn link_ghosts(arguments: &LinkArguments, team: Team) {
    let (block, number, team) = &arguments.block.of_team(team);
    let Some((_, level)) = block.stage_input() else {
        return;
    };
    let around = Surroundings::new(block, *number, arguments.neighbours);
    for index in team.items(arguments.pairs.len()) {
        link(block, level, around, place_of(arguments.pairs.get(index)));
    }
}

#[inline(always)]
fn link(block: &Block, level: Level, around: Surroundings, place: [usize; 3]) {
    let ((relation, source), marks, strides) = (around.find(place), block.marks(), block.strides);
    let ghost = block.cell(place);
    // A GPU reads nothing ahead of a write, so all the reading comes first.
    let (mut pairs, mut mark) = ([[0.0; 2]; row::MOMENTUM], [0; 2]);
    let finer = |x: usize| Brood {
        level,
        first: source + 2 * x,
        strides,
    };
    let copy = |row: usize| level.pair(row, source);
    let mean = |row: usize| [finer(0).mean(row), finer(1).mean(row)];
    match relation {
        Relation::Same => {
            unrolled!(row::MOMENTUM, |row| pairs[row] = copy(row));
            mark = marks.get_many(source);
        }
        Relation::Finer => {
            unrolled!(row::MOMENTUM, |row| pairs[row] = mean(row));
            for x in 0..2 {
                for child in 0..8 {
                    mark[x] = mark[x].max(marks.get(finer(x).cell(child)));
                }
            }
        }
        Relation::Coarser | Relation::Outside => return,
    }
    let write = |row: usize, pair| level.set_pair(row, ghost, pair);
    unrolled!(row::MOMENTUM, |row| write(row, pairs[row]));
    marks.set_many(ghost, mark);
    for row in row::SCALARS..rolled(block.rows()) {
        write(
            row,
            if relation == Relation::Same {
                copy(row)
            } else {
                mean(row)
            },
        );
    }
}

/// From coarser blocks. Half its teams take the field of each of `broods`, and the others its gas.
#[inline(always)]
pub fn prolong_ghosts(arguments: &LinkArguments, team: Team) {
    let Some((_, level)) = arguments.block.stage_input() else {
        return;
    };
    let (half, team) = team.among(2);
    for index in team.items(arguments.broods.len()) {
        let (number, spot) = arguments
            .broods
            .get_with(index, |brood| (brood.block as usize, brood.first));
        let block = &arguments.block.nth(number);
        let around = Surroundings::new(block, number, arguments.neighbours);
        let parent = Parent::new(block, level, around, place_of(spot));
        if half == 0 {
            parent.prolong_field();
        } else {
            parent.prolong_gas();
        }
    }
}

/// The coarse cell that covers a brood of ghosts.
struct Parent<'a> {
    block: &'a Block,
    cell: usize,
    ghosts: Brood,
    /// By axis and side: whether its neighbour is a brood of this level, and the first cell of that or the
    /// coarse one. Beyond the box it is its own neighbour, and so has no slope.
    beside: [[(bool, usize); 2]; 3],
}

impl<'a> Parent<'a> {
    #[inline(always)]
    fn new(block: &'a Block, level: Level, around: Surroundings, place: [usize; 3]) -> Self {
        let cell = around.find(place).1;
        let mut beside = [[(false, cell); 2]; 3];
        for axis in 0..3 {
            for side in 0..2 {
                let (relation, cell) = around.find(moved(place, axis, 4 * side as isize - 2));
                if axis < block.dimension && relation != Relation::Outside {
                    beside[axis][side] = (relation == Relation::Same, cell);
                }
            }
        }
        let ghosts = Brood {
            level,
            first: block.cell(place),
            strides: block.strides,
        };
        Self {
            block,
            cell,
            ghosts,
            beside,
        }
    }

    #[inline(always)]
    fn own(&self, row: usize) -> f64 {
        self.ghosts.level.get(row, self.cell)
    }

    /// A coarse neighbour is read as eight equal cells, so that no load waits behind a branch.
    #[inline(always)]
    fn neighbour(&self, axis: usize, side: usize) -> Brood {
        let (is_fine, first) = self.beside[axis][side];
        Brood {
            first,
            strides: self
                .ghosts
                .strides
                .map(|stride| usize::from(is_fine) * stride),
            ..self.ghosts
        }
    }

    #[inline(always)]
    fn profile(&self, row: usize, axes: usize) -> Profile {
        Profile::new(
            self.own(row),
            axes,
            #[inline(always)]
            |axis, side| self.neighbour(axis, side).mean(row),
        )
    }

    #[inline(always)]
    fn prolong_gas(&self) {
        let (block, ghosts, children) = (self.block, self.ghosts, 1 << self.block.dimension);
        let (marks, mark) = (block.marks(), block.marks().get(self.cell));
        for number in 0..rolled(row::LOWER_FIELD + block.physics.scalars) {
            let scalar = number.checked_sub(row::LOWER_FIELD);
            let row = scalar.map_or(number, |scalar| row::SCALARS + scalar);
            let mut profile = self.profile(row, 0b111);
            if row == row::PRESSURE && block.physics.has_gravity() {
                let held_up = hydrostatic(
                    block,
                    [self.own(row::DENSITY), self.own(row)],
                    #[inline(always)]
                    |axis, side| {
                        let there = self.neighbour(axis, side);
                        (there.first != self.cell)
                            .then(|| [there.mean(row::DENSITY), there.mean(row)])
                    },
                );
                profile = held_up.unwrap_or(profile);
            }
            unrolled!(8, |child| if child < children {
                ghosts.level.set(row, ghosts.cell(child), profile.of(child));
            });
        }
        (0..children).for_each(|child| marks.set(ghosts.cell(child), mark));
    }

    #[inline(always)]
    fn prolong_field(&self) {
        let mut faces = [Profile::ZERO; 6];
        unrolled!(6, |face| {
            faces[face] = self.profile(row::LOWER_FIELD + face, 0b111 ^ 1 << (face % 3));
        });
        self.ghosts.split_field(
            self.block,
            #[inline(always)]
            |axis, child| {
                let side = child >> axis & 1;
                let (there, row) = (
                    self.neighbour(axis, side),
                    row::UPPER_FIELD - 3 * side + axis,
                );
                let fine = there.level.get(row, there.cell(child ^ 1 << axis));
                match self.beside[axis][side] {
                    (true, _) => fine,
                    (false, _) => faces[3 * side + axis].of(child),
                }
            },
        );
    }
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
