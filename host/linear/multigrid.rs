//! A cycle of aggregation multigrid, which smooths by lines on its way up.
//!
//! A coarse matrix sums the blocks of its aggregates, which for a finite-volume matrix is that of the
//! merged cells. With no smoothing on the way down, no level needs a residual.

use std::ops::Range;

use eider_linear::kernels;
use eider_linear::lines::{Bundle, FACTORS, LineArguments, MOST_ROWS, Place};

use super::fetch::{Fetch, Shared};
use super::graph::Lists;
use super::hierarchy::{self, Pattern, Plan};
use super::{Unknowns, Vectors, work};
use crate::backend::{Arguments, Device, Slice, Work, arguments};
use crate::error::Result;
use crate::ranks::Reduction;

const FINE_SWEEPS: usize = 3;
const COARSE_SWEEPS: usize = 4;
/// Whole corrections would not damp the sound waves that alternate between colours.
const RELAXATION: f64 = 0.9;

pub struct Multigrid {
    dimension: usize,
    /// The pattern's blocks, for the caller to fill.
    pub matrix: Slice<f64>,
    levels: Vec<Level>,
    /// It gives the coarsest level zero to start from.
    nothing: Fetch,
}

#[derive(Clone)]
struct Arrays {
    blocks: Slice<f64>,
    right_side: Slice<f64>,
    solution: Slice<f64>,
}

struct Level {
    arrays: Arrays,
    finer_solution: Slice<f64>,
    sources: Fetch,
    members: Fetch,
    parents: Fetch,
    columns: Fetch,
    lines: Arguments<LineArguments>,
    bundles: Slice<Bundle>,
    /// The bundles of each.
    colours: Vec<Range<usize>>,
}

impl Multigrid {
    /// Collective. A cycle reads the vectors' right side, and writes their direction.
    pub fn new(
        pattern: Pattern,
        unknowns: Unknowns,
        vectors: &Vectors,
        device: &Device,
    ) -> Result<Self> {
        let matrix = device.zeroed(pattern.couplings.len() * unknowns.block_width())?;
        let plans = hierarchy::plan(pattern, unknowns.dimension, device.world())?;
        let mut arrays = Arrays {
            blocks: matrix.clone(),
            right_side: vectors.right_side.clone(),
            solution: vectors.direction.clone(),
        };
        let mut levels = Vec::new();
        for [finer, plan] in plans.array_windows() {
            let level = Level::new(plan, (finer, &arrays), unknowns, device)?;
            arrays = level.arrays.clone();
            levels.push(level);
        }
        let last = &plans[plans.len() - 1];
        let solution = Shared {
            own: &arrays.solution,
            width: unknowns.count(),
            offsets: &last.row_offsets,
        };
        let empty = Lists {
            starts: vec![0; last.columns.starts.len()],
            items: Vec::new(),
        };
        Ok(Self {
            dimension: unknowns.dimension,
            matrix,
            levels,
            nothing: Fetch::new(solution, &empty, device)?,
        })
    }

    /// The most bytes that a row takes, over all levels.
    pub fn bytes_per_row(unknowns: Unknowns, blocks_per_row: usize) -> usize {
        let level = (blocks_per_row + FACTORS) * unknowns.block_width()
            + 3 * unknowns.count()
            + 2 * blocks_per_row;
        let coarser = level / [usize::MAX, 2, 4][unknowns.dimension - 1];
        size_of::<f64>() * (blocks_per_row * unknowns.block_width() + level + coarser)
    }

    /// It follows a change of the matrix.
    pub fn factor(&self) -> Vec<Work> {
        let mut list = Vec::new();
        for level in &self.levels {
            list.extend(level.sources.sum_into(&level.arrays.blocks));
            list.push(work(
                kernels::factor_lines(self.dimension),
                &level.lines,
                level.bundles.len(),
            ));
        }
        list
    }

    pub fn cycle(&self) -> Vec<Work> {
        let levels = &self.levels;
        let mut list: Vec<_> = levels
            .iter()
            .flat_map(|level| level.members.sum_into(&level.arrays.right_side))
            .collect();
        list.extend(
            self.nothing
                .sum_into(&self.levels[self.levels.len() - 1].arrays.solution),
        );
        for (depth, level) in levels.iter().enumerate().rev() {
            let sweeps = if depth == 0 {
                FINE_SWEEPS
            } else {
                COARSE_SWEEPS
            };
            for colour in std::iter::repeat_n(&level.colours, sweeps).flatten() {
                let arguments = arguments!(LineArguments {
                    bundles: level.bundles.part(colour.start, colour.len()),
                    ..level.lines
                });
                list.push(level.columns.exchange());
                list.push(work(
                    kernels::relax_lines(self.dimension),
                    &arguments,
                    colour.len(),
                ));
            }
            list.extend(level.parents.sum_into(&level.finer_solution));
        }
        list
    }
}

impl Level {
    /// Collective.
    fn new(
        plan: &Plan,
        (finer_plan, finer): (&Plan, &Arrays),
        unknowns: Unknowns,
        device: &Device,
    ) -> Result<Self> {
        let (rows, width, block_width) = (
            plan.columns.count(),
            unknowns.count(),
            unknowns.block_width(),
        );
        let arrays = Arrays {
            blocks: device.zeroed(plan.sources.count() * block_width)?,
            right_side: device.zeroed(rows * width)?,
            solution: device.zeroed(rows * width)?,
        };
        let fetch = |own, width, offsets, lists| {
            Fetch::new(
                Shared {
                    own,
                    width,
                    offsets,
                },
                lists,
                device,
            )
        };
        let columns = fetch(&arrays.solution, width, &plan.row_offsets, &plan.columns)?;
        let most = plan.places.iter().map(|place| u64::from(place[0])).max();
        let (bundles, colours) = bundles(
            &plan.places,
            1 + device.world().combine(most.unwrap_or(0), Reduction::Max)? as u32,
        );
        let places: Vec<_> = plan
            .places
            .iter()
            .map(|place| Place {
                position: place[1] as u8,
                length: place[2] as u8,
            })
            .collect();
        let bundles = device.upload(&bundles)?;
        Ok(Self {
            finer_solution: finer.solution.clone(),
            sources: fetch(
                &finer.blocks,
                block_width,
                &finer_plan.entry_offsets,
                &plan.sources,
            )?,
            members: fetch(
                &finer.right_side,
                width,
                &finer_plan.row_offsets,
                &plan.members,
            )?,
            parents: fetch(&arrays.solution, width, &plan.row_offsets, &plan.parents)?,
            lines: arguments!(LineArguments {
                bundles,
                places: device.upload(&places)?,
                starts: columns.starts,
                columns: columns.items,
                blocks: arrays.blocks,
                factors: device.zeroed(rows * FACTORS * block_width)?,
                separate: unknowns.separate,
                right_side: arrays.right_side,
                solution: columns.from,
                work: device.zeroed(rows * width)?,
                relaxation: RELAXATION,
            }),
            arrays,
            columns,
            bundles,
            colours,
        })
    }
}

/// With the range of them that each colour has.
fn bundles(places: &Lists<u32>, colours: u32) -> (Vec<Bundle>, Vec<Range<usize>>) {
    let (mut bundles, mut ranges, mut row) = (Vec::<Bundle>::new(), Vec::new(), 0);
    for colour in 0..colours {
        let first = bundles.len();
        while places.numbers().contains(&row) && places[row][0] == colour {
            let length = places[row][2] as u16;
            match bundles[first..].last_mut() {
                Some(open) if usize::from(open.rows + length) <= MOST_ROWS => {
                    (open.rows, open.longest) = (open.rows + length, open.longest.max(length))
                }
                _ => bundles.push(Bundle {
                    first_row: row,
                    rows: length,
                    longest: length,
                }),
            }
            row += u32::from(length);
        }
        ranges.push(first..bundles.len());
    }
    (bundles, ranges)
}
