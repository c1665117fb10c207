//! The products of a batch whose cells each have their own table.
//!
//! Each part accumulates a chunk of the coefficients, every fourth one, so that a warp streams
//! the tables in whole cache lines. The chunks meet in scratch memory for the evaluation.

use eider_core::gas::MAX_VARIABLES;
use eider_core::math::subtract;
use eider_core::parallel::{
    GROUPS, HELD_LANES, Lane, Lanes, PARTS, TeamShape, VECTOR_WIDTH, WARP, Warp, afresh, rolled,
};
use eider_layout::basis::{Powers, coefficient_count};
use eider_layout::reals::{CENTRAL_STENCIL, Precision, RUN_WORDS, Real, run_place, unpack_run};
use eider_layout::table::{Batch, Tables};

use super::averages::Averages;
use super::interleaved::{Faces, Interleaved, write_shares};
use super::stencil::{Jumps, Records, Stencils, Stepwise};
use super::{Product, Tile, ZERO_TILE};

/// A GPU has too few warps here to hide the wait for memory.
const STEPS_AHEAD: usize = 2;
const LINE_BYTES: usize = 128;

pub const fn own_table_shape(dimension: usize, order: usize) -> TeamShape {
    TeamShape::warps(
        2,
        coefficient_count(dimension, order - 1) * (dimension + 2) * GROUPS,
    )
    // At order 6, ptxas spills with most other limits.
    .with_registers(250)
}

pub(super) struct Chunks<R, const D: usize, const ORDER: usize, const TILES: usize> {
    warp: Warp,
    tables: Interleaved<R>,
    /// Of the central weights, in single precision.
    units: Lanes<f64>,
    /// Part `p` has coefficient `4 i + p` in place `i`, counted through the tiles' halves.
    chunk: [Tile; TILES],
}

impl<R: Real, const D: usize, const ORDER: usize, const TILES: usize> Chunks<R, D, ORDER, TILES> {
    const COEFFICIENTS: usize = coefficient_count(D, ORDER - 1);
    const PLACES: usize = Self::COEFFICIENTS.div_ceil(PARTS);

    #[inline(always)]
    fn in_scratch(coefficient: usize, variable: usize, group: usize) -> usize {
        (variable * Self::COEFFICIENTS + coefficient) * GROUPS + group
    }

    /// After the fit, in every part.
    #[inline(always)]
    fn coefficient(&self, coefficient: usize, variable: usize) -> Lanes<f64> {
        (self.warp).load_by_group(
            self.warp.scratch,
            Self::in_scratch(coefficient, variable, 0),
        )
    }

    /// Asks a GPU's cache for a step's weights. Past the last come the means and the points.
    #[inline(always)]
    fn prefetch(&self, step: usize) {
        if VECTOR_WIDTH > 1 {
            return;
        }
        let rows = if R::PRECISION == Precision::Single {
            RUN_WORDS
        } else {
            PARTS
        };
        let (length, line) = (
            rows * Self::COEFFICIENTS * GROUPS,
            LINE_BYTES / size_of::<R>(),
        );
        for turn in 0..length.div_ceil(WARP * line) {
            for lane in self.warp.lanes() {
                let offset = (turn * WARP + lane.0) * line;
                if offset < length {
                    self.tables.reals.prefetch(step * length + offset);
                }
            }
        }
    }

    /// Those of a step's entries, in each lane's coefficient at a place of its chunk. The last place
    /// may run into the next row, but those sums are never used.
    #[inline(always)]
    fn weights(&self, step: usize, place: usize) -> [Lanes<f64>; PARTS] {
        let (warp, layout, mut weights) = (self.warp, self.tables.layout, [Lanes::all(0.0); PARTS]);
        if R::PRECISION == Precision::Double {
            for entry in 0..PARTS {
                let row = layout.central(PARTS * step + entry, PARTS * place);
                weights[entry] = warp.load(self.tables.reals.cast(), row * GROUPS);
            }
            return weights;
        }
        let mut words = [Lanes::all(0); RUN_WORDS];
        for word in 0..RUN_WORDS {
            words[word] = warp.load(
                self.tables.reals.cast(),
                run_place(layout, step, word, PARTS * place) * GROUPS,
            );
        }
        for lane in warp.lanes() {
            let run = unpack_run(
                [words[0][lane], words[1][lane], words[2][lane]],
                self.units[lane],
            );
            for entry in 0..PARTS {
                weights[entry][lane] = run[entry];
            }
        }
        weights
    }

    /// One point of a tile for each lane.
    #[inline(always)]
    fn powers(&self, tile: usize, half: usize) -> Powers<HELD_LANES> {
        let mut coordinates = [Lanes::all(0.0); 3];
        for part in self.warp.parts() {
            let point = GROUPS * tile + 2 * part + half;
            let point = if point < self.tables.layout.points.into() {
                point
            } else {
                0
            };
            for axis in 0..D {
                for lane in self.warp.lanes_of(part) {
                    coordinates[axis][lane] = self
                        .tables
                        .real(self.tables.layout.coordinate(point, axis), lane);
                }
            }
        }
        Powers::new([coordinates[0].0, coordinates[1].0, coordinates[2].0])
    }
}

impl<R: Real, const D: usize, const ORDER: usize, const TILES: usize> Product<D>
    for Chunks<R, D, ORDER, TILES>
{
    #[inline(always)]
    fn new(warp: Warp, tables: &Tables, _: usize, batch: &Batch) -> Self {
        for lane in warp.lanes() {
            // The labels of the sides, which are needed just after the fit.
            let place = batch.layout.side_end(0) * GROUPS + lane.0 * LINE_BYTES / size_of::<u16>();
            if place < batch.layout.label_count() * GROUPS {
                tables.labels.prefetch_anywhere(batch.labels + place);
            }
        }
        let tables = Interleaved::<R>::new(tables, batch);
        Self {
            warp,
            tables,
            units: match R::PRECISION {
                Precision::Double => Lanes::all(1.0),
                Precision::Single => warp.load_by_group(tables.reals, CENTRAL_STENCIL * GROUPS),
            },
            chunk: [ZERO_TILE; TILES],
        }
    }

    #[inline(always)]
    fn fit(&mut self, stencils: &Stencils) -> Jumps {
        (0..STEPS_AHEAD).for_each(|step| self.prefetch(step));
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
    fn average(&self, averages: &Averages<D>) {
        let warp = self.warp;
        write_shares(averages);
        averages.write_quadratics(|place, variable| self.chunk[place / 2][variable][place % 2]);
        let sides = usize::from(averages.layout.sides);
        for round in 0..rolled(sides.div_ceil(PARTS)) {
            let mut faces = Lanes::all((Lane(0), 0));
            for lane in warp.lanes() {
                // Spare parts repeat the last. A branch would have the loads made long before their use.
                faces[lane] = (lane, (PARTS * afresh(round) + lane.part()).min(sides - 1));
            }
            let faces = Faces {
                averages,
                tables: self.tables,
                lanes: faces.0,
            };
            faces.write::<ORDER>(
                #[inline(always)]
                |coefficient, variable| self.coefficient(coefficient, variable).0,
            );
        }
    }

    #[inline(always)]
    fn evaluate(&self, tile: usize) -> Tile {
        let warp = self.warp;
        let powers = [self.powers(tile, 0), self.powers(tile, 1)];
        let mut values = ZERO_TILE;
        for coefficient in 0..Self::COEFFICIENTS {
            let place =
                R::PRECISION.place(self.tables.layout, self.tables.layout.mean(coefficient));
            let means = warp.load_by_group(self.tables.reals, place * GROUPS);
            let basis =
                |half: usize| Lanes(subtract(powers[half].monomial(D, coefficient), means.0));
            let basis = [basis(0), basis(1)];
            for variable in 0..D + 2 {
                let value = self.coefficient(coefficient, variable);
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
        self.prefetch(step + STEPS_AHEAD);
        let mut by_entry = [[Lanes::all(0.0); MAX_VARIABLES]; PARTS];
        for entry in 0..PARTS {
            for variable in 0..D + 2 {
                by_entry[entry][variable] = self.warp.from_part(&differences[variable], entry);
            }
        }
        for place in 0..Self::PLACES {
            let weights = self.weights(step, place);
            for entry in 0..PARTS {
                for variable in 0..D + 2 {
                    self.chunk[place / 2][variable][place % 2]
                        .add_product(&by_entry[entry][variable], &weights[entry]);
                }
            }
        }
    }
}
