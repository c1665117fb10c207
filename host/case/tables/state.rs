//! Reads a state: `[initial]`, or that of a boundary.

use eider_flow::turbulence::inflow::Given;
use std::path::Path;
use std::rc::Rc;

use eider_core::expression::Operation;

use super::composition::masses;
use super::rans;
use crate::case::expression::Term;
use crate::case::keys::{Keys, only};
use crate::case::profile::{Extent, Profile};
use crate::case::reader::{POSITIVE, Range, Section, Setting};
use crate::case::{Expression, Gas, RansModel, ScalarSpec, StateFields, Temperature};
use crate::chemistry::Mechanism;
use crate::error::Result;

#[rustfmt::skip]
pub const KEYS: &[Keys] = &[
    Keys::of("initial", &["rho", "p", "T", "velocity", "X", "Y", "phi", "fuel", "oxidiser", "B", "A", "profile", "nu_tilde", "k", "omega", "intensity", "viscosity_ratio", "from", "turbulence", "seed"]).with(&[
        only(&["seed"], &[], "turbulence"),
        only(&["nu_tilde"], &[], "rans.model = \"sa\""),
        only(&["k", "omega"], &[], "rans.model = \"sst\""),
        only(&["intensity", "viscosity_ratio"], &[], "[rans]"),
        only(&["X", "Y", "phi"], &[], "a mechanism"),
        only(&["B", "A"], &[], "[mhd]"),
        only(&["fuel", "oxidiser"], &["X", "Y"], "a mechanism, and phi"),
    ]),
];

#[derive(Clone, Copy)]
pub struct Fluid<'a> {
    pub gas: Gas,
    pub mechanism: Option<&'a Mechanism>,
    pub is_magnetised: bool,
    pub is_refined: bool,
    /// The pressure over the density, if that is fixed.
    pub isothermal_rt: Option<f64>,
    pub rans: Option<RansModel>,
    pub scalars: &'a [ScalarSpec],
}

impl Fluid<'_> {
    pub fn initial(
        self,
        mut table: Section,
        folder: &Path,
        warnings: &mut Vec<String>,
    ) -> Result<(StateFields, Option<Extent>)> {
        let profile = table.optional("profile", |file| {
            let path = file.path(folder)?;
            Ok((
                Profile::read(&path).map_err(|error| file.node.locate(error))?,
                path,
            ))
        })?;
        if let Some((profile, path)) = &profile {
            warnings.extend(profile.note(self.mechanism));
            table.rewrite("profile", (&*path.to_string_lossy()).into());
        }
        let profile = profile.map(|(profile, _)| profile);
        let state = self.state(&mut table, profile.as_ref())?;
        Ok((state, profile.and_then(|profile| profile.extent())))
    }

    /// The profile's columns give what the table's keys do not.
    pub fn state(self, table: &mut Section, profile: Option<&Profile>) -> Result<StateFields> {
        let (density, pressure, temperature) = self.density_and_pressure(table, profile)?;
        let (velocity, velocity_place) = match profile {
            Some(profile) if table.get("velocity").is_none() => {
                let component = |name| {
                    Ok(profile
                        .column(name, Range::Any)?
                        .unwrap_or(Expression::constant(0.0)))
                };
                let [u, v, w]: [Result<_>; 3] = ["u", "v", "w"].map(component);
                ([u?, v?, w?], profile.place.clone())
            }
            _ => velocity(table)?,
        };
        let masses = self.mechanism.map_or(Ok(Vec::new()), |mechanism| {
            masses(table, mechanism, profile)
        })?;
        let mut magnetism = Vec::new();
        if self.is_magnetised {
            // A boundary may not name A, which there is zero.
            let [field, potential] =
                ["B", "A"].map(|key| table.optional(key, |given| components(&given)));
            let given = [field?, potential?];
            if given.iter().any(Option::is_some) {
                let zero = || [0.0; 3].map(Expression::constant);
                magnetism.extend(
                    given
                        .into_iter()
                        .flat_map(|vector| vector.unwrap_or_else(zero)),
                );
            }
        }
        let (scalars, turbulence) = self.scalars(table)?;
        Ok(StateFields {
            scalars,
            turbulence,
            magnetism,
            density,
            pressure,
            temperature,
            masses,
            velocity,
            place: table.place(),
            velocity_place,
        })
    }

    fn scalars(self, table: &mut Section) -> Result<(Vec<Expression>, Given)> {
        let (mut fields, given) = match self.rans {
            Some(model) => rans::turbulence(table, model)?,
            None => (Vec::new(), Given::Variables),
        };
        for scalar in &self.scalars[fields.len()..] {
            fields.push(
                table
                    .or(&scalar.name, scalar.default)
                    .expression(Range::Any)?,
            );
        }
        Ok((fields, given))
    }

    /// A [harmless state](Self::harmless_state) with the species and scalars that the table gives.
    pub fn contents(self, table: &mut Section) -> Result<StateFields> {
        let (scalars, turbulence) = self.scalars(table)?;
        let masses = self
            .mechanism
            .map_or(Ok(Vec::new()), |mechanism| masses(table, mechanism, None))?;
        Ok(StateFields {
            masses,
            scalars,
            turbulence,
            ..self.harmless_state(table)
        })
    }

    /// For a boundary that prescribes only a part of a state.
    pub fn harmless_state(self, table: &Section) -> StateFields {
        let one = Expression::constant(1.0);
        StateFields {
            masses: vec![one.clone(); self.mechanism.map_or(0, Mechanism::species_count)],
            scalars: vec![one.clone(); self.scalars.len()],
            turbulence: Given::Variables,
            density: one.clone(),
            pressure: one,
            temperature: Temperature::InNeither,
            magnetism: Vec::new(),
            velocity: [0.0; 3].map(Expression::constant),
            place: table.place(),
            velocity_place: table.place(),
        }
    }

    fn density_and_pressure(
        self,
        table: &mut Section,
        profile: Option<&Profile>,
    ) -> Result<(Expression, Expression, Temperature)> {
        const TRIO: [&str; 3] = ["rho", "p", "T"];
        if let Some(rt) = self.isothermal_rt {
            return isothermal(table, rt);
        }
        table.at_most(2, &TRIO)?;
        let settings = TRIO.map(|key| table.get(key));
        let given = |setting: &Setting| setting.expression(POSITIVE);
        // For one gas the law folds into the expressions, which checks constants at once.
        match (&settings, self.mechanism) {
            ([Some(density), _, Some(temperature)], None) => {
                let pressure = by_gas_law(density, Operation::Multiply, temperature, self.gas)?;
                return Ok((given(density)?, pressure, Temperature::InNeither));
            }
            ([_, Some(pressure), Some(temperature)], None) => {
                let density = by_gas_law(pressure, Operation::Divide, temperature, self.gas)?;
                return Ok((density, given(pressure)?, Temperature::InNeither));
            }
            _ => {}
        }
        let [density, pressure, temperature] = settings
            .each_ref()
            .map(|setting| setting.as_ref().map(given).transpose());
        let mut fields = [density?, pressure?, temperature?];
        for index in (0..TRIO.len()).rev() {
            if let (Some(profile), None, 0..2) =
                (profile, &fields[index], fields.iter().flatten().count())
            {
                fields[index] = profile.column(TRIO[index], POSITIVE)?;
            }
        }
        match fields {
            [Some(density), Some(pressure), _] => Ok((density, pressure, Temperature::InNeither)),
            [Some(density), _, Some(temperature)] => {
                Ok((density, temperature, Temperature::InPressure))
            }
            [_, Some(pressure), Some(temperature)] => {
                Ok((temperature, pressure, Temperature::InDensity))
            }
            _ => Err(table
                .needs("two of rho, p and T")
                .help("give, for example,  p = \"atm\"  and  T = 300")),
        }
    }
}

fn isothermal(table: &mut Section, rt: f64) -> Result<(Expression, Expression, Temperature)> {
    if let Some(given) = table.get("p").or_else(|| table.get("T")) {
        let problem = format!("{} follows from mhd.sound_speed", given.name);
        return Err(given
            .node
            .error(problem)
            .help("remove it, and give rho alone"));
    }
    let density = table.require("rho", "1")?;
    let factors = [density.field(POSITIVE)?, Term::constant(rt)];
    let pressure = Term::apply(Operation::Multiply, factors.into())
        .map_err(|error| density.node.locate(error))?;
    Ok((
        density.expression(POSITIVE)?,
        density.compile(&pressure)?,
        Temperature::InNeither,
    ))
}

/// The components, and where they stand.
pub fn velocity(table: &mut Section) -> Result<([Expression; 3], String)> {
    let given = table.or_list("velocity", [0.0]);
    Ok((components(&given)?, given.node.origin.place.to_string()))
}

/// Missing ones are zero.
pub fn components(given: &Setting) -> Result<[Expression; 3]> {
    let components = given.list(1..=3, |item| item.expression(Range::Any))?;
    Ok([0, 1, 2].map(|axis| {
        components
            .get(axis)
            .cloned()
            .unwrap_or(Expression::constant(0.0))
    }))
}

/// `known` multiplied or divided by `R T`.
fn by_gas_law(
    known: &Setting,
    operation: Operation,
    temperature: &Setting,
    gas: Gas,
) -> Result<Expression> {
    let apply = |operation, operands: [Rc<Term>; 2]| {
        Term::apply(operation, operands.into()).map_err(|error| temperature.node.locate(error))
    };
    let factors = [
        Term::constant(gas.gas_constant),
        temperature.field(POSITIVE)?,
    ];
    let term = apply(
        operation,
        [known.field(POSITIVE)?, apply(Operation::Multiply, factors)?],
    )?;
    if let Some(value) = term.constant.filter(|&value| !POSITIVE.contains(value)) {
        let problem = format!(
            "the gas law gives {value:?} from {} and {}",
            known.name, temperature.name
        );
        return Err(temperature
            .node
            .error(problem)
            .help("check them and gas.R, which are in SI units"));
    }
    temperature.compile(&term)
}
