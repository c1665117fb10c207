//! A run's snapshots, and the index that ParaView opens.

use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::layout::{self, LINKED_MESH, SERIES, SNAPSHOTS};
use super::vtkhdf::{self, CellData, Grid};
use super::{atomic, hdf};
use crate::error::Result;
use crate::mesh::Mesh;

/// Up to this many cells, a copy of the mesh costs little and lets each snapshot stand alone.
pub const MOST_EMBEDDED_CELLS: usize = 50_000;

#[derive(Default)]
pub struct Series {
    entries: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    time: f64,
}

impl Series {
    pub fn add(&mut self, root: &Path, mesh: &Mesh, time: f64, fields: &[CellData]) -> Result<()> {
        for field in fields {
            let length = mesh.owned * field.components;
            assert_eq!(field.values.len(), length, "length of `{}`", field.name);
        }
        let grid = if mesh.owned <= MOST_EMBEDDED_CELLS {
            Grid::Embedded(mesh)
        } else {
            let path = root.join(layout::linked_mesh());
            if !path.exists() {
                hdf::write(&path, |file| vtkhdf::write_grid(file, mesh))?;
            }
            Grid::Linked(LINKED_MESH)
        };

        // An index cannot hold one time twice, so the newer snapshot replaces the older.
        let repeats = self.entries.last().is_some_and(|last| last.time == time);
        let number = self.entries.len() - usize::from(repeats);
        let name = SNAPSHOTS.name(number as u64);
        hdf::write(&root.join(&name), |file| {
            vtkhdf::write(file, grid, time, fields)
        })?;
        if !repeats {
            self.entries.push(Entry { name, time });
        }
        let index = json!({ "file-series-version": "1.0", "files": self.entries });
        atomic::write_json(&root.join(SERIES), &index)
    }

    /// The last snapshot, relative to the output folder.
    pub fn last(&self) -> Option<&str> {
        self.entries.last().map(|entry| entry.name.as_str())
    }
}
