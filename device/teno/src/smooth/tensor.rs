//! The products of a batch with one table, as dense matrix products on FP64 tensor cores.
//!
//! Column `2 p + h` of coefficient tile `t` is coefficient `8 t + 4 h + p`. That makes the first
//! product's result the second's operand just as the lanes hold it.

use eider_core::parallel::{Lanes, PARTS, View, Warp};
use eider_layout::basis::coefficient_count;
use eider_layout::table::{Batch, Layout, Tables};

use super::averages::Averages;
use super::stencil::{Jumps, Records, Stencils, Stepwise};
use super::{Product, Tile, ZERO_TILE};

pub(super) struct Tensor<const D: usize, const ORDER: usize, const TILES: usize> {
    warp: Warp,
    layout: Layout,
    fragments: View<f64>,
    coefficients: [Tile; TILES],
}

/// Multiplies every variable by one fragment, two variables to an instruction.
#[inline(always)]
fn multiply_variables<'a, const D: usize>(
    warp: Warp,
    sums: &mut Tile,
    left: impl Fn(usize) -> &'a Lanes<f64>,
    fragment: &Lanes<f64>,
) {
    let (pairs, _) = sums.as_chunks_mut::<2>();
    for pair in 0..(D + 2) / 2 {
        warp.multiply_two(
            &mut pairs[pair],
            [left(2 * pair), left(2 * pair + 1)],
            fragment,
        );
    }
    if D % 2 == 1 {
        warp.multiply(&mut sums[D + 1], left(D + 1), fragment);
    }
}

impl<const D: usize, const ORDER: usize, const TILES: usize> Product<D>
    for Tensor<D, ORDER, TILES>
{
    #[inline(always)]
    fn new(warp: Warp, tables: &Tables, _: usize, batch: &Batch) -> Self {
        let fragments = tables.fragments.from(batch.fragments);
        Self {
            warp,
            layout: batch.layout,
            fragments,
            coefficients: [ZERO_TILE; TILES],
        }
    }

    #[inline(always)]
    fn fit(&mut self, stencils: &Stencils) -> Jumps {
        stencils.walk::<D>(self)
    }

    #[inline(always)]
    fn average(&self, averages: &Averages<D>) {
        averages
            .write_quadratics(|place, variable| self.coefficients[place / 2][variable][place % 2]);
        averages.write_tiles(self);
    }

    #[inline(always)]
    fn evaluate(&self, tile: usize) -> Tile {
        let mut values = ZERO_TILE;
        for step in 0..coefficient_count(D, ORDER - 1).div_ceil(PARTS) {
            let fragment = self
                .warp
                .load(self.fragments, self.layout.point_fragment(tile, step));
            let left = |variable: usize| &self.coefficients[step / 2][variable][step % 2];
            multiply_variables::<D>(self.warp, &mut values, left, &fragment);
        }
        values
    }
}

impl<const D: usize, const ORDER: usize, const TILES: usize> Stepwise for Tensor<D, ORDER, TILES> {
    #[inline(always)]
    fn add_step(&mut self, step: usize, differences: &Records) {
        for tile in 0..TILES {
            let fragment = self
                .warp
                .load(self.fragments, self.layout.fit_fragment(step, tile));
            let sums = &mut self.coefficients[tile];
            multiply_variables::<D>(
                self.warp,
                sums,
                |variable| &differences[variable],
                &fragment,
            );
        }
    }
}
