//! Lists the cells whose polynomials are [held to a wall](eider_flow::boundary::hold).

use eider_core::geometry::{FaceRule, Shape};
use eider_core::math::{Vector, add, add_outer, dot, normalised, scale, subtract};
use eider_flow::boundary::hold::{HoldArguments, WallCell, WallPoint};
use eider_flow::kernels;
use eider_layout::table::Tables;
use eider_tables::inverse_cholesky;
use rayon::prelude::*;

use super::conditions::Conditions;
use super::launch::{StageArguments, launch};
use crate::backend::{Arguments, Device, Launch, Slice, arguments};
use crate::case::Case;
use crate::error::Result;
use crate::mesh::{Mesh, Side};
use crate::tables::{CellTables, Numbering};

/// Of a miss, at the wall. A linear model of graded ducts has the fewest growing modes near this.
const SHARE: f64 = 0.7;

pub struct Hold {
    dimension: usize,
    cells: Slice<WallCell>,
    points: Slice<WallPoint>,
}

impl Hold {
    /// There is none if all of this rank's walls have mirrors.
    pub fn new(
        (case, mesh): (&Case, &Mesh),
        conditions: &Conditions,
        tables: &CellTables,
        device: &Device,
    ) -> Result<Option<Self>> {
        let (order, numbering, frames) = (case.order(), &tables.numbering, &tables.frames);
        let is_wall = |face: u32| {
            let kind = || case.boundaries[conditions.entry(face)].condition.kind;
            mesh.faces[face as usize].right.is_none() && !kind().properties().is_open
        };
        let of_cell = |&cell: &u32| {
            let faces = mesh.faces_of(cell as usize).filter(|&face| is_wall(face));
            let sides = faces.map(|face| mesh.faces[face as usize].left);
            let walls = Vec::from_iter(sides.filter(|&side| !is_under_ridge(mesh, side)));
            let mut points = wall_points(mesh, numbering, order, &walls);
            for point in &mut points {
                point.lever = frames[cell as usize].covector(point.lever);
            }
            (numbering.batch_slots[cell as usize], points)
        };
        let is_held = |cell: &&u32| tables.are_held[**cell as usize];
        let held = Vec::from_iter(numbering.cells.iter().filter(is_held));
        let (mut cells, mut points) = (Vec::new(), Vec::new());
        for (batch_slot, own) in Vec::from_par_iter(held.into_par_iter().map(of_cell)) {
            if !own.is_empty() {
                let ends = [points.len(), points.len() + own.len()];
                cells.push(WallCell {
                    batch_slot,
                    points: ends.map(|end| end as u32),
                });
                points.extend(own);
            }
        }
        if cells.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            dimension: mesh.dimension,
            cells: device.upload(&cells)?,
            points: device.upload(&points)?,
        }))
    }

    /// A multirate tick takes every cell, as nothing reads the face states of one that is not due.
    pub fn launch(&self, tables: &Arguments<Tables>, at: &StageArguments) -> Launch {
        let arguments = arguments!(HoldArguments {
            flow: at.flow,
            tables: *tables,
            cells: self.cells,
            points: self.points,
        });
        let kernel = kernels::hold_to_walls(self.dimension);
        launch("boundaries", kernel, &arguments, self.cells.len())
    }
}

/// A prism that lies on its wall ends in an edge, and holding it would feed sound.
fn is_under_ridge(mesh: &Mesh, side: Side) -> bool {
    mesh.cells[side.cell as usize].shape == Shape::Prism && mesh.face_nodes(side).count() == 4
}

/// What to add to a wall's normal for the velocity that crosses the cell's other faces least. At the leaning end of a
/// thin cell, one along the normal would push through the layers, and feed shear between them.
fn slant(mesh: &Mesh, wall: Side, normal: Vector) -> Vector {
    let mut crossing = [[0.0; 3]; 3];
    for face in 0..mesh.cells.view(wall.cell as usize).face_count() as u8 {
        let (normal, size) = normalised(mesh.face_geometry(Side { face, ..wall }).area);
        crossing = add_outer(crossing, size, normal);
    }
    let rows = inverse_cholesky(mesh.dimension, crossing);
    let way = (rows.map(|row| scale(dot(row, normal), row)).into_iter()).fold([0.0; 3], add);
    subtract(scale(1.0 / dot(way, normal), way), normal)
}

/// Those of one cell's walls, with their levers in space.
fn wall_points(mesh: &Mesh, numbering: &Numbering, order: usize, walls: &[Side]) -> Vec<WallPoint> {
    let faces = Vec::from_iter(walls.iter().map(|&side| mesh.face_geometry(side)));
    let mut points = Vec::new();
    for (&side, face) in walls.iter().zip(&faces) {
        let (normal, size) = normalised(face.area);
        let slant = slant(mesh, side, normal);
        let way = mesh.way_to_face(side, [mesh.centroids[side.cell as usize], face.centre]);
        // Faces of one wall share the work by their areas.
        let overlap = |area: Vector| dot(normal, area).max(0.0).powi(2) / normalised(area).1;
        let share = size / faces.iter().map(|face| overlap(face.area)).sum::<f64>();
        // In a thin cell, a field that varied along a tilted facet's normal would vary mostly along the wall.
        let normal = match mesh.column(side.cell as usize) {
            Some(column) if mesh.way_aside(side).is_some() => {
                scale(dot(normal, column.normal).signum(), column.normal)
            }
            _ => normal,
        };
        // A cell that is not convex may have its centroid in the wall's plane.
        let depth = dot(normal, way).max(0.25 * mesh.volumes[side.cell as usize] * share / size);
        let lever = scale(SHARE * share / depth, normal);
        let (patch, ranks) = (mesh.patch(side), numbering.point_ranks(mesh, side, order));
        let rule = FaceRule::new(face.corner_count, order);
        points.extend((0..rule.point_count()).map(|index| {
            let normal = normalised(patch.at(rule.point(index)).1).0;
            WallPoint {
                normal,
                direction: add(normal, slant),
                lever: scale(rule.point(index).weight, lever),
                point: ranks[index].into(),
            }
        }));
    }
    points
}
