//! A cell of the thin layers on a curved wall, and the heights of its points over that wall.
//!
//! Such a cell bends by more than its thickness, so it is a box only in coordinates that have the height for one axis.

use bytemuck::{Pod, Zeroable};
use eider_core::geometry::{CellPoint, FaceGeometry, FacePoint, FaceRule};
use eider_core::math::{Matrix, Vector, add, add_scaled, apply, dot, normalised, scale, subtract};

use super::gauss::{face_rule, line_rule};
use super::patch::{EdgeTerms, corner_point, edge_count, mixed_point, straight};
use super::{CellRule, CellView, Patch};

/// A cell is bent if its floor's sagitta is over this share of its thickness.
const BENT_SAGITTA: f64 = 0.25;

/// The face of a wall that a column of cells stands on, as a [`Patch`] that can be sent.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Floor {
    corners: [Vector; 4],
    edges: [EdgeTerms; 4],
    bubble: [Vector; 9],
    count: u64,
}

impl Floor {
    pub fn new(corners: &[Vector], patch: &Patch) -> Self {
        let mut floor = Self {
            edges: patch.edges,
            bubble: patch.bubble,
            count: corners.len() as u64,
            ..Self::zeroed()
        };
        floor.corners[..corners.len()].copy_from_slice(corners);
        floor
    }

    pub fn corners(&self) -> &[Vector] {
        &self.corners[..self.count as usize]
    }

    pub fn patch(&self) -> Patch {
        Patch {
            straight: straight(self.corners()),
            edges: self.edges,
            bubble: self.bubble,
            is_curved: self.edges != [[[0.0; 3]; 3]; 4],
        }
    }

    /// The terms of the edge from one corner to another, if they are neighbours.
    pub fn edge(&self, from: u8, to: u8) -> Option<EdgeTerms> {
        let (count, [from, to]) = (self.count as usize, [from, to].map(usize::from));
        let leads = |from: usize, to: usize| from < edge_count(count) && (from + 1) % count == to;
        (leads(from, to).then(|| self.edges[from]))
            .or_else(|| leads(to, from).then(|| super::patch::reversed(self.edges[to])))
    }
}

/// Where a cell stands.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Column {
    /// Its corners are given from the cell's first.
    floor: Floor,
    /// The mean over the cell.
    pub height: f64,
    /// The floor's corner under each of the cell's.
    feet: [u8; 8],
    /// The two faces that span the floor.
    sheets: [u8; 2],
    is_bent: u8,
    padding: [u8; 5],
}

impl Column {
    /// There is none unless the cell lies between two faces that have all the floor's corners for feet.
    pub(super) fn new(
        (cell, nodes): (CellView, &[Vector]),
        floor: &Floor,
        feet: &[u8],
    ) -> Option<Self> {
        if !is_swept(cell, floor.corners().len()) {
            return None;
        }
        let origin = nodes[cell.corners[0] as usize];
        let mut sheets = (0..cell.face_count() as u8).filter(|&face| {
            let corners = cell.face(face.into()).iter();
            spans(floor, corners.map(|&corner| feet[usize::from(corner)]))
        });
        let mut column = Self {
            floor: Floor {
                corners: floor.corners.map(|corner| subtract(corner, origin)),
                ..*floor
            },
            sheets: [sheets.next()?, sheets.next()?],
            ..Self::zeroed()
        };
        column.feet[..feet.len()].copy_from_slice(feet);
        let standing = Standing::new(cell, nodes, &column);
        let (points, sagitta) = (standing.points(3), standing.floor.sagitta());
        let volume: f64 = points.iter().map(|(point, _)| point.volume).sum();
        let mean = |value: &dyn Fn(f64) -> f64| {
            let terms = points.iter().map(|(point, at)| point.volume * value(*at));
            terms.sum::<f64>() / volume
        };
        column.height = mean(&|height| height);
        let thickness = (12.0 * mean(&|height| (height - column.height).powi(2))).sqrt();
        column.is_bent = (sagitta > BENT_SAGITTA * thickness).into();
        (sheets.next().is_none() && thickness > 0.0).then_some(column)
    }

    /// Whether no polynomial in space can stand for the flow within the cell.
    pub fn is_bent(&self) -> bool {
        self.is_bent != 0
    }

    /// The floor's mean one, into the mesh.
    pub fn normal(&self) -> Vector {
        scale(-1.0, normalised(straight(self.floor.corners()).area).0)
    }

    pub(super) fn turn(&mut self, rotation: &Matrix) {
        let Floor {
            corners,
            edges,
            bubble,
            ..
        } = &mut self.floor;
        for vector in corners
            .iter_mut()
            .chain(edges.as_flattened_mut())
            .chain(bubble)
        {
            *vector = apply(rotation, *vector);
        }
    }
}

/// Whether a cell is a face of so many corners, swept along a way. Thin layers that are split into triangles or
/// tetrahedra stay straight, as noise can grow in them where a curved wall meets another.
pub(super) fn is_swept(cell: CellView, corner_count: usize) -> bool {
    !cell.shape.is_polytope() && cell.corners.len() == 2 * corner_count
}

/// Whether a face with these feet covers the floor.
pub(super) fn spans(floor: &Floor, feet: impl ExactSizeIterator<Item = u8>) -> bool {
    let count = floor.corners().len();
    feet.len() == count && feet.fold(0, |bits, foot| bits | 1 << foot) == (1 << count) - 1
}

/// How a point lies over the wall.
#[derive(Clone, Copy)]
pub struct Elevation {
    /// From the cell's first corner.
    pub offset: Vector,
    pub height: f64,
    /// The gradient of the height.
    pub normal: Vector,
}

/// A cell with its [`Column`].
pub struct Standing<'a> {
    cell: CellView<'a>,
    nodes: &'a [Vector],
    pub column: &'a Column,
    pub(super) floor: Patch,
    pub origin: Vector,
}

impl<'a> Standing<'a> {
    pub(super) fn new(cell: CellView<'a>, nodes: &'a [Vector], column: &'a Column) -> Self {
        Self {
            cell,
            nodes,
            column,
            floor: column.floor.patch(),
            origin: nodes[cell.corners[0] as usize],
        }
    }

    /// A thin cell's Jacobian varies little, but the wall's curve adds to the degree.
    pub fn points_for_degree(degree: usize) -> usize {
        (degree + 3).div_ceil(2).max(3)
    }

    fn foot(&self, corner: u8) -> FacePoint {
        let foot = self.column.feet[usize::from(corner)];
        corner_point(self.floor.straight.corner_count, foot.into())
    }

    /// The point of the floor under one of the face or the edge that has these corners.
    pub(super) fn under(&self, corners: &[u8], point: FacePoint) -> FacePoint {
        mixed_point(corners.len(), point, |corner| self.foot(corners[corner]))
    }

    /// That of a point of a face, whose patch is given.
    fn elevation(&self, face: usize, patch: &Patch, point: FacePoint) -> Elevation {
        let (foot, area) = self.floor.at(self.under(self.cell.face(face), point));
        let normal = scale(-1.0, normalised(area).0);
        let offset = add(
            subtract(patch.straight.centre, self.origin),
            patch.offset(point),
        );
        let above = subtract(offset, add(self.floor.straight.centre, foot));
        Elevation {
            offset,
            height: dot(above, normal),
            normal,
        }
    }

    /// Those of the points of each face in turn, in the rules of a scheme's order.
    pub fn elevations(&self, order: usize) -> impl Iterator<Item = Elevation> {
        (0..self.cell.face_count()).flat_map(move |face| {
            let patch = Patch::new(self.cell, face, self.nodes);
            let rule = FaceRule::new(patch.straight.corner_count, order);
            (0..rule.point_count())
                .map(move |point| self.elevation(face, &patch, rule.point(point)))
        })
    }

    /// The mean over a face.
    pub(super) fn face_height(&self, face: usize) -> f64 {
        let patch = Patch::new(self.cell, face, self.nodes);
        face_rule(patch.straight.corner_count, 2)
            .map(|point| point.weight * self.elevation(face, &patch, point).height)
            .sum()
    }

    /// A Gauss rule between the sheets, from the cell's first corner, with the height of each point.
    fn points(&self, per_direction: usize) -> Vec<(CellPoint, f64)> {
        let count = self.floor.straight.corner_count;
        let sheets = self.column.sheets.map(|face| {
            let mut over_feet = [corner_point(count, 0); 4];
            for (place, &corner) in self.cell.face(face.into()).iter().enumerate() {
                let foot = self.column.feet[usize::from(corner)];
                over_feet[usize::from(foot)] = corner_point(count, place);
            }
            (Patch::new(self.cell, face.into(), self.nodes), over_feet)
        });
        let mut points = Vec::new();
        for on_floor in face_rule(count, per_direction) {
            let (foot, area) = self.floor.at(on_floor);
            let (foot, down) = (add(self.floor.straight.centre, foot), normalised(area).0);
            let [(start, backwards), (end, onwards)] = sheets.each_ref().map(|(patch, over)| {
                let (offset, area) = patch.at(mixed_point(count, on_floor, |foot| over[foot]));
                (
                    add(subtract(patch.straight.centre, self.origin), offset),
                    area,
                )
            });
            let way = subtract(end, start);
            points.extend(line_rule(per_direction).iter().map(|&(share, weight)| {
                let (offset, area) = (
                    add_scaled(start, share, way),
                    add_scaled(scale(share, onwards), share - 1.0, backwards),
                );
                let volume = weight * on_floor.weight * dot(way, area);
                (
                    CellPoint { offset, volume },
                    dot(subtract(foot, offset), down),
                )
            }));
        }
        points
    }

    /// The same, scaled to the cell's exact volume.
    pub fn rule(&self, per_direction: usize, volume: f64) -> (CellRule, Vec<f64>) {
        let (mut points, heights): (Vec<_>, _) = self.points(per_direction).into_iter().unzip();
        let factor = volume / points.iter().map(|point| point.volume).sum::<f64>();
        points.iter_mut().for_each(|point| point.volume *= factor);
        let origin = self.origin;
        (CellRule { origin, points }, heights)
    }

    /// A way from the centroid to a point at some height, as it would be if the wall were flat.
    pub fn unbent(&self, way: Vector, height: f64) -> Vector {
        let normal = self.column.normal();
        add_scaled(way, height - self.column.height - dot(way, normal), normal)
    }

    /// The same for a face, given the centroid.
    pub fn unbent_face(&self, face: usize, centroid: Vector) -> FaceGeometry {
        let patch = Patch::new(self.cell, face, self.nodes);
        let corner = |(place, node): (usize, u32)| {
            let point = corner_point(patch.straight.corner_count, place);
            let way = subtract(self.nodes[node as usize], centroid);
            add(
                centroid,
                self.unbent(way, self.elevation(face, &patch, point).height),
            )
        };
        straight(&Vec::from_iter(
            self.cell.face_nodes(face).enumerate().map(corner),
        ))
    }

    /// A rule for the cell as it would be if the wall were flat, about this centroid.
    pub fn unbent_rule(&self, centroid: Vector) -> CellRule {
        let shift = subtract(self.origin, centroid);
        let unbend = |(point, height): (CellPoint, f64)| CellPoint {
            offset: self.unbent(add(shift, point.offset), height),
            ..point
        };
        CellRule {
            origin: centroid,
            points: self.points(3).into_iter().map(unbend).collect(),
        }
    }
}
