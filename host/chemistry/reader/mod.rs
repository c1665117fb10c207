//! Reads a phase of a Cantera YAML file. What changes a number in Cantera is either read or refused.

mod collider;
mod duplicates;
mod elements;
mod equation;
mod files;
mod notes;
mod rates;
mod reaction;
mod species;
mod thermo;
mod units;
mod yaml;

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Mechanism;
use super::reaction::Reaction;
use super::species::{Names, Species};
use crate::error::Result;
use crate::input::suggestion;
use elements::Elements;
use files::Files;
use yaml::Node;

/// Transport's tables grow with the square of this.
const MOST_SPECIES: usize = 2000;
const MOST_REACTIONS: usize = 50_000;
const MOST_SECTIONS: usize = 64;
#[rustfmt::skip]
const PHASE_KEYS: [&str; 12] = [
    "name", "thermo", "elements", "species", "kinetics", "reactions", "transport", "state", "rate-multipliers",
    "skip-undeclared-elements", "skip-undeclared-third-bodies", "explicit-third-body-duplicates",
];

pub fn load(path: &Path, phase: Option<&str>) -> Result<Mechanism> {
    parse(&files::read_text(path)?, path, phase)
}

pub fn parse(text: &str, path: &Path, phase: Option<&str>) -> Result<Mechanism> {
    let files = Files::new(text, path)?;
    let mut reader = Reader {
        phase: choose_phase(&files.root, phase)?,
        files,
    };
    reader.check_models()?;
    let mut elements = Elements::read(&reader.phase, &mut reader.files)?;
    let species = reader.species(&mut elements)?;
    let elements: Vec<_> = elements
        .listed
        .into_iter()
        .map(|(symbol, _)| symbol)
        .collect();
    let names = Names::new(species.iter().map(|species| species.name.as_str()));
    Ok(Mechanism {
        file: path.display().to_string(),
        phase: reader.phase.require("name")?.text()?.into(),
        reactions: reader.reactions(&elements, &species, &names)?,
        notes: reader.files.notes.lines(),
        elements,
        species,
        names,
    })
}

fn choose_phase(root: &Node, wanted: Option<&str>) -> Result<Node> {
    let list = root.get("phases").ok_or_else(|| {
        root.error("the file has no \"phases\"")
            .help("name a Cantera YAML file that defines an ideal-gas phase")
    })?;
    let phases = list.list()?;
    let names = phases
        .iter()
        .map(|phase| phase.require("name")?.text())
        .collect::<Result<Vec<_>>>()?;
    let index = match wanted {
        None => 0,
        Some(wanted) => names
            .iter()
            .position(|name| *name == wanted)
            .ok_or_else(|| {
                list.error(format!("there is no phase \"{wanted}\""))
                    .help(suggestion(wanted, &names))
            })?,
    };
    phases
        .get(index)
        .cloned()
        .ok_or_else(|| list.is_not("at least one phase"))
}

struct Reader {
    files: Files,
    phase: Node,
}

impl Reader {
    fn check_models(&mut self) -> Result<()> {
        let phase = self.phase.clone();
        phase
            .require("thermo")?
            .choice("the phase's thermo model", &["ideal-gas"])
            .map_err(|error| error.help("choose a phase with `thermo: ideal-gas`"))?;
        phase.expect_keys("a phase", &PHASE_KEYS)?;
        if let Some(model) = phase.get("transport")
            && !["mixture-averaged", "none"].contains(&model.text()?)
        {
            model.note(format!("the transport model {model} is not taken from here: a case chooses its own, mixture-averaged by default"));
        }
        Ok(())
    }

    fn species(&mut self, elements: &mut Elements) -> Result<Vec<Species>> {
        // Each section's name, what asks for it, and the species wanted of it unless that is all.
        let phase = self.phase.clone();
        let mut sources = Vec::new();
        match phase.get("species") {
            Some(list)
                if list
                    .list()
                    .is_ok_and(|items| items.iter().any(Node::is_map)) =>
            {
                for item in list.list()? {
                    for (section, names) in item.entries()? {
                        sources.push((section.text()?, section, Some(names)));
                    }
                }
            }
            names => sources.push(("species", &phase, names)),
        }

        if sources.len() > MOST_SECTIONS {
            return Err(phase
                .error(format!(
                    "the phase takes species from over {MOST_SECTIONS} sections"
                ))
                .help("list each section once"));
        }
        let (mut all, mut seen, mut skipped) = (Vec::new(), FxHashSet::default(), 0);
        for (name, asker, wanted) in sources {
            let section = self.files.section(asker, name)?;
            for entry in choose_species(
                &section.entries,
                wanted.filter(|names| names.as_text() != Some("all")),
            )? {
                if phase.flag("skip-undeclared-elements")?
                    && species::undeclared_element(entry, elements)?.is_some()
                {
                    skipped += 1;
                    continue;
                }
                let species = species::read(entry, section.units, elements)?;
                // Snapshots write a slash as an underscore.
                if species.name.contains(char::is_control) {
                    return Err(entry
                        .error(format!(
                            "the name {:?} holds a control character",
                            species.name
                        ))
                        .help("rename the species"));
                } else if !seen.insert(species.name.replace('/', "_")) {
                    return Err(asker
                        .error(format!(
                            "the phase has the species \"{}\" twice",
                            species.name
                        ))
                        .help("list it once; in names, / and _ count as one letter"));
                } else if all.len() == MOST_SPECIES {
                    return Err(asker
                        .error(format!("the phase has over {MOST_SPECIES} species"))
                        .help("use a reduced mechanism"));
                }
                all.push(species);
            }
        }
        if all.is_empty() {
            return Err(phase.error("the phase has no species"));
        } else if skipped > 0 {
            phase.note(format!(
                "{skipped} species with undeclared elements are left out, as the phase asks"
            ));
        }
        all.iter_mut()
            .for_each(|species| species.atoms.resize(elements.listed.len(), 0.0));
        Ok(all)
    }

    /// Each section's name, what asks for it, and the rule for its reactions.
    fn reaction_sources(phase: &Node) -> Result<Vec<(&str, &Node, &str)>> {
        const RULES: [&str; 3] = ["all", "declared-species", "none"];
        let kinetics = phase
            .get("kinetics")
            .map(|model| model.choice("the kinetics model", &["gas", "bulk", "none"]));
        let has_kinetics = kinetics.transpose()?.is_some_and(|model| model != "none");
        let mut sources = Vec::new();
        match phase.get("reactions") {
            None if has_kinetics => sources.push(("reactions", phase, "all")),
            None => {}
            Some(rule) if rule.as_text().is_some() => sources.push((
                "reactions",
                rule,
                rule.choice("the choice of reactions", &RULES)?,
            )),
            Some(list) => {
                for item in list.list()? {
                    if !item.is_map() {
                        sources.push((item.text()?, item, "all"));
                        continue;
                    }
                    for (section, rule) in item.entries()? {
                        sources.push((
                            section.text()?,
                            section,
                            rule.choice("the choice of reactions", &RULES)?,
                        ));
                    }
                }
            }
        }
        sources.retain(|&(.., rule)| rule != "none");
        if !has_kinetics && !sources.is_empty() {
            return Err(phase
                .error("the phase has reactions but no kinetics model")
                .help("add `kinetics: gas`"));
        }
        Ok(sources)
    }

    fn reactions(
        &mut self,
        elements: &[String],
        species: &[Species],
        names: &Names,
    ) -> Result<Vec<Reaction>> {
        let node = self.phase.clone();
        let phase = reaction::Phase {
            elements,
            species,
            names,
            skips_third_bodies: node.flag("skip-undeclared-third-bodies")?,
        };
        let (mut readings, mut count) = (Vec::new(), 0);
        for (name, asker, rule) in Self::reaction_sources(&node)? {
            let (section, mut skipped) = (self.files.section(asker, name)?, 0);
            count += section.entries.len();
            if count > MOST_REACTIONS {
                return Err(asker
                    .error(format!("the phase has over {MOST_REACTIONS} reactions"))
                    .help("use a reduced mechanism"));
            }
            for entry in section.entries {
                match phase.read(&entry, section.units, rule == "declared-species")? {
                    Some(reading) => readings.push(reading),
                    None => skipped += 1,
                }
            }
            if skipped > 0 {
                asker.note(format!(
                    "{skipped} reactions of undeclared species are left out, as the phase asks"
                ));
            }
        }
        duplicates::check(&readings, species.len())?;
        let mut reactions: Vec<_> = readings
            .into_iter()
            .map(|reading| reading.reaction)
            .collect();
        if let Some(multipliers) = node.get("rate-multipliers") {
            multiply(&mut reactions, multipliers)?;
        }
        for section in self.files.unused_reactions() {
            section.note(format!(
                "the phase does not use the reactions in the section {section}"
            ));
        }
        Ok(reactions)
    }
}

/// Applies the factors that Cantera saves after `set_multiplier`, by the reactions' numbers from 0.
fn multiply(reactions: &mut [Reaction], multipliers: &Node) -> Result<()> {
    let usual = multipliers
        .get("default")
        .map_or(Ok(1.0), Node::at_least_zero)?;
    let mut factors = vec![usual; reactions.len()];
    for (key, value) in multipliers.entries()? {
        if key.text()? != "default" {
            let factor = key
                .text()?
                .parse()
                .ok()
                .and_then(|number: usize| factors.get_mut(number));
            *factor.ok_or_else(|| key.is_not("the number of a reaction, or \"default\""))? =
                value.at_least_zero()?;
        }
    }
    for (reaction, factor) in reactions.iter_mut().zip(factors) {
        reaction.rate.multiply(factor);
    }
    Ok(())
}

/// The entries with these names, in their order, or all.
fn choose_species<'a>(entries: &'a [Node], names: Option<&Node>) -> Result<Vec<&'a Node>> {
    let known = entries
        .iter()
        .map(|entry| entry.require("name")?.text())
        .collect::<Result<Vec<_>>>()?;
    let mut by_name = FxHashMap::default();
    for (name, entry) in known.iter().zip(entries) {
        if let Some(first) = by_name.insert(*name, entry) {
            return Err(entry
                .error(format!(
                    "the species \"{name}\" is already defined at {}",
                    first.place()
                ))
                .help("remove one"));
        }
    }
    let Some(names) = names else {
        return Ok(entries.iter().collect());
    };
    let find = |name: &Node| {
        let text = name.text()?;
        by_name.get(text).copied().ok_or_else(|| {
            let whole = known
                .iter()
                .find(|known| known.split(',').any(|part| part == text));
            let help = whole.map_or_else(
                || suggestion(text, &known),
                |whole| format!("put quotes around \"{whole}\", which holds a comma"),
            );
            name.error(format!("the species {name} is not defined"))
                .help(help)
        })
    };
    names.list()?.iter().map(find).collect()
}
