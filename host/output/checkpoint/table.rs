//! A table in a checkpoint: a group with a dataset for each column.

use std::ops::Range;

use bytemuck::cast_slice;
use hdf5::{Dataset, Group, H5Type};
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::fields::{KEYS_PER_FACE, Table};
use crate::output::hdf::{Node, Written, read_attribute, write_names};
use crate::output::stream::{Rows, numbers, rows_per_slab};
use crate::ranks::Reduction;

const KEYS: &str = "key";

/// What the rows of a table stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keys {
    /// Every cell, so that a row's place is its key.
    Cells,
    /// Some points of faces, or blocks. Their keys are stored.
    Listed,
}

/// Collective: writes the `rows` that the ranks have between them.
pub fn write(group: &Node, table: &Table, keys: Keys, rows: u64) -> Written {
    group.lead(|group| write_names(group, "names", &table.names))?;
    let mut checksums = checksums(table);
    group.world.reduce(&mut checksums, Reduction::Sum)?;
    let mut columns = Vec::new();
    for (name, checksum) in table.names.iter().zip(checksums) {
        let column = group.array(&dataset_name(name), rows, 1)?;
        column.attribute("checksum", checksum)?;
        columns.push(column);
    }
    let (mut key_column, spacing) = match keys {
        Keys::Cells => (None, 1),
        Keys::Listed => (Some(group.array(KEYS, rows, 1)?), KEYS_PER_FACE),
    };
    let rows = Rows {
        keys: &table.keys,
        spacing,
        width: table.names.len(),
        write: &|index, words| words.extend(cast_slice(table.row(index))),
    };
    rows.gather(group.world, |rows| {
        if let Some(column) = &mut key_column {
            column.append(&rows.iter().map(|row| row.key).collect::<Vec<_>>())?;
        }
        let mut columns = columns.iter_mut().enumerate();
        columns.try_for_each(|(index, column)| column.append(&numbers(rows, index..index + 1)))
    })
}

/// HDF5 would take a slash for a path.
fn dataset_name(column: &str) -> String {
    column.replace('/', "%2F")
}

/// One for each column. They are wrapping sums over rows, so that the parts of a table add up.
fn checksums(table: &Table) -> Vec<u64> {
    let checksum = |(index, name): (usize, &String)| {
        let seed = xxh3_64(name.as_bytes());
        (table.keys.iter().zip(table.column(index)))
            .map(|(key, value)| [key.to_le_bytes(), value.to_le_bytes()])
            .map(|bytes| xxh3_64_with_seed(bytes.as_flattened(), seed))
            .fold(0, u64::wrapping_add)
    };
    table.names.par_iter().enumerate().map(checksum).collect()
}

/// A table in an open file, whose values matched their checksums.
#[derive(Default)]
pub struct Stored {
    pub names: Vec<String>,
    pub checksums: Vec<u64>,
    columns: Vec<Dataset>,
    keys: Option<Dataset>,
    rows: usize,
}

impl Stored {
    pub fn open(group: &Group, names: &[String], keys: Keys, cells: u64) -> hdf5::Result<Self> {
        let keys = (keys == Keys::Listed).then(|| group.dataset(KEYS));
        let keys = keys.transpose()?;
        let mut stored = Self {
            names: names.to_vec(),
            rows: keys.as_ref().map_or(cells as usize, |keys| keys.size()),
            keys,
            ..Self::default()
        };
        for name in names {
            let column = group.dataset(&dataset_name(name))?;
            if column.shape() != [stored.rows] {
                return Err(format!("`{name}` does not have one value for each row").into());
            }
            stored.checksums.push(read_attribute(&column, "checksum")?);
            stored.columns.push(column);
        }
        stored.verify().map(|()| stored)
    }

    fn verify(&self) -> hdf5::Result<()> {
        let mut left = self.checksums.clone();
        for slab in self.slabs() {
            for (left, part) in left.iter_mut().zip(checksums(&slab?)) {
                *left = left.wrapping_sub(part);
            }
        }
        match self.names.iter().zip(left).find(|&(_, left)| left != 0) {
            Some((name, _)) => Err(format!("`{name}` does not match its checksum").into()),
            None => Ok(()),
        }
    }

    /// The table in parts of bounded size, none of them empty.
    pub fn slabs(&self) -> impl Iterator<Item = hdf5::Result<Table>> {
        let size = rows_per_slab(self.names.len());
        let starts = (0..self.rows).step_by(size);
        starts.map(move |start| self.read(start..self.rows.min(start + size)))
    }

    fn read(&self, rows: Range<usize>) -> hdf5::Result<Table> {
        let width = self.names.len();
        let mut values = vec![0.0; rows.len() * width];
        for (index, column) in self.columns.iter().enumerate() {
            for (row, value) in values.chunks_exact_mut(width).zip(part(column, &rows)?) {
                row[index] = value;
            }
        }
        Ok(Table {
            names: self.names.clone(),
            keys: match &self.keys {
                Some(keys) => part(keys, &rows)?,
                None => rows.map(|row| row as u64).collect(),
            },
            values,
        })
    }
}

fn part<T: H5Type + Clone>(dataset: &Dataset, rows: &Range<usize>) -> hdf5::Result<Vec<T>> {
    Ok(dataset.read_slice_1d(rows.clone())?.to_vec())
}
