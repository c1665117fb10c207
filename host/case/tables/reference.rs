//! Reads `[reference]`, whose state is by default that of a uniform far field.

use eider_core::math::{Vector, cross, dot, length};
use eider_flow::boundary::BoundaryKind;

use super::run::point;
use super::state::Fluid;
use crate::case::keys::Keys;
use crate::case::reader::{POSITIVE, Section};
use crate::case::{BoundaryEntry, Case, Expression, Reference, StateFields, Temperature};
use crate::error::{Error, Result};

pub const KEYS: &[Keys] = &[Keys::of(
    "reference",
    &[
        "velocity", "rho", "p", "T", "area", "length", "centre", "up",
    ],
)];

#[derive(Clone, Copy, PartialEq)]
struct Stream {
    velocity: Vector,
    density: f64,
    pressure: f64,
}

pub fn reference(
    root: &mut Section,
    fluid: Fluid,
    initial: &StateFields,
    boundaries: &[BoundaryEntry],
) -> Result<Option<Reference>> {
    let conditions = boundaries.iter().map(|entry| &entry.condition);
    let far: Vec<_> = conditions
        .filter(|condition| condition.kind == BoundaryKind::Farfield)
        .flat_map(|condition| &condition.given)
        .collect();
    let streams: Vec<_> = far.iter().map(|state| uniform(state, fluid)).collect();
    let stream = streams
        .first()
        .copied()
        .flatten()
        .filter(|&first| streams.iter().all(|&other| other == Some(first)));
    if root.get("reference").is_none() {
        let moving = stream.filter(|stream| length(stream.velocity) > 0.0);
        return Ok(moving.map(
            |Stream {
                 velocity,
                 density,
                 pressure,
             }| Reference {
                velocity,
                density,
                pressure,
                area: 1.0,
                length: 1.0,
                centre: [0.0; 3],
                up: None,
            },
        ));
    }

    let mut table = root.table("reference")?;
    let velocity = match stream.filter(|_| table.get("velocity").is_none()) {
        Some(stream) => stream.velocity,
        None => point(&table.require("velocity", "[50, 0]")?)?,
    };
    if length(velocity) == 0.0 {
        return Err(table
            .needs("a velocity that is not zero")
            .help("coefficients are over its square: add, for example,  velocity = [50, 0]"));
    }
    let gas_constant = far
        .iter()
        .chain([&initial])
        .find_map(|state| gas_constant(state, fluid));
    let (density, pressure) = density_and_pressure(&mut table, stream, gas_constant)?;
    let up = table.optional("up", |given| {
        let up = point(&given)?;
        let is_across = length(cross(up, velocity)) > 1e-6 * length(up) * length(velocity);
        is_across.then_some(up).ok_or_else(|| {
            given
                .must_be("a direction across the stream")
                .help("give the side that lift is towards")
        })
    })?;
    Ok(Some(Reference {
        velocity,
        density,
        pressure,
        area: table.or("area", 1).number(POSITIVE)?,
        length: table.or("length", 1).number(POSITIVE)?,
        centre: point(&table.or_list("centre", [0.0]))?,
        up,
    }))
}

fn density_and_pressure(
    table: &mut Section,
    stream: Option<Stream>,
    gas_constant: Option<f64>,
) -> Result<(f64, f64)> {
    const TRIO: [&str; 3] = ["rho", "p", "T"];
    table.at_most(2, &TRIO)?;
    let [density, pressure, temperature] =
        TRIO.map(|key| table.optional(key, |given| given.number(POSITIVE)));
    match (density?, pressure?, temperature?, gas_constant, stream) {
        (Some(density), Some(pressure), ..) => Ok((density, pressure)),
        (Some(density), _, Some(temperature), Some(constant), _) => {
            Ok((density, density * constant * temperature))
        }
        (_, Some(pressure), Some(temperature), Some(constant), _) => {
            Ok((pressure / (constant * temperature), pressure))
        }
        (None, None, None, _, Some(stream)) => Ok((stream.density, stream.pressure)),
        (_, _, Some(_), None, _) => Err(table
            .needs("rho and p")
            .help("T will do only where the far field or the initial state has one composition")),
        _ => Err(table
            .needs("two of rho, p and T")
            .help("give, for example,  p = \"atm\"  and  T = 300")),
    }
}

/// There is none if the composition varies.
fn gas_constant(state: &StateFields, fluid: Fluid) -> Option<f64> {
    let Some(mechanism) = fluid.mechanism else {
        return Some(fluid.gas.gas_constant);
    };
    let masses: Vec<_> = state
        .masses
        .iter()
        .map(Expression::as_constant)
        .collect::<Option<_>>()?;
    let weighted = masses
        .iter()
        .zip(mechanism.gas_constants())
        .map(|(mass, constant)| mass * constant);
    Some(weighted.sum::<f64>() / masses.iter().sum::<f64>())
}

fn uniform(state: &StateFields, fluid: Fluid) -> Option<Stream> {
    let [x, y, z] = state.velocity.each_ref().map(Expression::as_constant);
    let (first, second, constant) = (
        state.density.as_constant()?,
        state.pressure.as_constant()?,
        gas_constant(state, fluid)?,
    );
    let (density, pressure) = match state.temperature {
        Temperature::InNeither => (first, second),
        Temperature::InDensity => (second / (constant * first), second),
        Temperature::InPressure => (first, first * constant * second),
    };
    Some(Stream {
        velocity: [x?, y?, z?],
        density,
        pressure,
    })
}

/// Refuses directions that leave a mesh of this dimension.
pub fn check_dimension(case: &Case, dimension: usize) -> Result<()> {
    let Some(reference) = case.reference else {
        return Ok(());
    };
    let outside = [0, 1, 2].map(|axis| f64::from(axis >= dimension));
    for (key, vector) in [
        ("velocity", reference.velocity),
        ("up", reference.up.unwrap_or_default()),
    ] {
        if dot(vector.map(f64::abs), outside) > 0.0 {
            return Err(Error::input(format!(
                "reference.{key} points out of the {dimension}D mesh"
            ))
            .at(&case.place)
            .help("make its last components 0, or leave them out"));
        }
    }
    Ok(())
}
