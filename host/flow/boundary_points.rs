//! Gathers a case's expressions, and the places on boundaries where they are needed.

use eider_core::fields::Fields;
use eider_core::gas::Primitive;
use eider_core::math::{Vector, add_scaled, dot, normalised, subtract};
use eider_flow::boundary::ghosts::{Ghost, Reflection};
use eider_flow::boundary::points::BoundaryPoint;
use eider_flow::boundary::{Boundary, Properties};
use rayon::prelude::*;

use super::conditions::Conditions;
use crate::backend::{Arguments, Device};
use crate::case::Case;
use crate::case::states::{self, non_physical};
use crate::error::Result;
use crate::mesh::Mesh;
use crate::tables::{MirrorImage, Numbering};

/// An outlet's points lie this share of the way to the cell's centroid, because the initial state
/// may jump, or have no value, on the boundary itself.
const OUTLET_DEPTH: f64 = 1e-9;

/// The initial state, then one for each boundary entry. One that prescribes none repeats the first.
pub fn upload_expressions(case: &Case, device: &Device) -> Result<Arguments<Fields>> {
    let of_entries = case
        .boundaries
        .iter()
        .map(|entry| entry.condition.given.as_ref().unwrap_or(&case.initial));
    states::upload(
        case,
        [&case.initial].into_iter().chain(of_entries),
        [].into_iter(),
        device,
    )
}

/// The boundary points of a case's prescribed states: face points first, then mirror images.
pub struct BoundaryPoints<'a> {
    case: &'a Case,
    mesh: &'a Mesh,
    conditions: &'a Conditions,
    /// By entry.
    parameters: Vec<f64>,
    pub list: Vec<BoundaryPoint>,
}

impl<'a> BoundaryPoints<'a> {
    pub fn new(
        case: &'a Case,
        mesh: &'a Mesh,
        conditions: &'a Conditions,
        parameters: Vec<f64>,
    ) -> Self {
        Self {
            case,
            mesh,
            conditions,
            parameters,
            list: Vec::new(),
        }
    }

    /// The condition of a face, with boundary points at these positions if it needs them.
    pub fn boundary(&mut self, face: u32, positions: impl IntoIterator<Item = Vector>) -> Boundary {
        let entry = self.conditions.entry(face);
        let condition = &self.case.boundaries[entry].condition;
        let (kind, backflow) = (condition.kind, condition.backflow);
        let boundary = Boundary {
            kind,
            boundary_point: self.list.len() as u32,
            parameter: self.parameters[entry],
        };
        let centroid = self.mesh.centroids[self.mesh.faces[face as usize].left.cell as usize];
        let boundary_point = |position| BoundaryPoint {
            position: backflow.map_or(position, |_| {
                add_scaled(position, OUTLET_DEPTH, subtract(centroid, position))
            }),
            state: entry + 1,
            backflow,
        };
        if kind.properties().is_prescribed {
            self.list.extend(positions.into_iter().map(boundary_point));
        }
        boundary
    }

    fn properties(&self, entry: usize) -> Properties {
        self.case.boundaries[entry].condition.kind.properties()
    }

    /// Those among the states at the first points that some boundary brings in.
    pub fn inflows<'b>(
        &self,
        values: &'b [Primitive<3>],
    ) -> impl Iterator<Item = &'b Primitive<3>> {
        let points = values.iter().zip(&self.list);
        points
            .filter(|(_, point)| self.properties(point.state - 1).brings_gas())
            .map(|(value, _)| value)
    }

    /// Each face that an image lies behind, with its normal and the boundary point of its condition.
    fn path(&self, image: &MirrorImage) -> impl Iterator<Item = (u32, Vector, Vector)> {
        let mesh = self.mesh;
        let mut position = mesh.centroids[image.cell as usize];
        image.faces.iter().map(move |&face| {
            let geometry = mesh.face_geometry(mesh.faces[face as usize].left);
            let (normal, _) = normalised(geometry.area);
            let distance = dot(subtract(geometry.centre, position), normal);
            let is_outside = self.properties(self.conditions.entry(face)).holds_outside;
            let reach = if is_outside { 2.0 } else { 1.0 };
            position = add_scaled(position, reach * distance, normal);
            (face, normal, position)
        })
    }

    pub fn ghosts(
        &mut self,
        numbering: &Numbering,
        images: &[MirrorImage],
    ) -> (Vec<Ghost>, Vec<Reflection>) {
        let paths = images.par_iter().flat_map_iter(|image| self.path(image));
        let steps = paths.collect::<Vec<_>>().into_iter();
        let reflect = |(face, normal, position)| Reflection {
            normal,
            boundary: self.boundary(face, [position]),
        };
        let (reflections, mut before) = (steps.map(reflect).collect(), 0);
        let ghost = |image: &MirrorImage| {
            let (first_reflection, reflections) = (before, image.faces.len() as u32);
            before += reflections;
            Ghost {
                source: numbering.slots[image.cell as usize],
                first_reflection,
                reflections,
            }
        };
        let ghosts = images.iter().map(ghost).collect();
        (ghosts, reflections)
    }

    /// Refuses a case whose states at the first boundary points, given in `values`, are not physical.
    pub fn check(&self, values: &[Primitive<3>]) -> Result<()> {
        let Some((boundary_point, _)) = self
            .list
            .iter()
            .zip(values)
            .find(|(_, value)| !value.is_physical())
        else {
            return Ok(());
        };
        let whereabouts = format!(
            "on the boundary at {}",
            self.mesh.describe(boundary_point.position)
        );
        Err(non_physical(whereabouts).at(&self.case.boundaries[boundary_point.state - 1].place))
    }
}
