//! Keeps a run's periodic checkpoints from filling the disk.

use std::collections::BTreeMap;
use std::path::Path;

use super::atomic::{self, write_error};
use super::checkpoint::{self, Checkpoint};
use super::layout::CHECKPOINTS;
use crate::error::Result;

/// The checkpoints that have been looked at, so that each is opened once.
#[derive(Default)]
pub struct Pruner {
    /// By step: whether it is periodic. There is none until the folder has been listed.
    known: Option<BTreeMap<u64, bool>>,
}

impl Pruner {
    pub fn note_written(&mut self, step: u64, is_periodic: bool) {
        if let Some(known) = &mut self.known {
            known.insert(step, is_periodic);
        }
    }

    /// Deletes the periodic checkpoints that are not among the `kept` latest of any kind, if the one
    /// of step `newest` reads back sound.
    pub fn prune(&mut self, root: &Path, newest: u64, kept: usize) -> Result<()> {
        let path = |step: u64| root.join(CHECKPOINTS.name(step));
        let known = match &mut self.known {
            Some(known) => known,
            none => {
                let steps = CHECKPOINTS.numbers(root);
                let steps = steps.map_err(|cause| write_error(root, cause))?;
                let look = |step| (step, checkpoint::is_periodic(&path(step)));
                none.insert(steps.into_iter().map(look).collect())
            }
        };
        // The user may have moved some away, and those must not count as kept.
        let present = known.range(..=newest).rev();
        let Some((&oldest_kept, _)) = present
            .filter(|(step, _)| path(**step).exists())
            .nth(kept - 1)
        else {
            return Ok(());
        };
        let older = known
            .range(..oldest_kept)
            .filter(|(_, periodic)| **periodic);
        let older: Vec<_> = older.map(|(&step, _)| step).collect();
        if !older.is_empty() {
            Checkpoint::open(&path(newest))?;
        }
        for step in older {
            atomic::remove(&path(step))?;
            known.remove(&step);
        }
        Ok(())
    }
}
