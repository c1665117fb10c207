//! Joins boundaries that are translates of each other.

use eider_device::math::{Vector, add, dot, subtract};

use super::elements::NONE;
use super::points::{AXES, Bounds, PointSearch, describe, distance};
use super::{Face, Mesh, Side};
use crate::case::Periodic;
use crate::error::{Error, Result};

/// One of the two sets of faces to join.
struct End {
    name: String,
    sides: Vec<Side>,
}

pub(super) fn join(mesh: &mut Mesh, pairs: &[Periodic]) -> Result<()> {
    if pairs.is_empty() {
        return Ok(());
    }
    let bounds = Bounds::new(mesh.nodes.iter().copied());
    let mut moved = vec![false; mesh.nodes.len()];
    for pair in pairs {
        let ends = match pair {
            Periodic::Axis(axis) => extremes(mesh, &bounds, *axis)?,
            Periodic::Pair(first, second) => [named(mesh, first)?, named(mesh, second)?],
        };
        join_ends(mesh, &bounds, &ends, &mut moved)?;
    }
    for cell in 0..mesh.cells.len() {
        let corners = mesh.cells[cell].corners();
        if corners.iter().any(|&node| moved[node as usize]) {
            (mesh.volumes[cell], mesh.centroids[cell]) =
                mesh.cell_geometry(cell).volume_and_centroid();
        }
    }
    drop_second_copies(mesh);
    Ok(())
}

fn named(mesh: &Mesh, name: &str) -> Result<End> {
    let Some(boundary) = mesh.boundary(name) else {
        let names = mesh.boundaries.iter().map(|group| &group.name);
        let names: Vec<_> = names.collect();
        return Err(Error::input(format!(
            "`periodic` names {name:?}, which is not a boundary"
        ))
        .help(format!("choose from {names:?}")));
    };
    let faces = boundary.faces.iter();
    Ok(End {
        name: format!("{name:?}"),
        sides: faces.map(|&face| mesh.faces[face as usize].left).collect(),
    })
}

/// The boundary faces in the two planes that bound the mesh along an axis.
fn extremes(mesh: &Mesh, bounds: &Bounds, axis: usize) -> Result<[End; 2]> {
    let label = AXES[axis];
    if axis >= mesh.dimension {
        return Err(Error::input(format!(
            "a {}D mesh cannot be periodic in {label}",
            mesh.dimension
        ))
        .help(format!("remove \"{label}\" from `periodic`")));
    }
    let faces = mesh.boundaries.iter().flat_map(|group| &group.faces);
    let mut sides: Vec<_> = faces.map(|&face| mesh.faces[face as usize].left).collect();
    sides.sort_unstable();
    sides.dedup();
    let tolerance = bounds.tolerance(mesh, sides.iter().copied());
    let end = |which: &str, plane: f64| {
        let in_plane = |node: u32| (mesh.nodes[node as usize][axis] - plane).abs() <= tolerance;
        let mut sides = sides.clone();
        sides.retain(|&side| mesh.face_nodes(side).all(in_plane));
        let name = format!("the side of {which} {label}");
        if sides.is_empty() {
            return Err(Error::input(format!(
                "no boundary face lies in the plane {label} = {plane}, so {name} cannot be periodic"
            ))
            .help("name the two boundaries, as in  periodic = [[\"left\", \"right\"]]"));
        }
        Ok(End { name, sides })
    };
    Ok([
        end("lowest", bounds.lower[axis])?,
        end("highest", bounds.upper[axis])?,
    ])
}

fn join_ends(mesh: &mut Mesh, bounds: &Bounds, ends: &[End; 2], moved: &mut [bool]) -> Result<()> {
    let [from, to] = ends;
    let mismatch = |why: String| {
        let names = format!("{} and {}", from.name, to.name);
        Error::input(format!("{names} cannot be joined periodically: {why}")).help(
            "one must be a translate of the other, face for face; in Gmsh, mesh them with \
             `Periodic Curve` or `Periodic Surface`",
        )
    };
    let counts = (from.sides.len(), to.sides.len());
    if counts.0 != counts.1 {
        let why = format!("they have {} and {} faces", counts.0, counts.1);
        return Err(mismatch(why));
    }
    let [start, finish] = [from, to].map(|end| {
        let nodes = end.sides.iter().flat_map(|&side| mesh.face_nodes(side));
        Bounds::new(nodes.map(|node| mesh.nodes[node as usize])).lower
    });
    let shift = subtract(finish, start);
    let tolerance = bounds.tolerance(mesh, from.sides.iter().chain(&to.sides).copied());
    let centre = |&side: &Side| mesh.face_geometry(side).centre;
    let centres: Vec<_> = to.sides.iter().map(centre).collect();
    let search = PointSearch::new(&centres, tolerance);

    let mut twins = Vec::new();
    for &side in &from.sides {
        let centre = mesh.face_geometry(side).centre;
        let place = || describe(&centre[..mesh.dimension]);
        let partner = search.near(add(centre, shift)).next();
        let partner = partner.map(|index| to.sides[index]);
        let is_open = |side: Side| mesh.faces[face_of(mesh, side)].right.is_none();
        if partner.is_some_and(|partner| partner == side || !is_open(side) || !is_open(partner)) {
            return Err(Error::input(format!(
                "`periodic` uses the face at {} of {} twice",
                place(),
                from.name
            ))
            .help("name each axis or boundary once"));
        }
        let Some((partner, corners)) = partner.and_then(|partner| {
            Some((
                partner,
                match_corners(mesh, side, partner, shift, tolerance)?,
            ))
        }) else {
            return Err(mismatch(format!(
                "the face at {} has no partner at {}",
                place(),
                describe(&add(centre, shift)[..mesh.dimension])
            )));
        };
        twins.extend(corners);
        for face in [face_of(mesh, side), face_of(mesh, partner)] {
            mesh.faces[face] = Face {
                left: side.min(partner),
                right: Some(side.max(partner)),
            };
        }
    }
    for (node, twin) in twins {
        link_twins(&mut mesh.next_twin, node, twin);
        // Uniform flow stays uniform only if both cells see the same face.
        let exact = add(mesh.nodes[node as usize], shift);
        if distance(mesh.nodes[twin as usize], exact) > bounds.round_off() {
            mesh.nodes[twin as usize] = exact;
            moved[twin as usize] = true;
        }
    }
    Ok(())
}

fn face_of(mesh: &Mesh, side: Side) -> usize {
    mesh.cell_faces[side.cell as usize][side.face as usize] as usize
}

/// Pairs the corners of two faces, if the shift lays them back to back.
fn match_corners(
    mesh: &Mesh,
    side: Side,
    partner: Side,
    shift: Vector,
    tolerance: f64,
) -> Option<Vec<(u32, u32)>> {
    let (face, other) = (mesh.face_geometry(side), mesh.face_geometry(partner));
    if face.corner_count != other.corner_count || dot(face.area, other.area) >= 0.0 {
        return None;
    }
    let with_twin = |node: u32| {
        let target = add(mesh.nodes[node as usize], shift);
        let is_twin = |&twin: &u32| distance(mesh.nodes[twin as usize], target) <= tolerance;
        Some((node, mesh.face_nodes(partner).find(is_twin)?))
    };
    mesh.face_nodes(side).map(with_twin).collect()
}

/// Merges two nodes' rings, unless they are one already.
fn link_twins(next_twin: &mut [u32], node: u32, twin: u32) {
    let mut member = node;
    while member != twin {
        member = next_twin[member as usize];
        if member == node {
            return next_twin.swap(node as usize, twin as usize);
        }
    }
}

/// Each joined face is listed twice. Keeps the copy of its left side, and renumbers the faces.
fn drop_second_copies(mesh: &mut Mesh) {
    let mut numbers = vec![NONE; mesh.faces.len()];
    let mut kept = 0;
    for index in 0..mesh.faces.len() {
        let face = mesh.faces[index];
        let first_copy = face_of(mesh, face.left);
        if first_copy == index {
            numbers[index] = kept as u32;
            mesh.faces[kept] = face;
            kept += 1;
        } else {
            numbers[index] = numbers[first_copy];
        }
    }
    mesh.faces.truncate(kept);
    let entries = mesh.cell_faces.as_flattened_mut().iter_mut();
    for face in entries.filter(|face| **face != NONE) {
        *face = numbers[*face as usize];
    }
    mesh.boundaries.retain_mut(|boundary| {
        boundary.faces.retain_mut(|face| {
            *face = numbers[*face as usize];
            mesh.faces[*face as usize].right.is_none()
        });
        !boundary.faces.is_empty()
    });
}
