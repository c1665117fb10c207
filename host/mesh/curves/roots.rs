//! Traces the nodes of polyhedral layers to those of their wall.
//!
//! A polygon's edges can be shorter than the drift of the layers over it, so the nearest node of the wall may be the wrong one.

use rayon::prelude::*;

use super::floors::{Floors, Foot};
use crate::error::Result;
use crate::mesh::elements::{Elements, find};
use crate::mesh::points::distance;
use crate::mesh::polytope::Prism;
use crate::mesh::together::Directory;
use crate::ranks::World;

/// A node that is this many times as far from its root as from some other wall is not of its root's layers.
const MOST_DETOUR: f64 = 2.0;

/// Collective: the wall's node that each has risen from, in global numbers. It is empty if the mesh has no polytopes.
pub(super) fn trace(
    world: &World,
    elements: &Elements,
    floors: &Floors,
    feet: &[Option<Foot>],
) -> Result<Vec<Option<u64>>> {
    if elements.most_facets == 0 {
        return Ok(Vec::new());
    }
    let directory = Directory::new(world, elements.global_nodes.iter().copied())?;
    let own_root = |foot: &Option<Foot>| foot.filter(|it| it.distance == 0.0).map(|it| it.node);
    let mut roots = Vec::from_iter(feet.iter().map(own_root));
    // Each is a prism's edges from one end to the other.
    let both_ways = |cell: usize| {
        let cell = elements.cells.view(cell);
        let node = |corner: u8| cell.corners[usize::from(corner)] as usize;
        cell.corners
            .iter()
            .find(|&&node| feet[node as usize].is_some())?;
        let prism = Prism::new(cell, &elements.nodes)?;
        let edge = |&corner: &u8| [node(corner), node(prism.across(corner))];
        Some(
            prism
                .ends
                .map(|end| Vec::from_iter(cell.polygon(end).iter().map(edge))),
        )
    };
    let cells = (0..elements.cells.len()).into_par_iter();
    let mut waiting: Vec<_> = cells.filter_map(both_ways).flatten_iter().collect();
    loop {
        let ready = waiting.extract_if(.., |edges| {
            edges.iter().all(|&[from, _]| roots[from].is_some())
        });
        let news = ready.flatten().filter_map(|[from, to]| {
            let (root, foot) = (roots[from]?, feet[to]?);
            let is_near =
                distance(floors.position(root), elements.nodes[to]) <= MOST_DETOUR * foot.distance;
            (roots[to].is_none() && is_near).then_some([elements.global_nodes[to], root])
        });
        let news = Vec::from_iter(news);
        if !world.any(!news.is_empty())? {
            return Ok(roots);
        }
        let mut news = directory.post(news, |&[node, _]| node)?;
        news.sort_unstable();
        for [node, root] in news {
            roots[find(&elements.global_nodes, node).expect("this rank listed it")]
                .get_or_insert(root);
        }
    }
}
