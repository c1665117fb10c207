//! A run's snapshots, and the index that ParaView opens.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::layout::{self, LINKED_MESH, SERIES, SNAPSHOTS};
use super::vtkhdf::{self, CellData, Grid};
use super::{atomic, hdf};
use crate::error::Result;
use crate::mesh::Mesh;
use crate::ranks::World;

/// Up to this many cells, a copy of the mesh costs little and lets each snapshot stand alone.
pub const MOST_EMBEDDED_CELLS: usize = 50_000;

/// Only the leader's has entries.
#[derive(Default, Deserialize)]
pub struct Series {
    files: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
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

    /// Collective: adds a snapshot, or replaces the last if the time is the same.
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
        let grid = if mesh.total_cells <= MOST_EMBEDDED_CELLS as u64 {
            Grid::Embedded
        } else {
            let path = root.join(layout::linked_mesh());
            if world.any(world.leads() && !path.exists())? {
                hdf::write(world, &path, |file| vtkhdf::write_grid(file, mesh))?;
            }
            Grid::Linked(LINKED_MESH)
        };

        // An index cannot hold one time twice, so the newer snapshot replaces the older.
        let repeats = self.files.last().is_some_and(|last| last.time == time);
        let last = self.last().and_then(|name| SNAPSHOTS.number(name));
        let name = SNAPSHOTS.name(last.map_or(0, |last| last.saturating_add((!repeats).into())));
        hdf::write(world, &root.join(&name), |file| {
            vtkhdf::write(file, mesh, grid, time, fields)
        })?;
        let list = || {
            if !repeats {
                self.files.push(Entry { name, time });
            }
            self.write_index(root)
        };
        world.on_leader(list).map(drop)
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
