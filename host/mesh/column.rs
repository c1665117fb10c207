//! A cell of the thin layers on a curved wall, and the heights of its points over that wall.
//!
//! Such a cell bends by more than its thickness, so it is a box only in coordinates that have the height for one axis.

use bytemuck::{Pod, Zeroable};
use eider_core::geometry::{CellPoint, FaceGeometry, FacePoint, FaceRule};
use eider_core::math::{
    Matrix, Vector, add, add_scaled, apply, dot, length, normalised, scale, subtract,
};
use smallvec::SmallVec;

use super::gauss::{face_rule, line_rule};
use super::patch::{EdgeTerms, corner_point, edge_count, mixed_point, straight};
use super::points::mean;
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

/// A cell, or the part of a polyhedron, that stands on one floor.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Pillar {
    /// Its corners are given from the cell's first.
    floor: Floor,
    /// The cell's corners that it has, and the floor's corner under each.
    corners: [u8; 8],
    feet: [u8; 8],
    /// The two faces that span the floor.
    sheets: [u8; 2],
    count: u8,
    padding: [u8; 5],
}

impl Pillar {
    /// There is none unless the corners lie in two faces that have all the floor's corners for feet.
    pub(super) fn new(
        (cell, nodes): (CellView, &[Vector]),
        corners: &[u8],
        floor: &Floor,
        feet: &[u8],
    ) -> Option<Self> {
        let origin = nodes[cell.corners[0] as usize];
        let mut pillar = Self {
            floor: Floor {
                corners: floor.corners.map(|corner| subtract(corner, origin)),
                ..*floor
            },
            count: corners.len() as u8,
            ..Self::zeroed()
        };
        pillar.corners[..corners.len()].copy_from_slice(corners);
        pillar.feet[..feet.len()].copy_from_slice(feet);
        let mut sheets = (0..cell.face_count() as u8).filter(|&face| {
            let corners = cell.face(face.into());
            pillar.has(corners) && spans(floor, corners.iter().map(|&at| pillar.foot(at)))
        });
        let found = [sheets.next()?, sheets.next()?];
        sheets.next().is_none().then_some(Self {
            sheets: found,
            ..pillar
        })
    }

    fn has(&self, corners: &[u8]) -> bool {
        let own = &self.corners[..self.count.into()];
        corners.iter().all(|corner| own.contains(corner))
    }

    fn foot(&self, corner: u8) -> u8 {
        let place = self.corners.iter().position(|&own| own == corner);
        self.feet[place.expect("the pillar has it")]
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

/// How a cell lies over the floors of its [`Pillar`]s.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Column {
    /// Their mean one, into the mesh.
    pub normal: Vector,
    /// The mean over the cell.
    pub height: f64,
    /// The most that they leave a plane.
    pub(super) sagitta: f64,
    thickness: f64,
}

impl Column {
    /// There is none unless each of the cell's faces is in a pillar.
    pub(super) fn new(cell: CellView, nodes: &[Vector], pillars: &[Pillar]) -> Option<Self> {
        let is_held = |face| pillars.iter().any(|pillar| pillar.has(face));
        if !cell.faces().all(is_held) {
            return None;
        }
        let floors = pillars.iter().map(|pillar| &pillar.floor);
        // Not that of the corners, whose tilt would turn a tetrahedron's way along the wall into more depth than it has.
        let area = (floors.clone().map(|floor| floor.patch().geometry().area)).fold([0.0; 3], add);
        let mut column = Self {
            normal: scale(-1.0, normalised(area).0),
            ..Self::zeroed()
        };
        let standing = Standing::new((cell, nodes), &column, pillars);
        let points = standing.points(3);
        column.sagitta = (standing.floors.iter().map(Patch::sagitta)).fold(0.0, f64::max);
        if pillars.len() > 1 {
            column.sagitta += warp(floors.flat_map(Floor::corners).copied(), column.normal);
        }
        let volume: f64 = points.iter().map(|(point, _)| point.volume).sum();
        let mean = |value: &dyn Fn(f64) -> f64| {
            let terms = points.iter().map(|(point, at)| point.volume * value(*at));
            terms.sum::<f64>() / volume
        };
        column.height = mean(&|height| height);
        column.thickness = (12.0 * mean(&|height| (height - column.height).powi(2))).sqrt();
        (column.thickness > 0.0).then_some(column)
    }

    /// Whether no polynomial in space can stand for the flow within the cell.
    pub fn is_bent(&self) -> bool {
        self.sagitta > BENT_SAGITTA * self.thickness
    }
}

/// How far the corners of a polygon with this normal are from a plane.
pub(super) fn warp(corners: impl Iterator<Item = Vector>, normal: Vector) -> f64 {
    let ends = (f64::INFINITY, f64::NEG_INFINITY);
    let (low, high) = (corners.map(|corner| dot(corner, normal)))
        .fold(ends, |(low, high), at| (low.min(at), high.max(at)));
    0.5 * (high - low)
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
    pillars: &'a [Pillar],
    /// Those of the pillars.
    floors: SmallVec<[Patch; 1]>,
    pub origin: Vector,
}

impl<'a> Standing<'a> {
    pub(super) fn new(
        (cell, nodes): (CellView<'a>, &'a [Vector]),
        column: &'a Column,
        pillars: &'a [Pillar],
    ) -> Self {
        Self {
            cell,
            nodes,
            column,
            pillars,
            floors: pillars.iter().map(|pillar| pillar.floor.patch()).collect(),
            origin: nodes[cell.corners[0] as usize],
        }
    }

    /// A thin cell's Jacobian varies little, but the wall's curve adds to the degree.
    pub fn points_for_degree(degree: usize) -> usize {
        (degree + 3).div_ceil(2).max(3)
    }

    /// The floor under the face or the edge that has these corners, and its point under one of theirs.
    pub(super) fn under(&self, corners: &[u8], point: FacePoint) -> (&Patch, FacePoint) {
        let mut pillars = self.pillars.iter().zip(&self.floors);
        let (pillar, floor) =
            (pillars.find(|(pillar, _)| pillar.has(corners))).expect("each face is in a pillar");
        let count = floor.straight.corner_count;
        let foot = |corner: usize| corner_point(count, pillar.foot(corners[corner]).into());
        (floor, mixed_point(corners.len(), point, foot))
    }

    /// That of a point of a face, whose patch is given.
    fn elevation(&self, face: usize, patch: &Patch, point: FacePoint) -> Elevation {
        let (floor, under) = self.under(self.cell.face(face), point);
        let (foot, area) = floor.at(under);
        let normal = scale(-1.0, normalised(area).0);
        let offset = add(
            subtract(patch.straight.centre, self.origin),
            patch.offset(point),
        );
        let above = subtract(offset, add(floor.straight.centre, foot));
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

    /// Whether a face spans one of several floors. It then lies off the cell's axis, and is tilted against its normal.
    pub(super) fn is_off_axis(&self, face: u8) -> bool {
        self.pillars.len() > 1 && (self.pillars.iter()).any(|pillar| pillar.sheets.contains(&face))
    }

    /// The middle of each pillar as its corners alone give it, with its share of the cell.
    pub(super) fn straight_middles(&self) -> impl Iterator<Item = (Vector, f64)> {
        let areas = self.floors.iter().map(|floor| length(floor.straight.area));
        let total: f64 = areas.clone().sum();
        self.pillars.iter().zip(areas).map(move |(pillar, area)| {
            let centre = |face: u8| self.cell.straight_face(face.into(), self.nodes).centre;
            (mean(pillar.sheets.map(centre).into_iter()), area / total)
        })
    }

    /// A Gauss rule between the sheets, from the cell's first corner, with the height of each point.
    fn points(&self, per_direction: usize) -> Vec<(CellPoint, f64)> {
        (self.pillars.iter().zip(&self.floors))
            .flat_map(|(pillar, floor)| self.points_of(pillar, floor, per_direction))
            .collect()
    }

    fn points_of(
        &self,
        pillar: &Pillar,
        floor: &Patch,
        per_direction: usize,
    ) -> Vec<(CellPoint, f64)> {
        let count = floor.straight.corner_count;
        let sheets = pillar.sheets.map(|face| {
            let mut over_feet = [corner_point(count, 0); 4];
            for (place, &corner) in self.cell.face(face.into()).iter().enumerate() {
                over_feet[usize::from(pillar.foot(corner))] = corner_point(count, place);
            }
            (Patch::new(self.cell, face.into(), self.nodes), over_feet)
        });
        let mut points = Vec::new();
        for on_floor in face_rule(count, per_direction) {
            let (foot, area) = floor.at(on_floor);
            let (foot, down) = (add(floor.straight.centre, foot), normalised(area).0);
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
        let normal = self.column.normal;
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
