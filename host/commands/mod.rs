//! The command line. Results go to standard output; progress and errors to standard error.

mod bench;
mod check;
mod composition;
mod forecast;
mod hpcg;
mod hpcg_input;
mod hpcg_report;
mod mixture;
mod new;
mod numbers;
mod plot;
mod progress;
mod reactor;
mod run;
mod stop;
mod verify;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::Write;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::{Args, CommandFactory, Parser};

use crate::backend::{Device, DeviceChoice};
use crate::case::{self, Case};
use crate::error::{Error, Fault, Result};
use crate::output;
use crate::ranks::World;

pub use stop::{ENDING_SIGNALS, note_ignored_hangups};

/// High-order finite volumes for compressible flow, with the same bits on CPUs and NVIDIA GPUs
#[derive(Parser)]
#[command(name = "eider", version)]
enum Command {
    /// Write a built-in example as a case file, or list them
    #[command(after_help = "Example: eider new sod")]
    New(new::Options),
    /// Run a case
    #[command(after_help = "Example: eider run sod.toml --set time.end=0.1")]
    Run(run::Options),
    /// Check a case, a mesh or a mechanism, and predict a case's memory and wall time
    #[command(after_help = "Example: eider check sod.toml")]
    Check(check::Options),
    /// Compare the final states of two output folders or checkpoints; exit 0 if bit-identical
    #[command(after_help = "Example: eider diff out/on-cpu out/on-gpu")]
    Diff { a: PathBuf, b: PathBuf },
    /// Draw a run's last snapshot or its history as a PNG
    #[command(after_help = "Example: eider plot out/sod --field p")]
    Plot(plot::Options),
    /// Show the properties and reaction rates of a mixture at one state
    #[command(
        after_help = "Example: eider mixture built-in:hydrogen --T 1200 --p 101325 --X H2:2,O2:1"
    )]
    Mixture(mixture::Options),
    /// Ignite a mixture at constant volume, with the flow's own chemistry kernel
    #[command(
        after_help = "Example: eider reactor built-in:hydrogen --T 1200 --p 101325 --X H2:2,O2:1 --end 1e-3"
    )]
    Reactor(reactor::Options),
    /// Rate the device, or a cluster, with the HPCG benchmark
    #[command(after_help = "Example: mpirun -np 8 eider hpcg --size 256 256 256 --seconds 60")]
    Hpcg(hpcg::Options),
    /// Run every kernel on the GPU and the CPU over small cases, and compare the bits
    #[command(after_help = "Example: eider verify --device gpu")]
    Verify(Hardware),
    /// Run the benchmark set
    #[command(after_help = "Example: eider bench teno5_3d --json")]
    Bench(bench::Options),
    /// Write completions for a shell
    #[command(
        after_help = "Example: eider completions bash > ~/.local/share/bash-completion/completions/eider"
    )]
    Completions { shell: clap_complete::Shell },
    /// Write a JSON Schema of case files, for editors
    #[command(after_help = "Example: eider schema > case.schema.json")]
    Schema,
}

#[derive(Args)]
struct Hardware {
    /// Where to run
    #[arg(long, value_enum, default_value = "auto")]
    device: DeviceChoice,
    /// CPU threads of each rank [default: its share of the cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU16>,
}

impl Hardware {
    /// Starts the threads, opens the device and says which it is.
    fn open(&self, world: &World) -> Result<Device> {
        self.start_threads(world)?;
        let (device, description) = Device::open(self.device, world)?;
        note(description);
        Ok(device)
    }

    fn start_threads(&self, world: &World) -> Result<()> {
        let share = world.share_of_cores()?;
        let threads = self.threads.map(|threads| threads.get().into());
        if let Some(threads) = threads.or((world.size() > 1).then_some(share)) {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build_global()
                .map_err(|error| {
                    Error::input(format!("cannot start {threads} threads: {error}"))
                        .at("--threads")
                        .help("ask for fewer")
                })?;
        }
        Ok(())
    }
}

fn load_case(path: &Path, overrides: &Overrides) -> Result<Rc<Case>> {
    let case = case::load(path, &overrides.set)?;
    case.warnings().into_iter().for_each(warn);
    Ok(case.into())
}

#[derive(Args)]
struct Overrides {
    /// Replace a key of the case file, as in time.steps=10; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

/// How a command ended, short of an error. The values are exit statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Ending {
    Done = 0,
    /// A comparison found a difference.
    Different = 1,
    /// The run stopped early, with a checkpoint.
    Stopped = 3,
}

impl Ending {
    fn of_comparison(is_same: bool) -> Self {
        if is_same { Self::Done } else { Self::Different }
    }
}

/// Set on every rank but the leader, so that each message appears once.
static IS_SILENT: AtomicBool = AtomicBool::new(false);

fn is_silent() -> bool {
    IS_SILENT.load(Ordering::Relaxed)
}

/// Runs the command that the process's arguments give, and returns its exit status.
pub fn main() -> ExitCode {
    command(std::env::args_os()).into()
}

/// The same for other arguments, which begin with the program's name. It sets up the process's threads,
/// signals and MPI, so a process may call it once.
pub fn command(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    crate::backend::allocator::limit_arenas();
    let command = Command::try_parse_from(arguments);
    if matches!(command, Ok(Command::Run(_))) {
        // Before MPI starts, which takes long enough for a signal to come.
        stop::listen();
    }
    let world = match World::join() {
        Ok(world) => world,
        Err(error) => return report(&error),
    };
    IS_SILENT.store(!world.is_root(), Ordering::Relaxed);
    let command = match command {
        Ok(command) => command,
        Err(usage) => {
            let _ = world.is_root().then(|| usage.print());
            return usage.exit_code() as u8;
        }
    };
    let ending = world.agree(execute(&command, &world));
    if let Some(error) = world.stranded_by() {
        IS_SILENT.store(false, Ordering::Relaxed);
        note(error);
        world.abort(1);
    }
    match ending {
        Ok(ending) => ending as u8,
        Err(error) => report(&error),
    }
}

fn execute(command: &Command, world: &World) -> Result<Ending> {
    match command {
        Command::Run(options) => run::run(options, world),
        Command::Bench(options) => bench::bench(options, world),
        Command::Hpcg(options) => hpcg::hpcg(options, world),
        _ if world.is_root() => execute_alone(command).map_err(Error::known_here_alone),
        _ => Ok(Ending::Done),
    }
}

/// Runs a command that only the leader takes part in.
fn execute_alone(command: &Command) -> Result<Ending> {
    let done = |()| Ending::Done;
    match command {
        Command::Run(_) | Command::Bench(_) | Command::Hpcg(_) => {
            unreachable!("every rank runs these")
        }
        Command::New(options) => new::new(options).map(done),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Command::command(), "eider", &mut script);
            print(String::from_utf8_lossy(&script).trim_end()).map(done)
        }
        Command::Schema => print_json(&case::schema()).map(done),
        Command::Check(options) => check::check(options).map(done),
        Command::Diff { a, b } => {
            let difference = output::diff(a, b)?;
            print(&difference).map(|()| Ending::of_comparison(difference.identical))
        }
        Command::Mixture(options) => mixture::mixture(options).map(done),
        Command::Reactor(options) => reactor::reactor(options).map(done),
        Command::Plot(options) => plot::plot(options).map(done),
        Command::Verify(hardware) => verify::verify(hardware).map(Ending::of_comparison),
    }
}

fn report(error: &Error) -> u8 {
    note(error);
    if error.fault == Fault::Input { 2 } else { 1 }
}

/// Writes a result. A reader that has gone away, such as `head`, is no error.
fn print(result: impl Display) -> Result<()> {
    if is_silent() {
        return Ok(());
    }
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
    if !is_silent() {
        let _ = writeln!(std::io::stderr(), "{message}");
    }
}

fn warn(message: impl Display) {
    note(format!("warning: {message}"));
}
