//! The checked settings of a case.

use std::path::PathBuf;

use eider_device::{expression::Instruction, math::Vector};

/// A case with every default filled in and every value checked.
#[derive(Clone, Debug)]
pub struct Case {
    /// The file's stem, which names the default output folder.
    pub name: String,
    /// The file as the user named it, for messages.
    pub place: String,
    pub mesh: MeshSettings,
    pub gas: Gas,
    pub initial: StateFields,
    pub boundaries: Vec<BoundaryEntry>,
    pub scheme: Scheme,
    pub time: Time,
    pub output: Output,
    /// The case as TOML with every default filled in, which runs from any folder.
    pub filled_in: String,
}

/// A compiled expression of `x`, `y`, `z` and `t`.
#[derive(Clone, Debug)]
pub struct Expression {
    pub instructions: Vec<Instruction>,
    pub depends_on_time: bool,
}

impl Expression {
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

#[derive(Clone, Copy, Debug)]
pub struct Gas {
    pub gamma: f64,
    pub gas_constant: f64,
}

/// A state as fields. Whichever two of `rho`, `p` and `T` were given, these hold `rho` and `p`.
#[derive(Clone, Debug)]
pub struct StateFields {
    pub density: Expression,
    pub pressure: Expression,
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
}

#[derive(Clone, Copy, Debug)]
pub struct Scheme {
    pub reconstruction: Reconstruction,
    pub flux: Flux,
    pub low_mach: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reconstruction {
    FirstOrder,
    /// Of order 3 to 6.
    Teno {
        order: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flux {
    Hllc,
}

/// At least one of `end` and `steps` is set.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    pub end: Option<f64>,
    pub steps: Option<u64>,
    pub step_size: StepSize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StepSize {
    Cfl(f64),
    Fixed(f64),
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
    pub snapshots: bool,
}

/// Cell data that a snapshot can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Density,
    Velocity,
    Pressure,
    Temperature,
    Volume,
}
