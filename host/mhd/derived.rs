//! Works out the fields of a plasma that are asked for by name, by central differences.

use eider_core::math::Vector;
use eider_mhd::storage::row;

use super::cells::Cells;
use crate::error::Result;
use crate::fields::{CURRENT, CellData, LEVEL, MACH, Readout, curl};

impl Cells<'_> {
    /// The ghosts must be up to date.
    pub fn add_derived(&self, cells: &mut Readout, names: &[String]) -> Result<()> {
        let wants = |name: &str| names.iter().any(|own| own == name);
        if wants(MACH) {
            cells.derive_mach(|_| self.shape.gas.gamma);
        }
        if wants(LEVEL) {
            cells.further.push(CellData::numbers(LEVEL, self.levels()));
        }
        if !Readout::needs_gradients(names) {
            return Ok(());
        }
        let rows = self.arrays()?;
        let gradient = |row: usize, cell: usize| -> Vector {
            let (block, place) = self.find(cell);
            std::array::from_fn(|axis| {
                let (place, stride) = (block.cell(place), block.strides[axis]);
                match axis < block.dimension {
                    true => {
                        0.5 * block.per_spacing[axis]
                            * (rows[row][place + stride] - rows[row][place - stride])
                    }
                    false => 0.0,
                }
            })
        };
        let of_flow = [
            row::DENSITY,
            row::VELOCITY,
            row::VELOCITY + 1,
            row::VELOCITY + 2,
        ];
        let gradients: Vec<_> = (0..self.count())
            .map(|cell| of_flow.map(|row| gradient(row, cell)))
            .collect();
        cells.derive_from(&gradients);
        let current = |cell| {
            let [lower, upper] = [row::LOWER_FIELD, row::UPPER_FIELD]
                .map(|first| curl(&[0, 1, 2].map(|axis| gradient(first + axis, cell))));
            [0, 1, 2].map(|axis| lower[axis].midpoint(upper[axis]))
        };
        cells
            .further
            .push(CellData::vectors(CURRENT, (0..self.count()).map(current)));
        Ok(())
    }
}
