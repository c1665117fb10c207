//! Lists of what lies around each node.

use crate::mesh::Mesh;

/// A list for each node, or each cell, in one array.
pub struct NodeLists<T> {
    pub(super) starts: Vec<u32>,
    pub(super) items: Vec<T>,
}

/// The cells at each node, by ascending global id.
pub type NodeCells = NodeLists<u32>;

impl<T: Copy> NodeLists<T> {
    /// Each node's items keep the order that they come in.
    pub fn from_pairs(nodes: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0; nodes + 1];
        for (node, _) in pairs.clone() {
            starts[node as usize + 1] += 1;
        }
        for node in 0..nodes {
            starts[node + 1] += starts[node];
        }
        let mut next = starts.clone();
        let mut items = pairs
            .clone()
            .next()
            .map_or(Vec::new(), |(_, item)| vec![item; starts[nodes] as usize]);
        for (node, item) in pairs {
            items[next[node as usize] as usize] = item;
            next[node as usize] += 1;
        }
        Self { starts, items }
    }

    pub fn of(&self, node: u32) -> &[T] {
        &self.items[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }
}

impl NodeCells {
    pub fn new(mesh: &Mesh) -> Self {
        let mut cells: Vec<_> = (0..mesh.cells.len() as u32).collect();
        cells.sort_by_key(|&cell| mesh.global_ids[cell as usize]);
        let corners = |&cell: &u32| {
            mesh.cells
                .corners(cell as usize)
                .iter()
                .map(move |&node| (node, cell))
        };
        Self::from_pairs(mesh.nodes.len(), cells.iter().flat_map(corners))
    }
}
