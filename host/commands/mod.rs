//! The command line. Results go to standard output; progress and errors to standard error.

mod bench;
mod check;
mod plot;
mod progress;
mod recorder;
mod run;
mod verify;

use std::fmt::Display;
use std::io::Write;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser};

use crate::backend::{Device, DeviceChoice};
use crate::error::{Error, Fault, Result};
use crate::output;

/// High-order finite volumes for compressible flow, with the same bits on CPUs and NVIDIA GPUs
#[derive(Parser)]
#[command(name = "eider", version)]
enum Command {
    /// Run a case
    Run(run::Options),
    /// Check a case or a mesh without stepping
    Check(check::Options),
    /// Compare the final states of two output folders or checkpoints; exit 0 if bit-identical
    Diff { a: PathBuf, b: PathBuf },
    /// Draw a run's last snapshot or its history as a PNG
    Plot(plot::Options),
    /// Run every kernel on the GPU and the CPU over small cases, and compare the bits
    Verify(Hardware),
    /// Run the benchmark set
    Bench(bench::Options),
}

#[derive(Args)]
struct Hardware {
    /// Where to run
    #[arg(long, value_enum, default_value = "auto")]
    device: DeviceChoice,
    /// CPU threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU16>,
}

impl Hardware {
    /// Starts the threads, opens the device and says which it is.
    fn open(&self) -> Result<Device> {
        if let Some(threads) = self.threads {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads.get().into())
                .build_global()
                .map_err(|error| {
                    Error::input(format!("cannot start {threads} threads: {error}"))
                        .at("--threads")
                        .help("ask for fewer")
                })?;
        }
        let (device, why_no_gpu) = Device::open(self.device)?;
        note(format!(
            "device: {}{}",
            device.name(),
            why_no_gpu.map_or(String::new(), |reason| format!(", because {reason}"))
        ));
        Ok(device)
    }
}

#[derive(Args)]
struct Overrides {
    /// Replace a key of the case file, as in time.steps=10; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

/// Runs the command that the process's arguments give, and returns its exit status.
pub fn main() -> ExitCode {
    let succeeded = match Command::parse() {
        Command::Run(options) => run::run(&options).map(|()| true),
        Command::Check(options) => check::check(&options).map(|()| true),
        Command::Diff { a, b } => output::diff(&a, &b)
            .and_then(|difference| print(&difference).map(|()| difference.identical)),
        Command::Plot(options) => plot::plot(&options).map(|()| true),
        Command::Verify(hardware) => verify::verify(&hardware),
        Command::Bench(options) => bench::bench(&options).map(|()| true),
    };
    match succeeded {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            note(&error);
            ExitCode::from(if error.fault == Fault::Input { 2 } else { 1 })
        }
    }
}

/// Writes a result. A reader that has gone away, such as `head`, is no error.
fn print(result: impl Display) -> Result<()> {
    match writeln!(std::io::stdout(), "{result}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(Error::run(format!(
            "cannot write to standard output: {error}"
        ))),
        _ => Ok(()),
    }
}

fn print_json(result: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(result).map_err(Error::run)?)
}

/// Writes a message. A run must not end because its log cannot be written.
fn note(message: impl Display) {
    let _ = writeln!(std::io::stderr(), "{message}");
}
