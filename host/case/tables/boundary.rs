//! Reads `[[boundary]]`.

use eider_flow::boundary::{Backflow, BoundaryKind};

use super::composition::{self, masses};
use super::mesh::AXES;
use super::state::{Fluid, velocity};
use crate::case::keys::{Keys, only};
use crate::case::reader::{POSITIVE, Range, Section, Setting};
use crate::case::{BoundaryEntry, Case, Condition, Expression, StateFields, Temperature};
use crate::error::{Error, Result};

#[rustfmt::skip]
pub const KEYS: &[Keys] = &[
    Keys::of("boundary", &["on", "where", "type", "rho", "p", "T", "velocity", "X", "Y", "phi", "fuel", "oxidiser", "B", "nonreflecting", "backflow"]).with(&[
        only(&["rho"], &["type"], "the types state, farfield and inlet"),
        only(&["p"], &["type"], "the types state, farfield, inlet and outlet"),
        only(&["T", "velocity"], &["type"], "the types state, farfield, inlet and wall"),
        only(&["X", "Y", "phi"], &["type"], "a mechanism, and the types state, farfield and inlet"),
        only(&["B"], &["type"], "[mhd] and the type state"),
        only(&["nonreflecting"], &["type"], "an inlet or outlet"),
        only(&["backflow"], &["type"], "an outlet"),
        only(&["fuel", "oxidiser"], &["type", "X", "Y"], "a mechanism, and phi"),
    ]),
    Keys::of("boundary.nonreflecting", &["length", "sigma"]),
    Keys::of("boundary.backflow", &["T", "X", "Y", "phi", "fuel", "oxidiser"]).with(&[
        only(&["X", "Y", "phi"], &[], "a mechanism"),
        only(&["fuel", "oxidiser"], &["X", "Y"], "a mechanism, and phi"),
    ]),
];

type ReadCondition = fn(&mut Section, Fluid) -> Result<Condition>;

pub(super) const CONDITIONS: &[(&str, ReadCondition)] = &[
    ("symmetry", |_, _| Ok(plain(BoundaryKind::Symmetry))),
    ("slip", |_, _| Ok(plain(BoundaryKind::Symmetry))),
    ("transmissive", |_, _| Ok(plain(BoundaryKind::Transmissive))),
    ("state", |table, fluid| {
        Ok(given(BoundaryKind::State, fluid.state(table, None)?))
    }),
    ("farfield", |table, fluid| {
        Ok(given(BoundaryKind::Farfield, fluid.state(table, None)?))
    }),
    ("wall", wall),
    ("inlet", inlet),
    ("outlet", outlet),
];

pub fn boundary(mut table: Section, fluid: Fluid) -> Result<BoundaryEntry> {
    Ok(BoundaryEntry {
        on: table
            .require("on", "\"*\"")?
            .list(1..=usize::MAX, Setting::text)?,
        only_where: table.optional("where", |test| test.fixed_field())?,
        condition: table.require("type", "\"slip\"")?.choice(CONDITIONS)?(&mut table, fluid)?,
        place: table.place(),
    })
}

/// Refuses a velocity that points out of a mesh of this dimension.
pub fn check_dimension(case: &Case, dimension: usize) -> Result<()> {
    let given = case
        .boundaries
        .iter()
        .flat_map(|entry| &entry.condition.given);
    [&case.initial]
        .into_iter()
        .chain(given)
        .try_for_each(|state| check_velocity(&state.velocity, &state.velocity_place, dimension))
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

fn plain(kind: BoundaryKind) -> Condition {
    Condition {
        kind,
        given: None,
        parameter: 0.0,
        backflow: None,
    }
}

fn given(kind: BoundaryKind, state: StateFields) -> Condition {
    Condition {
        given: Some(state),
        ..plain(kind)
    }
}

fn wall(table: &mut Section, fluid: Fluid) -> Result<Condition> {
    let (velocity, velocity_place) = velocity(table)?;
    let temperature = table.optional("T", |given| given.expression(POSITIVE))?;
    let kind = if temperature.is_some() {
        BoundaryKind::IsothermalWall
    } else {
        BoundaryKind::AdiabaticWall
    };
    // At a density of 1 / R, the pressure is the temperature.
    let state = StateFields {
        density: Expression::constant(1.0 / fluid.gas.gas_constant),
        pressure: temperature.unwrap_or(Expression::constant(1.0)),
        velocity,
        velocity_place,
        ..fluid.harmless_state(table)
    };
    Ok(given(kind, state))
}

fn inlet(table: &mut Section, fluid: Fluid) -> Result<Condition> {
    // At the default of zero, nothing would come in.
    table.require("velocity", "[10, 0]")?;
    let reflecting = given(BoundaryKind::Inlet, fluid.state(table, None)?);
    unless_nonreflecting(table, reflecting, BoundaryKind::NonreflectingInlet)
}

fn outlet(table: &mut Section, fluid: Fluid) -> Result<Condition> {
    let mut state = StateFields {
        pressure: table.require("p", "\"atm\"")?.expression(POSITIVE)?,
        temperature: Temperature::InDensity,
        ..fluid.harmless_state(table)
    };
    let backflow = table.optional_table("backflow", |table| backflow(table, fluid, &mut state))?;
    let reflecting = Condition {
        backflow: backflow.or(Some(Backflow {
            has_initial_temperature: true,
            has_initial_fractions: true,
        })),
        ..given(BoundaryKind::Outlet, state)
    };
    unless_nonreflecting(table, reflecting, BoundaryKind::NonreflectingOutlet)
}

/// Puts in `state` what the table says of the gas that enters an outlet if the flow reverses.
fn backflow(mut table: Section, fluid: Fluid, state: &mut StateFields) -> Result<Backflow> {
    let names_species = |_: &_| composition::KEYS.iter().any(|key| table.get(key).is_some());
    let mechanism = fluid.mechanism.filter(names_species);
    let temperature = table.optional("T", |given| given.expression(POSITIVE))?;
    let backflow = Backflow {
        has_initial_temperature: temperature.is_none(),
        has_initial_fractions: mechanism.is_none(),
    };
    if let Some(temperature) = temperature {
        state.density = temperature;
    }
    if let Some(mechanism) = mechanism {
        state.masses = masses(&mut table, mechanism, None)?;
    }
    Ok(backflow)
}

/// With the key `nonreflecting`, the incoming wave relaxes at the rate `sigma a (1 - M^2) / length`.
fn unless_nonreflecting(
    table: &mut Section,
    reflecting: Condition,
    kind: BoundaryKind,
) -> Result<Condition> {
    let relaxation = table.optional_table("nonreflecting", |mut table| {
        let length = table.require("length", "1")?.number(POSITIVE)?;
        Ok(table.or("sigma", 0.25).number(Range::AtLeast(0.0))? / length)
    })?;
    Ok(match relaxation {
        Some(parameter) => Condition {
            kind,
            parameter,
            ..reflecting
        },
        None => reflecting,
    })
}
