//! Tells one of the files that Gmsh splits a partitioned mesh into from a whole mesh.

use super::Version;
use super::stream::Stream;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Default, PartialEq)]
enum Seen {
    #[default]
    Nothing,
    Only(i64),
    Several,
}

impl Seen {
    fn note(&mut self, partition: i64) {
        *self = match *self {
            Self::Nothing if partition > 0 => Self::Only(partition),
            Self::Only(first) if first == partition => *self,
            _ => Self::Several,
        };
    }
}

#[derive(Default)]
pub(super) struct Partitions {
    /// By dimension: those that own the file's elements.
    owners: [Seen; 4],
    /// Those that are given copies of others' cells. Gmsh 5 lists such a copy under its owner.
    borrowers: Seen,
    /// How many the mesh has. Version 2.2 does not say.
    pub count: Option<u64>,
    /// Whether an element of version 2.2 belongs to a second one too.
    pub has_ghosts: bool,
}

impl Partitions {
    /// Notes the partition of an element, or zero for none.
    pub fn note(&mut self, dimension: usize, partition: i64) {
        self.owners[dimension].note(partition);
    }

    pub fn read_ghosts(&mut self, stream: &mut Stream, version: Version) -> Result<()> {
        stream.begin_values()?;
        let count: u64 = stream.size()?;
        if version == Version::FourTwo {
            stream.skip_sizes(1)?;
            // Each block has an owner, a borrower and the elements.
            return (0..count).try_for_each(|_| self.read_loan(stream, 1));
        }
        for _ in 0..count {
            // An element and its owner.
            stream.skip_sizes(1)?;
            stream.skip_integers(1)?;
            for _ in 0..stream.size::<u64>()? {
                self.borrowers.note(stream.integer()?);
            }
        }
        Ok(())
    }

    pub fn read_overlaps(&mut self, stream: &mut Stream) -> Result<()> {
        stream.begin_values()?;
        for _ in 0..stream.size::<u64>()? {
            // A tag and a count of layers. Then each overlap has its tag, and that of the entity that it covers.
            stream.skip_integers(2)?;
            (0..stream.size::<u64>()?).try_for_each(|_| self.read_loan(stream, 2))?;
        }
        Ok(())
    }

    fn read_loan(&mut self, stream: &mut Stream, integers_before: usize) -> Result<()> {
        stream.skip_integers(integers_before)?;
        self.borrowers.note(stream.integer()?);
        let elements = stream.size()?;
        stream.skip_sizes(elements)
    }

    /// `file` is the name, which for the first file of version 2.2 may be the only sign.
    pub fn check_whole(&self, file: &str) -> Result<()> {
        let of_cells = self.owners.iter().rfind(|&&seen| seen != Seen::Nothing);
        let ((Some(&Seen::Only(partition)), _) | (_, Seen::Only(partition))) =
            (of_cells, self.borrowers)
        else {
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
