//! Writes the last good state and the summary, however the steps ended.

use super::listener::Listener;
use super::recorder::{Due, Recorder};
use super::{Outcome, Simulation};
use crate::error::Result;
use crate::output::{Occasion, Status};
use crate::solver::Frame;

impl Simulation {
    pub(super) fn conclude(
        &mut self,
        stepped: Result<Outcome>,
        listener: &mut Listener,
    ) -> Result<Outcome> {
        let saved = self.save_last_state(&stepped, listener);
        let saved = saved.and(self.solver.world().agree(self.measure(listener)));
        let clock = *self.solver.clock();
        if let (Err(_), Ok(()), Some(path)) = (&stepped, &saved, &self.options.output) {
            listener.note(format!(
                "the last good state, of step {}, is in {}",
                clock.step,
                path.display()
            ));
        }
        let outcome = stepped.and_then(|outcome| saved.map(|()| outcome));
        self.summary.status = match outcome {
            Ok(Outcome::Finished) => Status::Done,
            Ok(Outcome::Reached | Outcome::Stopped(_)) => Status::Stopped,
            Err(_) => Status::Failed,
        };
        self.summary.error = outcome.as_ref().err().map(ToString::to_string);
        (self.summary.steps, self.summary.time) = (clock.step, clock.time);
        self.summary.repeated_steps = clock.repeated_steps;
        self.summary.converged = self.converged();
        self.summary.residual = clock.is_steady().then_some(clock.residual);
        self.summary.ms_per_step = self.ms_per_step().unwrap_or(0.0);
        let written = self.recorder.as_mut().map_or(Ok(()), |recorder| {
            recorder.folder.write_summary(&self.summary)
        });
        let outcome = outcome.and_then(|outcome| written.map(|()| outcome))?;

        if let Some(uses @ 1..) = self.summary.floor_uses {
            listener.warn(format!("a density or pressure was raised to its floor {uses} times, which adds mass or energy"));
        }
        self.is_concluded = outcome == Outcome::Finished;
        if self.is_concluded && self.converged() == Some(false) {
            let (residual, place) = (
                clock.residual,
                self.solver.largest_residual()?.unwrap_or_default(),
            );
            let remedy = match self.lowest_residual.stalled_since(&clock) {
                Some(step) => format!(
                    "it has stalled since step {step}, so look there for a poor mesh or a flow that is not steady"
                ),
                None => "raise `steps` in [time] to go further".into(),
            };
            listener.warn(format!("the residual is {residual:.2e}, still above `tolerance`, and is largest for {place}; {remedy}"));
        }
        Ok(outcome)
    }

    /// Tries every file even if one fails, so that as much as possible is kept. The checkpoint comes
    /// first, as a kill may follow a signal at any moment, and a restart can make the others from it.
    fn save_last_state(
        &mut self,
        stepped: &Result<Outcome>,
        listener: &mut Listener,
    ) -> Result<()> {
        let (Some(recorder), solver) = (&mut self.recorder, &*self.solver) else {
            return Ok(());
        };
        let (world, is_finished) = (solver.world(), matches!(stepped, Ok(Outcome::Finished)));
        let with_snapshot = self.case.output.snapshots || stepped.is_err();
        let mut saved = Ok(());
        if with_snapshot || !is_finished {
            saved = world.agree(recorder.checkpoint(solver, Occasion::Milestone));
        }
        saved = saved.and(world.agree(recorder.history(solver)));
        let time = solver.clock().time;
        let write_frame = |recorder: &mut Recorder| {
            let mut surfaces = None;
            if with_snapshot || recorder.has_samples() {
                recorder.follow(solver)?;
                let frame = Frame::of(solver, &recorder.fields_for(Due::All))?;
                if with_snapshot {
                    recorder.snapshot(time, &frame)?;
                }
                recorder.samples(time, &frame.cells, Due::All)?;
                surfaces = Some(frame.surfaces);
            }
            let surfaces = surfaces.map_or_else(|| solver.surfaces(), Ok)?;
            if !with_snapshot {
                recorder.folder.write_surfaces(time, &surfaces)?;
            }
            recorder.folder.write_surface_tables(&surfaces)
        };
        saved = saved.and(world.agree(write_frame(recorder)));
        self.summary.loads = recorder
            .loads
            .iter()
            .map(|(name, value)| (name.clone(), (*value).into()))
            .collect();
        saved = saved.and(recorder.folder.finish_snapshots());
        if saved.is_ok() && is_finished {
            recorder.prune(listener);
        }
        saved
    }

    fn measure(&mut self, listener: &mut Listener) -> Result<()> {
        self.summary.state_hash = self.solver.state_hash()?;
        self.solver
            .warnings()?
            .into_iter()
            .for_each(|text| listener.warn(text));
        let counts = self.solver.counts()?;
        self.summary.cells = self.solver.total_cells();
        (self.summary.troubled_share, self.summary.floor_uses) =
            (counts.troubled_share, counts.floor_uses);
        self.summary.means_from = counts.means_from;
        Ok(())
    }
}
