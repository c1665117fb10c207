//! Refuses an inlet whose velocity points out of the mesh, and spreads a flow of mass over its faces.

use eider_core::math::{dot, length, normalised};
use eider_core::sum;
use eider_flow::boundary::BoundaryKind;

use super::conditions::Conditions;
use super::measure::Measure;
use crate::case::{BoundaryEntry, Case, StateFields};
use crate::error::{Error, Result};
use crate::mesh::Mesh;
use crate::ranks::{Reduction, World};

/// A velocity is along a face if less than this share of it crosses.
const GRAZING: f64 = 1e-6;
/// A boundary is refused if gas leaves through this many times as many faces as it enters by.
/// A swirl or an eddy may well point out of some.
const MOST_OUTWARD: u64 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Inwards,
    Along,
    Outwards,
}

/// Collective. It judges each inlet's part of each named boundary.
pub fn check_directions(
    case: &Case,
    mesh: &Mesh,
    conditions: &Conditions,
    world: &World,
) -> Result<()> {
    let times = sample_times(case);
    for (index, entry) in case.boundaries.iter().enumerate() {
        let (Some(state), true) = (
            &entry.condition.given,
            entry.condition.kind.properties().must_point_inwards,
        ) else {
            continue;
        };
        let varies = state
            .velocity
            .iter()
            .any(|component| component.depends_on_time);
        let times = if varies { &times[..] } else { &times[..1] };
        let mut counts = vec![[0; 3]; mesh.boundaries.len()];
        for (boundary, counts) in mesh.boundaries.iter().zip(&mut counts) {
            for &face in &boundary.faces {
                let is_owned = (mesh.faces[face as usize].left.cell as usize) < mesh.owned;
                if is_owned && conditions.entry(face) == index {
                    counts[direction(mesh, state, face, times) as usize] += 1;
                }
            }
        }
        world.reduce(counts.as_flattened_mut(), Reduction::Sum)?;
        for (boundary, [inwards, along, outwards]) in mesh.boundaries.iter().zip(counts) {
            if outwards > MOST_OUTWARD * inwards {
                let (name, faces) = (&boundary.name, inwards + along + outwards);
                return Err(Error::input(format!("the velocity of the inlet on \"{name}\" points out of the mesh, at {outwards} of its {faces} faces"))
                    .at(&state.velocity_place)
                    .help("a velocity is along the axes, not along the normal, so check its signs; for gas that leaves, use an outlet")
                    .known_to_all());
            }
        }
    }
    Ok(())
}

/// Collective: the parameter that the faces of each entry have.
pub fn parameters(
    case: &Case,
    mesh: &Mesh,
    measure: &Measure,
    conditions: &Conditions,
    world: &World,
) -> Result<Vec<f64>> {
    let parameter = |(index, entry): (usize, &BoundaryEntry)| {
        if entry.condition.kind != BoundaryKind::MassFlow {
            return Ok(entry.condition.parameter);
        }
        let faces = conditions.owned(mesh).filter(|&(_, own)| own == index);
        let mut area =
            sum::limbs(faces.map(|(face, _)| length(measure.area(mesh.faces[face as usize].left))));
        world.reduce(&mut area, Reduction::Sum)?;
        Ok(entry.condition.parameter / sum::value(&area))
    };
    case.boundaries.iter().enumerate().map(parameter).collect()
}

/// From zero, over every time scale, and evenly over the run. An inlet may draw gas out for a while.
fn sample_times(case: &Case) -> Vec<f64> {
    let scales = std::iter::successors(Some(1e-12), |time| Some(1.5 * time)).take(100);
    let even = case
        .time
        .end
        .into_iter()
        .flat_map(|end| (1..=97).map(move |count| end * f64::from(count) / 97.0));
    [0.0].into_iter().chain(even).chain(scales).collect()
}

/// Inwards if it is so at any of the times.
fn direction(mesh: &Mesh, state: &StateFields, face: u32, times: &[f64]) -> Direction {
    let geometry = mesh.face_geometry(mesh.faces[face as usize].left);
    let ((normal, _), mut found) = (normalised(geometry.area), Direction::Along);
    for &time in times {
        let velocity =
            (state.velocity.each_ref()).map(|component| component.evaluate(geometry.centre, time));
        let (outflow, least) = (dot(velocity, normal), GRAZING * length(velocity));
        if outflow < -least {
            return Direction::Inwards;
        } else if outflow > least {
            found = Direction::Outwards;
        }
    }
    found
}
