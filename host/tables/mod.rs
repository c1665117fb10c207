//! What the kernels need to know of a mesh's cells: their order, stencils and tables.

mod adjacency;
mod batches;
mod curve;
mod mirrors;
mod numbering;
mod pack;
mod stencils;
mod table;

use std::sync::Arc;

use eider_device::teno::reals::Precision;
use eider_device::teno::setup::{Frame, GRADIENT_ORDER, most_searched};
use eider_device::teno::table::Tables;
use rustc_hash::FxHashSet;

pub use adjacency::NodeCells;
pub use batches::{Sharing, Zone, Zones};
pub use mirrors::MirrorImage;
pub use numbering::{Numbering, Ranks};

use crate::backend::Store;
use crate::error::Result;
use crate::mesh::Mesh;
use stencils::{Finder, Stencil};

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
    pub precision: Precision,
}

/// A mesh's tables on a device. Both kinds have the same batches.
pub struct CellTables {
    pub numbering: Numbering,
    pub gradients: Tables,
    pub teno: Option<Tables>,
    pub zones: Zones,
    /// Whether a stencil reads the slot of each cell of the mesh, itself or in a mirror.
    pub is_read: Vec<bool>,
    /// The frame of each reconstructed cell, which its coefficients are in.
    pub frames: Vec<Frame>,
    pub points_per_cell: usize,
    /// They take the slots after the mesh's cells, with the images of owned cells first.
    pub images: Vec<MirrorImage>,
    pub counts: TableCounts,
}

/// These count the reconstruction's tables for owned cells.
#[derive(Clone, Copy, Debug, Default)]
pub struct TableCounts {
    pub tables: usize,
    pub cells_sharing: usize,
    /// Cells whose polynomial is of a lower degree than was asked for.
    pub cells_lowered: usize,
}

/// The [`crate::mesh::Spread::reach`] that tables of this order are likely to need.
pub fn reach(dimension: usize, order: usize) -> usize {
    // Two layers, for a mirror image's source to find its boundary face.
    let least = [2, 16, 80][dimension - 1];
    most_searched(dimension, order.max(GRADIENT_ORDER)).max(least)
}

/// There are none if the mesh's halo turns out to be too thin.
pub fn build(
    mesh: &Mesh,
    node_cells: &NodeCells,
    wanted: Wanted,
    store: &mut Store,
) -> Result<Option<CellTables>> {
    let (order, planes) = (
        wanted.order,
        mirrors::Planes::new(mesh, wanted.is_transparent),
    );
    let finder = Finder::new(mesh, node_cells, &planes, wanted.is_axisymmetric);
    let mut gradients = finder.find(GRADIENT_ORDER, if wanted.is_viscous { 2 } else { 1 });
    let mut teno = (order > GRADIENT_ORDER).then(|| finder.find(order, order - 1));

    // Only TENO gains enough from batches of one table to leave the curve's order for them.
    let (reconstruction, sharing) = match &teno {
        Some(stencils) => (stencils, wanted.sharing),
        None => (&gradients, Sharing::Never),
    };
    let group = |cells| batches::group(reconstruction, &curve::order(mesh, cells), sharing);
    let kinds = [0..mesh.owned, mesh.owned..mesh.reconstructed];
    let mut groups: Vec<_> = kinds.into_iter().flat_map(group).collect();
    let ranks = reconstruction.iter().map(|stencil| stencil.ranks).collect();
    let mut numbering = Numbering::new(mesh, &groups, ranks);
    let points_per_cell = reconstruction
        .iter()
        .map(|stencil| stencil.table.layout.points.into())
        .max()
        .unwrap_or(0);
    let counts = if order > 1 {
        count(&reconstruction[..mesh.owned], order)
    } else {
        TableCounts::default()
    };

    let stencils = gradients.iter_mut().chain(teno.iter_mut().flatten());
    let Some((frames, images)) = finder.finish(&numbering, stencils) else {
        return Ok(None);
    };
    let source = |&slot: &u32| match (slot as usize).checked_sub(mesh.cells.len()) {
        Some(image) => numbering.slots[images[image].cell as usize] as usize,
        None => slot as usize,
    };
    let reads = |cell: usize| {
        let stencils = teno.iter().chain([&gradients]);
        stencils
            .flat_map(move |stencils| &stencils[cell].entries)
            .map(source)
    };
    let (has_halo, mut is_read) = (mesh.cells.len() > mesh.owned, vec![false; mesh.cells.len()]);
    if has_halo {
        (0..mesh.reconstructed)
            .flat_map(reads)
            .for_each(|slot| is_read[slot] = true);
    }
    let zones = batches::sort_into_zones(&mut groups, |cell| {
        let cell = cell as usize;
        has_halo && (cell >= mesh.owned || reads(cell).any(|slot| slot >= mesh.owned))
    });
    numbering.seat(&groups);
    let teno = teno
        .map(|stencils| pack::upload(&groups, &numbering, &stencils, wanted.precision, store))
        .transpose()?;
    groups.iter_mut().for_each(|group| group.is_tensor = false);
    let gradients = pack::upload(&groups, &numbering, &gradients, Precision::Double, store)?;
    Ok(Some(CellTables {
        numbering,
        gradients,
        teno,
        zones,
        is_read,
        frames,
        points_per_cell,
        images,
        counts,
    }))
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
