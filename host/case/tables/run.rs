//! Reads `[scheme]`, `[time]`, `[output]` and `[parallel]`.

use eider_core::math::Vector;

use crate::backend::Carrier;
use crate::case::keys::{Keys, only};
use crate::case::reader::{POSITIVE, Range, Section, Setting};
use crate::case::{
    Flux, Limiter, Method, Parallel, Partitioner, Precision, Rans, Reconstruction, Scheme, Steady,
    StepSize, Time,
};
use crate::error::Result;

#[rustfmt::skip]
pub const KEYS: &[Keys] = &[
    Keys::of("scheme", &["reconstruction", "limiter", "flux", "low_mach", "double_flux", "tables", "viscous_order"]).with(&[
        only(&["low_mach", "double_flux", "tables", "viscous_order"], &[], "a case that has no [mhd]"),
        only(&["limiter"], &["reconstruction"], "reconstruction = \"muscl\""),
    ]),
    Keys::of("time", &["end", "steps", "cfl", "dt", "wall_limit", "steady", "tolerance", "method", "multirate", "long_steps"]).with(&[
        only(&["tolerance"], &["steady"], "steady = true"),
    ]),
    Keys::of("parallel", &["partition", "exchange"]),
];

type ReadReconstruction = fn(&mut Section) -> Result<Reconstruction>;

pub(super) const RECONSTRUCTIONS: &[(&str, ReadReconstruction)] = &[
    ("first-order", |_| Ok(Reconstruction::FirstOrder)),
    ("muscl", muscl),
    ("teno3", |_| Ok(Reconstruction::Teno { order: 3 })),
    ("teno4", |_| Ok(Reconstruction::Teno { order: 4 })),
    ("teno5", |_| Ok(Reconstruction::Teno { order: 5 })),
    ("teno6", |_| Ok(Reconstruction::Teno { order: 6 })),
];

pub(super) const LIMITERS: &[(&str, Limiter)] = &[
    ("venkatakrishnan", Limiter::Venkatakrishnan),
    ("barth-jespersen", Limiter::BarthJespersen),
    ("none", Limiter::None),
];

pub(super) const PRECISIONS: &[(&str, Option<Precision>)] = &[
    ("auto", None),
    ("f64", Some(Precision::Double)),
    ("f32", Some(Precision::Single)),
];

pub(super) const METHODS: &[(&str, Method)] = &[
    ("explicit", Method::Explicit),
    ("implicit", Method::Implicit),
];

pub(super) const PARTITIONERS: &[(&str, Partitioner)] = &[
    ("multi-jagged", Partitioner::MultiJagged),
    ("hilbert", Partitioner::Hilbert),
    ("graph", Partitioner::Graph),
];

impl Partitioner {
    pub fn name(self) -> &'static str {
        let choice = PARTITIONERS.iter().find(|(_, choice)| *choice == self);
        choice.expect("every partitioner is listed").0
    }
}

pub fn scheme(mut table: Section, rans: Option<Rans>, is_mixture: bool) -> Result<Scheme> {
    let usual = if rans.is_some() { "muscl" } else { "teno5" };
    let reconstruction = table.or("reconstruction", usual).choice(RECONSTRUCTIONS)?(&mut table)?;
    let allows_fourth_order = matches!(reconstruction, Reconstruction::Teno { order: 4.. })
        && rans.is_none()
        && !is_mixture;
    Ok(Scheme {
        reconstruction,
        flux: table.or("flux", "hllc").choice(Flux::BY_NAME)?,
        low_mach: table.or("low_mach", true).flag()?,
        tables: table.or("tables", "auto").choice(PRECISIONS)?,
        double_flux: table.or("double_flux", false).flag()?,
        viscous_order: viscous_order(
            &table.or("viscous_order", if allows_fourth_order { 4 } else { 2 }),
        )?,
    })
}

fn muscl(table: &mut Section) -> Result<Reconstruction> {
    let limiter = table.or("limiter", "venkatakrishnan").choice(LIMITERS)?;
    Ok(Reconstruction::Muscl { limiter })
}

pub fn parallel(mut table: Section) -> Result<Parallel> {
    Ok(Parallel {
        partitioner: table.or("partition", "multi-jagged").choice(PARTITIONERS)?,
        carrier: table.or("exchange", "auto").choice(Carrier::BY_NAME)?,
    })
}

pub fn time(mut table: Section, explicit_cfl: f64, scheme: Scheme) -> Result<Time> {
    let steady = steady(&mut table)?;
    let usual_method = if steady.is_some() && !scheme.double_flux {
        "implicit"
    } else {
        "explicit"
    };
    let method = table.or("method", usual_method).choice(METHODS)?;
    let (usual_steps, usual_cfl) = match method {
        Method::Explicit => (100_000, explicit_cfl),
        Method::Implicit => (1000, 5.0),
    };
    if method == Method::Implicit && steady.is_none() {
        table.require("dt", "1e-3")?;
    }
    let end = table.optional("end", |end| end.number(POSITIVE))?;
    let steps = match steady {
        Some(_) => Some(table.or("steps", usual_steps).count(0)?),
        None => table.optional("steps", |steps| steps.count(0))?,
    };
    if end.is_none() && steps.is_none() {
        return Err(table
            .needs("end or steps")
            .help("add, for example,  end = 0.2  or  steps = 100"));
    }
    table.at_most(1, &["cfl", "dt"])?;
    let is_chosen = table.get("cfl").is_some() || table.get("dt").is_some();
    let step_size = match table.get("dt") {
        Some(step) => StepSize::Fixed(step.number(POSITIVE)?),
        None => StepSize::Cfl(table.or("cfl", usual_cfl).number(POSITIVE)?),
    };
    Ok(Time {
        wall_limit: table.optional("wall_limit", |limit| limit.number(POSITIVE))?,
        end,
        steps,
        step_size,
        steady,
        method,
        multirate: table.or("multirate", true).flag()?,
        long_steps: table.or("long_steps", !is_chosen).flag()?,
    })
}

fn steady(table: &mut Section) -> Result<Option<Steady>> {
    if !table.or("steady", false).flag()? {
        return Ok(None);
    }
    let tolerance = table
        .or("tolerance", 1e-6)
        .number(Range::Within(0.0, 1.0))?;
    Ok(Some(Steady { tolerance }))
}

pub(super) fn point(setting: &Setting) -> Result<Vector> {
    let coordinates = setting.list(1..=3, |item| item.number(Range::Any))?;
    Ok([0, 1, 2].map(|axis| coordinates.get(axis).copied().unwrap_or(0.0)))
}

fn viscous_order(setting: &Setting) -> Result<usize> {
    match setting.count(0)? {
        order @ (2 | 4) => Ok(order as usize),
        _ => Err(setting
            .must_be("2 or 4")
            .help("4 needs teno4 or above, and 2 is cheaper")),
    }
}
