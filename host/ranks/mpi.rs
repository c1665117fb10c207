//! The network of a run under an MPI launcher.

use std::ffi::c_int;

use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::ffi;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{AsRaw, Communicator, CommunicatorCollectives, Root};

use super::{Message, Network, Place, Reduction};
use crate::error::{Error, Result};

/// MPI counts in 32 bits, so longer messages go in pieces.
const LONGEST_PIECE: usize = 1 << 30;
const TAG: c_int = 0;

pub struct Mpi {
    world: SimpleCommunicator,
    place: Place,
    place_on_node: Place,
    _universe: Universe,
}

fn place_in(ranks: &SimpleCommunicator) -> Place {
    Place {
        rank: ranks.rank() as usize,
        size: ranks.size() as usize,
    }
}

/// The name and version of the linked library. It may be asked before MPI has started.
pub fn library() -> String {
    let text = mpi::environment::library_version().unwrap_or_default();
    let name = text.split([',', '\n', '\0']).next().unwrap_or_default();
    name.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Mpi {
    pub fn start() -> Result<Self> {
        let (universe, _) = mpi::initialize_with_threading(Threading::Funneled)
            .ok_or_else(|| Error::run("MPI was already started in this process"))?;
        let world = universe.world();
        // A rank that unwound would wait in MPI's shutdown for ranks that are waiting for it.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            report(panic);
            std::process::abort();
        }));
        Ok(Self {
            place: place_in(&world),
            place_on_node: place_in(&world.split_shared(world.rank())),
            world,
            _universe: universe,
        })
    }
}

fn pieces(messages: &[Message]) -> impl Iterator<Item = Message> {
    messages.iter().flat_map(|&whole| {
        let starts = (0..whole.bytes).step_by(LONGEST_PIECE);
        starts.map(move |start| Message {
            address: whole.address.wrapping_add(start),
            bytes: LONGEST_PIECE.min(whole.bytes - start),
            ..whole
        })
    })
}

impl Network for Mpi {
    fn place(&self) -> Place {
        self.place
    }

    fn place_on_node(&self) -> Place {
        self.place_on_node
    }

    fn reduce(&self, words: &mut [u64], reduction: Reduction) {
        // Some releases of Open MPI compare unsigned 64-bit words as signed ones, so they are
        // moved into the signed range, in the same order.
        let (operation, bias) = match reduction {
            Reduction::Sum => (SystemOperation::sum(), 0),
            Reduction::Min => (SystemOperation::min(), 1 << 63),
            Reduction::Max => (SystemOperation::max(), 1 << 63),
        };
        let own: Vec<_> = words.iter().map(|word| (word ^ bias) as i64).collect();
        let combined: &mut [i64] = bytemuck::cast_slice_mut(words);
        self.world.all_reduce_into(&own[..], combined, operation);
        words.iter_mut().for_each(|word| *word ^= bias);
    }

    fn transpose(&self, words: &[u64]) -> Vec<u64> {
        let mut received = vec![0; words.len()];
        self.world.all_to_all_into(words, &mut received[..]);
        received
    }

    fn broadcast(&self, root: usize, bytes: &mut [u8]) {
        let root = self.world.process_at_rank(root as c_int);
        for piece in bytes.chunks_mut(LONGEST_PIECE) {
            root.broadcast_into(piece);
        }
    }

    /// The crate's own requests take slices, which a GPU's memory cannot be.
    unsafe fn swap(&self, sends: &[Message], receives: &[Message], meanwhile: &mut dyn FnMut()) {
        let (world, mut requests) = (self.world.as_raw(), Vec::new());
        // SAFETY: the caller's contract, and every request ends before this returns.
        unsafe {
            let (byte, mut request) = (ffi::RSMPI_UINT8_T, ffi::RSMPI_REQUEST_NULL);
            for piece in pieces(receives) {
                let (count, peer) = (piece.bytes as c_int, piece.peer as c_int);
                let address = piece.address.cast();
                ffi::MPI_Irecv(address, count, byte, peer, TAG, world, &mut request);
                requests.push(request);
            }
            for piece in pieces(sends) {
                let (count, peer) = (piece.bytes as c_int, piece.peer as c_int);
                let address = piece.address.cast();
                ffi::MPI_Isend(address, count, byte, peer, TAG, world, &mut request);
                requests.push(request);
            }
            meanwhile();
            let count = requests.len() as c_int;
            ffi::MPI_Waitall(count, requests.as_mut_ptr(), ffi::RSMPI_STATUSES_IGNORE);
        }
    }

    fn abort(&self, status: u8) {
        if self.place.size > 1 {
            self.world.abort(status.into());
        }
    }
}
