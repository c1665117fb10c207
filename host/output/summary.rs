//! `summary.json`: how a run went.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::atomic;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Running,
    Done,
    /// By a signal or `wall_limit`, with a checkpoint.
    Stopped,
    Failed,
}

/// The fields bear the names of the file's keys, which users script against.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub status: Status,
    pub steps: u64,
    pub time: f64,
    pub cells: u64,
    pub device: String,
    pub ranks: usize,
    pub setup_seconds: f64,
    pub ms_per_step: f64,
    pub peak_device_bytes: u64,
    /// Empty while there is no final state.
    pub state_hash: String,
    pub troubled_share: f64,
    pub lowered_cells: u64,
    pub repeated_steps: u64,
    /// Those of the smallest cells in one step, if it is multirate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub substeps: Option<u64>,
    /// The time at which the means began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub means_from: Option<f64>,
    /// Only MHD has floors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub floor_uses: Option<u64>,
    /// Whether a steady run reached its tolerance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub converged: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub residual: Option<f64>,
    /// The coefficients of the final state, under the names that they have in the history.
    #[serde(flatten)]
    pub loads: serde_json::Map<String, serde_json::Value>,
    pub error: Option<String>,
}

impl Summary {
    pub(super) fn write(&self, path: &Path, solution: Option<&str>) -> Result<()> {
        #[derive(Serialize)]
        struct Contents<'a> {
            #[serde(flatten)]
            summary: &'a Summary,
            solution: Option<&'a str>,
        }
        let summary = self;
        atomic::write_json(path, &Contents { summary, solution })
    }
}

/// What a summary says of the final state: no more keys than needed, so that other versions' open.
#[derive(Deserialize)]
pub struct Ending {
    pub steps: u64,
    pub time: f64,
    pub cells: u64,
    pub state_hash: String,
    pub status: Status,
}

impl Ending {
    /// `None` if the run has not ended, or ended with no state.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        let ending: Self = fs::read(path)
            .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
            .map_err(|cause| {
                Error::input(format!("cannot read the summary: {cause}"))
                    .at(path.display())
                    .help("name one of the run's checkpoints instead of its folder")
            })?;
        Ok((ending.status != Status::Running && !ending.state_hash.is_empty()).then_some(ending))
    }
}
