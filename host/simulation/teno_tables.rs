//! What other programs may call.

use std::path::Path;

use crate::backend::{Device, DeviceChoice};
use crate::case::{self, Reconstruction};
use crate::error::Error;
use crate::mesh;
use crate::ranks::World;
use crate::tables::{MovingTables, Plan};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The TENO stencils and tables of a case's mesh, kept up to date as its nodes move.
///
/// They are built on a GPU if there is one. Cells and nodes count from 0, in the order of a snapshot.
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
/// let mut tables = eider::TenoTables::new("cases/sod.toml")?;
/// let [x, y, z] = tables.nodes()[50];
/// let rebuilt = tables.rebuild_cells(&[(50, [x + 1e-4, y, z])])?;
/// assert!(rebuilt.contains(&50) && rebuilt.len() < tables.centroids().len() / 2);
///
/// // The means of x, which a reconstruction must give back.
/// let means: Vec<f64> = tables.centroids().iter().map(|centroid| centroid[0]).collect();
/// for (position, value) in tables.face_values(50, &means)? {
///     assert!((value - position[0]).abs() < 1e-9);
/// }
/// # Ok(())
/// # }
/// ```
pub struct TenoTables(MovingTables);

impl TenoTables {
    /// Takes the mesh, the order and the precision from a case file, which must use TENO on a mesh
    /// that is not axisymmetric.
    pub fn new(case: impl AsRef<Path>) -> Result<Self> {
        let case = case::load(case.as_ref(), &[])?;
        let (Reconstruction::Teno { order }, false) =
            (case.scheme.reconstruction, case.mesh.axisymmetric)
        else {
            let error = Error::input(
                "only TENO on a mesh that is not axisymmetric has tables that can be rebuilt",
            );
            return Err(error
                .at(&case.place)
                .help("set  reconstruction = \"teno5\"  and  axisymmetric = false")
                .into());
        };
        let (mesh, (device, _)) = (
            mesh::load(&case.mesh, false)?,
            Device::open(DeviceChoice::Auto, &World::alone())?,
        );
        if mesh.rotation.is_some() {
            let error =
                Error::input("the nodes of a mesh that is periodic by a rotation cannot move");
            return Err(error
                .at(&case.mesh.place)
                .help("use the whole annulus")
                .into());
        }
        let plan = Plan {
            precision: case.scheme.precision(mesh.dimension),
            ..Plan::teno(mesh.dimension, order, &device)
        };
        Ok(Self(MovingTables::new(mesh, plan, &device)?))
    }

    /// The position of each node. Coordinates beyond the mesh's dimension are zero.
    pub fn nodes(&self) -> &[[f64; 3]] {
        &self.0.mesh.nodes
    }

    /// The centroid of each cell.
    pub fn centroids(&self) -> &[[f64; 3]] {
        &self.0.mesh.centroids
    }

    /// The cells, in ascending order, whose stencil searches saw any of these nodes.
    pub fn cells_within_reach(&self, nodes: &[usize]) -> Result<Vec<usize>> {
        let nodes = nodes.iter().map(|&node| self.0.mesh.check_node(node));
        let cells = self
            .0
            .cells_within_reach(&nodes.collect::<crate::error::Result<Vec<_>>>()?);
        Ok(cells.into_iter().map(|cell| cell as usize).collect())
    }

    /// Moves nodes to new positions, with their periodic copies, and rebuilds and returns the
    /// [cells within their reach](Self::cells_within_reach). Every table then has the bits that a
    /// full setup would give it. A move that would tangle a cell is an error, and changes nothing.
    pub fn rebuild_cells(&mut self, moves: &[(usize, [f64; 3])]) -> Result<Vec<usize>> {
        let cells =
            self.cells_within_reach(&moves.iter().map(|&(node, _)| node).collect::<Vec<_>>())?;
        self.0.mesh.move_nodes(moves)?;
        self.0
            .rebuild_cells(&cells.iter().map(|&cell| cell as u32).collect::<Vec<_>>())?;
        Ok(cells)
    }

    /// The position of each quadrature point on a cell's faces, and the value there of the
    /// polynomial of full degree, given a field's mean in every cell. A mirror image behind a flat
    /// boundary has the mean of its cell.
    pub fn face_values(&self, cell: usize, means: &[f64]) -> Result<Vec<([f64; 3], f64)>> {
        let cells = self.centroids().len();
        if cell >= cells || means.len() != cells {
            let error = Error::input(format!(
                "cell {cell} was asked for with {} means, but the mesh has {cells} cells",
                means.len()
            ));
            return Err(error
                .help("give a mean for each cell, and count cells from 0")
                .into());
        }
        Ok(self.0.face_values(cell, means)?)
    }
}
