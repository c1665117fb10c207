//! Runs kernels on an NVIDIA GPU, through `cust`.

mod driver;
mod graph;

use std::cell::RefCell;
use std::rc::Rc;

use cust::device::{Device, DeviceAttribute};
use cust::error::CudaError;
use cust::prelude::{Context, CudaFlags, Module, Stream, StreamFlags};
use cust::sys::{self, CUresult};
use rustc_hash::FxHashMap;

use super::{Backend, Launch, Program};
use crate::error::{Error, Result};

/// Each kernel's name and PTX, from `build.rs`.
const PTX: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/ptx.rs"));
/// The first CUDA whose driver reads the PTX version that `build.rs` asks for.
const OLDEST_DRIVER: (i32, i32) = (11, 8);
const OLDEST_ARCHITECTURE: i32 = 7;
const TENSOR_ARCHITECTURE: i32 = 9;

pub struct Gpu {
    name: String,
    architecture: i32,
    queue: Rc<Queue>,
}

/// What programs share with their GPU. The fields are in the order that they must be dropped.
struct Queue {
    modules: RefCell<FxHashMap<&'static str, Module>>,
    stream: Stream,
    _context: Context,
}

impl From<CudaError> for Error {
    fn from(error: CudaError) -> Self {
        Self::run(format!("the GPU failed: {error}"))
    }
}

fn check(status: CUresult) -> Result<()> {
    match status {
        CUresult::CUDA_SUCCESS => Ok(()),
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Err(Error::run("the GPU is out of memory")
            .help("`eider check` gives the memory that a case needs; use fewer cells, a lower order or `--device cpu`")),
        _ => Err(Error::run(format!("the GPU failed: {status:?}"))),
    }
}

impl Gpu {
    /// The first GPU, or why it cannot be used.
    pub fn open() -> std::result::Result<Self, String> {
        if !driver::is_installed() {
            return Err("no NVIDIA driver is installed".into());
        }
        let refused = |error: CudaError| format!("the NVIDIA driver says \"{error}\"");
        cust::init(CudaFlags::empty()).map_err(refused)?;
        let version = cust::CudaApiVersion::get().map_err(refused)?;
        if (version.major(), version.minor()) < OLDEST_DRIVER {
            return Err(format!(
                "the NVIDIA driver is older than CUDA {}.{}",
                OLDEST_DRIVER.0, OLDEST_DRIVER.1
            ));
        }
        let device = Device::get_device(0).map_err(refused)?;
        let name = device.name().map_err(refused)?;
        let architecture = device
            .get_attribute(DeviceAttribute::ComputeCapabilityMajor)
            .map_err(refused)?;
        if architecture < OLDEST_ARCHITECTURE {
            return Err(format!(
                "the {name} is older than compute capability {OLDEST_ARCHITECTURE}.0"
            ));
        }
        let context = Context::new(device).map_err(refused)?;
        let stream = Stream::new(StreamFlags::NON_BLOCKING, None).map_err(refused)?;
        let queue = Rc::new(Queue {
            modules: RefCell::default(),
            stream,
            _context: context,
        });
        Ok(Self {
            name,
            architecture,
            queue,
        })
    }
}

impl Queue {
    /// Loads a kernel the first time that it is asked for.
    fn function(&self, name: &'static str) -> Result<sys::CUfunction> {
        let mut modules = self.modules.borrow_mut();
        if !modules.contains_key(name) {
            let (_, ptx) = PTX
                .iter()
                .find(|(known, _)| *known == name)
                .expect("every kernel has PTX");
            modules.insert(name, Module::from_ptx(ptx, &[])?);
        }
        Ok(modules[name].get_function(name)?.to_raw())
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

    unsafe fn free(&self, address: *mut u8, _bytes: usize) {
        // A GPU that fails here has failed before, and that error is the one to report.
        let _ = self.queue.stream.synchronize();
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

    fn prepare(&self, launches: Vec<Launch>) -> Result<Box<dyn Program>> {
        Ok(Box::new(graph::Graph::capture(
            self.queue.clone(),
            launches,
        )?))
    }
}
