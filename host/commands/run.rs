//! `eider run`: steps a case to its end, and writes its output folder.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use eider_device::flow::clock::{LANDING_SLACK, Status as ClockStatus};

use super::progress::Progress;
use super::recorder::{Recorder, solution};
use super::{Ending, Hardware, Overrides, note, print};
use crate::case::{self, Case};
use crate::error::Result;
use crate::flow::Solver;
use crate::mesh::Mesh;
use crate::output::{Folder, Status, Summary};
use crate::ranks::World;

/// The host looks at the device's clock about this often, and whenever output is due.
const LOOK_INTERVAL: Duration = Duration::from_millis(200);
const MOST_ATTEMPTS_PER_LOOK: u64 = 200;

#[derive(clap::Args)]
pub struct Options {
    /// The case file
    case: PathBuf,
    #[command(flatten)]
    hardware: Hardware,
    /// The output folder [default: out/<case name>]
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Delete an earlier run's files from the output folder, instead of moving them aside
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(options: &Options, world: &World) -> Result<Ending> {
    let start = Instant::now();
    let case = case::load(&options.case, &options.overrides.set)?;
    let device = options.hardware.open(world)?;
    let solver = Solver::new(&case, &device)?;
    let mesh = solver.mesh();
    let lowered = solver.table_counts().cells_lowered;
    if lowered > 0 {
        note(format!(
            "{lowered} of {} cells use a lower degree, because their stencils allow no higher",
            mesh.owned
        ));
    }

    let path = options
        .output
        .clone()
        .unwrap_or_else(|| Path::new("out").join(&case.name));
    let folder = Folder::create(&path, options.overwrite, &case)?;
    if let Some(earlier) = folder.moved_aside() {
        note(format!(
            "the results of an earlier run are now in {}",
            earlier.display()
        ));
    }
    let summary = Summary {
        status: Status::Running,
        cells: mesh.owned as u64,
        device: device.name(),
        ranks: 1,
        setup_seconds: start.elapsed().as_secs_f64(),
        peak_device_bytes: device.peak_bytes() as u64,
        lowered_cells: lowered as u64,
        ..Summary::default()
    };
    let recorder = Recorder::new(&case, &mesh, folder);
    let mut run = Run {
        case: &case,
        mesh: &mesh,
        solver,
        recorder,
        summary,
        stepping: Duration::ZERO,
    };
    let stepped = run.step_to_end();
    run.conclude(stepped, &path)?;

    if run.summary.converged == Some(false) {
        let residual = run.solver.clock().relative_residual();
        note(format!(
            "warning: the residual is {residual:.2e}, still above `tolerance`; raise `steps` in [time] to go further"
        ));
    }
    let Summary {
        steps,
        time,
        ms_per_step,
        state_hash,
        ..
    } = run.summary;
    print(format!(
        "done: {steps} steps to t = {time:?}, {ms_per_step:.3} ms a step\nstate_hash: {state_hash}\noutput: {}",
        path.display()
    ))?;
    Ok(Ending::Done)
}

struct Run<'a> {
    case: &'a Case,
    mesh: &'a Mesh,
    solver: Solver<'a>,
    recorder: Recorder<'a>,
    summary: Summary,
    /// The time spent in steps, without output.
    stepping: Duration,
}

impl Run<'_> {
    fn step_to_end(&mut self) -> Result<()> {
        let output = &self.case.output;
        self.recorder.folder.write_summary(&self.summary)?;
        self.recorder.history(&self.solver)?;
        if output.every.is_some() {
            self.solver.pause_at(0.0)?;
        }
        let (mut progress, mut attempts_per_look, mut snapshots) = (Progress::new(), 1, 0.0);
        while self.solver.clock().is_running() {
            let before = *self.solver.clock();
            let intervals = || {
                [output.history_every]
                    .into_iter()
                    .chain(output.checkpoint_every)
            };
            let next_stop = intervals()
                .map(|every| every - before.step % every)
                .fold(before.last_step - before.step, u64::min);
            let (attempts, start) = (next_stop.min(attempts_per_look), Instant::now());
            self.solver.advance(attempts)?;
            self.stepping += start.elapsed();

            let clock = *self.solver.clock();
            progress.show(&clock);
            if clock.step > before.step {
                let per_step = start.elapsed().div_f64((clock.step - before.step) as f64);
                attempts_per_look = (LOOK_INTERVAL.div_duration_f64(per_step) as u64)
                    .clamp(1, MOST_ATTEMPTS_PER_LOOK);
                self.record_step()?;
            }
            if let (ClockStatus::Paused, Some(every)) = (clock.status, output.every) {
                snapshots += 1.0;
                self.snapshot_at_pause(snapshots * every)?;
            }
        }
        self.solver.check_for_failure()
    }

    fn record_step(&mut self) -> Result<()> {
        let (output, step) = (&self.case.output, self.solver.clock().step);
        if step.is_multiple_of(output.history_every) {
            self.recorder.history(&self.solver)?;
        }
        if output
            .checkpoint_every
            .is_some_and(|every| step.is_multiple_of(every))
        {
            self.recorder
                .checkpoint(&solution(self.mesh, &self.solver)?)?;
        }
        Ok(())
    }

    fn snapshot_at_pause(&mut self, next: f64) -> Result<()> {
        let clock = *self.solver.clock();
        if let Some(conserved) = self.solver.conserved_at_pause()? {
            self.recorder
                .snapshot(&self.solver, clock.pause_time, &conserved)?;
        }
        // The final snapshot stands for one that is due within round-off of the end.
        self.solver
            .pause_at(if next < clock.end * (1.0 - LANDING_SLACK) {
                next
            } else {
                f64::INFINITY
            })
    }

    /// Writes the last good state and the summary, however the steps ended.
    fn conclude(&mut self, stepped: Result<()>, path: &Path) -> Result<()> {
        let saved = self.save_last_state(self.case.output.snapshots || stepped.is_err());
        if stepped.is_err() && saved.is_ok() {
            note(format!(
                "the last good state, of step {}, is in {}",
                self.solver.clock().step,
                path.display()
            ));
        }
        let (outcome, clock) = (stepped.and(saved), self.solver.clock());
        self.summary.status = if outcome.is_ok() {
            Status::Done
        } else {
            Status::Failed
        };
        self.summary.error = outcome.as_ref().err().map(ToString::to_string);
        (
            self.summary.steps,
            self.summary.time,
            self.summary.repeated_steps,
        ) = (clock.step, clock.time, clock.repeated_steps);
        self.summary.converged = clock.is_steady().then(|| clock.has_converged());
        self.summary.ms_per_step = 1e3 * self.stepping.as_secs_f64() / clock.step.max(1) as f64;
        let written = self.recorder.folder.write_summary(&self.summary);
        outcome.and(written)
    }

    /// Tries every file even if one fails, so that as much as possible is kept.
    fn save_last_state(&mut self, with_fields: bool) -> Result<()> {
        let solution = solution(self.mesh, &self.solver)?;
        self.summary.state_hash = solution.hash();
        self.summary.troubled_share = self.solver.troubled_share()?;
        let mut saved = self.recorder.history(&self.solver);
        if with_fields {
            saved = saved.and(self.recorder.checkpoint(&solution));
            saved = saved.and(self.recorder.snapshot(
                &self.solver,
                solution.time,
                &solution.values,
            ));
        }
        saved
    }
}
