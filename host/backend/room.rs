//! How much of the host's memory this process may use.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::{Resource, getrlimit};

use crate::error::Result;
use crate::ranks::World;

#[derive(Clone, Debug, PartialEq)]
pub struct Room {
    pub bytes: usize,
    /// Words for what sets it, unless that is the machine's memory.
    pub limit: Option<&'static str>,
    /// The cgroup that it belongs to, or nothing for the whole machine.
    group: PathBuf,
}

impl Room {
    pub fn alone() -> Self {
        Self::pool().within_addresses()
    }

    /// Collective: an even share for each rank in the same cgroup, or else on the same machine.
    pub fn shared(world: &World) -> Result<Self> {
        let mut room = Self::pool();
        room.bytes /= world.sharers(room.group.as_os_str().as_encoded_bytes())?;
        Ok(room.within_addresses())
    }

    fn pool() -> Self {
        let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let in_group = tightest_group(&groups, Path::new("/sys/fs/cgroup"));
        let machine = Self {
            bytes: machine_bytes(),
            limit: None,
            group: PathBuf::new(),
        };
        in_group
            .filter(|room| room.bytes < machine.bytes)
            .unwrap_or(machine)
    }

    fn within_addresses(self) -> Self {
        match address_limit().filter(|&bytes| bytes < self.bytes) {
            Some(bytes) => Self {
                bytes,
                limit: Some("`ulimit -v`"),
                ..self
            },
            None => self,
        }
    }
}

/// In bytes.
pub fn address_limit() -> Option<usize> {
    getrlimit(Resource::As).current.map(|bytes| bytes as usize)
}

#[cfg(target_os = "linux")]
fn machine_bytes() -> usize {
    let system = rustix::system::sysinfo();
    (system.totalram + system.totalswap) as usize * system.mem_unit as usize
}

#[cfg(not(target_os = "linux"))]
fn machine_bytes() -> usize {
    1 << 38
}

/// The least limit among a process's cgroups and those above them, of version 1 or 2. A container
/// may have its own mounted as the root, and then lacks the folders below.
fn tightest_group(groups: &str, mount: &Path) -> Option<Room> {
    let limits = groups.lines().filter_map(|line| {
        let [_, controllers, path] = line.splitn(3, ':').collect::<Vec<_>>()[..] else {
            return None;
        };
        let (root, file) = match controllers {
            "" => (mount.to_owned(), "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                (mount.join("memory"), "memory.limit_in_bytes")
            }
            _ => return None,
        };
        let read = move |group: &Path| {
            let text = fs::read_to_string(root.join(group).join(file)).ok()?;
            Some(Room {
                bytes: text.trim().parse().ok()?,
                limit: Some("the job's cgroup"),
                group: Path::new("/").join(group),
            })
        };
        Some(
            Path::new(path.trim_start_matches('/'))
                .ancestors()
                .filter_map(read),
        )
    });
    limits
        .flatten()
        .min_by_key(|room| (room.bytes, room.group.as_os_str().len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_cgroup_counts_in_either_version() {
        let mount = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("memory.max", "9000\n"),
            ("slurm/job_7/memory.max", "4000\n"),
            ("slurm/job_7/step_0/memory.max", "max\n"),
            ("memory/old/memory.limit_in_bytes", "2000\n"),
        ] {
            let path = mount.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        for (groups, expected) in [
            ("0::/slurm/job_7/step_0\n", Some((4000, "/slurm/job_7"))),
            ("0::/docker/outside\n", Some((9000, "/"))),
            ("5:cpu:/x\n4:memory:/old/task\n", Some((2000, "/old"))),
            ("5:cpu:/x\n", None),
        ] {
            let found = tightest_group(groups, mount.path()).map(|room| (room.bytes, room.group));
            assert_eq!(
                found,
                expected.map(|(bytes, group)| (bytes, group.into())),
                "{groups}"
            );
        }
    }
}
