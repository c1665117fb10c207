//! Reads cells back from a device, and puts others in their place.

use eider_flow::turbulence::EDDY_VISCOSITY;
use std::ops::Range;

use eider_core::gas::{Conserved, Gas, Primitive};
use eider_flow::restore::Known;
use eider_layout::mixture::row;
use eider_layout::state::REACTED_LEVEL;

use super::fields::{MIXTURE, STATE, TURBULENCE};
use super::solver::FlowSolver;
use crate::error::Result;
use crate::fields::Readout;
use crate::solver::Solver;

impl FlowSolver {
    /// The slot of each owned cell.
    pub(super) fn slots(&self) -> &[u32] {
        &self.setup.numbering.slots[..self.mesh.owned]
    }

    /// The first cell that has no initial state, which the kernel marks with a density of zero.
    pub(super) fn first_without_state(&self) -> Result<Option<usize>> {
        let densities = self.setup.fields.read(STATE, 0, 0, 0..self.mesh.owned)?;
        Ok(self
            .slots()
            .iter()
            .position(|&slot| densities[slot as usize] == 0.0))
    }

    /// That of the solution, once any reactions have caught up.
    pub(super) fn shown_level(&self) -> usize {
        if self.setup.chemistry.is_some() {
            REACTED_LEVEL
        } else {
            self.clock().level
        }
    }

    /// Some owned cells, whose slots lie in `within`, once any reactions have caught up.
    pub(super) fn read_cells(&self, cells: Range<usize>, within: Range<usize>) -> Result<Readout> {
        let (fields, dimension, is_mixture) = (
            &self.setup.fields,
            self.setup.dimension,
            self.case.mixture.is_some(),
        );
        let own_level = self.clock().level;
        let level = self.shown_level();
        let by_cell = |by_slot: Vec<f64>| -> Vec<_> {
            self.slots()[cells.clone()]
                .iter()
                .map(|&slot| by_slot[slot as usize - within.start])
                .collect()
        };
        let read = |name, component| {
            fields
                .read(name, level, component, within.clone())
                .map(by_cell)
        };
        let columns = (0..dimension + 3)
            .map(|component| read(STATE, component))
            .collect::<Result<Vec<_>>>()?;
        let gas = Gas::new(self.case.gas.gamma);
        let state = |cell: usize| {
            let momentum = [0, 1, 2].map(|axis| {
                if axis < dimension {
                    columns[1 + axis][cell]
                } else {
                    0.0
                }
            });
            let state = gas.primitive(Conserved {
                density: columns[0][cell],
                momentum,
                energy: columns[dimension + 1][cell],
            });
            Primitive {
                pressure: columns[dimension + 2][cell],
                ..state
            }
        };
        let states: Vec<_> = (0..cells.len()).map(state).collect();
        let transported = fields.transported([level, own_level], within.clone())?;
        Ok(Readout {
            temperatures: if is_mixture {
                read(MIXTURE, row::TEMPERATURE)?
            } else {
                states
                    .iter()
                    .map(|state| state.rt() / self.case.gas.gas_constant)
                    .collect()
            },
            states,
            volumes: self.volumes[cells.clone()].to_vec(),
            magnetic_fields: Vec::new(),
            further: Vec::new(),
            eddy_viscosities: match self.case.rans {
                Some(_) => by_cell(fields.read(TURBULENCE, 0, EDDY_VISCOSITY, within.clone())?),
                None => Vec::new(),
            },
            transported: transported
                .into_iter()
                .map(|(name, values)| (name, by_cell(values)))
                .collect(),
        })
    }

    pub(super) fn write_cells(&self, cells: &Readout) -> Result<()> {
        let (fields, dimension, level) =
            (&self.setup.fields, self.setup.dimension, self.clock().level);
        let write = |component, value: &dyn Fn(&Primitive<3>) -> f64| {
            fields.write(
                STATE,
                level,
                component,
                self.slots(),
                cells.states.iter().map(value),
            )
        };
        write(0, &|state| state.density)?;
        for axis in 0..dimension {
            write(1 + axis, &|state| state.density * state.velocity[axis])?;
        }
        write(dimension + 2, &|state| state.pressure)?;
        fields.write_transported(level, self.slots(), &cells.transported)?;
        self.setup.restore(Known::Pressure)?;
        self.setup.restore_mass_flux()
    }
}
