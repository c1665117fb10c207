//! Where the cells lie whose polynomials are of a lower degree than was asked for.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use serde::Serialize;

use super::NodeCells;
use crate::mesh::{Bounds, Mesh, describe};

#[derive(Clone, Copy)]
pub struct LoweredCell {
    pub cell: u32,
    pub degree: u16,
}

/// Cells of one lowered degree that are joined at their nodes.
#[derive(Serialize)]
pub struct LoweredRegion {
    cells: usize,
    degree: u16,
    bounds: [Vec<f64>; 2],
    /// Those that have a face in the region.
    boundaries: BTreeSet<String>,
}

/// The regions of a whole mesh, the largest first.
pub fn lowered_regions(mesh: &Mesh, lowered: &[LoweredCell]) -> Vec<LoweredRegion> {
    let node_cells = NodeCells::new(mesh);
    let mut unplaced: BTreeMap<_, _> = lowered.iter().map(|it| (it.cell, it.degree)).collect();
    let (mut regions, mut region_of) = (Vec::new(), BTreeMap::new());
    while let Some((first, degree)) = unplaced.pop_first() {
        let (mut members, mut done) = (vec![first], 0);
        let corners = |cell: u32| mesh.cells.corners(cell as usize);
        while let Some(&cell) = members.get(done) {
            region_of.insert(cell, regions.len());
            for &other in corners(cell).iter().flat_map(|&node| node_cells.of(node)) {
                if unplaced.get(&other) == Some(&degree) {
                    unplaced.remove(&other);
                    members.push(other);
                }
            }
            done += 1;
        }
        let nodes = members.iter().flat_map(|&cell| corners(cell));
        let Bounds { lower, upper } = Bounds::new(nodes.map(|&node| mesh.nodes[node as usize]));
        regions.push(LoweredRegion {
            cells: members.len(),
            degree,
            bounds: [lower, upper].map(|corner| corner[..mesh.dimension].to_vec()),
            boundaries: BTreeSet::new(),
        });
    }
    for boundary in &mesh.boundaries {
        for &face in &boundary.faces {
            if let Some(&region) = region_of.get(&mesh.faces[face as usize].left.cell) {
                regions[region].boundaries.insert(boundary.name.clone());
            }
        }
    }
    regions.sort_by_key(|region| Reverse(region.cells));
    regions
}

impl Display for LoweredRegion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [lower, upper] = &self.bounds;
        write!(
            formatter,
            "{} of degree {}, from {} to {}",
            self.cells,
            self.degree,
            describe(lower),
            describe(upper)
        )?;
        for (place, name) in self.boundaries.iter().enumerate() {
            let lead = if place == 0 { ", beside" } else { "," };
            write!(formatter, "{lead} `{name}`")?;
        }
        Ok(())
    }
}
