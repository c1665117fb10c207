//! A species' entry: its composition, thermo and transport data.

use eider_device::chemistry::{ATMOSPHERE, GAS_CONSTANT};

use super::elements::Elements;
use super::units::Units;
use super::yaml::Node;
use crate::chemistry::species::{Molecule, Polynomials, Species};
use crate::error::Result;

const MOST_POLYNOMIALS: usize = 16;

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
    entry.allow(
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
        molecule: entry.get("transport").map(molecule).transpose()?,
    })
}

fn polynomials(entry: &Node, units: Units) -> Result<Polynomials> {
    let mut thermo = match entry
        .require("model")?
        .choice("the thermo model", &["NASA7", "NASA9", "constant-cp"])?
    {
        "NASA7" => nasa(entry, units, 7)?,
        "NASA9" => nasa(entry, units, 9)?,
        _ => constant_heat(entry, units)?,
    };
    if let Some(pressure) = entry.get("reference-pressure") {
        let shift = libm::log(units.pressure(pressure)? / ATMOSPHERE);
        thermo
            .polynomials
            .iter_mut()
            .for_each(|polynomial| polynomial[8] += shift);
    }
    Ok(thermo)
}

fn nasa(entry: &Node, units: Units, length: usize) -> Result<Polynomials> {
    entry.allow(
        "NASA thermo",
        &["model", "temperature-ranges", "data", "reference-pressure"],
    )?;
    let (ranges, data) = (entry.require("temperature-ranges")?, entry.require("data")?);
    let ends = ranges
        .list()?
        .iter()
        .map(|end| units.temperature(end))
        .collect::<Result<Vec<_>>>()?;
    let most = if length == 7 { 2 } else { MOST_POLYNOMIALS };
    // Converted files can end with a range of no width.
    if !(2..=most + 1).contains(&ends.len())
        || ends[0] < 0.0
        || ends[0] >= ends[ends.len() - 1]
        || !ends.is_sorted()
    {
        return Err(ranges.error(format!(
            "the temperature ranges must be 2 to {} rising temperatures",
            most + 1
        )));
    }
    if data.list()?.len() != ends.len() - 1 {
        return Err(data.is_not(&format!(
            "a list of {}, one for each temperature range",
            ends.len() - 1
        )));
    }
    let polynomial = |row: &Node| {
        if row.list()?.len() != length {
            return Err(row.is_not(&format!("a list of {length} coefficients")));
        }
        let mut polynomial = [0.0; 9];
        for (coefficient, value) in polynomial[9 - length..].iter_mut().zip(row.list()?) {
            *coefficient = value.number()?;
        }
        Ok(polynomial)
    };
    // At a boundary, Cantera takes the lower polynomial of NASA7 and the upper of NASA9.
    let boundary = |&end: &f64| if length == 7 { end } else { end.next_down() };
    Ok(Polynomials {
        range: [ends[0], ends[ends.len() - 1]],
        boundaries: ends[1..ends.len() - 1].iter().map(boundary).collect(),
        polynomials: data.list()?.iter().map(polynomial).collect::<Result<_>>()?,
    })
}

fn constant_heat(entry: &Node, units: Units) -> Result<Polynomials> {
    entry.allow(
        "constant-cp thermo",
        &[
            "model",
            "T0",
            "h0",
            "s0",
            "cp0",
            "T-min",
            "T-max",
            "reference-pressure",
        ],
    )?;
    let value = |key, default, convert: fn(&Units, &Node) -> Result<f64>| {
        entry
            .get(key)
            .map_or(Ok(default), |node| convert(&units, node))
    };
    let temperature = value("T0", 298.15, Units::temperature)?;
    let heat = value("cp0", 0.0, Units::molar_entropy)? / GAS_CONSTANT;
    let range = [
        value("T-min", 0.0, Units::temperature)?,
        value("T-max", f64::INFINITY, Units::temperature)?,
    ];
    if temperature <= 0.0 || range[0] >= range[1] {
        return Err(entry.error("T0 must be positive, and T-min below T-max"));
    } else if heat <= 1.0 {
        return Err(entry
            .error("cp0 must be more than the gas constant")
            .help("give its unit, as in `cp0: 29.1 J/mol/K`"));
    }
    let enthalpy = value("h0", 0.0, Units::molar_energy)? / (GAS_CONSTANT * temperature);
    let entropy = value("s0", 0.0, Units::molar_entropy)? / GAS_CONSTANT;
    Ok(Polynomials {
        range,
        boundaries: Vec::new(),
        polynomials: vec![Polynomials::constant_heat(
            temperature,
            [heat, enthalpy, entropy],
        )],
    })
}

fn molecule(entry: &Node) -> Result<Molecule> {
    // The last three serve only Cantera's models of dense and ionised gases.
    #[rustfmt::skip]
    entry.allow("transport data", &[
        "model", "geometry", "diameter", "well-depth", "dipole", "polarizability", "rotational-relaxation",
        "acentric-factor", "dispersion-coefficient", "quadrupole-polarizability",
    ])?;
    entry
        .require("model")?
        .choice("the transport model", &["gas"])?;
    let optional = |key| entry.get(key).map_or(Ok(0.0), Node::at_least_zero);
    let positive = |key| {
        let node = entry.require(key)?;
        Some(node.number()?)
            .filter(|&value| value > 0.0)
            .ok_or_else(|| node.is_not("a positive number"))
    };
    Ok(Molecule {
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
    })
}
