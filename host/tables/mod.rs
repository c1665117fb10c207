//! What the kernels need to know of a mesh's cells: their order, stencils and TENO tables.

mod adjacency;
mod batches;
mod curve;
mod mirrors;
mod pack;
mod stencils;
mod table;

use eider_device::geometry::{FaceRule, MAX_FACES};
use eider_device::teno::table::Tables;

pub use adjacency::NodeCells;
pub use batches::Sharing;
pub use mirrors::MirrorImage;

use crate::backend::Store;
use crate::error::Result;
use crate::mesh::Mesh;

/// The numbers that a cell's table gives to the faces of its shape, and to their points.
#[derive(Clone, Copy)]
pub struct Ranks {
    pub faces: [u8; MAX_FACES],
    pub points: [[u8; FaceRule::MAX_POINTS]; MAX_FACES],
}

impl Ranks {
    const WITHOUT_TABLE: Self = Self {
        faces: [0, 1, 2, 3, 4, 5],
        points: [[0; FaceRule::MAX_POINTS]; MAX_FACES],
    };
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
    /// For a scheme with no tables.
    pub fn along_curve(mesh: &Mesh) -> Self {
        Self::new(
            mesh,
            curve::order(mesh),
            vec![0; mesh.owned],
            vec![Ranks::WITHOUT_TABLE; mesh.owned],
        )
    }

    fn new(mesh: &Mesh, cells: Vec<u32>, seats: Vec<u32>, ranks: Vec<Ranks>) -> Self {
        let mut slots: Vec<_> = (0..mesh.cells.len() as u32).collect();
        for (slot, &cell) in cells.iter().enumerate() {
            slots[cell as usize] = slot as u32;
        }
        Self {
            cells,
            slots,
            seats,
            ranks,
        }
    }
}

/// A mesh's TENO tables on a device.
pub struct Teno {
    pub tables: Tables,
    /// The batches that the tensor-core kernel takes. They come first.
    pub tensor_batches: usize,
    pub points_per_cell: usize,
    /// They take the slots after the mesh's cells.
    pub images: Vec<MirrorImage>,
    pub counts: TableCounts,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TableCounts {
    pub tables: usize,
    pub cells_sharing: usize,
    /// Cells whose polynomial is of a lower degree than was asked for.
    pub cells_lowered: usize,
}

pub fn build_teno(
    mesh: &Mesh,
    node_cells: &NodeCells,
    order: usize,
    sharing: Sharing,
    store: &mut Store,
) -> Result<(Numbering, Teno)> {
    let planes = mirrors::Planes::new(mesh);
    let mut stencils = stencils::find(mesh, node_cells, &planes, order);
    let grouping = batches::group(&stencils.cells, &curve::order(mesh), sharing);
    let ranks = stencils.cells.iter().map(|stencil| stencil.ranks).collect();
    let numbering = Numbering::new(mesh, grouping.cells(), grouping.seats(), ranks);

    let images = stencils.place_images(mesh, node_cells, &planes, &numbering);
    let tables = pack::upload(&grouping, &stencils.cells, store)?;
    let all_tables = || stencils.cells.iter().map(|stencil| &stencil.table);
    let counts = TableCounts {
        tables: stencils.distinct_tables,
        cells_sharing: grouping.shared.iter().map(Vec::len).sum(),
        cells_lowered: all_tables()
            .filter(|table| table.degree + 1 < order)
            .count(),
    };
    let points_per_cell = all_tables()
        .map(|table| table.layout.points.into())
        .max()
        .unwrap_or(0);
    Ok((
        numbering,
        Teno {
            tables,
            tensor_batches: grouping.tensor_batches(),
            points_per_cell,
            images,
            counts,
        },
    ))
}
