//! The products of a batch with one table on a CPU, in blocks whose sums stay in registers.
//!
//! It reads the fragments of [`super::tensor`], and adds in the same order.

use eider_core::math::add_scaled;
use eider_core::parallel::{GROUPS, Lane, PARTS, View, WARP, Warp};
use eider_layout::arrays::States;
use eider_layout::basis::coefficient_count;
use eider_layout::table::{Batch, Layout, Tables};

use super::averages::Averages;
use super::staging::{Block, Coefficients, Staging, Variables, ZERO_BLOCK};
use super::stencil::{Jumps, Stencils};
use super::{Product, Tile, ZERO_TILE};

/// Steps of the fit that are taken together. Their differences fill a third of a first-level cache.
const STEPS: usize = 11;

/// `IS_WIDE` may be set only where there are wide registers.
pub(super) struct Blocks<
    const D: usize,
    const ORDER: usize,
    const TILES: usize,
    const IS_WIDE: bool,
> {
    layout: Layout,
    fragments: View<f64>,
    /// The stencils of the next batch, and of the one after it.
    ahead: [View<u32>; 2],
    coefficients: Coefficients<TILES>,
}

impl<const D: usize, const ORDER: usize, const TILES: usize, const IS_WIDE: bool>
    Blocks<D, ORDER, TILES, IS_WIDE>
{
    const COEFFICIENTS: usize = coefficient_count(D, ORDER - 1);
    const COEFFICIENT_BLOCKS: usize = Self::COEFFICIENTS.div_ceil(PARTS);

    /// For `N` variables, adds `left` times `COLUMNS` of every other column of some fragments, which
    /// are `stride` apart.
    #[inline(always)]
    fn multiply<const N: usize, const COLUMNS: usize>(
        (mut factors, stride): (View<f64>, usize),
        totals: &mut Block,
        left: &[Variables],
        first_variable: usize,
    ) {
        // Copied one by one, they stay in registers.
        let mut sums = [[[0.0; GROUPS]; PARTS]; N];
        for item in 0..N {
            for part in 0..COLUMNS {
                for group in 0..GROUPS {
                    sums[item][part][group] = totals[part][first_variable + item].0[group];
                }
            }
        }
        // With one variable, the loop's own instructions would hold up the products. With more, the
        // compiler would load a whole step at once and run out of registers.
        let together = if N == 1 { PARTS } else { 1 };
        macro_rules! add {
            ($variables:expr, $factors:expr) => {
                for part in 0..COLUMNS {
                    let factor = $factors.get(2 * part);
                    for item in 0..N {
                        let cells = $variables[first_variable + item].0;
                        sums[item][part] = add_scaled(sums[item][part], factor, cells);
                    }
                }
            };
        }
        let runs = left.chunks_exact(together);
        let rest = runs.remainder();
        for (run, entries) in runs.enumerate() {
            factors.prefetch_anywhere(2 * stride);
            for entry in 0..together {
                add!(entries[entry], factors.skip(entry * GROUPS));
            }
            let is_last = (together * (run + 1)) % PARTS == 0;
            factors = factors.skip(together * GROUPS + if is_last { stride - WARP } else { 0 });
        }
        for (entry, variables) in rest.iter().enumerate() {
            add!(variables, factors.skip(entry * GROUPS));
        }
        for item in 0..N {
            for part in 0..COLUMNS {
                for group in 0..GROUPS {
                    totals[part][first_variable + item].0[group] = sums[item][part][group];
                }
            }
        }
    }

    /// Takes as many variables together as the registers hold.
    #[inline(always)]
    fn multiply_all<const COLUMNS: usize>(
        fragments: (View<f64>, usize),
        totals: &mut Block,
        left: &[Variables],
    ) {
        if IS_WIDE && D == 3 {
            return Self::multiply::<5, COLUMNS>(fragments, totals, left, 0);
        } else if IS_WIDE && D == 2 {
            return Self::multiply::<4, COLUMNS>(fragments, totals, left, 0);
        }
        for variable in 0..D + 2 {
            Self::multiply::<1, COLUMNS>(fragments, totals, left, variable);
        }
    }

    /// Asks for what a step of the next batch will read, and for the slots of the one after.
    #[inline(always)]
    fn look_ahead(&self, states: States, step: usize) {
        let [next, after] = self.ahead;
        after.prefetch(step * WARP);
        after.prefetch(step * WARP + WARP / 2);
        if (step + 1) * WARP <= next.len() {
            for part in 0..PARTS {
                states
                    .prefetch::<D>(next.get(step * WARP + Lane::new(GROUPS - 1, part).0) as usize);
            }
        }
    }
}

impl<const D: usize, const ORDER: usize, const TILES: usize, const IS_WIDE: bool> Product<D>
    for Blocks<D, ORDER, TILES, IS_WIDE>
{
    #[inline(always)]
    fn new(_: Warp, tables: &Tables, index: usize, batch: &Batch) -> Self {
        let stencils = |index: usize| {
            let batch = tables.batches.get(index.min(tables.batches.len() - 1));
            tables
                .stencils
                .part(batch.stencils, usize::from(batch.layout.width) * GROUPS)
        };
        Self {
            layout: batch.layout,
            fragments: tables.fragments.from(batch.fragments),
            ahead: [stencils(index + 1), stencils(index + 2)],
            coefficients: Coefficients::ZERO,
        }
    }

    #[inline(always)]
    fn fit(&mut self, stencils: &Stencils) -> Jumps {
        let mut staging = Staging::<STEPS>::EMPTY;
        let (mut jumps, layout) = (Jumps::NONE, self.layout);
        for first in (0..stencils.steps).step_by(STEPS) {
            let left = staging.fill::<D, IS_WIDE>(stencils, first, &mut jumps);
            for block in 0..Self::COEFFICIENT_BLOCKS {
                for step in (block..left.len() / PARTS).step_by(Self::COEFFICIENT_BLOCKS) {
                    self.look_ahead(stencils.states, first + step);
                }
                let (tile, half) = (block / 2, block % 2);
                let totals = &mut self.coefficients.blocks_mut()[block];
                let start = layout.fit_fragment(first, tile) + half;
                let fragments = (self.fragments.from(start), TILES * WARP);
                if Self::COEFFICIENTS - PARTS * block <= 2 {
                    Self::multiply_all::<2>(fragments, totals, left);
                } else {
                    Self::multiply_all::<PARTS>(fragments, totals, left);
                }
            }
        }
        jumps
    }

    #[inline(always)]
    fn average(&self, averages: &Averages<D>) {
        averages.write_quadratics(|place, variable| self.coefficients.by_lane(place, variable));
        averages.write_tiles(self);
    }

    #[inline(always)]
    fn evaluate(&self, tile: usize) -> Tile {
        let mut values = ZERO_TILE;
        let left = &self.coefficients.each()[..Self::COEFFICIENTS];
        for half in 0..2 {
            let mut sums = ZERO_BLOCK;
            let start = self.layout.point_fragment(tile, 0) + half;
            Self::multiply_all::<PARTS>((self.fragments.from(start), WARP), &mut sums, left);
            for variable in 0..D + 2 {
                for part in 0..PARTS {
                    for group in 0..GROUPS {
                        values[variable][half][Lane::new(group, part)] =
                            sums[part][variable].0[group];
                    }
                }
            }
        }
        values
    }
}
