//! The least-squares fit of a cell's slopes. A CPU takes the cells of a batch together.

use eider_core::gas::MAX_VARIABLES;
use eider_core::math::{add_products, add_scaled, max, multiply, quick_inverse, subtract};
use eider_core::parallel::{GROUPS, PARTS, unzip_run};
use eider_layout::arrays::{Record, States};

use eider_layout::shocks::pressure_ratio;
use eider_layout::table::{Batch, CellTable, Layout, Tables};

/// Density, velocity, pressure and R T, with room to spare below 3D.
const VARIABLES: usize = MAX_VARIABLES + 1;

pub struct Slopes<const D: usize> {
    pub values: [f64; VARIABLES],
    pub in_frame: [[f64; D]; VARIABLES],
    /// The most that each variable rises and falls over the stencil.
    pub room: [[f64; 2]; VARIABLES],
}

impl<const D: usize> Slopes<D> {
    #[inline(always)]
    pub fn gradient(&self, variable: usize, frame: &[[f64; D]; D]) -> [f64; D] {
        let mut gradient = [0.0; D];
        for row in 0..D {
            gradient = add_scaled(gradient, self.in_frame[variable][row], frame[row]);
        }
        gradient
    }

    #[inline(always)]
    pub fn pressure_ratio(&self) -> f32 {
        let (pressure, [rise, fall]) = (self.values[D + 1], self.room[D + 1]);
        pressure_ratio(pressure + rise, pressure - fall)
    }
}

#[inline(always)]
fn variables<const D: usize>(mut record: Record) -> [f64; VARIABLES] {
    let (per_density, pressure) = (quick_inverse(record[0]), record[D + 2]);
    for axis in 0..D {
        record[1 + axis] *= per_density;
    }
    (record[D + 1], record[D + 2]) = (pressure, pressure * per_density);
    record
}

#[inline(always)]
fn widened([rise, fall]: [f64; 2], change: f64) -> [f64; 2] {
    [max(change, rise), max(-change, fall)]
}

#[inline(always)]
pub fn fit<const D: usize>(states: States, cell: usize, table: &CellTable) -> Slopes<D> {
    let values = variables::<D>(states.record::<D>(cell));
    let mut slopes = Slopes {
        values,
        in_frame: [[0.0; D]; VARIABLES],
        room: [[0.0; 2]; VARIABLES],
    };
    // Several entries at a time, to have more loads in flight. A stencil is padded with its own cell.
    let together = if D == 3 { PARTS / 2 } else { PARTS };
    table.prefetch_stencil::<D>(cell % GROUPS);
    for run in 0..table.label(Layout::CENTRAL_SIZE).div_ceil(together) {
        let mut neighbours = [values; PARTS];
        for item in 0..together {
            neighbours[item] =
                variables::<D>(states.record::<D>(table.slot(together * run + item)));
        }
        for item in 0..together {
            let mut weights = [0.0; D];
            for axis in 0..D {
                weights[axis] = table.reals.central(together * run + item, axis);
            }
            for variable in 0..D + 3 {
                let change = neighbours[item][variable] - values[variable];
                slopes.in_frame[variable] = add_scaled(slopes.in_frame[variable], change, weights);
                slopes.room[variable] = widened(slopes.room[variable], change);
            }
        }
    }
    slopes
}

/// A value for each cell of a batch.
type Cells = [f64; GROUPS];

/// Entries whose changes wait together in a CPU's first cache.
const ENTRIES: usize = 16;

/// The [`Slopes`] of a batch's cells, from the operations of [`fit`] in the same order.
#[repr(C, align(64))]
pub struct BatchSlopes<const D: usize> {
    values: [Cells; VARIABLES],
    in_frame: [[Cells; D]; VARIABLES],
    room: [[Cells; 2]; VARIABLES],
    changes: [[Cells; VARIABLES]; ENTRIES],
}

impl<const D: usize> BatchSlopes<D> {
    pub const ZERO: Self = Self {
        values: [[0.0; GROUPS]; VARIABLES],
        in_frame: [[[0.0; GROUPS]; D]; VARIABLES],
        room: [[[0.0; GROUPS]; 2]; VARIABLES],
        changes: [[[0.0; GROUPS]; VARIABLES]; ENTRIES],
    };

    /// The tables must hold slopes alone, as those are interleaved and in double precision.
    /// Unless the fit `is_whole`, it finds only the slopes that diffusion needs.
    #[inline(always)]
    pub fn fit(&mut self, states: States, tables: &Tables, batch: &Batch, is_whole: bool) {
        let (mut cells, mut size) = ([0; GROUPS], 0);
        for group in 0..GROUPS {
            cells[group] = batch.cell(group) as u32;
            size = size.max(tables.of_cell(batch, group).label(Layout::CENTRAL_SIZE));
        }
        self.values = gather::<D>(states, cells);
        (self.in_frame, self.room) = (Self::ZERO.in_frame, Self::ZERO.room);
        for first in (0..size).step_by(ENTRIES) {
            let changes = &mut self.changes[..ENTRIES.min(size - first)];
            for (entry, changes) in (first..).zip(changes.iter_mut()) {
                let found = gather::<D>(
                    states,
                    tables.stencils.get_many(batch.stencils + entry * GROUPS),
                );
                for variable in 0..D + 3 {
                    changes[variable] = subtract(found[variable], self.values[variable]);
                }
            }
            let weights = tables
                .reals
                .stored_as::<f64>()
                .from(batch.reals + first * D * GROUPS);
            for variable in 0..D + 3 {
                if !is_whole && (variable == 0 || variable == D + 1) {
                    continue;
                }
                let mut slopes = self.in_frame[variable];
                for (entry, changes) in changes.iter().enumerate() {
                    for axis in 0..D {
                        let weights = weights.get_many((entry * D + axis) * GROUPS);
                        slopes[axis] = add_products(slopes[axis], changes[variable], weights);
                    }
                }
                self.in_frame[variable] = slopes;
                let [mut rise, mut fall] = self.room[variable];
                for changes in if is_whole { &*changes } else { &[] } {
                    for cell in 0..GROUPS {
                        [rise[cell], fall[cell]] =
                            widened([rise[cell], fall[cell]], changes[variable][cell]);
                    }
                }
                self.room[variable] = [rise, fall];
            }
        }
    }

    #[inline(always)]
    pub fn of_cell(&self, cell: usize) -> Slopes<D> {
        let mut slopes = Slopes {
            values: [0.0; VARIABLES],
            in_frame: [[0.0; D]; VARIABLES],
            room: [[0.0; 2]; VARIABLES],
        };
        for variable in 0..D + 3 {
            slopes.values[variable] = self.values[variable][cell];
            slopes.room[variable] = [self.room[variable][0][cell], self.room[variable][1][cell]];
            for axis in 0..D {
                slopes.in_frame[variable][axis] = self.in_frame[variable][axis][cell];
            }
        }
        slopes
    }
}

/// [`variables`] for some slots.
#[inline(always)]
fn gather<const D: usize>(states: States, slots: [u32; GROUPS]) -> [[f64; GROUPS]; VARIABLES] {
    let mut rows = [[0.0; GROUPS]; VARIABLES];
    for pair in 0..States::pairs_per_slot(D) {
        let mut pairs = [[0.0; 2]; GROUPS];
        for group in 0..GROUPS {
            pairs[group] = states.pair(pair, slots[group] as usize).0;
        }
        [rows[2 * pair], rows[2 * pair + 1]] = unzip_run(pairs);
    }
    let (mut per_density, pressure) = (rows[0], rows[D + 2]);
    for value in &mut per_density {
        *value = quick_inverse(*value);
    }
    for axis in 0..D {
        rows[1 + axis] = multiply(rows[1 + axis], per_density);
    }
    (rows[D + 1], rows[D + 2]) = (pressure, multiply(pressure, per_density));
    rows
}
