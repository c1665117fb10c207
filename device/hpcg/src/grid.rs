//! Where each point of a rank's grid lies in its vectors.
//!
//! Vectors and the matrix are both stored by colour. Each colour is a lattice of its own, so an
//! entry's column is its row plus a number that depends only on the colour and the slot.

use crate::SLOTS;
use crate::step;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Grid {
    pub size: [i32; 3],
    /// The place of the first point in the whole grid, and the size of that.
    pub origin: [i32; 3],
    pub whole: [i32; 3],
    /// Colours repeat with this period along each axis of the whole grid.
    pub period: i32,
    /// Of each colour's lattice, some of whose rows may have no point.
    extent: [i32; 3],
    /// The zeros before each colour and after the last, which entries that do not exist may read.
    gap: usize,
}

impl Grid {
    /// Rows start on a GPU's cache lines.
    const ALIGNMENT: usize = 32;

    pub fn new(size: [i32; 3], origin: [i32; 3], whole: [i32; 3], period: i32) -> Self {
        let extent: [_; 3] =
            core::array::from_fn(|axis| (origin[axis] % period + size[axis] + period - 1) / period);
        let gap =
            ((extent[1] as usize + 1) * extent[0] as usize + 1).next_multiple_of(Self::ALIGNMENT);
        Self {
            size,
            origin,
            whole,
            period,
            extent,
            gap,
        }
    }

    #[inline(always)]
    pub fn colours(&self) -> usize {
        self.period.pow(3) as usize
    }

    #[inline(always)]
    pub fn rows_per_colour(&self) -> usize {
        (self.extent[0] as usize * self.extent[1] as usize * self.extent[2] as usize)
            .next_multiple_of(Self::ALIGNMENT)
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        self.gap + self.rows_per_colour()
    }

    #[inline(always)]
    pub fn first_row(&self, colour: usize) -> usize {
        self.gap + colour * self.stride()
    }

    /// Of a vector.
    #[inline(always)]
    pub fn length(&self) -> usize {
        self.first_row(self.colours())
    }

    #[inline(always)]
    pub fn colour_of(&self, row: usize) -> usize {
        (row as u32 / self.stride() as u32) as usize
    }

    #[inline(always)]
    pub fn holds(&self, point: [i32; 3]) -> bool {
        (0..3).all(|axis| (0..self.size[axis]).contains(&point[axis]))
    }

    /// Whether any rank has a point, given by its place relative to this one's first.
    #[inline(always)]
    pub fn exists(&self, point: [i32; 3]) -> bool {
        (0..3).all(|axis| (0..self.whole[axis]).contains(&(self.origin[axis] + point[axis])))
    }

    /// The point may be one step outside the grid.
    #[inline(always)]
    pub fn row(&self, point: [i32; 3]) -> usize {
        let (mut colour, mut within) = (0, 0);
        for axis in (0..3).rev() {
            let shifted = point[axis] + self.origin[axis] % self.period + self.period;
            colour = colour * self.period + shifted % self.period;
            within = within * self.extent[axis] + shifted / self.period - 1;
        }
        self.first_row(colour as usize)
            .wrapping_add_signed(within as isize)
    }

    /// The point of a colour's row, which the grid may not hold.
    #[inline(always)]
    pub fn point(&self, colour: usize, index: usize) -> [i32; 3] {
        let (mut colour, mut index, mut point) = (colour as i32, index as i32, [0; 3]);
        for axis in 0..3 {
            let steps = if axis < 2 {
                index % self.extent[axis]
            } else {
                index
            };
            point[axis] =
                steps * self.period + colour % self.period - self.origin[axis] % self.period;
            (colour, index) = (colour / self.period, index / self.extent[axis]);
        }
        point
    }

    /// From a colour's rows to the columns of each slot.
    pub fn offsets(&self, colour: usize) -> [i32; SLOTS] {
        let point = self.point(colour, 0);
        core::array::from_fn(|slot| {
            (self.row(beside(point, slot)) as isize - self.row(point) as isize) as i32
        })
    }
}

#[inline(always)]
pub fn beside(point: [i32; 3], slot: usize) -> [i32; 3] {
    core::array::from_fn(|axis| point[axis] + step(slot)[axis])
}
