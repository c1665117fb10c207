//! `eider run`: drives a simulation, shows what it says, and stops it on a signal.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::progress::ProgressDisplay;
use super::{Ending, Hardware, Overrides, note, print, stop, warn};
use crate::error::Result;
use crate::ranks::World;
use crate::simulation::{self, Case, Event, Outcome, Restart, Simulation, Stop, Until};

#[derive(clap::Args)]
pub struct Options {
    /// The case file
    case: PathBuf,
    #[command(flatten)]
    hardware: Hardware,
    /// The output folder [default: out/<case name>]
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Go on from a checkpoint, or from the latest in the output folder if it has any
    #[arg(long, value_name = "FILE|latest")]
    restart: Option<PathBuf>,
    /// Delete an earlier run's files from the output folder, instead of moving them aside
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(options: &Options, world: &World) -> Result<Ending> {
    let overrides: Vec<_> = options.overrides.set.iter().map(String::as_str).collect();
    let case = Case::load(&options.case, &overrides)?;
    let path = options
        .output
        .clone()
        .unwrap_or_else(|| Path::new("out").join(case.name()));
    let restart = |choice: &PathBuf| {
        if choice == Path::new("latest") {
            Restart::Latest
        } else {
            Restart::File(choice.clone())
        }
    };
    let settings = simulation::Options {
        device: options.hardware.device,
        output: Some(path.clone()),
        overwrite: options.overwrite,
        restart: options.restart.as_ref().map(restart),
    };
    options.hardware.start_threads(world)?;
    let mut display = None;
    let mut simulation = Simulation::on_ranks(case, settings, world, stop::started(), |event| {
        show(event, &mut display)
    })?;
    let outcome = simulation.run(Until::End, |event| {
        show(event, &mut display);
        if stop::is_signalled() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    drop(display);
    let (outcome, hash) = (outcome?, simulation.state_hash()?);
    let report = |status: &str| {
        let (steps, time) = (simulation.steps(), simulation.time());
        let pace = simulation
            .ms_per_step()
            .map_or(String::new(), |ms| format!(", {ms:.3} ms a step"));
        let (progress, mut answer) = (simulation.progress(), String::new());
        if let (Some(residual), Some(has_converged)) = (progress.residual, simulation.converged()) {
            let side = if has_converged { "within" } else { "above" };
            answer += &format!("\nresidual: {residual:.2e}, {side} the tolerance");
        }
        if let Some([lift, drag, moment]) = progress.loads {
            answer += &format!("\nloads: cl = {lift:.5}, cd = {drag:.6}, cm = {moment:.5}");
        }
        print(format!(
            "{status}: {steps} steps to t = {time:?}{pace}{answer}\nstate_hash: {hash}\noutput: {}",
            path.display()
        ))
    };
    let reason = match outcome {
        Outcome::Finished | Outcome::Reached => return report("done").map(|()| Ending::Done),
        Outcome::Stopped(Stop::WallLimit) => "wall_limit",
        Outcome::Stopped(Stop::Asked) => stop::signal_name(world)?,
    };
    // The reason may be that the terminal has gone.
    report("stopped").ok();
    note(format!(
        "{reason} ended the run early; to go on, run it again with --restart latest"
    ));
    Ok(Ending::Stopped)
}

fn show(event: Event, display: &mut Option<ProgressDisplay>) {
    let say = |display: &Option<ProgressDisplay>, line: &dyn Fn()| match display {
        Some(display) => display.above(line),
        None => line(),
    };
    match event {
        Event::Progress(progress) => display
            .get_or_insert_with(|| ProgressDisplay::new(&progress))
            .show(&progress),
        Event::Note(text) => say(display, &|| note(&text)),
        Event::Warning(text) => say(display, &|| warn(&text)),
    }
}
