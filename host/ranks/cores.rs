//! Shares a machine's cores among the ranks on it.

use std::num::NonZeroUsize;

use super::World;
use crate::error::Result;

impl World {
    /// Collective: how many threads this rank should start.
    pub fn share_of_cores(&self) -> Result<usize> {
        let allowed = allowed_cores();
        let everyone = self.gather(allowed)?;
        let rivals = everyone.iter().filter(|&&other| other == allowed).count();
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Ok((cores / rivals).max(1))
    }
}

/// A hash of the machine and the cores of it that this process may use.
#[cfg(target_os = "linux")]
fn allowed_cores() -> u64 {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    // Left to itself, Open MPI binds each of one or two ranks to a single core. Unless the user
    // chose a binding, take back what the launcher may use.
    let is_set = |name: &str| std::env::var_os(name).is_some();
    if is_set("OMPI_MCA_orte_bound_at_launch")
        && !BINDING_VARIABLES.into_iter().any(is_set)
        && sched_getaffinity(None).is_ok_and(|own| own.count() <= MOST_THREADS_PER_CORE)
        && let Ok(launcher) = sched_getaffinity(rustix::process::getppid())
    {
        sched_setaffinity(None, &launcher).ok();
    }
    let mut bytes = rustix::system::uname().nodename().to_bytes().to_vec();
    if let Ok(cores) = sched_getaffinity(None) {
        bytes.extend((0..CpuSet::MAX_CPU).map(|core| u8::from(cores.is_set(core))));
    }
    xxhash_rust::xxh3::xxh3_64(&bytes)
}

#[cfg(target_os = "linux")]
const MOST_THREADS_PER_CORE: u32 = 4;
/// What `--bind-to`, `--map-by`, `--cpu-set` and `--rankfile` set.
#[cfg(target_os = "linux")]
const BINDING_VARIABLES: [&str; 4] = [
    "OMPI_MCA_hwloc_base_binding_policy",
    "OMPI_MCA_rmaps_base_mapping_policy",
    "OMPI_MCA_hwloc_base_cpu_list",
    "OMPI_MCA_orte_rankfile",
];

/// Elsewhere ranks are not bound, and are taken to be on one machine.
#[cfg(not(target_os = "linux"))]
fn allowed_cores() -> u64 {
    0
}
