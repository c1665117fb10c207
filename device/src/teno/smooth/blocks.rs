//! The products of a batch with one table on a CPU, in blocks whose sums stay in registers.
//!
//! It reads the fragments of [`super::tensor`], and adds in the same order.

use super::{Product, Records, Tile, ZERO_TILE};
use crate::gas::MAX_VARIABLES;
use crate::math::add_scaled;
use crate::parallel::{GROUPS, Lane, PARTS, View, Warp};
use crate::teno::basis::coefficient_count;
use crate::teno::table::{Batch, Layout, Tables};

/// Steps of the fit that are taken together. Their differences fill a third of a first-level cache.
const STEPS: usize = 8;

/// A value for each cell of the batch.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Cells([f64; GROUPS]);
/// What the parts hold of one variable.
type Block = [Cells; PARTS];
const ZERO: Block = [Cells([0.0; GROUPS]); PARTS];

pub(super) struct Blocks<const D: usize, const ORDER: usize, const TILES: usize> {
    layout: Layout,
    fragments: View<f64>,
    /// By variable, and then by step from `first_waiting` on.
    waiting: [[Block; STEPS]; MAX_VARIABLES],
    first_waiting: usize,
    coefficients: [[[Block; 2]; TILES]; MAX_VARIABLES],
}

impl<const D: usize, const ORDER: usize, const TILES: usize> Blocks<D, ORDER, TILES> {
    const COEFFICIENT_BLOCKS: usize = coefficient_count(D, ORDER - 1).div_ceil(PARTS);

    /// Adds each block of `left` times the even or the odd columns of the fragment that goes with it.
    #[inline(always)]
    fn multiply(
        &self,
        mut sums: Block,
        left: &[Block],
        half: usize,
        fragment: impl Fn(usize) -> usize,
    ) -> Block {
        for (step, block) in left.iter().enumerate() {
            let fragment = self.fragments.from(fragment(step) + half);
            for inner in 0..PARTS {
                for part in 0..PARTS {
                    let factor = fragment.get(Lane::new(2 * part, inner).0);
                    sums[part].0 = add_scaled(sums[part].0, factor, block[inner].0);
                }
            }
        }
        sums
    }

    #[inline(always)]
    fn add_waiting(&mut self, end: usize) {
        let (first, layout) = (self.first_waiting, self.layout);
        for block in 0..Self::COEFFICIENT_BLOCKS {
            let (tile, half) = (block / 2, block % 2);
            for variable in 0..D + 2 {
                let (sums, left) = (
                    self.coefficients[variable][tile][half],
                    &self.waiting[variable][..end - first],
                );
                self.coefficients[variable][tile][half] = self.multiply(sums, left, half, |step| {
                    layout.fit_fragment(first + step, tile)
                });
            }
        }
        self.first_waiting = end;
    }
}

impl<const D: usize, const ORDER: usize, const TILES: usize> Product for Blocks<D, ORDER, TILES> {
    #[inline(always)]
    fn new(_: Warp, tables: &Tables, batch: &Batch) -> Self {
        Self {
            layout: batch.layout,
            fragments: tables.fragments.from(batch.fragments),
            waiting: [[ZERO; STEPS]; MAX_VARIABLES],
            first_waiting: 0,
            coefficients: [[[ZERO; 2]; TILES]; MAX_VARIABLES],
        }
    }

    #[inline(always)]
    fn fit(&mut self, step: usize, differences: &Records) {
        for variable in 0..D + 2 {
            for part in 0..PARTS {
                for group in 0..GROUPS {
                    self.waiting[variable][step % STEPS][part].0[group] =
                        differences[variable][Lane::new(group, part)];
                }
            }
        }
        if (step + 1).is_multiple_of(STEPS) || PARTS * (step + 1) == self.layout.width.into() {
            self.add_waiting(step + 1);
        }
    }

    #[inline(always)]
    fn finish_fit(&mut self) {}

    #[inline(always)]
    fn evaluate(&self, tile: usize) -> Tile {
        let mut values = ZERO_TILE;
        for variable in 0..D + 2 {
            let left = &self.coefficients[variable].as_flattened()[..Self::COEFFICIENT_BLOCKS];
            for half in 0..2 {
                let sums = self.multiply(ZERO, left, half, |step| {
                    self.layout.point_fragment(tile, step)
                });
                for part in 0..PARTS {
                    for group in 0..GROUPS {
                        values[variable][half][Lane::new(group, part)] = sums[part].0[group];
                    }
                }
            }
        }
        values
    }
}
