//! The output folder: snapshots, history, checkpoints and summary.
