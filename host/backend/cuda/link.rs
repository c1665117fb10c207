//! Carries transfers between a GPU and the other ranks.

use std::cell::RefCell;
use std::ffi::c_int;
use std::ptr::null_mut;

use cust::prelude::Stream;
use cust::sys;
use eider_core::parallel::View;

use super::check;
use super::nccl::Nccl;
use crate::backend::{Carrier, Traffic};
use crate::error::{Error, Result};
use crate::ranks::World;

pub enum Link {
    Nccl(Nccl),
    Mpi {
        world: World,
        /// Whether MPI can read and write the GPU's memory.
        is_direct: bool,
        staging: RefCell<Pinned>,
    },
}

impl Link {
    /// Collective.
    pub fn new(carrier: Carrier, world: &World, gpu: sys::CUdevice) -> Result<Self> {
        match carrier {
            Carrier::Nccl if shares_gpu(world, gpu)? => {
                Err(Error::input("NCCL needs a GPU for each rank"))
            }
            Carrier::Nccl => Nccl::join(world).map(Self::Nccl),
            Carrier::MpiDevice if !mpi_is_cuda_aware() => {
                Err(Error::input("the MPI library is not CUDA-aware"))
            }
            Carrier::MpiDevice | Carrier::MpiHost => Ok(Self::Mpi {
                world: world.clone(),
                is_direct: carrier == Carrier::MpiDevice,
                staging: RefCell::new(Pinned::EMPTY),
            }),
        }
    }

    /// Whether the host has no part in a transfer, so that a graph can hold it.
    pub fn can_be_captured(&self) -> bool {
        matches!(self, Self::Nccl(_))
    }

    /// Passes the traffic in its turn in `stream`. `meanwhile` queues other work before any wait.
    pub fn pass(
        &self,
        traffic: &Traffic,
        stream: &Stream,
        meanwhile: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let (world, is_direct, mut staging) = match self {
            Self::Nccl(nccl) => return nccl.enqueue(traffic, stream.as_inner()).and(meanwhile()),
            Self::Mpi {
                world,
                is_direct,
                staging,
            } => (world, *is_direct, staging.borrow_mut()),
        };
        let (sent, received) = traffic.arrays();
        let is_swap = matches!(traffic, Traffic::Swap { .. });
        if is_direct && is_swap {
            meanwhile()?;
            stream.synchronize()?;
            // SAFETY: the arrays are the traffic's own, and no kernel is using them.
            unsafe { traffic.pass(world, (sent, received), &mut || ()) };
            return Ok(());
        }
        let first_received = if is_swap { sent.len() } else { 0 };
        let words = staging.reserve(first_received + received.len(), stream)?;
        let staged = (words.part(0, sent.len()), words.from(first_received));
        let bytes = |words: View<u64>| words.len() * size_of::<u64>();
        // SAFETY: the lengths match, and the stream orders each copy after the last use of its ends.
        unsafe {
            let (to, from) = (staged.0.start().cast(), sent.start() as u64);
            check(sys::cuMemcpyDtoHAsync_v2(
                to,
                from,
                bytes(sent),
                stream.as_inner(),
            ))?;
            meanwhile()?;
            stream.synchronize()?;
            traffic.pass(world, staged, &mut || ());
            let (to, from) = (received.start() as u64, staged.1.start().cast());
            check(sys::cuMemcpyHtoDAsync_v2(
                to,
                from,
                bytes(received),
                stream.as_inner(),
            ))
        }
    }
}

/// Collective. Numbers would not tell, as a scheduler may show each rank its own GPU as number 0.
fn shares_gpu(world: &World, gpu: sys::CUdevice) -> Result<bool> {
    let mut uuid = sys::CUuuid { bytes: [0; 16] };
    // SAFETY: the call writes the 16 bytes.
    check(unsafe { sys::cuDeviceGetUuid(&mut uuid, gpu) })?;
    // NCCL takes ranks with different values of this variable to be on different machines.
    let machine = std::env::var_os("NCCL_HOSTID").unwrap_or_default();
    let name = [
        bytemuck::cast_slice(&uuid.bytes),
        machine.as_encoded_bytes(),
    ]
    .concat();
    Ok(world.sharers(&name)? > 1)
}

/// Open MPI and MPICH both answer through this extension, if they have it.
fn mpi_is_cuda_aware() -> bool {
    let process = libloading::os::unix::Library::this();
    // SAFETY: the signature is that of `mpi-ext.h`.
    unsafe {
        let query = process.get::<unsafe extern "C" fn() -> c_int>(b"MPIX_Query_cuda_support");
        query.is_ok_and(|query| query() == 1)
    }
}

/// Page-locked memory of the host, which a GPU can copy while it computes.
pub struct Pinned(View<u64>);

impl Pinned {
    const EMPTY: Self = // SAFETY: it has no element.
        Self(unsafe { View::new(std::ptr::dangling_mut(), 0) });

    /// `stream` is the only one that copies to or from it.
    fn reserve(&mut self, words: usize, stream: &Stream) -> Result<View<u64>> {
        if words > self.0.len() {
            stream.synchronize()?;
            let mut address = null_mut();
            // SAFETY: the view is of the memory just allocated, which this value owns.
            *self = unsafe {
                check(sys::cuMemAllocHost_v2(
                    &mut address,
                    words * size_of::<u64>(),
                ))?;
                Self(View::new(address.cast(), words))
            };
        }
        Ok(self.0.part(0, words))
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        if !self.0.is_empty() {
            // SAFETY: this value owns the memory, and the driver waits for copies in flight.
            unsafe { sys::cuMemFreeHost(self.0.start().cast()) };
        }
    }
}
