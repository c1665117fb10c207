//! Holds a snapshot's fields on disk as they are, until another thread has compressed them.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use bytemuck::{cast_slice, cast_slice_mut};

use super::atomic::{self, write_error};
use super::hdf::{self, CHUNK_ROWS, Failure};
use super::layout::LINKED_MESH;
use super::vtkhdf::{self, CellData, Grid};
use crate::error::Result;
use crate::mesh::Mesh;
use crate::ranks::World;

pub struct Spool {
    /// It has no name, so a kill leaves nothing of it.
    file: File,
    cells: u64,
    /// The name and the components of each field.
    fields: Vec<(String, usize)>,
}

impl Spool {
    /// Collective. Only the leader gets one, which lies beside the snapshot that is to be at `path`.
    pub fn fill(
        world: &World,
        path: &Path,
        mesh: &Mesh,
        fields: &[CellData],
    ) -> Result<Option<Self>> {
        let mut file =
            world.on_leader(|| nameless(path).map_err(|cause| write_error(path, cause)))?;
        let mut written = Ok(());
        for field in fields {
            // A failure waits for the end, so that the ranks stay in step.
            let keep = |values: &[f64]| {
                if let (Some(file), Ok(())) = (&mut file, &written) {
                    written = file.write_all(cast_slice(values));
                }
                Ok(())
            };
            if let Err(Failure::OtherRank(error)) = field.gather(world, mesh, keep) {
                return Err(error);
            }
        }
        world.agree(written.map_err(|cause| write_error(path, cause)))?;
        let fields = fields
            .iter()
            .map(|field| (field.name.clone(), field.components))
            .collect();
        Ok(file.map(|file| Self {
            file,
            cells: mesh.total_cells,
            fields,
        }))
    }

    /// Writes the snapshot, with links to the mesh. It needs no other rank.
    pub fn write(self, path: &Path, time: f64) -> Result<()> {
        hdf::write(&World::alone(), path, |file| {
            let (group, mut offset) = (vtkhdf::begin(file, Grid::Linked(LINKED_MESH), time)?, 0);
            for (name, components) in &self.fields {
                let mut array = vtkhdf::field(&group, name, self.cells, *components)?;
                for first in (0..self.cells as usize).step_by(CHUNK_ROWS) {
                    let mut values =
                        vec![0.0; components * CHUNK_ROWS.min(self.cells as usize - first)];
                    let read = self.file.read_exact_at(cast_slice_mut(&mut values), offset);
                    read.map_err(|cause| hdf5::Error::from(cause.to_string()))?;
                    offset += size_of_val(&values[..]) as u64;
                    array.append(&values)?;
                }
            }
            Ok(())
        })
    }
}

fn nameless(beside: &Path) -> io::Result<File> {
    let path = atomic::partial(beside);
    let file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(true)
        .open(&path)?;
    fs::remove_file(path).map(|()| file)
}
