//! Reads `[[boundary]]`.

use eider_core::expression::Operation;
use eider_flow::boundary::wall_model::{HOLDS_FLUX, HOLDS_TEMPERATURE};
use eider_flow::boundary::{Backflow, BoundaryKind};

use super::composition::{self, masses};
use super::eddies::eddies;
use super::mesh::AXES;
use super::state::{Fluid, components, velocity};
use crate::case::expression::Term;
use crate::case::keys::{Keys, only};
use crate::case::reader::{POSITIVE, Range, Section, Setting};
use crate::case::{BoundaryEntry, Case, Condition, Expression, StateFields, Temperature};
use crate::error::{Error, Result};

#[rustfmt::skip]
pub const KEYS: &[Keys] = &[
    Keys::of("boundary", &[
        "on", "where", "type", "rho", "p", "T", "velocity", "X", "Y", "phi", "fuel", "oxidiser", "B", "nonreflecting", "backflow",
        "total_p", "total_T", "mass_flow", "direction", "heat_flux", "model", "nu_tilde", "k", "omega", "intensity", "viscosity_ratio", "turbulence", "seed",
    ]).with(&[
        only(&["rho"], &["type", "total_p", "mass_flow"], "the types state and farfield, and an inlet with a velocity"),
        only(&["p"], &["type", "total_p", "mass_flow"], "the types state, farfield and outlet, and an inlet with a velocity"),
        only(&["T"], &["type", "total_p"], "the types state, farfield and wall, and an inlet without total_p"),
        only(&["velocity"], &["type", "total_p", "mass_flow"], "the types state, farfield and wall, and an inlet without total_p or mass_flow"),
        only(&["total_p", "mass_flow"], &["type"], "an inlet"),
        only(&["total_T"], &["type", "velocity", "mass_flow"], "an inlet with total_p"),
        only(&["direction"], &["type", "velocity"], "an inlet with total_p or mass_flow"),
        only(&["heat_flux"], &["type"], "a wall"),
        only(&["model"], &["type"], "a wall"),
        only(&["turbulence"], &["type"], "an inlet with a velocity"),
        only(&["seed"], &["type"], "turbulence"),
        only(&["nu_tilde"], &["type"], "rans.model = \"sa\", and the types state, farfield and inlet"),
        only(&["k", "omega"], &["type"], "rans.model = \"sst\", and the types state, farfield and inlet"),
        only(&["intensity", "viscosity_ratio"], &["type"], "[rans], and the types state, farfield and inlet"),
        only(&["X", "Y", "phi"], &["type"], "a mechanism, and the types state, farfield and inlet"),
        only(&["B"], &["type"], "[mhd] and the type state"),
        only(&["nonreflecting"], &["type"], "an outlet, or an inlet with a velocity"),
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

pub(super) const WALL_MODELS: &[(&str, bool)] = &[("resolved", false), ("equilibrium", true)];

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
        .chain(case.sources.sponges.iter().map(|sponge| &sponge.state))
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
        eddies: None,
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
    table.at_most(1, &["T", "heat_flux"])?;
    let at_temperature = |kind, temperature| {
        (
            kind,
            Expression::constant(1.0 / fluid.gas.gas_constant),
            temperature,
        )
    };
    // At a density of 1 / R, the pressure is the temperature.
    let (kind, density, pressure) = match (table.get("T"), table.get("heat_flux")) {
        (Some(temperature), _) => at_temperature(
            BoundaryKind::IsothermalWall,
            temperature.expression(POSITIVE)?,
        ),
        (_, Some(flux)) => {
            let [density, pressure] = apart_by(&flux)?;
            (BoundaryKind::HeatedWall, density, pressure)
        }
        _ => at_temperature(BoundaryKind::AdiabaticWall, Expression::constant(1.0)),
    };
    let is_modelled = table.or("model", "resolved").choice(WALL_MODELS)?;
    let (kind, parameter) = match kind {
        _ if !is_modelled || fluid.rans.is_some() => (kind, is_modelled.into()),
        BoundaryKind::IsothermalWall => (BoundaryKind::ModelledWall, HOLDS_TEMPERATURE),
        BoundaryKind::HeatedWall => (BoundaryKind::ModelledWall, HOLDS_FLUX),
        _ => (BoundaryKind::ModelledWall, 0.0),
    };
    let state = StateFields {
        density,
        pressure,
        velocity,
        velocity_place,
        ..fluid.harmless_state(table)
    };
    Ok(Condition {
        parameter,
        ..given(kind, state)
    })
}

/// Two positive fields, of which the second is more by this one.
fn apart_by(setting: &Setting) -> Result<[Expression; 2]> {
    let apply = |operation, operands| {
        Term::apply(operation, operands).map_err(|error| setting.node.locate(error))
    };
    let difference = setting.field(Range::Any)?;
    let size = apply(Operation::Abs, vec![difference.clone()])?;
    let first = apply(
        Operation::Add,
        vec![
            apply(Operation::Add, vec![size.clone(), size])?,
            Term::constant(1e-30),
        ],
    )?;
    Ok([
        setting.compile(&first)?,
        setting.compile(&*apply(Operation::Add, vec![first, difference])?)?,
    ])
}

fn inlet(table: &mut Section, fluid: Fluid) -> Result<Condition> {
    table.at_most(1, &["velocity", "total_p", "mass_flow"])?;
    if let Some(pressure) = table.get("total_p") {
        let temperature = table.require("total_T", "300")?;
        return Ok(given(
            BoundaryKind::Reservoir,
            directed(table, fluid, pressure.expression(POSITIVE)?, &temperature)?,
        ));
    }
    if let Some(flow) = table.get("mass_flow") {
        let temperature = table.require("T", "300")?;
        let state = directed(table, fluid, Expression::constant(1.0), &temperature)?;
        return Ok(Condition {
            parameter: flow.number(POSITIVE)?,
            ..given(BoundaryKind::MassFlow, state)
        });
    }
    // At the default of zero, nothing would come in.
    if table.get("velocity").is_none() {
        return Err(table.needs("the key \"velocity\"").help("add, for example,  velocity = [10, 0]  or else total_p and total_T, or mass_flow and T"));
    }
    let reflecting = Condition {
        eddies: eddies(table, None)?,
        ..given(BoundaryKind::Inlet, fluid.state(table, None)?)
    };
    unless_nonreflecting(table, reflecting, BoundaryKind::NonreflectingInlet)
}

/// A state that has the inlet's direction for its velocity, or none for the inward normal.
fn directed(
    table: &mut Section,
    fluid: Fluid,
    pressure: Expression,
    temperature: &Setting,
) -> Result<StateFields> {
    let mut state = StateFields {
        density: temperature.expression(POSITIVE)?,
        pressure,
        temperature: Temperature::InDensity,
        ..fluid.contents(table)?
    };
    if let Some(direction) = table.get("direction") {
        (state.velocity, state.velocity_place) = (
            components(&direction)?,
            direction.node.origin.place.to_string(),
        );
    }
    Ok(state)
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
