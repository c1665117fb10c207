//! Reads cells back from a device.

use std::ops::Range;

use eider_device::flow::mixture::row;
use eider_device::flow::storage::States;
use eider_device::gas::{Conserved, Primitive};

use super::setup::Setup;
use crate::case::Case;
use crate::error::Result;
use crate::solution::Readout;

impl Setup {
    /// Each cell's conserved variables and then its pressure, as columns.
    pub fn read_records(&self, level: usize, slots: Range<usize>) -> Result<Vec<Vec<f64>>> {
        let (pairs, mut columns) = (States::pairs_per_slot(self.dimension), Vec::new());
        for pair in 0..pairs {
            let values = self.levels.read(
                (level * pairs + pair) * self.flow.slots + slots.start,
                slots.len(),
            )?;
            columns.extend([0, 1].map(|half| values.iter().map(|pair| pair.0[half]).collect()));
        }
        columns.truncate(self.dimension + 3);
        Ok(columns)
    }

    /// The first cell that has no initial state, which the kernel marks with a density of zero.
    pub fn first_without_state(&self) -> Result<Option<usize>> {
        let pairs = self.levels.read(0, self.flow.cells.owned)?;
        let cells = pairs.iter().zip(&self.numbering.cells);
        let without = cells.filter(|(pair, _)| pair.0[0] == 0.0);
        Ok(without.map(|(_, &cell)| cell as usize).min())
    }

    pub fn mixture_row_place(&self, level: usize, row: usize) -> usize {
        (level * self.flow.mixture.rows() + row) * self.flow.slots
    }

    pub fn read_mixture_row(
        &self,
        level: usize,
        row: usize,
        slots: Range<usize>,
    ) -> Result<Vec<f64>> {
        self.mixture_states.in_cells.read(
            self.mixture_row_place(level, row) + slots.start,
            slots.len(),
        )
    }

    pub fn read_out(&self, case: &Case, level: usize, slots: Range<usize>) -> Result<Readout> {
        let columns = self.read_records(level, slots.clone())?;
        let state = |cell: usize| {
            let state = self
                .flow
                .gas
                .primitive(conserved(self.dimension, |variable| {
                    columns[variable][cell]
                }));
            Primitive {
                pressure: if self.flow.is_mixture() {
                    columns[self.dimension + 2][cell]
                } else {
                    state.pressure
                },
                ..state
            }
        };
        let states: Vec<_> = (0..slots.len()).map(state).collect();
        let read = |row| self.read_mixture_row(level, row, slots.clone());
        Ok(Readout {
            temperatures: if self.flow.is_mixture() {
                read(row::TEMPERATURE)?
            } else {
                states
                    .iter()
                    .map(|state| state.rt() / case.gas.gas_constant)
                    .collect()
            },
            fractions: (row::FRACTIONS..self.flow.mixture.rows())
                .map(read)
                .collect::<Result<_>>()?,
            magnetic_fields: Vec::new(),
            states,
        })
    }

    /// Puts a value for each owned slot in the order of the mesh's cells.
    pub fn by_cell<T: Copy>(&self, by_slot: &[T]) -> Vec<T> {
        self.numbering.slots[..by_slot.len()]
            .iter()
            .map(|&slot| by_slot[slot as usize])
            .collect()
    }
}

/// Conserved variables in any dimension, as those of three.
pub fn conserved(dimension: usize, variable: impl Fn(usize) -> f64) -> Conserved<3> {
    let momentum = [0, 1, 2].map(|axis| {
        if axis < dimension {
            variable(1 + axis)
        } else {
            0.0
        }
    });
    Conserved {
        density: variable(0),
        momentum,
        energy: variable(dimension + 1),
    }
}
