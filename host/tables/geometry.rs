//! What the setup kernels read of a mesh, on the host and on a device.

use std::array::from_fn;

use eider_core::math::{IDENTITY, Matrix, add, add_scaled, apply, dot, subtract};
use eider_core::parallel::View;
use eider_tables::{Frame, Level, Lists, Recipe, Topology};
use rayon::prelude::*;

use super::adjacency::{NodeCells, NodeLists};
use super::details::Details;
use super::mirrors::Planes;
use crate::backend::{Arguments, Device, arguments};
use crate::error::Result;
use crate::mesh::Mesh;

pub struct SetupGeometry<'a> {
    pub mesh: &'a Mesh,
    pub node_cells: &'a NodeCells,
    pub planes: Planes,
    /// Those of the reconstructed cells.
    pub frames: Vec<Frame>,
    pub details: Details,
    pub on_device: Arguments<Topology>,
}

impl<'a> SetupGeometry<'a> {
    pub fn new(
        mesh: &'a Mesh,
        node_cells: &'a NodeCells,
        planes: Planes,
        frames: Vec<Frame>,
        recipe: Recipe,
        device: &Device,
    ) -> Result<Self> {
        let details = Details::new(mesh, &frames, recipe);
        let on_device = topology(
            mesh,
            node_cells,
            &planes,
            &frames,
            &details,
            device.is_gpu().then_some(device),
        )?;
        Ok(Self {
            mesh,
            node_cells,
            planes,
            frames,
            details,
            on_device,
        })
    }

    pub fn on_host(&self) -> Result<Arguments<Topology>> {
        topology(
            self.mesh,
            self.node_cells,
            &self.planes,
            &self.frames,
            &self.details,
            None,
        )
    }

    /// Polytopes count too, as their searches meet as many nodes.
    pub fn has_pointed_cells(&self) -> bool {
        let cells = self.mesh.cells.par_iter();
        cells.any(|cell| cell.shape.is_pointed() || cell.shape.is_polytope())
    }
}

/// Copies the arrays to a GPU, or else lends them where they are.
fn topology(
    mesh: &Mesh,
    node_cells: &NodeCells,
    planes: &Planes,
    frames: &[Frame],
    details: &Details,
    gpu: Option<&Device>,
) -> Result<Arguments<Topology>> {
    fn array<T: Copy>(values: &[T], gpu: Option<&Device>) -> Result<Arguments<View<T>>> {
        match gpu {
            Some(gpu) => Ok(gpu.upload(values)?.sealed()),
            // SAFETY: the kernels only read it, and end before the geometry that has it is dropped.
            None => Ok(unsafe { Arguments::borrowing(values) }),
        }
    }
    fn lists<T: Copy>(lists: &NodeLists<T>, gpu: Option<&Device>) -> Result<Arguments<Lists<T>>> {
        Ok(arguments!(Lists {
            starts: array(&lists.starts, gpu)?,
            items: array(&lists.items, gpu)?
        }))
    }
    Ok(arguments!(Topology {
        nodes: array(&mesh.nodes, gpu)?,
        whole_nodes: mesh.whole_nodes as u32,
        next_twin: array(&mesh.next_twin, gpu)?,
        cells: array(&mesh.cells, gpu)?,
        centroids: array(&mesh.centroids, gpu)?,
        volumes: array(&mesh.volumes, gpu)?,
        frames: array(frames, gpu)?,
        node_cells: lists(node_cells, gpu)?,
        node_planes: lists(&planes.at_nodes, gpu)?,
        corners: lists(&details.corners, gpu)?,
        rules: lists(&details.rules, gpu)?,
        points: lists(&details.points, gpu)?,
        planes: lists(&details.planes, gpu)?,
        levels: array(&details.levels, gpu)?,
        heights: lists(&details.heights, gpu)?,
    }))
}

/// A neighbour's spread, in the coordinates that flatten any wall that a cell stands on.
fn spread_beside(mesh: &Mesh, spreads: &[Matrix], [cell, other]: [usize; 2]) -> Matrix {
    let normal = |cell| Some(mesh.column(cell)?.normal);
    let Some(own) = normal(cell) else {
        return spreads[other];
    };
    let Some(beside) = normal(other).filter(|&beside| Level::are_of_one_wall(dot(own, beside)))
    else {
        return spreads[cell];
    };
    let shear: Matrix = from_fn(|row| add_scaled(IDENTITY[row], own[row], subtract(beside, own)));
    shear.map(|row| apply(&shear, apply(&spreads[other], row)))
}

pub fn frames(mesh: &Mesh) -> Vec<Frame> {
    let spread = |cell| match mesh.cells.detail(cell) {
        Some(_) => mesh.unbent_rule(cell, 2).spread(),
        None => eider_tables::spread(&mesh.cell_geometry(cell), mesh.centroids[cell]),
    };
    let spreads: Vec<Matrix> = (0..mesh.cells.len()).into_par_iter().map(spread).collect();
    let frame = |cell: usize| {
        let mut spacing = spreads[cell];
        for face in mesh.faces_of(cell).map(|face| mesh.faces[face as usize]) {
            // Past a boundary stands the cell's own image.
            let other = if face.left.cell as usize == cell {
                face.right.unwrap_or(face.left)
            } else {
                face.left
            };
            let spread = spread_beside(mesh, &spreads, [cell, other.cell as usize]);
            spacing = from_fn(|row| add(spacing[row], spread[row]));
        }
        Frame::new(mesh.dimension, spacing, mesh.volumes[cell])
    };
    (0..mesh.reconstructed).into_par_iter().map(frame).collect()
}
