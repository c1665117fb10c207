//! Puts the expressions and profiles of a case's states on a device.

use eider_core::expression::Instruction;
use eider_core::fields::Fields;

use super::{Case, Expression, StateFields};
use crate::backend::{Arguments, Device, arguments};
use crate::error::{Error, Result};

pub fn upload<'a>(
    case: &Case,
    states: impl Iterator<Item = &'a StateFields>,
    further: impl Iterator<Item = &'a Expression>,
    device: &Device,
) -> Result<Arguments<Fields>> {
    let (mut starts, mut instructions, mut knots, mut temperatures) = (
        vec![[0; 2]],
        Vec::<Instruction>::new(),
        Vec::<[f64; 2]>::new(),
        Vec::new(),
    );
    let of_states = states.flat_map(|state| {
        temperatures.push(state.temperature);
        state.listed()
    });
    for field in of_states.chain(further) {
        instructions.extend(&field.instructions);
        knots.extend(&field.knots);
        starts.push([instructions.len() as u32, knots.len() as u32]);
    }
    Ok(arguments!(Fields {
        starts: device.upload(&starts)?,
        instructions: device.upload(&instructions)?,
        knots: device.upload(&knots)?,
        temperatures: device.upload(&temperatures)?,
        species: case.species().len(),
        scalars: case.scalars.len(),
        gas_constant: case.gas.gas_constant,
    }))
}

/// What makes a state physical.
pub const PHYSICAL: &str = "density, pressure and temperature must be positive, no species' amount negative, and every value finite";

pub fn non_physical(whereabouts: String) -> Error {
    Error::input(format!("the state is not physical {whereabouts}")).help(PHYSICAL)
}
