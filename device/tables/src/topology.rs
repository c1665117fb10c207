//! The mesh as the setup kernels see it.

use eider_core::geometry::Cell;
use eider_core::math::Vector;
use eider_core::parallel::View;

use crate::Frame;

/// A list for each index.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Lists<T> {
    pub starts: View<u32>,
    pub items: View<T>,
}

impl<T: Copy> Lists<T> {
    #[inline(always)]
    pub(super) fn ends(self, index: u32) -> [u32; 2] {
        self.starts.get_many(index as usize)
    }

    #[inline(always)]
    pub(super) fn of(self, index: u32) -> impl Iterator<Item = T> {
        let [start, end] = self.ends(index);
        (start..end).map(move |item| self.items.get(item as usize))
    }
}

/// A plane of the boundary through a node.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct NodePlane {
    /// The unit normal, out of the mesh.
    pub normal: Vector,
    /// The caller's name for a mirror with this normal, or [`Self::NO_MIRROR`].
    pub mirror: u32,
    /// Whether waves leave through it. A gradient is then fitted to the real cells alone, because
    /// an image would halve it, and the central flux would turn that error into a reflection.
    pub is_transparent: bool,
}

impl NodePlane {
    /// Marks a plane where the boundary curves, kinks or juts into the fluid.
    pub const NO_MIRROR: u32 = u32::MAX;
}

/// Every list is in an order that no partition changes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Topology {
    pub nodes: View<Vector>,
    /// The nodes before this have all their cells here.
    pub whole_nodes: u32,
    pub next_twin: View<u32>,
    pub cells: View<Cell>,
    pub centroids: View<Vector>,
    pub volumes: View<f64>,
    pub frames: View<Frame>,
    pub node_cells: Lists<u32>,
    pub node_planes: Lists<NodePlane>,
}
