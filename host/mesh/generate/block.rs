//! A block of a plain box, for output alone.

use eider_core::geometry::Cell;
use rayon::prelude::*;

use super::split::pieces;
use super::{index_in, lattice_node, position};
use crate::case::BoxSettings;
use crate::mesh::Mesh;

impl Mesh {
    /// It has nodes and cells, but no faces, measures or halo.
    pub fn of_block(settings: &BoxSettings, origin: [usize; 3], size: [usize; 3]) -> Self {
        let dimension = settings.cells.len();
        let whole = [0, 1, 2].map(|axis| settings.cells.get(axis).copied().unwrap_or(1));
        let corners =
            |cells: [usize; 3]| [0, 1, 2].map(|axis| cells[axis] + usize::from(axis < dimension));
        let (lattice, cells) = (corners(size), 0..size.iter().product());
        let global = |within: [usize; 3], number: usize| {
            [0, 1, 2].map(|axis| origin[axis] + index_in(within, number)[axis])
        };
        let (nodes, &(shape, vertices)) = (
            0..lattice.iter().product(),
            &pieces(settings.shape, dimension, [0; 3])[0],
        );
        let cell = |number: usize| {
            let node =
                |&vertex: &u8| lattice_node(lattice, index_in(size, number), vertex.into()) as u32;
            Cell {
                shape,
                nodes: std::array::from_fn(|corner| vertices.get(corner).map_or(0, node)),
            }
        };
        Self {
            dimension,
            nodes: nodes
                .clone()
                .into_par_iter()
                .map(|node| position(settings, global(lattice, node)))
                .collect(),
            global_nodes: nodes
                .into_par_iter()
                .map(|node| lattice_node(corners(whole), global(lattice, node), 0) as u64)
                .collect(),
            total_nodes: corners(whole).iter().product::<usize>() as u64,
            cells: cells
                .clone()
                .into_par_iter()
                .map(cell)
                .collect::<Vec<_>>()
                .into(),
            global_ids: cells
                .clone()
                .into_par_iter()
                .map(|cell| lattice_node(whole, global(size, cell), 0) as u64)
                .collect(),
            total_cells: whole.iter().product::<usize>() as u64,
            owned: cells.end,
            ..Self::default()
        }
    }
}
