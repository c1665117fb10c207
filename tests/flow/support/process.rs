//! One call of a program.

use std::path::Path;
use std::process::{Command, Output};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

pub struct Process {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    command: String,
}

/// The binary, with the repository's root as its working folder.
pub fn eider(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_eider"));
    command.current_dir(env!("CARGO_MANIFEST_DIR"));
    command.args(arguments);
    command
}

/// `command` on this many ranks, however few the cores. A hang ends as a failure.
pub fn launched(ranks: usize, command: &Command) -> Command {
    let mut launcher = with_mpi("mpirun");
    launcher.args(["--bind-to", "none"]);
    launcher.args(["-np", &ranks.to_string()]);
    launcher.arg(command.get_program()).args(command.get_args());
    launcher
}

/// A program under which `mpirun` starts any number of ranks.
pub fn with_mpi(program: &str) -> Command {
    let mut launcher = Command::new(program);
    launcher.current_dir(env!("CARGO_MANIFEST_DIR"));
    launcher.envs([
        ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
        ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
        ("OMPI_MCA_mpi_yield_when_idle", "1"),
        // Open MPI 4 and 5. MPICH needs no leave.
        ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
        ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
        ("MPIEXEC_TIMEOUT", "300"),
    ]);
    // Launchers that share this folder can remove it under each other.
    static LAUNCHES: AtomicUsize = AtomicUsize::new(0);
    let folder = format!(
        "eider-mpi-{}-{}",
        std::process::id(),
        LAUNCHES.fetch_add(1, Ordering::Relaxed)
    );
    launcher.env(
        "OMPI_MCA_orte_top_session_dir",
        std::env::temp_dir().join(folder),
    );
    launcher
}

/// `command`, after some commands of a shell that set its limits or signals.
pub fn in_shell(preamble: &str, command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell.current_dir(command.get_current_dir().unwrap());
    shell.args(["-c", &format!("{preamble} && exec \"$@\""), "sh"]);
    shell.arg(command.get_program()).args(command.get_args());
    shell
}

/// Compiles a C file of `tests/data` into a shared library with this path.
pub fn compile(source: &str, library: &Path) {
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-o"]).arg(library);
    compiler.arg(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/data")
            .join(source),
    );
    Process::run(&mut compiler).expect(0, &[]);
}

impl Process {
    pub fn run(command: &mut Command) -> Self {
        Self::new(command.output().unwrap(), command)
    }

    pub fn new(output: Output, command: &Command) -> Self {
        Self {
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
            command: format!("{command:?}"),
        }
    }

    /// Asserts the exit status, and that each phrase was printed.
    #[track_caller]
    pub fn expect(&self, status: i32, phrases: &[&str]) -> &Self {
        let (command, printed) = (&self.command, self.stdout.clone() + &self.stderr);
        assert_eq!(self.status, Some(status), "{command}\n{printed}");
        for phrase in phrases {
            assert!(printed.contains(phrase), "no {phrase:?} in:\n{printed}");
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.expect(0, &[]).stdout).unwrap()
    }
}
