//! Puts the expressions and profiles of a case's states on a device.

use eider_device::fields::{Fields, Temperature};

use crate::backend::Store;
use crate::case::{Case, Expression, StateFields};
use crate::error::{Error, Result};

/// A state's fields in the order that the device takes them.
pub type Listed = (Vec<Expression>, Temperature);

pub fn of_state(state: &StateFields) -> Listed {
    let flow = [&state.density]
        .into_iter()
        .chain(&state.velocity)
        .chain([&state.pressure]);
    (
        flow.chain(&state.masses)
            .chain(&state.magnetism)
            .cloned()
            .collect(),
        state.temperature,
    )
}

pub fn upload(
    case: &Case,
    states: impl Iterator<Item = Listed>,
    store: &mut Store,
) -> Result<Fields> {
    let (mut starts, mut instructions, mut knots, mut temperatures) =
        (vec![[0; 2]], Vec::new(), Vec::new(), Vec::new());
    for (fields, temperature) in states {
        temperatures.push(temperature);
        for field in fields {
            instructions.extend(field.instructions);
            knots.extend(field.knots);
            starts.push([instructions.len() as u32, knots.len() as u32]);
        }
    }
    Ok(Fields {
        starts: store.upload(&starts)?,
        instructions: store.upload(&instructions)?,
        knots: store.upload(&knots)?,
        temperatures: store.upload(&temperatures)?,
        species: case.species().len(),
        gas_constant: case.gas.gas_constant,
    })
}

/// What makes a state physical.
pub const PHYSICAL: &str = "density, pressure and temperature must be positive, no species' amount negative, and every value finite";

pub fn non_physical(whereabouts: String) -> Error {
    Error::input(format!("the state is not physical {whereabouts}")).help(PHYSICAL)
}
