//! Reads back what a simulation wrote.

use std::path::Path;

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::input::suggestion;
use crate::mesh::CellRule;
use crate::output;

/// One file of an output folder's `snapshots`, in either layout.
pub struct Snapshot(output::Snapshot);

impl Snapshot {
    /// Reads its mesh. The fields are read when they are asked for.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        output::Snapshot::at(path.as_ref()).map(Self)
    }

    /// That of its state.
    pub fn time(&self) -> f64 {
        self.0.time
    }

    /// How many it has.
    pub fn cells(&self) -> usize {
        self.0.cells.len()
    }

    /// The centroid of each cell, with straight edges between its corners.
    pub fn centres(&self) -> Vec<[f64; 3]> {
        let (cells, nodes) = (&self.0.cells, &self.0.nodes);
        let centre = |cell| {
            CellRule::new(cells.view(cell), nodes, 1)
                .volume_and_centroid()
                .1
        };
        (0..cells.len()).into_par_iter().map(centre).collect()
    }

    /// The names that [`Self::field`] takes.
    pub fn field_names(&self) -> Vec<String> {
        self.0.fields.iter().map(|(name, _)| name.clone()).collect()
    }

    /// A field's components in each cell in turn.
    pub fn field(&self, name: &str) -> Result<Vec<f64>> {
        let known: Vec<_> = self.0.fields.iter().map(|(name, _)| &**name).collect();
        let Some(index) = known.iter().position(|&own| own == name) else {
            let remedy = format!(
                "{}; a snapshot has those of output.fields",
                suggestion(name, &known)
            );
            return Err(Error::input(format!("the snapshot has no field {name:?}"))
                .at(self.0.path.display())
                .help(remedy));
        };
        Ok(self.0.field(index)?.values)
    }
}
