//! Reads `[rans]`, and the turbulence of a state.

use eider_flow::scalars::ScalarKind;
use eider_flow::turbulence::inflow::Given;

use crate::case::keys::Keys;
use crate::case::reader::{POSITIVE, Range, Section};
use crate::case::{Expression, Rans, RansModel, ScalarSpec};
use crate::error::Result;

pub const KEYS: &[Keys] = &[Keys::of("rans", &["model", "prandtl"])];

pub(super) const MODELS: &[(&str, RansModel)] =
    &[("sa", RansModel::SpalartAllmaras), ("sst", RansModel::Sst)];

pub fn rans(mut table: Section) -> Result<Rans> {
    Ok(Rans {
        model: table.or("model", "sa").choice(MODELS)?,
        prandtl: table.or("prandtl", 0.9).number(POSITIVE)?,
    })
}

/// The name of each, and a value to show in a message.
fn names(model: RansModel) -> &'static [[&'static str; 2]] {
    match model {
        RansModel::None => &[],
        RansModel::SpalartAllmaras => &[["nu_tilde", "4.5e-5"]],
        RansModel::Sst => &[["k", "1e-3"], ["omega", "1e4"]],
    }
}

pub fn variables(model: RansModel) -> impl Iterator<Item = ScalarSpec> {
    let kind = if model == RansModel::Sst {
        ScalarKind::PositiveTurbulence
    } else {
        ScalarKind::SignedTurbulence
    };
    names(model).iter().map(move |&[name, _]| ScalarSpec {
        name: name.into(),
        kind,
        default: 0.0,
    })
}

/// A field for each of the model's variables, and what they hold.
pub fn turbulence(table: &mut Section, model: RansModel) -> Result<(Vec<Expression>, Given)> {
    let (names, is_sst) = (names(model), model == RansModel::Sst);
    for &[name, _] in names {
        for ratio in ["viscosity_ratio", "intensity"] {
            table.at_most(1, &[name, ratio])?;
        }
    }
    if names.iter().any(|&[name, _]| table.get(name).is_some()) {
        let range = if is_sst {
            POSITIVE
        } else {
            Range::AtLeast(0.0)
        };
        let fields = names
            .iter()
            .map(|&[name, example]| table.require(name, example)?.expression(range));
        return Ok((fields.collect::<Result<_>>()?, Given::Variables));
    }
    let intensity = table.get("intensity");
    if intensity.is_none() && table.get("viscosity_ratio").is_none() {
        return Ok((vec![Expression::constant(0.0); names.len()], Given::Nothing));
    }
    let mut fields = vec![
        table
            .require("viscosity_ratio", "10")?
            .expression(POSITIVE)?,
    ];
    if is_sst || intensity.is_some() {
        // It is a share of the speed, so 5 is likely to be a slip for 5%.
        fields.push(
            table
                .require("intensity", "0.01")?
                .expression(Range::Within(0.0, 1.0))?,
        );
    }
    fields.truncate(names.len());
    Ok((fields, Given::Ratios))
}
