//! Reads `[scheme]`, `[time]`, `[output]` and `[parallel]`.

use eider_core::math::Vector;

use super::mesh::AXES;
use super::state::Fluid;
use crate::backend::Carrier;
use crate::case::keys::{Keys, only};
use crate::case::reader::{POSITIVE, Range, Section, Setting};
use crate::case::{
    Flux, Limiter, Method, MhdSolver, Output, Parallel, Partitioner, Precision, Rans,
    Reconstruction, Scheme, Steady, StepSize, Time,
};
use crate::chemistry::Mechanism;
use crate::error::{Error, Result};
use crate::fields::QUANTITIES;

#[rustfmt::skip]
pub const KEYS: &[Keys] = &[
    Keys::of("scheme", &["reconstruction", "limiter", "flux", "low_mach", "double_flux", "tables", "viscous_order"]).with(&[
        only(&["low_mach", "double_flux", "tables", "viscous_order"], &[], "a case that has no [mhd]"),
        only(&["limiter"], &["reconstruction"], "reconstruction = \"muscl\""),
    ]),
    Keys::of("time", &["end", "steps", "cfl", "dt", "wall_limit", "steady", "tolerance", "method"]).with(&[
        only(&["tolerance"], &["steady"], "steady = true"),
    ]),
    Keys::of("output", &["every", "fields", "history_every", "checkpoint_every", "checkpoint_seconds", "keep_checkpoints", "snapshots", "forces", "surfaces", "probes"]).with(&[
        only(&["every", "fields"], &["snapshots"], "snapshots = true"),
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

const ALL_FRACTIONS: &str = "Y";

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

pub fn mhd_scheme(mut table: Section) -> Result<(Scheme, MhdSolver)> {
    table.or("reconstruction", "plm").choice(&[("plm", ())])?;
    let unused = Scheme {
        reconstruction: Reconstruction::FirstOrder,
        flux: Flux::Hll,
        low_mach: false,
        double_flux: false,
        viscous_order: 2,
        tables: None,
    };
    Ok((unused, table.or("flux", "hlld").choice(MhdSolver::BY_NAME)?))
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

pub fn output(mut table: Section, fluid: Fluid, time: Time) -> Result<Output> {
    let species = fluid.mechanism.map_or(Vec::new(), Mechanism::species_names);
    let fractions: Vec<_> = species.iter().map(|name| format!("Y_{name}")).collect();
    let quantities = || {
        QUANTITIES.iter().filter(|quantity| {
            quantity
                .needs
                .is_met(fluid.is_magnetised, fluid.rans.is_some())
        })
    };
    let transported = fluid
        .mechanism
        .map(|_| ALL_FRACTIONS)
        .into_iter()
        .chain(fluid.scalars.iter().map(|scalar| &scalar.name[..]));
    let usual: Vec<_> = quantities()
        .filter(|quantity| quantity.is_default)
        .map(|quantity| quantity.name)
        .chain(transported.clone())
        .collect();
    let names = quantities()
        .map(|quantity| quantity.name)
        .chain(transported)
        .chain(fractions.iter().map(String::as_str));
    let choices: Vec<_> = names.map(|name| (name, name)).collect();
    let probes = table.or_list::<f64>("probes", []).items();
    let mut output = Output {
        snapshots: table.or("snapshots", true).flag()?,
        every: None,
        fields: expanded(&usual, &fractions),
        history_every: table
            .or(
                "history_every",
                if time.steady.is_some() && time.method == Method::Implicit {
                    1
                } else {
                    10
                },
            )
            .count(1)?,
        checkpoint_every: table.optional("checkpoint_every", |steps| steps.count(1))?,
        checkpoint_seconds: table.or("checkpoint_seconds", 900).number(POSITIVE)?,
        keep_checkpoints: kept_checkpoints(&table.or("keep_checkpoints", 3))?,
        forces: table
            .or_list::<&str>("forces", [])
            .distinct_list(0..=usize::MAX, Setting::text)?,
        surfaces: table
            .or_list::<&str>("surfaces", [])
            .distinct_list(0..=usize::MAX, Setting::text)?,
        probes: probes.iter().map(point).collect::<Result<_>>()?,
        shortest_probe: probes.iter().map(|probe| probe.items().len()).min(),
        place: table.place(),
    };
    if output.snapshots {
        output.every = table.optional("every", |time| time.number(POSITIVE))?;
        let given = table
            .or_list("fields", usual)
            .distinct_list(1..=usize::MAX, |item| item.choice(&choices))?;
        output.fields = expanded(&given, &fractions);
    }
    Ok(output)
}

/// Puts the name of each mass fraction in place of that for all.
fn expanded(names: &[&str], fractions: &[String]) -> Vec<String> {
    let has_all = names.contains(&ALL_FRACTIONS);
    let expand = |&name: &&str| match name {
        ALL_FRACTIONS => fractions.to_vec(),
        _ if has_all && name.starts_with("Y_") => Vec::new(),
        _ => vec![name.to_owned()],
    };
    names.iter().flat_map(expand).collect()
}

fn kept_checkpoints(setting: &Setting) -> Result<Option<usize>> {
    if setting.choice(&[("all", ())]).is_ok() {
        return Ok(None);
    }
    let count = setting
        .count(1)
        .map_err(|error| error.help("give a count of at least 1, or \"all\""))?;
    Ok(Some(count as usize))
}

/// Refuses probes that lack a coordinate of a mesh of this dimension, or leave its line or plane.
pub fn check_dimension(output: &Output, dimension: usize) -> Result<()> {
    let leaves = |axis: &usize| output.probes.iter().any(|probe| probe[*axis] != 0.0);
    let problem = if let Some(axis) = output.shortest_probe.filter(|&length| length < dimension) {
        format!("has no {} coordinate", AXES[axis])
    } else if let Some(axis) = (dimension..AXES.len()).find(leaves) {
        format!("has a {} coordinate", AXES[axis])
    } else {
        return Ok(());
    };
    let point = AXES[..dimension].join(", ");
    Err(Error::input(format!(
        "a point of output.probes {problem}, but the mesh is {dimension}D"
    ))
    .at(&output.place)
    .help(format!("write  probes = [[{point}], ...]")))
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
