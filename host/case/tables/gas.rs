//! Reads `[gas]`, `[chemistry]` and `[les]`.

use std::path::Path;
use std::sync::Arc;

use eider_layout::mixture::SURROGATE_GAS;

use crate::case::keys::{Keys, only};
use crate::case::reader::{POSITIVE, Range, Section};
use crate::case::{Diffusion, Gas, Mixture, SubgridModel, Thickening, Transport, Viscosity};
use crate::chemistry::{Mechanism, Settings, samples};
use crate::error::Result;

#[rustfmt::skip]
pub const KEYS: &[Keys] = &[
    Keys::of("gas", &["gamma", "R", "viscosity", "prandtl", "mechanism", "phase", "transport", "scalars", "soret", "radiation"]).with(&[
        only(&["prandtl"], &["mechanism"], "a viscosity"),
        only(&["gamma", "R", "viscosity"], &["mechanism"], "one gas, and a mechanism gives its own"),
        only(&["phase", "transport", "radiation"], &[], "a mechanism"),
        only(&["soret"], &["transport"], "a mechanism, and transport = \"mixture-averaged\""),
    ]),
    Keys::of("gas.viscosity", &["reference", "T", "sutherland", "power"]),
    Keys::of("chemistry", &["enabled", "rtol", "atol", "frozen_below", "c_reg"]),
    Keys::of("les", &["model", "thickened_flame"]),
    Keys::of("les.thickened_flame", &["thickness", "speed", "T_unburnt", "T_burnt", "cells"]),
];

pub const MIXTURE_GAS: Gas = Gas {
    gamma: SURROGATE_GAS.gamma,
    gas_constant: 1.0,
};

pub(super) const DIFFUSIONS: &[(&str, Option<Diffusion>)] = &[
    ("mixture-averaged", Some(Diffusion::MixtureAveraged)),
    ("unity-lewis", Some(Diffusion::UnityLewis)),
    ("none", None),
];

pub(super) const SUBGRID_MODELS: &[(&str, SubgridModel)] = &[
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
        Some(given) if given.is_table() => viscosity_law(table.table("viscosity")?)?,
        Some(given) => Viscosity::Constant(given.number(POSITIVE)?),
    };
    Ok(Some(Transport {
        viscosity,
        prandtl: table.or("prandtl", 0.71).number(POSITIVE)?,
    }))
}

pub fn mixture(root: &mut Section, folder: &Path) -> Result<Option<Mixture>> {
    let mut table = root.table("gas")?;
    let Some(file) = table.get("mechanism") else {
        return Ok(None);
    };
    let phase = table.optional("phase", |phase| phase.text())?;
    let path = if file.text()?.starts_with(samples::PREFIX) {
        file.text()?.into()
    } else {
        file.path(folder)?
    };
    table.rewrite("mechanism", (&*path.to_string_lossy()).into());
    let mechanism =
        Mechanism::load(&path, phase.as_deref()).map_err(|error| file.node.locate(error))?;
    let transport = table.or("transport", "mixture-averaged");
    let diffusion = transport.choice(DIFFUSIONS)?;
    if let (Some(_), Some(species)) = (diffusion, mechanism.without_transport()) {
        let problem = format!("{} has no transport data for {species}", mechanism.file);
        return Err(transport
            .node
            .error(problem)
            .help("add it there, or set  transport = \"none\"  in [gas]"));
    }
    let has_soret =
        diffusion == Some(Diffusion::MixtureAveraged) && table.or("soret", false).flag()?;
    let chemistry = if mechanism.has_reactions() {
        chemistry(root.table("chemistry")?)?
    } else {
        None
    };
    Ok(Some(Mixture {
        mechanism: Arc::new(mechanism),
        diffusion,
        has_soret,
        chemistry,
    }))
}

fn chemistry(mut table: Section) -> Result<Option<Settings>> {
    let (usual, is_enabled) = (Settings::DEFAULT, table.or("enabled", true).flag()?);
    let settings = Settings {
        rtol: table
            .or("rtol", usual.rtol)
            .number(Range::Within(1e-14, 1.0))?,
        atol: table
            .or("atol", usual.atol)
            .number(Range::Within(1e-100, 1.0))?,
        frozen_below: table
            .or("frozen_below", usual.frozen_below)
            .number(Range::AtLeast(0.0))?,
        c_reg: table
            .or("c_reg", usual.c_reg)
            .number(Range::Within(0.0, 1e3))?,
    };
    Ok(is_enabled.then_some(settings))
}

pub fn les(mut table: Section) -> Result<(SubgridModel, Option<Thickening>)> {
    let model = table.or("model", "sigma").choice(SUBGRID_MODELS)?;
    Ok((model, table.optional_table("thickened_flame", thickening)?))
}

fn thickening(mut table: Section) -> Result<Thickening> {
    let unburnt_temperature = table.require("T_unburnt", "300")?.number(POSITIVE)?;
    let cells = table.or("cells", 5.0).number(POSITIVE)?;
    let thickness = table.require("thickness", "4e-4")?.number(POSITIVE)?;
    Ok(Thickening {
        cells_per_thickness: cells / thickness,
        thickness,
        speed: table.require("speed", "0.4")?.number(POSITIVE)?,
        unburnt_temperature,
        burnt_temperature: table
            .require("T_burnt", "2200")?
            .number(Range::Above(unburnt_temperature))?,
    })
}

fn viscosity_law(mut table: Section) -> Result<Viscosity> {
    let reference = table.require("reference", "1.716e-5")?.number(POSITIVE)?;
    let temperature = table.require("T", "273.15")?.number(POSITIVE)?;
    table.at_most(1, &["sutherland", "power"])?;
    Ok(match table.get("power") {
        Some(power) => Viscosity::Power {
            reference,
            temperature,
            power: power.number(Range::Within(-4.0, 4.0))?,
        },
        None => Viscosity::Sutherland {
            reference,
            temperature,
            sutherland: table
                .require("sutherland", "110.4")?
                .number(Range::AtLeast(0.0))?,
        },
    })
}
