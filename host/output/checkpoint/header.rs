//! The attributes of a checkpoint, in each version.

use hdf5::Group;
use xxhash_rust::xxh3::xxh3_64;

use super::identity::{Identity, Outline, Substance};
use crate::fields::{NO_RESIDUAL, RunState, flow_variables};
use crate::output::hdf::{read_attribute, read_names, write_attribute, write_names};

/// The groups that hold a solution's tables.
pub const TABLES: [&str; 5] = ["cells", "auxiliary", "boundary", "surface", "blocks"];
/// The checksum has the tables after these only up to the last that is there.
const ALWAYS_SUMMED: usize = 3;
/// Version 1 does not say which snapshots were taken. One that fell this close to its time, as a
/// share of it, may have been waiting for the next step.
const ROUND_OFF: f64 = 1e-9;

#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub identity: Identity,
    pub run_state: RunState,
    /// The time of the last timed snapshot that the run had stepped past, or minus infinity.
    pub snapshots_until: f64,
    /// The columns of each of [`TABLES`]. A table with none has no group.
    pub names: [Vec<String>; TABLES.len()],
}

enum Number {
    Count(u64),
    Real(f64),
}

impl Header {
    pub fn write(&self, root: &Group) -> hdf5::Result<()> {
        let gas = root.create_group("gas")?;
        for (owner, numbers) in [(root, self.numbers()), (&gas, self.gas_numbers())] {
            for (name, number) in numbers {
                match number {
                    Number::Count(count) => write_attribute(owner, name, count)?,
                    Number::Real(real) => write_attribute(owner, name, real)?,
                }
            }
        }
        if let Substance::Mixture { species, .. } = &self.identity.gas {
            write_names(&gas, "species", species)?;
        }
        write_attribute(root, "checksum", self.checksum())
    }

    pub fn read(root: &Group, version: u32) -> hdf5::Result<Self> {
        let mut header = Self::read_common(root)?;
        let checksum = if version < 2 {
            header.checksum_of_version_1()
        } else {
            header.read_additions(root)?;
            header.checksum()
        };
        if read_attribute::<u64>(root, "checksum")? != checksum {
            return Err("the header does not match its checksum".into());
        }
        Ok(header)
    }

    /// What every version has, with the values that version 1 implies for the rest.
    fn read_common(root: &Group) -> hdf5::Result<Self> {
        let (dimension, time): (u64, f64) = (
            read_attribute(root, "dimension")?,
            read_attribute(root, "time")?,
        );
        if !(1..=3).contains(&dimension) {
            return Err(format!("its dimension is {dimension}").into());
        }
        Ok(Self {
            identity: Identity {
                dimension,
                cell_count: read_attribute(root, "cell_count")?,
                mesh_fingerprint: read_attribute(root, "mesh_fingerprint")?,
                outline: None,
                gas: read_gas(&root.group("gas")?)?,
            },
            run_state: RunState {
                step: read_attribute(root, "step")?,
                time,
                residual: NO_RESIDUAL,
                largest_residual: NO_RESIDUAL,
                ..RunState::default()
            },
            snapshots_until: (time * (1.0 - ROUND_OFF)).next_down(),
            names: [
                flow_variables(dimension as usize),
                Vec::new(),
                Vec::new(),
                Vec::new(),
                Vec::new(),
            ],
        })
    }

    fn read_additions(&mut self, root: &Group) -> hdf5::Result<()> {
        self.identity.outline = Some(Outline {
            boundary_faces: read_attribute(root, "open_faces")?,
            open_fingerprint: read_attribute(root, "open_fingerprint")?,
            is_axisymmetric: read_attribute::<u64>(root, "axisymmetric")? != 0,
        });
        self.run_state = RunState {
            dt: read_attribute(root, "dt")?,
            repeated_steps: read_attribute(root, "repeated_steps")?,
            troubled_cells: read_attribute(root, "troubled_cells")?,
            residual: read_attribute(root, "residual")?,
            largest_residual: read_attribute(root, "largest_residual")?,
            ..self.run_state
        };
        self.snapshots_until = read_attribute(root, "snapshots_until")?;
        for (names, table) in self.names.iter_mut().zip(TABLES) {
            if root.link_exists(table) {
                *names = read_names(&*root.group(table)?, "names")?;
            }
        }
        Ok(())
    }

    /// In the order of the checksum. Version 1 has the first five.
    fn numbers(&self) -> Vec<(&'static str, Number)> {
        use Number::{Count, Real};
        let (identity, run_state) = (&self.identity, self.run_state);
        let mut numbers = vec![
            ("dimension", Count(identity.dimension)),
            ("cell_count", Count(identity.cell_count)),
            ("mesh_fingerprint", Count(identity.mesh_fingerprint)),
            ("step", Count(run_state.step)),
            ("time", Real(run_state.time)),
        ];
        if let Some(outline) = identity.outline {
            numbers.extend([
                ("open_faces", Count(outline.boundary_faces)),
                ("open_fingerprint", Count(outline.open_fingerprint)),
                ("axisymmetric", Count(outline.is_axisymmetric.into())),
                ("dt", Real(run_state.dt)),
                ("repeated_steps", Count(run_state.repeated_steps)),
                ("troubled_cells", Count(run_state.troubled_cells)),
                ("residual", Real(run_state.residual)),
                ("largest_residual", Real(run_state.largest_residual)),
                ("snapshots_until", Real(self.snapshots_until)),
            ]);
        }
        numbers
    }

    fn gas_numbers(&self) -> Vec<(&'static str, Number)> {
        match self.identity.gas {
            Substance::Perfect {
                gamma,
                gas_constant,
            } => vec![
                ("gamma", Number::Real(gamma)),
                ("R", Number::Real(gas_constant)),
            ],
            Substance::Mixture { data_hash, .. } => vec![("data_hash", Number::Count(data_hash))],
        }
    }

    fn number_bytes(&self) -> Vec<u8> {
        let numbers = self.numbers().into_iter().chain(self.gas_numbers());
        let bytes = |(_, number)| match number {
            Number::Count(count) => count.to_le_bytes(),
            Number::Real(real) => real.to_le_bytes(),
        };
        numbers.flat_map(bytes).collect()
    }

    fn checksum_of_version_1(&self) -> u64 {
        xxh3_64(&self.number_bytes())
    }

    fn checksum(&self) -> u64 {
        let species = match &self.identity.gas {
            Substance::Perfect { .. } => None,
            Substance::Mixture { species, .. } => Some(species),
        };
        let mut bytes = self.number_bytes();
        let last = self.names.iter().rposition(|names| !names.is_empty());
        let tables = last.map_or(0, |last| last + 1).max(ALWAYS_SUMMED);
        for names in species.into_iter().chain(&self.names[..tables]) {
            bytes.extend(names.join("\n").bytes().chain([0]));
        }
        xxh3_64(&bytes)
    }
}

fn read_gas(gas: &Group) -> hdf5::Result<Substance> {
    Ok(if gas.attr_names()?.iter().any(|name| name == "species") {
        Substance::Mixture {
            species: read_names(gas, "species")?,
            data_hash: read_attribute(gas, "data_hash")?,
        }
    } else {
        Substance::Perfect {
            gamma: read_attribute(gas, "gamma")?,
            gas_constant: read_attribute(gas, "R")?,
        }
    })
}
