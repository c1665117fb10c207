//! HDF5 files, written whole by the leader and with plain errors.

use std::io;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use hdf5::file::LibraryVersion;
use hdf5::{Dataset, File, Group, H5Type, Location};
use ndarray::ArrayView2;

use super::atomic;
use crate::error::{Error, Result};
use crate::ranks::World;

pub const CHUNK_ROWS: usize = 1 << 15;
/// With fewer, the index of the chunks takes more than is saved.
const LEAST_COMPRESSED_ROWS: u64 = 1024;

/// Once this is set, nothing more is compressed. A signal handler may set it.
pub static HURRY: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn is_hurried() -> bool {
    HURRY.load(Ordering::Relaxed)
}

/// Without a lock, which many file systems lack and a viewer may hold. No file changes in place.
pub fn open(path: &Path) -> hdf5::Result<File> {
    File::with_options()
        .with_fapl(|access| access.file_locking(false))
        .open(path)
}

/// Why the filling of a file was given up.
pub enum Failure {
    File(hdf5::Error),
    OtherRank(Error),
}

impl From<hdf5::Error> for Failure {
    fn from(error: hdf5::Error) -> Self {
        Self::File(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::OtherRank(error)
    }
}

pub type Written<T = ()> = std::result::Result<T, Failure>;

/// Collective: every rank runs `fill`, and the leader's part of it makes the file.
pub fn write(world: &World, path: &Path, fill: impl FnOnce(&Node) -> Written) -> Result<()> {
    fill_together(world, true, fill, |fill| {
        atomic::write_with(path, |partial| create(partial, fill).map_err(root_cause))
    })
}

/// The same, uncompressed, and with no wait for the disk. A kill may leave part of the file.
pub fn write_draft(world: &World, path: &Path, fill: impl FnOnce(&Node) -> Written) -> Result<()> {
    fill_together(world, false, fill, |fill| {
        create(path, fill).map_err(|error| {
            std::fs::remove_file(path).ok();
            atomic::write_error(path, root_cause(error))
        })
    })
}

type Filling<'a> = Box<dyn FnOnce(Option<Group>) -> hdf5::Result<()> + 'a>;

fn fill_together(
    world: &World,
    may_compress: bool,
    fill: impl FnOnce(&Node) -> Written,
    make_file: impl FnOnce(Filling) -> Result<()>,
) -> Result<()> {
    let mut from_elsewhere = None;
    let fill = |group| {
        fill(&Node {
            world,
            group,
            may_compress,
        })
        .map_err(|failure| match failure {
            Failure::File(error) => error,
            Failure::OtherRank(error) => from_elsewhere.insert(error).to_string().into(),
        })
    };
    let outcome = if world.is_root() {
        make_file(Box::new(fill))
    } else {
        fill(None).map_err(Error::run)
    };
    world.agree(from_elsewhere.map_or(outcome, Err))
}

fn create(path: &Path, fill: impl FnOnce(Option<Group>) -> hdf5::Result<()>) -> hdf5::Result<()> {
    let file = File::with_options()
        .with_fapl(|access| {
            // The 1.8 format is the oldest that checksums its metadata, and only virtual datasets take
            // a later one. A sieve buffer or a cache of chunks would put off writes until a dataset is
            // dropped, where errors are lost.
            access
                .libver_bounds(LibraryVersion::V18, LibraryVersion::V110)
                .file_locking(false)
                .sieve_buf_size(0)
                .chunk_cache(0, 0, 0.0)
        })
        .create(path)?;
    fill(Some(file.group("/")?))?;
    file.flush()?;
    file.close()
}

/// A group of a file that is being written. Only the leader has the group itself.
pub struct Node<'a> {
    pub world: &'a World,
    group: Option<Group>,
    may_compress: bool,
}

impl Node<'_> {
    /// Does `work` on the leader. The others hear of a failure in their next collective.
    pub fn lead<T>(&self, work: impl FnOnce(&Group) -> hdf5::Result<T>) -> Written<Option<T>> {
        Ok(self.group.as_ref().map(work).transpose()?)
    }

    pub fn group(&self, name: &str) -> Written<Self> {
        Ok(Self {
            group: self.lead(|group| group.create_group(name))?,
            ..*self
        })
    }

    /// A dataset to be filled in order. With one column, it has one dimension.
    pub fn array<T: H5Type>(&self, name: &str, rows: u64, columns: usize) -> Written<Array<T>> {
        self.dataset(name, rows, columns, false)
    }

    /// The same, with its bytes shuffled and deflated if the file allows.
    pub fn compressed<T: H5Type>(
        &self,
        name: &str,
        rows: u64,
        columns: usize,
    ) -> Written<Array<T>> {
        let is_worth_it = self.may_compress && rows >= LEAST_COMPRESSED_ROWS && !is_hurried();
        self.dataset(name, rows, columns, is_worth_it)
    }

    fn dataset<T: H5Type>(
        &self,
        name: &str,
        rows: u64,
        columns: usize,
        is_compressed: bool,
    ) -> Written<Array<T>> {
        let (shape, chunk) = (
            [rows as usize, columns],
            [CHUNK_ROWS.min(rows as usize), columns],
        );
        let create = |group: &Group| {
            let dataset = group.new_dataset::<T>().shape(&shape[..columns.min(2)]);
            if is_compressed {
                dataset
                    .chunk(&chunk[..columns.min(2)])
                    .shuffle()
                    .deflate(1)
                    .create(name)
            } else {
                dataset.create(name)
            }
        };
        Ok(Array {
            dataset: self.lead(create)?,
            columns,
            filled_rows: 0,
            element: PhantomData,
        })
    }
}

/// A dataset that is being written. Its methods do nothing but on the leader.
pub struct Array<T> {
    dataset: Option<Dataset>,
    columns: usize,
    filled_rows: usize,
    element: PhantomData<T>,
}

impl<T: H5Type> Array<T> {
    pub fn append(&mut self, values: &[T]) -> hdf5::Result<()> {
        let Some(dataset) = self.dataset.as_ref().filter(|_| !values.is_empty()) else {
            return Ok(());
        };
        let rows = self.filled_rows..self.filled_rows + values.len() / self.columns;
        self.filled_rows = rows.end;
        if self.columns == 1 {
            return dataset.write_slice(values, rows);
        }
        let values = ArrayView2::from_shape((rows.len(), self.columns), values)?;
        dataset.write_slice(values, (rows, ..))
    }

    pub fn attribute(&self, name: &str, value: impl H5Type) -> hdf5::Result<()> {
        let write = |dataset: &Dataset| write_attribute(dataset, name, value);
        self.dataset.as_ref().map_or(Ok(()), write)
    }
}

pub fn write_single<T: H5Type>(group: &Group, name: &str, value: T) -> hdf5::Result<()> {
    let dataset = group.new_dataset::<T>().shape(1).create(name)?;
    dataset.write_raw(&[value])
}

pub fn write_attribute<T: H5Type>(owner: &Location, name: &str, value: T) -> hdf5::Result<()> {
    owner.new_attr::<T>().create(name)?.write_scalar(&value)
}

pub fn write_numbers<T: H5Type>(owner: &Location, name: &str, values: &[T]) -> hdf5::Result<()> {
    owner
        .new_attr::<T>()
        .shape(values.len())
        .create(name)?
        .write_raw(values)
}

pub fn read_attribute<T: H5Type>(owner: &Location, name: &str) -> hdf5::Result<T> {
    owner.attr(name)?.read_scalar()
}

/// Names as UTF-8 bytes, one to a line. HDF5's own strings lie in a heap that has no checksum.
pub fn write_names(owner: &Location, name: &str, names: &[String]) -> hdf5::Result<()> {
    write_numbers(owner, name, names.join("\n").as_bytes())
}

pub fn read_names(owner: &Location, name: &str) -> hdf5::Result<Vec<String>> {
    let bytes = owner.attr(name)?.read_raw()?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.split('\n').map(String::from).collect())
}

/// The operating system's error where there is one, which HDF5 gives only inside its messages.
pub fn root_cause(error: hdf5::Error) -> io::Error {
    let frames = match error {
        hdf5::Error::HDF5(stack) => stack.expand().unwrap_or_default(),
        hdf5::Error::Internal(message) => return io::Error::other(message),
    };
    let code = frames.iter().find_map(|frame| {
        let (_, rest) = frame.desc().split_once("errno = ")?;
        rest.split(',').next()?.parse().ok()
    });
    match (code, frames.last()) {
        (Some(code), _) => io::Error::from_raw_os_error(code),
        (None, Some(innermost)) => io::Error::other(innermost.desc()),
        (None, None) => io::Error::other("the HDF5 library failed"),
    }
}
