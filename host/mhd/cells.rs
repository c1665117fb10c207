//! Copies a block's cells between a device and the host.

use eider_core::gas::Primitive;
use eider_core::math::{dot, scale};
use eider_mhd::storage::{BlockShape, row};
use rayon::prelude::*;

use super::fields::STATE;
use crate::error::Result;
use crate::fields::{FieldStore, Readout, Role, Table};

/// One level of a block.
pub struct Cells<'a> {
    pub block: &'a BlockShape,
    pub fields: &'a FieldStore,
    pub level: usize,
}

impl Cells<'_> {
    /// Where each owned cell is in an array.
    pub fn places(&self) -> Vec<u32> {
        let block = self.block;
        (0..block.cells())
            .into_par_iter()
            .map(|number| block.cell(block.place(number)) as u32)
            .collect()
    }

    /// The rows that fluxes need, whole and with their ghosts.
    pub fn arrays(&self) -> Result<Vec<Vec<f64>>> {
        (0..row::MOMENTUM)
            .map(|row| {
                self.fields
                    .read(STATE, self.level, row, 0..self.block.length)
            })
            .collect()
    }

    /// Every owned cell, or one.
    pub fn read_out(&self, only: Option<usize>) -> Result<Readout> {
        let (places, within) = match only.map(|number| self.block.cell(self.block.place(number))) {
            Some(place) => (vec![0], place..place + 1),
            None => (self.places(), 0..self.block.length),
        };
        let read = |row: usize| -> Result<Vec<_>> {
            let values = self.fields.read(STATE, self.level, row, within.clone())?;
            Ok(places
                .par_iter()
                .map(|&place| values[place as usize])
                .collect())
        };
        let rows = (0..row::MOMENTUM).map(read).collect::<Result<Vec<_>>>()?;
        let state = |cell: usize| Primitive {
            density: rows[row::DENSITY][cell],
            velocity: [0, 1, 2].map(|axis| rows[row::VELOCITY + axis][cell]),
            pressure: rows[row::PRESSURE][cell],
        };
        let field = |cell: usize| {
            [0, 1, 2].map(|axis| {
                0.5 * (rows[row::LOWER_FIELD + axis][cell] + rows[row::UPPER_FIELD + axis][cell])
            })
        };
        let cells = 0..places.len();
        Ok(Readout {
            states: cells.clone().map(state).collect(),
            temperatures: cells.clone().map(|cell| state(cell).rt()).collect(),
            volumes: vec![self.block.volume(); cells.len()],
            magnetic_fields: cells.map(field).collect(),
            eddy_viscosities: Vec::new(),
            transported: Vec::new(),
            further: Vec::new(),
        })
    }

    pub fn conserved(&self) -> Result<Table> {
        let block = self.block;
        let keys = (0..block.cells())
            .into_par_iter()
            .map(|number| block.global_id(block.place(number)));
        self.fields
            .table(Role::HASHED, self.level, &self.places(), keys.collect())
    }

    /// The other rows are left for a kernel to work out.
    pub fn write_conserved(&self, table: &Table) -> Result<()> {
        self.fields
            .write_table(Role::HASHED, self.level, &self.places(), table)
    }

    /// The same from states, with the field as it is.
    pub fn write_states(&self, cells: &Readout) -> Result<()> {
        let (places, states) = (self.places(), || cells.states.iter());
        let write = |row, values: &mut dyn Iterator<Item = f64>| {
            self.fields.write(STATE, self.level, row, &places, values)
        };
        write(row::DENSITY, &mut states().map(|state| state.density))?;
        for axis in 0..3 {
            write(
                row::MOMENTUM + axis,
                &mut states().map(|state| scale(state.density, state.velocity)[axis]),
            )?;
        }
        let energy =
            |(&state, &field)| self.block.gas.conserved(state).energy + 0.5 * dot(field, field);
        write(
            row::ENERGY,
            &mut states().zip(&cells.magnetic_fields).map(energy),
        )
    }
}
