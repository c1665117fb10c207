//! A stage of any plasma, as three passes over runs of cells: fluxes, edge fields and the update.
//!
//! Each pass may be a launch over every block, with the fluxes in the device's memory, where levels
//! can be made to agree on them. Or a team [`march`]es a tile through all three, and keeps two planes.

mod diffusion;
mod edges;
mod fluxes;
mod sides;
mod update;

use eider_core::clock::Clock;
use eider_core::parallel::{Team, TeamShape, View};

use crate::riemann::Solver;
use crate::runs::{OVERHANG, Region};
use crate::storage::{Block, BlockShape, Level, offset};
use crate::tiles::Tile;

/// The launch sets the scratch.
pub const MARCH_SHAPE: TeamShape = TeamShape {
    items: 1,
    ..TeamShape::THREADS
};

/// What the passes find for the lowest faces and edges of each cell.
pub mod flux_row {
    /// For the face across each axis: E along the next two, and the weight of the cell behind.
    pub const FACES: usize = 0;
    /// E at the cell's centre.
    pub const CENTRES: usize = 9;
    /// E along each edge. Levels must agree on this row and those after it.
    pub const EDGES: usize = 12;
    /// For the face across each axis: the flux of mass, momentum, energy and each scalar, over the spacing.
    pub const RATES: usize = 15;
    pub const ENERGY: usize = 4;
    pub const SCALARS: usize = 5;
}

/// How the fluxes of some cells and their rim lie in memory. The rows of each line lie together.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FluxLayout {
    /// That of a row, which is whole runs.
    pub length: usize,
    pub strides: [usize; 3],
    /// Those of a block or a tile.
    pub words: usize,
    /// The bits of z that count.
    plane_mask: usize,
}

impl FluxLayout {
    /// With `keeps_two_planes`, the planes take turns.
    pub fn new(shape: &BlockShape, size: [usize; 3], width: usize, keeps_two_planes: bool) -> Self {
        let (dimension, start) = (shape.dimension, [0; 3]);
        let [x, y, z] = Region { start, size }.grown(dimension, [1, 1]).size;
        let length = x.next_multiple_of(width);
        let line = length * shape.flux_rows();
        let has = |axis: usize| usize::from(axis < dimension);
        Self {
            length,
            strides: [1, has(1) * line, has(2) * line * y],
            words: line * y * if keeps_two_planes { z.min(2) } else { z },
            plane_mask: if keeps_two_planes { 1 } else { usize::MAX },
        }
    }

    /// Those of an array for this many blocks or tiles.
    pub fn words_for(&self, count: usize) -> usize {
        count * self.words + OVERHANG
    }

    /// Where the first cell of a block is.
    #[inline(always)]
    pub fn first_of(&self, number: usize) -> usize {
        offset(number * self.words, [1; 3], self.strides)
    }
}

impl BlockShape {
    /// The amounts that cross a face.
    #[inline(always)]
    pub fn amounts(&self) -> usize {
        flux_row::SCALARS + self.physics.scalars
    }

    #[inline(always)]
    pub fn flux_rows(&self) -> usize {
        self.rate_row(self.dimension, 0)
    }

    #[inline(always)]
    pub fn rate_row(&self, axis: usize, amount: usize) -> usize {
        flux_row::RATES + axis * self.amounts() + amount
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PassArguments {
    pub block: Block,
    pub solver: Solver,
    pub layout: FluxLayout,
    /// A march has none.
    pub fluxes: View<f64>,
    /// The only cells to march or to update. Without any, a pass takes whole blocks.
    pub tiles: View<Tile>,
    /// The rows of [`crate::sources::evaluate_body`], if there is a force or heat.
    pub body: View<f64>,
}

/// All that the passes over one block or tile share.
struct Pass {
    block: Block,
    clock: Clock,
    input: Level,
    solver: Solver,
    body: Level,
    fluxes: Level,
    layout: FluxLayout,
    /// Where the fluxes of the block's first cell would be.
    first: usize,
}

impl Pass {
    #[inline(always)]
    fn new(
        arguments: &PassArguments,
        block: Block,
        values: View<f64>,
        first: usize,
    ) -> Option<Self> {
        let ((clock, input), layout) = (block.stage_input()?, arguments.layout);
        Some(Self {
            block,
            clock,
            input,
            solver: arguments.solver,
            body: Level {
                values: arguments.body,
                length: block.length,
            },
            fluxes: Level {
                values,
                length: layout.length,
            },
            layout,
            first,
        })
    }

    /// In a launch that gives each block or tile as many teams: this team's pass and its cells, and the
    /// team as those alone see it.
    #[inline(always)]
    fn of_team(arguments: &PassArguments, team: Team) -> Option<(Self, Region, Team)> {
        let (block, tiles) = (&arguments.block, arguments.tiles);
        let (number, cells, team) = if tiles.is_empty() {
            let (number, team) = team.among(block.placements.len().max(1));
            (number, Region::owned(block), team)
        } else {
            let (index, team) = team.among(tiles.len());
            (
                tiles.get(index).block as usize,
                tiles.get(index).cells(),
                team,
            )
        };
        let first = arguments.layout.first_of(number);
        let pass = Self::new(arguments, block.nth(number), arguments.fluxes, first)?;
        Some((pass, cells, team))
    }

    /// Where a cell's fluxes are.
    #[inline(always)]
    fn at(&self, [x, y, z]: [usize; 3]) -> usize {
        let layout = self.layout;
        offset(self.first, [x, y, z & layout.plane_mask], layout.strides)
    }
}

/// The cells whose lower faces a box of cells needs, and those whose lowest edges it needs.
#[inline(always)]
pub fn regions(cells: Region, dimension: usize) -> [Region; 2] {
    [
        cells.grown(dimension, [1, 1]),
        cells.grown(dimension, [0, 1]),
    ]
}

#[inline(always)]
pub fn find_fluxes(arguments: &PassArguments, team: Team) {
    if let Some((pass, cells, team)) = Pass::of_team(arguments, team) {
        let [faces, _] = regions(cells, pass.block.dimension);
        for span in faces.share(team) {
            pass.find_fluxes(span, faces.start);
        }
    }
}

#[inline(always)]
pub fn find_edges(arguments: &PassArguments, team: Team) {
    if let Some((pass, cells, team)) = Pass::of_team(arguments, team) {
        let [_, edges] = regions(cells, pass.block.dimension);
        for span in edges.share(team) {
            pass.find_edges(span);
        }
    }
}

#[inline(always)]
pub fn update(arguments: &PassArguments, team: Team) {
    if let Some((pass, cells, team)) = Pass::of_team(arguments, team) {
        for span in cells.share(team) {
            pass.update(span);
        }
    }
}

#[inline(always)]
pub fn march(arguments: &PassArguments, team: Team) {
    let (tile, dimension) = (arguments.tiles.get(team.index), arguments.block.dimension);
    let cells = tile.cells();
    let [faces, edges] = regions(cells, dimension);
    let corner = [faces.start[0], faces.start[1], 0];
    let first = offset(0, corner, arguments.layout.strides).wrapping_neg();
    let Some(pass) = Pass::new(arguments, arguments.block, team.scratch, first) else {
        return;
    };
    let rim = usize::from(dimension > 2);
    for plane in 0..faces.size[2] {
        let z = faces.start[2].wrapping_add(plane);
        for span in faces.plane(z).tasks(team) {
            pass.find_fluxes(span, faces.start);
        }
        team.barrier();
        if plane >= rim {
            for span in edges.plane(z).tasks(team) {
                pass.find_edges(span);
            }
        }
        team.barrier();
        if plane >= 2 * rim {
            for span in cells.plane(z - rim).tasks(team) {
                pass.update(span);
            }
        }
        team.barrier();
    }
}
