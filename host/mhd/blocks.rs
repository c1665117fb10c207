//! Divides a box into a block for each rank, and a block into a tile for each team.

use eider_core::gas::Gas;
use eider_mhd::stage::{COLUMN_WORDS, SHAPE};
use eider_mhd::storage::{BlockShape, GHOSTS};
use eider_mhd::tiles::Tile;

use super::fields;
use crate::backend::{Device, describe_bytes};
use crate::case::{BoxSettings, Case};
use crate::error::{Error, Result};
use crate::ranks::RankGrid;

/// Planes that a team marches through. Each march repeats the work of two.
const PLANES: [usize; 4] = [64, 32, 16, 8];
/// Enough for several waves of teams on a large GPU, or to share among a CPU's threads.
const TEAMS_FOR_GPU: usize = 1024;
const TEAMS_PER_THREAD: usize = 4;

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
    pub fn block(&self, case: &Case, lattice: &BoxSettings, rank: usize) -> BlockShape {
        let (place, dimension) = (self.grid.place(rank), lattice.cells.len());
        let origin = [0, 1, 2].map(|axis| self.start(axis, place[axis]));
        let size = [0, 1, 2].map(|axis| self.start(axis, place[axis] + 1) - origin[axis]);
        let (mut strides, mut length, mut spacing, mut per_spacing) =
            ([0; 3], 1_usize, [0.0; 3], [0.0; 3]);
        for axis in 0..dimension {
            (strides[axis], length) = (length, length.saturating_mul(size[axis] + 2 * GHOSTS));
            spacing[axis] = (lattice.upper[axis] - lattice.lower[axis]) / self.whole[axis] as f64;
            per_spacing[axis] = 1.0 / spacing[axis];
        }
        BlockShape {
            gas: Gas::new(case.gas.gamma),
            dimension,
            size,
            origin,
            whole: self.whole,
            is_periodic: [0, 1, 2]
                .map(|axis| case.mesh.periodic.iter().any(|pair| pair.joins(axis))),
            walls: 0,
            given_sides: 0,
            strides,
            length,
            lower: std::array::from_fn(|axis| {
                if axis < dimension {
                    lattice.lower[axis]
                } else {
                    0.0
                }
            }),
            spacing,
            per_spacing,
            floors: [0.0; 2],
        }
    }

    /// Whether a tile reads any ghost that another rank may have to send.
    pub fn is_outer(&self, block: &BlockShape, tile: &Tile) -> bool {
        let is_near = |axis: usize| {
            (tile.start[axis] as usize) < GHOSTS
                || (tile.start[axis] + tile.size[axis]) as usize + GHOSTS > block.size[axis]
        };
        (0..3).any(|axis| self.grid.0[axis] > 1 && is_near(axis))
    }
}

pub fn check_fit(block: &BlockShape, device: &Device) -> Result<()> {
    let bytes = fields::bytes(block);
    let room = (device.capacity() as f64).min(f64::from(u32::MAX) * bytes / block.length as f64);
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

/// The tiles, and the most columns that any has. Their shape never changes the bits.
pub fn tiles(block: &BlockShape, device: &Device) -> (Vec<Tile>, usize) {
    let most = SHAPE.lanes.min(device.most_scratch_words() / COLUMN_WORDS);
    let rim = 2 * usize::from(block.dimension > 1);
    // Equal parts of an axis, none longer than `longest`.
    let part =
        |axis: usize, longest: usize| block.size[axis].div_ceil(block.size[axis].div_ceil(longest));
    let shapes = (1..most / (rim + 1) - 1)
        .map(|x| part(0, x))
        .map(|x| [x, part(1, most / (x + 2) - rim)]);
    let count = |[x, y]: [usize; 2]| block.size[0].div_ceil(x) * block.size[1].div_ceil(y);
    let columns = |[x, y]: [usize; 2]| (x + 2) * (y + rim);
    // Rows of 16 cells or more are read in whole cache lines.
    let shape = shapes
        .min_by_key(|&shape| {
            (
                shape[0] < block.size[0].min(16),
                count(shape) * columns(shape),
            )
        })
        .expect("some shape fits");
    let wanted = if device.is_gpu() {
        TEAMS_FOR_GPU
    } else {
        TEAMS_PER_THREAD * rayon::current_num_threads()
    };
    let is_enough = |planes: &usize| count(shape) * block.size[2].div_ceil(*planes) >= wanted;
    let size = [
        shape[0],
        shape[1],
        part(2, PLANES.into_iter().find(is_enough).unwrap_or(PLANES[3])),
    ];
    let starts = |axis: usize| (0..block.size[axis]).step_by(size[axis]);
    let tile = |start: [usize; 3]| Tile {
        start: start.map(|start| start as u32),
        size: [0, 1, 2].map(|axis| size[axis].min(block.size[axis] - start[axis]) as u32),
        is_damped: false,
    };
    (
        starts(2)
            .flat_map(|z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])))
            .map(tile)
            .collect(),
        columns(shape),
    )
}
