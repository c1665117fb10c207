//! The host's virtual memory: a range of addresses whose pages are mapped as it fills.

use std::ffi::c_void;
use std::ptr::null_mut;

use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};

use super::cpu::out_of_memory;
use super::growing::Reservation;
use crate::error::Result;

/// A whole number of pages on any system.
const STEP_BYTES: usize = 2 << 20;

pub struct Pages {
    start: *mut c_void,
    reserved: usize,
    mapped: usize,
}

impl Pages {
    pub fn reserve(bytes: usize) -> Result<Self> {
        let reserved = bytes.next_multiple_of(STEP_BYTES);
        // SAFETY: the system chooses the place.
        let start = unsafe {
            mm::mmap_anonymous(null_mut(), reserved, ProtFlags::empty(), MapFlags::PRIVATE)
        };
        let start = start.map_err(|_| out_of_memory(bytes))?;
        #[cfg(target_os = "linux")]
        // SAFETY: this advice changes no memory's content.
        unsafe { mm::madvise(start, reserved, mm::Advice::LinuxHugepage) }.ok();
        Ok(Self {
            start,
            reserved,
            mapped: 0,
        })
    }
}

impl Reservation for Pages {
    fn start(&self) -> *mut u8 {
        self.start.cast()
    }

    fn map(&mut self, bytes: usize) -> Result<()> {
        let end = bytes.next_multiple_of(STEP_BYTES);
        if end > self.mapped {
            let access = MprotectFlags::READ | MprotectFlags::WRITE;
            // SAFETY: the range is inside the reservation.
            if end > self.reserved || unsafe { mm::mprotect(self.start, end, access) }.is_err() {
                return Err(out_of_memory(end - self.mapped));
            }
            self.mapped = end;
        }
        Ok(())
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the whole reservation.
        unsafe { mm::munmap(self.start, self.reserved) }.ok();
    }
}
