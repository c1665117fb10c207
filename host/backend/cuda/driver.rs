//! Finds NVIDIA's driver at run time, so that one binary starts with or without it.
//!
//! `cust` calls the driver's functions by name. Defining each that Eider reaches here, as a
//! forwarder, leaves the linker with no need for `libcuda`.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

use cust::sys::{CUdeviceptr, CUresult};
use libloading::Library;

// SAFETY: the driver's initialisers are made to run on loading.
static DRIVER: LazyLock<Option<Library>> =
    LazyLock::new(|| unsafe { Library::new("libcuda.so.1") }.ok());

pub fn is_installed() -> bool {
    DRIVER.is_some()
}

thread_local! {
    /// The driver's own number for this thread's latest failure.
    static LAST_FAILURE: Cell<c_uint> = const { Cell::new(0) };
}

/// `CUresult` lacks the statuses of later drivers, and holding one would be undefined behaviour. So
/// only those that callers tell apart are passed on.
fn narrowed(status: c_uint) -> CUresult {
    if status == CUresult::CUDA_SUCCESS as c_uint {
        return CUresult::CUDA_SUCCESS;
    }
    LAST_FAILURE.set(status);
    if status == CUresult::CUDA_ERROR_OUT_OF_MEMORY as c_uint {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY
    } else {
        CUresult::CUDA_ERROR_UNKNOWN
    }
}

/// The driver's words for this thread's latest failure.
pub fn last_failure() -> String {
    let (status, mut text) = (LAST_FAILURE.get(), std::ptr::null());
    // SAFETY: the driver gives a constant string, or leaves none.
    let words = unsafe {
        cuGetErrorString(status, &mut text);
        (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
    };
    format!(
        "{} (CUDA status {status})",
        words.as_deref().unwrap_or("an unknown error")
    )
}

/// Any of the driver's opaque handles.
pub type Handle = *mut c_void;

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> CUresult {
            type Function = unsafe extern "C" fn($($type),*) -> c_uint;
            static FUNCTION: LazyLock<Option<Function>> = LazyLock::new(|| {
                // SAFETY: the signature is that of the driver's header.
                unsafe { DRIVER.as_ref()?.get(stringify!($name).as_bytes()) }.ok().map(|symbol| *symbol)
            });
            // SAFETY: the caller meets the driver's contract.
            narrowed(FUNCTION.map_or(CUresult::CUDA_ERROR_NOT_FOUND as c_uint, |function| unsafe { function($($argument),*) }))
        }
    )*};
}

forward! {
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: *mut c_int);
    cuGetErrorString(error: c_uint, text: *mut *const c_char);
    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut c_int, ordinal: c_int);
    cuDeviceGetName(name: *mut c_char, length: c_int, device: c_int);
    cuDeviceGetUuid(uuid: *mut [u8; 16], device: c_int);
    cuDeviceGetAttribute(value: *mut c_int, attribute: c_uint, device: c_int);
    cuDevicePrimaryCtxRetain(context: *mut Handle, device: c_int);
    cuDevicePrimaryCtxRelease_v2(device: c_int);
    cuCtxSetCurrent(context: Handle);
    cuCtxSetLimit(limit: c_uint, value: usize);
    cuModuleLoadDataEx(module: *mut Handle, image: *const c_void, count: c_uint, options: *mut c_uint, values: *mut Handle);
    cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    cuModuleUnload(module: Handle);
    cuLibraryLoadData(
        library: *mut Handle, image: *const c_void, jit_options: *mut c_uint, jit_values: *mut Handle, jit_count: c_uint,
        options: *mut c_uint, values: *mut Handle, count: c_uint
    );
    cuLibraryGetModule(module: *mut Handle, library: Handle);
    cuLibraryUnload(library: Handle);
    cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    cuMemFree_v2(address: CUdeviceptr);
    cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    cuMemGetAllocationGranularity(bytes: *mut usize, properties: *const c_void, option: c_uint);
    cuMemAddressReserve(address: *mut CUdeviceptr, bytes: usize, alignment: usize, hint: CUdeviceptr, flags: u64);
    cuMemAddressFree(address: CUdeviceptr, bytes: usize);
    cuMemCreate(memory: *mut u64, bytes: usize, properties: *const c_void, flags: u64);
    cuMemRelease(memory: u64);
    cuMemMap(address: CUdeviceptr, bytes: usize, offset: usize, memory: u64, flags: u64);
    cuMemUnmap(address: CUdeviceptr, bytes: usize);
    cuMemSetAccess(address: CUdeviceptr, bytes: usize, access: *const c_void, count: usize);
    cuFuncSetAttribute(function: Handle, attribute: c_uint, value: c_int);
    cuMemAllocHost_v2(address: *mut *mut c_void, bytes: usize);
    cuMemFreeHost(address: *mut c_void);
    cuMemsetD8Async(address: CUdeviceptr, value: u8, bytes: usize, stream: Handle);
    cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: Handle);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: Handle);
    cuStreamCreateWithPriority(stream: *mut Handle, flags: c_uint, priority: c_int);
    cuStreamSynchronize(stream: Handle);
    cuStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint);
    cuStreamDestroy_v2(stream: Handle);
    cuStreamBeginCapture_v2(stream: Handle, mode: c_uint);
    cuStreamEndCapture(stream: Handle, graph: *mut Handle);
    cuGraphInstantiateWithFlags(executable: *mut Handle, graph: Handle, flags: u64);
    cuGraphLaunch(executable: Handle, stream: Handle);
    cuGraphDestroy(graph: Handle);
    cuGraphExecDestroy(executable: Handle);
    cuEventCreate(event: *mut Handle, flags: c_uint);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle);
    cuEventDestroy_v2(event: Handle);
    cuLaunchKernelEx(config: *const LaunchConfig, function: Handle, parameters: *mut Handle, extra: *mut Handle);
}

/// `CUlaunchConfig`, which is newer than `cust`.
#[repr(C)]
pub struct LaunchConfig {
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub stream: Handle,
    pub attributes: *const LaunchAttribute,
    pub attribute_count: c_uint,
}

/// `CUlaunchAttribute`.
#[repr(C)]
pub struct LaunchAttribute {
    id: c_uint,
    value: [u64; 8],
}

/// `CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION`.
pub const START_EARLY: LaunchAttribute = LaunchAttribute {
    id: 6,
    value: [1, 0, 0, 0, 0, 0, 0, 0],
};
