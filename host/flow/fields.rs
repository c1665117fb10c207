//! Gathers a case's expressions, and the places on boundaries where they are needed.

use eider_device::flow::boundary::Boundary;
use eider_device::flow::fields::{Fields, Site};
use eider_device::flow::gas::Primitive;
use eider_device::flow::ghosts::{Ghost, Reflection};
use eider_device::math::{Vector, add_scaled, dot, normalised, subtract};

use super::conditions::{Conditions, kind};
use crate::backend::Store;
use crate::case::{Case, Condition, Expression, StateFields};
use crate::error::{Error, Result};
use crate::mesh::Mesh;
use crate::tables::{MirrorImage, Numbering};

fn expressions(state: &StateFields) -> [&Expression; 5] {
    let [x, y, z] = &state.velocity;
    [&state.density, x, y, z, &state.pressure]
}

/// The initial state, then one for each boundary entry. Entries without a state repeat the first.
fn states(case: &Case) -> impl Iterator<Item = &StateFields> {
    let of_entries = case.boundaries.iter().map(|entry| match &entry.condition {
        Condition::State(state) | Condition::Farfield(state) => state,
        Condition::Symmetry | Condition::Transmissive => &case.initial,
    });
    [&case.initial].into_iter().chain(of_entries)
}

pub fn upload(case: &Case, store: &mut Store) -> Result<Fields> {
    let (mut starts, mut instructions) = (vec![0], Vec::new());
    for expression in states(case).flat_map(expressions) {
        instructions.extend(&expression.instructions);
        starts.push(instructions.len() as u32);
    }
    Ok(Fields {
        starts: store.upload(&starts)?,
        instructions: store.upload(&instructions)?,
    })
}

pub fn non_physical(state: &StateFields, place: String) -> Error {
    Error::input(format!("the state is not physical {place}"))
        .at(&state.place)
        .help("density, pressure and temperature must be positive, and every value finite")
}

/// The sites of a case's prescribed states: face points first, then mirror images.
pub struct Sites<'a> {
    case: &'a Case,
    conditions: &'a Conditions,
    pub list: Vec<Site>,
}

impl<'a> Sites<'a> {
    pub fn new(case: &'a Case, conditions: &'a Conditions) -> Self {
        Self {
            case,
            conditions,
            list: Vec::new(),
        }
    }

    /// The condition of a face, with sites at these positions if it needs them.
    pub fn boundary(&mut self, face: u32, positions: impl IntoIterator<Item = Vector>) -> Boundary {
        let entry = self.conditions.entry(face);
        let boundary = Boundary {
            kind: kind(&self.case.boundaries[entry].condition),
            site: self.list.len() as u32,
        };
        if boundary.kind.is_prescribed() {
            self.list.extend(positions.into_iter().map(|position| Site {
                position,
                state: entry + 1,
            }));
        }
        boundary
    }

    pub fn ghosts(
        &mut self,
        mesh: &Mesh,
        numbering: &Numbering,
        images: &[MirrorImage],
    ) -> (Vec<Ghost>, Vec<Reflection>) {
        let (mut ghosts, mut reflections) = (Vec::new(), Vec::new());
        for image in images {
            ghosts.push(Ghost {
                source: numbering.slots[image.cell as usize],
                first_reflection: reflections.len() as u32,
                reflections: image.faces.len() as u32,
            });
            let mut position = mesh.centroids[image.cell as usize];
            for &face in &image.faces {
                let geometry = mesh.face_geometry(mesh.faces[face as usize].left);
                let (normal, _) = normalised(geometry.area);
                position = add_scaled(
                    position,
                    2.0 * dot(subtract(geometry.centre, position), normal),
                    normal,
                );
                reflections.push(Reflection {
                    normal,
                    boundary: self.boundary(face, [position]),
                });
            }
        }
        (ghosts, reflections)
    }

    pub fn depend_on_time(&self) -> bool {
        let varies: Vec<_> = states(self.case)
            .map(|state| expressions(state).iter().any(|field| field.depends_on_time))
            .collect();
        self.list.iter().any(|site| varies[site.state])
    }

    /// Refuses a case whose states at the first sites, given in `values`, are not physical.
    pub fn check(&self, mesh: &Mesh, values: &[Primitive<3>]) -> Result<()> {
        let Some((site, _)) = self
            .list
            .iter()
            .zip(values)
            .find(|(_, value)| !value.is_physical())
        else {
            return Ok(());
        };
        let state = states(self.case)
            .nth(site.state)
            .expect("a site names a state");
        Err(non_physical(
            state,
            format!("on the boundary at {}", mesh.describe(site.position)),
        ))
    }
}
