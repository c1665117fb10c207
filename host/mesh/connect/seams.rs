//! Finds seams: places where parts of a mesh touch without sharing their nodes.

use eider_core::math::Vector;

use crate::error::{Error, Result};
use crate::mesh::UNTAGGED;
use crate::mesh::elements::Elements;
use crate::mesh::together::{PointSearch, Spot, bounds, from_ordered, ordered};
use crate::ranks::World;

/// Collective. Looks only at untagged faces, because named faces back to back are a thin wall.
pub(in crate::mesh) fn check_seams(world: &World, elements: &Elements) -> Result<()> {
    let sides = elements.sides_in(elements.group(UNTAGGED).expect("it is always listed"));
    let mut nodes: Vec<_> = sides
        .clone()
        .flat_map(|side| elements.face_nodes(side))
        .collect();
    if !world.any(!nodes.is_empty())? {
        return Ok(());
    }
    nodes.sort_unstable();
    nodes.dedup();
    let bounds = bounds(world, elements.nodes.iter().copied())?;
    let tolerance = elements.tolerance(world, (&bounds, 1e-6), sides)?;
    let spots = nodes.into_iter().map(|node| Spot {
        position: elements.nodes[node],
        number: elements.global_nodes[node],
        rank: world.rank() as u32,
        index: node as u32,
    });
    let search = PointSearch::new(world, spots, tolerance)?;
    let is_copy = |spot: &&Spot| {
        search.home(spot.position) == world.rank()
            && search
                .near(spot.position)
                .any(|other| other.number < spot.number)
    };
    let copies = search.spots.iter().filter(is_copy);
    let copies: Vec<_> = copies.map(|spot| spot.position.map(ordered)).collect();
    let count = world.sum(copies.len() as u64)?;
    if count == 0 {
        return Ok(());
    }
    Err(Error::input(format!(
        "nodes coincide without being merged, which leaves an open seam: {count} pair(s), one at {}",
        elements.describe(nth(world, copies, count / 2)?)
    ))
    .help(
        "merge them (in Gmsh, `Coherence;` before meshing or `Coherence Mesh;` after it); \
         for a thin wall, name the faces on both sides",
    ))
}

/// Collective: the point at this place in the order of all ranks' points, found bit by bit.
fn nth(world: &World, mut points: Vec<[u64; 3]>, place: u64) -> Result<Vector> {
    points.sort_unstable();
    let mut found = [0; 3];
    for bit in 0..3 * 64 {
        let mut trial = found;
        trial[bit / 64] |= 1 << (63 - bit % 64);
        if world.sum(points.partition_point(|&point| point < trial) as u64)? <= place {
            found = trial;
        }
    }
    Ok(found.map(from_ordered))
}
