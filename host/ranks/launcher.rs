//! What a launcher's environment variables say of the job that this process is in.

use crate::error::Error;

/// Each launcher's variable for the number of processes that it started. One may run inside
/// another's job, so the innermost comes first.
const SIZES: [(&str, &str); 3] = [
    ("OMPI_COMM_WORLD_SIZE", "Open MPI's mpirun"),
    ("PMI_SIZE", "a PMI launcher, such as MPICH's mpiexec,"),
    (SLURM_TASKS, "Slurm's srun"),
];
const SLURM_TASKS: &str = "SLURM_STEP_NUM_TASKS";
/// What gives a process its place: Open MPI's own, then those of PMIx and PMI.
const RANKS: [&str; 3] = ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"];

/// Evidence that this process is one of several.
pub struct Launcher {
    name: &'static str,
    variable: &'static str,
    value: usize,
}

fn number(variable: &str) -> Option<usize> {
    std::env::var(variable).ok()?.trim().parse().ok()
}

/// Whether a launcher has offered MPI a way to join a job, of whatever size.
#[cfg(feature = "mpi")]
pub fn offers_place() -> bool {
    RANKS.into_iter().any(|name| number(name).is_some())
}

impl Launcher {
    pub fn find() -> Option<Self> {
        // With `srun --pty`, one task has a shell, and starts programs alone.
        let is_shell = number("SLURM_PTY_PORT").is_some();
        let sizes = SIZES
            .into_iter()
            .filter(|(variable, _)| !(is_shell && *variable == SLURM_TASKS));
        let read = |(variable, name)| {
            Some(Self {
                name,
                variable,
                value: number(variable)?,
            })
        };
        match sizes.filter_map(read).next() {
            Some(size) => (size.value > 1).then_some(size),
            None => {
                let mut ranks = RANKS
                    .into_iter()
                    .filter_map(|rank| read((rank, "a launcher")));
                ranks.find(|rank| rank.value > 0)
            }
        }
    }

    /// For a process that is alone all the same, and so would run the whole case.
    pub fn refusal(&self, reason: &str, remedy: &str) -> Error {
        let Self {
            name,
            variable,
            value,
        } = self;
        Error::input(format!("{name} started several processes, but {reason}"))
            .at(format!("{variable}={value}"))
            .help(format!(
                "{remedy}; for separate runs, start each with  env -u {variable} eider"
            ))
    }
}
