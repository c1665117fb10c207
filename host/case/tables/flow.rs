//! Reads `[initial]` and `[[boundary]]`.

use std::rc::Rc;

use eider_device::expression::Operation;

use super::mesh::AXES;
use crate::case::expression::{Term, compile};
use crate::case::reader::{POSITIVE, Range, Section, Setting};
use crate::case::{BoundaryEntry, Case, Condition, Expression, Gas, Nonreflecting, StateFields};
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
    ("wall", |table, _| wall(table)),
    ("inlet", inlet),
    ("outlet", |table, _| outlet(table)),
];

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
    let (velocity, velocity_place) = velocity(table)?;
    Ok(StateFields {
        density,
        pressure,
        velocity,
        place: table.place(),
        velocity_place,
    })
}

/// Refuses a velocity that points out of a mesh of this dimension.
pub fn check_dimension(case: &Case, dimension: usize) -> Result<()> {
    let check_state =
        |state: &StateFields| check_velocity(&state.velocity, &state.velocity_place, dimension);
    check_state(&case.initial)?;
    case.boundaries
        .iter()
        .try_for_each(|entry| match &entry.condition {
            Condition::State(state)
            | Condition::Farfield(state)
            | Condition::Inlet { state, .. } => check_state(state),
            Condition::Wall {
                velocity,
                velocity_place,
                ..
            } => check_velocity(velocity, velocity_place, dimension),
            Condition::Symmetry | Condition::Transmissive | Condition::Outlet { .. } => Ok(()),
        })
}

fn check_velocity(velocity: &[Expression; 3], place: &str, dimension: usize) -> Result<()> {
    let moves = |axis: &usize| velocity[*axis].as_constant() != Some(0.0);
    let Some(axis) = (dimension..AXES.len()).find(moves).map(|axis| AXES[axis]) else {
        return Ok(());
    };
    Err(Error::input(format!(
        "the velocity has a {axis} component, but the mesh is {dimension}D"
    ))
    .at(place)
    .help("make that component 0, or leave it out"))
}

fn wall(table: &mut Section) -> Result<Condition> {
    let (velocity, velocity_place) = velocity(table)?;
    Ok(Condition::Wall {
        velocity,
        temperature: table.optional("T", |given| given.expression(POSITIVE))?,
        velocity_place,
    })
}

fn inlet(table: &mut Section, gas: Gas) -> Result<Condition> {
    // At the default of zero, nothing would come in.
    table.require("velocity", "[10, 0]")?;
    Ok(Condition::Inlet {
        state: state(table, gas)?,
        nonreflecting: table.optional_table("nonreflecting", nonreflecting)?,
    })
}

fn outlet(table: &mut Section) -> Result<Condition> {
    Ok(Condition::Outlet {
        pressure: table.require("p", "\"atm\"")?.expression(POSITIVE)?,
        nonreflecting: table.optional_table("nonreflecting", nonreflecting)?,
    })
}

fn nonreflecting(mut table: Section) -> Result<Nonreflecting> {
    Ok(Nonreflecting {
        length: table.require("length", "1")?.number(POSITIVE)?,
        sigma: table.or("sigma", 0.25).number(Range::AtLeast(0.0))?,
    })
}

/// The components, and where they stand.
fn velocity(table: &mut Section) -> Result<([Expression; 3], String)> {
    let given = table.or_list("velocity", [0.0]);
    let components = given.list(1..=3, |item| item.expression(Range::Any))?;
    let zero = compile(&Term::constant(0.0))?;
    Ok((
        [0, 1, 2].map(|axis| components.get(axis).unwrap_or(&zero).clone()),
        given.node.origin.place.to_string(),
    ))
}

fn density_and_pressure(table: &mut Section, gas: Gas) -> Result<[Expression; 2]> {
    const KEYS: [&str; 3] = ["rho", "p", "T"];
    table.at_most(2, &KEYS)?;
    let given = |setting: &Setting| setting.expression(POSITIVE);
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
