//! What a thickened flame's sensor must know of each species.

use eider_flow::mixture::{Flame, Heats};

use super::Mechanism;
use super::species::Species;
use crate::backend::{Arguments, Device, arguments};
use crate::error::Result;

/// Fuels release about this much with each atom of oxygen (Thornton 1917), in J/kmol.
const HEAT_PER_OXYGEN: f64 = 2.1e8;
/// The atoms of oxygen that an atom takes up as it burns.
const OXYGEN_DEMANDS: [(&str, f64); 3] = [("C", 2.0), ("H", 0.5), ("O", -1.0)];
/// Elements that neither burn nor support burning, to a first approximation.
const BYSTANDERS: [&str; 7] = ["N", "He", "Ne", "Ar", "Kr", "Xe", "E"];

impl Mechanism {
    pub fn upload_flame(
        &self,
        unburnt_temperature: f64,
        device: &Device,
    ) -> Result<Arguments<Flame>> {
        let demands: Option<Vec<_>> = self
            .species
            .iter()
            .map(|species| self.oxygen_demand(species))
            .collect();
        let demands = demands.filter(|demands| {
            demands.iter().any(|&demand| demand > 0.0) && demands.iter().any(|&demand| demand < 0.0)
        });
        let heats = |(index, species): (usize, &Species)| {
            let [_, enthalpy, _] = species.thermo.continued().at(unburnt_temperature);
            let demand = demands.as_ref().map_or(0.0, |demands| demands[index]);
            let enthalpy = enthalpy * species.gas_constant() * unburnt_temperature;
            let is_free_atom = demand != 0.0 && species.atoms.iter().sum::<f64>() == 1.0;
            Heats {
                enthalpy,
                burning: demand * HEAT_PER_OXYGEN / species.molar_mass,
                recombining: if is_free_atom { enthalpy } else { 0.0 },
            }
        };
        let heats: Vec<_> = self.species.iter().enumerate().map(heats).collect();
        Ok(arguments!(Flame {
            heats: device.upload(&heats)?,
            has_fuel: demands.is_some(),
        }))
    }

    /// For a molecule. It is not known if the species has an element that burns in another way.
    fn oxygen_demand(&self, species: &Species) -> Option<f64> {
        let of_element = |(element, &atoms): (&String, &f64)| {
            let is = |name: &str| name.eq_ignore_ascii_case(element);
            if atoms == 0.0 || BYSTANDERS.into_iter().any(is) {
                return Some(0.0);
            }
            let (_, demand) = OXYGEN_DEMANDS.into_iter().find(|(name, _)| is(name))?;
            Some(atoms * demand)
        };
        self.elements
            .iter()
            .zip(&species.atoms)
            .map(of_element)
            .sum()
    }
}
