//! The shapes of blocks. A uniform box has one for each rank, with a tile for each team.

use std::ops::RangeInclusive;

use eider_core::gas::Gas;
use eider_core::parallel::{TeamShape, WARP};
use eider_mhd::passes::FluxLayout;
use eider_mhd::physics::Physics;
use eider_mhd::stage::COLUMN_WORDS;
use eider_mhd::storage::{BlockShape, side_bit};
use eider_mhd::tiles::Tile;

use super::fields;
use super::stages::Route;
use crate::backend::{Device, describe_bytes};
use crate::case::{BoxSettings, Case, MeshSource, Refine};
use crate::error::{Error, Result};
use crate::ranks::RankGrid;

/// Planes that a team marches through. Each march repeats the work of two.
const PLANES: RangeInclusive<usize> = 4..=96;
/// Those of a GPU's multiprocessor.
const REGISTERS: usize = 1 << 16;
/// The most cells along x and y in a tile that a CPU marches. Its fluxes stay in a core's own cache.
const MARCHING_SECTION: [usize; 2] = [128, 16];

pub struct Blocks {
    pub whole: [usize; 3],
    pub grid: RankGrid,
}

impl Blocks {
    pub fn new(lattice: &BoxSettings, ranks: usize) -> Result<Self> {
        let whole = [0, 1, 2].map(|axis| lattice.cells.get(axis).copied().unwrap_or(1));
        let cut_area = |grid: [usize; 3]| {
            let fits = (0..3).all(|axis| grid[axis] <= whole[axis]);
            fits.then(|| {
                (0..3)
                    .map(|axis| (grid[axis] - 1) as f64 / whole[axis] as f64)
                    .sum()
            })
        };
        let grid = RankGrid::cheapest(ranks, cut_area).ok_or_else(|| {
            Error::input(format!(
                "a box of {:?} cells cannot be cut into {ranks} blocks",
                lattice.cells
            ))
            .help("run on fewer ranks, or on a number with small factors")
        })?;
        Ok(Self { whole, grid })
    }

    /// The first cell of a block along an axis.
    pub fn start(&self, axis: usize, block: usize) -> usize {
        block * self.whole[axis] / self.grid.0[axis]
    }

    pub fn owner(&self, cell: [usize; 3]) -> usize {
        self.grid.rank(
            [0, 1, 2].map(|axis| ((cell[axis] + 1) * self.grid.0[axis] - 1) / self.whole[axis]),
        )
    }

    /// A rank's block.
    pub fn block(&self, case: &Case, rank: usize) -> BlockShape {
        let place = self.grid.place(rank);
        let origin = [0, 1, 2].map(|axis| self.start(axis, place[axis]));
        let size = [0, 1, 2].map(|axis| self.start(axis, place[axis] + 1) - origin[axis]);
        let [x, y, _] = self.whole;
        let mut shape = BlockShape {
            origin,
            id_strides: [1, x, x.saturating_mul(y)],
            ..shape(case, size)
        };
        shape.first_id = shape.global_id(origin);
        shape
    }

    /// Whether a tile reads any ghost that another rank may have to send.
    pub fn is_outer(&self, block: &BlockShape, tile: &Tile) -> bool {
        let ghosts = block.reconstruction.ghosts();
        let is_near = |axis: usize| {
            (tile.start[axis] as usize) < ghosts
                || (tile.start[axis] + tile.size[axis]) as usize + ghosts > block.size[axis]
        };
        (0..3).any(|axis| self.grid.0[axis] > 1 && is_near(axis))
    }
}

pub fn lattice(case: &Case) -> &BoxSettings {
    match &case.mesh.source {
        MeshSource::Box(lattice) => lattice,
        MeshSource::File { .. } => unreachable!("a case with [mhd] has a box"),
    }
}

/// That of the first block of a refined box.
pub fn first_block(case: &Case, refine: &Refine) -> BlockShape {
    let dimension = lattice(case).cells.len();
    shape(
        case,
        [0, 1, 2].map(|axis| if axis < dimension { refine.block } else { 1 }),
    )
}

/// A block at the lower corner of the box, whose cells are numbered as if it were alone.
fn shape(case: &Case, size: [usize; 3]) -> BlockShape {
    let (lattice, plasma) = (lattice(case), case.mhd.expect("the case has [mhd]"));
    let (dimension, ghosts) = (lattice.cells.len(), plasma.reconstruction.ghosts());
    let (mut strides, mut slots, mut first) = ([0; 3], 1_usize, 0_usize);
    let (mut lower, mut spacing, mut per_spacing) = ([0.0; 3], [0.0; 3], [0.0; 3]);
    for axis in 0..dimension {
        first = first.saturating_add(slots.saturating_mul(ghosts));
        (strides[axis], slots) = (slots, slots.saturating_mul(size[axis] + 2 * ghosts));
        lower[axis] = lattice.lower[axis];
        spacing[axis] = (lattice.upper[axis] - lower[axis]) / lattice.cells[axis] as f64;
        per_spacing[axis] = 1.0 / spacing[axis];
    }
    let mut gas = Gas::new(case.gas.gamma);
    if plasma.physics.is_isothermal {
        gas.energy_per_pressure = 0.0;
    }
    let mut shape = BlockShape {
        gas,
        physics: Physics {
            gravity: case.sources.gravity().unwrap_or_default(),
            scalars: case.scalars.len(),
            ..plasma.physics
        },
        reconstruction: plasma.reconstruction,
        dimension,
        size,
        refinement: 0,
        origin: [0; 3],
        whole: [0, 1, 2].map(|axis| lattice.cells.get(axis).copied().unwrap_or(1)),
        is_periodic: [0, 1, 2].map(|axis| case.mesh.periodic.iter().any(|pair| pair.joins(axis))),
        sides: Default::default(),
        first_id: 0,
        id_strides: [1, size[0], size[0].saturating_mul(size[1])],
        first,
        strides,
        slots,
        length: 0,
        lower,
        spacing,
        per_spacing,
        floors: plasma.floors.map(Option::unwrap_or_default),
    };
    shape.first = first.saturating_add(shape.lead());
    shape
}

/// Those of a uniform box's block. It is a number, as one that is refused may have more than can be counted.
pub fn bytes(case: &Case, block: &BlockShape, route: Route) -> f64 {
    let fluxes = if route == Route::Passes {
        block.flux_rows() * size_of::<f64>()
    } else {
        0
    };
    block.slots as f64 * (fields::bytes_of_slot(&fields::specs(case, block)) + fluxes as f64)
}

pub fn check_fit(block: &BlockShape, bytes: f64, device: &Device) -> Result<()> {
    let room = (device.capacity() as f64).min(f64::from(u32::MAX) * bytes / block.slots as f64);
    if bytes <= room {
        return Ok(());
    }
    let ranks = (1.1 * bytes / room * device.world().size() as f64).ceil();
    Err(Error::input(format!(
        "the case needs {} of memory, but {}",
        describe_bytes(bytes),
        device.describe_room(room)
    ))
    .help(format!(
        "use fewer cells, or run on {ranks} ranks with a device each"
    )))
}

/// Equal parts of an axis, none longer than `longest`.
fn part(length: usize, longest: usize) -> usize {
    length.div_ceil(length.div_ceil(longest))
}

/// The size of tiles with this section, in as many layers as take the least time when so many teams
/// run at once.
fn with_planes(
    block: &BlockShape,
    blocks: usize,
    [x, y]: [usize; 2],
    at_once: usize,
) -> [usize; 3] {
    let count = blocks * block.size[0].div_ceil(x) * block.size[1].div_ceil(y);
    let time =
        |&planes: &usize| (count * block.size[2].div_ceil(planes)).div_ceil(at_once) * (planes + 2);
    let planes = PLANES
        .map(|most| part(block.size[2], most))
        .min_by_key(time);
    [x, y, planes.expect("there is a choice")]
}

/// Those of a tile with this section, and of its rim.
pub fn columns(dimension: usize, [x, y]: [usize; 2]) -> usize {
    (x + 2) * (y + 2 * usize::from(dimension > 1))
}

/// That of the fused kernel's tiles in a block of this size, with at most so many lanes.
fn fused_section(dimension: usize, size: [usize; 3], lanes: usize) -> [usize; 2] {
    let rim = 2 * usize::from(dimension > 1);
    let of_width = |x: usize| [x, part(size[1], lanes / (x + 2) - rim)];
    let work = |[x, y]: [usize; 2]| {
        size[0].div_ceil(x)
            * size[1].div_ceil(y)
            * columns(dimension, [x, y]).next_multiple_of(WARP)
    };
    // Rows of 16 cells or more are read in whole cache lines.
    let leanest = (1..lanes / (rim + 1) - 1)
        .map(|x| of_width(part(size[0], x)))
        .min_by_key(|&section| (section[0] < size[0].min(16), work(section)))
        .expect("some section fits");
    // A warp that has just one row is faster by about an eighth.
    let by_warps = (dimension == 3 && lanes >= 3 * WARP).then(|| of_width(WARP - 2));
    by_warps
        .filter(|&section| section[0] <= size[0] && 8 * work(section) < 9 * work(leanest))
        .unwrap_or(leanest)
}

/// For this many blocks. The size of a tile never changes the bits.
pub fn fused_tile(
    block: &BlockShape,
    blocks: usize,
    team: TeamShape,
    device: &Device,
) -> [usize; 3] {
    let room = device.most_scratch_words() / COLUMN_WORDS;
    let section = fused_section(block.dimension, block.size, team.lanes.min(room));
    let lanes = columns(block.dimension, section).next_multiple_of(WARP);
    let each = (REGISTERS / team.registers).min(room) / lanes;
    with_planes(block, blocks, section, device.processors() * each.max(1))
}

pub fn marching_tile(block: &BlockShape, device: &Device) -> [usize; 3] {
    let mut section = [
        part(block.size[0], MARCHING_SECTION[0]),
        part(block.size[1], MARCHING_SECTION[1]),
    ];
    let words = |[x, y]: [usize; 2]| {
        FluxLayout::new(block, [x, y, 1], fields::run_width(device), true).words_for(1)
    };
    while words(section) > device.most_scratch_words() && section != [1; 2] {
        section = section.map(|count| count.div_ceil(2));
    }
    with_planes(block, 1, section, device.processors())
}

/// Those of the block with this number.
pub fn tiles(block: &BlockShape, number: usize, size: [usize; 3]) -> impl Iterator<Item = Tile> {
    let starts = move |axis: usize| (0..block.size[axis]).step_by(size[axis]);
    let tile = move |start: [usize; 3]| Tile {
        block: number as u32,
        start: start.map(|start| start as u32),
        size: [0, 1, 2].map(|axis| size[axis].min(block.size[axis] - start[axis]) as u32),
        is_damped: false,
    };
    starts(2)
        .flat_map(move |z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])))
        .map(tile)
}

/// The cells of a block's touching sides, each in one tile.
pub fn touching_layers(block: &BlockShape, number: usize) -> Vec<Tile> {
    let mut rest = tiles(block, number, block.size)
        .next()
        .expect("a block has cells");
    let mut layers = Vec::new();
    for (axis, side) in (0..3).rev().flat_map(|axis| [(axis, 0), (axis, 1)]) {
        if block.sides.touching & side_bit(axis, side) != 0 {
            let mut layer = rest;
            (layer.size[axis], rest.size[axis]) = (1, rest.size[axis] - 1);
            match side {
                0 => rest.start[axis] += 1,
                _ => layer.start[axis] += rest.size[axis],
            }
            layers.push(layer);
        }
    }
    layers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_wide_blocks_have_a_warp_to_each_row() {
        let section = |size, lanes| fused_section(3, [size; 3], lanes);
        assert_eq!([section(256, 256), section(256, 384)], [[30, 6], [30, 10]]);
        assert_eq!([section(16, 256), section(64, 256)], [[16, 8], [16, 11]]);
    }
}
