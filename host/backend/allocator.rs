//! The program's allocator.
//!
//! Setup fills many large arrays once, and on small pages a tenth of its time goes on faults. A
//! CPU's kernels also read more arrays at once than the processor can follow on small pages.

use std::alloc::{GlobalAlloc, Layout, System};

use rustix::mm::{Advice, madvise};

/// A smaller block may hold no whole huge page.
const LARGE_BYTES: usize = 4 << 20;

/// A global allocator for a program that runs large cases: the system's, with huge pages for large blocks.
pub struct HugePages;

/// glibc reserves 64 MB of addresses for each thread's arena, which many threads would take from
/// the run under `ulimit -v`. They get a sixteenth of it.
#[cfg(target_env = "gnu")]
pub fn limit_arenas() {
    use rustix::process::{Resource, getrlimit};

    if let Some(bytes) = getrlimit(Resource::As).current {
        // SAFETY: it only sets a number.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, (bytes >> 30).clamp(1, 1024) as i32) };
    }
}

/// This is only advice, so a system may ignore it.
fn advised(block: *mut u8, bytes: usize) -> *mut u8 {
    if bytes >= LARGE_BYTES && !block.is_null() {
        // Advice on part of a mapping would split it, and then it could not grow without a copy.
        let before = block.addr() % rustix::param::page_size();
        let start = block.wrapping_sub(before).cast();
        // SAFETY: this advice changes no memory's content.
        unsafe { madvise(start, before + bytes, Advice::LinuxHugepage) }.ok();
    }
    block
}

// SAFETY: every call goes to the system's allocator, under the caller's contract.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as above.
        advised(unsafe { System.realloc(block, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}
