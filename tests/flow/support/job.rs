//! A run in the background, to be watched and signalled.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::case::Case;
use super::process::Process;
use super::run::Run;

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Job {
    command: Command,
    child: Child,
    pub folder: TempDir,
}

impl Job {
    pub fn start(case: &Case, folder: TempDir) -> Self {
        Self::of_command(case.run_command(folder.path()), folder)
    }

    pub fn of_command(mut command: Command, folder: TempDir) -> Self {
        command.stdin(Stdio::null());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Self {
            child: command.spawn().unwrap(),
            command,
            folder,
        }
    }

    /// Waits until this holds of the output folder, or the run has ended.
    pub fn wait_until(&mut self, holds: impl Fn(&Path) -> bool) {
        let start = Instant::now();
        while !holds(self.folder.path()) && !self.has_ended() {
            if start.elapsed() > PATIENCE {
                self.signal(Signal::KILL);
                panic!("{:?} hangs", self.command);
            }
            std::thread::sleep(Duration::from_micros(200));
        }
    }

    /// Waits until the history has a row for this step or a later one.
    pub fn wait_for_step(&mut self, step: u64) {
        self.wait_until(|folder| {
            let text = fs::read_to_string(folder.join("history.csv")).unwrap_or_default();
            let last = text.lines().last().and_then(|row| row.split_once(','));
            last.is_some_and(|(last, _)| last.parse().is_ok_and(|last: u64| last >= step))
        });
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Does nothing if the run has ended.
    pub fn signal(&mut self, signal: Signal) {
        if !self.has_ended() {
            kill_process(Pid::from_child(&self.child), signal).unwrap();
        }
    }

    /// The process of a rank that `mpirun` has started.
    #[cfg(feature = "mpi")]
    pub fn rank(&self, rank: usize) -> Pid {
        let variables =
            ["OMPI_COMM_WORLD_RANK", "PMI_RANK"].map(|name| format!("\0{name}={rank}\0"));
        let has = |path: std::path::PathBuf, text: &str| {
            String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).contains(text)
        };
        let mut processes = fs::read_dir("/proc").unwrap().flatten();
        let found = processes.find(|process| {
            has(
                process.path().join("cmdline"),
                &self.folder.path().to_string_lossy(),
            ) && variables
                .iter()
                .any(|variable| has(process.path().join("environ"), variable))
        });
        let number = found.expect("the rank lives").file_name();
        Pid::from_raw(number.to_str().unwrap().parse().unwrap()).unwrap()
    }

    pub fn finish(mut self) -> Run {
        self.wait_until(|_| false);
        Run {
            process: Process::new(self.child.wait_with_output().unwrap(), &self.command),
            folder: self.folder,
        }
    }
}
