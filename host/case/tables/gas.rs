//! Reads `[gas]` and `[les]`.

use crate::case::reader::{POSITIVE, Range, Section};
use crate::case::{Gas, SubgridModel, Transport, Viscosity};
use crate::error::Result;

const SUBGRID_MODELS: &[(&str, SubgridModel)] = &[
    ("sigma", SubgridModel::Sigma),
    ("wale", SubgridModel::Wale),
    ("vreman", SubgridModel::Vreman),
];

pub fn gas(mut table: Section) -> Result<Gas> {
    Ok(Gas {
        gamma: table.or("gamma", 1.4).number(Range::Above(1.0))?,
        gas_constant: table.or("R", 287.05).number(POSITIVE)?,
    })
}

pub fn transport(mut table: Section) -> Result<Option<Transport>> {
    let viscosity = match table.get("viscosity") {
        None => return Ok(None),
        Some(given) if given.is_table() => sutherland(table.table("viscosity")?)?,
        Some(given) => Viscosity::Constant(given.number(POSITIVE)?),
    };
    Ok(Some(Transport {
        viscosity,
        prandtl: table.or("prandtl", 0.71).number(POSITIVE)?,
    }))
}

pub fn subgrid(mut table: Section) -> Result<SubgridModel> {
    table.or("model", "sigma").choice(SUBGRID_MODELS)
}

fn sutherland(mut table: Section) -> Result<Viscosity> {
    Ok(Viscosity::Sutherland {
        reference: table.require("reference", "1.716e-5")?.number(POSITIVE)?,
        temperature: table.require("T", "273.15")?.number(POSITIVE)?,
        sutherland: table
            .require("sutherland", "110.4")?
            .number(Range::AtLeast(0.0))?,
    })
}
