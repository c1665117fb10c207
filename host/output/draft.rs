//! A large snapshot before it is compressed. It is whole, so it can stand in for the compressed one.

use std::fs;
use std::path::{Path, PathBuf};

use super::atomic;
use super::hdf::{self, CHUNK_ROWS};
use super::layout::{DRAFT, LINKED_MESH};
use super::vtkhdf::{self, CellData, Grid};
use crate::error::Result;
use crate::mesh::Mesh;
use crate::ranks::World;

pub struct Draft {
    /// Where the snapshot is to be, and where it is until then.
    target: PathBuf,
    path: PathBuf,
    time: f64,
    cells: usize,
    has_polyhedra: bool,
    /// The name and the components of each field.
    fields: Vec<(String, usize)>,
}

impl Draft {
    /// Collective. Only the leader gets one. It does not wait for the disk.
    pub fn write(
        world: &World,
        target: &Path,
        mesh: &Mesh,
        time: f64,
        fields: &[CellData],
    ) -> Result<Option<Self>> {
        let mut path = target.to_owned();
        path.as_mut_os_string().push(DRAFT);
        let path = atomic::partial(&path);
        hdf::write_draft(world, &path, |file| {
            let group = vtkhdf::begin(
                file,
                Grid::Linked {
                    target: LINKED_MESH,
                    has_polyhedra: mesh.has_polyhedra,
                },
                time,
            )?;
            vtkhdf::write_fields(&group, mesh, fields)
        })?;
        let describe = |field: &CellData| (field.name.clone(), field.components);
        Ok(world.is_root().then(|| Self {
            target: target.to_owned(),
            path,
            time,
            cells: mesh.total_cells as usize,
            has_polyhedra: mesh.has_polyhedra,
            fields: fields.iter().map(describe).collect(),
        }))
    }

    /// Puts the snapshot in place, compressed if there is the time and the space. It needs no other rank.
    pub fn finish(self) -> Result<()> {
        let outcome = self
            .compress()
            .or_else(|_| atomic::write_with(&self.target, |to| fs::rename(&self.path, to)));
        fs::remove_file(&self.path).ok();
        outcome
    }

    fn compress(&self) -> Result<()> {
        hdf::write(&World::alone(), &self.target, |file| {
            let group = vtkhdf::begin(
                file,
                Grid::Linked {
                    target: LINKED_MESH,
                    has_polyhedra: self.has_polyhedra,
                },
                self.time,
            )?;
            let draft = hdf::open(&self.path)?;
            for (name, components) in &self.fields {
                let mut array = vtkhdf::field(&group, name, self.cells as u64, *components)?;
                for first in (0..self.cells).step_by(CHUNK_ROWS) {
                    if hdf::is_hurried() {
                        return Err(hdf5::Error::from("the run has to stop").into());
                    }
                    let rows = first..self.cells.min(first + CHUNK_ROWS);
                    array.append(&vtkhdf::read_rows(&draft, name, rows)?)?;
                }
            }
            Ok(())
        })
    }
}
