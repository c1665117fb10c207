//! Drivers, GPUs and peers that fail. A mock takes the place of NVIDIA's libraries.

#[expect(dead_code, reason = "the flow tests use the rest")]
#[path = "flow/support/mod.rs"]
mod support;

use std::process::Command;

use tempfile::{TempDir, tempdir};

use crate::support::check_all;
use crate::support::process::{Process, compile, eider, launched};

struct Mock(TempDir);

impl Mock {
    fn new() -> Self {
        let folder = tempdir().unwrap();
        for name in ["libcuda.so.1", "libnccl.so.2"] {
            compile("mock_gpu.c", &folder.path().join(name));
        }
        Self(folder)
    }

    /// A run with these variables, which has the mock's GPU if they give it a UUID.
    fn rank(&self, variables: &[&str]) -> Command {
        let run = eider(&[
            "run",
            "cases/sod.toml",
            "--threads",
            "1",
            "--set",
            "parallel.exchange=nccl",
        ]);
        let mut command = Command::new("env");
        command.current_dir(run.get_current_dir().unwrap());
        command.arg("CUDA_VISIBLE_DEVICES=").args(variables);
        if variables
            .iter()
            .any(|variable| variable.starts_with("UUID="))
        {
            let others = std::env::var("LD_LIBRARY_PATH").unwrap_or_default();
            command.arg(format!(
                "LD_LIBRARY_PATH={}:{others}",
                self.0.path().display()
            ));
        }
        command.arg(run.get_program()).args(run.get_args());
        command.arg("--output").arg(self.0.path().join("out"));
        command
    }

    fn pair(&self, first: &[&str], second: &[&str]) -> Process {
        let (mut both, second) = (launched(1, &self.rank(first)), self.rank(second));
        Process::run(both.args([":", "-np", "1", "env"]).args(second.get_args()))
    }
}

#[test]
fn any_status_of_the_driver_is_an_ordinary_error() {
    let mock = Mock::new();
    check_all([46, 226, 810, 123_456], |status| {
        let mut command = mock.rank(&["UUID=a", &format!("STATUS={status}")]);
        Process::run(&mut command).expect(1, &["the GPU failed", &format!("CUDA status {status}")]);
    });
}

#[test]
fn a_rank_without_a_gpu_is_named() {
    let (mock, with) = (Mock::new(), ["UUID=a", "STATUS=2"]);
    mock.pair(&with, &[])
        .expect(1, &["some ranks have a GPU, but not all", "rank 1, on"]);
    mock.pair(&[], &with)
        .expect(1, &["some ranks have a GPU, but not all", "rank 0, on"]);
}

#[test]
fn ranks_that_each_see_one_gpu_share_it_only_if_it_is_the_same() {
    let (mock, first) = (Mock::new(), ["UUID=a", "STATUS=2"]);
    mock.pair(&first, &first)
        .expect(2, &["NCCL needs a GPU for each rank"]);
    mock.pair(&first, &["UUID=b", "STATUS=2"])
        .expect(1, &["the GPU is out of memory"]);
}

#[test]
fn a_lost_peer_ends_a_run_that_waits_in_the_driver() {
    let process = Mock::new().pair(&["UUID=a"], &["UUID=b"]);
    process.expect(1, &["another rank was lost", "the peer has gone"]);
}
