//! A species' thermo, of whatever model, as NASA's nine coefficients.

use eider_chemistry::ATMOSPHERE;
use eider_core::thermo::GAS_CONSTANT;

use super::units::Units;
use super::yaml::Node;
use crate::chemistry::species::Polynomials;
use crate::error::Result;

const MOST_POLYNOMIALS: usize = 16;

pub fn polynomials(entry: &Node, units: Units) -> Result<Polynomials> {
    let mut thermo = match entry.require("model")?.choice(
        "the thermo model",
        &["NASA7", "NASA9", "Shomate", "constant-cp"],
    )? {
        "NASA7" => nasa(entry, units, 7)?,
        "NASA9" => nasa(entry, units, 9)?,
        "Shomate" => {
            let mut thermo = nasa(entry, units, 7)?;
            thermo.polynomials.iter_mut().for_each(from_shomate);
            thermo
        }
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

/// NIST's A to G, which end the nine, are for J/(mol K), kJ/mol and T / 1000 K.
fn from_shomate(polynomial: &mut [f64; 9]) {
    let [_, _, a, b, c, d, e, f, g] = polynomial.map(|value| value * 1e3 / GAS_CONSTANT);
    let entropy = g - a * libm::log(1e3);
    *polynomial = [
        e * 1e6,
        0.0,
        a,
        b * 1e-3,
        c * 1e-6,
        d * 1e-9,
        0.0,
        f * 1e3,
        entropy,
    ];
}

fn nasa(entry: &Node, units: Units, length: usize) -> Result<Polynomials> {
    entry.expect_keys(
        "thermo",
        &["model", "temperature-ranges", "data", "reference-pressure"],
    )?;
    let (ranges, data) = (entry.require("temperature-ranges")?, entry.require("data")?);
    let mut ends = ranges
        .list()?
        .iter()
        .map(|end| units.temperature(end))
        .collect::<Result<Vec<_>>>()?;
    let most = if length == 7 { 2 } else { MOST_POLYNOMIALS };
    // Converted files can have a range of no width, or a common temperature outside their own.
    if let (7, [lowest, common, highest]) = (length, &mut ends[..]) {
        *common = common.max(*lowest).min(*highest);
    }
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
    entry.expect_keys(
        "thermo",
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
    let mut temperature = value("T0", 298.15, Units::temperature)?;
    let heat = value("cp0", 0.0, Units::molar_entropy)? / GAS_CONSTANT;
    let range = [
        value("T-min", 0.0, Units::temperature)?,
        value("T-max", f64::INFINITY, Units::temperature)?,
    ];
    if temperature < 0.0 || range[0] >= range[1] {
        return Err(entry.error("T0 must not be negative, and T-min must be below T-max"));
    } else if heat <= 1.0 {
        return Err(entry
            .error("cp0 must be more than the gas constant")
            .help("give its unit, as in `cp0: 29.1 J/mol/K`"));
    }
    let mut enthalpy = value("h0", 0.0, Units::molar_energy)?;
    if temperature == 0.0 {
        entry.note("with T0 = 0 the entropy would be infinite, so s0 is taken to be that at 1 K");
        (temperature, enthalpy) = (1.0, enthalpy + heat * GAS_CONSTANT);
    }
    let enthalpy = enthalpy / (GAS_CONSTANT * temperature);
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
