//! The output folder: snapshots, history, checkpoints and summary. Only the leader touches it.

mod atomic;
mod blocks;
mod checkpoint;
mod claim;
mod diff;
mod draft;
mod folder;
mod gdf;
mod grid;
mod hdf;
mod history;
mod layout;
mod pruning;
mod reader;
mod restart;
mod rewind;
mod samples;
mod series;
mod snapshot;
mod stream;
mod summary;
mod surface;
#[cfg(test)]
mod tests;
mod vtkhdf;

pub use atomic::write_text;
pub use atomic::write_with;
pub use checkpoint::{Identity, Occasion, Substance};
pub use diff::diff;
pub use folder::Folder;
pub use hdf::HURRY;
pub use history::{Column, read_history};
pub use reader::Snapshot;
pub use restart::Restart;
pub use samples::Sampled;
pub use summary::{Status, Summary};

use crate::fields::CellData;
