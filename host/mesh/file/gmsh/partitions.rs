//! Tells one of the files that Gmsh splits a partitioned mesh into from a whole mesh.

use crate::error::{Error, Result};

#[derive(Clone, Copy, Default, PartialEq)]
enum Seen {
    #[default]
    Nothing,
    Only(i64),
    Several,
}

#[derive(Default)]
pub(super) struct Partitions {
    /// By dimension: those that own the file's elements.
    owners: [Seen; 4],
    /// How many the mesh has. Version 2.2 does not say.
    pub count: Option<u64>,
    /// Whether an element of version 2.2 belongs to a second one too.
    pub has_ghosts: bool,
}

impl Partitions {
    /// Notes the partition of an element, or zero for none.
    pub fn note(&mut self, dimension: usize, partition: i64) {
        let seen = &mut self.owners[dimension];
        *seen = match *seen {
            Seen::Nothing if partition > 0 => Seen::Only(partition),
            Seen::Only(first) if first == partition => *seen,
            _ => Seen::Several,
        };
    }

    /// `file` is the name, which for the first file of version 2.2 may be the only sign.
    pub fn check_whole(&self, file: &str) -> Result<()> {
        let of_cells = self.owners.iter().rfind(|&&seen| seen != Seen::Nothing);
        let Some(&Seen::Only(partition)) = of_cells else {
            return Ok(());
        };
        let among = match self.count {
            Some(count @ 2..) => format!("of {count}"),
            None if partition > 1 || self.has_ghosts || file.ends_with("_1.msh") => {
                "of several".into()
            }
            _ => return Ok(()),
        };
        Err(Error::input(format!("the file holds only partition {partition} {among}"))
            .help("save the mesh as one file, with Mesh.PartitionSplitMeshFiles = 0 or no partitions; Eider divides it itself"))
    }
}
