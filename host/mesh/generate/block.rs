//! Blocks of a plain box, for output alone.

use eider_core::geometry::Cell;
use rayon::prelude::*;

use super::split::pieces;
use super::{index_in, lattice_node, position};
use crate::case::BoxSettings;
use crate::mesh::Mesh;

/// A box as blocks of one size, on levels that each halve the spacing. The global ids run through
/// each block in turn, with x fastest.
#[derive(Clone, Debug)]
pub struct Tiling {
    pub base: BoxSettings,
    pub is_periodic: [bool; 3],
    pub size: [usize; 3],
    /// Each one's level, which never falls, and the place of its first cell at that level.
    pub blocks: Vec<(u32, [usize; 3])>,
    /// Whether a run may have another at another time.
    pub adapts: bool,
}

impl Tiling {
    pub fn at_level(&self, level: u32) -> BoxSettings {
        BoxSettings {
            cells: self.base.cells.iter().map(|count| count << level).collect(),
            ..self.base.clone()
        }
    }
}

impl Mesh {
    /// The blocks with these numbers, which ascend. Each has nodes of its own.
    pub fn of_blocks(tiling: Tiling, numbers: &[usize]) -> Self {
        let (mut mesh, mut cells) = (Self::default(), Vec::new());
        let per_block = tiling.size.iter().product::<usize>() as u64;
        let dimension = tiling.base.cells.len();
        let nodes = tiling.size[..dimension]
            .iter()
            .map(|count| count + 1)
            .product::<usize>() as u64;
        for &number in numbers {
            let ((level, origin), number) = (tiling.blocks[number], number as u64);
            let (block, first) = (
                Self::of_block(&tiling.at_level(level), origin, tiling.size),
                mesh.nodes.len() as u32,
            );
            cells.extend(block.cells.iter().map(|cell| Cell {
                nodes: cell.nodes.map(|node| first + node),
                ..*cell
            }));
            mesh.nodes.extend(block.nodes);
            mesh.centroids.extend(block.centroids);
            mesh.global_nodes
                .extend(number * nodes..(number + 1) * nodes);
            mesh.global_ids
                .extend(number * per_block..(number + 1) * per_block);
        }
        Self {
            dimension,
            owned: cells.len(),
            cells: cells.into(),
            total_nodes: tiling.blocks.len() as u64 * nodes,
            total_cells: tiling.blocks.len() as u64 * per_block,
            tiling: Some(tiling),
            ..mesh
        }
    }

    /// It has nodes, cells and centroids, but no faces, volumes or halo.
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
            centroids: cells
                .clone()
                .into_par_iter()
                .map(|cell| {
                    let index = global(size, cell);
                    let [lower, upper] =
                        [index, index.map(|at| at + 1)].map(|node| position(settings, node));
                    [0, 1, 2].map(|axis| lower[axis].midpoint(upper[axis]))
                })
                .collect(),
            total_cells: whole.iter().product::<usize>() as u64,
            owned: cells.end,
            ..Self::default()
        }
    }
}
