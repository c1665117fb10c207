//! The way back to space from the coordinates that flatten a curved wall, for the cells whose polynomials are in those.

use eider_core::math::{Vector, add_scaled, dot, leading};
use eider_core::parallel::View;

/// What flattening does at a point of a cell's table.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Bend {
    /// The wall's normal under the point, less that under the cell.
    pub tilt: Vector,
    /// How much further along the cell's normal the point truly is.
    pub lift: f64,
}

/// It is empty if no cell is fitted so.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Unbent {
    /// By cell: where its run starts. The other cells share the first, which is of zeros.
    pub firsts: View<u32>,
    /// A run has the wall's normal under its cell for a first tilt, and then each point of the table.
    pub bends: View<Bend>,
}

impl Unbent {
    #[inline(always)]
    pub(crate) fn has(&self, cell: usize) -> bool {
        self.firsts.get(cell) != 0
    }

    #[inline(always)]
    pub(crate) fn at(&self, cell: usize, point: usize) -> Option<Place> {
        if self.firsts.is_empty() {
            return None;
        }
        let first = self.firsts.get(cell) as usize;
        Some(Place {
            normal: self.bends.get(first).tilt,
            bend: self.bends.get(first + 1 + point),
        })
    }
}

pub(crate) struct Place {
    normal: Vector,
    bend: Bend,
}

impl Place {
    #[inline(always)]
    pub fn true_offset<const D: usize>(&self, offset: [f64; D]) -> [f64; D] {
        add_scaled(offset, self.bend.lift, leading(self.normal))
    }

    #[inline(always)]
    pub fn true_gradient<const D: usize>(&self, gradient: [f64; D]) -> [f64; D] {
        let across = dot(gradient, leading(self.normal));
        add_scaled(gradient, across, leading(self.bend.tilt))
    }
}
