//! The kernels that take each owned cell alone: its first state, its stable step and its integrals.

use super::riemann::{Face, Side};
use super::storage::{Block, Contents, row};
use crate::clock::tally;
use crate::fields::{FLOW_FIELDS, Fields};
use crate::math::{Vector, dot, fma, length, max, scale, subtract};
use crate::parallel::{Team, View, rolled};
use crate::sum::{LIMBS, PartialSum};

/// A state has the fields of a flow's, then B and then its potential A.
pub const FIELDS_PER_STATE: usize = FLOW_FIELDS + 6;
/// The names of the integrals, in the order of their sums.
pub const INTEGRALS: [&str; 5] = [
    "mass",
    "energy",
    "kinetic_energy",
    "enstrophy",
    "magnetic_energy",
];

/// The largest values in the block. Each word is a value's bits turned over, so the least wins.
pub mod largest {
    pub const DIVERGENCE: usize = 0;
    pub const FIELD: usize = 1;
    pub const DENSITY: usize = 2;
    pub const PRESSURE: usize = 3;
    pub const COUNT: usize = 4;
}

/// One state of a case, at one time.
pub(super) struct Prescription<'a> {
    pub block: &'a Block,
    pub fields: Fields,
    pub state: usize,
    pub time: f64,
}

impl Prescription<'_> {
    /// The first rows of the cell with this lowest corner. Along an axis that `wraps`, its upper face
    /// is the box's first, which must have the same bits as seen from both sides.
    #[inline(always)]
    pub fn values(&self, corner: Vector, wraps: [bool; 3]) -> [f64; row::MOMENTUM] {
        let (block, mut values) = (self.block, [0.0; row::MOMENTUM]);
        for row in 0..rolled(row::MOMENTUM) {
            let (mut steps, mut terms) = (corner.map(|steps| steps + 0.5), 1);
            let axis = (row + 1) % 3;
            if row >= row::LOWER_FIELD {
                let upper = if wraps[axis] { 0.0 } else { corner[axis] + 1.0 };
                (steps[axis], terms) = (
                    if row < row::UPPER_FIELD {
                        corner[axis]
                    } else {
                        upper
                    },
                    5,
                );
            }
            // A face has its own field, and the circulation of A around its four edges.
            let mut parts = [0.0; 5];
            for term in 0..rolled(terms) {
                let (mut field, mut steps) =
                    (if terms == 1 { row } else { FLOW_FIELDS + axis }, steps);
                if term > 0 {
                    let towards = (axis + term.div_ceil(2)) % 3;
                    field = FLOW_FIELDS + 3 + (3 - axis - towards);
                    steps[towards] += if term % 2 == 1 { 0.5 } else { -0.5 };
                }
                parts[term] = self.fields.value(
                    self.state * FIELDS_PER_STATE + field,
                    block.position(steps),
                    self.time,
                );
            }
            let slope = |steps: usize| {
                block.per_spacing[(axis + steps) % 3] * (parts[2 * steps - 1] - parts[2 * steps])
            };
            values[row] = parts[0] + (slope(1) - slope(2));
        }
        values
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct InitialArguments {
    pub block: Block,
    /// Its first state is the initial one.
    pub fields: Fields,
    pub is_periodic: [bool; 3],
}

/// Writes level 0, and counts a cell that is not physical as failed.
#[inline(always)]
pub fn initial_state(arguments: &InitialArguments, team: Team) {
    let block = &arguments.block;
    for number in team.items(block.cells()) {
        let place = block.place(number);
        let global: [_; 3] = core::array::from_fn(|axis| block.origin[axis] + place[axis]);
        let wraps = core::array::from_fn(|axis| {
            arguments.is_periodic[axis] && global[axis] + 1 == block.whole[axis]
        });
        let prescription = Prescription {
            block,
            fields: arguments.fields,
            state: 0,
            time: 0.0,
        };
        let values = prescription.values(global.map(|index| index as f64), wraps);
        let vector = |row: usize| [values[row], values[row + 1], values[row + 2]];
        let (density, velocity, pressure) = (
            values[row::DENSITY],
            vector(row::VELOCITY),
            values[row::PRESSURE],
        );
        let mut contents = Contents {
            density,
            momentum: scale(density, velocity),
            energy: 0.0,
            lower_field: vector(row::LOWER_FIELD),
            upper_field: vector(row::UPPER_FIELD),
        };
        let ordered =
            0.5 * (dot(contents.momentum, velocity) + dot(contents.field(), contents.field()));
        contents.energy = fma(block.gas.energy_per_pressure, pressure, ordered);
        if !(block.store(0, block.cell(place), &contents) && density > 0.0 && pressure > 0.0) {
            block
                .tallies
                .atomic_min(tally::FAILED_CELL, block.global_id(place));
        }
    }
}

/// Works out velocities and pressures again, once a checkpoint has given the rest.
#[inline(always)]
pub fn restore(block: &Block, team: Team) {
    let level = block.clock.get(0).level;
    for number in team.items(block.cells()) {
        let cell = block.cell(block.place(number));
        block.store(level, cell, &block.level(level).contents(cell));
    }
}

/// The time that the fastest wave takes to cross a cell along any axis.
#[inline(always)]
pub fn crossing_time(block: &Block, value: impl Fn(usize) -> f64) -> f64 {
    let field = |axis: usize| {
        0.5 * (value(row::LOWER_FIELD + axis % 3) + value(row::UPPER_FIELD + axis % 3))
    };
    let mut rate = 0.0;
    for axis in 0..3 {
        let normal_field = field(axis).abs() + (value(row::LOWER_FIELD + axis) - field(axis)).abs();
        let side = Side {
            density: value(row::DENSITY),
            speed: value(row::VELOCITY + axis),
            sideways: [0.0; 2],
            pressure: value(row::PRESSURE),
            field: [field(axis + 1), field(axis + 2)],
        };
        let fastest = side.speed.abs()
            + Face {
                gas: block.gas,
                normal_field,
            }
            .fast_speed(side);
        rate = max(fastest * block.per_spacing[axis], rate);
    }
    1.0 / rate
}

#[inline(always)]
pub fn time_step(block: &Block, team: Team) {
    let Some((_, level)) = block.stage_input() else {
        return;
    };
    for number in team.items(block.cells()) {
        let cell = block.cell(block.place(number));
        // Positive numbers are ordered as their bits are.
        block.tallies.atomic_min(
            tally::STABLE_DT,
            crossing_time(block, |row| level.get(row, cell)).to_bits(),
        );
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SumArguments {
    pub block: Block,
    /// Exact sums over cells, which are zero at the start.
    pub sums: View<u64>,
    pub largest: View<u64>,
}

/// The ghosts must be up to date.
#[inline(always)]
pub fn integrate(arguments: &SumArguments, team: Team) {
    let (block, mut most) = (&arguments.block, [0.0; largest::COUNT]);
    let level = block.level(block.clock.get(0).level);
    let mut sums: [_; INTEGRALS.len()] =
        core::array::from_fn(|index| PartialSum::new(arguments.sums.part(index * LIMBS, LIMBS)));
    for number in team.share(block.cells()) {
        let cell = block.cell(block.place(number));
        let (contents, velocity) = (level.contents(cell), level.vector(row::VELOCITY, cell));
        let slope = |of: usize, along: usize| {
            let (row, stride) = (row::VELOCITY + of % 3, block.strides[along % 3]);
            0.5 * block.per_spacing[along % 3]
                * (level.get(row, cell + stride) - level.get(row, cell - stride))
        };
        let vorticity: Vector =
            core::array::from_fn(|axis| slope(axis + 2, axis + 1) - slope(axis + 1, axis + 2));
        let field = contents.field();
        let terms = [
            contents.density,
            contents.energy,
            0.5 * dot(contents.momentum, velocity),
            0.5 * dot(vorticity, vorticity),
            0.5 * dot(field, field),
        ];
        for index in 0..INTEGRALS.len() {
            sums[index].add(terms[index]);
        }
        let divergence = dot(
            subtract(contents.upper_field, contents.lower_field),
            block.per_spacing,
        );
        let values = [
            divergence.abs(),
            max(length(contents.lower_field), length(field)),
            contents.density,
            level.get(row::PRESSURE, cell),
        ];
        most = core::array::from_fn(|index| max(values[index], most[index]));
    }
    sums.iter_mut().for_each(PartialSum::flush);
    for index in 0..largest::COUNT {
        arguments.largest.atomic_min(index, !most[index].to_bits());
    }
}
