//! How a run is divided among ranks, for the user to judge.

use std::fmt::{self, Display};

use serde::Serialize;

use super::{Reduction, World};
use crate::error::Result;

/// Each count is the largest on any rank. The names are keys of `eider bench --json`.
#[derive(Clone, Debug, Serialize)]
pub struct PartitionStats {
    ranks: usize,
    #[serde(skip)]
    pub total_cells: u64,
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

/// One rank's counts for a [`PartitionStats`].
pub struct RankCounts {
    pub owned: usize,
    pub reconstructed: usize,
    pub waiting: usize,
    pub halo: usize,
    pub neighbours: usize,
}

impl PartitionStats {
    /// Collective. The exchange comes with the reasons why each better one could not be used.
    pub fn new(
        world: &World,
        partition: &'static str,
        counts: RankCounts,
        (exchange, passed_over): (&'static str, Vec<String>),
    ) -> Result<Self> {
        let mut most = [
            counts.owned,
            counts.reconstructed,
            counts.waiting,
            counts.halo,
            counts.neighbours,
        ]
        .map(|count| count as u64);
        let total_cells = world.sum(most[0])?;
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
            total_cells,
            partition,
            imbalance: owned_cells as f64 * world.size() as f64 / total_cells as f64 - 1.0,
            owned_cells,
            reconstructed_cells,
            waiting_cells,
            halo_cells,
            neighbours,
            exchange,
            passed_over,
        })
    }
}

impl Display for PartitionStats {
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
