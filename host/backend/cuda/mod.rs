//! Runs kernels on an NVIDIA GPU, through `cust`.

mod chosen;
mod driver;
mod graph;
mod link;
mod modules;
mod nccl;
mod pages;
mod queue;
mod watchdog;

use std::cell::Cell;
use std::rc::Rc;

use cust::device::{Device, DeviceAttribute};
use cust::error::CudaError;
use cust::prelude::{Context, CudaFlags};
use cust::sys::{self, CUresult};

use super::growing::Reservation;
use super::launch::{Constants, Variant};
use super::{Backend, Memory, Program, Work, room};
use crate::backend::Carrier;
use crate::error::{Error, Result};
use crate::ranks::World;
use link::Link;
use modules::Modules;
use queue::Queue;

/// The first CUDA whose driver reads the PTX version that `build.rs` asks for.
const OLDEST_DRIVER: (i32, i32) = (11, 8);
const OLDEST_ARCHITECTURE: i32 = 7;
const TENSOR_ARCHITECTURE: i32 = 9;
/// The first driver and architecture that can start the kernels of a graph early.
const EARLY_DRIVER: (i32, i32) = (12, 3);
const EARLY_ARCHITECTURE: i32 = 9;

pub struct Gpu {
    name: String,
    architecture: i32,
    multiprocessors: usize,
    handle: sys::CUdevice,
    carrier: Cell<Option<Carrier>>,
    queue: Rc<Queue>,
}

impl From<CudaError> for Error {
    fn from(error: CudaError) -> Self {
        match error {
            CudaError::OutOfMemory => out_of_memory(),
            _ => failure(),
        }
    }
}

fn failure() -> Error {
    Error::run(format!("the GPU failed: {}", driver::last_failure()))
        .help("see whether `nvidia-smi` reports a fault, and go on with --restart latest")
}

fn out_of_memory() -> Error {
    Error::run("the GPU is out of memory")
        .help("`eider check --memory` gives what a case needs; use fewer cells, a lower order or more GPUs")
}

fn check(status: CUresult) -> Result<()> {
    match status {
        CUresult::CUDA_SUCCESS => Ok(()),
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Err(out_of_memory()),
        _ => Err(failure()),
    }
}

impl Gpu {
    /// The GPU for a rank's place on its node, or why it cannot be used.
    pub fn open(place: usize) -> std::result::Result<Self, String> {
        if !driver::is_installed() {
            return Err("no NVIDIA driver is installed".into());
        }
        let refused = |error: CudaError| {
            let is_limited = error == CudaError::OutOfMemory && room::address_limit().is_some();
            let hint = if is_limited {
                "; it needs more addresses than `ulimit -v` allows"
            } else {
                ""
            };
            format!(
                "the NVIDIA driver says \"{}\"{hint}",
                driver::last_failure()
            )
        };
        cust::init(CudaFlags::empty()).map_err(refused)?;
        let version = cust::CudaApiVersion::get().map_err(refused)?;
        let version = (version.major(), version.minor());
        if version < OLDEST_DRIVER {
            return Err(format!(
                "the NVIDIA driver is older than CUDA {}.{}",
                OLDEST_DRIVER.0, OLDEST_DRIVER.1
            ));
        }
        let count = Device::num_devices().map_err(refused)? as usize;
        let device = Device::get_device((place % count.max(1)) as u32).map_err(refused)?;
        let name = device.name().map_err(refused)?;
        let architecture = device
            .get_attribute(DeviceAttribute::ComputeCapabilityMajor)
            .map_err(refused)?;
        if architecture < OLDEST_ARCHITECTURE {
            return Err(format!(
                "the {name} is older than compute capability {OLDEST_ARCHITECTURE}.0"
            ));
        }
        let (mut scratch_bytes, most) = (
            0,
            sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
        );
        // SAFETY: the call writes one number.
        check(unsafe { sys::cuDeviceGetAttribute(&mut scratch_bytes, most, device.as_raw()) })
            .map_err(|error| error.message().to_owned())?;
        let multiprocessors = device
            .get_attribute(DeviceAttribute::MultiprocessorCount)
            .map_err(refused)? as usize;
        let context = Context::new(device).map_err(refused)?;
        let start_early = version >= EARLY_DRIVER && architecture >= EARLY_ARCHITECTURE;
        let modules = Modules::new(context.clone(), version, start_early, scratch_bytes);
        let queue = Queue::new(context, modules).map_err(refused)?;
        // The driver sets aside 1 KB of stack for every thread that the card can hold. From zero it
        // grows to what the kernels need.
        // SAFETY: the context is current.
        unsafe { sys::cuCtxSetLimit(sys::CUlimit::CU_LIMIT_STACK_SIZE, 0) };
        Ok(Self {
            name,
            architecture,
            multiprocessors,
            handle: device.as_raw(),
            carrier: Cell::new(None),
            queue: Rc::new(queue),
        })
    }
}

impl Backend for Gpu {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn is_gpu(&self) -> bool {
        true
    }

    fn runs_tensor_kernels(&self) -> bool {
        self.architecture >= TENSOR_ARCHITECTURE
    }

    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        let mut address = 0;
        // SAFETY: the range that is cleared is the one just allocated.
        unsafe {
            check(sys::cuMemAlloc_v2(&mut address, bytes))?;
            check(sys::cuMemsetD8Async(
                address,
                0,
                bytes,
                self.queue.stream.as_inner(),
            ))?;
        }
        Ok(address as *mut u8)
    }

    fn reserve(&self, bytes: usize) -> Result<Box<dyn Reservation>> {
        Ok(Box::new(pages::Pages::reserve(
            self.queue.clone(),
            self.handle,
            bytes,
        )?))
    }

    fn memory(&self) -> Memory {
        // A GPU that cannot answer has failed, and the next allocation says so.
        let (free, total) = cust::memory::mem_get_info().unwrap_or((usize::MAX, usize::MAX));
        Memory {
            total,
            used: Some(total - free),
            limit: None,
        }
    }

    fn most_scratch_words(&self) -> usize {
        self.queue.modules.scratch_bytes as usize / size_of::<f64>()
    }

    fn processors(&self) -> usize {
        self.multiprocessors
    }

    unsafe fn free(&self, address: *mut u8, _bytes: usize) {
        self.queue.drain();
        // SAFETY: the caller's contract, and no kernel is running.
        unsafe { sys::cuMemFree_v2(address as u64) };
    }

    unsafe fn write(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's contract, and the copy is over before `from` can change.
        check(unsafe {
            sys::cuMemcpyHtoDAsync_v2(to as u64, from.cast(), bytes, self.queue.stream.as_inner())
        })?;
        Ok(self.queue.stream.synchronize()?)
    }

    unsafe fn read(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's contract, and the copy is over before `to` is used.
        check(unsafe {
            sys::cuMemcpyDtoHAsync_v2(to.cast(), from as u64, bytes, self.queue.stream.as_inner())
        })?;
        Ok(self.queue.stream.synchronize()?)
    }

    fn connect(&self, carrier: Carrier, world: &World) -> Result<()> {
        if self.carrier.get() != Some(carrier) {
            // A rank that kept a link which others lack would not take part in the next attempt.
            let link = world.agree(Link::new(carrier, world, self.handle))?;
            self.queue.link.replace(Some(link));
            self.carrier.set(Some(carrier));
        }
        Ok(())
    }

    fn set_salt(&self, salt: u128) {
        self.queue.modules.salt.set(salt);
    }

    fn expect(&self, name: &'static str, constants: &Constants) {
        let variant = Variant {
            constants: constants.clone(),
            ..Variant::default()
        };
        // Its launch will try again, and report any failure.
        let _ = self.queue.modules.begin(name, &variant);
    }

    fn prepare(&self, work: Vec<Work>, _: &World) -> Result<Box<dyn Program>> {
        Ok(Box::new(graph::Graph::new(self.queue.clone(), work)?))
    }

    fn launch(&self, work: Vec<Work>, _: &World) -> Result<()> {
        self.queue.load(&work)?;
        work.iter().try_for_each(|work| self.queue.enqueue(work))
    }

    fn wait(&self) -> Result<()> {
        Ok(self.queue.stream.synchronize()?)
    }

    fn aside(&self) -> Box<dyn Backend> {
        Box::new(Self {
            name: self.name(),
            carrier: Cell::new(None),
            queue: Rc::new(self.queue.aside()),
            ..*self
        })
    }
}
