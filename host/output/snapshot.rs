//! Adds snapshots to a run's series.

use std::path::Path;
use std::thread::{self, JoinHandle};

use super::blocks;
use super::draft::Draft;
use super::hdf;
use super::layout;
use super::series::Series;
use super::vtkhdf::{self, CellData, Grid};
use crate::case::SnapshotLayout;
use crate::error::{Error, Result};
use crate::mesh::Mesh;
use crate::ranks::World;

/// Up to this many cells, a copy of the mesh costs little and lets each snapshot stand alone.
pub const MOST_EMBEDDED_CELLS: usize = 50_000;

/// The snapshots of a large mesh are finished in the background, one at a time.
pub struct Writer {
    /// Those that are whole. The background has it while it works.
    pub series: Series,
    layout: SnapshotLayout,
    working: Option<JoinHandle<(Series, Result<()>)>>,
    /// From the background. The run has passed that snapshot, so it can only be taken again from a
    /// checkpoint before it.
    failure: Option<Error>,
}

impl Writer {
    pub fn new(layout: SnapshotLayout) -> Self {
        Self {
            series: Series::default(),
            layout,
            working: None,
            failure: None,
        }
    }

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
        world.agree(self.finish())?;
        // A run that ends among the snapshots of one step has some from after its last state.
        if world.any(self.series.last_time() > Some(time))? {
            return Ok(());
        }
        let path = root.join(self.series.name_for(time));
        let adapts = mesh.tiling.as_ref().is_some_and(|tiling| tiling.adapts);
        let blocks = mesh
            .tiling
            .as_ref()
            .filter(|_| self.layout == SnapshotLayout::Blocks);
        if mesh.total_cells <= MOST_EMBEDDED_CELLS as u64 || adapts || blocks.is_some() {
            hdf::write(world, &path, |file| {
                if let Some(tiling) = blocks {
                    return blocks::write(file, (mesh, tiling), time, fields);
                }
                let group = vtkhdf::begin(file, Grid::Embedded(mesh), time)?;
                vtkhdf::write_fields(&group, mesh, fields)
            })?;
            return world.on_root(|| self.series.add(root, time)).map(drop);
        }
        let grid = root.join(layout::linked_mesh());
        if world.any(world.is_root() && !grid.exists())? {
            hdf::write(world, &grid, |file| super::grid::write(file, mesh))?;
        }
        self.working = Draft::write(world, &path, mesh, time, fields)?.map(|draft| {
            let (mut series, root) = (std::mem::take(&mut self.series), root.to_owned());
            thread::spawn(move || {
                let outcome = draft.finish().and_then(|()| series.add(&root, time));
                (series, outcome)
            })
        });
        Ok(())
    }

    /// Waits for the background, and fails if that ever has.
    pub fn finish(&mut self) -> Result<()> {
        match self.working.take().map(JoinHandle::join) {
            Some(Ok((series, outcome))) => (self.series, self.failure) = (series, outcome.err()),
            Some(Err(panic)) => std::panic::resume_unwind(panic),
            None => {}
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// The same, unless that would take a wait.
    pub fn check(&mut self) -> Result<()> {
        match &self.working {
            Some(working) if !working.is_finished() => Ok(()),
            _ => self.finish(),
        }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // Whoever cared has asked already.
        self.finish().ok();
    }
}
