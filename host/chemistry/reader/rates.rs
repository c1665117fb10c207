//! The parameters of each form of rate. `order` is the sum of the reaction's orders.

use super::units::Units;
use super::yaml::Node;
use crate::chemistry::reaction::{Arrhenius, Broadening, Collider, Rate};
use crate::error::Result;

/// Where a PLOG rate, whose logarithm is taken, must be positive. In K.
const CHECKED_TEMPERATURES: [f64; 4] = [300.0, 500.0, 1000.0, 2000.0];
/// Cantera checks these too, but a flow may never get there.
const HOTTER_TEMPERATURES: [f64; 2] = [5000.0, 10_000.0];
const MOST_CHEBYSHEV_TERMS: usize = 64;

/// The rate under `key`, whose A may be negative only if the reaction says so.
pub fn arrhenius(reaction: &Node, key: &str, units: Units, order: f64) -> Result<Arrhenius> {
    let node = reaction.require(key)?;
    let rate = parameters(node, &[], units, order)?;
    if rate.factor < 0.0 && !reaction.flag("negative-A")? {
        return Err(node
            .error("the pre-exponential factor is negative")
            .help("add `negative-A: true` if that is meant"));
    }
    Ok(rate)
}

fn parameters(node: &Node, other_keys: &[&str], units: Units, order: f64) -> Result<Arrhenius> {
    let (factor, exponent, energy) = if let Ok([factor, exponent, rest @ ..]) = node.list()
        && rest.len() <= 2
    {
        (factor, exponent, rest.first())
    } else if node.is_map() {
        node.expect_keys("a rate constant", &[&["A", "b", "Ea"], other_keys].concat())?;
        if let Some(block) = node.get("units") {
            block.note("units inside a rate constant do not apply to A and Ea, as in Cantera; give them to the reaction");
        }
        (node.require("A")?, node.require("b")?, node.get("Ea"))
    } else {
        return Err(node
            .is_not("a rate constant")
            .help("write it like {A: 1.0e+13, b: 0, Ea: 0}"));
    };
    Ok(Arrhenius {
        factor: units.rate_constant(factor, order)?,
        exponent: exponent.number()?,
        activation_temperature: energy
            .map_or(Ok(0.0), |energy| units.activation_temperature(energy))?,
    })
}

/// The name of a falloff function: the reaction's type if that is one, or else the first that it has.
pub fn broadening_form(reaction: &Node, kind: &'static str) -> Result<&'static str> {
    if !matches!(kind, "falloff" | "chemically-activated") {
        return Ok(kind);
    }
    let given = |name| Some((name, reaction.get(name)?));
    match ["Troe", "SRI", "Tsang"].into_iter().find_map(given) {
        Some(("Tsang", node)) => Err(node
            .error("the falloff function Tsang is not supported")
            .help("fit Troe's or SRI's to it")),
        Some((name, _)) => Ok(name),
        None => Ok("Lindemann"),
    }
}

pub fn falloff(
    reaction: &Node,
    units: Units,
    order: f64,
    collider: Collider,
    form: &str,
    is_chemically_activated: bool,
) -> Result<Rate> {
    let low_order = if is_chemically_activated {
        order
    } else {
        order + 1.0
    };
    let low = arrhenius(reaction, "low-P-rate-constant", units, low_order)?;
    let high = arrhenius(reaction, "high-P-rate-constant", units, low_order - 1.0)?;
    if low.factor * high.factor < 0.0 {
        return Err(reaction.error("the low- and high-pressure rates have opposite signs"));
    }
    let values = |node: &Node, keys: &[&str], defaults: &[f64]| -> Result<Vec<f64>> {
        node.expect_keys("a falloff function", keys)?;
        let required = keys[..3].iter().map(|key| node.require(key)?.number());
        let optional = keys[3..]
            .iter()
            .zip(defaults)
            .map(|(key, &default)| node.get(key).map_or(Ok(default), Node::number));
        required.chain(optional).collect()
    };
    let broadening = match form {
        "Troe" => {
            let values = values(reaction.require(form)?, &["A", "T3", "T1", "T2"], &[0.0])?;
            Broadening::Troe(std::array::from_fn(|index| values[index]))
        }
        "SRI" => {
            let sri = reaction.require(form)?;
            let values = values(sri, &["A", "B", "C", "D", "E"], &[1.0, 0.0])?;
            if values[2] < 0.0 || values[3] <= 0.0 {
                return Err(sri.error("SRI's C must not be negative, and its D must be positive"));
            }
            Broadening::Sri(std::array::from_fn(|index| values[index]))
        }
        _ => Broadening::Lindemann,
    };
    Ok(Rate::Falloff {
        low,
        high,
        broadening,
        collider,
        is_chemically_activated,
    })
}

pub fn plog(reaction: &Node, units: Units, order: f64) -> Result<Rate> {
    let list = reaction.require("rate-constants")?;
    let entry = |node: &Node| {
        Ok((
            units.within(node)?.pressure(node.require("P")?)?,
            parameters(node, &["P"], units, order)?,
        ))
    };
    let mut entries = list.list()?.iter().map(entry).collect::<Result<Vec<_>>>()?;
    entries.sort_by(|first, second| first.0.total_cmp(&second.0));
    // One pressure in two units can differ in its last bits.
    let levels = entries.chunk_by(|first, second| second.0 - first.0 <= 1e-13 * first.0);
    let levels: Vec<(f64, Vec<_>)> = levels
        .map(|level| (level[0].0, level.iter().map(|entry| entry.1).collect()))
        .collect();
    if levels.is_empty() {
        return Err(list.is_not("at least one rate constant"));
    }
    for (pressure, terms) in &levels {
        let is_negative =
            |&at: &f64| terms.iter().map(|term| value_at(term, at)).sum::<f64>() < 0.0;
        if let Some(temperature) = CHECKED_TEMPERATURES.into_iter().find(is_negative) {
            return Err(list
                .error(format!(
                    "the rate at {pressure} Pa and {temperature} K is negative"
                ))
                .help("the terms at each pressure must have a positive sum"));
        } else if let Some(temperature) = HOTTER_TEMPERATURES.into_iter().find(is_negative) {
            let equation = reaction.require("equation")?;
            list.note(format!("the rate of {equation} at {pressure} Pa is negative by {temperature} K, and there counts as zero; Cantera refuses it"));
        }
    }
    Ok(Rate::Plog(levels))
}

pub fn chebyshev(reaction: &Node, units: Units, order: f64) -> Result<Rate> {
    let range = |key, convert: fn(&Units, &Node) -> Result<f64>| {
        let node = reaction.require(key)?;
        match node
            .list()?
            .iter()
            .map(|end| convert(&units, end))
            .collect::<Result<Vec<_>>>()?[..]
        {
            [low, high] if low > 0.0 && high > low => Ok([low, high]),
            _ => Err(node.error(format!("the {key} must be two positive, rising values"))),
        }
    };
    let data = reaction.require("data")?;
    let row = |row: &Node| {
        row.list()?
            .iter()
            .map(Node::number)
            .collect::<Result<Vec<_>>>()
    };
    let mut coefficients = data.list()?.iter().map(row).collect::<Result<Vec<_>>>()?;
    let columns = coefficients.first().map_or(0, Vec::len);
    if columns == 0
        || columns.max(coefficients.len()) > MOST_CHEBYSHEV_TERMS
        || coefficients.iter().any(|row| row.len() != columns)
    {
        return Err(data.error(format!("Chebyshev data must be rows of one length, with 1 to {MOST_CHEBYSHEV_TERMS} rows and columns")));
    }
    coefficients[0][0] += libm::log10(units.rate_size(order));
    Ok(Rate::Chebyshev {
        temperatures: range("temperature-range", Units::temperature)?,
        pressures: range("pressure-range", Units::pressure)?,
        coefficients,
    })
}

fn value_at(rate: &Arrhenius, temperature: f64) -> f64 {
    rate.factor
        * libm::exp(
            rate.exponent * libm::log(temperature) - rate.activation_temperature / temperature,
        )
}
