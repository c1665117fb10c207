//! Reads back the last snapshot of an output folder.

use std::path::{Path, PathBuf};

use eider_core::math::Vector;
use hdf5::Group;

use super::layout::{self, SNAPSHOTS};
use super::{CellData, blocks, grid, hdf, vtkhdf};
use crate::error::{Error, Result};
use crate::mesh::Cells;

/// An open snapshot. It has at least one cell, and every cell's corners are among its nodes.
pub struct Snapshot {
    pub path: PathBuf,
    pub time: f64,
    pub nodes: Vec<Vector>,
    pub cells: Cells,
    /// The name of each field, and its number of components.
    pub fields: Vec<(String, usize)>,
    /// Each has the next cells' values.
    cell_data: Vec<Group>,
}

impl Snapshot {
    /// The latest one in `folder`, whose run may still be going.
    pub fn last(folder: &Path) -> Result<Self> {
        let refusal = |problem: String| {
            Error::input(problem)
                .at(folder.display())
                .help("name the output folder of a run that wrote snapshots, such as out/sod")
        };
        let names = layout::reserved_entries(folder)
            .map_err(|cause| refusal(format!("cannot read the folder: {cause}")))?;
        let number = names.iter().filter_map(|name| SNAPSHOTS.number(name)).max();
        let number = number.ok_or_else(|| refusal("the folder holds no snapshot".to_owned()))?;
        Self::at(&folder.join(SNAPSHOTS.name(number)))
    }

    pub fn at(path: &Path) -> Result<Self> {
        Self::open(path).map_err(|cause| unreadable(path, cause))
    }

    /// The same for the faces of a boundary.
    pub fn last_of_surface(folder: &Path, boundary: &str) -> Result<Self> {
        let refusal = |problem: String| Error::input(problem).at(folder.display());
        let names = layout::reserved_entries(folder).map_err(|cause| {
            refusal(format!("cannot read the folder: {cause}"))
                .help("name the output folder of a run")
        })?;
        let (table, surfaces) = (
            layout::surface_table(boundary),
            names.iter().filter_map(|name| layout::surface_of(name)),
        );
        let number = surfaces.filter(|(own, _)| *own == table).map(|(_, number)| number).max().ok_or_else(|| {
        refusal(format!("the folder holds no surface {boundary:?}")).help(format!("look in its folder {}, or run the case with  surfaces = [{boundary:?}]  in [output]", layout::SURFACES))
    })?;
        Self::at(&folder.join(layout::surface_snapshot(boundary, number)))
    }

    pub fn dimension(&self) -> usize {
        self.cells[0].shape.dimension()
    }

    /// Reads the field at this index of `fields`.
    pub fn field(&self, index: usize) -> Result<CellData> {
        let (name, components) = self.fields[index].clone();
        let parts = (self.cell_data.iter()).map(|group| group.dataset(&name)?.read_raw::<f64>());
        let values = parts
            .collect::<hdf5::Result<Vec<_>>>()
            .map(|parts| parts.concat());
        Ok(CellData {
            name,
            components,
            values: values.map_err(|cause| unreadable(&self.path, cause))?,
        })
    }

    fn open(path: &Path) -> hdf5::Result<Self> {
        let file = hdf::open(path)?;
        let root = file.group("VTKHDF")?;
        let ((nodes, cells), cell_data) = if blocks::is_layout_of(&root) {
            let (mesh, groups) = blocks::read(&root)?;
            ((mesh.nodes, mesh.cells), groups)
        } else {
            (grid::read(&root)?, vec![root.group("CellData")?])
        };
        let describe = |name: String| {
            let sizes = cell_data
                .iter()
                .map(|group| Ok(group.dataset(&name)?.size()));
            let values = sizes.sum::<hdf5::Result<usize>>()?;
            match [1, 3, 6]
                .into_iter()
                .find(|components| components * cells.len() == values)
            {
                Some(components) => Ok((name, components)),
                None => Err(format!("{name} does not have a value for each cell").into()),
            }
        };
        let fields = cell_data[0].member_names()?.into_iter().map(describe);
        Ok(Self {
            path: path.to_owned(),
            time: vtkhdf::read_time(&file)?,
            fields: fields.collect::<hdf5::Result<_>>()?,
            nodes,
            cells,
            cell_data,
        })
    }
}

fn unreadable(path: &Path, cause: hdf5::Error) -> Error {
    Error::input(format!(
        "cannot read the snapshot: {}",
        hdf::root_cause(cause)
    ))
    .at(path.display())
    .help(format!(
        "copy the run's whole folder again, with {} if it has one",
        layout::linked_mesh()
    ))
}
