//! What the setup kernels cannot work out for a polytope or a curved cell.

use eider_core::geometry::{CellPoint, FaceRule, WeightLabel};
use eider_core::math::{Vector, add, apply, cross, dot, normalised, scale, subtract};
use eider_layout::basis::SECTOR_DEGREE;
use eider_tables::{Frame, Point, Recipe};
use rayon::prelude::*;

use super::adjacency::NodeLists;
use crate::mesh::{CellRule, Mesh, Side};

/// The lists of [`Topology`](eider_tables::Topology), by cell. They have no starts if no cell has any.
pub struct Details {
    pub corners: NodeLists<u32>,
    pub rules: NodeLists<CellPoint>,
    pub points: NodeLists<Point>,
    pub planes: NodeLists<Vector>,
}

impl Details {
    /// For tables of this recipe, and those of gradients beside them.
    pub fn new(mesh: &Mesh, frames: &[Frame], recipe: Recipe) -> Self {
        let degree = recipe.degree.max(SECTOR_DEGREE);
        let rule = |cell: usize| {
            let rule = match recipe.is_axisymmetric {
                true => mesh.cell_rule(cell, degree + 1).revolved(),
                false => mesh.cell_rule(cell, degree),
            };
            let (rule, volume) = (
                rule.compressed(mesh.dimension, degree),
                rule.volume_and_centroid().0,
            );
            let shift = subtract(rule.origin, mesh.centroids[cell]);
            rule.points
                .iter()
                .map(|point| CellPoint {
                    offset: add(shift, point.offset),
                    volume: point.volume / volume,
                })
                .collect()
        };
        let reconstructed =
            |cell: usize| frames.get(cell).map(|frame| Placed { mesh, cell, frame });
        Self {
            corners: lists(mesh, |cell| {
                mesh.cells
                    .detail(cell)
                    .map_or(Vec::new(), |detail| detail.corners.clone())
            }),
            rules: lists(mesh, rule),
            points: lists(mesh, |cell| {
                reconstructed(cell).map_or(Vec::new(), |placed| placed.points(recipe))
            }),
            planes: lists(mesh, |cell| {
                reconstructed(cell).map_or(Vec::new(), |placed| placed.planes())
            }),
        }
    }

    pub fn most_points(&self) -> usize {
        self.points
            .starts
            .array_windows()
            .map(|[start, end]| (end - start) as usize)
            .max()
            .unwrap_or(0)
    }
}

fn lists<T: Send>(mesh: &Mesh, of_cell: impl Fn(usize) -> Vec<T> + Sync) -> NodeLists<T> {
    const CELLS_AT_ONCE: usize = 1 << 14;
    let (mut lists, cells) = (
        NodeLists {
            starts: Vec::new(),
            items: Vec::new(),
        },
        Vec::from_iter(mesh.cells.detailed()),
    );
    for cells in cells.chunks(CELLS_AT_ONCE) {
        for (&cell, items) in cells.iter().zip(
            cells
                .par_iter()
                .map(|&cell| of_cell(cell))
                .collect::<Vec<_>>(),
        ) {
            lists.starts.resize(cell + 1, lists.items.len() as u32);
            lists.items.extend(items);
        }
    }
    if !cells.is_empty() {
        lists
            .starts
            .resize(mesh.cells.len() + 1, lists.items.len() as u32);
    }
    lists
}

/// The rule over the section of a ring that has a [`Detail`](crate::mesh::Detail).
pub fn section_rule(mesh: &Mesh, cell: usize, order: usize) -> CellRule {
    let rule = mesh.cell_rule(cell, 4);
    if order > 2 {
        rule.three_by_three()
    } else {
        rule.compressed(2, 0)
    }
}

struct Placed<'a> {
    mesh: &'a Mesh,
    cell: usize,
    frame: &'a Frame,
}

impl Placed<'_> {
    fn sides(&self) -> impl Iterator<Item = Side> {
        (0..self.mesh.cells.view(self.cell).face_count() as u8).map(|face| Side {
            cell: self.cell as u32,
            face,
        })
    }

    fn in_frame(&self, origin: Vector, offset: Vector) -> Vector {
        apply(
            &self.frame.matrix,
            add(subtract(origin, self.mesh.centroids[self.cell]), offset),
        )
    }

    /// Those of the faces that have sectors.
    fn planes(&self) -> Vec<Vector> {
        let [x, y, z] = self.frame.matrix;
        let cofactors = [cross(y, z), cross(z, x), cross(x, y)];
        let plane = |side: Side| {
            let face = self.mesh.face_geometry(side);
            let normal = normalised(apply(&cofactors, face.area)).0;
            // A cell that is not convex may have its centroid in a face's plane, or beyond it.
            scale(
                1.0 / dot(normal, self.in_frame(face.centre, [0.0; 3])).max(0.1),
                normal,
            )
        };
        self.sides()
            .take(2 * self.mesh.dimension)
            .map(plane)
            .collect()
    }

    /// Face by face, and then those of a ring's section. Each is treated like the sector's face that it lies towards.
    fn points(&self, recipe: Recipe) -> Vec<Point> {
        let (planes, mut points) = (self.planes(), Vec::new());
        let towards = |position: Vector| {
            let reach = |face: &usize| dot(planes[*face], position);
            (0..planes.len())
                .max_by(|one, other| reach(one).total_cmp(&reach(other)))
                .unwrap_or(0)
        };
        for side in self.sides() {
            let patch = self.mesh.patch(side);
            let (rule, centre) = (
                FaceRule::new(patch.straight.corner_count, recipe.order),
                patch.straight.centre,
            );
            let face = if usize::from(side.face) < planes.len() {
                side.face.into()
            } else {
                towards(self.in_frame(centre, [0.0; 3]))
            };
            points.extend((0..rule.point_count()).map(|point| Point {
                position: self.in_frame(centre, patch.at(rule.point(point)).0),
                face: face as u32,
                side: side.face.into(),
                weight: WeightLabel::of(rule.point(point)),
            }));
        }
        if recipe.is_axisymmetric {
            let section = section_rule(self.mesh, self.cell, recipe.order);
            let positions = section
                .points
                .iter()
                .map(|point| self.in_frame(section.origin, point.offset));
            points.extend(positions.map(|position| Point::inside(position, towards(position))));
        }
        points
    }
}
