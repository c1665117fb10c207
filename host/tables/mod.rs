//! What the kernels need to know of a mesh's cells: their order, stencils and tables.

mod adjacency;
mod batches;
mod curve;
mod mirrors;
mod pack;
mod stencils;
mod table;

use std::sync::Arc;

use eider_device::geometry::{FaceRule, MAX_FACES};
use eider_device::teno::setup::{Frame, GRADIENT_ORDER};
use eider_device::teno::table::Tables;
use rustc_hash::FxHashSet;

pub use adjacency::NodeCells;
pub use batches::Sharing;
pub use mirrors::MirrorImage;

use crate::backend::Store;
use crate::error::Result;
use crate::mesh::Mesh;
use batches::Grouping;
use stencils::{Finder, Stencil};

/// The numbers that a cell's table gives to the faces of its shape, and to their points.
#[derive(Clone, Copy)]
pub struct Ranks {
    pub faces: [u8; MAX_FACES],
    pub points: [[u8; FaceRule::MAX_POINTS]; MAX_FACES],
}

/// Where the kernels keep each cell of the mesh.
pub struct Numbering {
    /// The owned cells in the order of their slots.
    pub cells: Vec<u32>,
    /// The slot of each cell's state. Halo cells keep their numbers.
    pub slots: Vec<u32>,
    /// Where each owned cell's face states are.
    pub seats: Vec<u32>,
    pub ranks: Vec<Ranks>,
}

impl Numbering {
    fn new(mesh: &Mesh, grouping: &Grouping, stencils: &[Stencil]) -> Self {
        let (cells, mut slots): (_, Vec<_>) =
            (grouping.cells(), (0..mesh.cells.len() as u32).collect());
        for (slot, &cell) in cells.iter().enumerate() {
            slots[cell as usize] = slot as u32;
        }
        Self {
            cells,
            slots,
            seats: grouping.seats(),
            ranks: stencils.iter().map(|stencil| stencil.ranks).collect(),
        }
    }

    /// A value for each owned cell, in the order of their slots.
    pub fn by_slot<T>(&self, of_cell: impl Fn(usize) -> T) -> Vec<T> {
        self.cells
            .iter()
            .map(|&cell| of_cell(cell as usize))
            .collect()
    }
}

/// What a case needs tables for.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// The order of the reconstruction.
    pub order: usize,
    /// Diffusion needs the gradients of a quadratic fit, as a linear one is first order on triangles.
    pub is_viscous: bool,
    pub is_axisymmetric: bool,
    /// Whether a boundary face lets waves out without reflection.
    pub is_transparent: &'a dyn Fn(u32) -> bool,
    pub sharing: Sharing,
}

/// A mesh's tables on a device. Both kinds have the same batches.
pub struct CellTables {
    pub numbering: Numbering,
    pub gradients: Tables,
    /// With the number of batches, at its start, that the tensor-core kernel takes.
    pub teno: Option<(Tables, usize)>,
    /// The frame of each owned cell, which its coefficients are in.
    pub frames: Vec<Frame>,
    pub points_per_cell: usize,
    /// They take the slots after the mesh's cells.
    pub images: Vec<MirrorImage>,
    pub counts: TableCounts,
}

/// These count the tables of the reconstruction.
#[derive(Clone, Copy, Debug, Default)]
pub struct TableCounts {
    pub tables: usize,
    pub cells_sharing: usize,
    /// Cells whose polynomial is of a lower degree than was asked for.
    pub cells_lowered: usize,
}

pub fn build(
    mesh: &Mesh,
    node_cells: &NodeCells,
    wanted: Wanted,
    store: &mut Store,
) -> Result<CellTables> {
    let (order, planes) = (
        wanted.order,
        mirrors::Planes::new(mesh, wanted.is_transparent),
    );
    let finder = Finder::new(mesh, node_cells, &planes, wanted.is_axisymmetric);
    let mut gradients = finder.find(GRADIENT_ORDER, if wanted.is_viscous { 2 } else { 1 });
    let mut teno = (order > GRADIENT_ORDER).then(|| finder.find(order, order - 1));

    // Only TENO gains enough from batches of one table to leave the curve's order for them.
    let grouping = match &teno {
        Some(stencils) => batches::group(stencils, &curve::order(mesh), wanted.sharing),
        None => batches::group(&gradients, &curve::order(mesh), Sharing::Never),
    };
    let reconstruction = teno.as_ref().unwrap_or(&gradients);
    let numbering = Numbering::new(mesh, &grouping, reconstruction);
    let points_per_cell = reconstruction
        .iter()
        .map(|stencil| stencil.table.layout.points.into())
        .max()
        .unwrap_or(0);
    let counts = if order > 1 {
        count(reconstruction, order)
    } else {
        TableCounts::default()
    };

    let (frames, images) = finder.finish(
        &numbering,
        gradients.iter_mut().chain(teno.iter_mut().flatten()),
    );
    let tensor_batches = grouping.tensor_batches();
    let teno = teno
        .map(|stencils| pack::upload(&grouping, &stencils, tensor_batches, store))
        .transpose()?;
    let gradients = pack::upload(&grouping, &gradients, 0, store)?;
    Ok(CellTables {
        numbering,
        gradients,
        teno: teno.map(|tables| (tables, tensor_batches)),
        frames,
        points_per_cell,
        images,
        counts,
    })
}

fn count(stencils: &[Stencil], order: usize) -> TableCounts {
    let distinct: FxHashSet<_> = stencils
        .iter()
        .map(|stencil| Arc::as_ptr(&stencil.table))
        .collect();
    TableCounts {
        tables: distinct.len(),
        cells_sharing: stencils
            .iter()
            .filter(|stencil| stencil.is_shared())
            .count(),
        cells_lowered: stencils
            .iter()
            .filter(|stencil| stencil.table.degree + 1 < order)
            .count(),
    }
}
