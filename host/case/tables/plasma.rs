//! Reads `[mhd]` with its `[scheme]`, and `[refine]`.

use eider_mhd::levels::roughness::Variable;
use eider_mhd::physics::Physics;

use crate::case::keys::{Keys, only};
use crate::case::reader::{POSITIVE, Range, Section, Setting};
use crate::case::{
    Expression, Flux, Gas, MhdReconstruction, MhdSolver, Reconstruction, ScalarSpec, Scheme,
};
use crate::error::Result;

#[rustfmt::skip]
pub const KEYS: &[Keys] = &[
    Keys::of("mhd", &["gamma", "sound_speed", "resistivity", "viscosity", "floors", "scalars"]).with(&[
        only(&["gamma"], &["sound_speed"], "a gas that is not isothermal"),
    ]),
    Keys::of("mhd.floors", &["rho", "p"]).with(&[only(&["p"], &[], "a gas that is not isothermal")]),
    Keys::of("refine", &["levels", "block", "where", "on", "threshold"]).with(&[
        only(&["threshold"], &["on", "where"], "variables in `on`"),
    ]),
];

/// What a case has in place of a flow's `[scheme]`.
pub const UNUSED_SCHEME: Scheme = Scheme {
    reconstruction: Reconstruction::FirstOrder,
    flux: Flux::Hll,
    low_mach: false,
    double_flux: false,
    viscous_order: 2,
    tables: None,
};

/// Columns of probes and checkpoints, and a field.
pub const RESERVED: [&str; 13] = [
    "B_x", "B_y", "B_z", "Bx", "By", "Bz", "Bx_lower", "By_lower", "Bz_lower", "Bx_upper",
    "By_upper", "Bz_upper", "level",
];

const MOST_LEVELS: u64 = 12;
const LARGEST_BLOCK: u64 = 256;
const VARIABLES: [(&str, Variable); 5] = [
    ("rho", Variable::Density),
    ("p", Variable::Pressure),
    ("T", Variable::Temperature),
    ("velocity", Variable::Velocity),
    ("B", Variable::Field),
];

#[derive(Clone, Copy, Debug)]
pub struct Plasma {
    pub gas: Gas,
    pub solver: MhdSolver,
    pub reconstruction: MhdReconstruction,
    /// Gravity and scalars are not in it, as a case has those of its own.
    pub physics: Physics,
    /// Of density and pressure, where the case gives them.
    pub floors: [Option<f64>; 2],
}

#[derive(Clone, Debug)]
pub struct Refine {
    /// Those above the base.
    pub levels: u32,
    /// The cells along a block's side.
    pub block: usize,
    /// The `where` key.
    pub least_level: Option<Expression>,
    pub on: Vec<Variable>,
    pub threshold: f64,
    /// Where `[refine]` stands, as `file:line`.
    pub place: String,
}

impl Refine {
    /// Whether the blocks may change during a run.
    pub fn is_adaptive(&self) -> bool {
        let moves = self.least_level.iter().any(|field| field.depends_on_time);
        self.levels > 0 && (moves || !self.on.is_empty())
    }
}

pub fn plasma(root: &mut Section) -> Result<Option<Plasma>> {
    let Some((gas, physics, floors)) = root.optional_table("mhd", physics)? else {
        return Ok(None);
    };
    let mut scheme = root.table("scheme")?;
    Ok(Some(Plasma {
        gas,
        reconstruction: (scheme.or("reconstruction", "plm")).choice(MhdReconstruction::BY_NAME)?,
        solver: scheme.or("flux", "hlld").choice(MhdSolver::BY_NAME)?,
        physics,
        floors,
    }))
}

fn physics(mut table: Section) -> Result<(Gas, Physics, [Option<f64>; 2])> {
    let sound_speed = table.optional("sound_speed", |speed| {
        speed.number(Range::Within(1e-100, 1e100))
    })?;
    let gamma = match sound_speed {
        Some(_) => 1.0,
        None => table.or("gamma", "5/3").number(Range::Above(1.0))?,
    };
    let mut diffusivity = |key| table.optional(key, |given| given.number(Range::AtLeast(0.0)));
    let physics = Physics {
        viscosity: diffusivity("viscosity")?.unwrap_or(0.0),
        resistivity: diffusivity("resistivity")?.unwrap_or(0.0),
        pressure_per_density: sound_speed.map_or(0.0, |speed| speed * speed),
        is_isothermal: sound_speed.is_some(),
        ..Physics::IDEAL
    };
    let floors = table.optional_table("floors", |mut floors| {
        let mut floor = |key| floors.optional(key, |given| given.number(POSITIVE));
        Ok([
            floor("rho")?,
            if physics.is_isothermal {
                None
            } else {
                floor("p")?
            },
        ])
    })?;
    let gas_constant = 1.0;
    Ok((
        Gas {
            gamma,
            gas_constant,
        },
        physics,
        floors.unwrap_or_default(),
    ))
}

pub fn refine(mut table: Section, plasma: Plasma, scalars: &[ScalarSpec]) -> Result<Refine> {
    let levels = table.require("levels", "2")?;
    if levels.count(0)? > MOST_LEVELS {
        return Err(levels
            .must_be(format!("at most {MOST_LEVELS}"))
            .help("give the base more cells"));
    }
    let least_level = table.optional("where", |given| given.expression(Range::AtLeast(0.0)))?;
    let usual: &[&str] = if least_level.is_some() {
        &[]
    } else {
        &["rho", "p"]
    };
    let of_scalars = (0..)
        .zip(scalars)
        .map(|(number, scalar)| (&*scalar.name, Variable::Scalar(number)));
    let choices: Vec<_> = VARIABLES.into_iter().chain(of_scalars).collect();
    let on = (table.or_list("on", usual.iter().copied()))
        .list(0..=choices.len(), |item| item.choice(&choices))?;
    Ok(Refine {
        levels: levels.count(0)? as u32,
        block: block(&table.or("block", 16), plasma.reconstruction)?,
        least_level,
        threshold: if on.is_empty() {
            0.0
        } else {
            table.or("threshold", 0.01).number(POSITIVE)?
        },
        on,
        place: table.place(),
    })
}

fn block(given: &Setting, reconstruction: MhdReconstruction) -> Result<usize> {
    let (cells, least) = (given.count(1)?, 2 * reconstruction.ghosts() as u64);
    if cells % 2 == 0 && (least..=LARGEST_BLOCK).contains(&cells) {
        return Ok(cells as usize);
    }
    Err(given
        .must_be(format!("an even number from {least} to {LARGEST_BLOCK}"))
        .help("16 suits most cases; `ppm` and `wenoz` need 8 or more"))
}
