//! Reads the amounts of a mixture's species in a state.

use std::rc::Rc;

use eider_core::expression::Operation;

use crate::case::Expression;
use crate::case::expression::Term;
use crate::case::profile::Profile;
use crate::case::reader::{Range, Section, Setting};
use crate::chemistry::{Mechanism, Stoichiometric};
use crate::error::Result;

/// A state has one of these.
pub const KEYS: [&str; 3] = ["X", "Y", "phi"];

/// Each species' mass, in any unit.
pub fn masses(
    table: &mut Section,
    mechanism: &Mechanism,
    profile: Option<&Profile>,
) -> Result<Vec<Expression>> {
    table.at_most(1, &KEYS)?;
    let (given, amounts, factors) = match KEYS.map(|key| table.get(key)) {
        [Some(moles), ..] => (
            moles.clone(),
            amounts(&moles, mechanism)?,
            mechanism.molar_masses(),
        ),
        [_, Some(masses), _] => (
            masses.clone(),
            amounts(&masses, mechanism)?,
            vec![1.0; mechanism.species_count()],
        ),
        [.., Some(ratio)] => (
            ratio.clone(),
            at_ratio(table, &ratio, mechanism)?,
            mechanism.molar_masses(),
        ),
        _ => {
            let example = format!(
                "add, for example,  X = {{ \"{}\" = 1 }}",
                mechanism.species_names()[0]
            );
            let masses = profile
                .map(|profile| profile.masses(mechanism))
                .transpose()?
                .flatten();
            return masses.ok_or_else(|| {
                table
                    .needs("X or Y, the amounts of the species, or else phi")
                    .help(example)
            });
        }
    };
    let mass =
        |(amount, factor)| given.compile(&*apply(&given, Operation::Multiply, amount, factor)?);
    amounts.into_iter().zip(factors).map(mass).collect()
}

fn apply(given: &Setting, operation: Operation, term: Rc<Term>, number: f64) -> Result<Rc<Term>> {
    Term::apply(operation, vec![term, Term::constant(number)])
        .map_err(|error| given.node.locate(error))
}

/// By species, from a table of fields or from one of Cantera's strings.
fn amounts(given: &Setting, mechanism: &Mechanism) -> Result<Vec<Rc<Term>>> {
    if !given.is_table() {
        let list = given.text().map_err(|_| {
            given
                .must_be("a table of species")
                .help("write, for example,  { H2 = 2, O2 = 1 }  or  \"H2:2, O2:1\"")
        })?;
        let shares = mechanism
            .shares(&list)
            .map_err(|error| given.node.locate(error))?;
        return Ok(shares.into_iter().map(Term::constant).collect());
    }
    let mut amounts = vec![None; mechanism.species_count()];
    for entry in given.node.entries() {
        let amount = Setting {
            name: format!("{}.{}", given.name, entry.key),
            node: entry.node.clone(),
            scope: given.scope,
        };
        let species = mechanism
            .species_index(&entry.key)
            .map_err(|error| amount.node.locate(error))?;
        if amounts[species]
            .replace(amount.field(Range::AtLeast(0.0))?)
            .is_some()
        {
            return Err(amount
                .node
                .error(format!("{} names {} twice", given.name, entry.key))
                .help("name each species once"));
        }
    }
    if amounts
        .iter()
        .flatten()
        .all(|amount| amount.constant == Some(0.0))
    {
        return Err(given
            .node
            .error(format!("{} holds no gas", given.name))
            .help("give some species an amount above 0"));
    }
    let or_none = |amount: Option<_>| amount.unwrap_or_else(|| Term::constant(0.0));
    Ok(amounts.into_iter().map(or_none).collect())
}

/// The first that some state names.
pub fn any_streams(root: &mut Section, mechanism: &Mechanism) -> Result<Option<Stoichiometric>> {
    let of_state = |mut table: Section| {
        let is_mixed = table.has_read("fuel");
        is_mixed
            .then(|| streams(&mut table, mechanism).ok())
            .flatten()
    };
    Ok(
        of_state(root.table("initial")?)
            .or(root.tables("boundary")?.into_iter().find_map(of_state)),
    )
}

/// The table's fuel and oxidiser.
pub fn streams(table: &mut Section, mechanism: &Mechanism) -> Result<Stoichiometric> {
    let place = table.place();
    let mut moles = |key: &str, example: &str| {
        let given = table.require(key, example)?;
        let constants: Option<Vec<_>> = amounts(&given, mechanism)?
            .iter()
            .map(|term| term.constant)
            .collect();
        constants.ok_or_else(|| {
            given
                .node
                .error(format!("{} may not depend on x, y, z or t", given.name))
                .help("let phi vary, or give X")
        })
    };
    let parts = mechanism.stoichiometric(
        moles("fuel", "\"CH4\"")?,
        moles("oxidiser", "\"O2:1, N2:3.76\"")?,
    );
    parts.map_err(|error| error.at(place))
}

/// Their moles at an equivalence ratio.
fn at_ratio(table: &mut Section, ratio: &Setting, mechanism: &Mechanism) -> Result<Vec<Rc<Term>>> {
    let (parts, phi) = (
        streams(table, mechanism)?,
        ratio.field(Range::AtLeast(0.0))?,
    );
    let mixed = |(fuel, oxidiser)| {
        if fuel == 0.0 {
            return Ok(Term::constant(oxidiser));
        }
        let fuel = apply(ratio, Operation::Multiply, phi.clone(), fuel)?;
        apply(ratio, Operation::Add, fuel, oxidiser)
    };
    parts
        .fuel
        .into_iter()
        .zip(parts.oxidiser)
        .map(mixed)
        .collect()
}
