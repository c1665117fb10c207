//! A case's states, as expressions of place and time or as profiles.

use crate::expression::{Instruction, evaluate};
use crate::math::Vector;
use crate::parallel::View;

/// A state has fields for its density, three velocity components and pressure, and then for the
/// mass of each species, in any unit, and then for each scalar.
pub const FLOW_FIELDS: usize = 5;

/// Which of a state's fields holds the temperature in place of what it is named for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Temperature {
    InNeither,
    InDensity,
    InPressure,
}

/// The fields of several states, and then any further ones. Each is an expression, or a profile along x if it has knots.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fields {
    /// Where each field's instructions and knots start, and where the last one's end.
    pub starts: View<[u32; 2]>,
    pub instructions: View<Instruction>,
    /// Pairs of x and a value, by ascending x.
    pub knots: View<[f64; 2]>,
    /// By state.
    pub temperatures: View<Temperature>,
    pub species: usize,
    pub scalars: usize,
    /// That of one gas.
    pub gas_constant: f64,
}

impl Fields {
    /// The first field of a flow's state.
    #[inline(always)]
    pub fn first_of(self, state: usize) -> usize {
        state * (FLOW_FIELDS + self.species + self.scalars)
    }

    #[inline(always)]
    pub fn states(self) -> usize {
        self.temperatures.len()
    }

    #[inline(always)]
    pub fn further(self, field: usize, position: Vector, time: f64) -> f64 {
        self.value(self.first_of(self.states()) + field, position, time)
    }

    #[inline(always)]
    pub fn scalar(self, state: usize, scalar: usize, position: Vector, time: f64) -> f64 {
        let field = self.first_of(state) + FLOW_FIELDS + self.species + scalar;
        self.value(field, position, time)
    }

    #[inline(always)]
    pub fn value(self, field: usize, position: Vector, time: f64) -> f64 {
        let [start, end] = self.starts.get_many(field);
        if end[1] > start[1] {
            let knots = self
                .knots
                .part(start[1] as usize, (end[1] - start[1]) as usize);
            return interpolate(knots.len(), |index| knots.get(index), position[0]);
        }
        let program = self
            .instructions
            .part(start[0] as usize, (end[0] - start[0]) as usize);
        run(program, position[0], position[1], position[2], time)
    }
}

/// A GPU keeps one copy of this. Its arguments travel in registers, as each byte of the deepest
/// stack is set aside for every thread that the card can hold.
#[cfg_attr(target_arch = "nvptx64", inline(never))]
#[cfg_attr(not(target_arch = "nvptx64"), inline(always))]
fn run(program: View<Instruction>, x: f64, y: f64, z: f64, time: f64) -> f64 {
    evaluate(program.len(), |index| program.get(index), [x, y, z], time)
}

/// Linear between knots, and constant beyond the ends.
#[inline(always)]
pub fn interpolate(count: usize, knot: impl Fn(usize) -> [f64; 2], x: f64) -> f64 {
    let (mut below, mut above) = (0, count - 1);
    while above - below > 1 {
        let middle = below.midpoint(above);
        if knot(middle)[0] <= x {
            below = middle
        } else {
            above = middle
        }
    }
    let ([from_x, from], [to_x, to]) = (knot(below), knot(above));
    if x >= to_x {
        to
    } else if x <= from_x {
        from
    } else {
        from + (to - from) * ((x - from_x) / (to_x - from_x))
    }
}
