//! How a run is divided among ranks, for the user to judge.

use std::fmt::{self, Display};

use serde::Serialize;

use super::setup::Setup;
use crate::backend::Connection;
use crate::case::Case;
use crate::error::Result;
use crate::mesh::Mesh;
use crate::ranks::Reduction;

/// Each count is the largest on any rank. The names are keys of `eider bench --json`.
#[derive(Clone, Debug, Serialize)]
pub struct Division {
    ranks: usize,
    partition: &'static str,
    /// How far the largest share of cells is above the mean, relative to it.
    imbalance: f64,
    owned_cells: u64,
    reconstructed_cells: u64,
    /// The cells that cannot be reconstructed until the halo has arrived.
    waiting_cells: u64,
    halo_cells: u64,
    neighbours: u64,
    exchange: &'static str,
    #[serde(skip)]
    passed_over: Vec<String>,
}

impl Division {
    /// Collective.
    pub(super) fn new(
        case: &Case,
        mesh: &Mesh,
        setup: &Setup,
        connection: Connection,
    ) -> Result<Self> {
        let (world, halo) = (setup.store.device.world(), &setup.launches.halo);
        let first_outer =
            setup.launches.zones.outer.batches().start * eider_device::parallel::GROUPS;
        let seats = setup.numbering.seats.iter();
        let waiting = seats.filter(|&&seat| seat as usize >= first_outer).count();
        let mut most = [
            mesh.owned,
            mesh.reconstructed,
            waiting,
            halo.cells(),
            halo.peers(),
        ]
        .map(|count| count as u64);
        world.reduce(&mut most, Reduction::Max)?;
        let [
            owned_cells,
            reconstructed_cells,
            waiting_cells,
            halo_cells,
            neighbours,
        ] = most;
        Ok(Self {
            ranks: world.size(),
            partition: case.parallel.partitioner.name(),
            imbalance: owned_cells as f64 * world.size() as f64 / mesh.total_cells as f64 - 1.0,
            owned_cells,
            reconstructed_cells,
            waiting_cells,
            halo_cells,
            neighbours,
            exchange: connection.carrier.name(),
            passed_over: connection.passed_over,
        })
    }
}

impl Display for Division {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            formatter,
            "partition: {} on {} ranks, imbalance {:.1}%, up to {} cells each, largest halo {} cells",
            self.partition,
            self.ranks,
            100.0 * self.imbalance,
            self.owned_cells,
            self.halo_cells
        )?;
        write!(formatter, "exchange: {}", self.exchange)?;
        if self.passed_over.is_empty() {
            return Ok(());
        }
        write!(formatter, ", because {}", self.passed_over.join(", and "))
    }
}
