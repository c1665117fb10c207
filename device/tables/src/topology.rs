//! The mesh as the setup kernels see it.

use eider_core::geometry::{Cell, Shape};
use eider_core::math::Vector;
use eider_core::parallel::View;

use crate::{Frame, Level, Point, RulePoint};

/// A list for each index.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Lists<T> {
    pub starts: View<u32>,
    pub items: View<T>,
}

impl<T: Copy> Lists<T> {
    /// For lists that have no starts if they are all empty.
    #[inline(always)]
    pub(super) fn of_cell(self, cell: u32) -> View<T> {
        let [start, end] = if self.starts.is_empty() {
            [0, 0]
        } else {
            self.ends(cell)
        };
        self.items.part(start as usize, (end - start) as usize)
    }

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
    pub mirrored: Mirrored,
}

/// Which fits may have images behind a flat boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Mirrored {
    All,
    /// The images are right only to second order, so only gradients have them. A limiter needs them, or it would
    /// take the last cell for an extremum.
    AtNoSlipWall,
    /// The same, with images of first order.
    AtInlet,
    /// Waves leave through it. An image would halve a gradient, and the central flux would turn that
    /// error into a reflection.
    Nothing,
}

impl Mirrored {
    #[inline(always)]
    pub(crate) fn is_wall(self) -> bool {
        matches!(self, Self::All | Self::AtNoSlipWall)
    }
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
    /// By cell. Only a polytope has these.
    pub corners: Lists<u32>,
    /// A curved cell has the rest too: a rule for its means, about its centroid, and in its frame the
    /// points of its table and the planes of its sectors.
    pub rules: Lists<RulePoint>,
    pub points: Lists<Point>,
    pub planes: Lists<Vector>,
    /// By cell, if any is in the layers on a curved wall. Those also have the height of each point of their tables.
    pub levels: View<Level>,
    pub heights: Lists<f64>,
}

impl Topology {
    #[inline(always)]
    pub(super) fn shape(&self, cell: u32) -> Shape {
        self.cells.get_with(cell as usize, |cell| cell.shape)
    }

    #[inline(always)]
    pub(super) fn corner_count(&self, cell: u32) -> usize {
        match self.shape(cell) {
            shape if shape.is_polytope() => self.corners.of_cell(cell).len(),
            shape => shape.corner_count(),
        }
    }

    #[inline(always)]
    pub(super) fn corner(&self, cell: u32, corner: usize) -> u32 {
        if self.shape(cell).is_polytope() {
            self.corners.of_cell(cell).get(corner)
        } else {
            self.cells
                .get_with(cell as usize, |cell| cell.nodes[corner % 8])
        }
    }
}
