//! Thirty-two lanes in step, arranged as a tensor core wants them: eight groups of four parts.

use core::ops::{Index, IndexMut};

use super::{View, target};
use crate::math::add_products;

pub const GROUPS: usize = 8;
pub const PARTS: usize = 4;
pub const WARP: usize = GROUPS * PARTS;

#[derive(Clone, Copy)]
pub struct Warp {
    /// The item that this warp works on.
    pub index: usize,
    pub scratch: View<f64>,
}

/// A lane, numbered with the group fastest, so that CPU vectors run across the groups.
#[derive(Clone, Copy)]
pub struct Lane(pub usize);

impl Lane {
    #[inline(always)]
    pub const fn new(group: usize, part: usize) -> Self {
        Self(part * GROUPS + group)
    }

    #[inline(always)]
    pub const fn group(self) -> usize {
        self.0 % GROUPS
    }

    #[inline(always)]
    pub const fn part(self) -> usize {
        self.0 / GROUPS
    }
}

/// One value for each lane: a register on the GPU, an array on the CPU.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "nvptx64"), repr(align(64)))]
pub struct Lanes<T>(pub [T; target::HELD_LANES]);

impl<T: Copy> Lanes<T> {
    #[inline(always)]
    pub const fn all(value: T) -> Self {
        Self([value; target::HELD_LANES])
    }
}

impl Lanes<f64> {
    /// A fused multiply-add in every lane.
    #[inline(always)]
    pub fn add_product(&mut self, left: &Self, right: &Self) {
        self.0 = add_products(self.0, left.0, right.0);
    }
}

impl<T> Index<Lane> for Lanes<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, lane: Lane) -> &T {
        &self.0[lane.0 % target::HELD_LANES]
    }
}

impl<T> IndexMut<Lane> for Lanes<T> {
    #[inline(always)]
    fn index_mut(&mut self, lane: Lane) -> &mut T {
        &mut self.0[lane.0 % target::HELD_LANES]
    }
}

impl Warp {
    #[inline(always)]
    pub fn lanes(self) -> impl Iterator<Item = Lane> {
        target::lanes()
    }

    /// With [`Self::lanes_of`], visits the lanes part by part.
    #[inline(always)]
    pub fn parts(self) -> impl Iterator<Item = usize> {
        target::parts()
    }

    #[inline(always)]
    pub fn lanes_of(self, part: usize) -> impl Iterator<Item = Lane> {
        target::groups().map(move |group| Lane::new(group, part))
    }

    /// Writes what one of [`Self::parts`] holds, by group.
    #[inline(always)]
    pub fn store_part(self, view: View<f64>, part: usize, values: &Lanes<f64>) {
        if target::VECTOR_WIDTH == 1 {
            self.lanes_of(part)
                .for_each(|lane| view.set(lane.group(), values[lane]));
        } else {
            view.set_many::<GROUPS>(
                0,
                core::array::from_fn(|group| values[Lane::new(group, part)]),
            );
        }
    }

    /// The reverse of [`Self::load`].
    #[inline(always)]
    pub fn store(self, view: View<f64>, values: &Lanes<f64>) {
        for part in self.parts() {
            self.store_part(view.part(part * GROUPS, GROUPS), part, values);
        }
    }

    /// Each lane's own element of the 32 that begin at `first`.
    #[inline(always)]
    pub fn load<T: Copy + Default>(self, view: View<T>, first: usize) -> Lanes<T> {
        let (view, mut values) = (view.part(first, WARP), Lanes::all(T::default()));
        for lane in self.lanes() {
            values[lane] = view.get(lane.0);
        }
        values
    }

    /// Each group's own element of the eight that begin at `first`.
    #[inline(always)]
    pub fn load_by_group<T: Copy + Into<f64>>(self, view: View<T>, first: usize) -> Lanes<f64> {
        let (view, mut values) = (view.part(first, GROUPS), Lanes::all(0.0));
        for part in self.parts() {
            for lane in self.lanes_of(part) {
                values[lane] = view.get(lane.group()).into();
            }
        }
        values
    }

    /// Gives every lane the value that one part of its group holds.
    #[inline(always)]
    pub fn from_part(self, values: &Lanes<f64>, part: usize) -> Lanes<f64> {
        target::from_part(values, part)
    }

    /// Gives every lane the sum over the parts of its group, in ascending order.
    #[inline(always)]
    pub fn sum_parts(self, values: &Lanes<f64>) -> Lanes<f64> {
        let mut sum = self.from_part(values, 0);
        for part in 1..PARTS {
            let term = self.from_part(values, part);
            for lane in self.lanes() {
                sum[lane] += term[lane];
            }
        }
        sum
    }

    /// Adds the product of an 8 x 4 and a 4 x 8 matrix to `sum`, as a chain of fused
    /// multiply-adds in ascending inner index.
    ///
    /// A lane holds `left[group][part]`, `right[part][group]`, and `sum[group][2 part + i]` in
    /// `sum[i]`.
    #[inline(always)]
    pub fn multiply(self, sum: &mut [Lanes<f64>; 2], left: &Lanes<f64>, right: &Lanes<f64>) {
        target::multiply(sum, left, right);
    }

    /// Two products with one right factor, which a tensor core does in the time of one.
    #[inline(always)]
    pub fn multiply_two(
        self,
        sums: &mut [[Lanes<f64>; 2]; 2],
        lefts: [&Lanes<f64>; 2],
        right: &Lanes<f64>,
    ) {
        target::multiply_two(sums, lefts, right);
    }

    /// Waits until every lane's writes to the scratch can be read.
    #[inline(always)]
    pub fn barrier(self) {
        target::warp_barrier();
    }
}
