//! The host's virtual memory: a range of addresses whose pages are mapped as it fills.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};

use super::cpu::out_of_memory;
use super::growing::Reservation;
use super::room::address_limit;
use crate::error::Result;

/// A whole number of pages on any system.
const STEP_BYTES: usize = 2 << 20;

/// Where ranges lie that are not reserved. Linux gives out addresses from far above and far below.
const QUIET_ADDRESSES: Range<usize> = 1 << 44..1 << 46;

pub struct Pages {
    start: *mut c_void,
    most: usize,
    mapped: usize,
    /// Under `ulimit -v` a reservation counts as if it were used, so none is made.
    is_reserved: bool,
}

impl Pages {
    pub fn reserve(bytes: usize) -> Result<Self> {
        static TAKEN: AtomicUsize = AtomicUsize::new(0);
        let (most, is_reserved) = (
            bytes.next_multiple_of(STEP_BYTES),
            address_limit().is_none(),
        );
        let start = if is_reserved {
            // SAFETY: the system chooses the place.
            unsafe { mm::mmap_anonymous(null_mut(), most, ProtFlags::empty(), MapFlags::PRIVATE) }
                .map_err(|_| out_of_memory(bytes))?
        } else {
            let offset = TAKEN.fetch_add(most, Ordering::Relaxed) % QUIET_ADDRESSES.len();
            with_exposed_provenance_mut(QUIET_ADDRESSES.start + offset)
        };
        Ok(Self {
            start,
            most,
            mapped: 0,
            is_reserved,
        })
    }

    fn open_up(&self, address: *mut c_void, bytes: usize) -> bool {
        if self.is_reserved {
            let access = MprotectFlags::READ | MprotectFlags::WRITE;
            // SAFETY: the range is inside the reservation.
            return unsafe { mm::mprotect(address, bytes, access) }.is_ok();
        }
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: the address is only a hint, so no other mapping is replaced.
        match unsafe { mm::mmap_anonymous(address, bytes, access, MapFlags::PRIVATE) } {
            Ok(elsewhere) if elsewhere != address => {
                // SAFETY: it was just mapped, and is of no use.
                unsafe { mm::munmap(elsewhere, bytes) }.ok();
                false
            }
            outcome => outcome.is_ok(),
        }
    }
}

impl Reservation for Pages {
    fn start(&self) -> *mut u8 {
        self.start.cast()
    }

    fn map(&mut self, bytes: usize) -> Result<()> {
        let end = bytes.next_multiple_of(STEP_BYTES);
        if end > self.mapped {
            let (address, added) = (self.start.wrapping_byte_add(self.mapped), end - self.mapped);
            if end > self.most || !self.open_up(address, added) {
                return Err(out_of_memory(added));
            }
            #[cfg(target_os = "linux")]
            // SAFETY: this advice changes no memory's content.
            unsafe { mm::madvise(address, added, mm::Advice::LinuxHugepage) }.ok();
            self.mapped = end;
        }
        Ok(())
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        let held = if self.is_reserved {
            self.most
        } else {
            self.mapped
        };
        // SAFETY: this is all that was mapped.
        unsafe { mm::munmap(self.start, held) }.ok();
    }
}
