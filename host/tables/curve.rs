//! Orders cells so that neighbours in space are neighbours in memory.

use eider_core::math::Vector;
use eider_core::parallel::GROUPS;
use rayon::prelude::*;

use crate::mesh::{Bounds, Mesh};

const SAMPLES: usize = 1001;
const LATTICE_BITS: u32 = 28;
const FRACTION_BITS: u32 = 12;

/// Some cells along a Morton curve whose smallest step is a row of `GROUPS` cells in x.
/// On a lattice, each stencil entry of a batch is then one run of memory. Each tier has a curve of its own.
pub fn order(mesh: &Mesh, cells: std::ops::Range<usize>, tiers: Option<&[u8]>) -> Vec<u32> {
    let corners = cells.clone().flat_map(|cell| mesh.cells.corners(cell));
    let lowest = Bounds::new(corners.map(|&node| mesh.nodes[node as usize])).lower;
    let spacing = typical_extent(mesh);
    let key = |cell: usize| {
        let fixed_point = [0, 1, 2].map(|axis| {
            let steps = if axis < mesh.dimension {
                (mesh.centroids[cell][axis] - lowest[axis]) / spacing[axis]
            } else {
                0.0
            };
            (steps * f64::from(1 << FRACTION_BITS)) as u64
        });
        let [x, y, z] = fixed_point.map(|value| value >> FRACTION_BITS);
        let row = interleave([x / GROUPS as u64, y, z], LATTICE_BITS);
        (row * GROUPS as u128 + u128::from(x % GROUPS as u64)) << (3 * FRACTION_BITS)
            | interleave(fixed_point, FRACTION_BITS)
    };
    let mut keyed: Vec<_> = cells
        .into_par_iter()
        .map(|cell| (tiers.map_or(0, |tiers| tiers[cell]), key(cell), cell as u32))
        .collect();
    keyed.par_sort_unstable();
    keyed.into_iter().map(|(.., cell)| cell).collect()
}

/// The median size along each axis of a sample of the cells.
fn typical_extent(mesh: &Mesh) -> Vector {
    [0, 1, 2].map(|axis| {
        let extent = |sample: usize| {
            let corners = mesh.cells.corners(sample * mesh.cells.len() / SAMPLES);
            let bounds = Bounds::new(corners.iter().map(|&node| mesh.nodes[node as usize]));
            bounds.upper[axis] - bounds.lower[axis]
        };
        let mut extents: Vec<_> = (0..SAMPLES).map(extent).collect();
        *extents
            .select_nth_unstable_by(SAMPLES / 2, f64::total_cmp)
            .1
    })
}

/// The lowest `bits` of each coordinate, interleaved with x slowest.
fn interleave(coordinates: [u64; 3], bits: u32) -> u128 {
    (0..bits).rev().fold(0, |key, bit| {
        coordinates
            .iter()
            .fold(key, |key, value| key << 1 | u128::from(value >> bit & 1))
    })
}
