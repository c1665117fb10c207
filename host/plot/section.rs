//! The outlines of cells in the picture's plane: a 2D mesh, or a cut through a 3D one.

use eider_core::math::Vector;

use super::axis::Interval;
use super::raster::Segment;
use crate::case::Plane;
use crate::error::{Error, Result};
use crate::mesh::{AXES, CellView, Cells, Detail};

/// Half way along an axis.
pub fn middle(nodes: &[Vector], axis: usize) -> Plane {
    let Interval { lower, upper } = extent(nodes, axis);
    Plane {
        axis,
        position: lower.midpoint(upper),
    }
}

pub struct Section<'a> {
    nodes: &'a [Vector],
    cells: &'a Cells,
    pub(super) cut: Option<Plane>,
    /// The coordinates that run to the right and upwards.
    pub axes: [usize; 2],
}

impl<'a> Section<'a> {
    pub fn whole(nodes: &'a [Vector], cells: &'a Cells) -> Self {
        Self {
            nodes,
            cells,
            cut: None,
            axes: [0, 1],
        }
    }

    /// A plane between two cells takes the upper one.
    pub fn slice(nodes: &'a [Vector], cells: &'a Cells, plane: Plane) -> Result<Self> {
        let (axis, extent) = (plane.axis, extent(nodes, plane.axis));
        let section = Self {
            nodes,
            cells,
            cut: plane.nudged([extent.lower, extent.upper]),
            axes: plane.axes(),
        };
        if (section.cut).is_some_and(|cut| cells.views().any(|cell| section.is_cut(cell, cut))) {
            return Ok(section);
        }
        Err(Error::input(format!("the plane {plane} misses the mesh"))
            .at("--slice")
            .help(format!("the mesh's {} runs {extent}", AXES[axis])))
    }

    /// Calls `visit` with the index and the outline of each cell in the plane. An outline is closed,
    /// but its segments are in no order. Neighbours get the same bits for the ends that they share.
    pub fn for_each_outline(&self, mut visit: impl FnMut(usize, &[Segment])) {
        let mut outline = Vec::new();
        for (index, cell) in self.cells.views().enumerate() {
            if self.cut.is_some_and(|plane| !self.is_cut(cell, plane)) {
                continue;
            }
            outline.clear();
            let corner = |face: &[u8], at: usize| {
                self.nodes[cell.corners[usize::from(face[at % face.len()])] as usize]
            };
            if let Some(plane) = self.cut {
                for face in cell
                    .faces()
                    .chain(cell.detail.into_iter().flat_map(Detail::polygons))
                {
                    self.cut_face(plane, face.len(), |at| corner(face, at), &mut outline);
                }
            } else {
                let corners = cell
                    .corners
                    .iter()
                    .map(|&node| self.axes.map(|axis| self.nodes[node as usize][axis]));
                outline.extend(
                    corners
                        .clone()
                        .zip(corners.cycle().skip(1))
                        .map(|(from, to)| [from, to]),
                );
            }
            visit(index, &outline);
        }
    }

    fn is_cut(&self, cell: CellView, plane: Plane) -> bool {
        let is_above = |node: &u32| plane.is_below(self.nodes[*node as usize]);
        cell.corners.iter().any(is_above) && !cell.corners.iter().all(is_above)
    }

    /// Adds a segment for each run of corners above the plane. A warped face may have two, and
    /// the cells on both its sides find the same two.
    fn cut_face(
        &self,
        plane: Plane,
        corner_count: usize,
        corner: impl Fn(usize) -> Vector,
        outline: &mut Vec<Segment>,
    ) {
        let is_above = |at: usize| plane.is_below(corner(at));
        let crossing = |below: usize, above: usize| {
            let point = plane.crossing(corner(below), corner(above));
            self.axes.map(|axis| point[axis])
        };
        for before in (0..corner_count).filter(|&at| !is_above(at) && is_above(at + 1)) {
            let run = (before + 1..).take_while(|&at| is_above(at)).count();
            outline.push([
                crossing(before, before + 1),
                crossing(before + run + 1, before + run),
            ]);
        }
    }
}

pub(super) fn extent(nodes: &[Vector], axis: usize) -> Interval {
    Interval::around(nodes.iter().map(|node| node[axis]))
}
