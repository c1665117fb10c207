//! Reads `[scheme]`, `[time]` and `[output]`.

use crate::case::reader::{POSITIVE, Section};
use crate::case::{Field, Flux, Output, Reconstruction, Scheme, StepSize, Time};
use crate::error::Result;

const RECONSTRUCTIONS: &[(&str, Reconstruction)] = &[
    ("first-order", Reconstruction::FirstOrder),
    ("teno3", Reconstruction::Teno { order: 3 }),
    ("teno4", Reconstruction::Teno { order: 4 }),
    ("teno5", Reconstruction::Teno { order: 5 }),
    ("teno6", Reconstruction::Teno { order: 6 }),
];

const FLUXES: &[(&str, Flux)] = &[("hllc", Flux::Hllc)];

const FIELDS: &[(&str, Field)] = &[
    ("rho", Field::Density),
    ("velocity", Field::Velocity),
    ("p", Field::Pressure),
    ("T", Field::Temperature),
    ("volume", Field::Volume),
];

impl Field {
    /// Its name in case files and snapshots.
    pub fn name(self) -> &'static str {
        FIELDS
            .iter()
            .find(|(_, field)| *field == self)
            .expect("every field is listed")
            .0
    }
}

pub fn scheme(mut table: Section) -> Result<Scheme> {
    let scheme = Scheme {
        reconstruction: table
            .or("reconstruction", "teno5")
            .choice(RECONSTRUCTIONS)?,
        flux: table.or("flux", "hllc").choice(FLUXES)?,
        low_mach: table.or("low_mach", true).flag()?,
    };
    table.or("double_flux", false).flag()?;
    table.or("tables", "f64").choice(&[("f64", ())])?;
    Ok(scheme)
}

pub fn time(mut table: Section) -> Result<Time> {
    let end = table.optional("end", |end| end.number(POSITIVE))?;
    let steps = table.optional("steps", |steps| steps.count(0))?;
    if end.is_none() && steps.is_none() {
        return Err(table
            .needs("end or steps")
            .help("add, for example,  end = 0.2  or  steps = 100"));
    }
    table.at_most(1, &["cfl", "dt"])?;
    let step_size = match table.get("dt") {
        Some(step) => StepSize::Fixed(step.number(POSITIVE)?),
        None => StepSize::Cfl(table.or("cfl", 0.8).number(POSITIVE)?),
    };
    table.or("steady", false).flag()?;
    Ok(Time {
        end,
        steps,
        step_size,
    })
}

pub fn output(mut table: Section) -> Result<Output> {
    let mut output = Output {
        snapshots: table.or("snapshots", true).flag()?,
        every: None,
        fields: FIELDS.iter().map(|(_, field)| *field).collect(),
        history_every: table.or("history_every", 10).count(1)?,
        checkpoint_every: table.optional("checkpoint_every", |steps| steps.count(1))?,
    };
    if output.snapshots {
        output.every = table.optional("every", |time| time.number(POSITIVE))?;
        output.fields = fields(&mut table)?;
    }
    Ok(output)
}

fn fields(table: &mut Section) -> Result<Vec<Field>> {
    let mut seen = Vec::new();
    let given = table.or_list("fields", FIELDS.iter().map(|(name, _)| *name));
    given.list(1..=usize::MAX, |item| {
        let field = item.choice(FIELDS)?;
        if seen.contains(&field) {
            let problem = format!("output.fields repeats {}", item.node.value);
            return Err(item.node.error(problem).help("name each field once"));
        }
        seen.push(field);
        Ok(field)
    })
}
