//! Works out the fields of a flow that are asked for by name.

use eider_core::parallel::GROUPS;
use eider_flow::derived::DerivedArguments;
use eider_flow::kernels;
use eider_flow::mixture::Mixture;
use eider_layout::mixture::row;

use super::fields::{COEFFICIENTS, MIXTURE};
use super::launch::launch;
use super::solver::FlowSolver;
use crate::backend::arguments;
use crate::chemistry::Mechanism;
use crate::error::Result;
use crate::fields::{CellData, Gradients, HEAT_RELEASE, MACH, MEANS, MIXTURE_FRACTION, Readout};
use crate::solver::Solver;

impl FlowSolver {
    /// Collective. It follows the reading of the cells.
    pub(super) fn add_derived(&self, cells: &mut Readout, names: &[String]) -> Result<()> {
        let wants = |name: &str| names.iter().any(|own| own == name);
        if Readout::needs_gradients(names) {
            let gradients = self.gradients(cells)?;
            cells.derive_from(&gradients);
        }
        if wants(MACH) && self.case.mixture.is_some() {
            let gammas = self.setup.fields.read(
                MIXTURE,
                self.shown_level(),
                row::GAMMA,
                0..self.mesh.owned,
            )?;
            cells.derive_mach(|cell| gammas[self.slots()[cell] as usize]);
        } else if wants(MACH) {
            cells.derive_mach(|_| self.case.gas.gamma);
        }
        if let Some(mixture) = &self.case.mixture {
            self.add_composition(&mixture.mechanism, cells, &wants)?;
        }
        let is_mean = |name: &String| name.starts_with("mean_") || MEANS.contains(&&**name);
        if self.case.output.average.is_some() && names.iter().any(is_mean) {
            self.add_means(cells)?;
        }
        Ok(())
    }

    fn gradients(&self, cells: &Readout) -> Result<Vec<Gradients>> {
        let (setup, at) = (
            &self.setup,
            self.setup.first.observing().without_shock_list(),
        );
        let (reconstruction, gradients) = (
            &setup.residual.reconstruction,
            setup.device.zeroed(self.mesh.owned)?,
        );
        let arguments = arguments!(DerivedArguments {
            fit: reconstruction.whole_fit(&at),
            gradients
        });
        let mut work = setup.residual.gradients(&at, Vec::new());
        let kernel = kernels::output_gradients(setup.dimension);
        work.push(
            launch(
                "history",
                kernel,
                &arguments,
                reconstruction.batches * GROUPS,
            )
            .into(),
        );
        setup.run_once(work)?;
        let by_slot = gradients.read_all()?;
        let of_cell = |(cell, &slot): (usize, &u32)| {
            let mut gradients: Gradients = by_slot[slot as usize];
            if self.case.mesh.axisymmetric {
                gradients[3][2] = cells.states[cell].velocity[1] / self.mesh.centroids[cell][1];
            }
            gradients
        };
        Ok(self.slots().iter().enumerate().map(of_cell).collect())
    }

    fn add_composition(
        &self,
        mechanism: &Mechanism,
        cells: &mut Readout,
        wants: &dyn Fn(&str) -> bool,
    ) -> Result<()> {
        let (species, count) = (
            &cells.transported[..mechanism.species_count()],
            cells.states.len(),
        );
        let weighted = |weights: &[f64], cell: usize| -> f64 {
            species
                .iter()
                .zip(weights)
                .map(|((_, fractions), weight)| weight * fractions[cell])
                .sum()
        };
        let (constants, mut found) = (mechanism.gas_constants(), Vec::new());
        let mut totals = None;
        for (index, name) in mechanism
            .species_names()
            .iter()
            .map(|name| format!("X_{name}"))
            .enumerate()
        {
            if wants(&name) {
                let totals: &Vec<_> = totals.get_or_insert_with(|| {
                    (0..count).map(|cell| weighted(&constants, cell)).collect()
                });
                let moles =
                    (0..count).map(|cell| species[index].1[cell] * constants[index] / totals[cell]);
                found.push(CellData::numbers(&name, moles));
            }
        }
        if let Some(streams) = self
            .case
            .output
            .streams
            .as_ref()
            .filter(|_| wants(MIXTURE_FRACTION))
        {
            let weights = mechanism.mixture_fractions(streams);
            found.push(CellData::numbers(
                MIXTURE_FRACTION,
                (0..count).map(|cell| weighted(&weights, cell)),
            ));
        }
        if let Some((_, settings)) = self.case.chemistry().filter(|_| wants(HEAT_RELEASE)) {
            let state = |cell: usize| {
                let densities = species
                    .iter()
                    .map(|(_, fractions)| cells.states[cell].density * fractions[cell]);
                (cells.temperatures[cell], densities.collect())
            };
            let rates = mechanism.heat_release_rates(settings, count, state)?;
            let paces = self.paces()?;
            let paced = |(cell, rate): (usize, f64)| {
                rate * paces.get(self.slots()[cell] as usize).unwrap_or(&1.0)
            };
            found.push(CellData::numbers(
                HEAT_RELEASE,
                rates.into_iter().enumerate().map(paced),
            ));
        }
        cells.further.extend(found);
        Ok(())
    }

    /// By slot, if a thickened flame slows its reactions.
    fn paces(&self) -> Result<Vec<f64>> {
        if self.case.thickening.is_none() {
            return Ok(Vec::new());
        }
        self.look()?;
        let (rows, stride) = (
            self.setup.fields.array(COEFFICIENTS),
            self.mesh.reconstructed,
        );
        rows.read(Mixture::PACE_ROW * stride, self.mesh.owned)
    }
}
