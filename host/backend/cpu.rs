//! Runs kernels on the host's cores.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::cell::RefCell;
use std::ptr::copy_nonoverlapping;
use std::time::{Duration, Instant};

use eider_device::parallel::View;
use rayon::prelude::*;

use super::{Backend, Launch, Program};
use crate::error::{Error, Result};

const CACHE_LINE: usize = 64;
/// Enough pieces for each thread to even out their loads.
const PIECES_PER_THREAD: usize = 8;

pub struct Cpu;

impl Backend for Cpu {
    fn name(&self) -> String {
        let threads = rayon::current_num_threads();
        format!(
            "CPU ({threads} thread{})",
            if threads == 1 { "" } else { "s" }
        )
    }

    fn is_gpu(&self) -> bool {
        false
    }

    fn runs_tensor_kernels(&self) -> bool {
        true
    }

    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        // SAFETY: buffers never ask for zero bytes.
        let address = Layout::from_size_align(bytes, CACHE_LINE)
            .map(|layout| unsafe { alloc_zeroed(layout) });
        address
            .ok()
            .filter(|address| !address.is_null())
            .ok_or_else(|| {
                Error::run(format!(
                    "out of memory: {} MB more were needed",
                    bytes / 1_000_000
                ))
                .help("use fewer cells or a lower order")
            })
    }

    unsafe fn free(&self, address: *mut u8, bytes: usize) {
        // SAFETY: `allocate` made this layout.
        unsafe {
            dealloc(
                address,
                Layout::from_size_align_unchecked(bytes, CACHE_LINE),
            )
        }
    }

    unsafe fn write(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { copy_nonoverlapping(from, to, bytes) };
        Ok(())
    }

    unsafe fn read(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.write(to, from, bytes) }
    }

    fn prepare(&self, launches: Vec<Launch>) -> Result<Box<dyn Program>> {
        Ok(Box::new(Sequence(launches)))
    }
}

struct Sequence(Vec<Launch>);

impl Program for Sequence {
    fn run(&self) -> Result<()> {
        // Entering the pool once spares each launch a wake-up of its threads.
        rayon::scope(|_| self.0.iter().for_each(run));
        Ok(())
    }

    fn profile(&self) -> Result<Vec<(&'static str, Duration)>> {
        let timed = |launch: &Launch| {
            let start = Instant::now();
            run(launch);
            (launch.name, start.elapsed())
        };
        Ok(rayon::scope(|_| self.0.iter().map(timed).collect()))
    }
}

fn run(launch: &Launch) {
    thread_local!(static SCRATCH: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) });
    let pieces = launch
        .teams
        .min(PIECES_PER_THREAD * rayon::current_num_threads());
    (0..pieces)
        .into_par_iter()
        .with_max_len(1)
        .for_each(|piece| {
            SCRATCH.with_borrow_mut(|scratch| {
                let words = launch.shape.scratch_words;
                scratch.resize(scratch.len().max(words), 0.0);
                // SAFETY: the scratch is this thread's own, and stays borrowed while the teams run.
                let scratch = unsafe { View::new(scratch.as_mut_ptr(), words) };
                let teams = piece * launch.teams / pieces..(piece + 1) * launch.teams / pieces;
                launch.call.run_on_cpu(teams, launch.teams, scratch);
            });
        });
}
