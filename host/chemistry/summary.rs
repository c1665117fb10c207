//! What `eider check` says of a mechanism.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::Serialize;

use super::{Mechanism, Reactors, Settings};
use crate::backend::Device;
use crate::error::Result;
use crate::ranks::World;

/// A jump in cp/R, h/RT or s/R between two polynomials that is worth a remark.
const LARGEST_JUMP: f64 = 0.01;

#[derive(Serialize)]
pub struct Summary {
    phase: String,
    elements: Vec<String>,
    species: Vec<String>,
    reactions: usize,
    reaction_types: BTreeMap<&'static str, usize>,
    /// The temperatures that every species' thermo covers.
    temperature_range: [f64; 2],
    transport: bool,
    notes: Vec<String>,
}

impl Summary {
    /// Also makes all that a run would make of the mechanism.
    pub fn new(mechanism: &Mechanism) -> Result<Self> {
        let device = &Device::cpu(&World::alone());
        mechanism.upload_transport(device)?;
        Reactors::new(mechanism, &Settings::DEFAULT, 1, device)?;

        let (mut reaction_types, mut notes) = (BTreeMap::new(), mechanism.notes.clone());
        for reaction in &mechanism.reactions {
            *reaction_types.entry(reaction.rate.kind()).or_default() += 1;
        }
        if let Some(name) = mechanism.without_transport() {
            notes.push(format!(
                "\"{name}\" has no transport data, so a case needs gas.transport = \"none\""
            ));
        }
        for species in &mechanism.species {
            for &boundary in &species.thermo.boundaries {
                let (below, above) = (
                    species.thermo.at(boundary),
                    species.thermo.at(boundary.next_up()),
                );
                if below
                    .iter()
                    .zip(above)
                    .any(|(below, above)| (below - above).abs() > LARGEST_JUMP)
                {
                    notes.push(format!(
                        "the thermo of \"{}\" jumps at {boundary:.0} K",
                        species.name
                    ));
                }
            }
        }
        Ok(Self {
            phase: mechanism.phase.clone(),
            elements: mechanism.elements.clone(),
            species: mechanism
                .species
                .iter()
                .map(|species| species.name.clone())
                .collect(),
            reactions: mechanism.reactions.len(),
            reaction_types,
            temperature_range: super::thermo::common_range(&mechanism.species),
            transport: mechanism.has_transport(),
            notes,
        })
    }
}

impl Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            formatter,
            "phase: {}, an ideal gas of {}",
            self.phase,
            self.elements.join(", ")
        )?;
        writeln!(
            formatter,
            "{} species: {}",
            self.species.len(),
            self.species.join(" ")
        )?;
        writeln!(formatter, "{} reactions", self.reactions)?;
        for (kind, count) in &self.reaction_types {
            writeln!(formatter, "  {count:5} {kind}")?;
        }
        let [lowest, highest] = self.temperature_range;
        writeln!(formatter, "thermo: fitted from {lowest} to {highest} K")?;
        write!(
            formatter,
            "transport data: {}",
            if self.transport { "yes" } else { "no" }
        )?;
        self.notes
            .iter()
            .try_for_each(|note| write!(formatter, "\nnote: {note}"))
    }
}
