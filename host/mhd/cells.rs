//! Copies a rank's cells between a device and the host.

use eider_core::gas::Primitive;
use eider_core::math::{dot, scale};
use eider_mhd::storage::{BlockShape, row};
use rayon::prelude::*;

use super::fields::STATE;
use crate::case::ScalarSpec;
use crate::error::Result;
use crate::fields::{FieldStore, Readout, Role, Table};

/// A rank's blocks, at one level in time.
pub struct Cells<'a> {
    /// That of the first block at the base level.
    pub shape: &'a BlockShape,
    pub blocks: &'a [BlockShape],
    pub scalars: &'a [ScalarSpec],
    pub fields: &'a FieldStore,
    pub level: usize,
}

impl Cells<'_> {
    /// The block of an owned cell, and its place in that.
    pub fn find(&self, number: usize) -> (&BlockShape, [usize; 3]) {
        let each = self.shape.cells();
        (&self.blocks[number / each], self.shape.place(number % each))
    }

    pub fn count(&self) -> usize {
        self.blocks.len() * self.shape.cells()
    }

    /// Something of each owned cell.
    fn each<T: Send>(&self, value: impl Fn(&BlockShape, [usize; 3]) -> T + Sync) -> Vec<T> {
        let (blocks, each) = (self.blocks, self.shape.cells());
        let of_cell = |number: usize| value(&blocks[number / each], blocks[0].place(number % each));
        (0..self.count()).into_par_iter().map(of_cell).collect()
    }

    /// Where each owned cell is in an array.
    pub fn places(&self) -> Vec<u32> {
        self.each(|block, place| block.cell(place) as u32)
    }

    pub fn levels(&self) -> Vec<f64> {
        self.each(|block, _| block.refinement.into())
    }

    /// The rows that fluxes need, whole and with their ghosts.
    pub fn arrays(&self) -> Result<Vec<Vec<f64>>> {
        (0..row::MOMENTUM)
            .map(|row| {
                self.fields
                    .read(STATE, self.level, row, 0..self.shape.length)
            })
            .collect()
    }

    /// Every owned cell, or one.
    pub fn read_out(&self, only: Option<usize>) -> Result<Readout> {
        let (places, within, volumes) = match only.map(|number| self.find(number)) {
            Some((block, place)) => (
                vec![0],
                block.cell(place)..block.cell(place) + 1,
                vec![block.volume()],
            ),
            None => (
                self.places(),
                0..self.shape.length,
                self.each(|block, _| block.volume()),
            ),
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
        let scalars = self.scalars.iter().zip(row::SCALARS..);
        let scalars = scalars.map(|(scalar, row)| Ok((scalar.name.clone(), read(row)?)));
        Ok(Readout {
            states: cells.clone().map(state).collect(),
            temperatures: cells.clone().map(|cell| state(cell).rt()).collect(),
            volumes,
            magnetic_fields: cells.map(field).collect(),
            eddy_viscosities: Vec::new(),
            transported: scalars.collect::<Result<_>>()?,
            further: Vec::new(),
        })
    }

    pub fn conserved(&self) -> Result<Table> {
        let keys = self.each(BlockShape::global_id);
        self.fields
            .table(Role::HASHED, self.level, &self.places(), keys)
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
        self.fields
            .write_transported(self.level, &places, &cells.transported)?;
        write(row::DENSITY, &mut states().map(|state| state.density))?;
        for axis in 0..3 {
            write(
                row::MOMENTUM + axis,
                &mut states().map(|state| scale(state.density, state.velocity)[axis]),
            )?;
        }
        let energy =
            |(&state, &field)| self.shape.gas.conserved(state).energy + 0.5 * dot(field, field);
        write(
            row::ENERGY,
            &mut states().zip(&cells.magnetic_fields).map(energy),
        )
    }
}
