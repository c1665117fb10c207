//! What the setup kernels read of a mesh, on the host and on a device.

use std::array::from_fn;

use eider_device::math::{Matrix, add};
use eider_device::parallel::View;
use eider_device::teno::setup::{self, Frame, Lists, Topology};
use rayon::prelude::*;

use super::adjacency::{NodeCells, NodeLists};
use super::mirrors::Planes;
use crate::backend::{Device, Store};
use crate::error::Result;
use crate::mesh::Mesh;

pub struct SetupGeometry<'a> {
    pub mesh: &'a Mesh,
    pub node_cells: &'a NodeCells,
    pub planes: Planes,
    /// Those of the reconstructed cells.
    pub frames: Vec<Frame>,
    pub on_device: Topology,
    _store: Store,
}

impl<'a> SetupGeometry<'a> {
    pub fn new(
        mesh: &'a Mesh,
        node_cells: &'a NodeCells,
        planes: Planes,
        frames: Vec<Frame>,
        device: &Device,
    ) -> Result<Self> {
        let mut store = Store::new(device);
        let on_device = topology(
            mesh,
            node_cells,
            &planes,
            &frames,
            device.is_gpu().then_some(&mut store),
        )?;
        Ok(Self {
            mesh,
            node_cells,
            planes,
            frames,
            on_device,
            _store: store,
        })
    }

    pub fn on_host(&self) -> Result<Topology> {
        topology(self.mesh, self.node_cells, &self.planes, &self.frames, None)
    }

    pub fn has_pointed_cells(&self) -> bool {
        let cells = self.mesh.cells.par_iter();
        cells.any(|cell| cell.shape.is_pointed())
    }
}

/// Copies the arrays to a store's device, or else views them where they are.
fn topology(
    mesh: &Mesh,
    node_cells: &NodeCells,
    planes: &Planes,
    frames: &[Frame],
    mut store: Option<&mut Store>,
) -> Result<Topology> {
    fn view<T: Copy + 'static>(values: &[T], store: &mut Option<&mut Store>) -> Result<View<T>> {
        match store {
            Some(store) => store.upload(values),
            // SAFETY: the kernels only read it, and end before the geometry does.
            None => Ok(unsafe { View::new(values.as_ptr().cast_mut(), values.len()) }),
        }
    }
    fn lists<T: Copy + 'static>(
        lists: &NodeLists<T>,
        store: &mut Option<&mut Store>,
    ) -> Result<Lists<T>> {
        Ok(Lists {
            starts: view(&lists.starts, store)?,
            items: view(&lists.items, store)?,
        })
    }
    let store = &mut store;
    Ok(Topology {
        nodes: view(&mesh.nodes, store)?,
        whole_nodes: mesh.whole_nodes as u32,
        next_twin: view(&mesh.next_twin, store)?,
        cells: view(&mesh.cells, store)?,
        centroids: view(&mesh.centroids, store)?,
        volumes: view(&mesh.volumes, store)?,
        frames: view(frames, store)?,
        node_cells: lists(node_cells, store)?,
        node_planes: lists(&planes.at_nodes, store)?,
    })
}

pub fn frames(mesh: &Mesh) -> Vec<Frame> {
    let spread = |cell| setup::spread(&mesh.cell_geometry(cell), mesh.centroids[cell]);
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
            spacing = from_fn(|row| add(spacing[row], spreads[other.cell as usize][row]));
        }
        Frame::new(mesh.dimension, spacing, mesh.volumes[cell])
    };
    (0..mesh.reconstructed).into_par_iter().map(frame).collect()
}
