//! Reads `[[boundary]]`.

use super::composition::{self, masses};
use super::mesh::AXES;
use super::state::{Fluid, velocity};
use crate::case::reader::{POSITIVE, Range, Section, Setting};
use crate::case::{
    Backflow, BoundaryEntry, Case, Condition, Expression, Nonreflecting, StateFields,
};
use crate::error::{Error, Result};

type ReadCondition = fn(&mut Section, Fluid) -> Result<Condition>;

pub(super) const CONDITIONS: &[(&str, ReadCondition)] = &[
    ("symmetry", |_, _| Ok(Condition::Symmetry)),
    ("slip", |_, _| Ok(Condition::Symmetry)),
    ("transmissive", |_, _| Ok(Condition::Transmissive)),
    ("state", |table, fluid| {
        fluid.state(table, None).map(Condition::State)
    }),
    ("farfield", |table, fluid| {
        fluid.state(table, None).map(Condition::Farfield)
    }),
    ("wall", |table, _| wall(table)),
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

fn inlet(table: &mut Section, fluid: Fluid) -> Result<Condition> {
    // At the default of zero, nothing would come in.
    table.require("velocity", "[10, 0]")?;
    Ok(Condition::Inlet {
        state: fluid.state(table, None)?,
        nonreflecting: table.optional_table("nonreflecting", nonreflecting)?,
    })
}

fn outlet(table: &mut Section, fluid: Fluid) -> Result<Condition> {
    Ok(Condition::Outlet {
        pressure: table.require("p", "\"atm\"")?.expression(POSITIVE)?,
        nonreflecting: table.optional_table("nonreflecting", nonreflecting)?,
        backflow: table
            .optional_table("backflow", |table| backflow(table, fluid))?
            .unwrap_or_default(),
    })
}

fn backflow(mut table: Section, fluid: Fluid) -> Result<Backflow> {
    let names_species = |_: &_| composition::KEYS.iter().any(|key| table.get(key).is_some());
    let mechanism = fluid.mechanism.filter(names_species);
    Ok(Backflow {
        temperature: table.optional("T", |given| given.expression(POSITIVE))?,
        masses: mechanism
            .map(|mechanism| masses(&mut table, mechanism, None))
            .transpose()?,
    })
}

fn nonreflecting(mut table: Section) -> Result<Nonreflecting> {
    Ok(Nonreflecting {
        length: table.require("length", "1")?.number(POSITIVE)?,
        sigma: table.or("sigma", 0.25).number(Range::AtLeast(0.0))?,
    })
}
