//! `eider run`: sets a case up, from the start or a checkpoint, and says how its run ended.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::recorder::{Destination, Recorder};
use super::stepping::Stepper;
use super::stop::{self, Stop};
use super::{Ending, Hardware, Overrides, note, print, simulate};
use crate::backend::Device;
use crate::error::Result;
use crate::flow::Solver;
use crate::output::{Identity, Occasion, Restart, Status, Summary};
use crate::ranks::{Reduction, World};
use crate::simulation::Simulation;
use crate::solution::Readout;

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
    let case = super::load_case(&options.case, &options.overrides)?;
    let default_path = Path::new("out").join(&case.name);
    let mut destination = Destination {
        world,
        path: options.output.as_ref().unwrap_or(&default_path),
        overwrite: options.overwrite,
    };
    let path = destination.path;
    let load = || {
        case.mhd
            .is_none()
            .then(|| Solver::load_mesh(&case, world, 1))
            .transpose()
    };
    let (device, mesh) = options.hardware.open_while(world, load)?;
    let restart = find_restart(options.restart.as_deref(), &mut destination)?;
    let mut solver = simulate(&case, &device, mesh)?;
    if world.size() > 1 {
        note(solver.partition_stats());
    }
    let mesh = solver.mesh();
    let identity = Identity::new(&case, &mesh, world)?;
    if let Some(restart) = &restart {
        resume(&mut *solver, restart, &identity)?;
        if !solver.clock().is_running() && restart.is_end_of(path, &case)? {
            note("the run was already done, so its folder is left as it is");
            return report("done", &*solver, None, &solver.state_hash()?, path)
                .map(|()| Ending::Done);
        }
    }

    let mut summary = first_summary(&*solver, &device)?;
    let recorder = Recorder::new(
        &case,
        &mesh,
        identity,
        &*solver,
        &destination,
        restart.as_ref(),
    )?;
    let is_in_place = restart.is_some_and(|restart| restart.is_in_place);
    let which = if is_in_place {
        "the files that this restart replaces"
    } else {
        "the results of an earlier run"
    };
    if let Some(earlier) = recorder.folder.moved_aside() {
        note(format!("{which} are now in {}", earlier.display()));
    }
    let mut stepper = Stepper {
        case: &case,
        world,
        solver,
        recorder,
        stepping: Duration::ZERO,
    };
    let started = stepper.recorder.folder.write_summary(&summary);
    let stepped = world.agree(started.and_then(|()| stepper.step_to_end()));
    let stop = conclude(&mut stepper, &mut summary, stepped, path)?;

    let (solver, pace) = (&*stepper.solver, Some(summary.ms_per_step));
    if let Some(uses @ 1..) = summary.floor_uses {
        note(format!(
            "warning: a density or pressure was raised to its floor {uses} times, which adds mass or energy"
        ));
    }
    if let Some(stop) = stop {
        // The reason may be that the terminal has gone.
        report("stopped", solver, pace, &summary.state_hash, path).ok();
        note(format!(
            "{stop} ended the run early; to go on, run it again with --restart latest"
        ));
        return Ok(Ending::Stopped);
    }
    if summary.converged == Some(false) {
        let residual = solver.clock().residual;
        note(format!(
            "warning: the residual is {residual:.2e}, still above `tolerance`; raise `steps` in [time] to go further"
        ));
    }
    report("done", solver, pace, &summary.state_hash, path).map(|()| Ending::Done)
}

fn find_restart(choice: Option<&Path>, to: &mut Destination) -> Result<Option<Restart>> {
    let Some(choice) = choice else {
        return Ok(None);
    };
    if choice != Path::new("latest") {
        return Restart::from_file(to.world, choice, to.path).map(Some);
    }
    let restart = Restart::latest(to.world, to.path, |path, reason| {
        note(format!(
            "warning: passing over {}: {reason}",
            path.display()
        ));
        // The fault may be the disk's, and pass.
        to.overwrite = false;
    })?;
    if restart.is_none() {
        note(format!(
            "{} has no checkpoint to go on from, so the run starts from the beginning",
            to.path.display()
        ));
    }
    Ok(restart)
}

fn resume(solver: &mut dyn Simulation, restart: &Restart, identity: &Identity) -> Result<()> {
    let mut solution = solver.solution()?;
    restart.fill(identity, &mut solution)?;
    solver.resume(&solution)?;
    solver.judge_convergence()?;
    let clock = solver.clock();
    note(format!(
        "restarting from {}, at step {} and t = {:?}",
        restart.path().display(),
        clock.step,
        clock.time
    ));
    if clock.step > clock.last_step || clock.time > clock.end {
        note("warning: that is past the case's `end` or `steps`, which count from the start");
    }
    Ok(())
}

fn first_summary(solver: &dyn Simulation, device: &Device) -> Result<Summary> {
    let (cells, lowered) = (solver.mesh().total_cells, solver.counts()?.lowered_cells);
    if lowered > 0 {
        note(format!(
            "{lowered} of {cells} cells use a lower degree, because their stencils allow no higher"
        ));
    }
    let world = device.world();
    Ok(Summary {
        status: Status::Running,
        steps: solver.clock().step,
        time: solver.clock().time,
        cells,
        device: device.name(),
        ranks: world.size(),
        peak_device_bytes: world.combine(device.peak_bytes() as u64, Reduction::Max)?,
        setup_seconds: stop::elapsed().as_secs_f64(),
        lowered_cells: lowered,
        ..Summary::default()
    })
}

/// Writes the last good state and the summary, however the steps ended.
fn conclude(
    stepper: &mut Stepper,
    summary: &mut Summary,
    stepped: Result<Option<Stop>>,
    path: &Path,
) -> Result<Option<Stop>> {
    let saved = save_last_state(stepper, summary, &stepped);
    let clock = stepper.solver.clock();
    if stepped.is_err() && saved.is_ok() {
        note(format!(
            "the last good state, of step {}, is in {}",
            clock.step,
            path.display()
        ));
    }
    let outcome = stepped.and_then(|stop| saved.map(|()| stop));
    let steps_taken = clock.step - summary.steps;
    summary.status = match outcome {
        Ok(None) => Status::Done,
        Ok(Some(_)) => Status::Stopped,
        Err(_) => Status::Failed,
    };
    summary.error = outcome.as_ref().err().map(ToString::to_string);
    (summary.steps, summary.time) = (clock.step, clock.time);
    summary.repeated_steps = clock.repeated_steps;
    summary.converged = clock
        .is_steady()
        .then(|| outcome.is_ok() && clock.has_converged());
    summary.ms_per_step = 1e3 * stepper.stepping.as_secs_f64() / steps_taken.max(1) as f64;
    let written = stepper.recorder.folder.write_summary(summary);
    outcome.and_then(|stop| written.map(|()| stop))
}

/// Tries every file even if one fails, so that as much as possible is kept. The checkpoint comes
/// first, as a kill may follow a signal at any moment, and a restart can make the others from it.
fn save_last_state(
    stepper: &mut Stepper,
    summary: &mut Summary,
    stepped: &Result<Option<Stop>>,
) -> Result<()> {
    let (world, solver, recorder) = (stepper.world, &*stepper.solver, &mut stepper.recorder);
    let with_snapshot = stepper.case.output.snapshots || stepped.is_err();
    let mut saved = Ok(());
    if with_snapshot || matches!(stepped, Ok(Some(_))) {
        saved = world.agree(recorder.checkpoint(solver, Occasion::Milestone));
    }
    saved = saved.and(world.agree(recorder.history(solver)));
    if with_snapshot {
        let snapshot = |state: Readout| recorder.snapshot(solver, solver.clock().time, &state);
        saved = saved.and(world.agree(solver.read_out().and_then(snapshot)));
    }
    saved = saved.and(recorder.folder.finish_snapshots());
    if saved.is_ok() && matches!(stepped, Ok(None)) {
        recorder.prune();
    }
    let mut measure = || {
        summary.state_hash = solver.state_hash()?;
        solver.warnings()?.into_iter().for_each(note);
        let counts = solver.counts()?;
        (summary.troubled_share, summary.floor_uses) = (counts.troubled_share, counts.floor_uses);
        Ok(())
    };
    saved.and(world.agree(measure()))
}

fn report(
    status: &str,
    solver: &dyn Simulation,
    ms_per_step: Option<f64>,
    hash: &str,
    path: &Path,
) -> Result<()> {
    let (steps, time) = (solver.clock().step, solver.clock().time);
    let pace = ms_per_step.map_or(String::new(), |ms| format!(", {ms:.3} ms a step"));
    print(format!(
        "{status}: {steps} steps to t = {time:?}{pace}\nstate_hash: {hash}\noutput: {}",
        path.display()
    ))
}
