//! The checked settings of a case.

use eider_flow::turbulence::inflow::Given;
use std::path::PathBuf;
use std::sync::Arc;

use eider_core::expression::{Instruction, Operation};
use eider_core::fields::interpolate;
use eider_core::math::{Vector, dot};
use eider_flow::boundary::{Backflow, BoundaryKind};
use eider_flow::scalars::ScalarKind;
use eider_layout::table::GRADIENT_ORDER;

use super::profile::Extent;
use super::{Cue, Eddies, Origin, Output, Plasma, Refine, Sources};
use crate::backend::Carrier;
use crate::chemistry::{self, Mechanism};

pub use eider_core::fields::Temperature;
pub use eider_flow::flux::Flux;
pub use eider_flow::limiter::Limiter;
pub use eider_flow::mixture::Thickening;
pub use eider_flow::subgrid::SubgridModel;
pub use eider_flow::turbulence::RansModel;
pub use eider_layout::reals::Precision;
pub use eider_mhd::reconstruction::Reconstruction as MhdReconstruction;
pub use eider_mhd::riemann::Solver as MhdSolver;

/// A case with every default filled in and every value checked.
#[derive(Clone, Debug)]
pub struct Case {
    /// The file's stem, which names the default output folder.
    pub name: String,
    /// The file as the user named it, for messages.
    pub place: String,
    pub mesh: MeshSettings,
    /// For a mixture it is the surrogate gas, with a gas constant of 1.
    pub gas: Gas,
    pub mixture: Option<Mixture>,
    /// With it the gas has a constant of 1, and of `scheme` nothing counts.
    pub mhd: Option<Plasma>,
    pub refine: Option<Refine>,
    /// That of one gas, if it is viscous.
    pub transport: Option<Transport>,
    pub subgrid: Option<SubgridModel>,
    pub thickening: Option<Thickening>,
    pub rans: Option<Rans>,
    pub scalars: Vec<ScalarSpec>,
    pub sources: Sources,
    pub initial: StateFields,
    /// The run whose state takes the place of that.
    pub origin: Option<Origin>,
    /// What is added to either.
    pub eddies: Option<Eddies>,
    /// That of the profile which the initial state reads.
    pub(crate) profile: Option<Extent>,
    pub boundaries: Vec<BoundaryEntry>,
    /// What coefficients are relative to.
    pub reference: Option<Reference>,
    pub scheme: Scheme,
    pub time: Time,
    pub output: Output,
    pub parallel: Parallel,
    /// The case as TOML with every default filled in, which runs from any folder.
    pub filled_in: String,
    /// What its files hold that is left out.
    pub(crate) warnings: Vec<String>,
}

impl Case {
    /// What the user may not have meant.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.warnings.clone();
        if let (Some(_), MeshSource::Box(lattice), StepSize::Cfl(cfl)) =
            (self.mhd, &self.mesh.source, self.time.step_size)
            && cfl * lattice.cells.len() as f64 > 1.0
        {
            warnings.push(format!(
                "{}: cfl = {cfl} is above 1/{}, so steps are shortened wherever MHD would be unstable",
                self.place,
                lattice.cells.len()
            ));
        }
        warnings
    }

    pub fn is_viscous(&self) -> bool {
        self.transport.is_some()
            || self
                .mixture
                .as_ref()
                .is_some_and(|mixture| mixture.diffusion.is_some())
    }

    /// Whether, in 3D, the flow may have eddies that nothing averages out.
    pub fn resolves_eddies(&self) -> bool {
        self.is_viscous() && self.time.steady.is_none() && self.rans.is_none()
    }

    /// Whether its steps may be long, if its mesh is a lattice. Other fluxes and boundaries damp more, and so
    /// limit the step sooner. Species stay positive only in short steps.
    pub fn allows_long_steps(&self) -> bool {
        self.time.long_steps
            && !self.is_implicit()
            && self.mixture.is_none()
            && matches!(self.scheme.flux, Flux::Hllc | Flux::Roe)
            && (self.boundaries.iter()).all(|entry| entry.condition.kind == BoundaryKind::Symmetry)
    }

    /// Those of [`BoundaryKind::ModelledWall`], and not the wall functions of RANS.
    pub fn has_modelled_walls(&self) -> bool {
        (self.boundaries.iter()).any(|entry| entry.condition.kind == BoundaryKind::ModelledWall)
    }

    /// The fields of the sources and of the boundaries.
    pub fn forcing(&self) -> impl Iterator<Item = &Expression> {
        let (sponges, body) = (&self.sources.sponges, self.sources.body.iter().flatten());
        let given = (self.boundaries.iter()).flat_map(|entry| &entry.condition.given);
        let states = given.chain(sponges.iter().map(|sponge| &sponge.state));
        (body.chain(sponges.iter().map(|sponge| &sponge.rate)))
            .chain(states.flat_map(StateFields::listed))
    }

    pub fn is_implicit(&self) -> bool {
        self.time.method == Method::Implicit
    }

    /// That of the reconstruction.
    pub fn order(&self) -> usize {
        match self.scheme.reconstruction {
            Reconstruction::FirstOrder => 1,
            Reconstruction::Muscl { .. } => GRADIENT_ORDER,
            Reconstruction::Teno { order } => order,
        }
    }

    /// Whether some boundary is.
    pub fn is_nonreflecting(&self) -> bool {
        self.boundaries
            .iter()
            .any(|entry| entry.condition.kind.properties().is_nonreflecting)
    }

    /// None for one gas.
    pub fn species(&self) -> Vec<&str> {
        self.mixture
            .as_ref()
            .map_or(Vec::new(), |mixture| mixture.mechanism.species_names())
    }

    /// The names of the species and then of the scalars, each after its prefix.
    pub fn transported_names(&self, [for_species, for_scalars]: [&str; 2]) -> Vec<String> {
        let species = self
            .species()
            .into_iter()
            .map(|name| format!("{for_species}{name}"));
        species
            .chain(
                self.scalars
                    .iter()
                    .map(|scalar| format!("{for_scalars}{}", scalar.name)),
            )
            .collect()
    }

    /// The mechanism and the settings of its integrator, if the flow reacts.
    pub fn chemistry(&self) -> Option<(&Mechanism, &chemistry::Settings)> {
        let mixture = self.mixture.as_ref()?;
        Some((&mixture.mechanism, mixture.chemistry.as_ref()?))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Rans {
    pub model: RansModel,
    /// The turbulent one, of heat and of species.
    pub prandtl: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub velocity: Vector,
    pub density: f64,
    pub pressure: f64,
    pub area: f64,
    pub length: f64,
    /// That of the moment.
    pub centre: Vector,
    /// The side of the stream that lift is towards.
    pub up: Option<Vector>,
}

impl Reference {
    pub fn dynamic_pressure(&self) -> f64 {
        0.5 * self.density * dot(self.velocity, self.velocity)
    }
}

#[derive(Clone, Debug)]
pub struct Mixture {
    pub mechanism: Arc<Mechanism>,
    /// Without it, the flow is inviscid.
    pub diffusion: Option<Diffusion>,
    pub has_soret: bool,
    pub chemistry: Option<chemistry::Settings>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Diffusion {
    MixtureAveraged,
    UnityLewis,
}

/// A compiled expression of `x`, `y`, `z` and `t`, or a profile along `x`.
#[derive(Clone, Debug)]
pub struct Expression {
    pub instructions: Vec<Instruction>,
    /// A profile has these in place of instructions: x and a value, by ascending x.
    pub knots: Vec<[f64; 2]>,
    pub depends_on_time: bool,
    pub cues: Vec<Cue>,
}

impl Expression {
    pub fn evaluate(&self, position: Vector, time: f64) -> f64 {
        if !self.knots.is_empty() {
            return interpolate(self.knots.len(), |index| self.knots[index], position[0]);
        }
        let program = &self.instructions;
        eider_core::expression::evaluate(program.len(), |index| program[index], position, time)
    }

    /// No value between two corners is greater.
    pub fn upper_bound(&self, corners: [Vector; 2], time: f64) -> f64 {
        super::expression::bounds(&self.instructions, corners, [time; 2])[1]
    }

    /// A bit for each of x, y and z that it depends on.
    pub fn axes(&self) -> u32 {
        let uses = |axis| {
            self.instructions
                .iter()
                .any(|instruction| instruction.is(axis))
        };
        let [x, y, z] =
            [Operation::X, Operation::Y, Operation::Z].map(|axis| u32::from(uses(axis)));
        x | y << 1 | z << 2 | u32::from(!self.knots.is_empty())
    }

    /// The value, if it is the same at every place and time.
    pub fn as_constant(&self) -> Option<f64> {
        self.instructions.last()?.as_constant()
    }
}

#[derive(Clone, Debug)]
pub struct MeshSettings {
    pub source: MeshSource,
    pub periodic: Vec<Periodic>,
    /// Whether the mesh is revolved about x, with y as the radius.
    pub axisymmetric: bool,
    /// In degrees. A boundary is smooth where it bends by less.
    pub feature_angle: f64,
    /// The boundaries that `[[boundary]]` entries name.
    pub with_conditions: Vec<String>,
    /// Where `[mesh]` stands, as `file:line`.
    pub place: String,
}

impl MeshSettings {
    pub const FEATURE_ANGLE: f64 = 30.0;
}

#[derive(Clone, Debug)]
pub enum MeshSource {
    File { path: PathBuf, scale: f64 },
    Box(BoxSettings),
}

#[derive(Clone, Debug)]
pub struct BoxSettings {
    /// One count for each dimension, each at least 1.
    pub cells: Vec<usize>,
    pub lower: Vector,
    pub upper: Vector,
    /// Suits the dimension.
    pub shape: BoxShape,
    pub jitter: f64,
    /// New node coordinates, one expression for each dimension.
    pub map: Option<Vec<Expression>>,
    /// Whether `y_min` is joined to itself where the map folds it, as along the wake of a C-grid.
    pub cut: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoxShape {
    Line,
    Quad,
    Tri,
    Hex,
    Tet,
    Prism,
    Pyramid,
    Mixed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Periodic {
    /// 0 for x, 1 for y, 2 for z.
    Axis(usize),
    Pair(String, String),
    /// A pair that the mesh file lists.
    Declared([String; 2]),
}

impl Periodic {
    /// Whether it joins the two sides of a box along this axis.
    pub fn joins(&self, axis: usize) -> bool {
        match self {
            Self::Axis(own) => *own == axis,
            Self::Pair(one, other) | Self::Declared([one, other]) => side_names(axis)
                .iter()
                .all(|name| name == one || name == other),
        }
    }
}

/// Those of a box.
pub fn side_names(axis: usize) -> [String; 2] {
    ["min", "max"].map(|end| format!("{}_{end}", ["x", "y", "z"][axis]))
}

#[derive(Clone, Copy, Debug)]
pub struct Gas {
    pub gamma: f64,
    pub gas_constant: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transport {
    pub viscosity: Viscosity,
    pub prandtl: f64,
}

/// The dynamic viscosity, in Pa s.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Viscosity {
    Constant(f64),
    /// It is `reference` at `temperature`, and `sutherland` is the law's constant, in K.
    Sutherland {
        reference: f64,
        temperature: f64,
        sutherland: f64,
    },
    /// It is `reference` at `temperature`.
    Power {
        reference: f64,
        temperature: f64,
        power: f64,
    },
}

/// A state as fields.
#[derive(Clone, Debug)]
pub struct StateFields {
    pub density: Expression,
    pub pressure: Expression,
    /// Which of those two holds the temperature instead.
    pub temperature: Temperature,
    /// Each species' mass, in any unit.
    pub masses: Vec<Expression>,
    pub scalars: Vec<Expression>,
    /// What the first of those are, with a turbulence model.
    pub turbulence: Given,
    /// For MHD, the three components of B and then those of A, unless neither is given.
    pub magnetism: Vec<Expression>,
    /// Missing components are zero.
    pub velocity: [Expression; 3],
    /// Where the table stands, as `file:line`.
    pub place: String,
    /// Where the velocity stands, which may be a `--set` argument.
    pub velocity_place: String,
}

impl StateFields {
    /// At the start. A mixture has a gas constant for each species.
    pub fn pressure_and_rt(
        &self,
        position: Vector,
        gas_constant: f64,
        of_species: Option<&[f64]>,
    ) -> [f64; 2] {
        let value = |field: &Expression| field.evaluate(position, 0.0);
        let gas_constant = of_species.map_or(gas_constant, |constants| {
            let masses: Vec<_> = self.masses.iter().map(value).collect();
            let moles = masses
                .iter()
                .zip(constants)
                .map(|(mass, constant)| mass * constant);
            moles.sum::<f64>() / masses.iter().sum::<f64>()
        });
        let (first, second) = (value(&self.density), value(&self.pressure));
        match self.temperature {
            Temperature::InNeither => [second, second / first],
            Temperature::InDensity => [second, gas_constant * first],
            Temperature::InPressure => [first * gas_constant * second, gas_constant * second],
        }
    }

    /// In the order that the device takes them.
    pub fn listed(&self) -> impl Iterator<Item = &Expression> {
        let flow = [&self.density]
            .into_iter()
            .chain(&self.velocity)
            .chain([&self.pressure]);
        flow.chain(&self.masses)
            .chain(&self.scalars)
            .chain(&self.magnetism)
    }
}

#[derive(Clone, Debug)]
pub struct BoundaryEntry {
    /// Boundary names, in which `*` stands for every boundary.
    pub on: Vec<String>,
    /// The `where` key: the entry applies to faces at whose centre this is not zero.
    pub only_where: Option<Expression>,
    pub condition: Condition,
    /// Where the entry stands, as `file:line`.
    pub place: String,
}

/// A type of boundary, with what the case says of it.
#[derive(Clone, Debug)]
pub struct Condition {
    pub kind: BoundaryKind,
    /// A whole state, which has harmless values where the type prescribes none.
    pub given: Option<StateFields>,
    /// That of [`eider_flow::boundary::Boundary`], but a flow of mass is for all the entry's faces.
    pub parameter: f64,
    pub backflow: Option<Backflow>,
    /// What an inlet adds to its velocity.
    pub eddies: Option<Eddies>,
}

impl Condition {
    pub fn depends_on_time(&self) -> bool {
        let mut fields = self.given.iter().flat_map(StateFields::listed);
        self.eddies.is_some() || fields.any(|field| field.depends_on_time)
    }
}

/// A scalar that the flow carries.
#[derive(Clone, Debug)]
pub struct ScalarSpec {
    /// Its key in states, and its name in output.
    pub name: String,
    pub kind: ScalarKind,
    /// Its value in a state that gives none.
    pub default: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Scheme {
    pub reconstruction: Reconstruction,
    pub flux: Flux,
    pub low_mach: bool,
    pub double_flux: bool,
    /// 2 or 4.
    pub viscous_order: usize,
    /// How TENO's tables are stored, if the case says.
    pub tables: Option<Precision>,
}

impl Scheme {
    /// In 3D the tables fill most of the memory. Rounding them moves a solution by about 1e-8, which only order 6 resolves there.
    pub fn precision(&self, dimension: usize) -> Precision {
        let is_large =
            dimension == 3 && matches!(self.reconstruction, Reconstruction::Teno { order: ..=5 });
        self.tables.unwrap_or(if is_large {
            Precision::Single
        } else {
            Precision::Double
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reconstruction {
    FirstOrder,
    Muscl {
        limiter: Limiter,
    },
    /// Of order 3 to 6.
    Teno {
        order: usize,
    },
}

/// At least one of `end` and `steps` is set.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    pub end: Option<f64>,
    pub steps: Option<u64>,
    pub step_size: StepSize,
    /// With it, `end` is not set and the step size is a Courant number.
    pub steady: Option<Steady>,
    pub method: Method,
    /// Whether large cells may take longer steps than small ones.
    pub multirate: bool,
    /// Whether smooth flow on a lattice may take the longest step that its sound allows.
    pub long_steps: bool,
    /// Seconds from the start of the process, after which the run stops with a checkpoint.
    pub wall_limit: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Explicit,
    Implicit,
}

#[derive(Clone, Copy, Debug)]
pub struct Parallel {
    pub partitioner: Partitioner,
    /// Without it, the best that works is taken.
    pub carrier: Option<Carrier>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Partitioner {
    MultiJagged,
    Hilbert,
    Graph,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Steady {
    /// For the residual of each equation, relative to the size of its fluxes.
    pub tolerance: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StepSize {
    Cfl(f64),
    Fixed(f64),
}

impl StepSize {
    /// As a clock keeps them, with zero for the one that is not given.
    pub fn cfl_and_dt(self) -> (f64, f64) {
        match self {
            Self::Cfl(cfl) => (cfl, 0.0),
            Self::Fixed(dt) => (0.0, dt),
        }
    }
}
