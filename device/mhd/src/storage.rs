//! How one rank's block of cells lies in memory.

use eider_core::clock::{Clock, Stage};
use eider_core::gas::Gas;
use eider_core::math::{Vector, add, dot, fma, max, quick_inverse, scale};
use eider_core::parallel::{View, afresh};

/// The layers of ghost cells along each axis of the mesh.
pub const GHOSTS: usize = 2;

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
    /// Fluxes need only the rows before this, and ghosts and the half step have no others.
    pub const MOMENTUM: usize = 11;
    pub const ENERGY: usize = 14;
    pub const COUNT: usize = 15;
}

/// All of a block but its arrays.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BlockShape {
    pub gas: Gas,
    pub dimension: usize,
    pub size: [usize; 3],
    /// The place of the first cell in the whole box, and the size of that.
    pub origin: [usize; 3],
    pub whole: [usize; 3],
    pub is_periodic: [bool; 3],
    /// A [`side_bit`] for each side of the block that is a wall, and for each that has a given state.
    pub walls: u32,
    pub given_sides: u32,
    /// Between neighbouring cells. Beyond the dimension it is zero, as `per_spacing` is.
    pub strides: [usize; 3],
    /// The cells of one array, with the ghosts.
    pub length: usize,
    pub lower: Vector,
    pub spacing: Vector,
    pub per_spacing: Vector,
    /// The least density and pressure.
    pub floors: [f64; 2],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Block {
    /// `First` is the predictor, and `Last` the corrector.
    pub stage: Stage,
    pub shape: BlockShape,
    pub clock: View<Clock>,
    pub counters: View<u64>,
    /// The two levels that the clock knows, and then the half step.
    pub levels: View<f64>,
    /// Whether each cell has failed in this step. The corrector sets it, for the next attempt.
    pub failed: View<u32>,
    /// The share of the Lax-Friedrichs flux that each cell asks of its faces, or
    /// [`FIRST_ORDER`](super::fallback::FIRST_ORDER). Only the corrector heeds it.
    pub damping: View<f32>,
}

#[derive(Clone, Copy)]
pub struct Level {
    values: View<f64>,
    length: usize,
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
            values: self.levels.from(level * row::COUNT * self.length),
            length: self.length,
        }
    }

    /// The clock and the level that this stage takes its fluxes from, unless the run has stopped.
    #[inline(always)]
    pub fn stage_input(&self) -> Option<(Clock, Level)> {
        let clock = self.clock.get(0);
        let level = if self.stage == Stage::Last {
            Self::HALF_LEVEL
        } else {
            clock.level
        };
        (clock.is_running() || self.stage == Stage::Observe).then(|| (clock, self.level(level)))
    }

    /// What this stage reads of each cell besides its state, as bits.
    #[inline(always)]
    pub fn marks(&self) -> View<u32> {
        if self.stage == Stage::Last {
            self.damping.cast()
        } else {
            self.failed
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
        let (to, (velocity, ordered)) = (self.level(level), ordered_energy(contents));
        let pressure = (self.gas.gamma - 1.0) * (contents.energy - ordered);
        to.set(row::DENSITY, cell, contents.density);
        to.set_vector(row::VELOCITY, cell, velocity);
        to.set(row::PRESSURE, cell, max(pressure, self.floors[1]));
        to.set_vector(row::LOWER_FIELD, cell, contents.lower_field);
        to.set_vector(row::UPPER_FIELD, cell, contents.upper_field);
        if level != Self::HALF_LEVEL {
            to.set_vector(row::MOMENTUM, cell, contents.momentum);
            to.set(row::ENERGY, cell, contents.energy);
        }
        pressure
    }
}

impl BlockShape {
    /// The stride and the inverse of the spacing along an axis.
    #[inline(always)]
    pub fn steps_along(&self, axis: usize) -> (usize, f64) {
        let per_spacing = pick(bytemuck::cast(self.per_spacing), axis);
        (pick(self.strides, axis), f64::from_bits(per_spacing as u64))
    }

    #[inline(always)]
    pub fn cells(&self) -> usize {
        self.size[0] * self.size[1] * self.size[2]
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
        let mut cell = 0;
        for axis in 0..3 {
            cell += place[axis].wrapping_add(GHOSTS) * self.strides[axis];
        }
        cell
    }

    #[inline(always)]
    pub fn global_id(&self, [x, y, z]: [usize; 3]) -> u64 {
        let ([first_x, first_y, first_z], whole) = (self.origin, self.whole);
        (first_x + x + whole[0] * (first_y + y + whole[1] * (first_z + z))) as u64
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
        density >= self.floors[0] && pressure >= self.floors[1] && (density + pressure).is_finite()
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
fn ordered_energy(contents: &Contents) -> (Vector, f64) {
    let (velocity, field) = (
        scale(quick_inverse(contents.density), contents.momentum),
        contents.field(),
    );
    (
        velocity,
        0.5 * (dot(velocity, contents.momentum) + dot(field, field)),
    )
}
