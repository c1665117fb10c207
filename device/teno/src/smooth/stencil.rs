//! The walk over a batch's stencils, which feeds the fit and senses how much the flow varies.

use eider_core::gas::MAX_VARIABLES;
use eider_core::math::{fma, max};
use eider_core::parallel::{Lanes, PARTS, VECTOR_WIDTH, View, WARP, Warp, unzip};
use eider_layout::arrays::States;

/// A [`eider_layout::arrays::Record`] for each lane.
pub(super) type Records = [Lanes<f64>; MAX_VARIABLES + 1];

/// The central stencils of a batch. In each step a part takes one entry.
pub(super) struct Stencils<'a> {
    pub warp: Warp,
    pub steps: usize,
    pub slots: View<u32>,
    pub states: States,
    pub means: &'a Records,
    /// Later entries are padding.
    pub sizes: &'a Lanes<u32>,
}

/// For each of [`sensed`], the sums over a part's entries of |q_k - q| and of its square.
pub(super) struct Jumps {
    pub sums: [Lanes<f64>; 2],
    pub squares: [Lanes<f64>; 2],
}

/// A fit that takes the stencils a step at a time.
pub(super) trait Stepwise {
    /// Adds to the coefficients the entries from `PARTS * step` on, of which each part has one.
    fn add_step(&mut self, step: usize, differences: &Records);
}

/// Density and pressure.
#[inline(always)]
pub(super) const fn sensed(dimension: usize) -> [usize; 2] {
    [0, dimension + 2]
}

#[inline(always)]
pub(super) fn gather<const D: usize>(states: States, slots: &Lanes<u32>) -> Records {
    let mut records = [Lanes::all(0.0); MAX_VARIABLES + 1];
    for pair in 0..States::pairs_per_slot(D) {
        [records[2 * pair], records[2 * pair + 1]] =
            unzip(|lane| states.pair(pair, slots[lane] as usize).0);
    }
    records
}

impl Jumps {
    pub const NONE: Self = Self {
        sums: [Lanes::all(0.0); 2],
        squares: [Lanes::all(0.0); 2],
    };
}

impl Stencils<'_> {
    #[inline(always)]
    pub fn walk<const D: usize>(&self, fit: &mut impl Stepwise) -> Jumps {
        let (warp, slots, states, mut jumps) = (self.warp, self.slots, self.states, Jumps::NONE);
        for lane in warp.lanes() {
            slots.prefetch(lane.0 * WARP);
        }
        // A GPU reads slots two steps ahead and states one, so that neither wait holds up the products.
        let last = self.steps - 1;
        let mut next_states = gather::<D>(states, &warp.load(slots, 0));
        let mut next_slots = warp.load(slots, last.min(1) * WARP);
        for step in 0..self.steps {
            let mut differences = if VECTOR_WIDTH == 1 {
                next_states
            } else {
                gather::<D>(states, &warp.load(slots, step * WARP))
            };
            for variable in 0..D + 3 {
                for lane in warp.lanes() {
                    differences[variable][lane] -= self.means[variable][lane];
                }
            }
            if VECTOR_WIDTH == 1 && step < last {
                next_states = gather::<D>(states, &next_slots);
                next_slots = warp.load(slots, last.min(step + 2) * WARP);
            }
            for sensor in 0..2 {
                for lane in warp.lanes() {
                    let is_central = ((PARTS * step + lane.part()) as u32) < self.sizes[lane];
                    let jump = if is_central {
                        differences[sensed(D)[sensor]][lane].abs()
                    } else {
                        0.0
                    };
                    jumps.sums[sensor][lane] += jump;
                    jumps.squares[sensor][lane] = fma(jump, jump, jumps.squares[sensor][lane]);
                }
            }
            fit.add_step(step, &differences);
        }
        jumps
    }

    /// The larger variance of |q_k - q| / q for density and pressure.
    #[inline(always)]
    pub fn variance<const D: usize>(&self, jumps: &Jumps) -> Lanes<f64> {
        let (warp, mut variance) = (self.warp, Lanes::all(0.0));
        for sensor in 0..2 {
            let (sum, square) = (
                warp.sum_parts(&jumps.sums[sensor]),
                warp.sum_parts(&jumps.squares[sensor]),
            );
            for lane in warp.lanes() {
                let size = max(f64::from(self.sizes[lane]), 1.0);
                let per_total = 1.0 / (size * self.means[sensed(D)[sensor]][lane]);
                let spread = fma(size, square[lane], -(sum[lane] * sum[lane]));
                variance[lane] = max(spread * per_total * per_total, variance[lane]);
            }
        }
        variance
    }
}
