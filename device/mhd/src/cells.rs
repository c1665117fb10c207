//! The kernels that take each owned cell alone: its first state and its integrals.

use eider_core::clock::counter;
use eider_core::fields::{FLOW_FIELDS, Fields};
use eider_core::math::{Vector, dot, fma, length, max, scale, subtract};
use eider_core::parallel::{Team, View, rolled};
use eider_core::sum::{LIMBS, PartialSum};

use crate::storage::{Block, Contents, row, side_bit};

/// A state has the fields of a flow's with its scalars, then B and then its potential A.
#[inline(always)]
pub fn fields_per_state(fields: Fields) -> usize {
    FLOW_FIELDS + fields.scalars + 6
}

/// The names of the integrals, in the order of their sums. That of each scalar follows.
pub const INTEGRALS: [&str; 5] = [
    "mass",
    "energy",
    "kinetic_energy",
    "enstrophy",
    "magnetic_energy",
];

/// The largest values in the block. Each word is a value's bits turned over, so the least wins.
pub mod largest {
    /// Times the cell's size over that of a base cell.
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
    pub sampling: Sampling,
}

/// B is averaged over a face, and A along an edge, at the points of the finest level. So a face has
/// the mean of the finer ones in it.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Sampling {
    pub finest_level: u32,
    /// For each component of B and then of A, three bits: the axes along which it varies.
    pub varying: u32,
}

impl Prescription<'_> {
    #[inline(always)]
    fn value(&self, field: usize, steps: Vector) -> f64 {
        let first = self.state * fields_per_state(self.fields);
        (self.fields).value(first + field, self.block.position(steps), self.time)
    }

    #[inline(always)]
    pub fn scalar(&self, scalar: usize, corner: Vector) -> f64 {
        self.value(FLOW_FIELDS + scalar, corner.map(|steps| steps + 0.5))
    }

    /// The mean of a component of B or of A about a point, over a cell's width along the axes in `spans`.
    #[inline(always)]
    fn mean(&self, component: usize, middle: Vector, spans: u32) -> f64 {
        let axes = spans & self.sampling.varying >> (3 * component);
        let depth = (self.sampling.finest_level).saturating_sub(self.block.refinement);
        let (count, per_side) = (1_usize << (depth * axes.count_ones()), 1_usize << depth);
        let (field, mut sum) = (FLOW_FIELDS + self.fields.scalars + component, -0.0);
        for mut point in 0..rolled(count) {
            let mut steps = middle;
            for axis in 0..3 {
                if axes >> axis & 1 != 0 {
                    steps[axis] += ((point % per_side) as f64 + 0.5) / per_side as f64 - 0.5;
                    point /= per_side;
                }
            }
            sum += self.value(field, steps);
        }
        sum / count as f64
    }

    /// The first rows of the cell with this lowest corner, in cells from that of the box.
    #[inline(always)]
    pub fn values(&self, corner: Vector) -> [f64; row::MOMENTUM] {
        let (block, mut values) = (self.block, [0.0; row::MOMENTUM]);
        for row in 0..rolled(row::MOMENTUM) {
            let (mut steps, axis) = (corner.map(|steps| steps + 0.5), (row + 1) % 3);
            if row < row::LOWER_FIELD {
                values[row] = self.value(row, steps);
                continue;
            }
            // A periodic face must have the same bits as seen from both sides.
            let wraps = block.is_periodic[axis] && corner[axis] + 1.0 == block.whole[axis] as f64;
            let upper = if wraps { 0.0 } else { corner[axis] + 1.0 };
            steps[axis] = if row < row::UPPER_FIELD {
                corner[axis]
            } else {
                upper
            };
            // A face has its own field, and the circulation of A around its four edges.
            let mut parts = [0.0; 5];
            for term in 0..rolled(5) {
                let (mut component, mut steps, mut spans) = (axis, steps, 7 ^ 1 << axis);
                if term > 0 {
                    let towards = (axis + term.div_ceil(2)) % 3;
                    let along = 3 - axis - towards;
                    (component, spans) = (3 + along, 1 << along);
                    steps[towards] += if term % 2 == 1 { 0.5 } else { -0.5 };
                }
                parts[term] = self.mean(component, steps, spans);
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
    pub sampling: Sampling,
}

/// Writes level 0, and counts a cell that is not physical as failed.
#[inline(always)]
pub fn initial_state(arguments: &InitialArguments, team: Team) {
    let (block, _, team) = &arguments.block.of_team(team);
    for number in team.items(block.cells()) {
        let place = block.place(number);
        let global: [_; 3] = core::array::from_fn(|axis| block.origin[axis] + place[axis]);
        let prescription = Prescription {
            block,
            fields: arguments.fields,
            state: 0,
            time: 0.0,
            sampling: arguments.sampling,
        };
        let corner = global.map(|index| index as f64);
        let values = prescription.values(corner);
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
        let mut total = density + block.store(0, block.cell(place), &contents);
        for scalar in 0..block.physics.scalars {
            let value = prescription.scalar(scalar, corner);
            (block.level(0)).set(row::SCALARS + scalar, block.cell(place), value);
            total += value;
        }
        if !(total.is_finite() && density > 0.0 && pressure > 0.0) {
            block
                .counters
                .atomic_min(counter::FAILED_CELL, block.global_id(place));
        }
    }
}

/// Works out velocities and pressures again, once a checkpoint has given the rest.
#[inline(always)]
pub fn restore(block: &Block, team: Team) {
    let (block, _, team) = &block.of_team(team);
    let level = block.clock.get(0).level;
    for number in team.items(block.cells()) {
        let cell = block.cell(block.place(number));
        block.store(level, cell, &block.level(level).contents(cell));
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
    let (block, _, team) = &arguments.block.of_team(team);
    let (share, mut most) = (block.share_of_base(), [0.0; largest::COUNT]);
    let level = block.level(block.clock.get(0).level);
    let mut sums: [_; INTEGRALS.len()] =
        core::array::from_fn(|index| PartialSum::new(arguments.sums.part(index * LIMBS, LIMBS)));
    for number in team.local_range(block.cells()) {
        let place = block.place(number);
        let cell = block.cell(place);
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
            sums[index].add(share * terms[index]);
        }
        let (within, per_spacing) = (
            subtract(contents.upper_field, contents.lower_field),
            arguments.block.per_spacing,
        );
        let mut divergence = dot(within, per_spacing).abs();
        // Two cells that disagreed on the face between them would hide a divergence in it.
        for axis in 0..3 {
            let is_end =
                place[axis] + 1 == block.size[axis] && block.sides.ends & side_bit(axis, 1) != 0;
            let ahead = level.get(row::LOWER_FIELD + axis, cell + block.strides[axis]);
            let gap = (ahead - contents.upper_field[axis]).abs() * per_spacing[axis];
            divergence = max(if is_end { 0.0 } else { gap }, divergence);
        }
        let values = [
            divergence,
            max(length(contents.lower_field), length(field)),
            contents.density,
            level.get(row::PRESSURE, cell),
        ];
        most = core::array::from_fn(|index| max(values[index], most[index]));
    }
    sums.iter_mut().for_each(PartialSum::flush);
    for scalar in 0..block.physics.scalars {
        let mut sum = PartialSum::new(
            arguments
                .sums
                .part((INTEGRALS.len() + scalar) * LIMBS, LIMBS),
        );
        for number in team.local_range(block.cells()) {
            let cell = block.cell(block.place(number));
            sum.add(share * level.get(row::DENSITY, cell) * level.get(row::SCALARS + scalar, cell));
        }
        sum.flush();
    }
    for index in 0..largest::COUNT {
        arguments.largest.atomic_min(index, !most[index].to_bits());
    }
}
