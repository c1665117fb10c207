//! Reaction mechanisms: read from Cantera's YAML, and turned into tables for kernels.
//!
//! [`Mechanism::load`] reads a phase. It uploads the [`Thermo`] and [`Transport`] that
//! flow kernels take, and [`Reactors`] advances the chemistry of a batch of cells.
//! Units are SI, with kmol.

mod compile;
mod composition;
mod flame;
mod heat_release;
mod ignition;
mod plan;
mod properties;
mod range;
mod reaction;
mod reactors;
mod reader;
pub mod samples;
mod shape;
mod species;
mod summary;
#[cfg(test)]
mod tests;
mod thermo;
mod transport;

use std::path::Path;

use eider_core::thermo::{GAS_CONSTANT, Thermo};
use eider_core::transport::Transport;
use xxhash_rust::xxh3::Xxh3;

use crate::backend::{Arguments, Device, Slice, arguments};
use crate::error::{Error, Result};
use crate::input::suggestion;
use reaction::Reaction;
use species::{Names, Species};

pub use composition::Stoichiometric;
pub use ignition::Ignition;
pub use properties::Properties;
pub use reactors::{Reactor, Reactors, Settings};
pub use summary::Summary;

/// One ideal-gas phase of a mechanism file.
#[derive(Clone, Debug, PartialEq)]
pub struct Mechanism {
    /// The file, as the user named it.
    pub file: String,
    pub phase: String,
    /// What the file holds and the phase does not use, to tell the user.
    pub notes: Vec<String>,
    elements: Vec<String>,
    species: Vec<Species>,
    names: Names,
    reactions: Vec<Reaction>,
}

/// Whether a file's name is that of a mechanism.
pub fn is_mechanism(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["yaml", "yml", "cti"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
        || path.to_string_lossy().starts_with(samples::PREFIX)
}

impl Mechanism {
    /// Reads the named phase, or the file's first.
    pub fn load(path: &Path, phase: Option<&str>) -> Result<Self> {
        match path
            .to_str()
            .and_then(|text| text.strip_prefix(samples::PREFIX))
        {
            Some(name) => samples::named(name, phase),
            None => reader::load(path, phase),
        }
    }

    /// The same, for the text of the file at `path`.
    pub fn parse(text: &str, path: &Path, phase: Option<&str>) -> Result<Self> {
        reader::parse(text, path, phase)
    }

    pub fn species_count(&self) -> usize {
        self.species.len()
    }

    pub fn species_names(&self) -> Vec<&str> {
        self.species
            .iter()
            .map(|species| species.name.as_str())
            .collect()
    }

    /// The number of a species. Case is ignored where that leaves no doubt, as in Cantera.
    pub fn species_index(&self, name: &str) -> Result<usize> {
        self.names.find(name).ok_or_else(|| {
            Error::input(format!("{} has no species \"{name}\"", self.file))
                .help(suggestion(name, &self.species_names()))
        })
    }

    /// In kg/kmol.
    pub fn molar_masses(&self) -> Vec<f64> {
        self.species
            .iter()
            .map(|species| species.molar_mass)
            .collect()
    }

    /// In J/(kg K).
    pub fn gas_constants(&self) -> Vec<f64> {
        self.species.iter().map(Species::gas_constant).collect()
    }

    pub fn has_reactions(&self) -> bool {
        !self.reactions.is_empty()
    }

    pub fn has_transport(&self) -> bool {
        self.without_transport().is_none()
    }

    /// The first species that has no transport data.
    pub fn without_transport(&self) -> Option<&str> {
        let species = self
            .species
            .iter()
            .find(|species| species.molecule.is_none())?;
        Some(&species.name)
    }

    /// Normalised mass fractions, from amounts in moles that need not sum to one.
    pub fn mass_fractions(&self, moles: &[f64]) -> Vec<f64> {
        let masses = || {
            self.species
                .iter()
                .zip(moles)
                .map(|(species, moles)| species.molar_mass * moles)
        };
        let total: f64 = masses().sum();
        masses().map(|mass| mass / total).collect()
    }

    /// The partial densities of a gas with these mass fractions.
    pub fn densities(&self, temperature: f64, pressure: f64, fractions: &[f64]) -> Vec<f64> {
        let moles = self
            .species
            .iter()
            .zip(fractions)
            .map(|(species, fraction)| fraction / species.molar_mass);
        let density = pressure / (GAS_CONSTANT * temperature * moles.sum::<f64>());
        fractions
            .iter()
            .map(|fraction| density * fraction)
            .collect()
    }

    /// A hash of what gives a stored state its meaning: the species' names, order, masses and
    /// thermo. Checkpoints hold it, so it must never change.
    pub fn fingerprint(&self) -> u64 {
        let mut hash = Xxh3::new();
        for species in &self.species {
            hash.update(species.name.as_bytes());
            hash.update(&[0]);
            let fits = species.thermo.polynomials.iter().flatten();
            for number in [species.molar_mass]
                .iter()
                .chain(&species.thermo.boundaries)
                .chain(fits)
            {
                // Adding zero gives both zeros one sign.
                hash.update(&(number + 0.0).to_le_bytes());
            }
        }
        hash.digest()
    }

    pub fn upload_thermo(&self, device: &Device) -> Result<Arguments<Thermo>> {
        thermo::upload(&self.species, device)
    }

    /// It is [`no_transport`] without transport data, and else costs a fit for each pair of species.
    pub fn upload_transport(&self, device: &Device) -> Result<Arguments<Transport>> {
        if !self.has_transport() {
            return Ok(no_transport());
        }
        let fits = transport::Fits::new(&self.species);
        fits.map_err(|error| error.at(&self.file))?.upload(device)
    }
}

/// For the arguments of a flow that has no mixture, or no diffusion.
pub fn no_transport() -> Arguments<Transport> {
    arguments!(Transport {
        species: Slice::empty(),
        pairs: Slice::empty(),
        range: [0.0; 2]
    })
}
