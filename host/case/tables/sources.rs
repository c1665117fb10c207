//! Reads `[source]` and `[[sponge]]`, and finds the other sources that a case asks for.

use eider_core::math::{Vector, normalised};
use eider_flow::sources::Source;
use eider_flow::sources::axisymmetric::Axisymmetric;
use eider_flow::sources::body::Body;
use eider_flow::sources::gravity::Gravity;
use eider_flow::sources::mass_flux::MassFlux;
use eider_flow::sources::radiation::{EMITTERS, Radiation};
use eider_flow::sources::sponge;

use super::mesh::AXES;
use super::run::point;
use super::state::{Fluid, components};
use crate::case::keys::{Keys, only};
use crate::case::reader::{Range, Section};
use crate::case::{Expression, MeshSettings, StateFields};
use crate::chemistry::Mechanism;
use crate::error::{Error, Result};

#[rustfmt::skip]
pub const KEYS: &[Keys] = &[
    Keys::of("source", &["gravity", "force", "heat", "mass_flux"]),
    Keys::of("sponge", &["rate", "rho", "p", "T", "velocity", "X", "Y", "phi", "fuel", "oxidiser"]).with(&[
        only(&["X", "Y", "phi"], &[], "a mechanism"),
        only(&["fuel", "oxidiser"], &["X", "Y"], "a mechanism, and phi"),
    ]),
    Keys::of("gas.radiation", &["T"]),
];

#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub terms: Vec<Source>,
    /// The three components of the force and then the heat, if the case gives either.
    pub body: Option<[Expression; 4]>,
    pub sponges: Vec<Sponge>,
    /// Where `[source]` stands, if it does.
    pub place: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Sponge {
    pub rate: Expression,
    /// Its variables of turbulence are not used.
    pub state: StateFields,
}

impl Sources {
    pub fn gravity(&self) -> Option<Vector> {
        self.terms.iter().find_map(|term| match term {
            Source::Gravity(gravity) => Some(gravity.acceleration),
            _ => None,
        })
    }

    pub fn mass_flux(&self) -> Option<MassFlux> {
        self.terms.iter().find_map(|term| match term {
            Source::MassFlux(held) => Some(*held),
            _ => None,
        })
    }

    /// Where one that depends on t stands.
    pub fn varying(&self) -> Option<String> {
        let varies = |field: &Expression| field.depends_on_time;
        let sponge = (self.sponges.iter())
            .find(|sponge| varies(&sponge.rate) || sponge.state.listed().any(varies));
        let has_body = self.body.iter().flatten().any(varies);
        (self.place.clone().filter(|_| has_body))
            .or(sponge.map(|sponge| sponge.state.place.clone()))
    }

    pub fn refusal(&self, problem: impl ToString) -> Error {
        Error::input(problem.to_string()).at(self.place.as_deref().unwrap_or_default())
    }

    /// Refuses a push out of a mesh of this dimension, and a uniform one that is radial.
    pub fn check_dimension(&self, dimension: usize, is_axisymmetric: bool) -> Result<()> {
        let leaves = |vector: Vector, axes: usize| (axes..3).find(|&axis| vector[axis] != 0.0);
        let uniform = if is_axisymmetric { 1 } else { dimension };
        let force = self
            .body
            .as_ref()
            .map(|body| [0, 1, 2].map(|axis| body[axis].as_constant().unwrap_or(1.0)));
        let pushes = [
            ("gravity", self.gravity(), uniform),
            (
                "mass_flux",
                self.mass_flux().map(|held| held.direction),
                uniform,
            ),
            ("force", force, dimension),
        ];
        for (key, vector, axes) in pushes {
            if let Some(axis) = vector.and_then(|vector| leaves(vector, axes)) {
                let mesh = match axis < dimension {
                    true => "axisymmetric".into(),
                    false => format!("{dimension}D"),
                };
                let problem = format!(
                    "source.{key} has a {} component, but the mesh is {mesh}",
                    AXES[axis]
                );
                return Err(self
                    .refusal(problem)
                    .help("make that component 0, or leave it out"));
            }
        }
        Ok(())
    }
}

pub fn sources(root: &mut Section, mesh: &MeshSettings, fluid: Fluid) -> Result<Sources> {
    let mut sources = root.optional_table("source", given)?.unwrap_or_default();
    if mesh.axisymmetric {
        sources.terms.insert(0, Source::Axisymmetric(Axisymmetric));
    }
    for table in root.tables("sponge")? {
        sources.sponges.push(sponge(table, fluid)?);
    }
    if !sources.sponges.is_empty() {
        sources.terms.push(Source::Sponge(sponge::Sponge));
    }
    if let Some(mechanism) = fluid.mechanism {
        let radiation = |table: Section| radiation(table, mechanism);
        (sources.terms).extend(root.table("gas")?.optional_table("radiation", radiation)?);
    }
    Ok(sources)
}

fn given(mut table: Section) -> Result<Sources> {
    let mut terms = Vec::new();
    let gravity = table.optional("gravity", |given| match given.is_list() {
        true => point(&given),
        false => Err(given
            .must_be("a vector")
            .help("give its direction too, as in  gravity = [0, -9.81]")),
    })?;
    if let Some(acceleration) = gravity.filter(|&vector| vector != [0.0; 3]) {
        terms.push(Source::Gravity(Gravity { acceleration }));
    }
    let (force, heat) = (
        table.optional("force", |given| components(&given))?,
        table.optional("heat", |given| given.expression(Range::Any))?,
    );
    let body = (force.is_some() || heat.is_some()).then(|| {
        let [x, y, z] = force.unwrap_or([0.0; 3].map(Expression::constant));
        let pushes = [&x, &y, &z].map(|component| component.as_constant() != Some(0.0));
        terms.push(Source::Body(Body { pushes }));
        [x, y, z, heat.unwrap_or(Expression::constant(0.0))]
    });
    if let Some(given) = table.get("mass_flux") {
        let vector = point(&given)?;
        if vector == [0.0; 3] {
            return Err(given
                .must_be("a vector that has a direction")
                .help("remove it, to leave the flow undriven"));
        }
        let (direction, size) = normalised(vector);
        terms.push(Source::MassFlux(MassFlux { direction, size }));
    }
    Ok(Sources {
        terms,
        body,
        sponges: Vec::new(),
        place: Some(table.place()),
    })
}

fn sponge(mut table: Section, fluid: Fluid) -> Result<Sponge> {
    let rate = table.require("rate", "\"100*max(x - 9, 0)^2\"")?;
    let variables = fluid.rans.map_or(0, |model| model.variables());
    let laminar = Fluid {
        rans: None,
        is_magnetised: false,
        scalars: &fluid.scalars[variables..],
        ..fluid
    };
    let mut state = laminar.state(&mut table, None)?;
    (state.scalars).splice(..0, vec![Expression::constant(0.0); variables]);
    Ok(Sponge {
        rate: rate.expression(Range::AtLeast(0.0))?,
        state,
    })
}

fn radiation(mut table: Section, mechanism: &Mechanism) -> Result<Source> {
    let names = mechanism.species_names();
    let find = |emitter: &str| {
        names
            .iter()
            .position(|name| name.eq_ignore_ascii_case(emitter))
    };
    let species = EMITTERS.map(|emitter| find(emitter).map(|species| species as u32));
    if species == [None; EMITTERS.len()] {
        let problem = format!("none of the gases that radiate is in {}", mechanism.file);
        return Err(Error::input(problem).at(table.place()).help(format!(
            "remove radiation, which is that of {}",
            EMITTERS.join(", ")
        )));
    }
    Ok(Source::Radiation(Radiation {
        temperature: table.require("T", "300")?.number(Range::AtLeast(0.0))?,
        species,
    }))
}
