//! A reaction's third body, found by the rules of Cantera 3.2.

use super::equation::{Equation, ThirdBody};
use super::reaction::Phase;
use super::yaml::Node;
use crate::chemistry::reaction::{Amounts, Collider, merged};
use crate::error::{Error, Result};

pub const KEYS: [&str; 2] = ["efficiencies", "default-efficiency"];

/// The one species that is a third body, in brackets or as a term of both sides. `kind` is the
/// entry's type.
pub fn named<'a>(entry: &Node, equation: &Equation<'a>, kind: &str) -> Option<&'a str> {
    match equation.third_body {
        ThirdBody::Bracketed(name) if name != "M" => return Some(name),
        ThirdBody::None if kind != "elementary" => {}
        _ => return None,
    }
    let amount = |side: usize, name: &str| {
        let terms = equation.sides[side].iter().filter(|term| term.0 == name);
        terms.map(|term| term.1).reduce(|sum, amount| sum + amount)
    };
    let mut shared: Vec<_> = equation.sides[0].iter().map(|term| term.0).collect();
    shared.retain(|name| amount(1, name).is_some());
    shared.sort_unstable();
    shared.dedup();
    match shared[..] {
        [name] if amount(0, name) <= Some(1.0) || amount(1, name) <= Some(1.0) => {
            let amounts = |side: usize| equation.sides[side].iter().map(|term| term.1);
            let is_whole = amounts(0)
                .chain(amounts(1))
                .all(|amount| amount.fract() == 0.0);
            let has_three = [0, 1].iter().any(|&side| amounts(side).sum::<f64>() == 3.0);
            (kind.starts_with("three-body") || is_whole && has_three).then_some(name)
        }
        // Only an efficiency can single one out.
        _ => match entry.get("efficiencies")?.entries().ok()? {
            [(name, _)] => shared.into_iter().find(|&own| name.as_text() == Some(own)),
            _ => None,
        },
    }
}

/// The efficiencies for `M`.
pub fn any(entry: &Node, phase: &Phase) -> Result<Collider> {
    let mut efficiencies = Amounts::new();
    for (name, value) in entry
        .get("efficiencies")
        .map_or(Ok(&[][..]), Node::entries)?
    {
        match phase.index(name.text()?, name) {
            Ok(species) if efficiencies.iter().any(|given| given.0 == species) => {
                return Err(name.error(format!("{name} has two efficiencies")));
            }
            Ok(species) => efficiencies.push((species, value.at_least_zero()?)),
            Err(_) if phase.skips_third_bodies => {}
            Err(error) => {
                return Err(
                    error.help("remove it, or give the phase `skip-undeclared-third-bodies: true`")
                );
            }
        }
    }
    Ok(Collider {
        default: entry
            .get("default-efficiency")
            .map_or(Ok(1.0), Node::at_least_zero)?,
        efficiencies: merged(efficiencies),
    })
}

/// The efficiency of the only collider.
pub fn only(entry: &Node, phase: &Phase, name: &str) -> Result<Collider> {
    let default = entry
        .get("default-efficiency")
        .map_or(Ok(0.0), Node::number)?;
    let efficiency = match entry
        .get("efficiencies")
        .map_or(Ok(&[][..]), Node::entries)?
    {
        [] if default == 0.0 => 1.0,
        [(given, value)] if given.text()? == name && default == 0.0 => value.at_least_zero()?,
        _ => return Err(missing(entry)),
    };
    Ok(Collider {
        default: 0.0,
        efficiencies: vec![(phase.index(name, entry)?, efficiency)],
    })
}

pub fn missing(entry: &Node) -> Error {
    let equation = entry.get("equation").unwrap_or(entry);
    entry
        .error(format!("the reaction {equation} has no third body M"))
        .help(
            "add M to both sides, or name one collider on both sides and give no other efficiency",
        )
}
