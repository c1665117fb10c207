//! A species' entry: its composition, thermo and transport data.

use super::elements::Elements;
use super::thermo::polynomials;
use super::units::Units;
use super::yaml::Node;
use crate::chemistry::species::{Molecule, Species};
use crate::error::Result;

/// The first element of a species that the phase lacks.
pub fn undeclared_element<'a>(
    entry: &'a Node,
    elements: &mut Elements,
) -> Result<Option<&'a Node>> {
    for (symbol, _) in entry.require("composition")?.entries()? {
        if elements.find(symbol)?.is_none() {
            return Ok(Some(symbol));
        }
    }
    Ok(None)
}

pub fn read(entry: &Node, units: Units, elements: &mut Elements) -> Result<Species> {
    // The last two describe the species in phases that are not ideal.
    entry.expect_keys(
        "a species",
        &[
            "name",
            "composition",
            "thermo",
            "transport",
            "equation-of-state",
            "critical-parameters",
        ],
    )?;
    let (name, composition) = (entry.require("name")?, entry.require("composition")?);
    let (mut atoms, mut molar_mass) = (Vec::new(), 0.0);
    for (symbol, count) in composition.entries()? {
        let element = elements.find(symbol)?.ok_or_else(|| {
            symbol
                .error(format!(
                    "the species {name} holds {symbol}, which is not among the phase's elements"
                ))
                .help("add it to them, or give the phase `skip-undeclared-elements: true`")
        })?;
        // A positive ion has fewer than no electrons.
        let count = if symbol.text()?.eq_ignore_ascii_case("E") {
            count.number()?
        } else {
            count.at_least_zero()?
        };
        atoms.resize(atoms.len().max(element + 1), 0.0);
        atoms[element] += count;
    }
    for (count, (_, weight)) in atoms.iter().zip(&elements.listed) {
        molar_mass += count * weight;
    }
    if !(molar_mass > 1e-6 && molar_mass < 1e9) {
        return Err(composition
            .error(format!(
                "the species {name} has a molar mass of {molar_mass}"
            ))
            .help("check its composition"));
    }
    let thermo = entry.require("thermo")?;
    Ok(Species {
        name: name.text()?.into(),
        molar_mass,
        atoms,
        thermo: polynomials(thermo, units.within(entry)?.within(thermo)?)?,
        molecule: entry.get("transport").map(molecule).transpose()?.flatten(),
    })
}

/// Data of another model serve no gas, so the species then has none.
fn molecule(entry: &Node) -> Result<Option<Molecule>> {
    let model = entry.get("model").and_then(Node::as_text);
    if !model.is_some_and(|model| model.eq_ignore_ascii_case("gas")) {
        entry.note("transport data without `model: gas` are ignored, as in Cantera");
        return Ok(None);
    } else if entry.require("well-depth")?.number()? == 0.0 {
        entry.note("transport data with a well depth of zero give no properties, and are ignored");
        return Ok(None);
    }
    // The last three serve only Cantera's models of dense and ionised gases.
    #[rustfmt::skip]
    entry.expect_keys("transport data", &[
        "model", "geometry", "diameter", "well-depth", "dipole", "polarizability", "rotational-relaxation",
        "acentric-factor", "dispersion-coefficient", "quadrupole-polarizability",
    ])?;
    let optional = |key| entry.get(key).map_or(Ok(0.0), Node::at_least_zero);
    let positive = |key| {
        let node = entry.require(key)?;
        Some(node.number()?)
            .filter(|&value| value > 0.0)
            .ok_or_else(|| node.is_not("a positive number"))
    };
    Ok(Some(Molecule {
        rotational_heat: match entry
            .require("geometry")?
            .choice("the geometry", &["atom", "linear", "nonlinear"])?
        {
            "atom" => 0.0,
            "linear" => 1.0,
            _ => 1.5,
        },
        diameter: positive("diameter")?,
        well_depth: positive("well-depth")?,
        dipole: optional("dipole")?,
        polarizability: optional("polarizability")?,
        rotational_relaxation: optional("rotational-relaxation")?,
    }))
}
