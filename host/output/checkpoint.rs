//! Checkpoints. Every version must open for good: `docs/output.md` specifies the format.

use std::fmt::Display;
use std::path::Path;

use hdf5::{File, Group};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::hdf::{self, read_attribute, write_attribute, write_dataset};
use super::solution::{Solution, variable_names};
use crate::case::Gas;
use crate::error::{Error, Result};

const VERSION: u32 = 1;
/// Tells a checkpoint from other HDF5 files, as well as giving its version.
const VERSION_ATTRIBUTE: &str = "eider_checkpoint_version";

/// Everything needed to go on with a run.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    pub mesh_fingerprint: u64,
    pub gas: Gas,
    pub solution: Solution,
}

impl Checkpoint {
    /// Reads a checkpoint and checks all its checksums.
    pub fn read(path: &Path) -> Result<Self> {
        read_checked(path).map_err(|error| error.at(path.display()))
    }
}

pub fn write(path: &Path, mesh_fingerprint: u64, gas: &Gas, solution: &Solution) -> Result<()> {
    let header = Header {
        dimension: solution.dimension as u64,
        cell_count: solution.cell_count() as u64,
        mesh_fingerprint,
        step: solution.step,
        time: solution.time,
        gas: *gas,
    };
    hdf::write(path, |file| {
        header.write(file)?;
        let cells = file.create_group("cells")?;
        for (variable, name) in variable_names(solution.dimension).into_iter().enumerate() {
            let column: Vec<f64> = solution.column(variable).collect();
            let dataset = write_dataset(&cells, name, &[column.len()], &column)?;
            write_attribute(&dataset, "checksum", column_checksum(name, &column))?;
        }
        Ok(())
    })
}

fn read_checked(path: &Path) -> Result<Checkpoint> {
    let file = File::open(path).map_err(unreadable)?;
    let attributes = file.attr_names().map_err(unreadable)?;
    if !attributes.iter().any(|name| name == VERSION_ATTRIBUTE) {
        return Err(Error::input("this HDF5 file is not a checkpoint")
            .help("name a file in the checkpoints folder of a run"));
    }
    let version: u32 = read_attribute(&file, VERSION_ATTRIBUTE).map_err(unreadable)?;
    if version > VERSION {
        let message = format!(
            "the checkpoint has format version {version}, and this Eider reads up to {VERSION}"
        );
        return Err(Error::input(message).help("use the Eider that wrote it, or a newer one"));
    }
    read_version_1(&file).map_err(unreadable)
}

fn read_version_1(file: &File) -> hdf5::Result<Checkpoint> {
    let header = Header::read(file)?;
    let dimension = header.dimension as usize;
    let cell_count = header.cell_count as usize;
    let cells = file.group("cells")?;
    let names = variable_names(dimension);
    let mut values = Vec::new();
    for (variable, name) in names.iter().enumerate() {
        let column = read_column(&cells, name, cell_count)?;
        // Only now has the count been checked against data.
        values.resize(cell_count * names.len(), 0.0);
        for (state, value) in values.chunks_exact_mut(names.len()).zip(column) {
            state[variable] = value;
        }
    }
    Ok(Checkpoint {
        mesh_fingerprint: header.mesh_fingerprint,
        gas: header.gas,
        solution: Solution {
            dimension,
            step: header.step,
            time: header.time,
            values,
        },
    })
}

fn read_column(cells: &Group, name: &str, cell_count: usize) -> hdf5::Result<Vec<f64>> {
    let dataset = cells.dataset(name)?;
    if dataset.shape() != [cell_count] {
        return Err(format!("`{name}` does not have one value for each cell").into());
    }
    let column = dataset.read_raw()?;
    verify(
        &dataset,
        column_checksum(name, &column),
        format!("`{name}`"),
    )?;
    Ok(column)
}

struct Header {
    dimension: u64,
    cell_count: u64,
    mesh_fingerprint: u64,
    step: u64,
    time: f64,
    gas: Gas,
}

impl Header {
    fn write(&self, file: &File) -> hdf5::Result<()> {
        write_attribute(file, VERSION_ATTRIBUTE, VERSION)?;
        write_attribute(file, "dimension", self.dimension)?;
        write_attribute(file, "cell_count", self.cell_count)?;
        write_attribute(file, "mesh_fingerprint", self.mesh_fingerprint)?;
        write_attribute(file, "step", self.step)?;
        write_attribute(file, "time", self.time)?;
        write_attribute(file, "checksum", self.checksum())?;
        let gas = file.create_group("gas")?;
        write_attribute(&gas, "gamma", self.gas.gamma)?;
        write_attribute(&gas, "R", self.gas.gas_constant)
    }

    fn read(file: &File) -> hdf5::Result<Self> {
        let gas = file.group("gas")?;
        let header = Self {
            dimension: read_attribute(file, "dimension")?,
            cell_count: read_attribute(file, "cell_count")?,
            mesh_fingerprint: read_attribute(file, "mesh_fingerprint")?,
            step: read_attribute(file, "step")?,
            time: read_attribute(file, "time")?,
            gas: Gas {
                gamma: read_attribute(&gas, "gamma")?,
                gas_constant: read_attribute(&gas, "R")?,
            },
        };
        verify(file, header.checksum(), "the header")?;
        if !(1..=3).contains(&header.dimension) {
            return Err(format!("its dimension is {}", header.dimension).into());
        }
        Ok(header)
    }

    fn checksum(&self) -> u64 {
        let words = [
            self.dimension,
            self.cell_count,
            self.mesh_fingerprint,
            self.step,
            self.time.to_bits(),
            self.gas.gamma.to_bits(),
            self.gas.gas_constant.to_bits(),
        ];
        xxh3_64(words.map(u64::to_le_bytes).as_flattened())
    }
}

/// A sum over cells, so that ranks can add the parts for their slices.
fn column_checksum(name: &str, column: &[f64]) -> u64 {
    let seed = xxh3_64(name.as_bytes());
    (0_u64..)
        .zip(column)
        .map(|(global_id, value)| [global_id.to_le_bytes(), value.to_le_bytes()])
        .map(|bytes| xxh3_64_with_seed(bytes.as_flattened(), seed))
        .fold(0, u64::wrapping_add)
}

fn verify(owner: &hdf5::Location, checksum: u64, what: impl Display) -> hdf5::Result<()> {
    if read_attribute::<u64>(owner, "checksum")? == checksum {
        Ok(())
    } else {
        Err(format!("{what} does not match its checksum").into())
    }
}

fn unreadable(error: hdf5::Error) -> Error {
    let cause = hdf::root_cause(error);
    if cause.raw_os_error().is_some() {
        Error::input(format!("cannot read the checkpoint: {cause}"))
    } else {
        Error::input(format!(
            "the file is damaged, or is not a checkpoint: {cause}"
        ))
        .help("copy it again from where it was written, or use an earlier checkpoint")
    }
}
