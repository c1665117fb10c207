//! Cells that lie side by side along x, which a CPU takes as one vector. On a GPU a run is one cell.

use eider_core::parallel::{Team, VECTOR_WIDTH, View};
use eider_core::unrolled;

use crate::storage::BlockShape;

/// A number for each cell of a run.
pub type Run = [f64; VECTOR_WIDTH];

/// Arrays end with this many spare numbers, and begin with at least as many, so that a run may overhang.
pub const OVERHANG: usize = 8;

/// Where a run is.
#[derive(Clone, Copy)]
pub struct Span {
    /// That of its first cell. A ghost's wraps round below zero.
    pub place: [usize; 3],
    /// The cells after these are past the end of the line, and what is found for them means nothing.
    pub count: usize,
}

impl Span {
    #[inline(always)]
    pub fn place_of(self, lane: usize) -> [usize; 3] {
        let [x, y, z] = self.place;
        [x.wrapping_add(lane), y, z]
    }

    #[inline(always)]
    pub fn moved(self, axis: usize, steps: isize) -> Self {
        Self {
            place: moved(self.place, axis, steps),
            ..self
        }
    }

    /// Leaves the cells past the end alone.
    #[inline(always)]
    pub fn write(self, to: View<f64>, first: usize, values: Run) {
        if VECTOR_WIDTH == 1 || self.count == VECTOR_WIDTH {
            to.set_many(first, values);
        } else {
            write_part(to, first, &values[..self.count]);
        }
    }
}

#[inline(never)]
fn write_part(to: View<f64>, first: usize, values: &[f64]) {
    for (lane, &value) in values.iter().enumerate() {
        to.set(first + lane, value);
    }
}

/// A box of places in a block.
#[derive(Clone, Copy)]
pub struct Region {
    pub start: [usize; 3],
    pub size: [usize; 3],
}

impl Region {
    #[inline(always)]
    pub fn owned(shape: &BlockShape) -> Self {
        Self {
            start: [0; 3],
            size: shape.size,
        }
    }

    /// With more layers below and above, along the axes that the mesh has.
    #[inline(always)]
    pub fn grown(self, dimension: usize, [below, above]: [usize; 2]) -> Self {
        let has = |axis: usize| usize::from(axis < dimension);
        Self {
            start: core::array::from_fn(|axis| self.start[axis].wrapping_sub(has(axis) * below)),
            size: core::array::from_fn(|axis| self.size[axis] + has(axis) * (below + above)),
        }
    }

    #[inline(always)]
    pub fn plane(self, z: usize) -> Self {
        Self {
            start: [self.start[0], self.start[1], z],
            size: [self.size[0], self.size[1], 1],
        }
    }

    /// The host gives the width of the processor that is to take them.
    #[inline(always)]
    pub fn runs(self, width: usize) -> usize {
        self.size[0].div_ceil(width) * self.size[1] * self.size[2]
    }

    #[inline(always)]
    pub fn span(self, run: usize) -> Span {
        let (run, per_line) = (run as u32, self.size[0].div_ceil(VECTOR_WIDTH) as u32);
        let (line, lines) = (run / per_line, self.size[1] as u32);
        let within = [
            (run % per_line) as usize * VECTOR_WIDTH,
            (line % lines) as usize,
            (line / lines) as usize,
        ];
        Span {
            place: core::array::from_fn(|axis| self.start[axis].wrapping_add(within[axis])),
            count: VECTOR_WIDTH.min(self.size[0] - within[0]),
        }
    }

    /// A team's share of a launch over the region.
    #[inline(always)]
    pub fn share(self, team: Team) -> impl Iterator<Item = Span> {
        team.items(self.runs(VECTOR_WIDTH)).map(
            #[inline(always)]
            move |run| self.span(run),
        )
    }

    /// This lane's share when one team takes the whole region.
    #[inline(always)]
    pub fn tasks(self, team: Team) -> impl Iterator<Item = Span> {
        team.tasks(self.runs(VECTOR_WIDTH)).map(
            #[inline(always)]
            move |run| self.span(run),
        )
    }
}

/// The same work for each cell of a run. It becomes vector code only if all of it is inlined.
#[inline(always)]
pub fn each_lane<const N: usize>(work: impl Fn(usize) -> [f64; N]) -> [Run; N] {
    let mut runs = [[0.0; VECTOR_WIDTH]; N];
    for lane in 0..VECTOR_WIDTH {
        let values = work(lane);
        for item in 0..N {
            runs[item][lane] = values[item];
        }
    }
    runs
}

/// One cell's numbers.
#[inline(always)]
pub fn in_lane<const N: usize>(runs: &[Run; N], lane: usize) -> [f64; N] {
    let mut values = [0.0; N];
    for item in 0..N {
        values[item] = runs[item][lane];
    }
    values
}

/// `array::from_fn`, which the compiler does not always inline.
#[inline(always)]
pub fn gather<const N: usize>(run: impl Fn(usize) -> Run) -> [Run; N] {
    let mut runs = [[0.0; VECTOR_WIDTH]; N];
    unrolled!(N, |item| runs[item] = run(item));
    runs
}

/// The place that is some steps along an axis.
#[inline(always)]
pub fn moved(place: [usize; 3], axis: usize, steps: isize) -> [usize; 3] {
    core::array::from_fn(|own| place[own].wrapping_add_signed(steps * isize::from(own == axis)))
}
