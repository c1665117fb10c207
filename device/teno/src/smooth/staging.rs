//! What a CPU's products keep in its first cache: the differences of some steps, and the coefficients.

use core::mem::MaybeUninit;

use eider_core::gas::MAX_VARIABLES;
use eider_core::math::{fma, subtract};
use eider_core::parallel::{GROUPS, Lane, Lanes, PARTS, unzip_groups};
use eider_layout::arrays::States;

use super::stencil::{Jumps, Stencils, sensed};

/// A value for each cell of the batch.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Cells(pub [f64; GROUPS]);
/// One entry of a stencil, one coefficient or one point.
pub(super) type Variables = [Cells; MAX_VARIABLES];
/// What the parts hold.
pub(super) type Block = [Variables; PARTS];
pub(super) const ZERO_BLOCK: Block = [[Cells([0.0; GROUPS]); MAX_VARIABLES]; PARTS];

pub(super) struct Coefficients<const TILES: usize>([[Block; 2]; TILES]);

impl<const TILES: usize> Coefficients<TILES> {
    pub const ZERO: Self = Self([[ZERO_BLOCK; 2]; TILES]);

    #[inline(always)]
    pub fn each(&self) -> &[Variables] {
        self.0.as_flattened().as_flattened()
    }

    #[inline(always)]
    pub fn blocks_mut(&mut self) -> &mut [Block] {
        self.0.as_flattened_mut()
    }

    /// A variable's from `PARTS * place` on, one in each part.
    #[inline(always)]
    pub fn by_lane(&self, place: usize, variable: usize) -> Lanes<f64> {
        let mut lanes = Lanes::all(0.0);
        for part in 0..PARTS {
            for group in 0..GROUPS {
                lanes[Lane::new(group, part)] =
                    self.each()[PARTS * place + part][variable].0[group];
            }
        }
        lanes
    }
}

/// Room for the entries of some steps.
pub(super) struct Staging<const STEPS: usize>([[MaybeUninit<Variables>; PARTS]; STEPS]);

impl<const STEPS: usize> Staging<STEPS> {
    pub const EMPTY: Self = Self([const { [const { MaybeUninit::uninit() }; PARTS] }; STEPS]);

    /// The differences at each entry of the steps from `first` on, as many as there is room for.
    /// `IS_WIDE` may be set only where there are wide registers.
    #[inline(always)]
    pub fn fill<const D: usize, const IS_WIDE: bool>(
        &mut self,
        stencils: &Stencils,
        first: usize,
        jumps: &mut Jumps,
    ) -> &[Variables] {
        let waiting = &mut self.0[..STEPS.min(stencils.steps - first)];
        for part in 0..PARTS {
            gather::<D, IS_WIDE>(stencils, [first, part], waiting, jumps);
        }
        // SAFETY: every part of every step has been written.
        unsafe { &*(&raw const *waiting.as_flattened() as *const [Variables]) }
    }
}

/// A value that every part has.
#[inline(always)]
fn by_group<T: Copy>(lanes: &Lanes<T>) -> [T; GROUPS] {
    core::array::from_fn(|group| lanes[Lane::new(group, 0)])
}

/// [`Stencils::walk`] for one part of some steps, in the order that keeps its sums in registers.
#[inline(always)]
fn gather<const D: usize, const IS_WIDE: bool>(
    stencils: &Stencils,
    [first, part]: [usize; 2],
    waiting: &mut [[MaybeUninit<Variables>; PARTS]],
    jumps: &mut Jumps,
) {
    let (mut sums, mut squares) = ([[0.0; GROUPS]; 2], [[0.0; GROUPS]; 2]);
    for sensor in 0..2 {
        for group in 0..GROUPS {
            sums[sensor][group] = jumps.sums[sensor][Lane::new(group, part)];
            squares[sensor][group] = jumps.squares[sensor][Lane::new(group, part)];
        }
    }
    let sizes = by_group(stencils.sizes);
    for (step, waiting) in (first..).zip(waiting) {
        let entry = PARTS * step + part;
        let slots: [u32; GROUPS] = stencils.slots.get_many(entry * GROUPS);
        let mut differences = [[0.0; GROUPS]; MAX_VARIABLES + 1];
        for pair in 0..States::pairs_per_slot(D) {
            let mut pairs = [[0.0; 2]; GROUPS];
            for group in 0..GROUPS {
                pairs[group] = stencils.states.pair(pair, slots[group] as usize).0;
            }
            // SAFETY: the contract of `IS_WIDE`.
            let halves = unsafe { unzip_groups::<IS_WIDE>(pairs) };
            for half in 0..2 {
                let variable = 2 * pair + half;
                differences[variable] = subtract(halves[half], by_group(&stencils.means[variable]));
            }
        }
        waiting[part].write(core::array::from_fn(|variable| {
            Cells(differences[variable])
        }));
        for sensor in 0..2 {
            for group in 0..GROUPS {
                let jump = differences[sensed(D)[sensor]][group].abs();
                let jump = if (entry as u32) < sizes[group] {
                    jump
                } else {
                    0.0
                };
                sums[sensor][group] += jump;
                squares[sensor][group] = fma(jump, jump, squares[sensor][group]);
            }
        }
    }
    for sensor in 0..2 {
        for group in 0..GROUPS {
            jumps.sums[sensor][Lane::new(group, part)] = sums[sensor][group];
            jumps.squares[sensor][Lane::new(group, part)] = squares[sensor][group];
        }
    }
}
