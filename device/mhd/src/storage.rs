//! How a rank's blocks of cells lie in memory.

use eider_core::clock::{Clock, Stage};
use eider_core::gas::Gas;
use eider_core::math::{Vector, add, dot, fma, max, quick_inverse, scale};
use eider_core::parallel::{Team, VECTOR_WIDTH, View, afresh};

use crate::levels::Placement;
use crate::physics::Physics;
use crate::reconstruction::Reconstruction;
use crate::runs::{OVERHANG, Run, Span};

/// The numbers of a cell, each an array of its own.
///
/// A cell holds the field on all its faces, so a ghost is a plain copy. Two cells work out the face
/// between them from the same numbers, and so agree on it to the bit.
pub mod row {
    pub const DENSITY: usize = 0;
    pub const VELOCITY: usize = 1;
    pub const PRESSURE: usize = 4;
    pub const LOWER_FIELD: usize = 5;
    pub const UPPER_FIELD: usize = 8;
    /// Fluxes need only the scalars and the rows before this, and ghosts have no others.
    pub const MOMENTUM: usize = 11;
    pub const ENERGY: usize = 14;
    /// Each is an amount in unit mass.
    pub const SCALARS: usize = 15;

    /// The row of each number that a ghost has.
    #[inline(always)]
    pub fn of_ghost(number: usize) -> usize {
        if number < MOMENTUM {
            number
        } else {
            number + (SCALARS - MOMENTUM)
        }
    }
}

/// All of a block but its arrays.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BlockShape {
    pub gas: Gas,
    pub physics: Physics,
    pub reconstruction: Reconstruction,
    pub dimension: usize,
    pub size: [usize; 3],
    /// How many levels of refinement it lies above the base.
    pub refinement: u32,
    /// The place of the first cell in the whole box at that level, and the size of that.
    pub origin: [usize; 3],
    pub whole: [usize; 3],
    pub is_periodic: [bool; 3],
    pub sides: Sides,
    /// The global id of the first cell, and the steps in it between neighbours.
    pub first_id: u64,
    pub id_strides: [usize; 3],
    /// Where the first cell is in the arrays.
    pub first: usize,
    /// Between neighbouring cells. Beyond the dimension it is zero, as `per_spacing` is.
    pub strides: [usize; 3],
    /// The cells of one block, with its ghosts.
    pub slots: usize,
    /// That of one array, which holds every block.
    pub length: usize,
    pub lower: Vector,
    pub spacing: Vector,
    pub per_spacing: Vector,
    /// The least density and pressure.
    pub floors: [f64; 2],
}

/// A [`side_bit`] for each side of a block that is of some kind.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Sides {
    /// The box ends there, and is not periodic.
    pub ends: u32,
    /// Some or all of it is a wall, or has a given state.
    pub walls: u32,
    pub given: u32,
    /// The blocks beyond are of another level.
    pub seams: u32,
    /// Between them, their outermost cells are all that touch another level, even at a corner.
    pub touching: u32,
}

/// A block. In a launch over several it is the first, at the base level, and [`Self::nth`] gives each.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Block {
    /// Of two stages, `First` is the predictor and `Last` the corrector.
    pub stage: Stage,
    pub shape: BlockShape,
    pub clock: View<Clock>,
    pub counters: View<u64>,
    /// The two levels in time that the clock knows, and then the half step.
    pub levels: View<f64>,
    /// Whether each cell has failed in this step. The corrector sets it, for the next attempt.
    pub failed: View<u32>,
    /// The share of the Lax-Friedrichs flux that each cell asks of its faces, or
    /// [`FIRST_ORDER`](super::fallback::FIRST_ORDER). A predictor does not heed it.
    pub damping: View<f32>,
    /// For each ghost, a bit for each axis along which it lies beyond a wall, and then three more for
    /// a given state. It is empty if every side has one condition throughout.
    pub conditions: View<u8>,
    /// It is empty for the one block of a uniform box.
    pub placements: View<Placement>,
}

#[derive(Clone, Copy)]
pub struct Level {
    pub values: View<f64>,
    /// That of a row.
    pub length: usize,
}

/// What a step advances in one cell.
#[derive(Clone, Copy)]
pub struct Contents {
    pub density: f64,
    pub momentum: Vector,
    pub energy: f64,
    pub lower_field: Vector,
    pub upper_field: Vector,
}

impl Contents {
    #[inline(always)]
    pub fn field(&self) -> Vector {
        scale(0.5, add(self.lower_field, self.upper_field))
    }
}

impl Level {
    #[inline(always)]
    pub fn get(self, row: usize, cell: usize) -> f64 {
        self.values.get(row * self.length + cell)
    }

    #[inline(always)]
    pub fn set(self, row: usize, cell: usize, value: f64) {
        self.values.set(row * self.length + cell, value);
    }

    /// Two cells that start at an even place, which a GPU reads at once.
    #[inline(always)]
    pub fn pair(self, row: usize, first: usize) -> [f64; 2] {
        bytemuck::cast(
            self.values
                .part(row * self.length + first, 2)
                .cast::<u128>()
                .get(0),
        )
    }

    #[inline(always)]
    pub fn set_pair(self, row: usize, first: usize, pair: [f64; 2]) {
        let to = self.values.part(row * self.length + first, 2);
        to.cast::<u128>().set(0, bytemuck::cast(pair));
    }

    #[inline(always)]
    pub fn run(self, row: usize, first: usize) -> Run {
        self.values.get_many(row * self.length + first)
    }

    #[inline(always)]
    pub fn set_run(self, row: usize, first: usize, span: Span, values: Run) {
        span.write(self.values, row * self.length + first, values);
    }

    /// Asks a CPU to fetch a run of the first rows. It may be past the end.
    #[inline(always)]
    pub fn prefetch<const ROWS: usize>(self, first: usize) {
        for row in 0..if VECTOR_WIDTH > 1 { ROWS } else { 0 } {
            self.values.prefetch_anywhere(row * self.length + first);
        }
    }

    /// As [`Self::field`].
    #[inline(always)]
    pub fn field_run(self, axis: usize, first: usize) -> Run {
        let [lower, upper] = [row::LOWER_FIELD + axis, row::UPPER_FIELD + axis];
        scale(0.5, add(self.run(lower, first), self.run(upper, first)))
    }

    #[inline(always)]
    pub fn vector(self, row: usize, cell: usize) -> Vector {
        [
            self.get(row, cell),
            self.get(row + 1, cell),
            self.get(row + 2, cell),
        ]
    }

    #[inline(always)]
    pub fn set_vector(self, row: usize, cell: usize, vector: Vector) {
        for axis in 0..3 {
            self.set(row + axis, cell, vector[axis]);
        }
    }

    /// One component at the cell's centre.
    #[inline(always)]
    pub fn field(self, axis: usize, cell: usize) -> f64 {
        0.5 * (self.get(row::LOWER_FIELD + axis, cell) + self.get(row::UPPER_FIELD + axis, cell))
    }

    #[inline(always)]
    pub fn contents(self, cell: usize) -> Contents {
        Contents {
            density: self.get(row::DENSITY, cell),
            momentum: self.vector(row::MOMENTUM, cell),
            energy: self.get(row::ENERGY, cell),
            lower_field: self.vector(row::LOWER_FIELD, cell),
            upper_field: self.vector(row::UPPER_FIELD, cell),
        }
    }
}

impl core::ops::Deref for Block {
    type Target = BlockShape;

    #[inline(always)]
    fn deref(&self) -> &BlockShape {
        &self.shape
    }
}

impl Block {
    pub const HALF_LEVEL: usize = 2;

    #[inline(always)]
    pub fn level(&self, level: usize) -> Level {
        Level {
            values: self.levels.from(level * self.rows() * self.length),
            length: self.length,
        }
    }

    /// The clock and the level that this stage takes its fluxes from, unless the run has stopped.
    #[inline(always)]
    pub fn stage_input(&self) -> Option<(Clock, Level)> {
        let clock = self.clock.get(0);
        let level = match self.stage {
            Stage::Last => Self::HALF_LEVEL,
            Stage::Middle => clock.level ^ 1,
            Stage::First | Stage::Observe => clock.level,
        };
        (clock.is_running() || self.stage == Stage::Observe).then(|| (clock, self.level(level)))
    }

    /// The time of this stage's input.
    #[inline(always)]
    pub fn stage_time(&self, clock: &Clock) -> f64 {
        match self.stage {
            Stage::Last => clock.time + 0.5 * clock.dt,
            Stage::Middle => clock.time + clock.dt,
            Stage::First | Stage::Observe => clock.time,
        }
    }

    /// Whether this stage only finds the states for the corrector's fluxes.
    #[inline(always)]
    pub fn is_predictor(&self) -> bool {
        self.stage != Stage::Last && !self.reconstruction.has_three_stages()
    }

    /// What this stage's ghosts take of each cell besides its state, as bits. With three stages the
    /// first needs dampings too, so a block finds those of its ghosts itself.
    #[inline(always)]
    pub fn marks(&self) -> View<u32> {
        if self.stage == Stage::Last && !self.reconstruction.has_three_stages() {
            self.damping.cast()
        } else {
            self.failed
        }
    }

    #[inline(always)]
    pub fn nth(&self, number: usize) -> Self {
        if self.placements.is_empty() {
            return *self;
        }
        Self {
            shape: self.shape.placed(number, self.placements.get(number)),
            ..*self
        }
    }

    /// The block that has this cell of the arrays.
    #[inline(always)]
    pub fn holding(&self, cell: usize) -> Self {
        self.nth((cell - self.lead()) / self.slots)
    }

    /// In a launch that gives each block as many teams: this team's block and its number, and the
    /// team as that block alone sees it.
    #[inline(always)]
    pub fn of_team(&self, team: Team) -> (Self, usize, Team) {
        if self.placements.is_empty() {
            return (*self, 0, team);
        }
        let (number, own) = team.among(self.placements.len());
        (self.nth(number), number, own)
    }

    /// The same block, which must be one that [`crate::stage`] can take. Saying so leaves the rest out of a kernel.
    #[inline(always)]
    pub fn ideal(&self) -> Self {
        let shape = BlockShape {
            physics: Physics::IDEAL,
            reconstruction: Reconstruction::Plm,
            sides: Sides {
                touching: 0,
                ..self.sides
            },
            // A GPU finds an address in one instruction from counts of 32 bits, and none has more.
            size: self.size.map(|count| count as u32 as usize),
            length: self.length as u32 as usize,
            ..self.shape
        };
        Self {
            shape,
            conditions: self.conditions.part(0, 0),
            ..*self
        }
    }

    /// The same block, for work in a kernel's loop whose offsets are not worth registers all through it.
    #[inline(always)]
    pub fn afresh(&self) -> Self {
        let strides = [
            afresh(self.strides[0]),
            afresh(self.strides[1]),
            afresh(self.strides[2]),
        ];
        let shape = BlockShape {
            strides,
            length: afresh(self.length),
            ..self.shape
        };
        Self { shape, ..*self }
    }

    /// Writes a cell, with the velocity and pressure that follow. Gives the pressure before its floor.
    #[inline(always)]
    pub fn store(&self, level: usize, cell: usize, contents: &Contents) -> f64 {
        let is_whole = level != Self::HALF_LEVEL || self.has_whole_half_step();
        self.write(self.level(level), cell, contents, is_whole)
    }
}

impl BlockShape {
    /// The spare numbers before the first block. Its lines of cells then start a GPU's sectors of 32 bytes.
    #[inline(always)]
    pub fn lead(&self) -> usize {
        OVERHANG + self.reconstruction.ghosts() % 4
    }

    /// Those of a whole level.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        row::SCALARS + self.physics.scalars
    }

    #[inline(always)]
    pub fn ghost_rows(&self) -> usize {
        row::MOMENTUM + self.physics.scalars
    }

    /// If not, it has only the rows before the momentum.
    #[inline(always)]
    pub fn has_whole_half_step(&self) -> bool {
        self.physics.scalars > 0 || self.reconstruction.has_three_stages()
    }

    /// A cell's velocity, its pressure before any floor, and the energy that it is to keep.
    #[inline(always)]
    pub fn derive(&self, contents: &Contents) -> (Vector, f64, f64) {
        let (velocity, ordered) = ordered_energy(contents);
        if self.physics.is_isothermal {
            let pressure = self.physics.pressure_per_density * contents.density;
            // The product makes a pressure that is not a number of any other such value.
            (velocity, fma(0.0, ordered, pressure), ordered)
        } else {
            let pressure = (self.gas.gamma - 1.0) * (contents.energy - ordered);
            (velocity, pressure, contents.energy)
        }
    }

    /// As [`Block::store`], to any rows.
    #[inline(always)]
    pub fn write(&self, to: Level, cell: usize, contents: &Contents, is_whole: bool) -> f64 {
        let (velocity, pressure, energy) = self.derive(contents);
        to.set(row::DENSITY, cell, contents.density);
        to.set_vector(row::VELOCITY, cell, velocity);
        to.set(row::PRESSURE, cell, max(pressure, self.floors[1]));
        to.set_vector(row::LOWER_FIELD, cell, contents.lower_field);
        to.set_vector(row::UPPER_FIELD, cell, contents.upper_field);
        if is_whole {
            to.set_vector(row::MOMENTUM, cell, contents.momentum);
            to.set(row::ENERGY, cell, energy);
        }
        pressure
    }

    /// The stride and the inverse of the spacing along an axis.
    #[inline(always)]
    pub fn steps_along(&self, axis: usize) -> (usize, f64) {
        (pick(self.strides, axis), component(self.per_spacing, axis))
    }

    #[inline(always)]
    pub fn cells(&self) -> usize {
        self.size[0] * self.size[1] * self.size[2]
    }

    /// The share of a base cell's volume that a cell has.
    #[inline(always)]
    pub fn share_of_base(&self) -> f64 {
        f64::from_bits(
            1.0_f64.to_bits() - ((self.dimension as u64 * u64::from(self.refinement)) << 52),
        )
    }

    /// That of a cell.
    pub fn volume(&self) -> f64 {
        self.spacing[..self.dimension].iter().product()
    }

    /// The place in the block of an owned cell, counted with x fastest.
    #[inline(always)]
    pub fn place(&self, number: usize) -> [usize; 3] {
        let (number, [x, y, _]) = (number as u32, self.size.map(|count| count as u32));
        [number % x, number / x % y, number / x / y].map(|index| index as usize)
    }

    /// Where a cell is in the arrays. A ghost's place wraps round below zero.
    #[inline(always)]
    pub fn cell(&self, place: [usize; 3]) -> usize {
        offset(self.first, place, self.strides) as u32 as usize
    }

    #[inline(always)]
    pub fn global_id(&self, place: [usize; 3]) -> u64 {
        offset(self.first_id as usize, place, self.id_strides) as u64
    }

    /// That of the centre of a cell.
    #[inline(always)]
    pub fn centre(&self, place: [usize; 3]) -> Vector {
        let steps = |axis: usize| self.origin[axis].wrapping_add(place[axis]).cast_signed();
        self.position(core::array::from_fn(|axis| steps(axis) as f64 + 0.5))
    }

    /// The position that is this many cells from the box's lower corner.
    #[inline(always)]
    pub fn position(&self, steps: Vector) -> Vector {
        core::array::from_fn(|axis| fma(steps[axis], self.spacing[axis], self.lower[axis]))
    }

    /// Raises the density and the pressure to their floors.
    #[inline(always)]
    pub fn apply_floors(&self, contents: &mut Contents) {
        contents.density = max(self.floors[0], contents.density);
        let (_, ordered) = ordered_energy(contents);
        let least = fma(self.gas.energy_per_pressure, self.floors[1], ordered);
        contents.energy = max(least, contents.energy);
    }

    /// Whether a cell needs no floor. `pressure` is as [`Self::store`] gives it.
    #[inline(always)]
    pub fn is_physical(&self, density: f64, pressure: f64) -> bool {
        (density >= self.floors[0])
            & (pressure >= self.floors[1])
            & (density + pressure).is_finite()
    }
}

/// Stands for the lower (0) or upper (1) side along an axis.
#[inline(always)]
pub const fn side_bit(axis: usize, side: usize) -> u32 {
    1 << (2 * axis + side)
}

/// Indexing with a variable, or even a `match`, would move the array out of a GPU's registers.
#[inline(always)]
pub(super) fn pick([x, y, z]: [usize; 3], axis: usize) -> usize {
    let mask = |own: usize| usize::from(axis == own).wrapping_neg();
    x & mask(0) | y & mask(1) | z & mask(2)
}

/// As [`pick`].
#[inline(always)]
pub(super) fn component(vector: Vector, axis: usize) -> f64 {
    f64::from_bits(pick(bytemuck::cast(vector), axis) as u64)
}

/// A place may wrap round below zero.
#[inline(always)]
pub(super) fn offset(mut first: usize, place: [usize; 3], strides: [usize; 3]) -> usize {
    for axis in 0..3 {
        first = first.wrapping_add(place[axis].wrapping_mul(strides[axis]));
    }
    first
}

/// The axis that comes this many after another.
#[inline(always)]
pub(super) fn turned(axis: usize, steps: usize) -> usize {
    if axis + steps < 3 {
        axis + steps
    } else {
        axis + steps - 3
    }
}

/// The velocity, and the energy of the motion and the field.
#[inline(always)]
pub(super) fn ordered_energy(contents: &Contents) -> (Vector, f64) {
    let (velocity, field) = (
        scale(quick_inverse(contents.density), contents.momentum),
        contents.field(),
    );
    (
        velocity,
        0.5 * (dot(velocity, contents.momentum) + dot(field, field)),
    )
}
