//! A run's snapshots, and the index that ParaView opens.

use std::fs;
use std::path::Path;
use std::thread::{self, JoinHandle};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::layout::{self, SERIES, SNAPSHOTS};
use super::spool::Spool;
use super::vtkhdf::{self, CellData, Grid};
use super::{atomic, hdf};
use crate::error::{Error, Result};
use crate::mesh::Mesh;
use crate::ranks::World;

/// Up to this many cells, a copy of the mesh costs little and lets each snapshot stand alone.
pub const MOST_EMBEDDED_CELLS: usize = 50_000;

/// Only the leader's has entries.
#[derive(Clone, Default, Deserialize)]
pub struct Series {
    files: Vec<Entry>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    name: String,
    time: f64,
}

impl Series {
    /// The index in a folder, unless it is missing or is not one that a run wrote.
    pub fn read(root: &Path) -> Option<Self> {
        let series: Self = serde_json::from_slice(&fs::read(root.join(SERIES)).ok()?).ok()?;
        let numbers: Option<Vec<_>> = series.names().map(|name| SNAPSHOTS.number(name)).collect();
        numbers?.is_sorted_by(|a, b| a < b).then_some(series)
    }

    /// With a snapshot at this time as its last. An index cannot hold one time twice, so that
    /// replaces any other at the same time.
    fn with_snapshot(mut self, time: f64) -> Self {
        if self.files.last().is_none_or(|last| last.time != time) {
            let last = self.last().and_then(|name| SNAPSHOTS.number(name));
            let name = SNAPSHOTS.name(last.map_or(0, |last| last.saturating_add(1)));
            self.files.push(Entry { name, time });
        }
        self
    }

    /// A series with no snapshots has no index.
    pub fn write_index(&self, root: &Path) -> Result<()> {
        let path = root.join(SERIES);
        if self.files.is_empty() {
            return atomic::remove(&path);
        }
        let index = json!({ "file-series-version": "1.0", "files": self.files });
        atomic::write_json(&path, &index)
    }

    /// Takes away the snapshots after this time, and returns them.
    pub fn split_after(&mut self, time: f64) -> Self {
        let kept = self.files.iter().take_while(|entry| entry.time <= time);
        Self {
            files: self.files.split_off(kept.count()),
        }
    }

    /// The snapshots, relative to the output folder.
    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.files.iter().map(|entry| entry.name.as_str())
    }

    pub fn last(&self) -> Option<&str> {
        self.names().next_back()
    }
}

/// Adds snapshots to a series. Those of a large mesh are finished in the background, one at a time.
#[derive(Default)]
pub struct Writer {
    /// Those that are whole.
    pub series: Series,
    working: Option<JoinHandle<Result<Series>>>,
    /// From the background, until it has been reported.
    failure: Option<Error>,
}

impl Writer {
    /// Collective.
    pub fn add(
        &mut self,
        world: &World,
        root: &Path,
        mesh: &Mesh,
        time: f64,
        fields: &[CellData],
    ) -> Result<()> {
        for field in fields {
            let length = mesh.owned * field.components;
            assert_eq!(field.values.len(), length, "length of `{}`", field.name);
        }
        self.wait();
        world.agree(self.check())?;
        let series = self.series.clone().with_snapshot(time);
        let path = root.join(series.last().expect("a snapshot was just added"));
        if mesh.total_cells <= MOST_EMBEDDED_CELLS as u64 {
            hdf::write(world, &path, |file| {
                let group = vtkhdf::begin(file, Grid::Embedded(mesh), time)?;
                fields.iter().try_for_each(|field| {
                    let mut array =
                        vtkhdf::field(&group, &field.name, mesh.total_cells, field.components)?;
                    field.gather(world, mesh, |values| array.append(values))
                })
            })?;
            let listed = world.on_leader(|| series.write_index(root).map(|()| series))?;
            self.series = listed.unwrap_or_default();
            return Ok(());
        }
        let grid = root.join(layout::linked_mesh());
        if world.any(world.leads() && !grid.exists())? {
            hdf::write(world, &grid, |file| vtkhdf::write_grid(file, mesh))?;
        }
        let (spool, root) = (Spool::fill(world, &path, mesh, fields)?, root.to_owned());
        self.working = spool.map(|spool| {
            thread::spawn(move || {
                spool.write(&path, time)?;
                series.write_index(&root).map(|()| series)
            })
        });
        Ok(())
    }

    /// Returns once no snapshot is being written.
    pub fn wait(&mut self) {
        match self.working.take().map(JoinHandle::join) {
            Some(Ok(Ok(series))) => self.series = series,
            Some(Ok(Err(error))) => self.failure = Some(error),
            Some(Err(panic)) => std::panic::resume_unwind(panic),
            None => {}
        }
    }

    /// Reports a failure in the background, once, without waiting for one.
    pub fn check(&mut self) -> Result<()> {
        if self.working.as_ref().is_some_and(JoinHandle::is_finished) {
            self.wait();
        }
        self.failure.take().map_or(Ok(()), Err)
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.wait();
    }
}
