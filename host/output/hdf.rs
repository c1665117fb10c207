//! HDF5 files, written whole and with plain errors.

use std::io;
use std::path::Path;

use hdf5::file::LibraryVersion;
use hdf5::{Dataset, File, Group, H5Type, Location};

use super::atomic;
use crate::error::Result;

pub fn write(path: &Path, fill: impl FnOnce(&File) -> hdf5::Result<()>) -> Result<()> {
    let attempt = |partial: &Path| {
        let file = File::with_options()
            .with_fapl(|access| {
                // The 1.8 format is the oldest that checksums its metadata. A sieve buffer
                // would put off small writes until a dataset is dropped, where errors are lost.
                access
                    .libver_bounds(LibraryVersion::V18, LibraryVersion::V18)
                    .sieve_buf_size(0)
            })
            .create(partial)?;
        fill(&file)?;
        file.flush()?;
        file.close()
    };
    atomic::write_with(path, |partial| attempt(partial).map_err(root_cause))
}

pub fn write_dataset<T: H5Type>(
    group: &Group,
    name: &str,
    shape: &[usize],
    values: &[T],
) -> hdf5::Result<Dataset> {
    let dataset = group.new_dataset::<T>().shape(shape).create(name)?;
    dataset.write_raw(values)?;
    Ok(dataset)
}

pub fn write_attribute<T: H5Type>(owner: &Location, name: &str, value: T) -> hdf5::Result<()> {
    owner.new_attr::<T>().create(name)?.write_scalar(&value)
}

pub fn read_attribute<T: H5Type>(owner: &Location, name: &str) -> hdf5::Result<T> {
    owner.attr(name)?.read_scalar()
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
