//! The distance from each cell's centroid to the nearest of some faces, across periodic sides too.

use eider_core::math::{Vector, add, add_scaled, cross, dot, length, subtract};
use rayon::prelude::*;

use super::together::everyones;
use super::{Bounds, Mesh};
use crate::error::Result;
use crate::ranks::World;

/// That of a mesh with no such faces. Its powers stay in range.
const FAR: f64 = 1e30;
const LEAF_SIZE: usize = 4;

/// A segment or a point repeats its last corner.
type Triangle = [Vector; 3];

/// Collective. Each rank gives the faces of its own cells, and gets the distances of those cells.
pub fn distances_to(
    mesh: &Mesh,
    faces: impl Iterator<Item = u32>,
    world: &World,
) -> Result<Vec<f64>> {
    let mut triangles = everyones(
        world,
        faces.flat_map(|face| triangles(mesh, face)).collect(),
    )?;
    let shifts = periodic_shifts(mesh, world)?;
    if triangles.is_empty() {
        return Ok(vec![FAR; mesh.owned]);
    }
    let tree = Tree::new(&mut triangles);
    let from = |centroid: Vector| {
        let turned = mesh
            .rotation
            .iter()
            .flat_map(|rotation| [1, -1, 2, -2].map(|turns| rotation.place(turns, centroid)));
        let copies = [centroid]
            .into_iter()
            .chain(turned)
            .flat_map(|point| shifts.iter().map(move |&shift| add(point, shift)));
        copies
            .fold(f64::INFINITY, |best, point| tree.nearest(point, best))
            .sqrt()
    };
    // Facets are straight, and a curved layer's centroid may even lie behind them.
    let distance = |cell: usize| match mesh.standing(cell) {
        Some(standing) if mesh.cells[cell].shape.is_polytope() => (standing.straight_middles())
            .map(|(middle, share)| share * from(middle))
            .sum(),
        Some(_) => from(mesh.cell_geometry(cell).volume_and_centroid().1),
        None => from(mesh.centroids[cell]),
    };
    Ok((0..mesh.owned).into_par_iter().map(distance).collect())
}

/// A face of four corners need not be flat, so it is split at its centre.
fn triangles(mesh: &Mesh, face: u32) -> Vec<Triangle> {
    let side = mesh.faces[face as usize].left;
    let corners: Vec<_> = mesh
        .face_nodes(side)
        .map(|node| mesh.nodes[node as usize])
        .collect();
    if corners.len() < 4 {
        return vec![[0, 1, 2].map(|corner| corners[corner.min(corners.len() - 1)])];
    }
    let centre = mesh.patch(side).straight.centre;
    (0..corners.len())
        .map(|corner| {
            [
                corners[corner],
                corners[(corner + 1) % corners.len()],
                centre,
            ]
        })
        .collect()
}

/// Collective: the moves that take the mesh to itself and to each copy that it touches.
fn periodic_shifts(mesh: &Mesh, world: &World) -> Result<Vec<Vector>> {
    let shift = |face: &super::Face| {
        let (left, right) = (
            face.left,
            face.right
                .filter(|_| (face.left.cell as usize) < mesh.owned)?,
        );
        let is_shared = mesh
            .face_nodes(left)
            .all(|node| mesh.face_nodes(right).any(|other| other == node));
        (!is_shared).then(|| {
            subtract(
                mesh.face_geometry(left).centre,
                mesh.face_geometry(right).centre,
            )
        })
    };
    // Sorted, the same ones come first on any partition.
    let mut all = everyones(world, mesh.faces.iter().filter_map(shift).collect())?;
    all.sort_unstable_by_key(|shift| shift.map(f64::to_bits));
    let mut shifts = vec![[0.0; 3]];
    for shift in all {
        if shifts
            .iter()
            .all(|&known| length(subtract(known, shift)) > 1e-3 * length(shift))
        {
            shifts = [0.0, 1.0, -1.0]
                .iter()
                .flat_map(|&count| {
                    shifts
                        .iter()
                        .map(move |&known| add_scaled(known, count, shift))
                })
                .collect();
        }
    }
    Ok(shifts)
}

struct Tree<'a> {
    bounds: Bounds,
    triangles: &'a [Triangle],
    halves: Option<Box<[Tree<'a>; 2]>>,
}

impl<'a> Tree<'a> {
    fn new(triangles: &'a mut [Triangle]) -> Self {
        let bounds = Bounds::new(triangles.iter().flatten().copied());
        // Round-off must not hide the nearest triangle, or the result would depend on their order.
        let bounds = bounds.widened(1e-12 * (length(bounds.lower) + length(bounds.upper)));
        if triangles.len() <= LEAF_SIZE {
            return Self {
                bounds,
                triangles,
                halves: None,
            };
        }
        let (sides, middle) = (subtract(bounds.upper, bounds.lower), triangles.len() / 2);
        let axis = (0..3).fold(0, |longest, axis| {
            if sides[axis] > sides[longest] {
                axis
            } else {
                longest
            }
        });
        let position =
            |triangle: &Triangle| triangle.iter().map(|corner| corner[axis]).sum::<f64>();
        triangles.select_nth_unstable_by(middle, |one, other| {
            position(one).total_cmp(&position(other))
        });
        let (first, second) = triangles.split_at_mut(middle);
        Self {
            bounds,
            triangles: &[],
            halves: Some(Box::new([Self::new(first), Self::new(second)])),
        }
    }

    fn gap(&self, point: Vector) -> f64 {
        let outside = |axis: usize| {
            (self.bounds.lower[axis] - point[axis])
                .max(point[axis] - self.bounds.upper[axis])
                .max(0.0)
        };
        (1.0 - 1e-12) * (0..3).map(|axis| outside(axis).powi(2)).sum::<f64>()
    }

    /// The least of `best` and the squared distances to its triangles.
    fn nearest(&self, point: Vector, mut best: f64) -> f64 {
        let Some(halves) = &self.halves else {
            return self
                .triangles
                .iter()
                .map(|triangle| squared_distance(point, triangle))
                .fold(best, f64::min);
        };
        let gaps = halves.each_ref().map(|half| half.gap(point));
        let nearer = usize::from(gaps[1] < gaps[0]);
        for half in [nearer, 1 - nearer] {
            if gaps[half] < best {
                best = halves[half].nearest(point, best);
            }
        }
        best
    }
}

fn squared_distance(point: Vector, corners: &Triangle) -> f64 {
    let edges = [0, 1, 2].map(|corner| subtract(corners[(corner + 1) % 3], corners[corner]));
    let (offsets, normal) = (
        corners.map(|corner| subtract(point, corner)),
        cross(edges[0], edges[1]),
    );
    if (0..3).all(|edge| dot(cross(edges[edge], offsets[edge]), normal) > 0.0) {
        return dot(offsets[0], normal).powi(2) / dot(normal, normal);
    }
    let to_edge = |(edge, offset): (Vector, Vector)| {
        let along = (dot(offset, edge) / dot(edge, edge).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        let gap = add_scaled(offset, -along, edge);
        dot(gap, gap)
    };
    edges
        .into_iter()
        .zip(offsets)
        .map(to_edge)
        .fold(f64::INFINITY, f64::min)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case;

    fn distances(mesh: &str, is_wall: impl Fn(Vector) -> bool) -> Vec<(Vector, f64)> {
        let text = format!("mesh = {{ {mesh} }}\ninitial = {{ p = 1, T = 1 }}\ntime.steps = 1");
        let mesh = crate::mesh::load(
            &case::parse(&text, "case", "".as_ref(), &[]).unwrap().mesh,
            false,
        )
        .unwrap();
        let open = mesh
            .boundaries
            .iter()
            .flat_map(|boundary| boundary.faces.iter().copied());
        let walls =
            open.filter(|&face| is_wall(mesh.face_geometry(mesh.faces[face as usize].left).centre));
        let found = distances_to(&mesh, walls, &World::alone()).unwrap();
        mesh.centroids.iter().copied().zip(found).collect()
    }

    #[test]
    fn the_distance_is_to_the_faces_themselves_and_to_their_periodic_copies() {
        for mesh in [
            "cells = [8, 5], shape = 'tri'",
            "cells = [8, 5, 3], shape = 'tet'",
            "cells = [8, 5, 3]",
        ] {
            let mesh = format!(
                "{mesh}, upper = 1, periodic = ['x'], map = ['x', 'y^3'{}]",
                if mesh.contains('3') { ", 'z'" } else { "" }
            );
            for ([x, y, _], found) in distances(&mesh, |[x, y, _]| y == 0.0 && x < 0.25) {
                let aside = (x - 0.25).min(1.0 - x).max(0.0);
                assert!(
                    (found / aside.hypot(y) - 1.0).abs() < 1e-12,
                    "{mesh}: {x}, {y}"
                );
            }
        }
    }
}
