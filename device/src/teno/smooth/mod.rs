//! The smooth pass: every cell's central polynomial at its face points.
//!
//! A warp takes a batch. Its groups are the cells, and its parts share out first the stencil and
//! then the points. Two matrix products do the work, and a [`Product`] says how. Each sums in
//! ascending order with fused multiply-adds, so all give the same bits.

mod blocks;
mod chunks;
mod tensor;

use super::positivity::is_above_floors;
use super::reals::Real;
use super::table::{Batch, Layout, Tables};
use super::{TROUBLED_VARIANCE, TenoArguments, Troubled};
use crate::clock::tally;
use crate::flow::storage::States;
use crate::gas::{Conserved, MAX_VARIABLES};
use crate::math::{fma, max};
use crate::parallel::{GROUPS, Lanes, PARTS, Team, VECTOR_WIDTH, WARP, Warp, unzip};

/// A [`crate::flow::storage::Record`] for each lane.
type Records = [Lanes<f64>; MAX_VARIABLES + 1];
/// For each variable, two values in each lane. In a tile of `GROUPS` points, part `p` holds
/// points `2 p` and `2 p + 1`.
type Tile = [[Lanes<f64>; 2]; MAX_VARIABLES + 1];

const ZERO_TILE: Tile = [[Lanes::all(0.0); 2]; MAX_VARIABLES + 1];

trait Product {
    fn new(warp: Warp, tables: &Tables, batch: &Batch) -> Self;
    /// Adds to the coefficients the entries from `PARTS * step` on, of which each part has one.
    fn fit(&mut self, step: usize, differences: &Records);
    fn finish_fit(&mut self);
    /// The polynomial less the cell's mean, at a tile of points.
    fn evaluate(&self, tile: usize) -> Tile;
}

pub use chunks::own_table_shape;

/// For batches with interleaved tables of `R`. `TILES` is [`Layout::coefficient_tiles`].
#[inline(always)]
pub fn smooth_own<R: Real, const D: usize, const ORDER: usize, const TILES: usize>(
    arguments: &TenoArguments,
    team: Team,
) {
    smooth::<D, ORDER, chunks::Chunks<R, D, ORDER, TILES>>(arguments, team);
}

/// For batches with one table, on FP64 tensor cores. A CPU imitates them, but for the large products of 3D.
#[inline(always)]
pub fn smooth_shared<const D: usize, const ORDER: usize, const TILES: usize>(
    arguments: &TenoArguments,
    team: Team,
) {
    if const { VECTOR_WIDTH > 1 && D == 3 } {
        smooth::<D, ORDER, blocks::Blocks<D, ORDER, TILES>>(arguments, team);
    } else {
        smooth::<D, ORDER, tensor::Tensor<D, ORDER, TILES>>(arguments, team);
    }
}

#[inline(always)]
fn smooth<const D: usize, const ORDER: usize, P: Product>(arguments: &TenoArguments, team: Team) {
    let (flow, tables) = (&arguments.flow, &arguments.tables);
    let Some((_, states)) = flow.stage_input::<D>() else {
        return;
    };
    for warp in team.warps(arguments.batch_count) {
        let index = arguments.first_batch + warp.index;
        let batch = tables.batch::<D, ORDER>(index);
        let (mut cells, mut sizes) = (Lanes::all(0), Lanes::all(0));
        for lane in warp.lanes() {
            cells[lane] = batch.cell(lane.group()) as u32;
            sizes[lane] = tables
                .of_cell(&batch, lane.group())
                .label(Layout::CENTRAL_SIZE) as u32;
        }
        let means = gather::<D>(states, &cells);
        let mut product = P::new(warp, tables, &batch);
        let variance = fit::<D>(warp, tables, &batch, states, &means, &sizes, &mut product);
        let violations = evaluate::<D>(warp, arguments, index, &batch, &means, &product);
        for lane in warp.lanes() {
            let is_cell = lane.part() == 0 && lane.group() < batch.cells as usize;
            if is_cell && (variance[lane] > TROUBLED_VARIANCE || violations[lane] > 0.0) {
                let cell = Troubled {
                    seat: index * GROUPS + lane.group(),
                    variance: variance[lane],
                };
                arguments
                    .troubled
                    .set(flow.tallies.atomic_add(tally::TROUBLED, 1) as usize, cell);
            }
        }
    }
}

#[inline(always)]
fn gather<const D: usize>(states: States, slots: &Lanes<u32>) -> Records {
    let mut records = [Lanes::all(0.0); MAX_VARIABLES + 1];
    for pair in 0..States::pairs_per_slot(D) {
        [records[2 * pair], records[2 * pair + 1]] =
            unzip(|lane| states.pair(pair, slots[lane] as usize).0);
    }
    records
}

/// Fits the polynomial, and returns the larger variance of |q_k - q| / q for density and pressure.
#[inline(always)]
fn fit<const D: usize>(
    warp: Warp,
    tables: &Tables,
    batch: &Batch,
    states: States,
    means: &Records,
    sizes: &Lanes<u32>,
    product: &mut impl Product,
) -> Lanes<f64> {
    let sensed = [0, D + 2];
    let (mut sums, mut squares) = ([Lanes::all(0.0); 2], [Lanes::all(0.0); 2]);
    let steps = usize::from(batch.layout.width) / PARTS;
    let stencils = tables.stencils.part(batch.stencils, steps * WARP);
    for lane in warp.lanes() {
        stencils.prefetch(lane.0 * WARP);
    }
    // A GPU reads slots two steps ahead and states one, so that neither wait holds up the products.
    let last = steps - 1;
    let mut next_states = gather::<D>(states, &warp.load(stencils, 0));
    let mut next_slots = warp.load(stencils, last.min(1) * WARP);
    for step in 0..steps {
        let mut differences = if VECTOR_WIDTH == 1 {
            next_states
        } else {
            gather::<D>(states, &warp.load(stencils, step * WARP))
        };
        for variable in 0..D + 3 {
            for lane in warp.lanes() {
                differences[variable][lane] -= means[variable][lane];
            }
        }
        if VECTOR_WIDTH == 1 && step < last {
            next_states = gather::<D>(states, &next_slots);
            next_slots = warp.load(stencils, last.min(step + 2) * WARP);
        }
        for sensor in 0..2 {
            for lane in warp.lanes() {
                let is_central = ((PARTS * step + lane.part()) as u32) < sizes[lane];
                let jump = if is_central {
                    differences[sensed[sensor]][lane].abs()
                } else {
                    0.0
                };
                sums[sensor][lane] += jump;
                squares[sensor][lane] = fma(jump, jump, squares[sensor][lane]);
            }
        }
        product.fit(step, &differences);
    }
    product.finish_fit();

    let mut variance = Lanes::all(0.0);
    for sensor in 0..2 {
        let (sum, square) = (
            warp.sum_parts(&sums[sensor]),
            warp.sum_parts(&squares[sensor]),
        );
        for lane in warp.lanes() {
            let size = max(f64::from(sizes[lane]), 1.0);
            let per_total = 1.0 / (size * means[sensed[sensor]][lane]);
            let spread = fma(size, square[lane], -(sum[lane] * sum[lane]));
            variance[lane] = max(spread * per_total * per_total, variance[lane]);
        }
    }
    variance
}

/// Stores the face states, and counts those below the floors of density and pressure.
#[inline(always)]
fn evaluate<const D: usize>(
    warp: Warp,
    arguments: &TenoArguments,
    index: usize,
    batch: &Batch,
    means: &Records,
    product: &impl Product,
) -> Lanes<f64> {
    let flow = &arguments.flow;
    let mut violations = Lanes::all(0.0);
    for tile in 0..batch.layout.point_tiles() {
        if VECTOR_WIDTH > 1 {
            flow.face_states
                .prefetch::<D>(index * GROUPS, GROUPS * tile..GROUPS * (tile + 1));
        }
        let mut values = product.evaluate(tile);
        for half in 0..2 {
            for variable in 0..D + 2 {
                for lane in warp.lanes() {
                    // Adding zero clears a negative zero, so the sign of a zero departure, which
                    // padding can change, never shows.
                    values[variable][half][lane] += means[variable][lane] + 0.0;
                }
            }
            for lane in warp.lanes() {
                let state = Conserved::<D>::from_fn(|variable| values[variable][half][lane]);
                let sound = is_above_floors(flow.gas, state, means[0][lane], means[D + 2][lane]);
                violations[lane] += if sound { 0.0 } else { 1.0 };
            }
            for part in warp.parts() {
                let point = GROUPS * tile + 2 * part + half;
                if point < batch.layout.points.into() {
                    for variable in 0..D + 2 {
                        let line = flow.face_states.line::<D>(index, point, variable);
                        warp.store_part(line, part, &values[variable][half]);
                    }
                }
            }
        }
    }
    warp.sum_parts(&violations)
}
