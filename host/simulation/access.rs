//! Reads and changes a simulation's fields.

use eider_core::math::dot;

use super::Simulation;
use crate::case::states::non_physical;
use crate::error::{Error, Result};
use crate::fields::{CellData, Readout};
use crate::input::suggestion;
use crate::solver;

/// Every mass fraction, and every rate of change.
const FRACTIONS: &str = "Y";
const RESIDUAL: &str = "residual";
const SETTABLE: [&str; 4] = ["rho", "velocity", "p", "T"];

impl Simulation {
    /// The centroid of each cell, in the order of a snapshot and of every field.
    pub fn centres(&self) -> Vec<[f64; 3]> {
        let mesh = self.solver.mesh();
        mesh.centroids[..mesh.owned].to_vec()
    }

    /// The names of a mixture's species, in the order of the field `Y`.
    pub fn species(&self) -> Vec<&str> {
        self.case.species()
    }

    /// The names that [`Self::field`] takes.
    pub fn field_names(&self) -> Vec<String> {
        let whole = [
            self.case.mixture.as_ref().map(|_| FRACTIONS),
            self.case.mhd.is_none().then_some(RESIDUAL),
        ];
        let known = self.case.output.known_fields.iter().cloned();
        known
            .chain(whole.into_iter().flatten().map(String::from))
            .collect()
    }

    /// A field's components in each cell in turn.
    ///
    /// The names are those of snapshots, whose vectors have three components. `Y` has every mass
    /// fraction. A flow's `residual` is how fast fluxes and sources, but not reactions, change the
    /// density, the momentum along each of the mesh's axes, the energy, and then rho times each
    /// mass fraction and scalar.
    pub fn field(&self, name: &str) -> Result<Vec<f64>> {
        let (names, species) = ([name.to_owned()], self.species().len());
        let found = if name == RESIDUAL {
            self.solver.rates()?
        } else if name == FRACTIONS && species > 0 {
            let arrays = self
                .solver
                .read_out()?
                .transported
                .into_iter()
                .take(species);
            let arrays: Vec<_> = arrays.map(|(_, values)| values).collect();
            Some(CellData::interleaved(name, &arrays).values)
        } else if self.case.output.known_fields.contains(&names[0]) {
            let mut cells = self.solver.read_out()?;
            self.solver.derive(&mut cells, &names)?;
            Some(cells.named(name).values)
        } else {
            None
        };
        found.ok_or_else(|| {
            unknown(
                format!("the case has no field {name:?}"),
                name,
                &self.field_names(),
            )
        })
    }

    /// The columns that the history would have for the present state, with their names.
    pub fn monitors(&self) -> Result<Vec<(String, f64)>> {
        solver::observe(&*self.solver)
    }

    /// Replaces a field, given as [`Self::field`] gives it. An error changes nothing.
    ///
    /// | name | what is kept |
    /// | --- | --- |
    /// | `rho`, `velocity`, `p`, or a scalar | The others of these |
    /// | `T` | The pressure, while the density changes |
    /// | `Y`, as amounts of mass in any unit | The pressure and the temperature |
    pub fn set_field(&mut self, name: &str, values: &[f64]) -> Result<()> {
        let (mut cells, mesh) = (self.solver.read_out()?, self.solver.mesh());
        let components = self.components_to_set(name)?;
        if values.len() != components * cells.states.len() {
            let problem = format!(
                "{} values were given for {name}, which has {components} in each of {} cells",
                values.len(),
                cells.states.len()
            );
            return Err(Error::input(problem).help("give the components of each cell in turn"));
        }
        let axes = if self.case.mhd.is_some() {
            3
        } else {
            mesh.dimension
        };
        let gas_constants = self
            .case
            .mixture
            .as_ref()
            .map_or(Vec::new(), |mixture| mixture.mechanism.gas_constants());
        for (cell, given) in values.chunks_exact(components).enumerate() {
            let is_sound = given.iter().all(|value| value.is_finite())
                && replace(&mut cells, cell, name, given, &gas_constants);
            let state = cells.states[cell];
            if !(is_sound
                && state.is_physical()
                && (state.density * dot(state.velocity, state.velocity)).is_finite())
            {
                return Err(non_physical(format!(
                    "in {}, with that {name}",
                    mesh.describe_cell(cell)
                )));
            }
            if state.velocity[axes..]
                .iter()
                .any(|&component| component != 0.0)
            {
                let problem = format!(
                    "the velocity in {} points out of the {axes}D mesh",
                    mesh.describe_cell(cell)
                );
                return Err(Error::input(problem).help("make its last components 0"));
            }
        }
        self.solver.set_states(&cells)?;
        self.solver.timekeeper_mut().reopen()?;
        self.solver.judge_convergence()?;
        self.is_concluded = false;
        self.recorder
            .iter_mut()
            .for_each(|recorder| recorder.outdate());
        Ok(())
    }

    fn components_to_set(&self, name: &str) -> Result<usize> {
        let scalars = self.case.scalars.iter().map(|scalar| &scalar.name[..]);
        let names = SETTABLE
            .into_iter()
            .chain(self.case.mixture.as_ref().map(|_| FRACTIONS))
            .chain(scalars);
        let names: Vec<_> = names.map(String::from).collect();
        match name {
            _ if !names.iter().any(|known| known == name) => Err(unknown(
                format!("{name:?} is no field that can be set"),
                name,
                &names,
            )),
            "velocity" => Ok(3),
            FRACTIONS => Ok(self.species().len()),
            _ => Ok(1),
        }
    }
}

fn unknown(problem: String, name: &str, known: &[String]) -> Error {
    let known: Vec<_> = known.iter().map(String::as_str).collect();
    Error::input(problem).help(suggestion(name, &known))
}

/// Says whether no species' amount is negative.
fn replace(
    cells: &mut Readout,
    cell: usize,
    name: &str,
    given: &[f64],
    gas_constants: &[f64],
) -> bool {
    let state = &mut cells.states[cell];
    match name {
        "rho" => state.density = given[0],
        "velocity" => state.velocity.copy_from_slice(given),
        "p" => state.pressure = given[0],
        "T" => state.density *= cells.temperatures[cell] / given[0],
        FRACTIONS => {
            let (total, mut gas_constant) = (given.iter().sum::<f64>(), 0.0);
            for ((amount, own), (_, fractions)) in
                given.iter().zip(gas_constants).zip(&mut cells.transported)
            {
                fractions[cell] = amount / total;
                gas_constant += fractions[cell] * own;
            }
            state.density = state.pressure / (gas_constant * cells.temperatures[cell]);
            return given.iter().all(|&amount| amount >= 0.0);
        }
        scalar => {
            let columns = cells
                .transported
                .iter_mut()
                .filter(|(own, _)| own == scalar);
            columns.for_each(|(_, values)| values[cell] = given[0]);
        }
    }
    true
}
