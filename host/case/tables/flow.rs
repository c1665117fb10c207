//! Reads `[gas]`, `[initial]` and `[[boundary]]`.

use std::rc::Rc;

use eider_device::expression::Operation;

use super::mesh::AXES;
use crate::case::expression::{Term, compile};
use crate::case::reader::{POSITIVE, Range, Section, Setting};
use crate::case::{BoundaryEntry, Condition, Expression, Gas, StateFields};
use crate::error::{Error, Result};

type ReadCondition = fn(&mut Section, Gas) -> Result<Condition>;

const CONDITIONS: &[(&str, ReadCondition)] = &[
    ("symmetry", |_, _| Ok(Condition::Symmetry)),
    ("slip", |_, _| Ok(Condition::Symmetry)),
    ("transmissive", |_, _| Ok(Condition::Transmissive)),
    ("state", |table, gas| {
        state(table, gas).map(Condition::State)
    }),
    ("farfield", |table, gas| {
        state(table, gas).map(Condition::Farfield)
    }),
];

pub fn gas(mut table: Section) -> Result<Gas> {
    Ok(Gas {
        gamma: table.or("gamma", 1.4).number(Range::Above(1.0))?,
        gas_constant: table.or("R", 287.05).number(POSITIVE)?,
    })
}

pub fn boundary(mut table: Section, gas: Gas) -> Result<BoundaryEntry> {
    Ok(BoundaryEntry {
        on: table
            .require("on", "\"*\"")?
            .list(1..=usize::MAX, Setting::text)?,
        only_where: table.optional("where", |test| test.fixed_field())?,
        condition: table.require("type", "\"slip\"")?.choice(CONDITIONS)?(&mut table, gas)?,
        place: table.place(),
    })
}

pub fn state(table: &mut Section, gas: Gas) -> Result<StateFields> {
    let [density, pressure] = density_and_pressure(table, gas)?;
    let given = table.or_list("velocity", [0.0]);
    let components = given.list(1..=3, |item| item.compile(&*item.field(Range::Any)?))?;
    let zero = compile(&Term::constant(0.0))?;
    Ok(StateFields {
        density,
        pressure,
        velocity: [0, 1, 2].map(|axis| components.get(axis).unwrap_or(&zero).clone()),
        place: table.place(),
        velocity_place: given.node.origin.place.to_string(),
    })
}

/// Refuses a velocity that points out of a mesh of this dimension.
pub fn check_dimension(state: &StateFields, dimension: usize) -> Result<()> {
    let moves = |axis: &usize| state.velocity[*axis].as_constant() != Some(0.0);
    let Some(axis) = (dimension..AXES.len()).find(moves).map(|axis| AXES[axis]) else {
        return Ok(());
    };
    Err(Error::input(format!(
        "the velocity has a {axis} component, but the mesh is {dimension}D"
    ))
    .at(&state.velocity_place)
    .help("make that component 0, or leave it out"))
}

fn density_and_pressure(table: &mut Section, gas: Gas) -> Result<[Expression; 2]> {
    const KEYS: [&str; 3] = ["rho", "p", "T"];
    table.at_most(2, &KEYS)?;
    let given = |setting: &Setting| setting.compile(&*setting.field(POSITIVE)?);
    match KEYS.map(|key| table.get(key)) {
        [Some(density), Some(pressure), _] => Ok([given(&density)?, given(&pressure)?]),
        [Some(density), _, Some(temperature)] => Ok([
            given(&density)?,
            by_gas_law(&density, Operation::Multiply, &temperature, gas)?,
        ]),
        [_, Some(pressure), Some(temperature)] => Ok([
            by_gas_law(&pressure, Operation::Divide, &temperature, gas)?,
            given(&pressure)?,
        ]),
        _ => Err(table
            .needs("two of rho, p and T")
            .help("give, for example,  p = \"atm\"  and  T = 300")),
    }
}

/// `known` multiplied or divided by `R T`.
fn by_gas_law(
    known: &Setting,
    operation: Operation,
    temperature: &Setting,
    gas: Gas,
) -> Result<Expression> {
    let apply = |operation, operands: [Rc<Term>; 2]| {
        Term::apply(operation, operands.into()).map_err(|error| temperature.node.locate(error))
    };
    let factors = [
        Term::constant(gas.gas_constant),
        temperature.field(POSITIVE)?,
    ];
    let term = apply(
        operation,
        [known.field(POSITIVE)?, apply(Operation::Multiply, factors)?],
    )?;
    if let Some(value) = term.constant.filter(|&value| !POSITIVE.contains(value)) {
        let problem = format!(
            "the gas law gives {value:?} from {} and {}",
            known.name, temperature.name
        );
        return Err(temperature
            .node
            .error(problem)
            .help("check them and gas.R, which are in SI units"));
    }
    temperature.compile(&term)
}
