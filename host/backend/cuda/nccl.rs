//! NVIDIA's collective library, which is found at run time.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null_mut, with_exposed_provenance_mut};

use cust::sys::CUstream;
use libloading::Library;

use super::watchdog::Watchdog;
use crate::backend::work::{Traffic, messages};
use crate::error::{Error, Result};
use crate::ranks::{Reduction, World};

/// The first that can be captured in a graph with sends and receives, as `ncclGetVersion` has it.
const OLDEST_VERSION: c_int = 2_09_06;
// The values of `ncclDataType_t` in `nccl.h`.
const UINT8: c_int = 1;
const UINT64: c_int = 5;
/// `ncclInProgress`, which is no failure.
const IN_PROGRESS: c_int = 7;

type Communicator = *mut c_void;

#[derive(Clone, Copy)]
#[repr(C)]
struct UniqueId([u8; 128]);

macro_rules! functions {
    ($($field:ident = $symbol:literal ($($argument:ty),*) -> $result:ty;)*) => {
        #[derive(Clone, Copy)]
        struct Functions {
            $($field: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        impl Functions {
            fn load() -> std::result::Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of `nccl.h`. The library has threads of its
                // own, so it is never unloaded.
                unsafe {
                    let library = Box::leak(Box::new(Library::new("libnccl.so.2")?));
                    Ok(Self { $($field: *library.get($symbol)?,)* })
                }
            }
        }
    };
}

functions! {
    version = b"ncclGetVersion" (*mut c_int) -> c_int;
    describe = b"ncclGetErrorString" (c_int) -> *const c_char;
    unique_id = b"ncclGetUniqueId" (*mut UniqueId) -> c_int;
    join = b"ncclCommInitRank" (*mut Communicator, c_int, UniqueId, c_int) -> c_int;
    poll = b"ncclCommGetAsyncError" (Communicator, *mut c_int) -> c_int;
    abort = b"ncclCommAbort" (Communicator) -> c_int;
    start_group = b"ncclGroupStart" () -> c_int;
    end_group = b"ncclGroupEnd" () -> c_int;
    send = b"ncclSend" (*mut u8, usize, c_int, c_int, Communicator, CUstream) -> c_int;
    receive = b"ncclRecv" (*mut u8, usize, c_int, c_int, Communicator, CUstream) -> c_int;
    reduce = b"ncclAllReduce" (*mut u64, *mut u64, usize, c_int, c_int, Communicator, CUstream) -> c_int;
}

impl Functions {
    fn check(&self, status: c_int) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: the library gives a constant string for any status.
        let text = unsafe { CStr::from_ptr((self.describe)(status)) }.to_string_lossy();
        Err(Error::run(format!("NCCL says \"{text}\""))
            .help("set NCCL_DEBUG=WARN for more, or  exchange = \"mpi-host\"  in [parallel]"))
    }
}

pub struct Nccl {
    functions: Functions,
    communicator: Communicator,
    watchdog: Watchdog,
}

impl Nccl {
    /// Collective, with this rank's GPU current.
    pub fn join(world: &World) -> Result<Self> {
        let functions =
            Functions::load().map_err(|_| Error::input("NCCL (libnccl.so.2) is not installed"))?;
        let (mut version, mut id, mut communicator) = (0, UniqueId([0; 128]), null_mut());
        // SAFETY: each pointer is to a live value of the right type.
        unsafe {
            functions.check((functions.version)(&mut version))?;
            if version < OLDEST_VERSION {
                return Err(Error::input("NCCL is older than 2.9.6"));
            }
            if world.is_root() {
                functions.check((functions.unique_id)(&mut id))?;
            }
            let bytes = world.broadcast(0, id.0.to_vec())?;
            id.0.copy_from_slice(&bytes);
            let (size, rank) = (world.size() as c_int, world.rank() as c_int);
            functions.check((functions.join)(&mut communicator, size, id, rank))?;
        }
        let (address, rank) = (communicator.expose_provenance(), world.rank());
        let poll = move || {
            let (communicator, mut status) = (with_exposed_provenance_mut(address), 0);
            // SAFETY: the communicator outlives the watchdog, and any thread may ask this of it.
            functions.check(unsafe { (functions.poll)(communicator, &mut status) })?;
            let outcome = functions.check(if status == IN_PROGRESS { 0 } else { status });
            outcome.map_err(|error| {
                Error::run(format!("another rank was lost: {}", error.message()))
                    .at(format!("rank {rank}"))
                    .help("go on with --restart latest; NCCL_DEBUG=WARN says more")
            })
        };
        Ok(Self {
            functions,
            communicator,
            watchdog: Watchdog::start(poll),
        })
    }

    /// Puts the traffic in a stream's queue.
    pub fn enqueue(&self, traffic: &Traffic, stream: CUstream) -> Result<()> {
        let (nccl, communicator) = (&self.functions, self.communicator);
        match traffic {
            Traffic::Reduce(words, reduction) => {
                // The values of `ncclRedOp_t`.
                let operation = match reduction {
                    Reduction::Sum => 0,
                    Reduction::Max => 2,
                    Reduction::Min => 3,
                };
                let (start, count) = (words.start(), words.len());
                // SAFETY: whoever prepares a program keeps its buffers alive.
                nccl.check(unsafe {
                    (nccl.reduce)(start, start, count, UINT64, operation, communicator, stream)
                })
            }
            Traffic::Swap {
                sent,
                received,
                peers,
            } => {
                // SAFETY: the traffic holds both arrays, and only their addresses are used here.
                let (sent, received) = unsafe { (sent.view(), received.view()) };
                let directions = [nccl.send, nccl.receive].into_iter();
                let mut calls = directions
                    .zip(messages(peers, sent, received))
                    .flat_map(|(call, list)| list.into_iter().map(move |message| (call, message)));
                // SAFETY: as above, and the group is ended whatever happens in it.
                unsafe {
                    nccl.check((nccl.start_group)())?;
                    let queued = calls.try_for_each(|(call, message)| {
                        let (address, peer) = (message.address, message.peer as c_int);
                        nccl.check(call(
                            address,
                            message.bytes,
                            UINT8,
                            peer,
                            communicator,
                            stream,
                        ))
                    });
                    queued.and(nccl.check((nccl.end_group)()))
                }
            }
        }
    }
}

impl Drop for Nccl {
    /// An orderly end would wait for ranks that may have failed.
    fn drop(&mut self) {
        self.watchdog.stop();
        // SAFETY: the communicator is live, and the graphs that used it are gone.
        unsafe { (self.functions.abort)(self.communicator) };
    }
}
