//! The output folder: snapshots, history, checkpoints and summary.

mod atomic;
mod checkpoint;
mod claim;
mod diff;
mod folder;
mod hdf;
mod history;
mod layout;
mod reader;
mod snapshot;
mod solution;
mod summary;
#[cfg(test)]
mod tests;
mod vtkhdf;

pub use atomic::write_with;
pub use checkpoint::Checkpoint;
pub use diff::diff;
pub use folder::Folder;
pub use history::{Column, read_history};
pub use reader::Snapshot;
pub use solution::Solution;
pub use summary::{Status, Summary};
pub use vtkhdf::CellData;
