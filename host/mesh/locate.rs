//! Finds the cells that hold probes and the points of lines.

use eider_core::math::{Vector, add, dot, subtract};
use rayon::prelude::*;

use super::{Mesh, Side, ordered};
use crate::error::{Error, Result};
use crate::ranks::{Reduction, World};

/// A probe may be this far outside the boundary, relative to the face's distance from the centroid.
const PROBE_TOLERANCE: f64 = 1e-6;
/// The same between cells, where the planes of warped faces leave gaps.
const WARP_TOLERANCE: f64 = 0.5;

/// Collective: [`locate`] for probes, none of which may be outside the mesh.
pub fn find_cells(mesh: &Mesh, points: &[Vector], world: &World) -> Result<Vec<Option<usize>>> {
    let cells = locate(mesh, points, world)?;
    let mut holders: Vec<_> = cells.iter().map(|cell| u64::from(cell.is_some())).collect();
    world.reduce(&mut holders, Reduction::Max)?;
    let Some(lost) = holders.iter().position(|&count| count == 0) else {
        return Ok(cells);
    };
    let place = mesh.describe(points[lost]);
    Err(
        Error::input(format!("the probe at {place} is outside the mesh"))
            .help("move it inside; `eider check` gives the mesh's bounds"),
    )
}

/// Collective: the cell that holds each point, if this rank owns it.
pub fn locate(mesh: &Mesh, points: &[Vector], world: &World) -> Result<Vec<Option<usize>>> {
    if points.is_empty() {
        return Ok(Vec::new());
    }
    let tree = Tree::new(points, mesh.dimension);
    let holders = (0..mesh.owned).into_par_iter().flat_map_iter(|cell| {
        let mut near = Vec::new();
        tree.find(&tree.order, 0, &reach(mesh, cell), &mut near);
        let claim =
            move |probe: usize| Some((probe, ordered(excess(mesh, cell, points[probe])?), cell));
        near.into_iter().filter_map(claim)
    });
    let mut best = vec![(u64::MAX, u64::MAX, 0); points.len()];
    for (probe, excess, cell) in holders.collect::<Vec<_>>() {
        best[probe] = best[probe].min((excess, mesh.global_ids[cell], cell));
    }
    // The least excess wins, and among equals the lowest global id.
    let mut least: Vec<_> = best.iter().map(|own| own.0).collect();
    world.reduce(&mut least, Reduction::Min)?;
    let id_if_least =
        |(own, least): (&(u64, u64, usize), &u64)| if own.0 == *least { own.1 } else { u64::MAX };
    let mut ids: Vec<_> = best.iter().zip(&least).map(id_if_least).collect();
    world.reduce(&mut ids, Reduction::Min)?;
    let if_own =
        |(own, id): (&(u64, u64, usize), u64)| (own.1 == id && id != u64::MAX).then_some(own.2);
    Ok(best.iter().zip(ids).map(if_own).collect())
}

/// The lowest and highest corner of a box round a cell and its tolerance.
fn reach(mesh: &Mesh, cell: usize) -> [Vector; 2] {
    let centroid = mesh.centroids[cell];
    let [mut lower, mut upper] = [centroid; 2];
    for &node in mesh.cells.corners(cell) {
        let corner = mesh.nodes[node as usize];
        for axis in 0..3 {
            let beyond = corner[axis] + WARP_TOLERANCE * (corner[axis] - centroid[axis]);
            (lower[axis], upper[axis]) = (lower[axis].min(beyond), upper[axis].max(beyond));
        }
    }
    let bulge = (mesh.column(cell)).map_or(0.0, |column| 2.0 * column.sagitta);
    [lower.map(|end| end - bulge), upper.map(|end| end + bulge)]
}

/// How far a point is beyond a cell's faces, unless it is clearly outside.
fn excess(mesh: &Mesh, cell: usize, point: Vector) -> Option<f64> {
    let mut beyond = mesh.faces_of(cell).enumerate().map(|(number, index)| {
        let is_open = mesh.faces[index as usize].right.is_none();
        let side = Side {
            cell: cell as u32,
            face: number as u8,
        };
        let excess = excess_at(mesh, side, is_open, point);
        let tolerance = if is_open {
            PROBE_TOLERANCE
        } else {
            WARP_TOLERANCE
        };
        (excess <= tolerance).then_some(excess)
    });
    beyond.try_fold(f64::MIN, |most, excess| Some(most.max(excess?)))
}

/// How far a point is beyond a face, over the centroid's distance from it.
fn excess_at(mesh: &Mesh, side: Side, is_open: bool, point: Vector) -> f64 {
    let (cell, face) = (side.cell as usize, mesh.face_geometry(side));
    let way = mesh.way_to_face(side, [mesh.centroids[cell], face.centre]);
    let way = subtract(way, mesh.way_aside(side).unwrap_or_default());
    let beyond = |place: Vector| dot(subtract(point, place), face.area) / dot(way, face.area);
    if mesh.column(cell).is_none() {
        return beyond(face.centre);
    }
    let patch = mesh.patch(side);
    let excess = beyond(add(patch.straight.centre, patch.offset_under(point)));
    // A point on a facet that the user sees may lie behind the true wall.
    match is_open {
        true => excess.min(beyond(patch.straight.centre)),
        false => excess,
    }
}

/// A k-d tree (Bentley 1975). The middle of each range of `order` splits it, along each axis in turn.
struct Tree<'a> {
    points: &'a [Vector],
    order: Vec<usize>,
    /// Those along which the points differ, or a rake would be split to no purpose.
    axes: Vec<usize>,
    dimension: usize,
}

impl<'a> Tree<'a> {
    fn new(points: &'a [Vector], dimension: usize) -> Self {
        let varies = |&axis: &usize| points.iter().any(|point| point[axis] != points[0][axis]);
        let mut axes: Vec<_> = (0..dimension).filter(varies).collect();
        if axes.is_empty() {
            axes.push(0);
        }
        let mut order: Vec<_> = (0..points.len()).collect();
        let mut ranges = vec![(&mut order[..], 0)];
        while let Some((range, depth)) = ranges.pop() {
            if range.len() > 1 {
                let axis = axes[depth % axes.len()];
                let along = |one: &usize, other: &usize| {
                    points[*one][axis].total_cmp(&points[*other][axis])
                };
                let (below, _, above) = range.select_nth_unstable_by(range.len() / 2, along);
                ranges.extend([(below, depth + 1), (above, depth + 1)]);
            }
        }
        Self {
            points,
            order,
            axes,
            dimension,
        }
    }

    /// Adds the points of a range that lie in a box.
    fn find(&self, range: &[usize], depth: usize, bounds: &[Vector; 2], found: &mut Vec<usize>) {
        let (below, [middle, above @ ..]) = range.split_at(range.len() / 2) else {
            return;
        };
        let (point, [lower, upper]) = (self.points[*middle], bounds);
        if (0..self.dimension).all(|axis| (lower[axis]..=upper[axis]).contains(&point[axis])) {
            found.push(*middle);
        }
        let axis = self.axes[depth % self.axes.len()];
        if lower[axis] <= point[axis] {
            self.find(below, depth + 1, bounds, found);
        }
        if point[axis] <= upper[axis] {
            self.find(above, depth + 1, bounds, found);
        }
    }
}
