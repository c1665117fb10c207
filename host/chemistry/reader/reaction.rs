//! A reaction's entry: its species, third body and orders, and the checks on them.

use super::equation::{self, Equation, ThirdBody};
use super::units::Units;
use super::yaml::Node;
use super::{collider, rates};
use crate::chemistry::reaction::{Amounts, Collider, Rate, Reaction, amount_of, merged};
use crate::chemistry::species::{Names, Species};
use crate::error::Result;
use crate::input::suggestion;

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
#[rustfmt::skip]
const TYPES: [&str; 10] = [
    "elementary", "three-body", "falloff", "chemically-activated", "pressure-dependent-Arrhenius", "Chebyshev",
    "Arrhenius", "Lindemann", "Troe", "SRI",
];

/// What a reaction needs to know of its phase.
pub struct Phase<'a> {
    pub elements: &'a [String],
    pub species: &'a [Species],
    pub names: &'a Names,
    pub skips_third_bodies: bool,
}

/// A reaction, and what tells whether it repeats another.
pub struct Reading {
    pub reaction: Reaction,
    pub entry: Node,
    /// That of its equation, whether or not its rate has one.
    pub collider: Option<Collider>,
    pub has_any_collider: bool,
}

impl Phase<'_> {
    /// There is none if the phase asks to leave it out, for a species that it lacks.
    pub fn read(&self, entry: &Node, units: Units, may_skip: bool) -> Result<Option<Reading>> {
        let text = entry.require("equation")?;
        let (equation, written) = (
            equation::parse(text)?,
            entry.get("type").map(Node::text).transpose()?,
        );
        let named = collider::named(entry, &equation, written.unwrap_or_default());
        let lacks = |name: &str| self.names.find(name).is_none();
        let orders = entry.get("orders").map_or(Ok(&[][..]), Node::entries)?;
        let mut names = (equation.sides.iter().flatten().map(|term| term.0))
            .chain(orders.iter().filter_map(|(name, _)| name.as_text()))
            .chain(named);
        if may_skip && names.any(lacks) || self.skips_third_bodies && named.is_some_and(lacks) {
            return Ok(None);
        }

        let side = |side: usize| {
            let terms = equation.sides[side].iter();
            let terms = terms.map(|&(name, amount)| Ok((self.index(name, text)?, amount)));
            terms.collect::<Result<Vec<_>>>().map(merged)
        };
        let (mut reactants, mut products) = (side(0)?, side(1)?);
        self.check_balance(text, &reactants, &products)?;
        let in_terms = named.filter(|_| equation.third_body == ThirdBody::None);
        let named_collider = in_terms.and_then(|name| self.names.find(name));
        let orders = self.orders(entry, &reactants, named_collider, equation.is_reversible)?;
        let collider = match (named, equation.third_body) {
            (Some(name), _) => Some(collider::only(entry, self, name)?),
            (None, ThirdBody::None)
                if collider::KEYS.iter().any(|key| entry.get(key).is_some()) =>
            {
                return Err(collider::missing(entry));
            }
            (None, ThirdBody::None) => None,
            // Its M stands for the pressure, so efficiencies mean nothing.
            (None, _) if written.is_some_and(|kind| kind.eq_ignore_ascii_case("Chebyshev")) => None,
            (None, _) => Some(collider::any(entry, self)?),
        };
        let order = orders.iter().map(|(_, order)| order).sum();
        let mut rate = rate(
            entry,
            &equation,
            collider.clone(),
            units.within(entry)?,
            order,
        )?;
        if let (Some(species), Some(collider)) = (named_collider, &collider) {
            rate.multiply(collider.efficiency(species));
        }
        for side in [&mut reactants, &mut products] {
            side.retain(|&(_, amount)| amount != 0.0);
        }
        Ok(Some(Reading {
            reaction: Reaction {
                equation: text.text()?.into(),
                reactants,
                products,
                orders,
                is_reversible: equation.is_reversible,
                rate,
                named_collider,
            },
            entry: entry.clone(),
            has_any_collider: collider.is_some() && named.is_none(),
            collider,
        }))
    }

    pub fn index(&self, name: &str, place: &Node) -> Result<usize> {
        self.names.find(name).ok_or_else(|| {
            let known: Vec<_> = self
                .species
                .iter()
                .map(|species| species.name.as_str())
                .collect();
            let stem =
                name.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
            let help = if known.contains(&stem) {
                "put a space after a coefficient".into()
            } else {
                suggestion(name, &known)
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

    /// A named collider counts once more, whatever order is given for it.
    fn orders(
        &self,
        entry: &Node,
        reactants: &Amounts,
        collider: Option<usize>,
        is_reversible: bool,
    ) -> Result<Amounts> {
        let mut orders = reactants.clone();
        orders.retain(|&(_, amount)| amount != 0.0);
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
            orders.push((species, order + f64::from(collider == Some(species))));
        }
        Ok(merged(orders))
    }
}

fn rate(
    entry: &Node,
    equation: &Equation,
    collider: Option<Collider>,
    units: Units,
    order: f64,
) -> Result<Rate> {
    let kind = match entry.get("type") {
        Some(kind) => {
            let name = kind.text()?;
            let stem = name.strip_prefix("three-body-").unwrap_or(name);
            let known = TYPES
                .into_iter()
                .find(|known| known.eq_ignore_ascii_case(stem));
            known.ok_or_else(|| {
                kind.error(format!("the reaction type {kind} is not supported"))
                    .help(format!("use one of: {}", TYPES[..6].join(", ")))
            })?
        }
        None => "Arrhenius",
    };
    let expect = |keys: &[&str]| {
        entry.expect_keys(
            "a reaction",
            &[&COMMON_KEYS, &collider::KEYS[..], keys].concat(),
        )
    };
    let arrhenius = |order| {
        let rate = rates::arrhenius(entry, "rate-constant", units, order)?;
        expect(&["rate-constant"]).map(|()| rate)
    };
    match (kind, equation.third_body, collider) {
        ("three-body", ThirdBody::None, None) if !shares_species(equation) => Err(collider::missing(entry)),
        ("elementary" | "Arrhenius" | "three-body", ThirdBody::None, _) => Ok(Rate::Elementary(arrhenius(order)?)),
        ("Arrhenius" | "three-body", ThirdBody::Any, Some(collider)) => Ok(Rate::ThreeBody(arrhenius(order + 1.0)?, collider)),
        ("Arrhenius" | "three-body", ThirdBody::Bracketed(_), _) if entry.get("rate-constant").is_some() => {
            entry.note("with one rate constant, a third body in brackets has no effect, as in Cantera");
            Ok(Rate::Elementary(arrhenius(order)?))
        }
        ("falloff" | "chemically-activated" | "Lindemann" | "Troe" | "SRI", ThirdBody::Bracketed(_), Some(collider)) => {
            let form = rates::broadening_form(entry, kind)?;
            expect(&["low-P-rate-constant", "high-P-rate-constant", form])?;
            rates::falloff(entry, units, order, collider, form, kind == "chemically-activated")
        }
        ("pressure-dependent-Arrhenius", ThirdBody::None, _) => {
            expect(&["rate-constants"])?;
            rates::plog(entry, units, order)
        }
        ("Chebyshev", third_body, _) => {
            expect(&["temperature-range", "pressure-range", "data"])?;
            // Cantera drops `+ M` only once it has worked out the units.
            rates::chebyshev(entry, units, order + f64::from(third_body == ThirdBody::Any))
        }
        _ => Err(entry.error(format!("the third body of {} does not suit a reaction of type {kind}", entry.require("equation")?))
            .help("`type: three-body` takes `+ M`; `falloff` and `chemically-activated` take `(+M)`; others take none")),
    }
}

fn shares_species(equation: &Equation) -> bool {
    let [left, right] = &equation.sides;
    left.iter()
        .any(|term| right.iter().any(|other| other.0 == term.0))
}
