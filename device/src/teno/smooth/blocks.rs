//! The products of a batch with one table on a CPU, in blocks whose sums stay in registers.
//!
//! It reads the fragments of [`super::tensor`], and adds in the same order.

use super::{Product, Records, Tile, ZERO_TILE};
use crate::gas::MAX_VARIABLES;
use crate::math::add_scaled;
use crate::parallel::{GROUPS, Lane, PARTS, View, Warp, has_wide_registers};
use crate::teno::basis::coefficient_count;
use crate::teno::table::{Batch, Layout, Tables};

/// Steps of the fit that are taken together. Their differences fill a third of a first-level cache.
const STEPS: usize = 9;

/// A value for each cell of the batch.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Cells([f64; GROUPS]);
/// What the parts hold of one variable.
type Block = [Cells; PARTS];
type Variables = [Block; MAX_VARIABLES];
const ZERO: Variables = [[Cells([0.0; GROUPS]); PARTS]; MAX_VARIABLES];

pub(super) struct Blocks<const D: usize, const ORDER: usize, const TILES: usize> {
    layout: Layout,
    fragments: View<f64>,
    /// By step, from `first_waiting` on.
    waiting: [Variables; STEPS],
    first_waiting: usize,
    coefficients: [[Variables; 2]; TILES],
}

impl<const D: usize, const ORDER: usize, const TILES: usize> Blocks<D, ORDER, TILES> {
    const COEFFICIENT_BLOCKS: usize = coefficient_count(D, ORDER - 1).div_ceil(PARTS);

    /// For `N` variables, adds each block of `left` times the even or the odd columns of the fragment
    /// that goes with it.
    #[inline(always)]
    fn multiply<const N: usize>(
        fragments: View<f64>,
        totals: &mut Variables,
        left: &[Variables],
        [first_variable, half]: [usize; 2],
        fragment: impl Fn(usize) -> usize,
    ) {
        // Copied one by one, they stay in registers.
        let mut sums = [[[0.0; GROUPS]; PARTS]; N];
        for item in 0..N {
            for part in 0..PARTS {
                for group in 0..GROUPS {
                    sums[item][part][group] = totals[first_variable + item][part].0[group];
                }
            }
        }
        // One loop, or the compiler loads a whole step at once and runs out of registers.
        for entry in 0..left.len() * PARTS {
            let (step, inner) = (entry / PARTS, entry % PARTS);
            let factors = fragments.from(fragment(step) + Lane::new(half, inner).0);
            for part in 0..PARTS {
                let factor = factors.get(2 * part);
                for item in 0..N {
                    let cells = left[step][first_variable + item][inner].0;
                    sums[item][part] = add_scaled(sums[item][part], factor, cells);
                }
            }
        }
        for item in 0..N {
            for part in 0..PARTS {
                for group in 0..GROUPS {
                    totals[first_variable + item][part].0[group] = sums[item][part][group];
                }
            }
        }
    }

    /// Takes as many variables together as the registers hold.
    #[inline(always)]
    fn multiply_all(
        fragments: View<f64>,
        totals: &mut Variables,
        left: &[Variables],
        half: usize,
        fragment: impl Fn(usize) -> usize + Copy,
    ) {
        if has_wide_registers() {
            return Self::multiply::<MAX_VARIABLES>(fragments, totals, left, [0, half], fragment);
        }
        for variable in 0..D + 2 {
            Self::multiply::<1>(fragments, totals, left, [variable, half], fragment);
        }
    }

    #[inline(always)]
    fn add_waiting(&mut self, end: usize) {
        let (first, layout) = (self.first_waiting, self.layout);
        for block in 0..Self::COEFFICIENT_BLOCKS {
            let (tile, half) = (block / 2, block % 2);
            let (totals, left) = (
                &mut self.coefficients[tile][half],
                &self.waiting[..end - first],
            );
            Self::multiply_all(self.fragments, totals, left, half, |step| {
                layout.fit_fragment(first + step, tile)
            });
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
            waiting: [ZERO; STEPS],
            first_waiting: 0,
            coefficients: [[ZERO; 2]; TILES],
        }
    }

    #[inline(always)]
    fn fit(&mut self, step: usize, differences: &Records) {
        for variable in 0..D + 2 {
            for part in 0..PARTS {
                for group in 0..GROUPS {
                    self.waiting[step % STEPS][variable][part].0[group] =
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
        let left = &self.coefficients.as_flattened()[..Self::COEFFICIENT_BLOCKS];
        for half in 0..2 {
            let mut sums = ZERO;
            Self::multiply_all(self.fragments, &mut sums, left, half, |step| {
                self.layout.point_fragment(tile, step)
            });
            for variable in 0..D + 2 {
                for part in 0..PARTS {
                    for group in 0..GROUPS {
                        values[variable][half][Lane::new(group, part)] =
                            sums[variable][part].0[group];
                    }
                }
            }
        }
        values
    }
}
