//! What the setup kernels cannot work out for a polytope or a curved cell.

use bytemuck::Zeroable;
use eider_core::geometry::{CellPoint, FaceGeometry, FaceRule, WeightLabel};
use eider_core::math::{Vector, add, apply, cross, dot, normalised, scale, subtract};
use eider_layout::basis::SECTOR_DEGREE;
use eider_tables::{Frame, Level, Point, Recipe, RulePoint};
use rayon::prelude::*;

use super::adjacency::NodeLists;
use crate::mesh::{CellRule, Mesh, Side, Standing};

/// Along each axis of a ring's section.
pub const SECTION_POINTS: usize = 3;
const WEIGHT_UNIT: f64 = 1.0 / (1_u64 << 32) as f64;

/// The lists of [`Topology`](eider_tables::Topology), by cell. They have no starts if no cell has any.
pub struct Details {
    pub corners: NodeLists<u32>,
    pub rules: NodeLists<RulePoint>,
    pub points: NodeLists<Point>,
    pub planes: NodeLists<Vector>,
    pub levels: Vec<Level>,
    pub heights: NodeLists<f64>,
}

impl Details {
    /// For tables of this recipe, and those of gradients beside them.
    pub fn new(mesh: &Mesh, frames: &[Frame], recipe: Recipe) -> Self {
        let reconstructed =
            |cell: usize| frames.get(cell).map(|frame| Placed { mesh, cell, frame });
        Self {
            corners: lists(mesh, |cell| {
                mesh.cells
                    .detail(cell)
                    .map_or(Vec::new(), |detail| detail.corners.clone())
            }),
            rules: lists(mesh, |cell| rule(mesh, cell, recipe)),
            points: lists(mesh, |cell| {
                reconstructed(cell).map_or(Vec::new(), |placed| placed.points(recipe))
            }),
            planes: lists(mesh, |cell| {
                reconstructed(cell).map_or(Vec::new(), |placed| placed.planes())
            }),
            levels: levels(mesh, frames),
            heights: lists(mesh, |cell| {
                reconstructed(cell).map_or(Vec::new(), |placed| placed.heights(recipe))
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

/// Its weights sum to one.
fn rule(mesh: &Mesh, cell: usize, recipe: Recipe) -> Vec<RulePoint> {
    let (degree, standing) = (recipe.degree.max(SECTOR_DEGREE), mesh.standing(cell));
    let exact = degree + usize::from(recipe.is_axisymmetric);
    let (mut rule, heights) = match &standing {
        Some(standing) => standing.rule(Standing::points_for_degree(degree), mesh.volumes[cell]),
        None => (mesh.cell_rule(cell, exact), Vec::new()),
    };
    if recipe.is_axisymmetric {
        rule = rule.revolved();
    }
    let volume = rule.volume_and_centroid().0;
    // The points of a compressed rule have no heights, as they may lie anywhere.
    if standing.is_none() {
        rule = rule.compressed(mesh.dimension, degree);
    }
    // Like a key's positions, so that the cells along an extruded wall share their tables.
    let weight = |share: f64| match standing {
        Some(_) => (share / WEIGHT_UNIT).round() * WEIGHT_UNIT,
        None => share,
    };
    let shift = subtract(rule.origin, mesh.centroids[cell]);
    let point = |(index, point): (usize, &CellPoint)| RulePoint {
        point: CellPoint {
            offset: add(shift, point.offset),
            volume: weight(point.volume / volume),
        },
        rise: (standing.as_ref()).map_or(0.0, |it| heights[index] - it.column.height),
    };
    rule.points.iter().enumerate().map(point).collect()
}

fn levels(mesh: &Mesh, frames: &[Frame]) -> Vec<Level> {
    let level = |cell: usize| {
        let column = mesh.column(cell)?;
        let (normal, frame) = (column.normal, frames.get(cell));
        Some(Level {
            normal,
            height: column.height,
            up: frame.map_or([0.0; 3], |frame| apply(&frame.matrix, normal)),
            along: frame.map_or([0.0; 3], |frame| frame.covector(normal)),
            is_bent: column.is_bent(),
        })
    };
    if mesh.cells.detailed().all(|cell| level(cell).is_none()) {
        return Vec::new();
    }
    let cells = (0..mesh.cells.len()).into_par_iter();
    cells
        .map(|cell| level(cell).unwrap_or(Level::zeroed()))
        .collect()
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
    if let Some(standing) = mesh.standing(cell) {
        return standing.rule(SECTION_POINTS, mesh.volumes[cell]).0;
    }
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

    /// A face as it would be if any wall that the cell stands on were flat.
    fn unbent_face(&self, side: Side) -> FaceGeometry {
        let (mesh, centroid) = (self.mesh, self.mesh.centroids[self.cell]);
        match mesh.standing(self.cell) {
            Some(standing) => standing.unbent_face(side.face.into(), centroid),
            None => mesh.face_geometry(side),
        }
    }

    /// Those of its [points](Self::points), if it stands on a curved wall.
    fn heights(&self, recipe: Recipe) -> Vec<f64> {
        let Some(standing) = self.mesh.standing(self.cell) else {
            return Vec::new();
        };
        let elevations = standing.elevations(recipe.order);
        let mut heights = Vec::from_iter(elevations.map(|elevation| elevation.height));
        if recipe.is_axisymmetric {
            heights.extend(standing.rule(SECTION_POINTS, 1.0).1);
        }
        heights
    }

    /// Those of the faces that have sectors.
    fn planes(&self) -> Vec<Vector> {
        let [x, y, z] = self.frame.matrix;
        let cofactors = [cross(y, z), cross(z, x), cross(x, y)];
        let plane = |side: Side| {
            let face = self.unbent_face(side);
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
