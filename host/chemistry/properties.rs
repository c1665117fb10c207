//! Everything about a mixture at one state, from the functions that kernels use.

use eider_chemistry::ATMOSPHERE;
use eider_chemistry::inspection::Inspection;
use eider_core::exponential::polynomial;
use eider_core::parallel::{VECTOR_WIDTH, View};
use eider_core::thermo::GAS_CONSTANT;
use eider_core::transport::Transport;
use serde::Serialize;

use super::Mechanism;
use super::plan::Plan;
use crate::backend::Device;
use crate::error::Result;
use crate::ranks::World;

/// The names are Cantera's. Lists follow `species` or `reactions`.
#[derive(Serialize)]
pub struct Properties {
    pub phase: String,
    pub species: Vec<String>,
    pub molecular_weights: Vec<f64>,
    pub reactions: Vec<String>,
    #[serde(rename = "T")]
    pub temperature: f64,
    #[serde(rename = "p")]
    pub pressure: f64,
    #[serde(rename = "Y")]
    pub mass_fractions: Vec<f64>,
    #[serde(rename = "X")]
    pub mole_fractions: Vec<f64>,
    pub density: f64,
    pub mean_molecular_weight: f64,
    pub cp: f64,
    pub cv: f64,
    pub h: f64,
    pub e: f64,
    pub sound_speed: f64,
    #[serde(rename = "species_cp_R")]
    species_heat_capacities: Vec<f64>,
    #[serde(rename = "species_h_RT")]
    species_enthalpies: Vec<f64>,
    #[serde(rename = "species_s_R")]
    species_entropies: Vec<f64>,
    #[serde(flatten)]
    pub rates: Rates,
    #[serde(flatten)]
    pub transport: Option<Coefficients>,
}

#[derive(Default, Serialize)]
pub struct Rates {
    pub net_production_rates: Vec<f64>,
    creation_rates: Vec<f64>,
    destruction_rates: Vec<f64>,
    pub heat_release_rate: f64,
    pub forward_rates_of_progress: Vec<f64>,
    reverse_rates_of_progress: Vec<f64>,
    equilibrium_constants: Vec<f64>,
}

#[derive(Serialize)]
pub struct Coefficients {
    pub viscosity: f64,
    pub thermal_conductivity: f64,
    pub mix_diff_coeffs: Vec<f64>,
    mix_diff_coeffs_mass: Vec<f64>,
    thermal_diff_coeffs: Vec<f64>,
    species_viscosities: Vec<f64>,
    species_conductivities: Vec<f64>,
    binary_diff_coeffs: Vec<Vec<f64>>,
}

impl Properties {
    /// The mass fractions must sum to one. No order is regularised.
    pub fn new(
        mechanism: &Mechanism,
        temperature: f64,
        pressure: f64,
        fractions: &[f64],
    ) -> Result<Self> {
        let (device, masses) = (&Device::cpu(&World::alone()), mechanism.molar_masses());
        let tables = (
            mechanism.upload_thermo(device)?,
            mechanism.upload_transport(device)?,
        );
        // SAFETY: the tables live to the end, and are asked of the mechanism's species alone.
        let (thermo, transport) = unsafe { (tables.0.on_host(), tables.1.on_host()) };
        let state = thermo.at_temperature(temperature, |species| fractions[species]);
        let (cp, mean_mass) = (
            state.cv + state.gas_constant,
            GAS_CONSTANT / state.gas_constant,
        );
        let enthalpies = thermo.enthalpies(temperature);
        let of_species: Vec<_> = mechanism
            .species
            .iter()
            .map(|species| species.thermo.continued().at(temperature))
            .collect();
        let mut properties = Self {
            phase: mechanism.phase.clone(),
            species: mechanism
                .species
                .iter()
                .map(|species| species.name.clone())
                .collect(),
            reactions: mechanism
                .reactions
                .iter()
                .map(|reaction| reaction.equation.clone())
                .collect(),
            temperature,
            pressure,
            mass_fractions: fractions.into(),
            mole_fractions: fractions
                .iter()
                .zip(&masses)
                .map(|(fraction, mass)| fraction * mean_mass / mass)
                .collect(),
            density: pressure / (state.gas_constant * temperature),
            mean_molecular_weight: mean_mass,
            cp,
            cv: state.cv,
            h: fractions
                .iter()
                .enumerate()
                .map(|(species, fraction)| fraction * enthalpies.of(species))
                .sum(),
            e: state.energy,
            sound_speed: (cp / state.cv * state.gas_constant * temperature).sqrt(),
            species_heat_capacities: of_species.iter().map(|values| values[0]).collect(),
            species_enthalpies: of_species.iter().map(|values| values[1]).collect(),
            species_entropies: of_species.iter().map(|values| values[2]).collect(),
            molecular_weights: masses,
            rates: Rates::default(),
            transport: None,
        };
        properties.rates = properties.rates(mechanism, device)?;
        properties.transport = mechanism
            .has_transport()
            .then(|| properties.coefficients(&transport));
        Ok(properties)
    }

    fn rates(&self, mechanism: &Mechanism, device: &Device) -> Result<Rates> {
        let plan = Plan::of_rates(mechanism, 0.0);
        let (system, mut memory) = (
            plan.upload(mechanism, 1, device)?,
            vec![0.0; plan.slots.count as usize * VECTOR_WIDTH],
        );
        // SAFETY: both live to the end, and the memory has every slot of the plan.
        let (system, memory) = unsafe {
            (
                system.on_host(),
                View::new(memory.as_mut_ptr(), memory.len()),
            )
        };
        let total = self.pressure / (GAS_CONSTANT * self.temperature);
        let concentrations: Vec<_> = self
            .mole_fractions
            .iter()
            .map(|fraction| fraction * total)
            .collect();
        let inspection = Inspection::new(&system, memory, &concentrations, self.temperature);

        let net: Vec<_> = (0..plan.slots.species)
            .map(|species| inspection.get(plan.slots.production + species))
            .collect();
        let absorbed: f64 = net
            .iter()
            .zip(&self.species_enthalpies)
            .map(|(rate, enthalpy)| rate * enthalpy)
            .sum();
        let (by_species, by_reaction) = (vec![0.0; net.len()], vec![0.0; plan.order.len()]);
        let mut rates = Rates {
            net_production_rates: net,
            creation_rates: by_species.clone(),
            destruction_rates: by_species,
            heat_release_rate: 0.0 - absorbed * GAS_CONSTANT * self.temperature,
            forward_rates_of_progress: by_reaction.clone(),
            reverse_rates_of_progress: by_reaction.clone(),
            equilibrium_constants: by_reaction,
        };
        let log_standard = libm::log(ATMOSPHERE / (GAS_CONSTANT * self.temperature));
        for (&number, &[forward, reverse]) in plan.order.iter().zip(&inspection.progress) {
            let (reaction, mut log_constant) = (&mechanism.reactions[number], 0.0);
            let collider = reaction.named_collider;
            for (side, sign, made, used) in [
                (&reaction.reactants, -1.0, reverse, forward),
                (&reaction.products, 1.0, forward, reverse),
            ] {
                for &(species, amount) in side {
                    let amount = amount - f64::from(collider == Some(species));
                    rates.creation_rates[species] += amount * made;
                    rates.destruction_rates[species] += amount * used;
                    log_constant += sign
                        * amount
                        * (log_standard + self.species_entropies[species]
                            - self.species_enthalpies[species]);
                }
            }
            rates.forward_rates_of_progress[number] = forward;
            rates.reverse_rates_of_progress[number] = reverse;
            rates.equilibrium_constants[number] = libm::exp(log_constant);
        }
        Ok(rates)
    }

    /// They add up to zero, as the flow makes their fluxes do.
    fn thermal_diffusion(&self, transport: &Transport) -> Vec<f64> {
        let (fractions, mut found) = (&self.mass_fractions, Vec::new());
        let mut scratch = vec![0.0; fractions.len()];
        // SAFETY: it outlives the view, and has a number for each species.
        let scratch = unsafe { View::new(scratch.as_mut_ptr(), scratch.len()) };
        transport.thermal_diffusion(
            self.temperature,
            |species| fractions[species],
            (scratch, 1),
            |_, value| found.push(value),
        );
        let net: f64 = found.iter().sum();
        found
            .iter()
            .zip(fractions)
            .map(|(value, fraction)| value - fraction * net)
            .collect()
    }

    fn coefficients(&self, transport: &Transport) -> Coefficients {
        let (count, masses) = (self.species.len(), &self.molecular_weights);
        let (root, at, mut mixed) = (
            transport.growth(self.temperature),
            transport.abscissa(self.temperature),
            Vec::new(),
        );
        let conduction = transport.mixture_averaged(
            self.temperature,
            |species| self.mass_fractions[species],
            |_, value| mixed.push(value / self.density),
        );
        let scale = GAS_CONSTANT * self.temperature * root / self.pressure;
        let pair = |own: usize, other: usize| {
            scale / (masses[other] * transport.pairs.get(own * count + other).at(at)[1])
        };
        let binary: Vec<Vec<_>> = (0..count)
            .map(|own| (0..count).map(|other| pair(own, other)).collect())
            .collect();
        let by_mass_gradient = |own: usize| {
            let others = |term: &dyn Fn(usize) -> f64| {
                (0..count)
                    .filter(|&other| other != own)
                    .map(term)
                    .sum::<f64>()
            };
            let rest = others(&|other| self.mass_fractions[other]);
            let weight = |other: usize| {
                self.mole_fractions[other]
                    + self.mole_fractions[own] * self.mass_fractions[other] / rest
            };
            if rest > 0.0 {
                1.0 / others(&|other| weight(other) / binary[own][other])
            } else {
                binary[own][own]
            }
        };
        let fits = || (0..count).map(|species| transport.species.get(species));
        Coefficients {
            viscosity: conduction.viscosity,
            thermal_conductivity: conduction.conductivity,
            mix_diff_coeffs: mixed,
            mix_diff_coeffs_mass: (0..count).map(by_mass_gradient).collect(),
            thermal_diff_coeffs: self.thermal_diffusion(transport),
            species_viscosities: fits()
                .zip(masses)
                .map(|(fit, mass)| root * mass * polynomial(fit.viscosity, at))
                .collect(),
            species_conductivities: fits()
                .map(|fit| root * polynomial(fit.conductivity, at))
                .collect(),
            binary_diff_coeffs: binary,
        }
    }
}
