//! The products of a batch with one table on a CPU, in blocks whose sums stay in registers.
//!
//! It reads the fragments of [`super::tensor`], and adds in the same order.

use super::stencil::{Jumps, Stencils, sensed};
use super::{Product, Tile, ZERO_TILE};
use crate::flow::storage::States;
use crate::gas::MAX_VARIABLES;
use crate::math::{add_scaled, fma, subtract};
use crate::parallel::{GROUPS, Lane, Lanes, PARTS, View, WARP, Warp, unzip_groups};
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
    coefficients: [[Variables; 2]; TILES],
}

/// A value that every part has.
#[inline(always)]
fn by_group<T: Copy>(lanes: &Lanes<T>) -> [T; GROUPS] {
    core::array::from_fn(|group| lanes[Lane::new(group, 0)])
}

impl<const D: usize, const ORDER: usize, const TILES: usize, const IS_WIDE: bool>
    Blocks<D, ORDER, TILES, IS_WIDE>
{
    const COEFFICIENTS: usize = coefficient_count(D, ORDER - 1);
    const COEFFICIENT_BLOCKS: usize = Self::COEFFICIENTS.div_ceil(PARTS);

    /// For `N` variables, adds the first `entries` of `left` times `COLUMNS` of the even or the odd
    /// columns of the fragments that go with them.
    #[inline(always)]
    fn multiply<const N: usize, const COLUMNS: usize>(
        fragments: View<f64>,
        totals: &mut Variables,
        left: &[Variables],
        [first_variable, half, entries]: [usize; 3],
        fragment: impl Fn(usize) -> usize,
    ) {
        // Copied one by one, they stay in registers.
        let mut sums = [[[0.0; GROUPS]; PARTS]; N];
        for item in 0..N {
            for part in 0..COLUMNS {
                for group in 0..GROUPS {
                    sums[item][part][group] = totals[first_variable + item][part].0[group];
                }
            }
        }
        // One loop, or the compiler loads a whole step at once and runs out of registers.
        for entry in 0..entries.min(left.len() * PARTS) {
            let (step, inner) = (entry / PARTS, entry % PARTS);
            let factors = fragments.from(fragment(step) + Lane::new(half, inner).0);
            for part in 0..COLUMNS {
                let factor = factors.get(2 * part);
                for item in 0..N {
                    let cells = left[step][first_variable + item][inner].0;
                    sums[item][part] = add_scaled(sums[item][part], factor, cells);
                }
            }
        }
        for item in 0..N {
            for part in 0..COLUMNS {
                for group in 0..GROUPS {
                    totals[first_variable + item][part].0[group] = sums[item][part][group];
                }
            }
        }
    }

    /// Takes as many variables together as the registers hold.
    #[inline(always)]
    fn multiply_all<const COLUMNS: usize>(
        fragments: View<f64>,
        totals: &mut Variables,
        left: &[Variables],
        [half, entries]: [usize; 2],
        fragment: impl Fn(usize) -> usize + Copy,
    ) {
        if IS_WIDE {
            let place = [0, half, entries];
            return Self::multiply::<MAX_VARIABLES, COLUMNS>(
                fragments, totals, left, place, fragment,
            );
        }
        for variable in 0..D + 2 {
            let place = [variable, half, entries];
            Self::multiply::<1, COLUMNS>(fragments, totals, left, place, fragment);
        }
    }

    /// [`Stencils::walk`] for one part of some steps, in the order that keeps its sums in registers.
    #[inline(always)]
    fn gather(
        stencils: &Stencils,
        [first, part]: [usize; 2],
        waiting: &mut [Variables],
        jumps: &mut Jumps,
    ) {
        let (mut sums, mut squares) = ([[0.0; GROUPS]; 2], [[0.0; GROUPS]; 2]);
        for sensor in 0..2 {
            for group in 0..GROUPS {
                sums[sensor][group] = jumps.sums[sensor][Lane::new(group, part)];
                squares[sensor][group] = jumps.squares[sensor][Lane::new(group, part)];
            }
        }
        let sizes = by_group(stencils.sizes);
        for (step, waiting) in (first..).zip(waiting) {
            let entry = PARTS * step + part;
            let slots: [u32; GROUPS] = stencils.slots.get_many(entry * GROUPS);
            let mut differences = [[0.0; GROUPS]; MAX_VARIABLES + 1];
            for pair in 0..States::pairs_per_slot(D) {
                let mut pairs = [[0.0; 2]; GROUPS];
                for group in 0..GROUPS {
                    pairs[group] = stencils.states.pair(pair, slots[group] as usize).0;
                }
                // SAFETY: the contract of `IS_WIDE`.
                let halves = unsafe { unzip_groups::<IS_WIDE>(pairs) };
                for half in 0..2 {
                    let variable = 2 * pair + half;
                    differences[variable] =
                        subtract(halves[half], by_group(&stencils.means[variable]));
                }
            }
            for variable in 0..D + 2 {
                waiting[variable][part].0 = differences[variable];
            }
            for sensor in 0..2 {
                for group in 0..GROUPS {
                    let jump = differences[sensed(D)[sensor]][group].abs();
                    let jump = if (entry as u32) < sizes[group] {
                        jump
                    } else {
                        0.0
                    };
                    sums[sensor][group] += jump;
                    squares[sensor][group] = fma(jump, jump, squares[sensor][group]);
                }
            }
        }
        for sensor in 0..2 {
            for group in 0..GROUPS {
                jumps.sums[sensor][Lane::new(group, part)] = sums[sensor][group];
                jumps.squares[sensor][Lane::new(group, part)] = squares[sensor][group];
            }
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

impl<const D: usize, const ORDER: usize, const TILES: usize, const IS_WIDE: bool> Product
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
            coefficients: [[ZERO; 2]; TILES],
        }
    }

    #[inline(always)]
    fn fit(&mut self, stencils: &Stencils) -> Jumps {
        let (mut waiting, mut jumps, layout) = ([ZERO; STEPS], Jumps::NONE, self.layout);
        for first in (0..stencils.steps).step_by(STEPS) {
            let waiting = &mut waiting[..STEPS.min(stencils.steps - first)];
            for part in 0..PARTS {
                Self::gather(stencils, [first, part], waiting, &mut jumps);
            }
            for block in 0..Self::COEFFICIENT_BLOCKS {
                for step in (block..waiting.len()).step_by(Self::COEFFICIENT_BLOCKS) {
                    self.look_ahead(stencils.states, first + step);
                }
                let (tile, half) = (block / 2, block % 2);
                let (totals, place) = (&mut self.coefficients[tile][half], [half, usize::MAX]);
                let fragment = |step| layout.fit_fragment(first + step, tile);
                if Self::COEFFICIENTS - PARTS * block <= 2 {
                    Self::multiply_all::<2>(self.fragments, totals, waiting, place, fragment);
                } else {
                    Self::multiply_all::<PARTS>(self.fragments, totals, waiting, place, fragment);
                }
            }
        }
        jumps
    }

    #[inline(always)]
    fn evaluate(&self, tile: usize) -> Tile {
        let mut values = ZERO_TILE;
        let left = &self.coefficients.as_flattened()[..Self::COEFFICIENT_BLOCKS];
        for half in 0..2 {
            let mut sums = ZERO;
            Self::multiply_all::<PARTS>(
                self.fragments,
                &mut sums,
                left,
                [half, Self::COEFFICIENTS],
                |step| self.layout.point_fragment(tile, step),
            );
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
