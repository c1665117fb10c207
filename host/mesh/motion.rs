//! Moves the nodes of a mesh that one rank holds whole.

use eider_core::math::{Vector, add, subtract};

use super::Mesh;
use super::connect::measure_as_wound;
use crate::error::{Error, Result};

impl Mesh {
    pub fn check_node(&self, node: usize) -> Result<u32> {
        if node >= self.nodes.len() {
            let last = self.nodes.len() - 1;
            return Err(Error::input(format!("there is no node {node}"))
                .help(format!("the nodes are 0 to {last}")));
        }
        Ok(node as u32)
    }

    /// Periodic copies move along. After an error the mesh is as it was.
    pub fn move_nodes(&mut self, moves: &[(usize, Vector)]) -> Result<()> {
        let mut nodes = self.nodes.clone();
        for &(node, position) in moves {
            let (within, beyond) = position.split_at(self.dimension);
            if !within.iter().all(|value| value.is_finite())
                || beyond.iter().any(|&value| value != 0.0)
            {
                return Err(
                    Error::input(format!("node {node} cannot move to {position:?}")).help(format!(
                        "give {} finite coordinates, and zero for any other",
                        self.dimension
                    )),
                );
            }
            for twin in self.twins(self.check_node(node)?).map(|twin| twin as usize) {
                nodes[twin] = add(position, subtract(self.nodes[twin], self.nodes[node]));
            }
        }
        let mut measures = Vec::new();
        for (index, cell) in self.cells.views().enumerate() {
            if cell
                .corners
                .iter()
                .any(|&node| nodes[node as usize] != self.nodes[node as usize])
            {
                let spoilt = || {
                    Error::input(format!(
                        "the move would flatten or tangle {}",
                        self.describe_cell(index)
                    ))
                    .help("move the nodes less far")
                };
                measures.push((
                    index,
                    measure_as_wound(&nodes, &self.cells, index).ok_or_else(spoilt)?,
                ));
            }
        }
        for (cell, measure) in measures {
            (self.volumes[cell], self.centroids[cell]) = measure;
        }
        self.nodes = nodes;
        Ok(())
    }
}
