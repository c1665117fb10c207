//! Joins the side `y_min` of a box to itself where its map folds it, as along the wake of a C-grid.

use eider_core::math::{Vector, length, subtract};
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
    let mapped = |index: [usize; 3]| -> Vector {
        let before = position(settings, index);
        [0, 1, 2].map(|axis| {
            map.get(axis)
                .map_or(0.0, |coordinate| coordinate.evaluate(before, 0.0))
        })
    };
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
    for cell in &mut elements.cells {
        cell.nodes = cell.nodes.map(|node| replaced[node as usize]);
    }
}
