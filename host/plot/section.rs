//! The outlines of cells in the picture's plane: a 2D mesh, or a cut through a 3D one.

use std::fmt::{self, Display};
use std::str::FromStr;

use eider_core::math::Vector;

use super::axis::Interval;
use super::raster::Segment;
use crate::error::{Error, Result};
use crate::mesh::{AXES, CellView, Cells, Detail, number};

/// The share of the mesh's extent by which a cut is moved. Planes are often asked for on a layer
/// of nodes, where round-off would otherwise pick between the cells on either side.
const NUDGE: f64 = 1e-9;

/// Where the coordinate `axis` is `position`.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    pub(super) axis: usize,
    pub(super) position: f64,
}

impl Plane {
    /// Half way along an axis.
    pub fn middle(nodes: &[Vector], axis: usize) -> Self {
        let Interval { lower, upper } = extent(nodes, axis);
        Self {
            axis,
            position: lower.midpoint(upper),
        }
    }
}

impl FromStr for Plane {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let plane = text.split_once('=').and_then(|(name, position)| {
            Some(Self {
                axis: AXES.iter().position(|axis| *axis == name.trim())?,
                position: position.trim().parse().ok()?,
            })
        });
        plane.ok_or("give x, y or z and a number, as in z=0.5")
    }
}

impl Display for Plane {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} = {}", AXES[self.axis], number(self.position))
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
        let Plane { axis, position } = plane;
        let extent = extent(nodes, axis);
        let nudge = NUDGE * extent.length();
        let cut = Plane {
            axis,
            position: (position + 2.0 * nudge).min(extent.upper - nudge),
        };
        let section = Self {
            nodes,
            cells,
            cut: Some(cut),
            axes: [[1, 2], [0, 2], [0, 1]][axis],
        };
        if extent.widened(nudge).contains(position)
            && cells.views().any(|cell| section.is_cut(cell, cut))
        {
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
        let is_above = |node: &u32| self.nodes[*node as usize][plane.axis] > plane.position;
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
        let is_above = |at: usize| corner(at)[plane.axis] > plane.position;
        let crossing = |below: usize, above: usize| {
            let (from, to) = (corner(below), corner(above));
            let share = (plane.position - from[plane.axis]) / (to[plane.axis] - from[plane.axis]);
            self.axes
                .map(|axis| from[axis] + share * (to[axis] - from[axis]))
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
