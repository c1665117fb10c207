//! A case file and the keys that a test changes in it.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::process::{Process, eider, launched};
use super::run::Run;

#[derive(Clone, Debug)]
pub struct Case {
    file: PathBuf,
    settings: Vec<String>,
    /// Further options of `eider run`.
    options: Vec<OsString>,
    threads: usize,
    ranks: Option<usize>,
}

impl Case {
    pub fn file(file: impl Into<PathBuf>) -> Self {
        Self {
            file: file.into(),
            settings: Vec::new(),
            options: Vec::new(),
            // The tests themselves run in parallel.
            threads: 1,
            ranks: None,
        }
    }

    pub fn example(name: &str) -> Self {
        Self::file(format!("cases/{name}.toml"))
    }

    /// A gas with R = 1, and nothing else.
    pub fn blank() -> Self {
        Self::file("tests/data/blank.toml")
    }

    /// A plasma may have no `[gas]`.
    pub fn empty() -> Self {
        Self::file("tests/data/empty.toml")
    }

    pub fn set(mut self, key: &str, value: impl Display) -> Self {
        self.settings.push(format!("{key}={value}"));
        self
    }

    /// Replaces a whole table by these comma-separated keys.
    pub fn table(self, name: &str, keys: impl Display) -> Self {
        self.set(name, format!("{{ {keys} }}"))
    }

    /// Gives every side a condition of this type, with `state` if the type takes one.
    pub fn sides(self, kind: &str, state: &str) -> Self {
        let keys = match kind {
            "state" | "farfield" => format!(", {state}"),
            "wall" if !state.is_empty() => format!(", {state}"),
            _ => String::new(),
        };
        let entry = format!("[{{ on = '*', type = '{kind}'{keys} }}]");
        self.set("boundary", entry)
    }

    pub fn periodic(self, axes: std::ops::Range<usize>) -> Self {
        self.set("mesh.periodic", format!("{:?}", &["x", "y", "z"][axes]))
    }

    pub fn reconstruction(self, name: impl Display) -> Self {
        self.set("scheme.reconstruction", name)
    }

    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    pub fn option(mut self, word: impl Into<OsString>) -> Self {
        self.options.push(word.into());
        self
    }

    pub fn restart(self, from: impl Into<OsString>) -> Self {
        self.option("--restart").option(from)
    }

    /// Runs under `mpirun`.
    #[cfg(feature = "mpi")]
    pub fn ranks(mut self, ranks: usize) -> Self {
        self.ranks = Some(ranks);
        self
    }

    /// Runs the case on the CPU, and asserts that it ends well.
    #[track_caller]
    pub fn run(&self) -> Run {
        let run = self.attempt();
        run.process.expect(0, &[]);
        run
    }

    pub fn attempt(&self) -> Run {
        let folder = tempfile::tempdir().unwrap();
        let process = Process::run(&mut self.run_command(folder.path()));
        Run { process, folder }
    }

    /// The command that runs the case on the CPU, into this folder.
    pub fn run_command(&self, folder: &Path) -> Command {
        let threads = self.threads.to_string();
        let mut command = self.command(&["run", "--device", "cpu", "--threads", &threads]);
        command.arg("--output").arg(folder).args(&self.options);
        match self.ranks {
            Some(ranks) => launched(ranks, &command),
            None => command,
        }
    }

    pub fn check(&self) -> Process {
        Process::run(&mut self.command(&["check", "--json"]))
    }

    /// What `eider check` reports.
    pub fn report(&self) -> Value {
        self.check().json()
    }

    /// Any cell whose degree is lowered has a cubic.
    pub fn assert_keeps_cubics(&self) {
        let report = self.report();
        let mut regions = report["lowered_regions"].as_array().unwrap().iter();
        assert!(regions.all(|region| region["degree"] == 3), "{report}");
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = eider(arguments);
        command.arg(&self.file);
        command.args(self.settings.iter().flat_map(|setting| ["--set", setting]));
        command
    }
}
