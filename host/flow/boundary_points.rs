//! Gathers a case's expressions, and the places on boundaries where they are needed.

use eider_device::fields::{FLOW_FIELDS, Fields, Temperature};
use eider_device::flow::boundary::{Boundary, BoundaryKind};
use eider_device::flow::ghosts::{Ghost, Reflection};
use eider_device::flow::initial::BoundaryPoint;
use eider_device::flow::outlet::Backflow;
use eider_device::gas::Primitive;
use eider_device::math::{Vector, add_scaled, dot, normalised, subtract};
use rayon::prelude::*;

use super::conditions::{Conditions, kind};
use crate::backend::Store;
use crate::case::{Case, Condition, Expression};
use crate::error::Result;
use crate::fields::{self, Listed, non_physical};
use crate::mesh::Mesh;
use crate::tables::{MirrorImage, Numbering};

/// An outlet's points lie this share of the way to the cell's centroid, because the initial state
/// may jump, or have no value, on the boundary itself.
const OUTLET_DEPTH: f64 = 1e-9;

/// A whole state that holds what a condition prescribes, and harmless values for the rest.
fn of_condition(case: &Case, condition: &Condition) -> Listed {
    let constant = Expression::constant;
    let whole = |density: f64, [x, y, z]: [Expression; 3], pressure| {
        let masses = vec![constant(1.0); case.species().len()];
        (
            [vec![constant(density), x, y, z, pressure], masses].concat(),
            Temperature::InNeither,
        )
    };
    match condition {
        Condition::State(state) | Condition::Farfield(state) | Condition::Inlet { state, .. } => {
            fields::of_state(state)
        }
        // At a density of 1 / R, the pressure is the temperature.
        Condition::Wall {
            velocity,
            temperature,
            ..
        } => whole(
            1.0 / case.gas.gas_constant,
            velocity.clone(),
            temperature.clone().unwrap_or(constant(1.0)),
        ),
        Condition::Outlet {
            pressure, backflow, ..
        } => {
            let (mut fields, _) = whole(1.0, [0.0; 3].map(constant), pressure.clone());
            if let Some(temperature) = &backflow.temperature {
                fields[0] = temperature.clone();
            }
            if let Some(masses) = &backflow.masses {
                fields[FLOW_FIELDS..].clone_from_slice(masses);
            }
            (fields, Temperature::InDensity)
        }
        Condition::Symmetry | Condition::Transmissive => {
            whole(1.0, [0.0; 3].map(constant), constant(1.0))
        }
    }
}

/// The initial state, then one for each boundary entry.
pub fn upload_fields(case: &Case, store: &mut Store) -> Result<Fields> {
    let of_entries = case
        .boundaries
        .iter()
        .map(|entry| of_condition(case, &entry.condition));
    fields::upload(
        case,
        [fields::of_state(&case.initial)]
            .into_iter()
            .chain(of_entries),
        store,
    )
}

/// The boundary points of a case's prescribed states: face points first, then mirror images.
pub struct BoundaryPoints<'a> {
    case: &'a Case,
    mesh: &'a Mesh,
    conditions: &'a Conditions,
    pub list: Vec<BoundaryPoint>,
}

impl<'a> BoundaryPoints<'a> {
    pub fn new(case: &'a Case, mesh: &'a Mesh, conditions: &'a Conditions) -> Self {
        Self {
            case,
            mesh,
            conditions,
            list: Vec::new(),
        }
    }

    /// The condition of a face, with boundary points at these positions if it needs them.
    pub fn boundary(&mut self, face: u32, positions: impl IntoIterator<Item = Vector>) -> Boundary {
        let entry = self.conditions.entry(face);
        let condition = &self.case.boundaries[entry].condition;
        let relaxation = condition
            .nonreflecting()
            .map_or(-1.0, |settings| settings.sigma / settings.length);
        let boundary = Boundary {
            kind: kind(condition),
            boundary_point: self.list.len() as u32,
            relaxation,
        };
        let backflow = match condition {
            Condition::Outlet { backflow, .. } => Some(Backflow {
                has_initial_temperature: backflow.temperature.is_none(),
                has_initial_fractions: backflow.masses.is_none(),
            }),
            _ => None,
        };
        let centroid = self.mesh.centroids[self.mesh.faces[face as usize].left.cell as usize];
        let boundary_point = |position| BoundaryPoint {
            position: backflow.map_or(position, |_| {
                add_scaled(position, OUTLET_DEPTH, subtract(centroid, position))
            }),
            state: entry + 1,
            backflow,
        };
        if boundary.kind.is_prescribed() {
            self.list.extend(positions.into_iter().map(boundary_point));
        }
        boundary
    }

    fn kind(&self, face: u32) -> BoundaryKind {
        kind(&self.case.boundaries[self.conditions.entry(face)].condition)
    }

    /// Each face that an image lies behind, with its normal and the boundary point of its condition.
    fn path(&self, image: &MirrorImage) -> impl Iterator<Item = (u32, Vector, Vector)> {
        let mesh = self.mesh;
        let mut position = mesh.centroids[image.cell as usize];
        image.faces.iter().map(move |&face| {
            let geometry = mesh.face_geometry(mesh.faces[face as usize].left);
            let (normal, _) = normalised(geometry.area);
            let distance = dot(subtract(geometry.centre, position), normal);
            // A `state` holds outside the mesh. Every other condition holds on the boundary.
            let is_outside = self.kind(face) == BoundaryKind::State;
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
