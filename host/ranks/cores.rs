//! Shares a machine's cores among the ranks on it.

use std::num::NonZeroUsize;

use super::World;
use crate::error::Result;

impl World {
    /// Collective: how many threads this rank should start.
    pub fn share_of_cores(&self) -> Result<usize> {
        // Only ranks on the launcher's own machine can see its command line.
        if !self.any(binding::was_chosen())? {
            binding::undo();
        }
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Ok((cores / self.sharers(&binding::allowed_cores())?).max(1))
    }

    /// Collective: how many ranks on this machine, with this one, have the same `resource`.
    pub fn sharers(&self, resource: &[u8]) -> Result<usize> {
        let machine = rustix::system::uname();
        let own = xxhash_rust::xxh3::xxh3_64(&[machine.nodename().to_bytes(), resource].concat());
        Ok(self
            .gather(own)?
            .into_iter()
            .filter(|&other| other == own)
            .count())
    }
}

/// Left to itself, Open MPI binds each of a few ranks to a single core.
#[cfg(target_os = "linux")]
mod binding {
    use std::{env, fs, iter};

    use rustix::process::{Pid, getppid};
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    const MOST_THREADS_PER_CORE: u32 = 4;
    /// What the launchers of versions 4 and 5 set.
    const LAUNCHED: [&str; 2] = ["OMPI_MCA_orte_bound_at_launch", "PRTE_LAUNCHED"];
    /// Version 4 turns its options into the first four, and 5 reads the rest.
    const VARIABLES: [&str; 7] = [
        "OMPI_MCA_hwloc_base_binding_policy",
        "OMPI_MCA_rmaps_base_mapping_policy",
        "OMPI_MCA_hwloc_base_cpu_list",
        "OMPI_MCA_orte_rankfile",
        "PRTE_MCA_hwloc_default_binding_policy",
        "PRTE_MCA_rmaps_default_mapping_policy",
        "PRTE_MCA_hwloc_default_cpu_list",
    ];
    /// Version 5 leaves no trace of these but in its command line.
    const OPTIONS: [&str; 7] = [
        "bind-to", "bindto", "map-by", "mapby", "cpu-set", "cpu-list", "rankfile",
    ];

    fn is_set(variable: &str) -> bool {
        env::var_os(variable).is_some()
    }

    /// Open MPI's process and its cores, if it has bound this one to a core. A script may be in between.
    fn launcher() -> Option<(Pid, CpuSet)> {
        let own = sched_getaffinity(None).ok()?.count();
        if !LAUNCHED.into_iter().any(is_set) || own > MOST_THREADS_PER_CORE {
            return None;
        }
        let status = |process: &Pid, key: &str| {
            let text =
                fs::read_to_string(format!("/proc/{}/status", process.as_raw_nonzero())).ok()?;
            Some(
                text.lines()
                    .find_map(|line| line.strip_prefix(key))?
                    .trim()
                    .to_owned(),
            )
        };
        let parent = |process: &Pid| Pid::from_raw(status(process, "PPid:")?.parse().ok()?);
        let is_launcher = |process: &Pid| {
            let name = status(process, "Name:").unwrap_or_default();
            ["mpirun", "mpiexec", "orte", "prte"]
                .iter()
                .any(|stem| name.starts_with(stem))
        };
        let process = iter::successors(getppid(), parent).find(is_launcher)?;
        Some((process, sched_getaffinity(Some(process)).ok()?))
    }

    /// Whether the user asked for the binding.
    pub fn was_chosen() -> bool {
        let read = |(process, _): (Pid, _)| {
            fs::read(format!("/proc/{}/cmdline", process.as_raw_nonzero())).ok()
        };
        let command = launcher().and_then(read).unwrap_or_default();
        let is_option = |word: &str| {
            let name = word.trim_start_matches('-');
            name != word && OPTIONS.iter().any(|option| name.starts_with(option))
        };
        VARIABLES.into_iter().any(is_set)
            || String::from_utf8_lossy(&command).split('\0').any(is_option)
    }

    /// Takes back the cores that the launcher may use.
    pub fn undo() {
        if let Some((_, cores)) = launcher() {
            sched_setaffinity(None, &cores).ok();
        }
    }

    pub fn allowed_cores() -> Vec<u8> {
        let flags = |cores: CpuSet| {
            (0..CpuSet::MAX_CPU)
                .map(|core| u8::from(cores.is_set(core)))
                .collect()
        };
        sched_getaffinity(None).map_or(Vec::new(), flags)
    }
}

/// Elsewhere ranks are not bound.
#[cfg(not(target_os = "linux"))]
mod binding {
    pub fn was_chosen() -> bool {
        false
    }

    pub fn undo() {}

    pub fn allowed_cores() -> Vec<u8> {
        Vec::new()
    }
}
