//! The checked settings of a case.

use std::path::PathBuf;
use std::sync::Arc;

pub use eider_device::fields::Temperature;
pub use eider_device::flow::mixture::Thickening;
pub use eider_device::flow::{flux::Flux, limiter::Limiter, subgrid::SubgridModel};
pub use eider_device::mhd::riemann::Solver as MhdSolver;
pub use eider_device::teno::reals::Precision;
use eider_device::{expression::Instruction, math::Vector};

use super::profile::Extent;
use crate::backend::Carrier;
use crate::chemistry::{self, Mechanism};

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
    pub mhd: Option<MhdSolver>,
    /// That of one gas, if it is viscous.
    pub transport: Option<Transport>,
    pub subgrid: Option<SubgridModel>,
    pub thickening: Option<Thickening>,
    pub initial: StateFields,
    /// That of the profile which the initial state reads.
    pub(crate) profile: Option<Extent>,
    pub boundaries: Vec<BoundaryEntry>,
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

    /// None for one gas.
    pub fn species(&self) -> Vec<&str> {
        self.mixture
            .as_ref()
            .map_or(Vec::new(), |mixture| mixture.mechanism.species_names())
    }

    /// The mechanism and the settings of its integrator, if the flow reacts.
    pub fn chemistry(&self) -> Option<(&Mechanism, &chemistry::Settings)> {
        let mixture = self.mixture.as_ref()?;
        Some((&mixture.mechanism, mixture.chemistry.as_ref()?))
    }
}

#[derive(Clone, Debug)]
pub struct Mixture {
    pub mechanism: Arc<Mechanism>,
    /// Without it, the flow is inviscid.
    pub diffusion: Option<Diffusion>,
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
}

impl Expression {
    /// It must not be a profile.
    pub fn evaluate(&self, position: Vector, time: f64) -> f64 {
        let program = &self.instructions;
        eider_device::expression::evaluate(program.len(), |index| program[index], position, time)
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
    /// Where `[mesh]` stands, as `file:line`.
    pub place: String,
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
}

impl Periodic {
    /// Whether it joins the two sides of a box along this axis.
    pub fn joins(&self, axis: usize) -> bool {
        match self {
            Self::Axis(own) => *own == axis,
            Self::Pair(one, other) => side_names(axis)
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
    /// For MHD, the three components of B and then those of A, unless neither is given.
    pub magnetism: Vec<Expression>,
    /// Missing components are zero.
    pub velocity: [Expression; 3],
    /// Where the table stands, as `file:line`.
    pub place: String,
    /// Where the velocity stands, which may be a `--set` argument.
    pub velocity_place: String,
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

#[derive(Clone, Debug)]
pub enum Condition {
    Symmetry,
    Transmissive,
    State(StateFields),
    Farfield(StateFields),
    /// Without slip.
    Wall {
        velocity: [Expression; 3],
        /// Without it, the wall is adiabatic.
        temperature: Option<Expression>,
        /// Where the velocity stands, which may be a `--set` argument.
        velocity_place: String,
    },
    Inlet {
        state: StateFields,
        nonreflecting: Option<Nonreflecting>,
    },
    Outlet {
        pressure: Expression,
        nonreflecting: Option<Nonreflecting>,
        backflow: Backflow,
    },
}

/// The gas that enters an outlet if the flow reverses. What it lacks is that of the initial state.
#[derive(Clone, Debug, Default)]
pub struct Backflow {
    pub temperature: Option<Expression>,
    /// Each species' mass, in any unit.
    pub masses: Option<Vec<Expression>>,
}

impl Condition {
    pub fn nonreflecting(&self) -> Option<Nonreflecting> {
        match self {
            Self::Inlet { nonreflecting, .. } | Self::Outlet { nonreflecting, .. } => {
                *nonreflecting
            }
            _ => None,
        }
    }

    pub fn depends_on_time(&self) -> bool {
        let varies = |field: &Expression| field.depends_on_time;
        match self {
            Self::Symmetry | Self::Transmissive => false,
            Self::State(state) | Self::Farfield(state) | Self::Inlet { state, .. } => state
                .velocity
                .iter()
                .chain([&state.density, &state.pressure])
                .chain(&state.masses)
                .any(varies),
            Self::Wall {
                velocity,
                temperature,
                ..
            } => velocity.iter().chain(temperature).any(varies),
            Self::Outlet {
                pressure, backflow, ..
            } => [pressure]
                .into_iter()
                .chain(&backflow.temperature)
                .chain(backflow.masses.iter().flatten())
                .any(varies),
        }
    }
}

/// The incoming wave relaxes at the rate `sigma a (1 - M^2) / length`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nonreflecting {
    pub length: f64,
    pub sigma: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Scheme {
    pub reconstruction: Reconstruction,
    pub flux: Flux,
    pub low_mach: bool,
    pub double_flux: bool,
    /// How TENO's tables are stored.
    pub tables: Precision,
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
    /// Seconds from the start of the process, after which the run stops with a checkpoint.
    pub wall_limit: Option<f64>,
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

#[derive(Clone, Debug)]
pub struct Output {
    /// Time between snapshots.
    pub every: Option<f64>,
    pub fields: Vec<Field>,
    /// Steps between rows of the history, at least 1.
    pub history_every: u64,
    /// Steps between checkpoints, at least 1.
    pub checkpoint_every: Option<u64>,
    /// The most wall time between them.
    pub checkpoint_seconds: f64,
    /// How many are kept, at least 1, unless all are.
    pub keep_checkpoints: Option<usize>,
    pub snapshots: bool,
    /// Names of boundaries, each given once.
    pub forces: Vec<String>,
    /// Missing coordinates are zero.
    pub probes: Vec<Vector>,
    /// The fewest coordinates that a probe was given with.
    pub shortest_probe: Option<usize>,
    /// Where `[output]` stands, as `file:line`.
    pub place: String,
}

/// Cell data that a snapshot can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Density,
    Velocity,
    Pressure,
    Temperature,
    Volume,
    Magnetic,
    /// The mass fraction of every species, or of one.
    Fractions,
    Fraction(usize),
}
