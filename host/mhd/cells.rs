//! Copies a block's cells between a device and the host.

use eider_device::gas::Primitive;
use eider_device::mhd::storage::{Block, row};
use rayon::prelude::*;

use crate::backend::Buffer;
use crate::error::Result;
use crate::solution::{Readout, Table};

/// What a checkpoint holds, with the field on each of a cell's faces. The names are fixed for good.
const CONSERVED: [(&str, usize); 11] = [
    ("rho", row::DENSITY),
    ("momentum_x", row::MOMENTUM),
    ("momentum_y", row::MOMENTUM + 1),
    ("momentum_z", row::MOMENTUM + 2),
    ("energy", row::ENERGY),
    ("Bx_lower", row::LOWER_FIELD),
    ("By_lower", row::LOWER_FIELD + 1),
    ("Bz_lower", row::LOWER_FIELD + 2),
    ("Bx_upper", row::UPPER_FIELD),
    ("By_upper", row::UPPER_FIELD + 1),
    ("Bz_upper", row::UPPER_FIELD + 2),
];

/// One level of a block.
pub struct Cells<'a> {
    pub block: &'a Block,
    pub levels: &'a Buffer<f64>,
    pub level: usize,
}

impl Cells<'_> {
    fn first(&self, row: usize) -> usize {
        (self.level * row::COUNT + row) * self.block.length
    }

    /// Where each owned cell is in an array.
    fn places(&self) -> Vec<u32> {
        let block = self.block;
        (0..block.cells())
            .into_par_iter()
            .map(|number| block.cell(block.place(number)) as u32)
            .collect()
    }

    /// The rows that fluxes need, whole and with their ghosts.
    pub fn arrays(&self) -> Result<Vec<Vec<f64>>> {
        let read = |row: usize| self.levels.read(self.first(row), self.block.length);
        (0..row::MOMENTUM).map(read).collect()
    }

    /// The rows that fluxes need, of every owned cell or of one.
    fn primitives(&self, only: Option<[usize; 3]>) -> Result<Vec<Vec<f64>>> {
        let places = if only.is_none() {
            self.places()
        } else {
            Vec::new()
        };
        let read = |row: usize| match only {
            Some(place) => self
                .levels
                .read(self.first(row) + self.block.cell(place), 1),
            None => {
                let values = self.levels.read(self.first(row), self.block.length)?;
                Ok(places
                    .par_iter()
                    .map(|&cell| values[cell as usize])
                    .collect())
            }
        };
        (0..row::MOMENTUM).map(read).collect()
    }

    pub fn read_out(&self, only: Option<[usize; 3]>) -> Result<Readout> {
        let rows = self.primitives(only)?;
        let (cells, vector) = (0..rows[0].len(), |row: usize, cell: usize| {
            [0, 1, 2].map(|axis| rows[row + axis][cell])
        });
        let state = |cell: usize| Primitive {
            density: rows[row::DENSITY][cell],
            velocity: vector(row::VELOCITY, cell),
            pressure: rows[row::PRESSURE][cell],
        };
        let field = |cell: usize| {
            [0, 1, 2].map(|axis| {
                0.5 * (rows[row::LOWER_FIELD + axis][cell] + rows[row::UPPER_FIELD + axis][cell])
            })
        };
        Ok(Readout {
            states: cells.clone().map(state).collect(),
            temperatures: cells.clone().map(|cell| state(cell).rt()).collect(),
            magnetic_fields: cells.map(field).collect(),
            fractions: Vec::new(),
        })
    }

    pub fn conserved(&self) -> Result<Table> {
        let (block, places) = (self.block, self.places());
        let mut values = vec![0.0; CONSERVED.len() * places.len()];
        for (column, (_, row)) in CONSERVED.into_iter().enumerate() {
            let array = self.levels.read(self.first(row), block.length)?;
            values
                .par_chunks_mut(CONSERVED.len())
                .zip(&places)
                .for_each(|(values, &cell)| values[column] = array[cell as usize]);
        }
        Ok(Table {
            names: CONSERVED.map(|(name, _)| name.into()).into(),
            keys: (0..block.cells())
                .into_par_iter()
                .map(|number| block.global_id(block.place(number)))
                .collect(),
            values,
        })
    }

    /// The other rows are left for a kernel to work out.
    pub fn write_conserved(&self, table: &Table) -> Result<()> {
        let (places, mut array) = (self.places(), vec![0.0; self.block.length]);
        for (column, (_, row)) in CONSERVED.into_iter().enumerate() {
            places
                .iter()
                .zip(table.column(column))
                .for_each(|(&cell, value)| array[cell as usize] = value);
            self.levels.write(self.first(row), &array)?;
        }
        Ok(())
    }
}
