//! The cells that one team advances, and whether they need more than the Riemann solver's fluxes.

use eider_core::clock::Stage;
use eider_core::parallel::{Team, TeamShape};

use crate::runs::Region;
use crate::stage::StageArguments;
use crate::storage::{Block, side_bit};

pub const SORTING_SHAPE: TeamShape = TeamShape {
    items: 1,
    ..TeamShape::THREADS
};

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Tile {
    /// Its number in the arrays.
    pub block: u32,
    pub start: [u32; 3],
    pub size: [u32; 3],
    /// Whether a shock or a repeat changes the corrector's flux at any of its faces.
    pub is_damped: bool,
}

impl Tile {
    /// The layers of cells round a tile whose lower faces it needs.
    #[inline(always)]
    pub fn rim(block: &Block) -> [u32; 3] {
        core::array::from_fn(|axis| u32::from(axis < block.dimension))
    }

    #[inline(always)]
    pub fn cells(&self) -> Region {
        Region {
            start: self.start.map(|index| index as usize),
            size: self.size.map(|count| count as usize),
        }
    }

    /// Whether in this stage the solver's own flux serves all its faces. If not, it is special.
    #[inline(always)]
    pub fn is_plain(&self, block: &Block) -> bool {
        let mut sides = 0;
        for axis in 0..3 {
            let end = (self.start[axis] + self.size[axis]) as usize;
            sides |= u32::from(self.start[axis] == 0) * side_bit(axis, 0);
            sides |= u32::from(end == block.size[axis]) * side_bit(axis, 1);
        }
        sides & block.sides.walls == 0 && !(block.stage == Stage::Last && self.is_damped)
    }
}

/// Finds the damped tiles, once the dampings of their rims are known.
#[inline(always)]
pub fn sort_tiles(arguments: &StageArguments, team: Team) {
    let (tiles, tile) = (arguments.tiles, arguments.tiles.get(team.index));
    let block = &arguments.block.nth(tile.block as usize);
    let Some((clock, _)) = block.stage_input() else {
        return;
    };
    let rim = Tile::rim(block);
    let [width, depth, height] = core::array::from_fn(|axis| tile.size[axis] + 2 * rim[axis]);
    let corner = block.cell(core::array::from_fn(|axis| {
        (tile.start[axis] as usize).wrapping_sub(rim[axis] as usize)
    }));
    let mut dampings = 0;
    for column in team.tasks((width * depth) as usize) {
        let (x, y) = (column as u32 % width, column as u32 / width);
        let foot = corner + x as usize * block.strides[0] + y as usize * block.strides[1];
        for plane in 0..height as usize {
            dampings |= block.damping.get(foot + plane * block.strides[2]).to_bits();
        }
    }
    let is_damped = team.any(dampings != 0) || clock.is_repeat();
    if team.is_root() {
        tiles.set(team.index, Tile { is_damped, ..tile });
    }
}
