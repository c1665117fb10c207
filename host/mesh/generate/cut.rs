//! Joins the side `y_min` of a box to itself where its map folds it, as along the wake of a C-grid.

use eider_core::math::{length, subtract};
use rustc_hash::FxHashMap;

use super::{index_in, position};
use crate::case::{BoxSettings, Expression};
use crate::mesh::elements::Elements;

/// Two nodes are one if they are closer than this share of the first cell's height.
const TOLERANCE: f64 = 1e-3;

/// A node that lies on its mirror image along x takes that one's place and number.
pub(super) fn join(
    settings: &BoxSettings,
    map: &[Expression],
    lattice: [usize; 3],
    elements: &mut Elements,
) {
    let mapped = |index: [usize; 3]| super::mapped(map, position(settings, index));
    let (mut by_number, mut replaced) = (
        FxHashMap::default(),
        Vec::from_iter(0..elements.nodes.len() as u32),
    );
    for (node, number) in elements.global_nodes.iter_mut().enumerate() {
        let [along, layer, span] = index_in(lattice, *number as usize);
        if layer > 0 || span >= lattice[2] {
            continue;
        }
        let image = lattice[0] - 1 - along;
        if image < along {
            let (twin, above) = (mapped([image, 0, span]), mapped([image, 1, span]));
            if length(subtract(elements.nodes[node], twin))
                < TOLERANCE * length(subtract(above, twin))
            {
                (*number, elements.nodes[node]) = (*number - (along - image) as u64, twin);
            }
        }
        replaced[node] = *by_number.entry(*number).or_insert(node as u32);
    }
    elements
        .cells
        .renumber_nodes(|node| replaced[node as usize]);
}
