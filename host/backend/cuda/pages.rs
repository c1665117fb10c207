//! CUDA's virtual memory: a range of addresses whose pages are mapped as it fills.

use std::ffi::c_int;
use std::rc::Rc;

use cust::sys;

use super::queue::Queue;
use super::{check, out_of_memory};
use crate::backend::growing::Reservation;
use crate::error::Result;

/// Each mapping costs a call to the driver, so a large range grows by at least this share of itself.
const LEAST_GROWTH: usize = 128;

pub struct Pages {
    queue: Rc<Queue>,
    properties: sys::CUmemAllocationProp,
    page_bytes: usize,
    start: sys::CUdeviceptr,
    reserved: usize,
    /// Where each mapping ends.
    ends: Vec<usize>,
}

impl Pages {
    pub fn reserve(queue: Rc<Queue>, device: c_int, bytes: usize) -> Result<Self> {
        // SAFETY: zero is the default of every field.
        let mut properties: sys::CUmemAllocationProp = unsafe { std::mem::zeroed() };
        properties.type_ = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
        properties.location = sys::CUmemLocation {
            type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
            id: device,
        };
        let (mut page_bytes, mut start) = (0, 0);
        let smallest = sys::CUmemAllocationGranularity_flags::CU_MEM_ALLOC_GRANULARITY_MINIMUM;
        // SAFETY: each call writes one number.
        check(unsafe {
            sys::cuMemGetAllocationGranularity(&mut page_bytes, &properties, smallest)
        })?;
        let reserved = bytes.next_multiple_of(page_bytes);
        // SAFETY: as above.
        check(unsafe { sys::cuMemAddressReserve(&mut start, reserved, 0, 0, 0) })?;
        Ok(Self {
            queue,
            properties,
            page_bytes,
            start,
            reserved,
            ends: Vec::new(),
        })
    }
}

impl Reservation for Pages {
    fn start(&self) -> *mut u8 {
        self.start as *mut u8
    }

    fn map(&mut self, bytes: usize) -> Result<()> {
        let mapped = self.ends.last().copied().unwrap_or(0);
        if bytes <= mapped {
            return Ok(());
        } else if bytes > self.reserved {
            return Err(out_of_memory());
        }
        let end = bytes.max(mapped + mapped / LEAST_GROWTH);
        let end = end.next_multiple_of(self.page_bytes).min(self.reserved);
        let (address, size, mut handle) = (self.start + mapped as u64, end - mapped, 0);
        let access = sys::CUmemAccessDesc {
            location: self.properties.location,
            flags: sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
        };
        // SAFETY: the range is reserved and was not mapped. A mapping keeps its memory alive.
        unsafe {
            check(sys::cuMemCreate(&mut handle, size, &self.properties, 0))?;
            let status = sys::cuMemMap(address, size, 0, handle, 0);
            sys::cuMemRelease(handle);
            check(status)?;
            self.ends.push(end);
            check(sys::cuMemSetAccess(address, size, &access, 1))?;
            check(sys::cuMemsetD8Async(
                address,
                0,
                size,
                self.queue.stream.as_inner(),
            ))
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        self.queue.drain();
        let mut first = 0;
        for &end in &self.ends {
            // SAFETY: this is one whole mapping, and no kernel is running.
            unsafe { sys::cuMemUnmap(self.start + first as u64, end - first) };
            first = end;
        }
        // SAFETY: nothing is mapped there any more.
        unsafe { sys::cuMemAddressFree(self.start, self.reserved) };
    }
}
