//! Checkpoints. Every version must open for good: `docs/restarts.md` specifies the format.

mod header;
mod identity;
mod points;
mod table;

use std::path::{Path, PathBuf};

use bytemuck::cast_slice;
use rustc_hash::FxHashMap;

use super::hdf::{self, read_attribute, write_attribute};
use crate::error::{Error, Result};
use crate::fields::{Solution, Table, hash_of_parts};
use crate::ranks::World;
use header::{Header, TABLES};
use table::{Keys, Stored};

#[cfg(test)]
pub use identity::Outline;
pub use identity::{Identity, Substance};

const VERSION: u32 = 2;
/// Tells a checkpoint from other HDF5 files, as well as giving its version.
const VERSION_ATTRIBUTE: &str = "eider_checkpoint_version";
const KEYS: [Keys; TABLES.len()] = [
    Keys::Cells,
    Keys::Cells,
    Keys::Listed,
    Keys::Listed,
    Keys::Listed,
];

/// Present in a checkpoint that later ones may replace. It is no part of the state.
const PERIODIC_ATTRIBUTE: &str = "periodic";

/// Why a checkpoint is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// Its time has come, and the run goes on.
    Periodic,
    /// A job begins or ends with it.
    Milestone,
}

/// Collective.
pub fn write(
    world: &World,
    path: &Path,
    identity: &Identity,
    solution: &Solution,
    snapshots_until: f64,
    occasion: Occasion,
) -> Result<()> {
    let tables = [
        &solution.conserved,
        &solution.auxiliary,
        &solution.boundary,
        &solution.surface,
        &solution.blocks,
    ];
    let mut header = Header {
        identity: identity.clone(),
        run_state: solution.run_state,
        snapshots_until,
        names: Default::default(),
    };
    hdf::write(world, path, |root| {
        for (index, table) in tables.into_iter().enumerate() {
            let rows = world.sum(table.keys.len() as u64)?;
            if rows > 0 {
                table::write(&root.group(TABLES[index])?, table, KEYS[index], rows)?;
                header.names[index].clone_from(&table.names);
            }
        }
        root.lead(|root| write_attribute(root, VERSION_ATTRIBUTE, VERSION))?;
        if occasion == Occasion::Periodic {
            root.lead(|root| write_attribute(root, PERIODIC_ATTRIBUTE, 1_u8))?;
        }
        root.lead(|root| header.write(root)).map(drop)
    })
}

/// One that cannot be read is not known to be.
pub fn is_periodic(path: &Path) -> bool {
    hdf::open(path).is_ok_and(|file| file.attr(PERIODIC_ATTRIBUTE).is_ok())
}

/// An open checkpoint that matched all its checksums. It is read a slab at a time.
pub struct Checkpoint {
    pub path: PathBuf,
    pub header: Header,
    tables: [Stored; TABLES.len()],
}

/// Why a file cannot be used as a checkpoint.
pub enum Unusable {
    /// It is of a later version, or the system cannot read it just now. It may well be sound.
    OutOfReach(Error),
    Damaged(Error),
}

impl From<hdf5::Error> for Unusable {
    fn from(error: hdf5::Error) -> Self {
        let cause = hdf::root_cause(error);
        if cause.raw_os_error().is_some() {
            Self::OutOfReach(
                Error::input(format!("cannot read the checkpoint: {cause}"))
                    .help("try again when it can be read, or name another with --restart"),
            )
        } else {
            Self::Damaged(
                Error::input(format!(
                    "the file is damaged, or is not a checkpoint: {cause}"
                ))
                .help("copy it again from where it was written, or use an earlier checkpoint"),
            )
        }
    }
}

impl Unusable {
    pub fn at(self, path: &Path) -> Error {
        let (Self::OutOfReach(error) | Self::Damaged(error)) = self;
        error.at(path.display())
    }
}

impl Checkpoint {
    pub fn open(path: &Path) -> Result<Self> {
        Self::try_open(path).map_err(|why| why.at(path))
    }

    pub fn try_open(path: &Path) -> std::result::Result<Self, Unusable> {
        let file = hdf::open(path)?;
        let attributes = file.attr_names()?;
        if !attributes.iter().any(|name| name == VERSION_ATTRIBUTE) {
            return Err(Unusable::Damaged(
                Error::input("this HDF5 file is not a checkpoint")
                    .help("name a file in the checkpoints folder of a run"),
            ));
        }
        let version: u32 = read_attribute(&file, VERSION_ATTRIBUTE)?;
        if version > VERSION {
            let message = format!(
                "the checkpoint has format version {version}, and this Eider reads up to {VERSION}"
            );
            return Err(Unusable::OutOfReach(
                Error::input(message).help("use the Eider that wrote it, or a newer one"),
            ));
        }
        let header = Header::read(&file, version)?;
        let mut tables: [Stored; TABLES.len()] = Default::default();
        for (index, names) in header.names.iter().enumerate() {
            if !names.is_empty() {
                let (group, cells) = (file.group(TABLES[index])?, header.identity.cell_count);
                tables[index] = Stored::open(&group, names, KEYS[index], cells)?;
            }
        }
        Ok(Self {
            path: path.to_owned(),
            header,
            tables,
        })
    }

    /// Whether the two hold the same, as a file and its copy do.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        let mut tables = self.tables.iter().zip(&other.tables);
        self.header == other.header && tables.all(|(own, other)| own.checksums == other.checksums)
    }

    /// The names of the conserved variables.
    pub fn variables(&self) -> &[String] {
        &self.tables[0].names
    }

    pub fn conserved_slabs(&self) -> impl Iterator<Item = Result<Table>> {
        self.slabs(0)
    }

    /// The values of [`Solution::blocks`].
    pub fn blocks(&self) -> Result<Vec<f64>> {
        let slabs = self.slabs(4).map(|slab| Ok(slab?.values));
        Ok(slabs.collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn state_hash(&self) -> Result<String> {
        let parts = self.conserved_slabs().map(|slab| Ok(slab?.hash_part()));
        parts.collect::<Result<Vec<_>>>().map(hash_of_parts)
    }

    fn slabs(&self, table: usize) -> impl Iterator<Item = Result<Table>> {
        let failed = |error| Unusable::from(error).at(&self.path);
        let slabs = self.tables[table].slabs();
        slabs.map(move |slab| slab.map_err(failed))
    }
}

/// Collective: puts into `solution` what the leader's checkpoint has for its rows and columns.
/// Values that the checkpoint lacks stay as they are.
pub fn fill(world: &World, checkpoint: Option<&Checkpoint>, solution: &mut Solution) -> Result<()> {
    let slabs = |index| {
        checkpoint
            .into_iter()
            .flat_map(move |file| file.slabs(index))
    };
    fill_table(world, slabs(0), &mut solution.conserved)?;
    fill_table(world, slabs(1), &mut solution.auxiliary)?;
    fill_table(world, slabs(3), &mut solution.surface)?;
    // A slab may end within a face.
    let whole = slabs(2).reduce(|whole, slab| {
        let (mut whole, slab) = (whole?, slab?);
        whole.keys.extend(slab.keys);
        whole.values.extend(slab.values);
        Ok(whole)
    });
    fill_table(
        world,
        whole
            .into_iter()
            .map(|table| table.map(points::with_fewer_points)),
        &mut solution.boundary,
    )
}

/// For each of the leader's slabs, the ranks send it their rows up to that key, and get them back.
fn fill_table(
    world: &World,
    mut slabs: impl Iterator<Item = Result<Table>>,
    table: &mut Table,
) -> Result<()> {
    let (width, mut next) = (table.names.len(), 0);
    loop {
        let slab = slabs.next().transpose()?.unwrap_or_default();
        let last_key = world.broadcast(0, Vec::from_iter(slab.keys.last().copied()))?;
        let [last_key] = last_key[..] else {
            return Ok(());
        };
        let end = next + table.keys[next..].partition_point(|&key| key <= last_key);
        let mut outgoing = vec![Vec::new(); world.size()];
        for index in next..end {
            outgoing[0].push(table.keys[index]);
            outgoing[0].extend(cast_slice::<_, u64>(table.row(index)));
        }

        let mut records = world.all_to_all(outgoing)?;
        let stored: FxHashMap<_, usize> = slab.names.iter().zip(0..).collect();
        let places: Vec<_> = table
            .names
            .iter()
            .map(|name| stored.get(name).copied())
            .collect();
        for record in (records.iter_mut()).flat_map(|list| list.chunks_exact_mut(1 + width)) {
            if let Ok(row) = slab.keys.binary_search(&record[0]) {
                for (word, place) in record[1..].iter_mut().zip(&places) {
                    *word = place.map_or(*word, |place| slab.row(row)[place].to_bits());
                }
            }
        }

        let records = world.all_to_all(records)?.swap_remove(0);
        for (index, record) in (next..end).zip(records.chunks_exact(1 + width)) {
            table.values[index * width..][..width].copy_from_slice(cast_slice(&record[1..]));
        }
        next = end;
    }
}
