//! Chooses what carries transfers between the ranks' devices.

use super::Device;
use crate::error::{Error, Result};

/// What carries the halo between ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    Nccl,
    /// MPI, straight from a GPU's memory.
    MpiDevice,
    /// MPI, through the host's memory.
    MpiHost,
}

impl Carrier {
    /// `auto` stands for none.
    pub const BY_NAME: &[(&str, Option<Self>)] = &[
        ("auto", None),
        ("nccl", Some(Self::Nccl)),
        ("mpi-device", Some(Self::MpiDevice)),
        ("mpi-host", Some(Self::MpiHost)),
    ];

    pub fn name(self) -> &'static str {
        let row = Self::BY_NAME.iter().find(|row| row.1 == Some(self));
        row.expect("every carrier has a name").0
    }
}

const BEST_FIRST: [Carrier; 3] = [Carrier::Nccl, Carrier::MpiDevice, Carrier::MpiHost];

pub struct Connection {
    pub carrier: Carrier,
    /// Why each better one could not be used.
    pub passed_over: Vec<String>,
}

impl Connection {
    pub fn into_words(self) -> (&'static str, Vec<String>) {
        (self.carrier.name(), self.passed_over)
    }
}

impl Device {
    /// Collective: has programs use this carrier, or else the best that works on every rank.
    pub fn connect(&self, wanted: Option<Carrier>) -> Result<Connection> {
        let (world, mut passed_over) = (self.world(), Vec::new());
        let lacks_gpu = !self.is_gpu();
        let candidates = match wanted {
            _ if world.size() == 1 => &[Carrier::MpiHost],
            Some(carrier) => &[carrier][..],
            None if lacks_gpu => &[Carrier::MpiHost],
            None => &BEST_FIRST,
        };
        for &carrier in candidates {
            let connected = if lacks_gpu && carrier != Carrier::MpiHost {
                Err(Error::input("the ranks have no GPU"))
            } else {
                self.0.backend.connect(carrier, world)
            };
            match world.agree(connected) {
                Ok(()) => {
                    return Ok(Connection {
                        carrier,
                        passed_over,
                    });
                }
                Err(reason) => passed_over.push(reason.message().to_owned()),
            }
        }
        let (name, reasons) = (candidates[0].name(), passed_over.join(", and "));
        Err(
            Error::input(format!("the exchange \"{name}\" cannot be used: {reasons}"))
                .help("set  exchange = \"auto\"  in [parallel], which takes the best that works")
                .known_to_all(),
        )
    }
}
