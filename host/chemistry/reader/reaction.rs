//! A reaction's entry: its species, third body and orders, and the checks on them.

use super::equation::{self, Equation, ThirdBody};
use super::rates;
use super::units::Units;
use super::yaml::Node;
use crate::chemistry::reaction::{Amounts, Collider, Rate, Reaction, amount_of, merged};
use crate::chemistry::species::{self, Species};
use crate::error::Result;
use crate::suggest::suggestion;

/// Of an element, relative to its atoms on both sides. Lumped reactions round their coefficients.
const LARGEST_IMBALANCE: f64 = 1e-4;
const COMMON_KEYS: [&str; 8] = [
    "equation",
    "type",
    "duplicate",
    "orders",
    "negative-orders",
    "nonreactant-orders",
    "negative-A",
    "id",
];
const COLLIDER_KEYS: [&str; 2] = ["efficiencies", "default-efficiency"];
#[rustfmt::skip]
const TYPES: [&str; 12] = [
    "elementary", "three-body", "falloff", "chemically-activated", "pressure-dependent-Arrhenius", "Chebyshev",
    "Arrhenius", "three-body-Arrhenius", "three-body-pressure-dependent-Arrhenius", "Lindemann", "Troe", "SRI",
];

/// What a reaction needs to know of its phase.
pub struct Phase<'a> {
    pub elements: &'a [String],
    pub species: &'a [Species],
    pub names: Vec<&'a str>,
    pub skips_third_bodies: bool,
}

impl Phase<'_> {
    /// Whether the phase has every species in a reaction's equation and orders.
    pub fn declares(&self, entry: &Node) -> Result<bool> {
        let equation = equation::parse(entry.require("equation")?)?;
        let mut names: Vec<_> = equation
            .sides
            .iter()
            .flatten()
            .map(|&(name, _)| name)
            .collect();
        if let ThirdBody::Bracketed(name) = equation.third_body
            && name != "M"
        {
            names.push(name);
        }
        if let Some(orders) = entry.get("orders") {
            names.extend(
                orders
                    .entries()?
                    .iter()
                    .filter_map(|(name, _)| name.as_text()),
            );
        }
        Ok(names
            .iter()
            .all(|name| species::find(&self.names, name).is_some()))
    }

    pub fn read(&self, entry: &Node, units: Units) -> Result<Reaction> {
        let text = entry.require("equation")?;
        let equation = equation::parse(text)?;
        let side = |side: usize| {
            let terms = equation.sides[side]
                .iter()
                .map(|&(name, amount)| Ok((self.index(name, text)?, amount)));
            terms.collect::<Result<Vec<_>>>().map(merged)
        };
        let (reactants, products) = (side(0)?, side(1)?);
        self.check_balance(text, &reactants, &products)?;
        let orders = self.orders(entry, &reactants, equation.is_reversible)?;
        let order = orders.iter().map(|(_, order)| order).sum();
        Ok(Reaction {
            equation: text.text()?.into(),
            rate: self.rate(entry, &equation, units.within(entry)?, order)?,
            reactants,
            products,
            orders,
            is_reversible: equation.is_reversible,
        })
    }

    fn index(&self, name: &str, place: &Node) -> Result<usize> {
        species::find(&self.names, name).ok_or_else(|| {
            let stem =
                name.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
            let help = if self.names.contains(&stem) {
                "put a space after a coefficient".into()
            } else {
                suggestion(name, &self.names)
            };
            place
                .error(format!("the phase has no species \"{name}\""))
                .help(help)
        })
    }

    fn check_balance(
        &self,
        equation: &Node,
        reactants: &Amounts,
        products: &Amounts,
    ) -> Result<()> {
        for (element, symbol) in self.elements.iter().enumerate() {
            let atoms = |side: &Amounts| {
                side.iter()
                    .map(|&(species, amount)| amount * self.species[species].atoms[element])
                    .sum()
            };
            let (before, after): (f64, f64) = (atoms(reactants), atoms(products));
            if (before - after).abs() > LARGEST_IMBALANCE * (before.abs() + after.abs()) {
                return Err(equation
                    .error(format!("the reaction {equation} is not balanced"))
                    .help(format!(
                        "it has {} atoms of {symbol} on the left and {} on the right",
                        before + 0.0,
                        after + 0.0
                    )));
            }
        }
        Ok(())
    }

    fn orders(&self, entry: &Node, reactants: &Amounts, is_reversible: bool) -> Result<Amounts> {
        let mut orders = reactants.clone();
        for (name, value) in entry.get("orders").map_or(Ok(&[][..]), Node::entries)? {
            let (species, order) = (self.index(name.text()?, name)?, value.number()?);
            let unmarked = |problem: &str, flag: &str| {
                name.error(format!("{name} {problem}"))
                    .help(format!("add `{flag}: true` if that is meant"))
            };
            if is_reversible {
                return Err(name
                    .error("a reversible reaction cannot have orders")
                    .help("write it with =>"));
            } else if order < 0.0 && !entry.flag("negative-orders")? {
                return Err(unmarked("has a negative order", "negative-orders"));
            } else if amount_of(reactants, species).is_none()
                && !entry.flag("nonreactant-orders")?
            {
                return Err(unmarked(
                    "has an order but is not a reactant",
                    "nonreactant-orders",
                ));
            }
            orders.retain(|&(other, _)| other != species);
            orders.push((species, order));
        }
        Ok(merged(orders))
    }

    fn rate(&self, entry: &Node, equation: &Equation, units: Units, order: f64) -> Result<Rate> {
        let third_body = equation.third_body;
        let implied = if third_body == ThirdBody::Any
            || COLLIDER_KEYS.iter().any(|key| entry.get(key).is_some())
        {
            "three-body"
        } else {
            "elementary"
        };
        let kind = match entry.get("type") {
            Some(kind) => kind
                .choice("the reaction type", &TYPES)
                .map_err(|error| error.help(format!("use one of: {}", TYPES[..6].join(", "))))?,
            None => implied,
        };
        let allow = |keys: &[&str], more: &[&str]| {
            entry.allow(
                &format!("a reaction of type {kind}"),
                &[&COMMON_KEYS, keys, more].concat(),
            )
        };
        match (kind, third_body) {
            ("elementary" | "Arrhenius", ThirdBody::None) => {
                allow(&["rate-constant"], &[])?;
                Ok(Rate::Elementary(rates::arrhenius(entry, "rate-constant", units, order)?))
            }
            ("three-body" | "three-body-Arrhenius" | "Arrhenius", ThirdBody::Any) => {
                allow(&["rate-constant"], &COLLIDER_KEYS)?;
                Ok(Rate::ThreeBody(rates::arrhenius(entry, "rate-constant", units, order + 1.0)?, self.collider(entry)?))
            }
            ("three-body" | "three-body-Arrhenius", ThirdBody::None) => {
                // A collider that is named on both sides is one more reactant.
                allow(&["rate-constant"], &COLLIDER_KEYS)?;
                let [left, right] = &equation.sides;
                let names: Vec<_> = left.iter().map(|term| term.0).filter(|name| right.iter().any(|term| term.0 == *name)).collect();
                let mut rate = rates::arrhenius(entry, "rate-constant", units, order)?;
                rate.factor *= self.named_efficiency(entry, &names)?;
                Ok(Rate::Elementary(rate))
            }
            ("falloff" | "chemically-activated" | "Lindemann" | "Troe" | "SRI", ThirdBody::Bracketed(name)) => {
                allow(&["low-P-rate-constant", "high-P-rate-constant", "Troe", "SRI"], &COLLIDER_KEYS)?;
                let collider = if name == "M" {
                    self.collider(entry)?
                } else {
                    Collider { default: 0.0, efficiencies: vec![(self.index(name, entry)?, self.named_efficiency(entry, &[name])?)] }
                };
                rates::falloff(entry, units, order, collider, kind == "chemically-activated")
            }
            ("pressure-dependent-Arrhenius" | "three-body-pressure-dependent-Arrhenius", ThirdBody::None) => {
                allow(&["rate-constants"], &[])?;
                rates::plog(entry, units, order)
            }
            ("Chebyshev", ThirdBody::None | ThirdBody::Bracketed("M")) => {
                allow(&["temperature-range", "pressure-range", "data"], &[])?;
                rates::chebyshev(entry, units, order)
            }
            _ => Err(entry.error(format!("the third body of {} does not suit a reaction of type {kind}", entry.require("equation")?))
                .help("`type: three-body` takes `+ M`; `falloff` and `chemically-activated` take `(+M)`; others take none")),
        }
    }

    fn collider(&self, entry: &Node) -> Result<Collider> {
        let mut efficiencies = Amounts::new();
        for (name, value) in entry
            .get("efficiencies")
            .map_or(Ok(&[][..]), Node::entries)?
        {
            match self.index(name.text()?, name) {
                Ok(species) if efficiencies.iter().any(|given| given.0 == species) => {
                    return Err(name.error(format!("{name} has two efficiencies")));
                }
                Ok(species) => efficiencies.push((species, value.at_least_zero()?)),
                Err(_) if self.skips_third_bodies => {}
                Err(error) => {
                    return Err(error.help(
                        "remove it, or give the phase `skip-undeclared-third-bodies: true`",
                    ));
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

    /// The efficiency of the only collider, which is one of `names`.
    fn named_efficiency(&self, entry: &Node, names: &[&str]) -> Result<f64> {
        let has_default = entry
            .get("default-efficiency")
            .map_or(Ok(0.0), Node::number)?
            != 0.0;
        match entry.get("efficiencies").map_or(Ok(&[][..]), Node::entries)? {
            [] if !names.is_empty() && !has_default => Ok(1.0),
            [(name, value)] if names.contains(&name.text()?) && !has_default => value.at_least_zero(),
            _ => Err(entry.error(format!("the reaction {} has no third body M", entry.require("equation")?))
                .help("add M to both sides, or name one collider on both sides and give no other efficiency")),
        }
    }
}
