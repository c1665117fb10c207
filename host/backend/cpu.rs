//! Runs kernels on the host's cores.

use std::alloc::{Layout, alloc, dealloc};
use std::cell::RefCell;
use std::ptr::copy_nonoverlapping;
use std::time::Instant;

use eider_core::parallel::View;
use rayon::prelude::*;

use super::growing::Reservation;
use super::launch::Task;
use super::pages::Pages;
use super::room::{self, Room};
use super::{Backend, Launch, Memory, Program, Timing, Traffic, Work};
use crate::backend::Carrier;
use crate::error::{Error, Result};
use crate::ranks::World;

const CACHE_LINE: usize = 64;
/// Enough pieces for each thread to even out their loads.
const PIECES_PER_THREAD: usize = 8;

pub struct Cpu(pub Room);

pub fn out_of_memory(bytes: usize) -> Error {
    let megabytes = bytes.div_ceil(1_000_000);
    Error::run(format!("out of memory: {megabytes} MB more were needed")).help(
        match room::address_limit() {
            Some(_) => "raise `ulimit -v`, or use fewer threads, fewer cells or a lower order",
            None => "use fewer cells or a lower order",
        },
    )
}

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
            .map(|layout| unsafe { alloc(layout) })
            .ok()
            .filter(|address| !address.is_null())
            .ok_or_else(|| out_of_memory(bytes))?;
        // SAFETY: this is the whole allocation.
        unsafe { address.write_bytes(0, bytes) };
        Ok(address)
    }

    fn reserve(&self, bytes: usize) -> Result<Box<dyn Reservation>> {
        Ok(Box::new(Pages::reserve(bytes)?))
    }

    fn memory(&self) -> Memory {
        Memory {
            total: self.0.bytes,
            used: None,
            limit: self.0.limit,
        }
    }

    fn most_scratch_words(&self) -> usize {
        usize::MAX
    }

    fn processors(&self) -> usize {
        rayon::current_num_threads()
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

    fn connect(&self, _: Carrier, _: &World) -> Result<()> {
        Ok(())
    }

    fn prepare(&self, work: Vec<Work>, world: &World) -> Result<Box<dyn Program>> {
        let world = world.clone();
        Ok(Box::new(Sequence { work, world }))
    }

    fn launch(&self, work: Vec<Work>, world: &World) -> Result<()> {
        self.prepare(work, world)?.run()
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn aside(&self) -> Box<dyn Backend> {
        Box::new(Self(self.0.clone()))
    }
}

struct Sequence {
    work: Vec<Work>,
    world: World,
}

impl Sequence {
    fn pass(&self, traffic: &Traffic, meanwhile: &mut dyn FnMut()) {
        // SAFETY: the arrays are the traffic's own, in the host's memory.
        unsafe { traffic.pass(&self.world, traffic.arrays(), meanwhile) }
    }
}

impl Program for Sequence {
    fn run(&self) -> Result<()> {
        // Entering the pool once spares each launch a wake-up of its threads. Only this thread
        // may call MPI, so transfers stay outside.
        let run_all = |launches: Vec<&Launch>| {
            let parts = launches.into_iter().flat_map(Launch::parts);
            let tasks: Vec<_> = parts.map(|launch| &launch.task).collect();
            rayon::scope(|_| tasks.into_iter().for_each(run));
        };
        let mut waiting = Vec::new();
        for work in &self.work {
            match work {
                Work::Launch(launch) => waiting.push(launch),
                Work::Overlap(transfer, meanwhile) => {
                    waiting.extend(&transfer.before);
                    run_all(waiting);
                    self.pass(&transfer.traffic, &mut || {
                        run_all(meanwhile.iter().collect())
                    });
                    waiting = transfer.after.iter().collect();
                }
            }
        }
        run_all(waiting);
        Ok(())
    }

    fn profile(&self) -> Result<Vec<Timing>> {
        let timed = |launch: &Launch| {
            let task = &launch.task;
            launch.took(rayon::scope(|_| {
                let start = Instant::now();
                run(task);
                start.elapsed()
            }))
        };
        let mut times = Vec::new();
        for work in &self.work {
            match work {
                Work::Launch(launch) => times.extend(launch.parts().map(timed)),
                Work::Overlap(transfer, meanwhile) => {
                    times.extend(transfer.before.iter().map(timed));
                    let start = Instant::now();
                    self.pass(&transfer.traffic, &mut || ());
                    times.push(Timing::of_traffic(start.elapsed()));
                    let rest = meanwhile.iter().chain(&transfer.after);
                    times.extend(rest.flat_map(Launch::parts).map(timed));
                }
            }
        }
        Ok(times)
    }
}

fn run(task: &Task) {
    thread_local!(static SCRATCH: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) });
    let pieces = task
        .teams
        .min(PIECES_PER_THREAD * rayon::current_num_threads());
    (0..pieces)
        .into_par_iter()
        .with_max_len(1)
        .for_each(|piece| {
            SCRATCH.with_borrow_mut(|scratch| {
                let words = task.shape.scratch_words;
                scratch.resize(
                    scratch.len().max(words + CACHE_LINE / size_of::<f64>()),
                    0.0,
                );
                // A vector that straddles two lines is slow to store, and to load again.
                let unaligned = scratch.as_ptr().align_offset(CACHE_LINE);
                // SAFETY: the scratch is this thread's own, and stays borrowed while the teams run.
                let scratch = unsafe { View::new(scratch[unaligned..].as_mut_ptr(), words) };
                let teams = piece * task.teams / pieces..(piece + 1) * task.teams / pieces;
                // SAFETY: only this backend has tasks run, and the scratch has the words of the shape.
                let run = |teams| unsafe { task.call.run_on_cpu(teams, task.teams, scratch) };
                match &task.numbers {
                    None => run(teams),
                    Some(numbers) => (numbers[teams].iter())
                        .for_each(|&team| run(team as usize..team as usize + 1)),
                }
            });
        });
}
