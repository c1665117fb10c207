//! The products of a batch whose cells each have their own table.
//!
//! Each part accumulates a chunk of the coefficients, every fourth one, so that a warp streams
//! the tables in whole cache lines. The chunks meet in scratch memory for the evaluation.

use eider_core::gas::MAX_VARIABLES;
use eider_core::math::subtract;
use eider_core::parallel::{GROUPS, HELD_LANES, Lanes, PARTS, TeamShape, View, Warp, rolled};
use eider_layout::basis::{Powers, coefficient_count};
use eider_layout::polynomials::Polynomials;
use eider_layout::reals::Real;
use eider_layout::table::{Batch, Layout, Tables};

use super::stencil::{Jumps, Records, Stencils, Stepwise};
use super::{Product, Tile, ZERO_TILE};

pub const fn own_table_shape(dimension: usize, order: usize) -> TeamShape {
    TeamShape::warps(
        2,
        coefficient_count(dimension, order - 1) * (dimension + 2) * GROUPS,
    )
}

pub(super) struct Chunks<R, const D: usize, const ORDER: usize, const TILES: usize> {
    warp: Warp,
    layout: Layout,
    reals: View<R>,
    /// Part `p` has coefficient `4 i + p` in place `i`, counted through the tiles' halves.
    chunk: [Tile; TILES],
}

impl<R: Real, const D: usize, const ORDER: usize, const TILES: usize> Chunks<R, D, ORDER, TILES> {
    const COEFFICIENTS: usize = coefficient_count(D, ORDER - 1);
    const PLACES: usize = Self::COEFFICIENTS.div_ceil(PARTS);

    #[inline(always)]
    fn real(&self, index: usize, group: usize) -> f64 {
        self.reals.get(index * GROUPS + group).into()
    }

    #[inline(always)]
    fn in_scratch(coefficient: usize, variable: usize, group: usize) -> usize {
        (variable * Self::COEFFICIENTS + coefficient) * GROUPS + group
    }

    /// One point of a tile for each lane.
    #[inline(always)]
    fn powers(&self, tile: usize, half: usize) -> Powers<HELD_LANES> {
        let mut coordinates = [Lanes::all(0.0); 3];
        for part in self.warp.parts() {
            let point = GROUPS * tile + 2 * part + half;
            let point = if point < self.layout.points.into() {
                point
            } else {
                0
            };
            for axis in 0..D {
                for lane in self.warp.lanes_of(part) {
                    coordinates[axis][lane] =
                        self.real(self.layout.coordinate(point, axis), lane.group());
                }
            }
        }
        Powers::new([coordinates[0].0, coordinates[1].0, coordinates[2].0])
    }
}

impl<R: Real, const D: usize, const ORDER: usize, const TILES: usize> Product
    for Chunks<R, D, ORDER, TILES>
{
    #[inline(always)]
    fn new(warp: Warp, tables: &Tables, _: usize, batch: &Batch) -> Self {
        debug_assert_eq!(batch.stride as usize, GROUPS);
        Self {
            warp,
            layout: batch.layout,
            reals: tables.reals.stored_as().from(batch.reals),
            chunk: [ZERO_TILE; TILES],
        }
    }

    #[inline(always)]
    fn fit(&mut self, stencils: &Stencils) -> Jumps {
        let jumps = stencils.walk::<D>(self);
        for place in 0..Self::PLACES {
            for part in self.warp.parts() {
                let coefficient = PARTS * place + part;
                if coefficient >= Self::COEFFICIENTS {
                    continue;
                }
                for variable in 0..D + 2 {
                    for lane in self.warp.lanes_of(part) {
                        let value = self.chunk[place / 2][variable][place % 2][lane];
                        self.warp
                            .scratch
                            .set(Self::in_scratch(coefficient, variable, lane.group()), value);
                    }
                }
            }
        }
        self.warp.barrier();
        jumps
    }

    #[inline(always)]
    fn keep(&self, warp: Warp, polynomials: Polynomials, index: usize) {
        for variable in 0..rolled(D + 2) {
            for place in 0..rolled(Self::PLACES) {
                for lane in warp.lanes() {
                    let coefficient = (PARTS * place + lane.part()).min(Self::COEFFICIENTS - 1);
                    polynomials
                        .line::<D>(ORDER - 1, index, variable, place)
                        .set(
                            lane.0,
                            warp.scratch
                                .get(Self::in_scratch(coefficient, variable, lane.group())),
                        );
                }
            }
        }
    }

    #[inline(always)]
    fn evaluate(&self, tile: usize) -> Tile {
        let warp = self.warp;
        let powers = [self.powers(tile, 0), self.powers(tile, 1)];
        let mut values = ZERO_TILE;
        for coefficient in 0..Self::COEFFICIENTS {
            let means = warp.load_by_group(self.reals, self.layout.mean(coefficient) * GROUPS);
            let basis =
                |half: usize| Lanes(subtract(powers[half].monomial(D, coefficient), means.0));
            let basis = [basis(0), basis(1)];
            for variable in 0..D + 2 {
                let value =
                    warp.load_by_group(warp.scratch, Self::in_scratch(coefficient, variable, 0));
                for half in 0..2 {
                    values[variable][half].add_product(&value, &basis[half]);
                }
            }
        }
        values
    }
}

impl<R: Real, const D: usize, const ORDER: usize, const TILES: usize> Stepwise
    for Chunks<R, D, ORDER, TILES>
{
    #[inline(always)]
    fn add_step(&mut self, step: usize, differences: &Records) {
        let warp = self.warp;
        for holder in 0..PARTS {
            let mut difference = [Lanes::all(0.0); MAX_VARIABLES];
            for variable in 0..D + 2 {
                difference[variable] = warp.from_part(&differences[variable], holder);
            }
            for place in 0..Self::PLACES {
                // The last place may run into the next row. Those sums are never used.
                let row = self.layout.central(PARTS * step + holder, PARTS * place);
                let weights = warp.load_doubles(self.reals, row * GROUPS);
                for variable in 0..D + 2 {
                    self.chunk[place / 2][variable][place % 2]
                        .add_product(&difference[variable], &weights);
                }
            }
        }
    }
}
